//! How well held-out people were predicted, and which features that rested on.

use super::cross_validation::HeldOutScores;
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::methods::shared::roc::{RocPoint, RocTotals};
use crate::methods::shared::rows::AnalysisRows;
use crate::stats::Z_95;
use crate::stats::ranks::area_under_curve;
use crate::stats::summary::{mean, variance};

/// Scores are compared in this many steps from 1 down to 0.
const STEPS: f64 = 1e9;
const POINTS: usize = 100;

pub struct TreeAccuracy {
    /// With its 95% limits.
    pub auc: [Option<f64>; 3],
    /// Those who score under the cut-off, and the others.
    pub predicted: Vec<Members>,
    /// The same, each as non-cases and cases.
    pub confusion: Vec<Members>,
    pub curve: Vec<RocPoint>,
}

pub struct FeatureImportance {
    pub feature: usize,
    /// The mean over folds, with its 95% limits.
    pub interval: [f64; 3],
}

fn place_of(score: f64) -> i32 {
    ((1.0 - score) * STEPS) as i32
}

/// The cut-off is the overall share of cases.
pub fn accuracy(input: &Input, rows: &AnalysisRows, held_out: &HeldOutScores) -> TreeAccuracy {
    let frame = input.frame;
    let outcome = &Vec::from_iter(rows.used.iter().filter_map(|row| rows.case_of(*row)));
    let mut places = Vec::from_iter(held_out.scores.iter().copied().map(place_of));
    let mut sides = [Vec::new(), Vec::new()];
    for ((row, place), is_case) in rows.used.iter().zip(&places).zip(outcome) {
        sides[usize::from(*is_case)].push((*place, frame.person[*row]));
    }
    let totals = sides.each_ref().map(|side| side.len() as f64);
    let cutoff = place_of(totals[1] / (totals[0] + totals[1]));
    let mut class_of = vec![0; frame.rows()];
    for (row, place) in rows.used.iter().zip(&places) {
        class_of[*row] = usize::from(*place <= cutoff);
    }

    let mut roc = RocTotals::new(sides, totals, input.policy);
    roc.mark_published(cutoff);
    places.sort_unstable();
    let mut centiles =
        Vec::from_iter((1..=POINTS).map(|at| places[(at * places.len()).div_ceil(POINTS) - 1]));
    centiles.dedup();
    TreeAccuracy {
        auc: mean_auc(outcome, held_out),
        predicted: frame.tally(2, |row| rows.case_of(row).map(|_| class_of[row])),
        confusion: frame.tally(4, |row| Some(2 * class_of[row] + usize::from(rows.case_of(row)?))),
        curve: centiles.into_iter().filter_map(|place| roc.point(place)).collect(),
    }
}

/// Each fold's scores are on their own scale, so the areas are averaged: se = √(Σ variances) / k.
fn mean_auc(outcome: &[bool], held_out: &HeldOutScores) -> [Option<f64>; 3] {
    let by_fold = (0..held_out.importances.len()).filter_map(|fold| {
        let rows = (0..outcome.len()).filter(|row| held_out.folds[*row] == fold);
        area_under_curve(rows.map(|row| (held_out.scores[row], outcome[row])).collect())
    });
    let (areas, variances): (Vec<f64>, Vec<f64>) = by_fold.unzip();
    let se = variances.iter().sum::<f64>().sqrt() / areas.len() as f64;
    [0.0, -Z_95, Z_95].map(|z| mean(&areas).map(|auc| (auc + z * se).clamp(0.0, 1.0)))
}

pub fn importances(held_out: &HeldOutScores) -> Vec<FeatureImportance> {
    let mut all = Vec::from_iter((0..held_out.importances[0].len()).map(|feature| {
        let by_fold = Vec::from_iter(held_out.importances.iter().map(|fold| fold[feature]));
        let se = (variance(&by_fold).unwrap_or(0.0) / by_fold.len() as f64).sqrt();
        let mean = mean(&by_fold).unwrap_or(0.0);
        FeatureImportance { feature, interval: [0.0, -Z_95, Z_95].map(|z| mean + z * se) }
    }));
    all.sort_by(|one, other| other.interval[0].total_cmp(&one.interval[0]));
    all
}
