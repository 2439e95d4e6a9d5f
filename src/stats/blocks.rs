//! Clusters a graph by minimum description length: the flat, degree-corrected, microcanonical
//! stochastic block model of Peixoto 2017, searched by merging blocks and moving nodes.

use libm::{lgamma, log};
use rayon::prelude::*;

/// Up to this many blocks, all are tried and they merge one at a time. Past it a few are drawn.
const FEW_BLOCKS: usize = 32;
const PROPOSALS: usize = 10;
const SHRINKAGE: f64 = 1.3;

pub struct Clustering {
    /// For each node, from 0.
    pub blocks: Vec<usize>,
    /// In nats.
    pub description_length: f64,
}

struct BlockModel<'a> {
    neighbours: &'a [Vec<u32>],
    ln_factorials: &'a [f64],
    blocks: Vec<usize>,
    sizes: Vec<usize>,
    degrees: Vec<usize>,
    /// The edges between each two blocks, with those inside one counted once.
    between: Vec<Vec<u32>>,
}

/// Every node has a neighbour. `random` scrambles a number.
pub fn cluster(neighbours: &[Vec<u32>], random: impl Fn(u64) -> u64 + Sync) -> Clustering {
    let ends: usize = neighbours.iter().map(Vec::len).sum();
    let ln_factorials =
        &Vec::from_iter((0..=ends + neighbours.len()).map(|count| lgamma(count as f64 + 1.0)));
    let mut state =
        BlockModel::new(neighbours, ln_factorials, &Vec::from_iter(0..neighbours.len()));
    let mut best = state.clustering();
    for round in (0_u64..).step_by(8) {
        if state.sizes.len() == 1 {
            break;
        }
        state = state.merged(&|at| random(at ^ round << 40));
        for sweep in 1..if state.sizes.len() > FEW_BLOCKS { 3 } else { 8 } {
            if !state.sweep(&|at| random(at ^ (round + sweep) << 40)) {
                break;
            }
        }
        let found = state.clustering();
        if found.description_length < best.description_length {
            best = found;
        }
    }
    best
}

fn ln_binomial(all: f64, chosen: f64) -> f64 {
    lgamma(all + 1.0) - lgamma(chosen + 1.0) - lgamma(all - chosen + 1.0)
}

impl<'a> BlockModel<'a> {
    fn new(neighbours: &'a [Vec<u32>], ln_factorials: &'a [f64], labels: &[usize]) -> Self {
        let mut used = labels.to_vec();
        used.sort_unstable();
        used.dedup();
        let blocks = Vec::from_iter(labels.iter().map(|label| used.partition_point(|x| x < label)));
        let mut sizes = vec![0; used.len()];
        let mut degrees = vec![0; used.len()];
        let mut between = vec![vec![0; used.len()]; used.len()];
        for (node, block) in blocks.iter().copied().enumerate() {
            sizes[block] += 1;
            degrees[block] += neighbours[node].len();
            for other in neighbours[node].iter().map(|other| *other as usize) {
                between[block][blocks[other]] += u32::from(blocks[other] != block || other < node);
            }
        }
        BlockModel { neighbours, ln_factorials, blocks, sizes, degrees, between }
    }

    fn ln(&self, count: u32) -> f64 {
        self.ln_factorials[count as usize]
    }

    /// The terms of one block with these nodes, ends of edges, and edges inside.
    fn block_cost(&self, size: usize, degree: usize, inside: u32) -> f64 {
        let ln = self.ln_factorials;
        let of_nodes = ln[size + degree - 1] - ln[size - 1] - ln[size];
        of_nodes - self.ln(inside) - std::f64::consts::LN_2 * f64::from(inside)
    }

    fn cost_of(&self, block: usize) -> f64 {
        self.block_cost(self.sizes[block], self.degrees[block], self.between[block][block])
    }

