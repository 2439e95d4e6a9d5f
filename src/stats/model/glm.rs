//! The likelihood of independent rows, for any [`GlmFamily`].
//!
//! With each row's weight w, gradient g and curvature c, the score is Σ wg·x and the information
//! Σ wc·xxᵀ.

use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, DesignColumn, DesignMatrix};
use super::error::ModelError;
use super::family::GlmFamily;
use super::likelihood::{Derivatives, Likelihood};
use super::robust::Clusters;
use crate::stats::lanes::{add_scaled, dot, each_dot, vectorised};
use crate::stats::matrix::{inverse, ln_determinant};
use crate::stats::summary::mean;

/// So many rows are standardised at a time, and stay in the cache for all their sums.
const TILE: usize = 256;
static ONES: [f64; TILE] = [1.0; TILE];

pub struct Glm<'a, F, Y> {
    family: F,
    outcomes: &'a [Y],
    weights: Option<Cow<'a, [f64]>>,
    offset: Option<&'a [f64]>,
    clusters: Option<Clusters>,
    first_intercept: f64,
}

impl<'a, F: GlmFamily, Y: Copy + Into<f64> + Sync> Glm<'a, F, Y> {
    /// With `clusters`, errors are robust and only the ratios of weights matter. Without, a weight is
    /// a number of rows.
    pub fn new(
        family: F,
        outcomes: &'a [Y],
        weights: Option<&'a [f64]>,
        clusters: Option<&[u32]>,
    ) -> Self {
        // Firth's penalty counts as a fixed number of rows, so sampling weights must average 1.
        let weights = weights.map(|weights| match clusters.and_then(|_| mean(weights)) {
            Some(mean) => weights.iter().map(|weight| weight / mean).collect(),
            None => weights.into(),
        });
        let total = outcomes.iter().map(|outcome| (*outcome).into()).sum();
        let first_intercept = family.start(total, outcomes.len() as f64);
        let clusters = clusters.map(Clusters::new);
        Glm { family, outcomes, weights, offset: None, clusters, first_intercept }
    }

    /// Adds a known amount to each row's linear predictor.
    pub fn with_offset(self, offset: &'a [f64]) -> Self {
        Glm { offset: Some(offset), ..self }
    }

    pub(super) fn predictors(&self, design: &DesignMatrix, beta: &DVector<f64>) -> Vec<f64> {
        design.linear_predictors(beta.as_slice(), self.offset)
    }

