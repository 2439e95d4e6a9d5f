//! A lower bound on a pair's expected count that takes a few products, and not one for each group.
//!
//! Each term's probabilities are projected on an orthonormal basis of the covariates. With the
//! coordinates c and the length r of what is left, Σ n·p·p′ ≥ c·c′ − r·r′ by Cauchy and Schwarz.

use rayon::prelude::*;

use super::models::TermModels;
use crate::stats::lanes::{add_scaled, dot, products};

/// Of a squared length, for the rounding error in a difference of squares.
const MARGIN: f64 = 1e-6;

pub struct Projections {
    /// For each term in turn, its coordinates and then the length of the rest.
    values: Vec<f64>,
    width: usize,
}

impl Projections {
    pub fn new(TermModels { covariates, fits, .. }: &TermModels) -> Projections {
        let roots = Vec::from_iter(covariates.grouped.sizes.iter().map(|size| size.sqrt()));
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for column in &covariates.grouped.columns {
            let mut column = products(column, &roots);
            let whole = dot(&column, &column).sqrt();
            for earlier in &basis {
                let coordinate = dot(&column, earlier);
                add_scaled(&mut column, -coordinate, earlier);
            }
            let length = dot(&column, &column).sqrt();
            if length > 1e-3 * whole {
                basis.push(column.iter().map(|value| value / length).collect());
            }
        }
        let values = fits.par_iter().flat_map_iter(|fit| {
            let chances = products(&fit.chances, &roots);
            let mut values = Vec::from_iter(basis.iter().map(|column| dot(&chances, column)));
            let square = dot(&chances, &chances);
            values.push((square * (1.0 + MARGIN) - dot(&values, &values)).sqrt());
            values
        });
        Projections { values: values.collect(), width: basis.len() + 1 }
    }

    pub fn least_expected(&self, terms: [usize; 2]) -> f64 {
        let [one, other] = terms.map(|term| &self.values[term * self.width..][..self.width]);
        let rest = self.width - 1;
        (dot(&one[..rest], &other[..rest]) - one[rest] * other[rest]).max(f64::MIN_POSITIVE)
    }
}
