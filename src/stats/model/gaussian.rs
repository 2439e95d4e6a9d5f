//! The normal family with a variance of 1, whose maximum is that of least squares.

use super::family::{GlmFamily, RowLikelihood};
use super::within_strata::StratumIntercept;

pub struct Gaussian;

impl GlmFamily for Gaussian {
    const IS_QUADRATIC: bool = true;

    /// The log-likelihood is −½ (y − η)², so that −2 times its sum is the residual sum of squares.
    #[inline(always)]
    fn row(&self, outcome: f64, mean: f64) -> RowLikelihood {
        let residual = outcome - mean;
        RowLikelihood::new(-0.5 * residual * residual, residual, 1.0)
    }

    fn start(&self, total: f64, rows: f64) -> f64 {
        total / rows
    }
}

impl StratumIntercept for Gaussian {
    fn intercept(&self, outcomes: &[f64], weights: &[f64], predictors: &[f64]) -> f64 {
        let residuals = outcomes.iter().zip(predictors).map(|(outcome, mean)| outcome - mean);
        let total: f64 = residuals.zip(weights).map(|(residual, weight)| weight * residual).sum();
        total / weights.iter().sum::<f64>()
    }

    fn is_informative(&self, _: &[f64]) -> bool {
        true
    }
}
