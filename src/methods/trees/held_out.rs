//! Cross-validation by person: each row's held-out score, and each feature's permutation importance.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::features::Features;
use super::grow::{self, Growth, Node};
use crate::base::random::mix;

/// Sums are kept as whole multiples of this, so that the order of adding them changes nothing.
const GRAIN: f64 = 1.0 / (1_u64 << 30) as f64;

pub(super) struct Judged {
    /// For each row: its fold, and its risk by the trees that did not see it.
    pub folds: Vec<usize>,
    pub scores: Vec<f64>,
    /// For each fold and feature, the rise of a tree's mean squared error when it is shuffled.
    pub importances: Vec<Vec<f64>>,
}

/// Deals the people out in a random order, first those who are ever a case and then the others.
fn folds_of(outcome: &[bool], people: &[u32], folds: usize, seed: u64) -> Vec<usize> {
    let mut is_case: BTreeMap<u32, bool> = BTreeMap::new();
    people
        .iter()
        .zip(outcome)
        .for_each(|(person, own)| *is_case.entry(*person).or_default() |= own);
    let mut order = Vec::from_iter(is_case);
    order.sort_by_cached_key(|(person, is_case)| (!is_case, mix(seed ^ mix((*person).into()))));
    let fold_of: BTreeMap<u32, usize> =
        order.into_iter().map(|(person, _)| person).zip((0..folds).cycle()).collect();
    people.iter().map(|person| fold_of[person]).collect()
}

pub(super) fn judge(
    features: &Features,
    outcome: &[bool],
    people: &[u32],
    growth: &Growth,
    count: usize,
    seed: u64,
) -> Judged {
    let (folds, trees) = (folds_of(outcome, people, count, seed), growth.trees.unwrap_or(1));
    let of_fold = |fold: usize| {
        let (tested, trained): (Vec<u32>, Vec<u32>) =
            (0..outcome.len() as u32).partition(|row| folds[*row as usize] == fold);
        let none = || (vec![0_i64; tested.len()], vec![0_i64; features.names.len()]);
        let add_tree = |(mut scores, mut rises): (Vec<i64>, Vec<i64>), tree: usize| {
            let seed = mix(mix(seed ^ fold as u64) ^ tree as u64);
            let test = Test {
                nodes: &grow::tree(features, outcome, &trained, growth, seed),
                features,
                outcome,
                rows: &tested,
            };
            test.run(seed, &mut scores, &mut rises);
            (scores, rises)
        };
        let add = |one: Vec<i64>, other: Vec<i64>| {
            one.into_iter().zip(other).map(|(one, other)| one + other).collect()
        };
        let (scores, rises) = (0..trees)
            .into_par_iter()
            .fold(none, add_tree)
            .reduce(none, |one, other| (add(one.0, other.0), add(one.1, other.1)));
        let mean = |sum: i64| sum as f64 * GRAIN / trees as f64;
        let importances =
            Vec::from_iter(rises.into_iter().map(|sum| mean(sum) / tested.len() as f64));
        (Vec::from_iter(tested.into_iter().zip(scores.into_iter().map(mean))), importances)
    };
    let (scored, importances): (Vec<_>, Vec<_>) = (0..count).into_par_iter().map(of_fold).unzip();
    let mut scores = vec![0.0; outcome.len()];
    scored.into_iter().flatten().for_each(|(row, score)| scores[row as usize] = score);
    Judged { folds, scores, importances }
}

struct Test<'a> {
    nodes: &'a [Node],
    features: &'a Features,
    outcome: &'a [bool],
    rows: &'a [u32],
}

impl Test<'_> {
    /// The child that a node sends a row to, with the node's feature.
    #[inline]
    fn step(&self, at: usize, row_for: impl Fn(usize) -> u32) -> Option<(usize, usize)> {
        let split = self.nodes[at].split?;
        let column = &self.features.columns[split.column as usize];
        Some((
            split.first as usize
                + usize::from(column.cells.bin(row_for(column.feature)) > split.bin),
            column.feature,
        ))
    }

    /// Each row borrows one feature at a time from another. Only a feature on the row's own path
    /// can matter, and only from the first node where the two rows part.
    fn run(&self, seed: u64, scores: &mut [i64], rises: &mut [i64]) {
        let mut lenders = self.rows.to_vec();
        for at in 1..lenders.len() {
            lenders.swap(at, (mix(seed ^ mix(at as u64)) % (at as u64 + 1)) as usize);
        }
        let mut partings: Vec<(usize, usize)> = Vec::new();
        for ((row, lender), score) in self.rows.iter().zip(lenders).zip(scores) {
            let error = |leaf: usize| {
                let miss = self.nodes[leaf].total.risk() - f64::from(self.outcome[*row as usize]);
                (miss * miss / GRAIN) as i64
            };
            let mut at = 0;
            partings.clear();
            while let Some(((next, feature), (other, _))) =
                self.step(at, |_| *row).zip(self.step(at, |_| lender))
            {
                if other != next && partings.iter().all(|(own, _)| *own != feature) {
                    partings.push((feature, other));
                }
                at = next;
            }
            *score += (self.nodes[at].total.risk() / GRAIN) as i64;
            let own_error = error(at);
            for (shuffled, mut at) in partings.iter().copied() {
                while let Some((next, _)) =
                    self.step(at, |feature| if feature == shuffled { lender } else { *row })
                {
                    at = next;
                }
                rises[shuffled] += error(at) - own_error;
            }
        }
    }
}
