//! Each group's probability of each term, and which covariates those depend on.

use rayon::prelude::*;

use super::covariates::Covariates;
use super::terms::TermIndex;
use crate::methods::shared::input::Input;
use crate::stats::model::lasso::Chosen;
use crate::stats::summary::wilson;

pub struct TermModels {
    pub covariates: Covariates,
    /// For each term, its model and the greatest probability that this gives.
    pub fits: Vec<Chosen>,
    pub greatest: Vec<f64>,
}

impl TermModels {
    pub fn new(input: &Input, terms: &TermIndex, covariates: Covariates) -> Self {
        let meter = input.meter("models of terms", terms.items.len());
        let fits: Vec<Chosen> = (terms.occurrences.par_iter())
            .map(|rows| meter.after(covariates.fit(rows.iter().map(|(row, _)| *row as usize))))
            .collect();
        let greatest = fits.iter().map(|fit| fit.chances.iter().copied().fold(0.0, f64::max));
        TermModels { covariates, greatest: greatest.collect(), fits }
    }

    /// The terms whose model keeps a variable, and their share with Wilson's limits.
    pub fn influence(&self, variable: usize) -> (usize, [f64; 3]) {
        let keeping = self.fits.iter().filter(|fit| {
            let mut columns = fit.coefficients[1..].iter().zip(&self.covariates.variable_of);
            columns.any(|(coefficient, of)| *of == variable && *coefficient != 0.0)
        });
        let count = keeping.count();
        let [lower, upper] = wilson(count as u64, self.fits.len() as u64).unwrap_or_default();
        (count, [count as f64 / self.fits.len() as f64, lower, upper])
    }
}
