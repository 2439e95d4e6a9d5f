//! Each model's measures over the folds, and its gain on the better baseline.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::cross_validation::{self, FoldMeasures, FoldScores, MEASURES};
use super::examples::{Examples, NextExample};
use super::models::SequenceModel;
use crate::base::count::Count;
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::input::Input;
use crate::stats::Z_95;
use crate::stats::summary::{mean, variance};

/// Each measure's mean and standard deviation over the folds.
pub type MeasureSummaries = [[Option<f64>; 2]; MEASURES.len()];

pub struct ModelComparison {
    pub folds: usize,
    pub models: Vec<ModelPerformance>,
    /// The most accurate of all models, of the baselines, and of the others if there are any.
    pub best: usize,
    pub baseline: usize,
    pub best_other: usize,
    /// The `keep:` items that most often came next, each with those examples.
    pub outcomes: Vec<(usize, Members)>,
}

pub struct ModelPerformance {
    pub model: &'static SequenceModel,
    pub overall: MeasureSummaries,
    /// In accuracy, with its 95% limits.
    pub gain: [f64; 3],
    /// For each of the outcomes, also its true positives, false negatives and false positives.
    pub by_outcome: Vec<(MeasureSummaries, [Count; 3])>,
}

impl ModelComparison {
    pub fn new(input: &Input, examples: &Examples, models: Vec<&'static SequenceModel>) -> Self {
        let meter = input.meter("models", models.len());
        let scores: Vec<Vec<FoldScores>> = (models.par_iter())
            .map(|model| meter.after(cross_validation::run(model, examples, input.seed)))
            .collect();
        let baseline = most_accurate(&scores, |at| models[at].is_baseline).unwrap_or_default();
        let outcomes = commonest_outcomes(input, examples);
        let performances = models.iter().zip(&scores).map(|(model, folds)| {
            let errors = errors_by_item(folds, examples);
            let by_outcome = outcomes.iter().map(|(item, _)| {
                (summarise(folds.iter().map(|fold| &fold.by_item[*item])), errors[*item])
            });
            ModelPerformance {
                model,
                overall: summarise(folds.iter().map(|fold| &fold.overall)),
                gain: gain(folds, &scores[baseline], examples),
                by_outcome: by_outcome.collect(),
            }
        });
        ModelComparison {
            folds: examples.folds,
            models: performances.collect(),
            best: most_accurate(&scores, |_| true).unwrap_or(baseline),
            baseline,
            best_other: most_accurate(&scores, |at| !models[at].is_baseline).unwrap_or(baseline),
            outcomes,
        }
    }
}

/// Of equals the first is taken, which is the simpler.
fn most_accurate(scores: &[Vec<FoldScores>], is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
    let accuracy = |at: &usize| scores[*at].iter().filter_map(|fold| fold.overall[0]).sum::<f64>();
    let eligible = (0..scores.len()).filter(|at| is_eligible(*at));
    eligible.min_by(|one, other| accuracy(other).total_cmp(&accuracy(one)))
}

fn summarise<'a>(folds: impl Iterator<Item = &'a FoldMeasures> + Clone) -> MeasureSummaries {
    std::array::from_fn(|at| {
        let values = Vec::from_iter(folds.clone().filter_map(|measures| measures[at]));
        [mean(&values), variance(&values).map(f64::sqrt)]
    })
}

/// Every example with what was predicted for it. A person's are together.
fn predictions<'a>(
    folds: &'a [FoldScores],
    examples: &'a Examples,
) -> impl Iterator<Item = (NextExample<'a>, Option<u32>)> {
    let folds = folds.iter().enumerate();
    folds.flat_map(|(at, fold)| examples.of_fold(at).zip(fold.predicted.iter().copied()))
}

/// The mean difference d̄ in being right on the same n examples. Its standard error is clustered
/// by person: √(Σ s²) / n, where s is the sum of a person's d − d̄.
fn gain(model: &[FoldScores], baseline: &[FoldScores], examples: &Examples) -> [f64; 3] {
    let pairs = predictions(model, examples).zip(predictions(baseline, examples));
    let differences = Vec::from_iter(pairs.map(|((example, one), (_, other))| {
        (example.person, f64::from(example.is_right(one)) - f64::from(example.is_right(other)))
    }));
    let count = differences.len() as f64;
    let gain = differences.iter().map(|(_, difference)| difference).sum::<f64>() / count;
    let people = differences.chunk_by(|one, other| one.0 == other.0);
    let sums = people.map(|rows| rows.iter().map(|(_, difference)| difference - gain).sum::<f64>());
    let se = sums.map(|sum| sum * sum).sum::<f64>().sqrt() / count;
    [gain, gain - Z_95 * se, gain + Z_95 * se]
}

fn commonest_outcomes(input: &Input, examples: &Examples) -> Vec<(usize, Members)> {
    let mut counters = vec![MemberCounter::default(); examples.items];
    for example in examples.all() {
        example.next.iter().for_each(|item| counters[*item as usize].add(example.person));
    }
    let mut outcomes = Vec::from_iter(counters.into_iter().map(MemberCounter::finish).enumerate());
    outcomes.retain(|(_, members)| members.people >= input.policy.at_least(1));
    outcomes.sort_by_key(|(_, members)| Reverse(input.policy.rank(members.rows)));
    outcomes.truncate(input.kept_and_shown().0);
    outcomes
}

fn errors_by_item(folds: &[FoldScores], examples: &Examples) -> Vec<[Count; 3]> {
    let mut counters = vec![<[MemberCounter; 3]>::default(); examples.items];
    for (example, predicted) in predictions(folds, examples) {
        let is_wrong = !example.is_right(predicted);
        counters[example.truth(predicted) as usize][usize::from(is_wrong)].add(example.person);
        if let Some(item) = predicted.filter(|_| is_wrong) {
            counters[item as usize][2].add(example.person);
        }
    }
    counters.into_iter().map(|counters| counters.map(|counter| counter.finish().count)).collect()
}
