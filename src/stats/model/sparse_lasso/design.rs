//! The columns of a sparse lasso, and sums over them.

use crate::stats::lanes::{add_scaled, dot};

/// A column that others explain to within this share of its sum of squares adds nothing.
const ALIASED: f64 = 1e-12;

pub struct LassoDesign<'a> {
    pub(super) rows: usize,
    /// Without a penalty. They are centred and orthonormal, since coordinate descent is slow on
    /// columns as alike as an age and its square.
    pub(super) free: Vec<Vec<f64>>,
    /// For each, the rising rows in which it is 1.
    pub(super) indicators: Vec<&'a [u32]>,
}

#[derive(Clone, Copy)]
pub(super) enum LassoColumn<'a> {
    Free(&'a [f64]),
    Indicator(&'a [u32]),
}

impl<'a> LassoDesign<'a> {
    pub fn new(
        rows: usize,
        free: impl IntoIterator<Item = Vec<f64>>,
        indicators: Vec<&'a [u32]>,
    ) -> Self {
        let mut basis = vec![vec![1.0; rows]];
        for mut column in free {
            let whole = dot(&column, &column);
            // A second pass of Gram and Schmidt's method removes the rounding error of the first.
            for earlier in basis.iter().chain(&basis) {
                let slope = dot(&column, earlier) / rows as f64;
                add_scaled(&mut column, -slope, earlier);
            }
            let left = dot(&column, &column);
            if left > ALIASED * ALIASED * whole {
                let scale = (rows as f64 / left).sqrt();
                basis.push(column.into_iter().map(|value| value * scale).collect());
            }
        }
        LassoDesign { rows, free: basis.split_off(1), indicators }
    }

    /// The free columns, and then some of the indicators.
    pub(super) fn columns(&self, indicators: &[usize]) -> Vec<LassoColumn<'_>> {
        let free = self.free.iter().map(|values| LassoColumn::Free(values));
        free.chain(indicators.iter().map(|at| LassoColumn::Indicator(self.indicators[*at])))
            .collect()
    }
}

impl LassoColumn<'_> {
    /// Σ weight·x.
    pub fn dot(self, weights: &[f64]) -> f64 {
        match self {
            LassoColumn::Free(values) => dot(values, weights),
            LassoColumn::Indicator(rows) => {
                let (fours, rest) = rows.as_chunks::<4>();
                // With four sums, no addition waits for the one before.
                let mut sums = [0.0; 4];
                for four in fours {
                    for lane in 0..4 {
                        sums[lane] += weights[four[lane] as usize];
                    }
                }
                let of_rest = rest.iter().map(|row| weights[*row as usize]);
                sums.into_iter().chain(of_rest).sum()
            }
        }
    }

    /// Σ weight·x and Σ weight·x².
    pub fn moments(self, weights: &[f64]) -> [f64; 2] {
        let first = self.dot(weights);
        match self {
            LassoColumn::Free(values) => {
                [first, values.iter().zip(weights).map(|(x, weight)| weight * x * x).sum()]
            }
            LassoColumn::Indicator(_) => [first; 2],
        }
    }

    /// Adds factor·x to each row's sum.
    pub fn add(self, factor: f64, sums: &mut [f64]) {
        match self {
            LassoColumn::Free(values) => add_scaled(sums, factor, values),
            LassoColumn::Indicator(rows) => {
                rows.iter().for_each(|row| sums[*row as usize] += factor)
            }
        }
    }

    /// Adds factor·weight·x to each row's sum.
    pub fn add_weighted(self, factor: f64, weights: &[f64], sums: &mut [f64]) {
        let weights = &weights[..sums.len()];
        match self {
            LassoColumn::Free(values) => {
                for ((sum, weight), value) in sums.iter_mut().zip(weights).zip(values) {
                    *sum += factor * weight * value;
                }
            }
            LassoColumn::Indicator(rows) => {
                for row in rows {
                    sums[*row as usize] += factor * weights[*row as usize];
                }
            }
        }
    }
}
