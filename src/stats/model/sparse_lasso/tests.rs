//! Against glmnet 5.0, by `tests/against_r/sparse_lasso.R`, which makes the same rows.

use super::cross_validation::{weights, without_indicators};
use super::path::FOR_RESULT;
use super::{LassoDesign, cross_validate};
use crate::stats::assert_close;
use crate::stats::model::logistic::probability;

const ROWS: usize = 600;

struct MadeUpRows {
    ages: Vec<f64>,
    indicators: Vec<Vec<u32>>,
    outcome: Vec<bool>,
}

impl MadeUpRows {
    /// The second indicator has all the rows of the third, as an ancestor would.
    fn new() -> Self {
        let mut state = 1_u64;
        let mut uniform = || {
            state = state * 16_807 % 2_147_483_647;
            state as f64 / 2_147_483_647.0
        };
        let ages = Vec::from_iter((0..ROWS).map(|_| 40.0 + 40.0 * uniform()));
        let mut indicators = Vec::from_iter((0..40).map(|at| {
            let share = 0.6 / (1.0 + f64::from(at) / 4.0);
            Vec::from_iter((0..ROWS as u32).filter(|_| uniform() < share))
        }));
        indicators[1] = Vec::from_iter(
            (0..ROWS as u32).filter(|row| indicators[1..3].iter().any(|rows| rows.contains(row))),
        );
        let mut log_odds = Vec::from_iter(ages.iter().map(|age| -2.5 + 0.03 * age));
        for (rows, slope) in indicators.iter().zip([0.9, -0.7].repeat(4)) {
            rows.iter().for_each(|row| log_odds[*row as usize] += slope);
        }
        let outcome = log_odds.into_iter().map(|it| uniform() < probability(it)).collect();
        MadeUpRows { ages, indicators, outcome }
    }

    /// The last two free columns add nothing.
    fn design(&self) -> LassoDesign<'_> {
        let powers = [1.0, 2.0, 1.0, 0.0]
            .map(|power| self.ages.iter().map(|age| libm::pow(*age, power)).collect());
        LassoDesign::new(ROWS, powers, self.indicators.iter().map(Vec::as_slice).collect())
    }
}

#[test]
fn the_coefficients_are_those_of_glmnet_at_the_same_penalty() {
    let rows = MadeUpRows::new();
    let design = rows.design();
    assert_eq!(design.free.len(), 2);
    let weights = weights(ROWS, |_| true);
    let mut path = without_indicators(&design, &rows.outcome, &weights);
    path.solve(0.008, &FOR_RESULT);
    let mut expected = [0.0; 40];
    expected[..8].copy_from_slice(&[
        0.943089, -0.462396, 0.777645, -0.027922, 0.819623, -0.478233, 0.554377, -0.129261,
    ]);
    [expected[13], expected[26], expected[33]] = [0.056693, -0.290810, -0.023113];
    for (slope, expected) in path.coefficients.slopes.iter().zip(expected) {
        assert_eq!(*slope == 0.0, expected == 0.0);
        assert!((slope - expected).abs() < 1e-5, "{slope} is not {expected}");
    }
    for (log_odds, expected) in path.log_odds.iter().zip([-0.190068, 0.236466, 0.854573]) {
        assert!((log_odds - expected).abs() < 1e-5, "{log_odds} is not {expected}");
    }
}

#[test]
fn cross_validation_chooses_the_penalty_that_cv_glmnet_does_on_the_same_folds() {
    let rows = MadeUpRows::new();
    let folds = Vec::from_iter((0..ROWS).map(|row| row % 10));
    let fit = cross_validate(&rows.design(), &rows.outcome, &folds);
    assert_close(fit.penalty / 0.006_576_861, 1.0, 1e-5);
    assert_eq!(fit.slopes.iter().filter(|slope| **slope != 0.0).count(), 12);
}

/// By hand: with nothing to choose from, every probability is the share of cases.
#[test]
fn one_case_and_no_indicator_give_the_intercept_alone() {
    let outcome = Vec::from_iter((0..20).map(|row| row == 0));
    let folds = Vec::from_iter((0..20).map(|row| row % 10));
    let fit = cross_validate(&LassoDesign::new(20, [], Vec::new()), &outcome, &folds);
    assert_close(probability(fit.log_odds[7]), 0.05, 1e-6);
}
