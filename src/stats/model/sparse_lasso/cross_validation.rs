//! The penalty that predicts held-out rows best, and the fit of all rows at that penalty.

use rayon::prelude::*;

use super::design::LassoDesign;
use super::path::{FOR_FOLDS, FOR_RESULT, LassoCoefficients, LassoPath};
use crate::stats::model::family::GlmFamily;
use crate::stats::model::logistic::Logistic;

/// Each penalty is this share of the one before, down to a ten-thousandth of the first.
const PATH_RATIO: f64 = 0.8;
const PATH_LENGTH: usize = 42;
/// Small penalties are the slow ones. The path ends so many steps past the least deviance, once the
/// deviance has also risen by more than a ripple would make it.
const STEPS_PAST_LEAST: usize = 2;
const CLEAR_RISE: f64 = 20.0;
/// As in glmnet, no held-out probability is nearer than 1e-5 to 0 or 1.
const MOST_LOG_ODDS: f64 = 11.512_915;

pub struct LassoFit {
    pub penalty: f64,
    /// One for each indicator.
    pub slopes: Vec<f64>,
    /// One for each row.
    pub log_odds: Vec<f64>,
}

/// `fold_of` numbers the folds from 0, and has at least two.
pub fn cross_validate(design: &LassoDesign, outcome: &[bool], fold_of: &[usize]) -> LassoFit {
    let weights = weights(design.rows, |_| true);
    let mut whole = without_indicators(design, outcome, &weights);
    // At this penalty, the first indicator is about to enter.
    let greatest = whole.gradients.iter().copied().fold(0.0, f64::max);
    let (penalty, start) = best_penalty(design, outcome, fold_of, greatest, &whole.coefficients);
    if penalty < greatest {
        whole = LassoPath::new(design, outcome, &weights, start);
        whole.solve(penalty, &FOR_RESULT);
    }
    LassoFit { penalty, slopes: whole.coefficients.slopes, log_odds: whole.log_odds }
}

/// Equal in the rows that are learnt from, and 1 in all.
pub(super) fn weights(rows: usize, is_training: impl Fn(usize) -> bool) -> Vec<f64> {
    let each = 1.0 / (0..rows).filter(|row| is_training(*row)).count() as f64;
    (0..rows).map(|row| if is_training(row) { each } else { 0.0 }).collect()
}

pub(super) fn without_indicators<'a>(
    design: &'a LassoDesign,
    outcome: &'a [bool],
    weights: &'a [f64],
) -> LassoPath<'a> {
    let cases = outcome.iter().filter(|is_case| **is_case).count();
    let mut free = vec![0.0; 1 + design.free.len()];
    free[0] = Logistic.start(cases as f64, design.rows as f64);
    let start = LassoCoefficients { free, slopes: vec![0.0; design.indicators.len()] };
    let mut path = LassoPath::new(design, outcome, weights, start);
    path.solve(f64::INFINITY, &FOR_RESULT);
    path
}

/// With one fold's coefficients there. All folds take each step together.
fn best_penalty(
    design: &LassoDesign,
    outcome: &[bool],
    fold_of: &[usize],
    greatest: f64,
    start: &LassoCoefficients,
) -> (f64, LassoCoefficients) {
    let folds = fold_of.iter().max().map_or(0, |last| last + 1);
    let weights =
        Vec::from_iter((0..folds).map(|fold| weights(design.rows, |row| fold_of[row] != fold)));
    let paths =
        weights.iter().map(|weights| LassoPath::new(design, outcome, weights, start.clone()));
    let mut paths = Vec::from_iter(paths);
    let mut best = (greatest, start.clone());
    let mut least = f64::INFINITY;
    let mut steps_past = 0;
    let penalties = std::iter::successors(Some(greatest), |penalty| Some(penalty * PATH_RATIO));
    for penalty in penalties.take(PATH_LENGTH).filter(|penalty| *penalty > 0.0) {
        paths.par_iter_mut().for_each(|path| path.solve(penalty, &FOR_FOLDS));
        let held_out = (0..design.rows).map(|row| paths[fold_of[row]].log_odds[row]);
        let deviance = deviance(held_out, outcome);
        steps_past += 1;
        if deviance < least {
            best = (penalty, paths[0].coefficients.clone());
            least = deviance;
            steps_past = 0;
        } else if steps_past >= STEPS_PAST_LEAST && deviance > least + CLEAR_RISE {
            break;
        }
    }
    best
}

fn deviance(log_odds: impl Iterator<Item = f64>, outcome: &[bool]) -> f64 {
    let against = log_odds.zip(outcome).map(|(odds, is_case)| if *is_case { -odds } else { odds });
    let bounded = against.map(|log_odds| log_odds.clamp(-MOST_LOG_ODDS, MOST_LOG_ODDS));
    2.0 * bounded.map(|log_odds| libm::log1p(libm::exp(log_odds))).sum::<f64>()
}
