//! Sandwich variances of rates, where a person or a matched set is in many strata and groups.
//!
//! Each estimate's error is a sum over pieces of a · (event − λ · time), with an a and a λ for each
//! stratum of its group. Its variance is the sum of the squares of the clusters' parts of that.

use super::lexis::{Lexis, LexisPiece};
use crate::stats::model::robust::LEAST_CLUSTERS;

#[derive(Clone, Copy, Default)]
pub(super) struct ResidualTerm {
    pub event_weight: f64,
    pub rate: f64,
}

/// The estimates whose variances are wanted. The last group is that of all.
#[derive(Default)]
pub(super) struct LinearEstimates {
    /// For each stratum of each group.
    pub terms: Vec<ResidualTerm>,
    /// The group that each is compared with. The list may stop short, and so may the next.
    pub references: Vec<Option<usize>>,
    /// Each group's series, with the derivative of that one's slope by the group's estimate.
    pub slopes: Vec<Option<(usize, f64)>>,
}

#[derive(Clone, Copy, Default)]
struct ClusterSums {
    squares: f64,
    /// With the reference group.
    products: f64,
    clusters: usize,
}

/// It knows none where rows are independent.
#[derive(Default)]
pub(super) struct RobustVariances {
    /// Of each group, of all, and then of each series' slope.
    sums: Vec<ClusterSums>,
    first_slope: usize,
}

/// One cluster's part of each error.
struct ClusterResiduals {
    values: Vec<Option<f64>>,
    touched: Vec<usize>,
}

impl ClusterResiduals {
    #[inline]
    fn add(&mut self, estimate: usize, residual: f64) {
        *self.values[estimate].get_or_insert_with(|| {
            self.touched.push(estimate);
            0.0
        }) += residual;
    }
}

impl RobustVariances {
    /// `clusters` has one for each row in use.
    pub fn new(lexis: &Lexis, clusters: Option<&[u32]>, estimates: &LinearEstimates) -> Self {
        let Some(clusters) = clusters else { return RobustVariances::default() };
        let groups = lexis.of.groups;
        let first_slope = groups.groups.len() + 1;
        let mut sums = vec![ClusterSums::default(); first_slope + groups.series.groups.len()];
        let count = sums.len();
        let runs =
            lexis.in_runs(|at| clusters[at], |run| sum_run(lexis, clusters, estimates, run, count));
        for (sum, part) in runs.iter().flat_map(|run| run.iter().enumerate()) {
            sums[sum].squares += part.squares;
            sums[sum].products += part.products;
            sums[sum].clusters += part.clusters;
        }
        RobustVariances { sums, first_slope }
    }

    fn with_enough_clusters(&self, estimate: usize) -> Option<&ClusterSums> {
        self.sums.get(estimate).filter(|sums| sums.clusters >= LEAST_CLUSTERS)
    }

    pub fn of_group(&self, group: usize) -> Option<f64> {
        Some(self.with_enough_clusters(group)?.squares)
    }

    pub fn covariance_with_reference(&self, group: usize) -> Option<f64> {
        Some(self.with_enough_clusters(group)?.products)
    }

    pub fn of_slope(&self, series: usize) -> Option<f64> {
        self.of_group(self.first_slope + series)
    }
}

fn sum_run(
    lexis: &Lexis,
    clusters: &[u32],
    estimates: &LinearEstimates,
    run: &[u32],
    count: usize,
) -> Vec<ClusterSums> {
    let all = lexis.of.groups.groups.len();
    let strata = lexis.strata.count();
    let time_of_day = 1.0 / lexis.unit_of_time();
    let mut sums = vec![ClusterSums::default(); count];
    let mut residuals = ClusterResiduals { values: vec![None; count], touched: Vec::new() };
    for cluster in run.chunk_by(|one, other| clusters[*one as usize] == clusters[*other as usize]) {
        for position in cluster.iter().map(|position| *position as usize) {
            let weight = lexis.weight(position);
            lexis.for_each_piece(lexis.of.rows.used[position], |piece| {
                let LexisPiece { group, stratum, days, is_event } = piece;
                let [of_group, of_all] = [group, all].map(|group| {
                    let term = estimates.terms[group * strata + stratum];
                    let expected = term.rate * days * time_of_day;
                    weight * term.event_weight * (f64::from(is_event) - expected)
                });
                residuals.add(group, of_group);
                residuals.add(all, of_all);
                if let Some(Some((series, derivative))) = estimates.slopes.get(group) {
                    residuals.add(all + 1 + series, derivative * of_group);
                }
            });
        }
        let value = |estimate: usize| residuals.values[estimate].unwrap_or(0.0);
        for estimate in residuals.touched.iter().copied() {
            let reference = estimates.references.get(estimate).copied().flatten();
            sums[estimate].squares += value(estimate) * value(estimate);
            sums[estimate].products += value(estimate) * reference.map_or(0.0, value);
            sums[estimate].clusters += 1;
        }
        residuals.touched.drain(..).for_each(|estimate| residuals.values[estimate] = None);
    }
    sums
}
