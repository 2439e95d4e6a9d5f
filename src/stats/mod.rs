//! Mathematics that several methods share.
//!
//! Elementary functions come from `libm`, so that results are the same on every platform.
//! P-values are carried as natural logarithms, which never underflow.

pub mod bayes;
pub mod binomial;
pub mod bits;
pub mod blocks;
pub mod calibration;
pub mod calipers;
pub mod classes;
pub mod cloning;
pub mod contingency;
pub mod cumulative_hazard;
pub mod curves;
pub mod e_value;
pub mod fisher;
pub mod gray;
mod hypothesis;
pub mod impute;
pub mod interrupted_series;
pub mod lanes;
pub mod least_squares;
pub mod line_search;
pub mod matching;
mod matrix;
pub mod meta_analysis;
pub mod model;
pub mod optimise;
pub mod poisson_binomial;
pub mod pooling;
pub mod ranks;
pub mod rates;
pub mod ratio_grid;
mod spell;
pub mod spline;
pub mod standardisation;
pub mod summary;
pub mod tails;
pub mod trend;
pub mod weibull;
pub mod weighted;

pub use hypothesis::{ChiSquared, Test, Z_95, false_discovery_rates};
pub use spell::{Spell, SpellEnding, has_late_entry};

#[cfg(test)]
#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!(
        (found - expected).abs() <= relative * expected.abs(),
        "found {found}, expected {expected}"
    );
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
