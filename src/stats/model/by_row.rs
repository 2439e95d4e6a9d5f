//! A design matrix laid out row by row, for likelihoods that walk through risk sets or strata.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, DesignMatrix};
use super::likelihood::Derivatives;
use super::sparse_rows::{SparseRow, SparseRows};
use crate::stats::lanes::vectorised;

pub struct DesignRows {
    /// Empty if the rows are sparse.
    cells: Vec<f64>,
    sparse: Option<SparseRows>,
    count: usize,
    pub(super) width: usize,
}

#[derive(Clone, Copy)]
pub(super) enum DesignRow<'a> {
    Dense(&'a [f64]),
    Sparse(SparseRow<'a>),
}

impl<'a, T: AsRef<[f64]> + ?Sized> From<&'a T> for DesignRow<'a> {
    #[inline(always)]
    fn from(values: &'a T) -> Self {
        DesignRow::Dense(values.as_ref())
    }
}

// Crude models have one column, for which a loop costs several times the work in it.
#[inline(always)]
pub(super) fn dot<'a>(one: impl Into<DesignRow<'a>>, other: &[f64]) -> f64 {
    match (one.into(), other) {
        (DesignRow::Dense([a]), [b]) => a * b,
        (DesignRow::Dense(one), _) => one.iter().zip(other).map(|(a, b)| a * b).sum(),
        (DesignRow::Sparse(one), _) => one.dot(other),
    }
}

#[inline(always)]
pub(super) fn add_scaled<'a>(sums: &mut [f64], factor: f64, values: impl Into<DesignRow<'a>>) {
    match (sums, values.into()) {
        ([sum], DesignRow::Dense([value, ..])) | ([sum, ..], DesignRow::Dense([value])) => {
            *sum += factor * value;
        }
        (sums, DesignRow::Dense(values)) => crate::stats::lanes::add_scaled(sums, factor, values),
        (sums, DesignRow::Sparse(values)) => values.add_to(sums, factor),
    }
}

impl DesignRow<'_> {
    /// xᵀMx, for a symmetric M.
    pub fn quadratic(self, matrix: &DMatrix<f64>) -> f64 {
        match self {
            DesignRow::Dense(values) => {
                let lines = matrix.as_slice().chunks_exact(values.len()).zip(values).enumerate();
                let earlier = |line: &[f64], at| crate::stats::lanes::dot(&values[..at], line);
                lines.map(|(at, (line, x))| x * (2.0 * earlier(line, at) + line[at] * x)).sum()
            }
            DesignRow::Sparse(values) => values.quadratic(matrix),
        }
    }
}

impl DesignRows {
    /// Takes some rows, in the order given. A design without columns gets a column of zeros.
    pub(super) fn new(design: &DesignMatrix, rows: &[u32]) -> DesignRows {
        let sparse = SparseRows::new(design, false).map(|all| all.select(rows));
        let cells = if sparse.is_some() { Vec::new() } else { dense_cells(design, rows) };
        DesignRows { cells, sparse, count: rows.len(), width: design.columns.len().max(1) }
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> DesignRow<'_> {
        match &self.sparse {
            Some(sparse) => DesignRow::Sparse(sparse.row(row)),
            None => DesignRow::Dense(&self.cells[row * self.width..][..self.width]),
        }
    }

    pub(super) fn rows(&self) -> impl IndexedParallelIterator<Item = DesignRow<'_>> {
        (0..self.count).into_par_iter().with_min_len(CHUNK).map(|row| self.row(row))
    }

    /// Σ a·x and Σ b·xxᵀ, where `factors` gives each row's a and b.
    pub(super) fn cross_products(
        &self,
        factors: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let chunks = (0..self.count).into_par_iter().step_by(CHUNK).map(|start| {
            let end = self.count.min(start + CHUNK);
            let mut sums = Derivatives::zeros(self.width);
            let Some(sparse) = &self.sparse else {
                let cells = &self.cells[start * self.width..end * self.width];
                vectorised(
                    #[inline(always)]
                    || add_dense(cells, |row| factors(start + row), &mut sums),
                );
                return sums;
            };
            for row in start..end {
                let (first, second) = factors(row);
                sparse.row(row).add_to(sums.score.as_mut_slice(), first);
                sparse.row(row).add_square_to(&mut sums.information, second);
            }
            sums
        });
        let total = Derivatives::of_upper_triangles(self.width, chunks.collect());
        (total.score, total.information)
    }
}

fn dense_cells(design: &DesignMatrix, rows: &[u32]) -> Vec<f64> {
    let columns = design.dense_columns();
    let width = columns.len().max(1);
    let mut cells = vec![0.0; rows.len() * width];
    cells.par_chunks_mut(CHUNK * width).zip(rows.par_chunks(CHUNK)).for_each(|(cells, rows)| {
        for (position, (values, scaling)) in columns.iter().enumerate() {
            let values: &[f64] = values;
            for (cell, row) in cells[position..].iter_mut().step_by(width).zip(rows) {
                *cell = scaling.apply(values[*row as usize]);
            }
        }
    });
    cells
}

/// Adds Σ a·x to the score, and Σ b·xxᵀ to the upper triangle of the information.
#[inline(always)]
fn add_dense(cells: &[f64], factors: impl Fn(usize) -> (f64, f64), sums: &mut Derivatives) {
    let Derivatives { score: firsts, information: seconds, .. } = sums;
    let width = firsts.len();
    if width == 1 {
        (firsts[0], seconds[0]) = cells.iter().enumerate().fold((0.0, 0.0), |sums, (row, x)| {
            let (first, second) = factors(row);
            (sums.0 + first * x, sums.1 + second * x * x)
        });
        return;
    }
    let zeros = vec![0.0; width];
    // Four rows at a time, so that each sum is read and written a quarter as often.
    for (group, cells) in cells.chunks(4 * width).enumerate() {
        let mut four = [(0.0, zeros.as_slice()); 4];
        for (at, row) in cells.chunks_exact(width).enumerate() {
            let (first, second) = factors(4 * group + at);
            add_scaled(firsts.as_mut_slice(), first, row);
            four[at] = (second, row);
        }
        let [(a, u), (b, v), (c, w), (d, x)] = four;
        for (at, line) in seconds.as_mut_slice().chunks_exact_mut(width).enumerate() {
            let [a, b, c, d] = [a * u[at], b * v[at], c * w[at], d * x[at]];
            for ((((sum, u), v), w), x) in line[..=at].iter_mut().zip(u).zip(v).zip(w).zip(x) {
                *sum += (a * u + b * v) + (c * w + d * x);
            }
        }
    }
}
