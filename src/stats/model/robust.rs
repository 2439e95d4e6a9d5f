//! Errors that allow for dependence between the rows of a cluster: the sandwich of Huber and White.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::design::CHUNK;
use super::error::ModelError;
use super::likelihood::Derivatives;
use super::sparse_rows::SparseRow;
use super::tiles::{TILE, add_cross_products};
use crate::stats::lanes::vectorised;

/// With fewer clusters than this, a robust error means nothing.
pub const LEAST_CLUSTERS: usize = 5;
/// Strata count as sets if they are at least this many, or hold at most this many rows on average.
const SETS: usize = 30;

pub(super) struct Clusters {
    by_cluster: Partition,
    /// By set, and by both. The members of a small stratum share its score, so they are a cluster too.
    /// Without that, a pair that is in two clusters would count half.
    by_set: Option<[Partition; 2]>,
}

/// Rows in parts.
struct Partition {
    rows: Vec<u32>,
    /// Where each part starts, and where the last one ends.
    starts: Vec<u32>,
}

impl Clusters {
    pub fn new(clusters: &[u32]) -> Clusters {
        let by_cluster = match are_plainly_distinct(clusters) {
            true => Partition::of_single_rows(clusters.len()),
            false => Partition::new(clusters.iter().copied()),
        };
        Clusters { by_cluster, by_set: None }
    }

    /// For the rows of a model that stand at `sources` among those given.
    pub fn reordered(clusters: &[u32], strata: Option<&[u32]>, sources: &[u32]) -> Clusters {
        let of_rows = |all: &[u32]| Vec::from_iter(sources.iter().map(|at| all[*at as usize]));
        let clusters = of_rows(clusters);
        let by_set = strata.map(of_rows).and_then(|sets| {
            let by_set = Partition::new(sets.iter().copied());
            let are_sets = by_set.count() >= SETS || sets.len() <= SETS * by_set.count();
            are_sets.then(|| [by_set, Partition::new(sets.iter().zip(&clusters))])
        });
        Clusters { by_set, ..Clusters::new(&clusters) }
    }

    pub fn are_single_rows(&self) -> bool {
        self.by_set.is_none() && self.by_cluster.count() == self.by_cluster.rows.len()
    }

    /// Their number, if that is enough for a score of this width.
    pub fn count(&self, width: usize) -> Result<f64, ModelError> {
        let mut partitions = self.by_set.iter().flatten().chain([&self.by_cluster]);
        (partitions.all(|parts| parts.count() >= LEAST_CLUSTERS && parts.count() > width))
            .then_some(self.by_cluster.count() as f64)
            .ok_or(ModelError::TooFewClusters)
    }

    /// The variance of a score, where `add` adds a row's part of it to some sums, and the number of
    /// clusters. With sets it is Cameron, Gelbach and Miller's two-way estimate.
    pub fn score_variance(
        &self,
        width: usize,
        add: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<(DMatrix<f64>, f64), ModelError> {
        let count = self.count(width)?;
        let mut variance = self.by_cluster.squares(width, &add);
        if let Some([by_set, by_both]) = &self.by_set {
            variance += by_set.squares(width, &add) - by_both.squares(width, &add);
        }
        Ok((variance, count))
    }
}

/// Spares a sort where each row is its own cluster, as it is with weights alone.
fn are_plainly_distinct(clusters: &[u32]) -> bool {
    let words = clusters.iter().max().map_or(0, |greatest| *greatest as usize / 64 + 1);
    if words > clusters.len() {
        return false;
    }
    let mut seen = vec![0_u64; words];
    clusters.iter().for_each(|cluster| seen[*cluster as usize / 64] |= 1 << (cluster % 64));
    seen.iter().map(|word| word.count_ones() as usize).sum::<usize>() == clusters.len()
}

impl Partition {
    /// They are quickest to read in their own order.
    fn of_single_rows(rows: usize) -> Partition {
        Partition { rows: (0..rows as u32).collect(), starts: (0..=rows as u32).collect() }
    }

    /// Of the rows that share a key.
    fn new<K: Ord + Send>(keys: impl Iterator<Item = K>) -> Partition {
        let mut keyed = Vec::from_iter(keys.zip(0_u32..));
        keyed.par_sort_unstable();
        let mut starts = vec![0];
        for part in keyed.chunk_by(|one, other| one.0 == other.0) {
            starts.push(starts[starts.len() - 1] + part.len() as u32);
        }
        match starts.len() > keyed.len() {
            true => Partition::of_single_rows(keyed.len()),
            false => Partition { rows: keyed.into_iter().map(|(_, row)| row).collect(), starts },
        }
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Σ uuᵀ, where u is the score of a part.
    fn squares(&self, width: usize, add: &(impl Fn(usize, &mut [f64]) + Sync)) -> DMatrix<f64> {
        let chunks = (0..self.count()).into_par_iter().step_by(CHUNK).map(|first| {
            let mut squares = SquaredScores::new(width);
            let mut score = vec![0.0; width];
            for part in self.starts[first..].windows(2).take(CHUNK) {
                score.fill(0.0);
                let rows = &self.rows[part[0] as usize..part[1] as usize];
                rows.iter().for_each(|row| add(*row as usize, &mut score));
                squares.add(&score);
            }
            squares.add_waiting();
            squares.sums
        });
        Derivatives::of_upper_triangles(width, chunks.collect()).information
    }
}

/// Σ uuᵀ, in the upper triangle of the information.
struct SquaredScores {
    sums: Derivatives,
    /// A tile for each column, with the scores that are yet to be added.
    columns: Vec<f64>,
    waiting: usize,
    nonzero: Vec<(u32, f64)>,
}

impl SquaredScores {
    fn new(width: usize) -> Self {
        let columns = vec![0.0; TILE * width];
        SquaredScores { sums: Derivatives::zeros(width), columns, waiting: 0, nonzero: Vec::new() }
    }

    #[inline(always)]
    fn add(&mut self, score: &[f64]) {
        if score.len() > 16 && 4 * score.iter().filter(|part| **part != 0.0).count() < score.len() {
            self.nonzero.clear();
            self.nonzero.extend((0..).zip(score.iter().copied()).filter(|(_, part)| *part != 0.0));
            return SparseRow(&self.nonzero).add_square_to(&mut self.sums.information, 1.0);
        }
        for (column, part) in self.columns.chunks_exact_mut(TILE).zip(score) {
            column[self.waiting] = *part;
        }
        self.waiting += 1;
        if self.waiting == TILE {
            self.add_waiting();
        }
    }

    fn add_waiting(&mut self) {
        let rows = std::mem::take(&mut self.waiting);
        let columns = Vec::from_iter(self.columns.chunks(TILE).map(|column| &column[..rows]));
        vectorised(
            #[inline(always)]
            || add_cross_products(&columns, &mut [0.0; TILE][..rows], &[1.0; TILE], &mut self.sums),
        );
    }
}

/// V·B·V, from the model's covariance V and the variance B of the score.
pub(super) fn sandwich(
    covariance: &DMatrix<f64>,
    of_score: &DMatrix<f64>,
    is_firth: bool,
) -> DMatrix<f64> {
    let mut robust = covariance * of_score * covariance;
    // Separated rows have residuals near 0, which would make a sandwich far too narrow.
    if is_firth {
        robust.set_diagonal(&covariance.diagonal().zip_map(&robust.diagonal(), f64::max));
    }
    robust
}
