//! Summaries and design-based tests of weighted rows, as R's survey package gives them.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use super::model::robust::LEAST_CLUSTERS;
use super::tails::ln_f_tail;
use super::{Test, matrix};

pub const RANK_TEST: &str = "design-based rank";
pub const RAO_SCOTT: &str = "Rao–Scott χ²";
/// The work of Rao and Scott's test grows with the cube of a table's cells.
const MOST_CELLS: usize = 1000;
/// A variance under this share of its terms is rounding error.
const NEGLIGIBLE: f64 = 1e-9;

#[derive(Debug, Clone, Copy)]
pub struct Observation<T> {
    pub value: T,
    pub weight: f64,
    pub cluster: u32,
}

/// Why there is no valid test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Untestable {
    NothingToCompare,
    TooFew,
    TooManyCells,
    NoVariance,
}

impl Untestable {
    pub fn reason(self) -> &'static str {
        match self {
            Untestable::NothingToCompare => {
                "fewer than two groups have a value, or all values are the same"
            }
            Untestable::TooFew => "a group or a level is too small for a design-based test",
            Untestable::TooManyCells => {
                "there are too many groups and levels for a design-based test"
            }
            Untestable::NoVariance => {
                "the difference has no variance, as when the groups are matched on this variable"
            }
        }
    }
}

fn total_weight<T>(observations: &[Observation<T>]) -> f64 {
    observations.iter().map(|row| row.weight).sum()
}

fn count_clusters<T>(observations: &[Observation<T>]) -> usize {
    BTreeSet::from_iter(observations.iter().map(|row| row.cluster)).len()
}

pub fn mean(observations: &[Observation<f64>]) -> Option<f64> {
    // Sums about one of the values lose fewer digits, and none if all are equal.
    let origin = observations.first()?.value;
    let excess: f64 = observations.iter().map(|row| row.weight * (row.value - origin)).sum();
    Some(origin + excess / total_weight(observations))
}

/// Σw(x − mean)² / Σw, times n / (n − 1).
pub fn variance(observations: &[Observation<f64>]) -> Option<f64> {
    let mean = mean(observations).filter(|_| observations.len() > 1)?;
    let squares: f64 =
        observations.iter().map(|row| row.weight * (row.value - mean) * (row.value - mean)).sum();
    let size = observations.len() as f64;
    Some(squares / total_weight(observations) * size / (size - 1.0))
}

/// The inverse of the weighted distribution function, averaged where that is flat: Hyndman and
/// Fan's type 2. R's default, type 7, has no weighted form that treats both tails alike.
pub fn quantile(sorted: &[Observation<f64>], probability: f64) -> Option<f64> {
    let total = total_weight(sorted);
    // A little to either side, so that rounding error cannot hide a flat stretch.
    let [low, high] = [probability - 1e-10, probability + 1e-10].map(|share| {
        let mut below = 0.0;
        let found = sorted.iter().find(|row| {
            below += row.weight;
            below > share * total
        });
        found.or(sorted.last()).map(|row| row.value)
    });
    Some((low? + high?) / 2.0)
}

/// The weight of each level.
pub fn totals(observations: &[Observation<usize>], levels: usize) -> Vec<f64> {
    let mut totals = vec![0.0; levels];
    observations.iter().for_each(|row| totals[row.value] += row.weight);
    totals
}

/// Kish's effective size, (Σw)² / Σw², or 0 without any weight.
pub fn kish_size(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    if total > 0.0 {
        total * total / weights.map(|weight| weight * weight).sum::<f64>()
    } else {
        0.0
    }
}

/// The number of independent rows that would estimate the share of 1 among values 0 and 1 as
/// precisely: p(1 − p) over its sandwich variance, or where p is 0 or 1 Kish's size. As Korn
/// and Graubard advise, it is at most the number of rows. `None` with too few clusters.
pub fn effective_size(observations: &[Observation<usize>]) -> Option<f64> {
    if count_clusters(observations) < LEAST_CLUSTERS {
        return None;
    }
    let total = total_weight(observations);
    let size = if observations.iter().all(|row| row.value == observations[0].value) {
        kish_size(observations.iter().map(|row| row.weight))
    } else {
        let share = totals(observations, 2)[1] / total;
        let scores = observations.iter().map(|row| Observation {
            value: 0,
            weight: row.weight * (row.value as f64 - share) / total,
            cluster: row.cluster,
        });
        share * (1.0 - share) / cluster_products(scores.collect(), 1).0[(0, 0)]
    };
    Some(size.min(observations.len() as f64))
}

