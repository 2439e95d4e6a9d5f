//! The design matrix: a model's columns, dense or sparse, each of which knows its term.
//!
//! It borrows its columns and standardises them as they are read, so that no fit depends on units.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::stats::lanes::{dot, sum_of, vectorised};

/// Sums over rows are taken in chunks of this size, so that threads cannot change their order.
pub(super) const CHUNK: usize = 4096;

/// It has no column for the intercept, which belongs to the likelihood.
#[derive(Clone)]
pub struct DesignMatrix<'a> {
    pub(super) rows: usize,
    pub(super) columns: Vec<ScaledColumn<'a>>,
}

#[derive(Clone, Copy)]
pub enum DesignColumn<'a> {
    Dense(&'a [f64]),
    /// Dense too, and of small whole numbers.
    Bytes(&'a [u8]),
    /// Some rows in ascending order, and their values. All others are 0.
    Sparse(&'a [u32], &'a [f64]),
}

#[derive(Clone, Copy)]
pub(super) struct ScaledColumn<'a> {
    /// The caller's number for the term. A category or a spline has several columns.
    pub term: usize,
    /// Its place in the design that it was made for, which a smaller one keeps.
    pub position: usize,
    pub values: DesignColumn<'a>,
    /// A sparse column has the centre 0, so that it stays sparse.
    pub scaling: Scaling,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Scaling {
    pub centre: f64,
    /// One over the standard deviation, or 0 for a constant column.
    pub scale: f64,
}

impl<'a> DesignMatrix<'a> {
    /// Each column comes after the number of its term.
    pub fn new(rows: usize, columns: impl IntoIterator<Item = (usize, DesignColumn<'a>)>) -> Self {
        let columns = Vec::from_iter(columns).into_par_iter().enumerate();
        let columns = columns.map(|(position, (term, values))| ScaledColumn {
            term,
            position,
            values,
            scaling: Scaling::of(values, rows),
        });
        DesignMatrix { rows, columns: columns.collect() }
    }

    /// Each column is a term.
    pub fn dense(rows: usize, columns: &[&'a [f64]]) -> Self {
        DesignMatrix::new(rows, columns.iter().copied().map(DesignColumn::Dense).enumerate())
    }

    /// For columns that the caller has standardised.
    pub(super) fn of_standardised(rows: usize, columns: &'a [Vec<f64>]) -> Self {
        DesignMatrix::unscaled(rows, columns.iter().map(|values| DesignColumn::Dense(values)))
    }

    pub(super) fn unscaled(
        rows: usize,
        columns: impl IntoIterator<Item = DesignColumn<'a>>,
    ) -> Self {
        let columns = columns.into_iter().enumerate().map(|(term, values)| ScaledColumn {
            term,
            position: term,
            values,
            scaling: Scaling { centre: 0.0, scale: 1.0 },
        });
        DesignMatrix { rows, columns: columns.collect() }
    }

    /// The design of a smaller model.
    pub fn of_terms(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let columns = self.columns.iter().filter(|column| is_kept(column.term));
        DesignMatrix { rows: self.rows, columns: columns.copied().collect() }
    }

    /// The columns at some places of a fit, where the intercept's is 0 and the first column's 1.
    pub(super) fn of_places(&self, places: &[usize]) -> Self {
        let columns =
            places.iter().filter(|place| **place > 0).map(|place| self.columns[place - 1]);
        DesignMatrix { rows: self.rows, columns: columns.collect() }
    }

    /// Each column's values in all rows, with what standardises them.
    pub(super) fn dense_columns(&self) -> Vec<(Cow<'a, [f64]>, Scaling)> {
        self.columns
            .iter()
            .map(|column| (column.values.to_dense(self.rows), column.scaling))
            .collect()
    }

    /// β₀ + Σ βⱼxⱼ for each row, plus any offset.
    pub(super) fn linear_predictors(&self, beta: &[f64], offset: Option<&[f64]>) -> Vec<f64> {
        let mut predictors = match offset {
            Some(offset) => offset.iter().map(|offset| beta[0] + offset).collect(),
            None => vec![beta[0]; self.rows],
        };
        predictors.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, sums)| {
            vectorised(
                #[inline(always)]
                || {
                    for (column, slope) in self.columns.iter().zip(&beta[1..]) {
                        if *slope != 0.0 {
                            column.update(chunk * CHUNK, sums, |sum, value| *sum += slope * value);
                        }
                    }
                },
            );
        });
        predictors
    }
}

impl<'a> DesignColumn<'a> {
    pub(super) fn stored(self) -> usize {
        match self {
            DesignColumn::Dense(values) | DesignColumn::Sparse(_, values) => values.len(),
            DesignColumn::Bytes(values) => values.len(),
        }
    }

    pub fn to_dense(self, length: usize) -> Cow<'a, [f64]> {
        match self {
            DesignColumn::Dense(values) => values.into(),
            DesignColumn::Bytes(values) => values.iter().copied().map(f64::from).collect(),
            DesignColumn::Sparse(rows, values) => {
                let mut dense = vec![0.0; length];
                rows.iter().zip(values).for_each(|(row, value)| dense[*row as usize] = *value);
                dense.into()
            }
        }
    }
}

