//! Cross-validation by person: each row's held-out score, and each feature's permutation importance.

use std::num::NonZeroU32;

use rayon::prelude::*;

use super::features::{Cells, Features};
use super::grow::{self, Growth, Node, Weight};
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

pub(super) fn judge(
    features: &Features,
    outcome: &[bool],
    people: &[u32],
    growth: &Growth,
    count: usize,
    seed: u64,
) -> Judged {
    let (folds, trees) = (
        crate::methods::shared::folds::deal(outcome, people, count, seed),
        growth.trees.unwrap_or(1),
    );
    let of_fold = |fold: usize| {
        let (tested, trained): (Vec<u32>, Vec<u32>) =
            (0..outcome.len() as u32).partition(|row| folds[*row as usize] == fold);
        let none = || (vec![0_i64; tested.len()], vec![0_i64; features.names.len()]);
        let add_tree = |(mut scores, mut rises): (Vec<i64>, Vec<i64>), tree: usize| {
            let seed = mix(mix(seed ^ fold as u64) ^ tree as u64);
            let questions =
                questions(&grow::tree(features, outcome, &trained, growth, seed), features);
            let test = Test { questions: &questions, features, outcome, rows: &tested };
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

/// A node, in an order that puts its low child right after it. Most rows lack most flags, so they
/// pass long runs of these with no jump.
#[derive(Clone, Copy)]
struct Question {
    /// A leaf asks about one past the last column, where every row is high.
    column: u32,
    bin: u16,
    high_child: Option<NonZeroU32>,
    total: Weight,
}

fn questions(nodes: &[Node], features: &Features) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::with_capacity(nodes.len());
    let mut waiting: Vec<(u32, Option<usize>)> = vec![(0, None)];
    while let Some((node, high_of)) = waiting.pop() {
        let (Node { total, split }, at) = (nodes[node as usize], questions.len());
        if let Some(parent) = high_of {
            questions[parent].high_child = NonZeroU32::new(at as u32);
        }
        let (column, bin) =
            split.map_or((features.columns.len() as u32, 0), |split| (split.column, split.bin));
        questions.push(Question { column, bin, high_child: None, total });
        waiting.extend(
            split.into_iter().flat_map(|split| [(split.first + 1, Some(at)), (split.first, None)]),
        );
    }
    questions
}

/// One row's bin in every column.
struct Answers<'a> {
    features: &'a Features,
    numbers: Vec<(usize, &'a [u16])>,
    row: u32,
    bins: Vec<u16>,
}

impl<'a> Answers<'a> {
    fn new(features: &'a Features) -> Self {
        let numbers =
            features.columns.iter().enumerate().filter_map(|(at, column)| match &column.cells {
                Cells::Number { bins, .. } => Some((at, &bins[..])),
                Cells::Flag { .. } => None,
            });
        let bins = features.columns.iter().map(|_| 0).chain([1]).collect();
        Answers { features, numbers: numbers.collect(), row: 0, bins }
    }

    fn turn_to(&mut self, row: u32) {
        for (row, bin) in [(std::mem::replace(&mut self.row, row), 0), (row, 1)] {
            self.features.flags_of(row).iter().for_each(|flag| self.bins[*flag as usize] = bin);
        }
        self.numbers.iter().for_each(|(column, bins)| self.bins[*column] = bins[row as usize]);
    }

    #[inline]
    fn is_high(&self, question: &Question) -> bool {
        self.bins[question.column as usize] > question.bin
    }
}

struct Test<'a> {
    questions: &'a [Question],
    features: &'a Features,
    outcome: &'a [bool],
    rows: &'a [u32],
}

impl Test<'_> {
    /// The first question from `at` on where `is_high` holds, with its high child unless it is a leaf.
    #[inline]
    fn next_high(
        &self,
        mut at: usize,
        is_high: impl Fn(&Question) -> bool,
    ) -> (usize, Option<usize>) {
        while !is_high(&self.questions[at]) {
            at += 1;
        }
        (at, self.questions[at].high_child.map(|child| child.get() as usize))
    }

    fn leaf(&self, mut at: usize, answers: &Answers) -> usize {
        loop {
            match self.next_high(at, |question| answers.is_high(question)) {
                (_, Some(child)) => at = child,
                (leaf, None) => return leaf,
            }
        }
    }

    /// The row's leaf. Adds each feature by which the lender would leave its path, and where to.
    fn part(&self, own: &Answers, lent: &Answers, partings: &mut Vec<(usize, usize)>) -> usize {
        let mut from = 0;
        loop {
            let (at, child) =
                self.next_high(from, |question| own.is_high(question) | lent.is_high(question));
            let (Some(child), question) = (child, &self.questions[at]) else { return at };
            let [next, other] =
                [own, lent].map(|answers| if answers.is_high(question) { child } else { at + 1 });
            let feature = self.features.columns[question.column as usize].feature;
            if other != next && partings.iter().all(|(known, _)| *known != feature) {
                partings.push((feature, other));
            }
            from = next;
        }
    }

    /// Each row borrows one feature at a time from another. Only a feature on the row's own path
    /// can matter, and only from the first node where the two rows part.
    fn run(&self, seed: u64, scores: &mut [i64], rises: &mut [i64]) {
        let mut lenders = self.rows.to_vec();
        for at in 1..lenders.len() {
            lenders.swap(at, (mix(seed ^ mix(at as u64)) % (at as u64 + 1)) as usize);
        }
        let (mut own, mut lent) = (Answers::new(self.features), Answers::new(self.features));
        let mut partings: Vec<(usize, usize)> = Vec::new();
        for ((row, lender), score) in self.rows.iter().zip(lenders).zip(scores) {
            let risk = |leaf: usize| self.questions[leaf].total.risk();
            let error = |leaf: usize| {
                let miss = risk(leaf) - f64::from(self.outcome[*row as usize]);
                (miss * miss / GRAIN) as i64
            };
            own.turn_to(*row);
            lent.turn_to(lender);
            let leaf = self.part(&own, &lent, &mut partings);
            *score += (risk(leaf) / GRAIN) as i64;
            let own_error = error(leaf);
            for (feature, at) in partings.drain(..) {
                let columns = self.features.columns_of(feature);
                own.bins[columns.clone()].swap_with_slice(&mut lent.bins[columns.clone()]);
                rises[feature] += error(self.leaf(at, &own)) - own_error;
                own.bins[columns.clone()].swap_with_slice(&mut lent.bins[columns]);
            }
        }
    }
}