/// Σ t tᵀ over the clusters, where t is a cluster's weight at each position; and their number.
fn cluster_products(mut terms: Vec<Observation<usize>>, size: usize) -> (DMatrix<f64>, f64) {
    terms.sort_by_key(|term| (term.cluster, term.value));
    terms.dedup_by(|term, sum| {
        let is_same = (term.cluster, term.value) == (sum.cluster, sum.value);
        sum.weight += if is_same { term.weight } else { 0.0 };
        is_same
    });
    let mut products = DMatrix::zeros(size, size);
    let mut clusters = 0.0;
    for cluster in terms.chunk_by(|one, other| one.cluster == other.cluster) {
        for one in cluster {
            for other in cluster {
                products[(one.value, other.value)] += one.weight * other.weight;
            }
        }
        clusters += 1.0;
    }
    (products, clusters)
}

fn check_groups<T: PartialEq>(groups: &[&[Observation<T>]]) -> Result<(), Untestable> {
    let mut values = groups.iter().copied().flatten().map(|row| &row.value);
    let first = values.next();
    if groups.len() < 2 || values.all(|value| Some(value) == first) {
        Err(Untestable::NothingToCompare)
    } else if groups.iter().any(|group| count_clusters(group) < LEAST_CLUSTERS) {
        Err(Untestable::TooFew)
    } else {
        Ok(())
    }
}

/// Lumley and Scott's test that the groups have one mean rank: `svyranktest`, as an F statistic.
/// No group may be empty.
pub fn compare_numbers(groups: &[&[Observation<f64>]]) -> Result<Test, Untestable> {
    check_groups(groups)?;
    let mut means = Vec::new();
    let mut scores = Vec::new();
    for (group, ranks) in mid_ranks(groups).iter().enumerate() {
        let mean = mean(ranks).unwrap_or_default();
        let total = total_weight(ranks);
        means.push(mean);
        scores.extend(ranks.iter().map(|row| Observation {
            value: group,
            weight: row.weight * (row.value - mean) / total,
            cluster: row.cluster,
        }));
    }
    let (products, clusters) = cluster_products(scores, groups.len());
    let degrees = groups.len() - 1;
    let residual_degrees = clusters - groups.len() as f64;
    if residual_degrees < 1.0 {
        return Err(Untestable::TooFew);
    }
    // Each later group less the first.
    let differences = DVector::from_fn(degrees, |at, _| means[at + 1] - means[0]);
    let variance = DMatrix::from_fn(degrees, degrees, |row, column| {
        products[(row + 1, column + 1)] - products[(row + 1, 0)] - products[(0, column + 1)]
            + products[(0, 0)]
    });
    let varies = (0..degrees).all(|at| variance[(at, at)] > NEGLIGIBLE * products[(0, 0)]);
    let inverse = matrix::inverse(&variance).filter(|_| varies).ok_or(Untestable::NoVariance)?;
    let wald = differences.dot(&(inverse * &differences)) * (clusters - 1.0) / clusters;
    Ok(f_test(RANK_TEST, wald / degrees as f64, degrees as f64, residual_degrees))
}

/// Replaces each value by the weight below it and half of that tied with it.
fn mid_ranks(groups: &[&[Observation<f64>]]) -> Vec<Vec<Observation<f64>>> {
    let mut all = Vec::new();
    for (group, rows) in groups.iter().enumerate() {
        all.extend(rows.iter().map(|row| (group, *row)));
    }
    all.sort_by(|(_, one), (_, other)| one.value.total_cmp(&other.value));
    let mut ranks = vec![Vec::new(); groups.len()];
    let mut below = 0.0;
    for tied in all.chunk_by(|(_, one), (_, other)| one.value == other.value) {
        let weight: f64 = tied.iter().map(|(_, row)| row.weight).sum();
        for (group, row) in tied {
            ranks[*group].push(Observation { value: below + weight / 2.0, ..*row });
        }
        below += weight;
    }
    ranks
}