    /// The description length is −ln of the probability of the graph given its degrees and the
    /// edges between blocks, of those under uniform priors, and of the partition.
    fn clustering(&self) -> Clustering {
        let nodes = self.blocks.len() as f64;
        let count = self.sizes.len() as f64;
        let edges = self.degrees.iter().sum::<usize>() as f64 / 2.0;
        let of_blocks = self.between.iter().enumerate().map(|(block, row)| {
            self.cost_of(block) - row[..block].iter().map(|edges| self.ln(*edges)).sum::<f64>()
        });
        let description_length = of_blocks.sum::<f64>()
            - self.neighbours.iter().map(|others| self.ln_factorials[others.len()]).sum::<f64>()
            + ln_binomial(count * (count + 1.0) / 2.0 + edges - 1.0, edges)
            + ln_binomial(nodes - 1.0, count - 1.0)
            + lgamma(nodes + 1.0)
            + log(nodes);
        Clustering { blocks: self.blocks.clone(), description_length }
    }

    /// The blocks of nodes one or two steps from this one, and one at random.
    fn proposals(&self, node: usize, random: &impl Fn(u64) -> u64) -> Vec<usize> {
        let draw = |turn: usize| random((node * 4 * PROPOSALS + turn) as u64);
        let proposed = (0..PROPOSALS).map(|turn| match turn % 2 {
            _ if turn == 0 => (draw(0) % self.sizes.len() as u64) as usize,
            0 => self.blocks[self.neighbour(node, draw(turn))],
            _ => {
                self.blocks
                    [self.neighbour(self.neighbour(node, draw(turn)), draw(turn + PROPOSALS))]
            }
        });
        let mut found: Vec<usize> = match self.sizes.len() {
            count @ ..=FEW_BLOCKS => (0..count).collect(),
            _ => proposed.collect(),
        };
        found.sort_unstable();
        found.dedup();
        found.retain(|block| *block != self.blocks[node]);
        found
    }

    fn neighbour(&self, node: usize, draw: u64) -> usize {
        self.neighbours[node][(draw % self.neighbours[node].len() as u64) as usize] as usize
    }

    /// Without the terms that depend only on the number of blocks.
    fn cost_of_merging(&self, one: usize, other: usize) -> f64 {
        let [row, other_row] = [one, other].map(|block| &self.between[block]);
        let thirds = row.iter().zip(other_row).enumerate();
        let shared = thirds.filter(|(at, (a, b))| **a > 0 && **b > 0 && *at != one && *at != other);
        let size = self.sizes[one] + self.sizes[other];
        let degree = self.degrees[one] + self.degrees[other];
        let inside = row[one] + row[other] + other_row[other];
        self.block_cost(size, degree, inside) - self.cost_of(one) - self.cost_of(other)
            + self.ln(row[other])
            + shared.map(|(_, (a, b))| self.ln(*a) + self.ln(*b) - self.ln(a + b)).sum::<f64>()
    }

