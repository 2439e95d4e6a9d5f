//! Metrics of a directed graph without weights or loops, by the conventions of Gephi 0.9.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::stats::lanes::add_scaled;

const DAMPING: f64 = 0.85;
const TOLERANCE: f64 = 1e-12;
const MOST_ROUNDS: usize = 10_000;
/// Betweenness is summed over sources in chunks of this size, so that threads cannot change the order.
const SOURCES_A_CHUNK: usize = 16;

pub struct DirectedGraph {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

pub struct NodeMetrics {
    pub node: usize,
    pub in_degree: usize,
    pub out_degree: usize,
    pub distances: Distances,
    pub betweenness: f64,
    pub eigenvector: f64,
    /// The hub and authority scores. These and PageRank are `None` if they did not converge.
    pub hits: Option<[f64; 2]>,
    pub pagerank: Option<f64>,
    pub clustering: f64,
}

/// Over the nodes that can be reached from a node. All are 0 for a sink.
#[derive(Debug, Clone, Copy, Default)]
pub struct Distances {
    pub eccentricity: usize,
    pub closeness: f64,
    pub harmonic: f64,
}

impl DirectedGraph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = [usize; 2]>) -> Self {
        let mut successors = vec![Vec::new(); nodes];
        let mut predecessors = successors.clone();
        for [from, to] in edges {
            successors[from].push(to);
            predecessors[to].push(from);
        }
        DirectedGraph { successors, predecessors }
    }

    fn size(&self) -> usize {
        self.successors.len()
    }

    pub fn metrics(&self) -> Vec<NodeMetrics> {
        let (distances, betweenness) = self.shortest_paths();
        let eigenvector = self.eigenvector();
        let hits = self.hits();
        let pagerank = self.pagerank();
        let metrics = (0..self.size()).into_par_iter().map(|node| NodeMetrics {
            node,
            in_degree: self.predecessors[node].len(),
            out_degree: self.successors[node].len(),
            distances: distances[node],
            betweenness: betweenness[node],
            eigenvector: eigenvector[node],
            hits: hits.as_ref().map(|[hubs, authorities]| [hubs[node], authorities[node]]),
            pagerank: pagerank.as_ref().map(|ranks| ranks[node]),
            clustering: self.clustering(node),
        });
        metrics.collect()
    }

    /// Each node's distances, and its betweenness over ordered pairs, not normalised.
    fn shortest_paths(&self) -> (Vec<Distances>, Vec<f64>) {
        let nodes = Vec::from_iter(0..self.size());
        let chunks = nodes.par_chunks(SOURCES_A_CHUNK).map(|sources| {
            let mut sums = vec![0.0; self.size()];
            (Vec::from_iter(sources.iter().map(|source| self.paths_from(*source, &mut sums))), sums)
        });
        let (distances, sums): (Vec<_>, Vec<_>) = chunks.unzip();
        let betweenness = nodes.iter().map(|node| sums.iter().map(|sums| sums[*node]).sum());
        (distances.concat(), betweenness.collect())
    }

    /// Brandes's algorithm. A breadth-first search counts the shortest paths σ to each node. Then,
    /// from the furthest back, δ(v) = Σ σ(v) / σ(w) × (1 + δ(w)) over the nodes w one step past v.
    fn paths_from(&self, source: usize, betweenness: &mut [f64]) -> Distances {
        let mut distance = vec![usize::MAX; self.size()];
        let mut paths = vec![0.0; self.size()];
        distance[source] = 0;
        paths[source] = 1.0;
        let mut reached = Vec::new();
        let mut waiting = VecDeque::from([source]);
        while let Some(node) = waiting.pop_front() {
            for next in self.successors[node].iter().copied() {
                if distance[next] == usize::MAX {
                    distance[next] = distance[node] + 1;
                    waiting.push_back(next);
                    reached.push(next);
                }
                if distance[next] == distance[node] + 1 {
                    paths[next] += paths[node];
                }
            }
        }
        let mut dependency = vec![0.0; self.size()];
        for node in reached.iter().rev().copied() {
            betweenness[node] += dependency[node];
            let predecessors = self.predecessors[node].iter();
            for before in predecessors.filter(|before| distance[**before] == distance[node] - 1) {
                dependency[*before] += paths[*before] / paths[node] * (1.0 + dependency[node]);
            }
        }
        let Some(furthest) = reached.last() else { return Distances::default() };
        let distances = reached.iter().map(|node| distance[*node] as f64);
        Distances {
            eccentricity: distance[*furthest],
            closeness: reached.len() as f64 / distances.clone().sum::<f64>(),
            harmonic: distances.map(f64::recip).sum::<f64>() / reached.len() as f64,
        }
    }

    /// Gephi's 100 rounds, whose running total is never reset. The greatest is 1.
    fn eigenvector(&self) -> Vec<f64> {
        let mut scores = vec![1.0; self.size()];
        let mut totals = vec![0.0; self.size()];
        for _ in 0..100 {
            add_scaled(&mut totals, 1.0, &sums_over(&self.predecessors, &scores));
            scores = scaled(totals.clone(), totals.iter().copied().fold(0.0, f64::max));
        }
        scores
    }

    /// Kleinberg's HITS: hubs h = A a and authorities a = Aᵀ h, each scaled to length 1.
    fn hits(&self) -> Option<[Vec<f64>; 2]> {
        let hubs = fixed_point(vec![1.0; self.size()], |hubs| {
            unit_sums_over(&self.successors, &unit_sums_over(&self.predecessors, hubs))
        })?;
        let authorities = unit_sums_over(&self.predecessors, &hubs);
        // What is left of a score that tends to 0 is only the tolerance.
        let mut scores = [hubs, authorities];
        scores.iter_mut().flatten().filter(|score| **score < 1e-9).for_each(|score| *score = 0.0);
        Some(scores)
    }

    /// r(v) = (1 − d) / n + d Σ r(u) / out(u) over its predecessors. A sink leads to all nodes.
    fn pagerank(&self) -> Option<Vec<f64>> {
        let size = self.size() as f64;
        fixed_point(vec![1.0 / size; self.size()], |ranks| {
            let nodes = ranks.iter().zip(self.successors.iter().map(Vec::len));
            let of_sinks: f64 =
                nodes.clone().filter(|(_, out)| *out == 0).map(|(rank, _)| rank).sum();
            let shares = Vec::from_iter(nodes.map(|(rank, out)| rank / out.max(1) as f64));
            let base = (1.0 - DAMPING + DAMPING * of_sinks) / size;
            sums_over(&self.predecessors, &shares).iter().map(|sum| base + DAMPING * sum).collect()
        })
    }

    /// The directed edges among a node's k neighbours of either direction, over k(k − 1).
    fn clustering(&self, node: usize) -> f64 {
        let mut is_neighbour = vec![false; self.size()];
        for other in self.successors[node].iter().chain(&self.predecessors[node]) {
            is_neighbour[*other] = true;
        }
        let neighbours = (0..self.size()).filter(|other| is_neighbour[*other]);
        let ends = neighbours.clone().flat_map(|other| &self.successors[other]);
        let edges = ends.filter(|end| is_neighbour[**end]).count();
        match neighbours.count() {
            0 | 1 => 0.0,
            count => edges as f64 / (count * (count - 1)) as f64,
        }
    }
}

