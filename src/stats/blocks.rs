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

struct State<'a> {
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
    let mut state = State::new(neighbours, ln_factorials, &Vec::from_iter(0..neighbours.len()));
    let mut best =
        Clustering { blocks: state.blocks.clone(), description_length: state.description_length() };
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
        if state.description_length() < best.description_length {
            best = Clustering {
                blocks: state.blocks.clone(),
                description_length: state.description_length(),
            };
        }
    }
    best
}

impl<'a> State<'a> {
    fn new(neighbours: &'a [Vec<u32>], ln_factorials: &'a [f64], labels: &[usize]) -> Self {
        let mut used = labels.to_vec();
        used.sort_unstable();
        used.dedup();
        let blocks =
            Vec::from_iter(labels.iter().map(|label| used.partition_point(|own| own < label)));
        let (mut sizes, mut degrees) = (vec![0; used.len()], vec![0; used.len()]);
        let mut between = vec![vec![0; used.len()]; used.len()];
        for (node, block) in blocks.iter().copied().enumerate() {
            sizes[block] += 1;
            degrees[block] += neighbours[node].len();
            for other in neighbours[node].iter().map(|other| *other as usize) {
                between[block][blocks[other]] += u32::from(blocks[other] != block || other < node);
            }
        }
        State { neighbours, ln_factorials, blocks, sizes, degrees, between }
    }

    fn ln(&self, count: u32) -> f64 {
        self.ln_factorials[count as usize]
    }

    /// The terms of one block with these nodes, ends of edges, and edges inside.
    fn of_block(&self, size: usize, degree: usize, inside: u32) -> f64 {
        let ln = self.ln_factorials;
        ln[size + degree - 1]
            - ln[size - 1]
            - ln[size]
            - self.ln(inside)
            - std::f64::consts::LN_2 * f64::from(inside)
    }

    fn own(&self, block: usize) -> f64 {
        self.of_block(self.sizes[block], self.degrees[block], self.between[block][block])
    }

    fn description_length(&self) -> f64 {
        let (nodes, count) = (self.blocks.len() as f64, self.sizes.len() as f64);
        let edges = self.degrees.iter().sum::<usize>() as f64 / 2.0;
        let ln_choices = |all: f64, chosen: f64| {
            lgamma(all + 1.0) - lgamma(chosen + 1.0) - lgamma(all - chosen + 1.0)
        };
        let of_block = |block: usize| {
            self.own(block)
                - self.between[block][..block].iter().map(|own| self.ln(*own)).sum::<f64>()
        };
        (0..self.sizes.len()).map(of_block).sum::<f64>()
            - self.neighbours.iter().map(|own| self.ln_factorials[own.len()]).sum::<f64>()
            + ln_choices(count * (count + 1.0) / 2.0 + edges - 1.0, edges)
            + ln_choices(nodes - 1.0, count - 1.0)
            + lgamma(nodes + 1.0)
            + log(nodes)
    }

    /// The blocks of nodes one or two steps from this one, and one at random.
    fn proposals(&self, node: usize, random: &impl Fn(u64) -> u64) -> Vec<usize> {
        let draw = |turn: usize, count: usize| {
            (random((node * 4 * PROPOSALS + turn) as u64) % count as u64) as usize
        };
        let step = |from: usize, turn: usize| {
            self.neighbours[from][draw(turn, self.neighbours[from].len())] as usize
        };
        let propose = |turn: usize| match turn % 2 {
            _ if turn == 0 => draw(0, self.sizes.len()),
            0 => self.blocks[step(node, turn)],
            _ => self.blocks[step(step(node, turn), turn + PROPOSALS)],
        };
        let mut found: Vec<usize> = match self.sizes.len() {
            count @ ..=FEW_BLOCKS => (0..count).collect(),
            _ => (0..PROPOSALS).map(propose).collect(),
        };
        found.sort_unstable();
        found.dedup();
        found.retain(|block| *block != self.blocks[node]);
        found
    }

    /// Without the terms that depend only on the number of blocks.
    fn cost_of_merging(&self, one: usize, other: usize) -> f64 {
        let (row, other_row) = (&self.between[one], &self.between[other]);
        let shared = row
            .iter()
            .zip(other_row)
            .enumerate()
            .filter(|(at, (a, b))| **a > 0 && **b > 0 && *at != one && *at != other);
        let inside = row[one] + row[other] + other_row[other];
        self.of_block(
            self.sizes[one] + self.sizes[other],
            self.degrees[one] + self.degrees[other],
            inside,
        ) - self.own(one)
            - self.own(other)
            + self.ln(row[other])
            + shared.map(|(_, (a, b))| self.ln(*a) + self.ln(*b) - self.ln(a + b)).sum::<f64>()
    }