    fn merged(&self, random: &(impl Fn(u64) -> u64 + Sync)) -> BlockModel<'a> {
        let count = self.sizes.len();
        let mut members = vec![0; count];
        self.blocks.iter().enumerate().for_each(|(node, block)| members[*block] = node);
        let merges = (0..count).into_par_iter().flat_map_iter(|block| {
            let others = self.proposals(members[block], random).into_iter();
            others.map(move |other| (self.cost_of_merging(block, other), block, other))
        });
        let mut merges: Vec<(f64, usize, usize)> = merges.collect();
        merges.sort_by(|one, other| one.0.total_cmp(&other.0));
        let wanted =
            if count > FEW_BLOCKS { count - (count as f64 / SHRINKAGE) as usize } else { 1 };
        // A cost holds only while its two blocks are as they were, so each merges once a round.
        let mut is_taken = vec![false; count];
        merges.retain(|(_, one, other)| {
            let is_free = !is_taken[*one] && !is_taken[*other];
            is_taken[*one] |= is_free;
            is_taken[*other] |= is_free;
            is_free
        });
        let mut labels = Vec::from_iter(0..count);
        merges.into_iter().take(wanted).for_each(|(_, one, other)| labels[one] = other);
        let labels = Vec::from_iter(self.blocks.iter().map(|block| labels[*block]));
        BlockModel::new(self.neighbours, self.ln_factorials, &labels)
    }

    /// `links` has the node's edges to each block, and `linked` the blocks that have any.
    fn cost_of_moving(&self, node: usize, to: usize, links: &[u32], linked: &[usize]) -> f64 {
        let from = self.blocks[node];
        let degree = self.neighbours[node].len();
        let [left, joined] = [from, to].map(|block| &self.between[block]);
        let of_thirds = linked.iter().filter(|at| **at != from && **at != to).map(|at| {
            self.ln(left[*at]) + self.ln(joined[*at])
                - self.ln(left[*at] - links[*at])
                - self.ln(joined[*at] + links[*at])
        });
        self.block_cost(self.sizes[from] - 1, self.degrees[from] - degree, left[from] - links[from])
            + self.block_cost(self.sizes[to] + 1, self.degrees[to] + degree, joined[to] + links[to])
            - self.cost_of(from)
            - self.cost_of(to)
            + self.ln(left[to])
            - self.ln(left[to] + links[from] - links[to])
            + of_thirds.sum::<f64>()
    }

    fn move_node(&mut self, node: usize, to: usize, links: &[u32], linked: &[usize]) {
        let from = std::mem::replace(&mut self.blocks[node], to);
        for (block, sign) in [(to, 1), (from, -1)] {
            for other in linked.iter().copied() {
                let edges =
                    self.between[block][other].wrapping_add_signed(sign * links[other] as i32);
                self.between[block][other] = edges;
                self.between[other][block] = edges;
            }
        }
        self.sizes[from] -= 1;
        self.sizes[to] += 1;
        self.degrees[from] -= self.neighbours[node].len();
        self.degrees[to] += self.neighbours[node].len();
    }

    /// Moves each node to where it costs least, but empties no block. Whether any moved.
    fn sweep(&mut self, random: &impl Fn(u64) -> u64) -> bool {
        let mut has_moved = false;
        let mut links = vec![0_u32; self.sizes.len()];
        for node in 0..self.blocks.len() {
            if self.sizes[self.blocks[node]] == 1 {
                continue;
            }
            let mut linked = Vec::new();
            for block in self.neighbours[node].iter().map(|other| self.blocks[*other as usize]) {
                linked.extend((links[block] == 0).then_some(block));
                links[block] += 1;
            }
            let proposals = self.proposals(node, random).into_iter();
            let costs = proposals.map(|to| (self.cost_of_moving(node, to, &links, &linked), to));
            let best = costs.min_by(|one, other| one.0.total_cmp(&other.0));
            if let Some((_, to)) = best.filter(|(cost, _)| *cost < -1e-9) {
                self.move_node(node, to, &links, &linked);
                has_moved = true;
            }
            linked.into_iter().for_each(|block| links[block] = 0);
        }
        has_moved
    }
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;
    use crate::stats::dice::{mix, unit_interval};

    fn graph(nodes: usize, is_edge: impl Fn(usize, usize) -> bool) -> Vec<Vec<u32>> {
        let neighbours = (0..nodes).map(|node| {
            let others = (0..nodes)
                .filter(|other| *other != node && is_edge(node.min(*other), node.max(*other)));
            others.map(|other| other as u32).collect()
        });
        neighbours.collect()
    }

    /// graph-tool 2.98: `BlockState.entropy(degree_dl_kind="uniform")`.
    #[test]
    fn two_cliques_with_a_bridge_have_the_description_lengths_of_graph_tool() {
        let neighbours = graph(16, |one, other| one / 8 == other / 8 || (one, other) == (7, 8));
        let ln_factorials = Vec::from_iter((0..200).map(|count| lgamma(f64::from(count) + 1.0)));
        let one_block = BlockModel::new(&neighbours, &ln_factorials, &[0; 16]).clustering();
        assert_close(one_block.description_length, 119.671906, 1e-8);
        assert_close(cluster(&neighbours, mix).description_length, 100.517009, 1e-8);
    }

    #[test]
    fn planted_blocks_are_recovered_and_a_random_graph_has_one() {
        let uniform = |one: usize, other: usize| unit_interval(mix(mix(one as u64) ^ other as u64));
        let planted = graph(180, |one, other| {
            uniform(one, other) < if one % 6 == other % 6 { 0.5 } else { 0.03 }
        });
        let found = cluster(&planted, mix).blocks;
        assert!((0..180).all(|node| found[node] == found[node % 6]), "{found:?}");
        assert_eq!(found.iter().max(), Some(&5));
        let random = graph(100, |one, other| uniform(one, other) < 0.2);
        assert_eq!(cluster(&random, mix).blocks, [0; 100]);
    }
}
