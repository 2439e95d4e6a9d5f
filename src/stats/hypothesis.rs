//! What tests of hypotheses give, and how many of them are judged together.

use nalgebra::{DMatrix, DVector};

use super::{matrix, tails};

/// The 97.5th percentile of the standard normal distribution.
pub const Z_95: f64 = 1.959_963_984_540_054;

#[derive(Debug, Clone, Copy)]
pub struct Test {
    pub name: &'static str,
    pub statistic: Option<f64>,
    pub ln_p: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct ChiSquared {
    pub statistic: f64,
    pub degrees: usize,
}

impl ChiSquared {
    /// UᵀV⁻¹U, which is the score test of a score and Wald's test of some coefficients.
    pub fn of(score: &DVector<f64>, variance: &DMatrix<f64>) -> Option<ChiSquared> {
        let degrees = Some(score.len()).filter(|degrees| *degrees > 0)?;
        Some(ChiSquared { statistic: score.dot(&(matrix::inverse(variance)? * score)), degrees })
    }

    /// Cochran's Q = Σ w (x − x̄)², with w = 1 / se², for independent estimates with their errors.
    pub fn of_heterogeneity(estimates: &[(f64, f64)]) -> Option<ChiSquared> {
        let degrees = estimates.len().checked_sub(1).filter(|degrees| *degrees > 0)?;
        let weighted = estimates.iter().map(|(value, se)| (value, 1.0 / (se * se)));
        let precision: f64 = weighted.clone().map(|(_, weight)| weight).sum();
        let mean: f64 = weighted.clone().map(|(value, weight)| value * weight / precision).sum();
        let squares = weighted.map(|(value, weight)| weight * (value - mean) * (value - mean));
        Some(ChiSquared { statistic: squares.sum(), degrees })
    }

    pub fn ln_p(self) -> f64 {
        tails::ln_chi_squared_tail(self.statistic, self.degrees)
    }
}

/// Benjamini and Hochberg's q-values, as logarithms, for some of `family` tests.
/// The tests that are not given count as p = 1.
pub fn false_discovery_rates(ln_p: &[f64], family: f64) -> Vec<f64> {
    let mut order = Vec::from_iter(ln_p.iter().copied().zip(0..));
    order.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let mut ln_q = vec![0.0; ln_p.len()];
    // A q-value is the least p · family / rank among the tests that are no stronger.
    let mut least = 0.0_f64;
    for (rank, (ln_p, test)) in order.into_iter().enumerate().rev() {
        least = least.min(ln_p + libm::log(family / (rank + 1) as f64));
        ln_q[test] = least;
    }
    ln_q
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn q_values_match_r() {
        // R 4.5.3: p.adjust(c(.01, .04, .03, .005), "BH", n = 10)
        let ln_q = false_discovery_rates(&[0.01, 0.04, 0.03, 0.005].map(libm::log), 10.0);
        for (ln_q, q) in ln_q.into_iter().zip([0.05, 0.1, 0.1, 0.05]) {
            assert_close(libm::exp(ln_q), q, 1e-12);
        }
    }
}
