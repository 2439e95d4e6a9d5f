//! Metrics of a directed graph without weights or loops, by the conventions of Gephi 0.9.

use std::collections::VecDeque;

use rayon::prelude::*;

const DAMPING: f64 = 0.85;
const TOLERANCE: f64 = 1e-12;
const MOST_ROUNDS: usize = 10_000;
/// Betweenness is summed over sources in chunks of this size, so that threads cannot change the order.
const SOURCES_A_CHUNK: usize = 16;

pub(super) struct Graph {
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
}

/// Over the nodes that can be reached from a node. All are 0 for a sink.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reach {
    pub eccentricity: usize,
    pub closeness: f64,
    pub harmonic: f64,
}

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Graph {
        let mut graph =
            Graph { successors: vec![Vec::new(); nodes], predecessors: vec![Vec::new(); nodes] };
        for (from, to) in edges {
            graph.successors[from].push(to);
            graph.predecessors[to].push(from);
        }
        graph
    }

    fn size(&self) -> usize {
        self.successors.len()
    }

    /// Each node's reach, and its betweenness over ordered pairs, not normalised.
    pub fn paths(&self) -> (Vec<Reach>, Vec<f64>) {
        let sources: Vec<usize> = (0..self.size()).collect();
        let of_chunk = |sources: &[usize]| {
            let mut betweenness = vec![0.0; self.size()];
            (
                sources.iter().map(|source| self.paths_from(*source, &mut betweenness)).collect(),
                betweenness,
            )
        };
        let chunks: Vec<(Vec<Reach>, Vec<f64>)> =
            sources.par_chunks(SOURCES_A_CHUNK).map(of_chunk).collect();
        let betweenness =
            sources.iter().map(|node| chunks.iter().map(|(_, own)| own[*node]).sum()).collect();
        (chunks.into_iter().flat_map(|(reaches, _)| reaches).collect(), betweenness)
    }

    /// Brandes's algorithm.
    fn paths_from(&self, source: usize, betweenness: &mut [f64]) -> Reach {
        let (mut distance, mut paths) = (vec![usize::MAX; self.size()], vec![0.0; self.size()]);
        (distance[source], paths[source]) = (0, 1.0);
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
            for before in self.predecessors[node]
                .iter()
                .filter(|before| distance[**before] == distance[node] - 1)
            {
                dependency[*before] += paths[*before] / paths[node] * (1.0 + dependency[node]);
            }
        }
        let Some(furthest) = reached.last() else { return Reach::default() };
        let distances = || reached.iter().map(|node| distance[*node] as f64);
        Reach {
            eccentricity: distance[*furthest],
            closeness: reached.len() as f64 / distances().sum::<f64>(),
            harmonic: distances().map(f64::recip).sum::<f64>() / reached.len() as f64,
        }
    }

    /// Gephi's 100 rounds, whose running total is never reset. The greatest is 1.
    pub fn eigenvector(&self) -> Vec<f64> {
        let (mut scores, mut totals) = (vec![1.0; self.size()], vec![0.0; self.size()]);
        for _ in 0..100 {
            totals
                .iter_mut()
                .zip(sums_over(&self.predecessors, &scores))
                .for_each(|(total, sum)| *total += sum);
            scores = scaled(totals.clone(), totals.iter().copied().fold(0.0, f64::max));
        }
        scores
    }

    /// Hub and authority scores, each of length 1. `None` if they do not settle.
    pub fn hits(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let unit = |scores: Vec<f64>| {
            let length = scores.iter().map(|score| score * score).sum::<f64>().sqrt();
            scaled(scores, length)
        };
        let authorities = |hubs: &[f64]| unit(sums_over(&self.predecessors, hubs));
        let hubs = settle(vec![1.0; self.size()], |hubs| {
            unit(sums_over(&self.successors, &authorities(hubs)))
        })?;
        // What is left of a score that tends to 0 is only the tolerance.
        let cleaned = |scores: Vec<f64>| {
            scores.into_iter().map(|score| if score < 1e-9 { 0.0 } else { score }).collect()
        };
        Some((cleaned(hubs.clone()), cleaned(authorities(&hubs))))
    }

    /// A sink's share is spread over all nodes.
    pub fn pagerank(&self) -> Option<Vec<f64>> {
        let size = self.size() as f64;
        settle(vec![1.0 / size; self.size()], |ranks| {
            let of_sinks: f64 = ranks
                .iter()
                .zip(&self.successors)
                .filter(|(_, next)| next.is_empty())
                .map(|(rank, _)| rank)
                .sum();
            let shares: Vec<f64> = ranks
                .iter()
                .zip(&self.successors)
                .map(|(rank, next)| rank / next.len().max(1) as f64)
                .collect();
            let received = sums_over(&self.predecessors, &shares).into_iter();
            received
                .map(|sum| (1.0 - DAMPING + DAMPING * of_sinks) / size + DAMPING * sum)
                .collect()
        })
    }

    /// The directed edges among a node's k neighbours of either direction, over k(k − 1).
    pub fn clustering(&self) -> Vec<f64> {
        let of_node = |node: usize| {
            let mut is_neighbour = vec![false; self.size()];
            self.successors[node]
                .iter()
                .chain(&self.predecessors[node])
                .for_each(|other| is_neighbour[*other] = true);
            let neighbours = || (0..self.size()).filter(|other| is_neighbour[*other]);
            let edges = neighbours()
                .flat_map(|other| &self.successors[other])
                .filter(|next| is_neighbour[**next])
                .count();
            match neighbours().count() {
                0 | 1 => 0.0,
                count => edges as f64 / (count * (count - 1)) as f64,
            }
        };
        (0..self.size()).into_par_iter().map(of_node).collect()
    }
}

