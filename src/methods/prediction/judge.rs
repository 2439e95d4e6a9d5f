//! Cross-validation: trains a model on all folds but one, and measures it on that one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::examples::{Example, Examples};
use super::models::{Model, Training};
use crate::base::random::mix;
use crate::stats::classes::{Confusion, Tally, area_of_counts};

pub(super) const MEASURES: [&str; 7] =
    ["accuracy", "precision", "recall", "f1", "mcc", "auc", "coverage"];
pub(super) type Measures = [Option<f64>; MEASURES.len()];

pub(super) struct Judged {
    pub model: &'static Model,
    pub folds: Vec<Fold>,
}

pub(super) struct Fold {
    /// For each of its examples.
    pub predicted: Vec<Option<u32>>,
    pub overall: Measures,
    /// For each item against the rest. All are `None` where it never came next.
    pub by_item: Vec<Measures>,
}

/// The examples that share a history.
#[derive(Default)]
struct Question {
    examples: Vec<usize>,
    scores: Vec<f64>,
}

pub(super) fn judge(model: &'static Model, examples: &Examples, seed: u64) -> Judged {
    let of_fold = |fold: usize| {
        let learnt = examples.sequences.iter().filter(|own| own.fold != fold);
        let sequences = learnt.map(|own| (own.person, &own.items[..])).collect();
        let training =
            Training { sequences, items: examples.items, seed: mix(seed ^ mix(fold as u64)) };
        test(model, &training, &Vec::from_iter(examples.of_fold(fold)))
    };
    Judged {
        model,
        folds: (0..examples.folds).into_par_iter().with_max_len(1).map(of_fold).collect(),
    }
}

fn test(model: &Model, training: &Training, tested: &[Example]) -> Fold {
    let mut questions: BTreeMap<&[u32], Question> = BTreeMap::new();
    tested
        .iter()
        .enumerate()
        .for_each(|(at, own)| questions.entry(own.history).or_default().examples.push(at));
    let (mut predict, mut predicted) = ((model.train)(training), vec![None; tested.len()]);
    for (history, question) in &mut questions {
        let mut prediction = predict(history);
        history.iter().for_each(|item| prediction.scores[*item as usize] = 0.0);
        let total = prediction.scores.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        // Scores that differ by rounding error only must tie.
        question.scores =
            prediction.scores.iter().map(|score| f64::from((score / total) as f32)).collect();
        // Ties fall by lot, so that the items' names decide nothing.
        let key = |item: &u32| {
            (question.scores[*item as usize].to_bits(), mix(training.seed ^ u64::from(*item)))
        };
        let best = (0..training.items as u32).max_by_key(key).filter(|_| !prediction.abstains);
        question.examples.iter().for_each(|at| predicted[*at] = best);
    }
    let area = |item: u32| {
        let counted = |question: &Question| {
            let with =
                question.examples.iter().filter(|at| tested[**at].next.contains(&item)).count();
            (question.scores[item as usize], [with as f64, (question.examples.len() - with) as f64])
        };
        area_of_counts(questions.values().map(counted).collect())
    };
    measure(tested, predicted, &Vec::from_iter((0..training.items as u32).map(area)))
}

fn measure(tested: &[Example], predicted: Vec<Option<u32>>, areas: &[Option<f64>]) -> Fold {
    let pairs = tested
        .iter()
        .zip(&predicted)
        .map(|(example, own)| (example.truth(*own) as usize, own.map(|item| item as usize)));
    let all = Confusion::new(areas.len(), pairs.clone());
    let mut answered = vec![0.0; areas.len()];
    pairs.for_each(|(truth, own)| answered[truth] += f64::from(own.is_some()));
    let of_item = |(item, own): (usize, &Tally)| {
        let two = all.against_rest(item);
        let measures = [two.accuracy(), own.precision(), own.recall(), own.f1(), two.correlation()];
        listed(measures, areas[item], answered[item] / own.actual)
            .map(|value| value.filter(|_| own.actual > 0.0))
    };
    let weighted =
        areas.iter().zip(&all.classes).filter_map(|(area, own)| Some(((*area)?, own.actual)));
    let (sum, weight) = weighted
        .fold((0.0, 0.0), |(sum, total), (area, weight)| (sum + area * weight, total + weight));
    let [precision, recall, f1] =
        [Tally::precision, Tally::recall, Tally::f1].map(|own| all.weighted(own));
    Fold {
        overall: listed(
            [all.accuracy(), precision, recall, f1, all.correlation()],
            (weight > 0.0).then(|| sum / weight),
            answered.iter().sum::<f64>() / all.examples,
        ),
        by_item: all.classes[..areas.len()].iter().enumerate().map(of_item).collect(),
        predicted,
    }
}

fn listed(
    [accuracy, precision, recall, f1, mcc]: [f64; 5],
    auc: Option<f64>,
    coverage: f64,
) -> Measures {
    [Some(accuracy), Some(precision), Some(recall), Some(f1), Some(mcc), auc, Some(coverage)]
}