    pub(super) fn ln_likelihood(&self, predictors: &[f64]) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for (tile, predictors) in predictors.chunks(TILE).enumerate() {
                    total += self.tile(tile * TILE, predictors, &mut [[0.0; TILE]; 2]);
                }
                total
            },
        )
    }

    /// Each row's wg, and each row's wc.
    pub(super) fn row_derivatives(&self, predictors: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut gradients =
            self.weights.as_deref().map_or_else(|| vec![1.0; predictors.len()], Vec::from);
        let mut curvatures = vec![0.0; predictors.len()];
        let rows = gradients.iter_mut().zip(&mut curvatures).zip(self.outcomes).zip(predictors);
        vectorised(
            #[inline(always)]
            || {
                for (((gradient, curvature), outcome), predictor) in rows {
                    let weight = *gradient;
                    let row = self.family.row((*outcome).into(), *predictor);
                    *gradient = weight * row.gradient;
                    *curvature = weight * row.curvature;
                }
            },
        );
        (gradients, curvatures)
    }

    #[inline(always)]
    fn tile_weights(&self, first: usize, rows: usize) -> &[f64] {
        &self.weights.as_deref().map_or(&ONES[..], |all| &all[first..])[..rows]
    }

    /// Gives the log-likelihood of the rows from `first` on, and sets their g and their c.
    #[inline(always)]
    fn tile(&self, first: usize, predictors: &[f64], derivatives: &mut [[f64; TILE]; 2]) -> f64 {
        let rows = TILE.min(predictors.len());
        let outcomes = &self.outcomes[first..][..rows];
        let [gradients, curvatures] = derivatives;
        let [mut values, mut less_ln_1p] = [[0.0; TILE]; 2];
        for at in 0..rows {
            let row = self.family.row(outcomes[at].into(), predictors[at]);
            values[at] = row.ln_likelihood;
            less_ln_1p[at] = row.less_ln_1p;
            gradients[at] = row.gradient;
            curvatures[at] = row.curvature;
        }
        let weights = self.tile_weights(first, rows);
        let logarithms = match self.weights {
            Some(_) => weights.iter().zip(&less_ln_1p).map(|(w, x)| w * libm::log1p(*x)).sum(),
            // No factor is above 2, so the product cannot overflow.
            None => libm::log(less_ln_1p.iter().map(|x| 1.0 + x).product()),
        };
        dot(weights, &values) - logarithms
    }

    /// Given the inverse of the plain information as `firth`, it gives Firth's score, and the
    /// information that R's logistf uses.
    fn sum_tiles(
        &self,
        design: &DesignMatrix,
        beta: &DVector<f64>,
        firth: Option<&DMatrix<f64>>,
    ) -> Derivatives {
        let chunks = (0..design.rows).into_par_iter().step_by(CHUNK).map(|start| {
            vectorised(
                #[inline(always)]
                || {
                    let mut total = Derivatives::zeros(beta.len());
                    let mut cells = vec![1.0; TILE * beta.len()];
                    for first in (start..design.rows.min(start + CHUNK)).step_by(TILE) {
                        let columns = standardised_tile(design, first, &mut cells);
                        self.add_tile(first, &columns, beta, firth, &mut total);
                    }
                    total
                },
            )
        });
        let mut total = Derivatives::zeros(beta.len());
        for chunk in chunks.collect::<Vec<_>>() {
            total.ln_likelihood += chunk.ln_likelihood;
            total.score += chunk.score;
            total.information += chunk.information;
        }
        total.information.fill_lower_triangle_with_upper_triangle();
        total
    }

    #[inline(always)]
    fn add_tile(
        &self,
        first: usize,
        columns: &[&[f64]],
        beta: &DVector<f64>,
        firth: Option<&DMatrix<f64>>,
        total: &mut Derivatives,
    ) {
        let rows = TILE.min(columns[0].len());
        let mut predictors = combined(columns, beta.as_slice());
        if let Some(offset) = self.offset {
            add_scaled(&mut predictors, 1.0, &offset[first..]);
        }
        let mut unweighted = [[0.0; TILE]; 2];
        total.ln_likelihood += self.tile(first, &predictors[..rows], &mut unweighted);

        let weights = self.tile_weights(first, rows);
        let [mut gradients, mut curvatures] = [[0.0; TILE]; 2];
        for row in 0..rows {
            gradients[row] = weights[row] * unweighted[0][row];
            curvatures[row] = weights[row] * unweighted[1][row];
        }
        if let (Some(inverse), Some(added)) = (firth, F::FIRTH_OUTCOME) {
            let variances = predictor_variances(columns, inverse);
            let outcomes = &self.outcomes[first..][..rows];
            for row in 0..rows {
                let leverage = curvatures[row] * variances[row];
                gradients[row] += leverage * (added - outcomes[row].into() + unweighted[0][row]);
                curvatures[row] += leverage * unweighted[1][row];
            }
        }
        add_cross_products(columns, &mut gradients[..rows], &curvatures, total);
    }
}