impl Scaling {
    fn of(column: DesignColumn, rows: usize) -> Scaling {
        let fits = match column {
            DesignColumn::Sparse(stored, _) => {
                let ascending = stored.iter().map(|row| *row as usize).chain([rows]);
                stored.len() == column.stored() && ascending.is_sorted_by(|one, next| one < next)
            }
            _ => column.stored() == rows,
        };
        assert!(fits, "a column does not fit the rows of its design");
        let (mean, variance) = match column {
            DesignColumn::Dense(values) | DesignColumn::Sparse(_, values) => moments(values, rows),
            DesignColumn::Bytes(values) => moments(values, rows),
        };
        Scaling {
            centre: if matches!(column, DesignColumn::Sparse(..)) { 0.0 } else { mean },
            scale: if variance > 0.0 { variance.sqrt().recip() } else { 0.0 },
        }
    }

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        (value - self.centre) * self.scale
    }
}

/// The mean and variance of so many rows, which past `values` are 0.
fn moments<T: Copy + Into<f64>>(values: &[T], rows: usize) -> (f64, f64) {
    let zeros = (rows - values.len()) as f64;
    // Measured from its first value, a constant column has a variance of exactly 0.
    let origin = values.first().filter(|_| zeros == 0.0).map_or(0.0, |first| (*first).into());
    let mean = origin + sum_of(values, |value| value.into() - origin) / rows.max(1) as f64;
    let squares = sum_of(values, |value| (value.into() - mean) * (value.into() - mean));
    (mean, (squares + zeros * mean * mean) / (rows as f64 - 1.0))
}

/// All of these read the standardised values, and take time only for the rows that are stored.
impl ScaledColumn<'_> {
    #[inline(always)]
    pub fn value(&self, row: usize) -> f64 {
        self.scaling.apply(match self.values {
            DesignColumn::Dense(values) => values[row],
            DesignColumn::Bytes(values) => values[row].into(),
            DesignColumn::Sparse(rows, values) => {
                rows.binary_search(&(row as u32)).map_or(0.0, |at| values[at])
            }
        })
    }

    /// Hands `change` each stored row's cell and value, where `cells` start at the row `first`.
    #[inline(always)]
    pub fn update<T>(&self, first: usize, cells: &mut [T], mut change: impl FnMut(&mut T, f64)) {
        let scaling = self.scaling;
        match self.values {
            DesignColumn::Dense(values) => {
                for (cell, value) in cells.iter_mut().zip(&values[first..]) {
                    change(cell, scaling.apply(*value));
                }
            }
            DesignColumn::Bytes(values) => {
                for (cell, value) in cells.iter_mut().zip(&values[first..]) {
                    change(cell, scaling.apply((*value).into()));
                }
            }
            DesignColumn::Sparse(rows, values) => {
                let start = rows.partition_point(|row| (*row as usize) < first);
                for (row, value) in rows[start..].iter().zip(&values[start..]) {
                    let Some(cell) = cells.get_mut(*row as usize - first) else { break };
                    change(cell, scaling.apply(*value));
                }
            }
        }
    }

    /// Σ weight·x.
    pub fn dot(&self, weights: &[f64]) -> f64 {
        match self.values {
            DesignColumn::Dense(values) if self.scaling.centre == 0.0 => {
                self.scaling.scale * dot(values, weights)
            }
            _ => self.sum(weights, |weight, value| weight * value),
        }
    }

    /// Σ product(weight, x), for a product that is 0 where x is.
    #[inline(always)]
    pub fn sum(&self, weights: &[f64], product: impl Fn(f64, f64) -> f64) -> f64 {
        let of_row = |(weight, value): (&f64, &f64)| product(*weight, self.scaling.apply(*value));
        match self.values {
            DesignColumn::Dense(values) => weights.iter().zip(values).map(of_row).sum(),
            DesignColumn::Bytes(values) => weights
                .iter()
                .zip(values)
                .map(|(weight, value)| of_row((weight, &(*value).into())))
                .sum(),
            DesignColumn::Sparse(rows, values) => {
                rows.iter().map(|row| &weights[*row as usize]).zip(values).map(of_row).sum()
            }
        }
    }

    /// Adds factor·weight·x to each row's sum.
    pub fn add_weighted(&self, factor: f64, weights: &[f64], sums: &mut [f64]) {
        let scaling = self.scaling;
        match self.values {
            DesignColumn::Dense(values) => {
                for ((sum, weight), value) in sums.iter_mut().zip(weights).zip(values) {
                    *sum += factor * weight * scaling.apply(*value);
                }
            }
            DesignColumn::Bytes(values) => {
                for ((sum, weight), value) in sums.iter_mut().zip(weights).zip(values) {
                    *sum += factor * weight * scaling.apply((*value).into());
                }
            }
            DesignColumn::Sparse(rows, values) => {
                for (row, value) in rows.iter().map(|row| *row as usize).zip(values) {
                    sums[row] += factor * weights[row] * scaling.apply(*value);
                }
            }
        }
    }
}
