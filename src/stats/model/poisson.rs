//! The Poisson family with a log link, for counts, rates and risks.

use super::family::{CanonicalLink, GlmFamily, RowLikelihood};
use super::within_strata::StratumIntercept;
use crate::stats::lanes::bounded_exp;

pub struct Poisson;

impl GlmFamily for Poisson {
    const LINK: Option<CanonicalLink> = Some(CanonicalLink::Log);

    /// yη − μ, y − μ and μ.
    #[inline(always)]
    fn row(&self, count: f64, ln_mean: f64) -> RowLikelihood {
        let mean = mean_of(ln_mean);
        RowLikelihood::new(count * ln_mean - mean, count - mean, mean)
    }

    fn start(&self, total: f64, rows: f64) -> f64 {
        libm::log(total.max(1e-9) / rows)
    }
}

impl StratumIntercept for Poisson {
    /// ln(Σ wy / Σ w e^η), which makes the likelihood the conditional one.
    fn intercept(&self, counts: &[f64], weights: &[f64], predictors: &[f64]) -> f64 {
        let greatest = predictors.iter().copied().fold(f64::MIN, f64::max);
        let observed: f64 = weights.iter().zip(counts).map(|(weight, count)| weight * count).sum();
        let expected: f64 = weights
            .iter()
            .zip(predictors)
            .map(|(weight, eta)| weight * mean_of(eta - greatest))
            .sum();
        libm::log(observed / expected) - greatest
    }

    fn is_informative(&self, counts: &[f64]) -> bool {
        counts.iter().any(|count| *count > 0.0)
    }
}

#[inline(always)]
pub fn mean_of(ln_mean: f64) -> f64 {
    bounded_exp(ln_mean)
}