impl<F: GlmFamily, Y: Copy + Into<f64> + Sync> Likelihood for Glm<'_, F, Y> {
    type Layout<'d> = DesignMatrix<'d>;
    const HAS_INTERCEPT: bool = true;
    const USES_FIRTH: bool = F::FIRTH_OUTCOME.is_some();

    fn lay_out<'d>(&self, design: &DesignMatrix<'d>) -> DesignMatrix<'d> {
        design.clone()
    }

    fn start(&self, design: &DesignMatrix) -> DVector<f64> {
        DVector::zeros(design.terms.len()).insert_row(0, self.first_intercept)
    }

    fn derivatives(&self, design: &DesignMatrix, beta: &DVector<f64>) -> Derivatives {
        self.sum_tiles(design, beta, None)
    }

    /// With the factor G / (G − 1) for G clusters.
    fn score_variance(
        &self,
        design: &DesignMatrix,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        let clusters = self.clusters.as_ref()?;
        let predictors = self.predictors(design, beta);
        let variance = clusters.score_variance(beta.len(), |row, score| {
            let gradient = self.weights.as_deref().map_or(1.0, |weights| weights[row])
                * self.family.row(self.outcomes[row].into(), predictors[row]).gradient;
            score[0] += gradient;
            for (sum, term) in score[1..].iter_mut().zip(&design.terms) {
                *sum += gradient * term.value(row);
            }
        });
        Some(variance.map(|(variance, count)| variance * (count / (count - 1.0))))
    }

    /// Separation must not pass for convergence, even where few rows have it.
    fn rows_to_settle<'l>(design: &'l DesignMatrix<'_>) -> Option<&'l DesignMatrix<'l>> {
        Self::USES_FIRTH.then_some(design)
    }

    fn firth_derivatives(&self, design: &DesignMatrix, beta: &DVector<f64>) -> Option<Derivatives> {
        let plain = self.derivatives(design, beta);
        let ln_likelihood = plain.ln_likelihood + ln_determinant(&plain.information)? / 2.0;
        let adjusted = self.sum_tiles(design, beta, Some(&inverse(&plain.information)?));
        Some(Derivatives { ln_likelihood, ..adjusted })
    }
}

/// The columns of the rows from `first` on. The first tile of `cells` is the intercept's ones.
#[inline(always)]
fn standardised_tile<'c>(
    design: &DesignMatrix,
    first: usize,
    cells: &'c mut [f64],
) -> Vec<&'c [f64]> {
    for (cells, term) in cells[TILE..].chunks_mut(TILE).zip(&design.terms) {
        if let DesignColumn::Sparse(..) = term.column {
            cells.fill(0.0);
        }
        term.update(first, cells, |cell, value| *cell = value);
    }
    cells.chunks(TILE).map(|column| &column[..TILE.min(design.rows - first)]).collect()
}

#[inline(always)]
fn combined(columns: &[&[f64]], factors: &[f64]) -> [f64; TILE] {
    let mut sums = [0.0; TILE];
    for (column, factor) in columns.iter().zip(factors) {
        add_scaled(&mut sums, *factor, column);
    }
    sums
}

/// xᵀVx for each row.
#[inline(always)]
fn predictor_variances(columns: &[&[f64]], covariance: &DMatrix<f64>) -> [f64; TILE] {
    let mut variances = [0.0; TILE];
    for (column, line) in columns.iter().zip(covariance.as_slice().chunks(columns.len())) {
        let products = combined(columns, line);
        for ((variance, value), product) in variances.iter_mut().zip(*column).zip(&products) {
            *variance += value * product;
        }
    }
    variances
}

/// Adds Σ g·x to the score, and Σ c·xxᵀ to the upper triangle of the information. It uses up
/// `gradients`, whose room then holds each weighted column in turn.
#[inline(always)]
pub(super) fn add_cross_products(
    columns: &[&[f64]],
    gradients: &mut [f64],
    curvatures: &[f64],
    total: &mut Derivatives,
) {
    each_dot(gradients, columns, |at, sum| total.score[at] += sum);
    let weighted = gradients;
    for (at, line) in total.information.as_mut_slice().chunks_mut(columns.len()).enumerate() {
        for ((product, curvature), value) in weighted.iter_mut().zip(curvatures).zip(columns[at]) {
            *product = curvature * value;
        }
        each_dot(weighted, &columns[..=at], |other, sum| line[other] += sum);
    }
}