    fn merged(&self, random: &(impl Fn(u64) -> u64 + Sync)) -> State<'a> {
        let count = self.sizes.len();
        let mut members = vec![0; count];
        self.blocks.iter().enumerate().for_each(|(node, block)| members[*block] = node);
        let of_block = |block: usize| {
            let others = self.proposals(members[block], random).into_iter();
            others.map(move |other| (self.cost_of_merging(block, other), block, other))
        };
        let mut merges: Vec<(f64, usize, usize)> =
            (0..count).into_par_iter().flat_map_iter(of_block).collect();
        merges.sort_by(|one, other| one.0.total_cmp(&other.0));
        let wanted =
            if count > FEW_BLOCKS { count - (count as f64 / SHRINKAGE) as usize } else { 1 };
        let (mut labels, mut is_taken) = (Vec::from_iter(0..count), vec![false; count]);
        merges.retain(|(_, one, other)| {
            let is_free = !is_taken[*one] && !is_taken[*other];
            (is_taken[*one], is_taken[*other]) =
                (is_taken[*one] || is_free, is_taken[*other] || is_free);
            is_free
        });
        merges.into_iter().take(wanted).for_each(|(_, one, other)| labels[one] = other);
        State::new(
            self.neighbours,
            self.ln_factorials,
            &Vec::from_iter(self.blocks.iter().map(|block| labels[*block])),
        )
    }

    /// Moves each node to where it costs least, but empties no block. Whether any moved.
    fn sweep(&mut self, random: &impl Fn(u64) -> u64) -> bool {
        let (mut has_moved, mut links) = (false, vec![0_u32; self.sizes.len()]);
        for node in 0..self.blocks.len() {
            let (from, degree) = (self.blocks[node], self.neighbours[node].len());
            if self.sizes[from] == 1 {
                continue;
            }
            let mut touched = Vec::new();
            for block in self.neighbours[node].iter().map(|other| self.blocks[*other as usize]) {
                touched.extend((links[block] == 0).then_some(block));
                links[block] += 1;
            }
            let cost = |to: usize| {
                let (left, joined) = (&self.between[from], &self.between[to]);
                let of_third = |at: &usize| {
                    self.ln(left[*at]) + self.ln(joined[*at])
                        - self.ln(left[*at] - links[*at])
                        - self.ln(joined[*at] + links[*at])
                };
                self.of_block(
                    self.sizes[from] - 1,
                    self.degrees[from] - degree,
                    left[from] - links[from],
                ) + self.of_block(
                    self.sizes[to] + 1,
                    self.degrees[to] + degree,
                    joined[to] + links[to],
                ) - self.own(from)
                    - self.own(to)
                    + self.ln(left[to])
                    - self.ln(left[to] + links[from] - links[to])
                    + touched
                        .iter()
                        .filter(|at| **at != from && **at != to)
                        .map(of_third)
                        .sum::<f64>()
            };
            let costs = self.proposals(node, random).into_iter().map(|to| (cost(to), to));
            if let Some((_, to)) = costs
                .min_by(|one, other| one.0.total_cmp(&other.0))
                .filter(|(cost, _)| *cost < -1e-9)
            {
                for (block, sign) in [(to, 1), (from, -1)] {
                    for other in touched.iter().copied() {
                        self.between[block][other] = self.between[block][other]
                            .wrapping_add_signed(sign * links[other] as i32);
                        self.between[other][block] = self.between[block][other];
                    }
                    self.sizes[block] = self.sizes[block].wrapping_add_signed(sign as isize);
                    self.degrees[block] =
                        self.degrees[block].wrapping_add_signed(sign as isize * degree as isize);
                }
                (self.blocks[node], has_moved) = (to, true);
            }
            touched.into_iter().for_each(|block| links[block] = 0);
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
        let of_node = |node: usize| {
            (0..nodes)
                .filter(|other| *other != node && is_edge(node.min(*other), node.max(*other)))
                .map(|other| other as u32)
                .collect()
        };
        (0..nodes).map(of_node).collect()
    }

    /// graph-tool 2.98: `BlockState.entropy(degree_dl_kind="uniform")`.
    #[test]
    fn two_cliques_with_a_bridge_have_the_description_lengths_of_graph_tool() {
        let neighbours = graph(16, |one, other| one / 8 == other / 8 || (one, other) == (7, 8));
        let ln_factorials = Vec::from_iter((0..200).map(|count| lgamma(f64::from(count) + 1.0)));
        assert_close(
            State::new(&neighbours, &ln_factorials, &[0; 16]).description_length(),
            119.671906,
            1e-8,
        );
        assert_close(cluster(&neighbours, mix).description_length, 100.517009, 1e-8);
    }

    #[test]
    fn planted_blocks_are_recovered_and_a_random_graph_has_one() {
        let chance = |one: usize, other: usize| unit_interval(mix(mix(one as u64) ^ other as u64));
        let planted = graph(180, |one, other| {
            chance(one, other) < if one % 6 == other % 6 { 0.5 } else { 0.03 }
        });
        let found = cluster(&planted, mix).blocks;
        assert!(
            (0..180).all(|node| found[node] == found[node % 6]) && found.iter().max() == Some(&5),
            "{found:?}"
        );
        assert_eq!(
            cluster(&graph(100, |one, other| chance(one, other) < 0.2), mix).blocks,
            [0; 100]
        );
    }
}
