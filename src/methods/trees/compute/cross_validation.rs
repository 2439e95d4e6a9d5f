//! Cross-validation by person: each row's held-out score, and each feature's permutation importance.

use std::num::NonZeroU32;

use rayon::prelude::*;

use super::features::{FeatureValues, Features};
use super::grow::{self, NodeWeight, TreeData, TreeNode};
use crate::base::random::mix;
use crate::methods::shared::folds;

/// Sums are kept as whole multiples of this, so that the order of adding them changes nothing.
const RESOLUTION: f64 = 1.0 / (1_u64 << 30) as f64;

pub struct HeldOutScores {
    /// For each row: its fold, and its risk by the trees that did not see it.
    pub folds: Vec<usize>,
    pub scores: Vec<f64>,
    /// For each fold and feature, the rise of a tree's mean squared error when it is shuffled.
    pub importances: Vec<Vec<f64>>,
}

pub fn run(data: TreeData, people: &[u32], count: usize, seed: u64) -> HeldOutScores {
    let folds = folds::assign(data.outcome, people, count, seed);
    let by_fold = (0..count).into_par_iter().map(|fold| {
        let rows = 0..folds.len() as u32;
        let (tested, trained): (Vec<_>, Vec<_>) =
            rows.partition(|row| folds[*row as usize] == fold);
        let (scores, importances) = test_fold(data, &trained, &tested, mix(seed ^ fold as u64));
        (tested.into_iter().zip(scores), importances)
    });
    let (scored, importances): (Vec<_>, Vec<_>) = by_fold.unzip();
    let mut scores = vec![0.0; folds.len()];
    scored.into_iter().flatten().for_each(|(row, score)| scores[row as usize] = score);
    HeldOutScores { folds, scores, importances }
}

/// The mean over trees of each tested row's risk, and of each feature's importance.
fn test_fold(data: TreeData, trained: &[u32], tested: &[u32], seed: u64) -> (Vec<f64>, Vec<f64>) {
    let trees = data.control.trees.unwrap_or(1);
    // The sums of the rows, and then those of the features.
    let zeros = || vec![0_i64; tested.len() + data.features.names.len()];
    let sums = (0..trees).into_par_iter().fold(zeros, |mut sums, tree| {
        let seed = mix(seed ^ tree as u64);
        let nodes = flatten(&grow::tree(data, trained, seed), data.features);
        let (scores, rises) = sums.split_at_mut(tested.len());
        FlatTree { nodes, data }.test(tested, seed, scores, rises);
        sums
    });
    let sums = sums.reduce(zeros, |one, other| {
        one.into_iter().zip(other).map(|(one, other)| one + other).collect()
    });
    let mut means = sums.into_iter().map(|sum| sum as f64 * RESOLUTION / trees as f64);
    let scores = means.by_ref().take(tested.len()).collect();
    (scores, means.map(|rise| rise / tested.len() as f64).collect())
}

/// A node, in an order that puts its low child right after it. Most rows lack most flags, so they
/// pass long runs of these with no jump.
#[derive(Clone, Copy)]
struct FlatNode {
    /// A leaf asks about one past the last column, where every row is high.
    column: u32,
    bin: u16,
    high_child: Option<NonZeroU32>,
    total: NodeWeight,
}

fn flatten(nodes: &[TreeNode], features: &Features) -> Vec<FlatNode> {
    let mut flat: Vec<FlatNode> = Vec::with_capacity(nodes.len());
    let mut waiting: Vec<(u32, Option<usize>)> = vec![(0, None)];
    while let Some((node, high_of)) = waiting.pop() {
        let TreeNode { total, split } = nodes[node as usize];
        let at = flat.len();
        if let Some(parent) = high_of {
            flat[parent].high_child = NonZeroU32::new(at as u32);
        }
        let mut node =
            FlatNode { column: features.columns.len() as u32, bin: 0, high_child: None, total };
        if let Some(split) = split {
            node = FlatNode { column: split.column, bin: split.bin, ..node };
            waiting.extend([(split.first + 1, Some(at)), (split.first, None)]);
        }
        flat.push(node);
    }
    flat
}

