//! A model of each variable alone, and one of all that pass a screen.

use rayon::prelude::*;

use crate::methods::shared::terms::Predictor;
use crate::stats::fit::{Failure, Fit};
use crate::stats::tails::ln_normal_two_sided;

pub(super) struct Models {
    pub adjusted: Result<Fit, Failure>,
    /// These two have one for each predictor.
    pub crude: Vec<Result<Fit, Failure>>,
    pub is_adjusted_for: Vec<bool>,
}

impl Models {
    /// A category passes the screen whole if any of its levels does.
    pub fn new(
        predictors: &[Predictor],
        screen: Option<f64>,
        fit: impl Fn(&[&Predictor]) -> Result<Fit, Failure> + Sync,
    ) -> Models {
        let crude: Vec<_> = predictors.par_iter().map(|alone| fit(&[alone])).collect();
        let passes = |crude: &Result<Fit, Failure>| {
            let mut found = crude.iter().flat_map(|fit| fit.coefficients.iter().flatten());
            screen.is_none_or(|screen| {
                found.any(|own| ln_normal_two_sided(own.estimate / own.se) < libm::log(screen))
            })
        };
        let is_adjusted_for: Vec<bool> = crude.iter().map(passes).collect();
        let passed = predictors.iter().zip(&is_adjusted_for).filter(|(_, passes)| **passes);
        Models {
            adjusted: fit(&Vec::from_iter(passed.map(|(own, _)| own))),
            crude,
            is_adjusted_for,
        }
    }
}