fn sums_over(neighbours: &[Vec<usize>], scores: &[f64]) -> Vec<f64> {
    neighbours.iter().map(|nodes| nodes.iter().map(|node| scores[*node]).sum()).collect()
}

fn unit_sums_over(neighbours: &[Vec<usize>], scores: &[f64]) -> Vec<f64> {
    let sums = sums_over(neighbours, scores);
    let length = sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt();
    scaled(sums, length)
}

fn scaled(scores: Vec<f64>, divisor: f64) -> Vec<f64> {
    scores.into_iter().map(|score| if divisor > 0.0 { score / divisor } else { 0.0 }).collect()
}

fn fixed_point(mut scores: Vec<f64>, round: impl Fn(&[f64]) -> Vec<f64>) -> Option<Vec<f64>> {
    for _ in 0..MOST_ROUNDS {
        let next = round(&scores);
        if next.iter().zip(&scores).all(|(new, old)| (new - old).abs() < TOLERANCE) {
            return Some(next);
        }
        scores = next;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// The complication network of Zhou et al. 2020, as its printed degrees and distances fix it.
    /// Nodes 0 to 5 are the core, 6 and 7 never precede osteoporosis (11), 8 to 10 exclude one
    /// another, and 12 is death.
    fn zhou() -> DirectedGraph {
        let pairs = (0..12).flat_map(|from| (0..13).map(move |to| [from, to]));
        let edges = pairs.filter(|edge| !matches!(edge, [6 | 7, 11] | [8..=10, 8..=10]));
        DirectedGraph::new(13, edges.filter(|[from, to]| from != to))
    }

    #[test]
    fn matches_the_figures_that_zhou_et_al_print() {
        let nodes = zhou().metrics();
        assert_eq!([0, 6, 8, 12].map(|node| nodes[node].distances.eccentricity), [1, 2, 2, 0]);
        for (found, printed) in [
            (nodes[0].distances.closeness, 1.0),
            (nodes[0].betweenness, 0.89),
            (nodes[6].betweenness, 0.67),
            (nodes[0].eigenvector, 0.91),
            (nodes[0].pagerank.unwrap(), 0.08),
            (nodes[12].pagerank.unwrap(), 0.09),
            (nodes[8].clustering, 0.88),
            (nodes[12].clustering, 0.94),
            (nodes.iter().map(|node| node.clustering).sum::<f64>() / 13.0, 0.87),
        ] {
            assert_eq!((found * 100.0).round() / 100.0, printed);
        }
    }

    #[test]
    fn a_path_of_three_matches_derivations_by_hand() {
        let nodes = DirectedGraph::new(4, [[0, 1], [1, 2]]).metrics();
        assert_eq!([0, 1, 2, 3].map(|node| nodes[node].betweenness), [0.0, 1.0, 0.0, 0.0]);
        let [first, alone] = [0, 3].map(|node| nodes[node].distances);
        assert_eq!([first.closeness, first.harmonic, alone.closeness], [2.0 / 3.0, 0.75, 0.0]);
        // Ranks are in the ratio 1 : 1 + d : 1 + d + d² : 1.
        assert_close(nodes[2].pagerank.unwrap(), 2.5725 / 6.4225, 1e-9);
        let [hub, authority] = nodes[0].hits.unwrap();
        assert_close(hub, 0.5_f64.sqrt(), 1e-9);
        assert_eq!([nodes[2].hits.unwrap()[0], authority], [0.0, 0.0]);
    }
}
