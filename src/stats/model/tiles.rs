//! A few rows of a design at a time, which stay in the cache for all their sums.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::design::{DesignColumn, DesignMatrix};
use super::likelihood::Derivatives;
use super::sparse_rows::SparseRows;
use crate::stats::lanes::{add_scaled, each_dot};

pub(super) const TILE: usize = 256;

/// Its first column is the intercept's.
pub(super) enum Tile<'a> {
    Columns(Vec<&'a [f64]>),
    Rows(&'a SparseRows, Range<usize>),
}

impl<'a> Tile<'a> {
    /// Standardises the rows from `first` on into `cells`, whose first column holds ones.
    #[inline(always)]
    pub fn of_columns(design: &DesignMatrix, first: usize, cells: &'a mut [f64]) -> Self {
        for (cells, column) in cells[TILE..].chunks_mut(TILE).zip(&design.columns) {
            if let DesignColumn::Sparse(..) = column.values {
                cells.fill(0.0);
            }
            column.update(first, cells, |cell, value| *cell = value);
        }
        let rows = TILE.min(design.rows - first);
        Tile::Columns(cells.chunks(TILE).map(|column| &column[..rows]).collect())
    }

    /// xᵀβ for each row.
    #[inline(always)]
    pub fn predictors(&self, beta: &[f64]) -> [f64; TILE] {
        let mut sums = [0.0; TILE];
        match self {
            Tile::Columns(columns) => {
                for (column, factor) in columns.iter().zip(beta) {
                    add_scaled(&mut sums, *factor, column);
                }
            }
            Tile::Rows(all, rows) => {
                for (sum, row) in sums.iter_mut().zip(rows.clone()) {
                    *sum = all.row(row).dot(beta);
                }
            }
        }
        sums
    }

    /// xᵀVx for each row.
    #[inline(always)]
    pub fn predictor_variances(&self, covariance: &DMatrix<f64>) -> [f64; TILE] {
        let mut variances = [0.0; TILE];
        match self {
            Tile::Columns(columns) => {
                // V is symmetric, so each pair of columns is taken once and doubled.
                for (at, line) in covariance.as_slice().chunks(columns.len()).enumerate() {
                    let earlier = self.predictors(&line[..at]);
                    for ((variance, x), sum) in variances.iter_mut().zip(columns[at]).zip(&earlier)
                    {
                        *variance += x * (2.0 * sum + line[at] * x);
                    }
                }
            }
            Tile::Rows(all, rows) => {
                for (variance, row) in variances.iter_mut().zip(rows.clone()) {
                    *variance = all.row(row).quadratic(covariance);
                }
            }
        }
        variances
    }

    /// Adds Σ g·x.
    #[inline(always)]
    pub fn add_to_score(&self, score: &mut DVector<f64>, gradients: &[f64]) {
        match self {
            Tile::Columns(columns) => each_dot(gradients, columns, |at, sum| score[at] += sum),
            Tile::Rows(all, rows) => {
                for (row, gradient) in rows.clone().zip(gradients) {
                    all.row(row).add_to(score.as_mut_slice(), *gradient);
                }
            }
        }
    }

    /// As [`add_cross_products`].
    #[inline(always)]
    pub fn add_to(&self, total: &mut Derivatives, gradients: &mut [f64], curvatures: &[f64]) {
        match self {
            Tile::Columns(columns) => add_cross_products(columns, gradients, curvatures, total),
            Tile::Rows(all, rows) => {
                for ((row, gradient), curvature) in rows.clone().zip(gradients).zip(curvatures) {
                    all.row(row).add_to(total.score.as_mut_slice(), *gradient);
                    all.row(row).add_square_to(&mut total.information, *curvature);
                }
            }
        }
    }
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
