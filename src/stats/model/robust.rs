//! Errors that allow for dependence between the rows of a cluster: the sandwich of Huber and White.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use super::error::ModelError;

/// With fewer clusters than this, a robust error means nothing.
pub const LEAST_CLUSTERS: usize = 5;
/// Strata count as sets if they are at least this many, or hold at most this many rows on average.
const SETS: usize = 30;

pub(super) struct Clusters {
    of_rows: Vec<u32>,
    /// The members of a small stratum share its score, so they are a cluster too. Without that, a
    /// pair that is in two clusters would count half.
    sets: Option<Vec<u32>>,
}

impl Clusters {
    pub fn new(clusters: &[u32]) -> Clusters {
        Clusters { of_rows: clusters.to_vec(), sets: None }
    }

    /// For the rows of a model that stand at `sources` among those given.
    pub fn reordered(clusters: &[u32], strata: Option<&[u32]>, sources: &[u32]) -> Clusters {
        let of_rows = |all: &[u32]| Vec::from_iter(sources.iter().map(|at| all[*at as usize]));
        let sets = strata.map(of_rows).filter(|strata| {
            let count = BTreeSet::from_iter(strata).len();
            count >= SETS || strata.len() <= SETS * count
        });
        Clusters { of_rows: of_rows(clusters), sets }
    }

    /// The variance of a score, where `add` adds a row's part of it to some sums, and the number of
    /// clusters. With sets it is Cameron, Gelbach and Miller's two-way estimate.
    pub fn score_variance(
        &self,
        width: usize,
        add: impl Fn(usize, &mut [f64]),
    ) -> Result<(DMatrix<f64>, f64), ModelError> {
        let (mut variance, count) = self.by(&|row| (self.of_rows[row], 0), width, &add)?;
        if let Some(sets) = &self.sets {
            let (by_set, _) = self.by(&|row| (sets[row], 0), width, &add)?;
            let (by_both, _) = self.by(&|row| (sets[row], self.of_rows[row]), width, &add)?;
            variance += by_set - by_both;
        }
        Ok((variance, count))
    }

    /// Σ uuᵀ, where u is the score of the rows that share a key, and the number of keys.
    fn by(
        &self,
        key: &dyn Fn(usize) -> (u32, u32),
        width: usize,
        add: &impl Fn(usize, &mut [f64]),
    ) -> Result<(DMatrix<f64>, f64), ModelError> {
        let mut rows = Vec::from_iter(0..self.of_rows.len());
        rows.sort_by_cached_key(|row| key(*row));
        let mut variance = DMatrix::zeros(width, width);
        let mut score = DVector::zeros(width);
        let mut count = 0;
        for cluster in rows.chunk_by(|one, other| key(*one) == key(*other)) {
            score.fill(0.0);
            cluster.iter().for_each(|row| add(*row, score.as_mut_slice()));
            variance.syger(1.0, &score, &score, 1.0);
            count += 1;
        }
        variance.fill_upper_triangle_with_lower_triangle();
        (count >= LEAST_CLUSTERS && count > width)
            .then_some((variance, count as f64))
            .ok_or(ModelError::TooFewClusters)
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
