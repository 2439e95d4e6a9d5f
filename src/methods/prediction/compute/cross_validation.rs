//! Cross-validation: trains a model on all folds but one, and measures it on that one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::examples::{Examples, NextExample};
use super::models::SequenceModel;
use crate::base::random::mix;
use crate::stats::classes::{ClassMargins, ConfusionMatrix, area_of_counts};

pub const MEASURES: [&str; 7] = ["accuracy", "precision", "recall", "f1", "mcc", "auc", "coverage"];
pub type FoldMeasures = [Option<f64>; MEASURES.len()];

pub struct FoldScores {
    /// For each of its examples.
    pub predicted: Vec<Option<u32>>,
    pub overall: FoldMeasures,
    /// For each item against the rest. All are `None` where it never came next.
    pub by_item: Vec<FoldMeasures>,
}

/// The examples that share a history.
#[derive(Default)]
struct SameHistory {
    examples: Vec<usize>,
    scores: Vec<f64>,
}

pub fn run(model: &SequenceModel, examples: &Examples, seed: u64) -> Vec<FoldScores> {
    let folds = (0..examples.folds).into_par_iter().with_max_len(1);
    folds.map(|fold| test(model, examples, fold, seed)).collect()
}

fn test(model: &SequenceModel, examples: &Examples, fold: usize, seed: u64) -> FoldScores {
    let training = examples.without_fold(fold, seed);
    let tested = Vec::from_iter(examples.of_fold(fold));
    let mut groups: BTreeMap<&[u32], SameHistory> = BTreeMap::new();
    for (at, example) in tested.iter().enumerate() {
        groups.entry(example.history).or_default().examples.push(at);
    }
    let mut predict = (model.train)(&training);
    let mut predicted = vec![None; tested.len()];
    let items = 0..training.items as u32;
    for (history, group) in &mut groups {
        let (mut scores, abstains) = predict(history);
        history.iter().for_each(|item| scores[*item as usize] = 0.0);
        let total = scores.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        // Scores that differ by rounding error only must tie.
        group.scores = scores.iter().map(|score| f64::from((score / total) as f32)).collect();
        // Ties are broken at random, so that the items' names decide nothing.
        let best = items.clone().max_by_key(|item| {
            (group.scores[*item as usize].to_bits(), mix(training.seed ^ u64::from(*item)))
        });
        group.examples.iter().for_each(|at| predicted[*at] = best.filter(|_| !abstains));
    }
    let areas = Vec::from_iter(items.map(|item| {
        let scored = groups.values().map(|group| {
            let with = group.examples.iter().filter(|at| tested[**at].next.contains(&item)).count();
            (group.scores[item as usize], [with as f64, (group.examples.len() - with) as f64])
        });
        area_of_counts(scored.collect())
    }));
    score(&tested, predicted, &areas)
}

fn score(tested: &[NextExample], predicted: Vec<Option<u32>>, areas: &[Option<f64>]) -> FoldScores {
    let pairs = tested.iter().zip(&predicted).map(|(example, predicted)| {
        (example.truth(*predicted) as usize, predicted.map(|item| item as usize))
    });
    let all = ConfusionMatrix::new(areas.len(), pairs.clone());
    let mut answered = vec![0.0; areas.len()];
    pairs.for_each(|(truth, predicted)| answered[truth] += f64::from(predicted.is_some()));
    let by_item = all.classes[..areas.len()].iter().enumerate().map(|(item, class)| {
        let two = all.against_rest(item);
        let measures = [two.accuracy(), class.precision(), class.recall(), class.f1(), two.mcc()];
        listed(measures, areas[item], answered[item] / class.actual)
            .map(|value| value.filter(|_| class.actual > 0.0))
    });
    let weighted =
        areas.iter().zip(&all.classes).filter_map(|(area, class)| Some(((*area)?, class.actual)));
    let weight: f64 = weighted.clone().map(|(_, weight)| weight).sum();
    let auc =
        (weight > 0.0).then(|| weighted.map(|(area, weight)| area * weight).sum::<f64>() / weight);
    let of_class = [ClassMargins::precision, ClassMargins::recall, ClassMargins::f1];
    let [precision, recall, f1] = of_class.map(|measure| all.weighted(measure));
    let coverage = answered.iter().sum::<f64>() / all.examples;
    let overall = listed([all.accuracy(), precision, recall, f1, all.mcc()], auc, coverage);
    FoldScores { overall, by_item: by_item.collect(), predicted }
}

fn listed(first: [f64; 5], auc: Option<f64>, coverage: f64) -> FoldMeasures {
    let [accuracy, precision, recall, f1, mcc] = first.map(Some);
    [accuracy, precision, recall, f1, mcc, auc, Some(coverage)]
}
