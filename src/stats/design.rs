//! A model's columns, standardised and laid out row by row, and the sums that fits take over them.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::summary::{mean, variance};

/// Sums over rows are taken in chunks of this size, so that threads cannot change their order.
pub(super) const CHUNK: usize = 4096;

pub(super) struct Design {
    cells: Vec<f64>,
    pub width: usize,
    /// What each column was divided by.
    pub spreads: Vec<f64>,
}

/// A constant column gets an infinite spread, which makes it all zeros.
pub(super) fn centre_and_spread(column: &[f64]) -> (f64, f64) {
    let varies = column.iter().any(|value| *value != column[0]);
    (
        mean(column).unwrap_or(0.0),
        variance(column).filter(|_| varies).map_or(f64::INFINITY, f64::sqrt),
    )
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

impl Design {
    /// Takes the `rows` of at least one column, in that order.
    pub fn new(columns: &[&[f64]], rows: &[u32]) -> Design {
        let scales: Vec<(f64, f64)> =
            columns.par_iter().map(|own| centre_and_spread(own)).collect();
        let width = columns.len();
        let mut cells = vec![0.0; rows.len() * width];
        let fill = |(cells, rows): (&mut [f64], &[u32])| {
            for (position, (column, (centre, spread))) in columns.iter().zip(&scales).enumerate() {
                for (cell, row) in cells[position..].iter_mut().step_by(width).zip(rows) {
                    *cell = (column[*row as usize] - centre) / spread;
                }
            }
        };
        cells.par_chunks_mut(CHUNK * width).zip(rows.par_chunks(CHUNK)).for_each(fill);
        Design { cells, width, spreads: scales.into_iter().map(|(_, spread)| spread).collect() }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl IndexedParallelIterator<Item = &[f64]> {
        self.cells.par_chunks_exact(self.width).with_min_len(CHUNK)
    }

    /// Σ a·x and Σ b·xxᵀ, where `factors` gives each row's a and b.
    pub fn sums(
        &self,
        factors: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let width = self.width;
        let zero = || (DVector::zeros(width), DMatrix::zeros(width, width));
        let of_chunk = |(chunk, cells): (usize, &[f64])| {
            let (mut firsts, mut seconds) = zero();
            if width == 1 {
                (firsts[0], seconds[0]) =
                    (chunk * CHUNK..).zip(cells).fold((0.0, 0.0), |sums, (row, x)| {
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
                    let (first, second) = factors(chunk * CHUNK + 4 * group + at);
                    add_scaled(firsts.as_mut_slice(), first, row);
                    (second, row)
                });
                for (at, line) in seconds.as_mut_slice().chunks_exact_mut(width).enumerate() {
                    let (a, b, c, d) = (a * u[at], b * v[at], c * w[at], d * x[at]);
                    for ((((sum, u), v), w), x) in
                        line[..=at].iter_mut().zip(u).zip(v).zip(w).zip(x)
                    {
                        *sum += (a * u + b * v) + (c * w + d * x);
                    }
                }
            }
            (firsts, seconds)
        };
        let chunks: Vec<_> =
            self.cells.par_chunks(CHUNK * width).enumerate().map(of_chunk).collect();
        let (firsts, mut seconds) =
            chunks.into_iter().fold(zero(), |total, chunk| (total.0 + chunk.0, total.1 + chunk.1));
        seconds.fill_lower_triangle_with_upper_triangle();
        (firsts, seconds)
    }
}
