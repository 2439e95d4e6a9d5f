//! Σ r, Σ r·x and Σ r·xxᵀ over runs of rows, where r = exp(xβ).
//!
//! Each sum is kept as a vector with a part for each lane, so that a run of any length is a few
//! vector operations, in an order that no instruction set changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::stats::lanes::{LANES, bounded_exp};
use crate::stats::model::design::DesignMatrix;

/// Risks are worked out for so many blocks at a time, which then stay in the cache for their sums.
const BLOCKS_AT_ONCE: usize = 16;

/// Standardised rows in blocks of one for each lane. A block has its columns in turn.
pub(super) struct RowBlocks {
    cells: Vec<[f64; LANES]>,
    width: usize,
}

impl RowBlocks {
    /// Takes some rows, in the order given.
    pub fn new(design: &DesignMatrix, rows: &[u32]) -> RowBlocks {
        let columns = design.dense_columns();
        let mut blocks = RowBlocks::zeros(rows.len(), columns.len());
        let each = blocks.cells.par_chunks_mut(columns.len()).zip(rows.par_chunks(LANES));
        each.for_each(|(block, rows)| {
            for (cells, (values, scaling)) in block.iter_mut().zip(&columns) {
                for (cell, row) in cells.iter_mut().zip(rows) {
                    *cell = scaling.apply(values[*row as usize]);
                }
            }
        });
        blocks
    }

    fn zeros(rows: usize, width: usize) -> RowBlocks {
        RowBlocks { cells: vec![[0.0; LANES]; rows.div_ceil(LANES) * width], width }
    }

    pub fn gathered(&self, rows: &[u32]) -> RowBlocks {
        let mut blocks = RowBlocks::zeros(rows.len(), self.width);
        for (block, rows) in blocks.cells.chunks_mut(self.width).zip(rows.chunks(LANES)) {
            for (lane, row) in rows.iter().map(|row| *row as usize).enumerate() {
                for (cells, source) in block.iter_mut().zip(self.block(row / LANES)) {
                    cells[lane] = source[row % LANES];
                }
            }
        }
        blocks
    }

    /// Σ weight·x, with a weight for each row.
    pub fn totals(&self, weights: &[f64]) -> DVector<f64> {
        let mut sums = vec![[0.0; LANES]; self.width];
        let (whole, rest) = weights.as_chunks::<LANES>();
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
        dispatch!(Level::new(), simd => {
            for (block, weights) in self.cells.chunks(self.width).zip(whole.iter().chain([&last])) {
                let weights = f64x8::from_slice(simd, weights);
                for (sum, column) in sums.iter_mut().zip(block) {
                    let products = weights * f64x8::from_slice(simd, column);
                    *sum = (f64x8::from_slice(simd, sum) + products).into();
                }
            }
        });
        DVector::from_iterator(self.width, sums.iter().map(total))
    }

    /// The greatest |x| of each column.
    pub fn extremes(&self) -> DVector<f64> {
        let mut extremes = DVector::zeros(self.width);
        for block in self.cells.chunks(self.width) {
            for (extreme, column) in extremes.iter_mut().zip(block) {
                *extreme = column.iter().fold(*extreme, |most: f64, x| most.max(x.abs()));
            }
        }
        extremes
    }

    #[inline(always)]
    fn block(&self, block: usize) -> &[[f64; LANES]] {
        &self.cells[block * self.width..][..self.width]
    }
}

#[inline(always)]
fn total(&[a, b, c, d, e, f, g, h]: &[f64; LANES]) -> f64 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Σ r, then Σ r·x, then the upper triangle of Σ r·xxᵀ by columns.
pub(super) struct Moments<S: Simd> {
    simd: S,
    sums: Vec<f64x8<S>>,
}

impl<S: Simd> Moments<S> {
    #[inline(always)]
    pub fn new(simd: S, width: usize) -> Self {
        Moments { simd, sums: vec![f64x8::splat(simd, 0.0); (width + 1) * (width + 2) / 2] }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.sums.fill(f64x8::splat(self.simd, 0.0));
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        for (sum, other) in self.sums.iter_mut().zip(&other.sums) {
            *sum += *other;
        }
    }

    /// Adds a·one − b·other.
    #[inline(always)]
    pub fn add_difference(&mut self, (a, one): (f64, &Self), (b, other): (f64, &Self)) {
        for ((sum, one), other) in self.sums.iter_mut().zip(&one.sums).zip(&other.sums) {
            *sum += *one * a - *other * b;
        }
    }

