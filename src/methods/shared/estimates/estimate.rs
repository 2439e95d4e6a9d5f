//! An estimate with its limits and its test.

use crate::results::Scale;
use crate::stats::Z_95;
use crate::stats::model::{Contrast, ModelError};
use crate::stats::tails::ln_normal_two_sided;

/// On the scale of a ratio, the value, its error and its 95% limits are those of the logarithm.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub standard_error: f64,
    pub limits: [f64; 2],
    pub ln_p: f64,
    pub scale: Scale,
    pub is_firth: bool,
}

/// An estimate, or the words that follow “has no estimate, because”.
pub type MaybeEstimate = Result<Estimate, &'static str>;

impl Estimate {
    /// With Wald's limits and test.
    pub fn wald(
        Contrast { value, standard_error }: Contrast,
        scale: Scale,
        is_firth: bool,
    ) -> Self {
        let limits = [-Z_95, Z_95].map(|z| value + z * standard_error);
        let ln_p = ln_normal_two_sided(value / standard_error);
        Estimate { value, standard_error, limits, ln_p, scale, is_firth }
    }

    /// The value and its limits as they are reported.
    pub fn interval(&self) -> [f64; 3] {
        let interval = [self.value, self.limits[0], self.limits[1]];
        if self.scale == Scale::Ratio { interval.map(libm::exp) } else { interval }
    }

    pub fn why_none(error: ModelError, has_strata: bool) -> &'static str {
        match error {
            ModelError::NoConvergence => "the fit did not converge",
            ModelError::TooFewClusters => "there are too few people or clusters for robust errors",
            ModelError::Infinite => {
                "a group that it compares has none of the events, so the ratio would be zero or infinite"
            }
            ModelError::NoVariance => "too few people or clusters bear on it for a robust error",
            ModelError::Aliased if has_strata => {
                "it does not vary within strata, or cannot be told apart from other terms"
            }
            ModelError::Aliased => "it cannot be told apart from other terms",
        }
    }
}