fn sums_over(neighbours: &[Vec<usize>], scores: &[f64]) -> Vec<f64> {
    neighbours.iter().map(|own| own.iter().map(|other| scores[*other]).sum()).collect()
}

fn scaled(scores: Vec<f64>, divisor: f64) -> Vec<f64> {
    scores.into_iter().map(|score| if divisor > 0.0 { score / divisor } else { 0.0 }).collect()
}

fn settle(mut scores: Vec<f64>, round: impl Fn(&[f64]) -> Vec<f64>) -> Option<Vec<f64>> {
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
    fn zhou() -> Graph {
        let is_absent = |from: usize, to: usize| {
            from == to
                || (matches!(from, 6 | 7) && to == 11)
                || (matches!(from, 8..=10) && matches!(to, 8..=10))
        };
        Graph::new(
            13,
            (0..12)
                .flat_map(|from| (0..13).map(move |to| (from, to)))
                .filter(|(from, to)| !is_absent(*from, *to)),
        )
    }

    #[test]
    fn matches_the_figures_that_zhou_et_al_print() {
        let graph = zhou();
        let (reach, betweenness) = graph.paths();
        let two_places = |value: f64| (value * 100.0).round() / 100.0;
        assert_eq!([0, 6, 8, 12].map(|node| reach[node].eccentricity), [1, 2, 2, 0]);
        assert_eq!(
            [reach[0].closeness, betweenness[0], betweenness[6]].map(two_places),
            [1.0, 0.89, 0.67]
        );
        assert_eq!(
            [graph.eigenvector()[0], graph.pagerank().unwrap()[0], graph.pagerank().unwrap()[12]]
                .map(two_places),
            [0.91, 0.08, 0.09]
        );
        assert_eq!(
            [
                graph.clustering()[8],
                graph.clustering()[12],
                graph.clustering().iter().sum::<f64>() / 13.0
            ]
            .map(two_places),
            [0.88, 0.94, 0.87]
        );
    }

    #[test]
    fn a_path_of_three_matches_derivations_by_hand() {
        let graph = Graph::new(4, [(0, 1), (1, 2)]);
        let (reach, betweenness) = graph.paths();
        assert_eq!(betweenness, [0.0, 1.0, 0.0, 0.0]);
        assert_eq!(
            (reach[0].closeness, reach[0].harmonic, reach[3].closeness),
            (2.0 / 3.0, 0.75, 0.0)
        );
        // Ranks are in the ratio 1 : 1 + d : 1 + d + d² : 1.
        assert_close(graph.pagerank().unwrap()[2], 2.5725 / 6.4225, 1e-9);
        let (hubs, authorities) = graph.hits().unwrap();
        assert_close(hubs[0], 0.5_f64.sqrt(), 1e-9);
        assert_eq!((hubs[2], authorities[0]), (0.0, 0.0));
    }
}