    /// Several at a time, so that each sum is read and written less often.
    #[inline(always)]
    fn add_blocks<const N: usize>(&mut self, risks: [f64x8<S>; N], blocks: [&[[f64; LANES]]; N]) {
        let width = blocks[0].len();
        let blocks = blocks.map(|block| &block[..width]);
        for risks in risks {
            self.sums[0] += risks;
        }
        let (firsts, mut seconds) = self.sums[1..].split_at_mut(width);
        for (column, first) in firsts.iter_mut().enumerate() {
            let mut weighted = risks;
            for (weighted, block) in weighted.iter_mut().zip(blocks) {
                *weighted *= f64x8::from_slice(self.simd, &block[column]);
                *first += *weighted;
            }
            let line;
            (line, seconds) = seconds.split_at_mut(column + 1);
            for (sum, other) in line.iter_mut().zip(0..width) {
                let mut total = *sum;
                for (weighted, block) in weighted.into_iter().zip(blocks) {
                    total += weighted * f64x8::from_slice(self.simd, &block[other]);
                }
                *sum = total;
            }
        }
    }

    /// Sets `firsts` to Σ r·x, and gives Σ r.
    #[inline(always)]
    pub fn firsts(&self, firsts: &mut [f64]) -> f64 {
        for (first, sum) in firsts.iter_mut().zip(&self.sums[1..]) {
            *first = total(&(*sum).into());
        }
        total(&self.sums[0].into())
    }

    /// The upper triangle of Σ r·xxᵀ.
    pub fn seconds(&self, width: usize) -> DMatrix<f64> {
        let mut seconds = DMatrix::zeros(width, width);
        let places = (0..width).flat_map(|column| (0..=column).map(move |row| (row, column)));
        for (place, sum) in places.zip(&self.sums[1 + width..]) {
            seconds[place] = total(&(*sum).into());
        }
        seconds
    }
}

/// Adds runs of rows to their moments. It is quickest where the runs ascend.
pub(super) struct MomentReader<'a> {
    rows: &'a RowBlocks,
    beta: &'a [f64],
    /// The rows for which it is false add nothing.
    is_kept: Option<&'a [bool]>,
    /// The blocks that `risks` are of.
    blocks: Range<usize>,
    risks: [[f64; LANES]; BLOCKS_AT_ONCE],
}

impl<'a> MomentReader<'a> {
    pub fn new(rows: &'a RowBlocks, beta: &'a DVector<f64>, is_kept: Option<&'a [bool]>) -> Self {
        let risks = [[0.0; LANES]; BLOCKS_AT_ONCE];
        MomentReader { rows, beta: beta.as_slice(), is_kept, blocks: 0..0, risks }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, rows: Range<usize>, moments: &mut Moments<S>) {
        let mut blocks = rows.start / LANES..rows.end.div_ceil(LANES);
        while blocks.len() >= 4 {
            self.add_blocks::<S, 4>(blocks.start, &rows, moments);
            blocks.start += 4;
        }
        match blocks.len() {
            3 => self.add_blocks::<S, 3>(blocks.start, &rows, moments),
            2 => self.add_blocks::<S, 2>(blocks.start, &rows, moments),
            1 => self.add_blocks::<S, 1>(blocks.start, &rows, moments),
            _ => {}
        }
    }

    /// Of so many blocks from `first` on, it adds those rows that are among `rows`.
    #[inline(always)]
    fn add_blocks<S: Simd, const N: usize>(
        &mut self,
        first: usize,
        rows: &Range<usize>,
        moments: &mut Moments<S>,
    ) {
        let mut risks = [f64x8::splat(moments.simd, 0.0); N];
        for (risks, block) in risks.iter_mut().zip(first..) {
            if !self.blocks.contains(&block) {
                self.find_risks(moments.simd, block);
            }
            let mut of_block = self.risks[block - self.blocks.start];
            for (risk, row) in of_block.iter_mut().zip(block * LANES..) {
                *risk = if (rows.start <= row) & (row < rows.end) { *risk } else { 0.0 };
            }
            *risks = f64x8::from_slice(moments.simd, &of_block);
        }
        moments.add_blocks(risks, std::array::from_fn(|at| self.rows.block(first + at)));
    }

    #[inline(always)]
    fn find_risks<S: Simd>(&mut self, simd: S, first: usize) {
        self.blocks = first..(first + BLOCKS_AT_ONCE).min(self.rows.cells.len() / self.rows.width);
        for (predictors, block) in self.risks.iter_mut().zip(self.blocks.clone()) {
            let mut sums = f64x8::splat(simd, 0.0);
            for (column, slope) in self.rows.block(block).iter().zip(self.beta) {
                sums += f64x8::from_slice(simd, column) * *slope;
            }
            *predictors = sums.into();
        }
        let risks = self.risks.as_flattened_mut();
        for risk in risks.iter_mut() {
            *risk = bounded_exp(*risk);
        }
        if let Some(is_kept) = self.is_kept {
            for (risk, is_kept) in risks.iter_mut().zip(&is_kept[first * LANES..]) {
                *risk = if *is_kept { *risk } else { 0.0 };
            }
        }
    }
}
