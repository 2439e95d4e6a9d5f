//! Errors that allow for dependence between the rows of a cluster.

use nalgebra::{DMatrix, DVector};

use super::fit::Failure;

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
    /// For the rows of a model, which stand at `sources` among those given.
    pub fn new(clusters: &[u32], strata: Option<&[u32]>, sources: &[u32]) -> Clusters {
        let of_rows = |all: &[u32]| Vec::from_iter(sources.iter().map(|at| all[*at as usize]));
        let are_sets = |strata: &Vec<u32>| {
            let count = std::collections::BTreeSet::from_iter(strata).len();
            count >= SETS || strata.len() <= SETS * count
        };
        Clusters { of_rows: of_rows(clusters), sets: strata.map(of_rows).filter(are_sets) }
    }

    /// The variance of a score, where `add` adds a row's part of it to some sums, and the number of
    /// clusters. With sets it is Cameron, Gelbach and Miller's two-way estimate.
    pub fn score_variance(
        &self,
        width: usize,
        add: impl Fn(usize, &mut [f64]),
    ) -> Result<(DMatrix<f64>, f64), Failure> {
        let by = |key: &dyn Fn(usize) -> (u32, u32)| {
            let mut rows: Vec<usize> = (0..self.of_rows.len()).collect();
            rows.sort_by_cached_key(|row| key(*row));
            let (mut variance, mut score) = (DMatrix::zeros(width, width), DVector::zeros(width));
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
                .ok_or(Failure::TooFewClusters)
        };
        let (mut variance, count) = by(&|row| (self.of_rows[row], 0))?;
        if let Some(sets) = &self.sets {
            variance += by(&|row| (sets[row], 0))?.0 - by(&|row| (sets[row], self.of_rows[row]))?.0;
        }
        Ok((variance, count))
    }
}

/// The sandwich's variances. One that has collapsed, as when a term rests on one cluster, is NaN.
pub(super) fn variances(
    covariance: &DMatrix<f64>,
    of_score: DMatrix<f64>,
    is_firth: bool,
) -> DVector<f64> {
    let (plain, robust) = (covariance.diagonal(), (covariance * of_score * covariance).diagonal());
    plain.zip_map(&robust, |plain, robust| match robust {
        // Separated rows have residuals near 0, which would make a sandwich far too narrow.
        _ if is_firth => plain.max(robust),
        _ if robust > 1e-6 * plain => robust,
        _ => f64::NAN,
    })
}