/// Pearson's χ² with Rao and Scott's second-order correction, as an F statistic: `svychisq`.
/// No group may be empty.
pub fn compare_levels(groups: &[&[Observation<usize>]]) -> Result<Test, Untestable> {
    check_groups(groups)?;
    let levels = BTreeSet::from_iter(groups.iter().copied().flatten().map(|row| row.value));
    let levels = Vec::from_iter(levels);
    let width = levels.len();
    let cells = groups.len() * width;
    if cells > MOST_CELLS {
        return Err(Untestable::TooManyCells);
    }
    let mut rows = Vec::new();
    let mut level_sizes = vec![0; width];
    for (group, members) in groups.iter().enumerate() {
        for row in *members {
            let level = levels.partition_point(|level| *level < row.value);
            level_sizes[level] += 1;
            rows.push(Observation { value: group * width + level, ..*row });
        }
    }
    // Cochran's rule: the approximation fails where an expected count is under 1.
    let smallest_group = groups.iter().map(|group| group.len()).min().unwrap_or_default();
    if level_sizes.iter().any(|size| size * smallest_group < rows.len()) {
        return Err(Untestable::TooFew);
    }

    let total = total_weight(&rows);
    let shares = DVector::from_vec(totals(&rows, cells)) / total;
    let (products, clusters) = cluster_products(rows, cells);
    let contrasts = interactions(groups.len(), width);
    let inverse_shares = shares.map(|share| if share > 0.0 { 1.0 / share } else { 0.0 });
    let scaled = &contrasts * DMatrix::from_diagonal(&inverse_shares);
    // The contrasts of log shares, linearised in the cells' weights.
    let jacobian = (&scaled - &scaled * &shares * DMatrix::repeat(1, cells, 1.0)) / total;
    let of_design = &jacobian * products * jacobian.transpose() * (clusters / (clusters - 1.0));
    let of_one_row = scaled * contrasts.transpose();
    let effects = matrix::inverse(&of_one_row).ok_or(Untestable::TooFew)? * of_design;
    // Its eigenvalues are the design effects over the number of rows.
    let trace = effects.trace();
    if trace * clusters < NEGLIGIBLE {
        return Err(Untestable::NoVariance);
    }
    let degrees = trace * trace / effects.dot(&effects.transpose());
    let statistic = mean_square_contingency(shares.as_slice(), width) / trace;
    Ok(f_test(RAO_SCOTT, statistic, degrees, degrees * (clusters - 1.0)))
}

/// For each cell past the first row and column of a table, its 2×2 contrast with those.
fn interactions(height: usize, width: usize) -> DMatrix<f64> {
    let sign = |at: usize, chosen: usize| f64::from(at == chosen) - f64::from(at == 0);
    DMatrix::from_fn((height - 1) * (width - 1), height * width, |contrast, cell| {
        sign(cell / width, 1 + contrast / (width - 1))
            * sign(cell % width, 1 + contrast % (width - 1))
    })
}

/// Pearson's χ² over the number of rows, from a table's shares.
fn mean_square_contingency(shares: &[f64], width: usize) -> f64 {
    let columns: Vec<f64> = (0..width).map(|at| shares[at..].iter().step_by(width).sum()).collect();
    let mut sum = 0.0;
    for row in shares.chunks(width) {
        let row_share: f64 = row.iter().sum();
        for (share, column_share) in row.iter().zip(&columns) {
            let expected = row_share * column_share;
            sum += (share - expected) * (share - expected) / expected;
        }
    }
    sum
}

fn f_test(name: &'static str, statistic: f64, degrees: f64, residual_degrees: f64) -> Test {
    Test { name, statistic: Some(statistic), ln_p: ln_f_tail(statistic, degrees, residual_degrees) }
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    fn independent<T: Copy>(rows: &[(T, f64)]) -> Vec<Observation<T>> {
        let rows = rows.iter().zip(0..);
        rows.map(|(&(value, weight), cluster)| Observation { value, weight, cluster }).collect()
    }

    #[test]
    fn quantiles_are_those_of_repeated_rows() {
        // R 4.5.3: quantile(rep(c(1, 2, 4, 7), c(2, 1, 1, 4)), type = 2)
        let sorted = independent(&[(1.0, 0.2), (2.0, 0.1), (4.0, 0.1), (7.0, 0.4)]);
        assert_eq!([0.25, 0.5, 0.75].map(|p| quantile(&sorted, p).unwrap()), [1.5, 5.5, 7.0]);
    }

    #[test]
    fn effective_sizes_match_derivations_by_hand() {
        // p = 1/2, and the variance is (4² + 4 × 1²) / 4 / 8² = 5/64.
        let mut rows = independent(&[(1, 4.0), (0, 1.0), (0, 1.0), (0, 1.0), (0, 1.0)]);
        assert_close(effective_size(&rows).unwrap(), 3.2, 1e-12);
        // Without an event it is 8² / 20.
        rows[0].value = 0;
        assert_close(effective_size(&rows).unwrap(), 3.2, 1e-12);
        assert_eq!(effective_size(&rows[1..]), None);
    }
}
