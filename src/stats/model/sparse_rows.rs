//! A design matrix by rows, without the zeros of its sparse columns.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::design::{CHUNK, DesignMatrix};

pub(super) struct SparseRows {
    chunks: Vec<SparseChunk>,
}

struct SparseChunk {
    /// Where each row's cells start, and where the last one's end.
    starts: Vec<u32>,
    cells: Vec<(u32, f64)>,
}

/// Positions in ascending order, with their values.
#[derive(Clone, Copy)]
pub(super) struct SparseRow<'a>(pub &'a [(u32, f64)]);

impl SparseRows {
    /// `None` unless so few cells are stored that they repay the loss of vector code. With an
    /// intercept, each row starts with a 1.
    pub fn new(design: &DesignMatrix, has_intercept: bool) -> Option<SparseRows> {
        let stored: usize = design.columns.iter().map(|column| column.values.stored()).sum();
        (3 * (stored + design.rows) < design.columns.len() * design.rows).then(|| {
            let firsts = (0..design.rows).into_par_iter().step_by(CHUNK);
            let chunks = firsts.map(|first| SparseChunk::new(design, first, has_intercept));
            SparseRows { chunks: chunks.collect() }
        })
    }

    /// Some rows, in the order given.
    pub fn select(&self, rows: &[u32]) -> SparseRows {
        let chunks = rows.par_chunks(CHUNK).map(|rows| {
            let mut chunk = SparseChunk { starts: vec![0], cells: Vec::new() };
            for row in rows {
                chunk.cells.extend_from_slice(self.row(*row as usize).0);
                chunk.starts.push(chunk.cells.len() as u32);
            }
            chunk
        });
        SparseRows { chunks: chunks.collect() }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> SparseRow<'_> {
        let SparseChunk { starts, cells } = &self.chunks[row / CHUNK];
        SparseRow(&cells[starts[row % CHUNK] as usize..starts[row % CHUNK + 1] as usize])
    }
}

impl SparseChunk {
    fn new(design: &DesignMatrix, first: usize, has_intercept: bool) -> SparseChunk {
        let rows = CHUNK.min(design.rows - first);
        let intercepts = u32::from(has_intercept);
        let mut next = vec![intercepts; rows];
        design
            .columns
            .iter()
            .for_each(|column| column.update(first, &mut next, |count, _| *count += 1));
        let mut starts = vec![0];
        for (row, next) in next.iter_mut().enumerate() {
            starts.push(starts[row] + *next);
            *next = starts[row] + intercepts;
        }
        let mut cells = vec![(0, 1.0); starts[rows] as usize];
        for (position, column) in (intercepts..).zip(&design.columns) {
            column.update(first, &mut next, |next, value| {
                cells[*next as usize] = (position, value);
                *next += 1;
            });
        }
        SparseChunk { starts, cells }
    }
}

impl SparseRow<'_> {
    #[inline(always)]
    pub fn dot(self, other: &[f64]) -> f64 {
        self.0.iter().map(|(at, value)| value * other[*at as usize]).sum()
    }

    #[inline(always)]
    pub fn add_to(self, sums: &mut [f64], factor: f64) {
        self.0.iter().for_each(|(at, value)| sums[*at as usize] += factor * value);
    }

    /// Adds factor·xxᵀ to the upper triangle.
    #[inline(always)]
    pub fn add_square_to(self, sums: &mut DMatrix<f64>, factor: f64) {
        let width = sums.nrows();
        let sums = sums.as_mut_slice();
        for (count, (at, value)) in (1..).zip(self.0) {
            SparseRow(&self.0[..count]).add_to(&mut sums[*at as usize * width..], factor * value);
        }
    }

    /// xᵀMx.
    #[inline(always)]
    pub fn quadratic(self, matrix: &DMatrix<f64>) -> f64 {
        let line = |at: u32| &matrix.as_slice()[at as usize * matrix.nrows()..];
        self.0.iter().map(|(at, value)| value * self.dot(line(*at))).sum()
    }
}
