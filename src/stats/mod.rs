//! Mathematics that several methods share.
//!
//! Elementary functions come from `libm`, so that results are the same on every platform.
//! P-values are carried as natural logarithms, which never underflow.

pub mod adaptive_lasso;
pub mod bayes;
pub mod bits;
pub mod blocks;
pub mod classes;
pub mod conditional;
pub mod contingency;
pub mod cox;
pub mod curves;
mod design;
pub mod fisher;
pub mod fit;
pub mod lanes;
pub mod lasso;
pub mod least_squares;
pub mod logistic;
pub mod matching;
mod matrix;
pub mod optimise;
pub mod poisson_binomial;
pub mod ranks;
pub mod rates;
pub mod robust;
pub mod summary;
pub mod tails;
pub mod weighted;

use nalgebra::{DMatrix, DVector};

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
    fn of(score: &DVector<f64>, variance: &DMatrix<f64>) -> Option<ChiSquared> {
        let degrees = Some(score.len()).filter(|degrees| *degrees > 0)?;
        Some(ChiSquared { statistic: score.dot(&(matrix::inverse(variance)? * score)), degrees })
    }

    pub fn ln_p(self) -> f64 {
        tails::ln_chi_squared_tail(self.statistic, self.degrees)
    }
}

/// Time at risk, from the end of day `start` to the end of the later day `end`.
#[derive(Debug, Clone, Copy)]
pub struct Spell {
    pub start: i32,
    pub end: i32,
    pub ending: Ending,
    pub weight: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Event,
    Competing,
    Censored,
}

impl Spell {
    pub fn is_event(&self) -> bool {
        self.ending == Ending::Event
    }
}

/// Benjamini and Hochberg's q-values, as logarithms, for some of `family` tests.
/// The tests that are not given count as p = 1.
pub fn false_discovery_rates(ln_p: &[f64], family: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..ln_p.len()).collect();
    order.sort_unstable_by(|one, other| ln_p[*one].total_cmp(&ln_p[*other]));
    let mut ln_q = vec![0.0; ln_p.len()];
    let mut least = 0.0_f64;
    for (rank, test) in order.into_iter().enumerate().rev() {
        least = least.min(ln_p[test] + libm::log(family / (rank + 1) as f64));
        ln_q[test] = least;
    }
    ln_q
}

#[cfg(test)]
mod dice {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    pub fn mix(value: u64) -> u64 {
        ChaCha8Rng::seed_from_u64(value).next_u64()
    }

    pub fn unit_interval(bits: u64) -> f64 {
        bits as f64 / u64::MAX as f64
    }
}

#[cfg(test)]
#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!(
        (found - expected).abs() <= relative * expected.abs(),
        "found {found}, expected {expected}"
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn q_values_match_r() {
        // R 4.5.3: p.adjust(c(.01, .04, .03, .005), "BH", n = 10)
        let ln_q = false_discovery_rates(&[0.01, 0.04, 0.03, 0.005].map(libm::log), 10.0);
        for (ln_q, q) in ln_q.into_iter().zip([0.05, 0.1, 0.1, 0.05]) {
            assert_close(libm::exp(ln_q), q, 1e-12);
        }
    }
}