/// One row's bin in every column.
struct RowBins<'a> {
    features: &'a Features,
    numbers: Vec<(usize, &'a [u16])>,
    row: u32,
    bins: Vec<u16>,
}

impl<'a> RowBins<'a> {
    fn new(features: &'a Features) -> Self {
        let numbers =
            features.columns.iter().enumerate().filter_map(|(at, column)| match &column.values {
                FeatureValues::Number { bins, .. } => Some((at, &bins[..])),
                FeatureValues::Flag { .. } => None,
            });
        let bins = features.columns.iter().map(|_| 0).chain([1]).collect();
        RowBins { features, numbers: numbers.collect(), row: 0, bins }
    }

    fn load(&mut self, row: u32) {
        for (row, bin) in [(std::mem::replace(&mut self.row, row), 0), (row, 1)] {
            self.features.flags_of(row).iter().for_each(|flag| self.bins[*flag as usize] = bin);
        }
        self.numbers.iter().for_each(|(column, bins)| self.bins[*column] = bins[row as usize]);
    }

    #[inline]
    fn is_high(&self, node: &FlatNode) -> bool {
        self.bins[node.column as usize] > node.bin
    }
}

struct FlatTree<'a> {
    nodes: Vec<FlatNode>,
    data: TreeData<'a>,
}

impl FlatTree<'_> {
    /// The first node from `at` on where `is_high` holds.
    #[inline]
    fn next_high(&self, mut at: usize, is_high: impl Fn(&FlatNode) -> bool) -> usize {
        while !is_high(&self.nodes[at]) {
            at += 1;
        }
        at
    }

    fn leaf(&self, mut at: usize, row: &RowBins) -> usize {
        loop {
            at = self.next_high(at, |node| row.is_high(node));
            let Some(child) = self.nodes[at].high_child else { return at };
            at = child.get() as usize;
        }
    }

    /// The row's leaf. Adds each feature by which the donor would leave its path, and where to.
    fn descend(&self, row: &RowBins, donor: &RowBins, forks: &mut Vec<(usize, usize)>) -> usize {
        let mut from = 0;
        loop {
            let at = self.next_high(from, |node| row.is_high(node) | donor.is_high(node));
            let node = &self.nodes[at];
            let Some(child) = node.high_child.map(|child| child.get() as usize) else { return at };
            let [next, other] =
                [row, donor].map(|bins| if bins.is_high(node) { child } else { at + 1 });
            let feature = self.data.features.columns[node.column as usize].feature;
            if other != next && forks.iter().all(|(known, _)| *known != feature) {
                forks.push((feature, other));
            }
            from = next;
        }
    }

    fn squared_error(&self, leaf: usize, row: u32) -> i64 {
        let error = self.nodes[leaf].total.risk() - f64::from(self.data.outcome[row as usize]);
        (error * error / RESOLUTION) as i64
    }

    /// Breiman's permutation importance: each row takes one feature at a time from a random donor.
    /// Only a feature on the row's path can matter, and only from the node where the two rows part.
    fn test(&self, rows: &[u32], seed: u64, scores: &mut [i64], rises: &mut [i64]) {
        let mut donors = rows.to_vec();
        for at in 1..donors.len() {
            donors.swap(at, (mix(seed ^ mix(at as u64)) % (at as u64 + 1)) as usize);
        }
        let [mut tested, mut donor] = [self.data.features; 2].map(RowBins::new);
        let mut forks = Vec::new();
        for ((row, donor_row), score) in rows.iter().zip(donors).zip(scores) {
            tested.load(*row);
            donor.load(donor_row);
            let leaf = self.descend(&tested, &donor, &mut forks);
            *score += (self.nodes[leaf].total.risk() / RESOLUTION) as i64;
            let error = self.squared_error(leaf, *row);
            for (feature, at) in forks.drain(..) {
                let columns = self.data.features.columns_of(feature);
                tested.bins[columns.clone()].swap_with_slice(&mut donor.bins[columns.clone()]);
                rises[feature] += self.squared_error(self.leaf(at, &tested), *row) - error;
                tested.bins[columns.clone()].swap_with_slice(&mut donor.bins[columns]);
            }
        }
    }
}
