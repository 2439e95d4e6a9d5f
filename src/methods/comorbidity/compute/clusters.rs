//! The network of significant pairs, and its clusters.

use std::cmp::Reverse;

use super::pairs::TermPair;
use crate::base::random::mix;
use crate::methods::shared::items::inverse;
use crate::stats::blocks::cluster;

/// The search starts with a count for every two nodes.
const MOST_CLUSTERED: usize = 6000;

#[derive(Default)]
pub struct TermNetwork {
    /// The strongest first.
    pub significant: Vec<TermPair>,
    pub degrees: Vec<usize>,
    /// All terms, and those of each cluster, the best-connected first. The largest cluster is first.
    pub by_degree: Vec<usize>,
    pub clusters: Vec<Vec<usize>>,
    pub cluster_of: Vec<Option<usize>>,
    pub description_length: f64,
}

impl TermNetwork {
    /// Only the network of all pairs `is_whole`, and can be clustered.
    pub fn new(seed: u64, terms: usize, significant: Vec<TermPair>, is_whole: bool) -> Self {
        let mut degrees = vec![0; terms];
        significant.iter().flat_map(TermPair::members).for_each(|term| degrees[term] += 1);
        let mut by_degree = Vec::from_iter(0..terms);
        by_degree.sort_by_key(|term| Reverse(degrees[*term]));
        let cluster_of = vec![None; terms];
        let mut network = Self { significant, degrees, by_degree, cluster_of, ..Self::default() };
        if is_whole && !network.significant.is_empty() {
            network.cluster(seed);
        }
        network
    }

    /// The pairs among some terms, as positions among those.
    pub fn edges_among(&self, terms: &[usize]) -> impl Iterator<Item = (u32, u32)> {
        let node_of = inverse(terms, self.degrees.len());
        let pairs = self.significant.iter().map(TermPair::members);
        pairs.filter_map(move |[one, other]| node_of[one].zip(node_of[other]))
    }

    fn neighbours(&self, terms: &[usize]) -> Vec<Vec<u32>> {
        let mut neighbours = vec![Vec::new(); terms.len()];
        for (one, other) in self.edges_among(terms) {
            neighbours[one as usize].push(other);
            neighbours[other as usize].push(one);
        }
        neighbours
    }

    fn cluster(&mut self, seed: u64) {
        let terms = &self.by_degree[..self.by_degree.len().min(MOST_CLUSTERED)];
        let linked =
            terms.iter().zip(self.neighbours(terms)).filter(|(_, others)| !others.is_empty());
        let terms = Vec::from_iter(linked.map(|(term, _)| *term));
        let found = cluster(&self.neighbours(&terms), |at| mix(seed ^ mix(at)));
        self.description_length = found.description_length;
        self.clusters = vec![Vec::new(); found.blocks.iter().max().map_or(0, |last| last + 1)];
        found.blocks.iter().zip(terms).for_each(|(block, term)| self.clusters[*block].push(term));
        self.clusters.sort_by_key(|terms| (Reverse(terms.len()), terms[0]));
        for (at, terms) in self.clusters.iter().enumerate() {
            terms.iter().for_each(|term| self.cluster_of[*term] = Some(at));
        }
    }
}
