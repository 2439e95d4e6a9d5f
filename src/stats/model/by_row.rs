//! A design matrix laid out row by row, for likelihoods that walk through risk sets or strata.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, DesignMatrix};

pub struct DesignRows {
    cells: Vec<f64>,
    pub(super) width: usize,
}

// Crude models have one column, for which a loop costs several times the work in it.
#[inline(always)]
pub(super) fn dot(one: &[f64], other: &[f64]) -> f64 {
    match (one, other) {
        ([a], [b]) => a * b,
        _ => one.iter().zip(other).map(|(a, b)| a * b).sum(),
    }
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    match (sums, values) {
        ([sum], [value, ..]) | ([sum, ..], [value]) => *sum += factor * value,
        (sums, _) => sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value),
    }
}

impl DesignRows {
    /// Takes some rows, in the order given. A design without terms gets a column of zeros.
    pub(super) fn new(design: &DesignMatrix, rows: &[u32]) -> DesignRows {
        let columns = Vec::from_iter(
            design.terms.iter().map(|term| (term.column.to_dense(design.rows), term.scaling)),
        );
        let width = columns.len().max(1);
        let mut cells = vec![0.0; rows.len() * width];
        cells.par_chunks_mut(CHUNK * width).zip(rows.par_chunks(CHUNK)).for_each(
            |(cells, rows)| {
                for (position, (values, scaling)) in columns.iter().enumerate() {
                    let values: &[f64] = values;
                    for (cell, row) in cells[position..].iter_mut().step_by(width).zip(rows) {
                        *cell = scaling.apply(values[*row as usize]);
                    }
                }
            },
        );
        DesignRows { cells, width }
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }

    pub(super) fn rows(&self) -> impl IndexedParallelIterator<Item = &[f64]> {
        self.cells.par_chunks_exact(self.width).with_min_len(CHUNK)
    }

    /// Σ a·x and Σ b·xxᵀ, where `factors` gives each row's a and b.
    pub(super) fn cross_products(
        &self,
        factors: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let chunks = self.cells.par_chunks(CHUNK * self.width).enumerate();
        let chunks: Vec<_> =
            chunks.map(|(chunk, cells)| self.of_chunk(chunk * CHUNK, cells, &factors)).collect();
        let (mut firsts, mut seconds) = self.zeros();
        for (first, second) in chunks {
            firsts += first;
            seconds += second;
        }
        seconds.fill_lower_triangle_with_upper_triangle();
        (firsts, seconds)
    }

    fn zeros(&self) -> (DVector<f64>, DMatrix<f64>) {
        (DVector::zeros(self.width), DMatrix::zeros(self.width, self.width))
    }

    /// The same sums for the rows from `start` on. The second has only its upper triangle.
    #[inline(always)]
    fn of_chunk(
        &self,
        start: usize,
        cells: &[f64],
        factors: &impl Fn(usize) -> (f64, f64),
    ) -> (DVector<f64>, DMatrix<f64>) {
        let width = self.width;
        let (mut firsts, mut seconds) = self.zeros();
        if width == 1 {
            (firsts[0], seconds[0]) = (start..).zip(cells).fold((0.0, 0.0), |sums, (row, x)| {
                let (first, second) = factors(row);
                (sums.0 + first * x, sums.1 + second * x * x)
            });
            return (firsts, seconds);
        }
        let zeros = vec![0.0; width];
        // Four rows at a time, so that each sum is read and written a quarter as often.
        for (group, cells) in cells.chunks(4 * width).enumerate() {
            let [(a, u), (b, v), (c, w), (d, x)] = std::array::from_fn(|at| {
                let Some(row) = cells.get(at * width..(at + 1) * width) else {
                    return (0.0, zeros.as_slice());
                };
                let (first, second) = factors(start + 4 * group + at);
                add_scaled(firsts.as_mut_slice(), first, row);
                (second, row)
            });
            for (at, line) in seconds.as_mut_slice().chunks_exact_mut(width).enumerate() {
                let [a, b, c, d] = [a * u[at], b * v[at], c * w[at], d * x[at]];
                for ((((sum, u), v), w), x) in line[..=at].iter_mut().zip(u).zip(v).zip(w).zip(x) {
                    *sum += (a * u + b * v) + (c * w + d * x);
                }
            }
        }
        (firsts, seconds)
    }
}
