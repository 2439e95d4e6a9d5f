//! A number's mean, quartiles and bands in each column of Table 1, and its test.

use super::columns::{ColumnCounts, DescribeColumns, GroupComparison};
use crate::base::decimal::compare;
use crate::base::numbers::Numbers;
use crate::stats::ranks;
use crate::stats::summary::{self, smd_of_moments};
use crate::stats::weighted::{self, Untestable};

/// The probabilities of the median, and of the first and third quartiles.
pub(super) const QUARTILES: [f64; 3] = [0.5, 0.25, 0.75];

pub(super) struct NumberSummary {
    /// Of those who have the usual value, and of the others.
    pub counts: Vec<ColumnCounts>,
    /// Whether at least half share one value, as in a 0/1 column. A mean then tells how many do not.
    pub has_usual_value: bool,
    /// Of all rows, without weights.
    pub sd: Option<f64>,
    pub distributions: Vec<Distribution>,
    pub bands: Option<Vec<ColumnCounts>>,
}

pub(super) struct Distribution {
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub quartiles: [Option<f64>; 3],
}

pub(super) fn summarise(
    columns: &DescribeColumns,
    numbers: &Numbers,
    cuts: Option<&[f64]>,
) -> (NumberSummary, GroupComparison) {
    let sorted = columns.sorted(numbers);
    let usual = sorted[0].chunk_by(f64::eq).find(|same| 2 * same.len() >= sorted[0].len());
    let usual = usual.map(|same| same[0]);
    let counts = columns.count(2, |row| Some(usize::from(Some(numbers.get(row)?) != usual)), None);
    let bands = cuts.map(|cuts| {
        let band_of = |row: usize| numbers.get(row).map(|number| band(number, cuts));
        columns.count(cuts.len() + 1, band_of, columns.observations(band_of).as_deref())
    });
    let (distributions, comparison) = estimate(columns, numbers, &sorted);
    let sd = summary::variance(&sorted[0]).map(f64::sqrt);
    let has_usual_value = usual.is_some();
    (NumberSummary { counts, has_usual_value, sd, distributions, bands }, comparison)
}

/// Clusters change only the test, and weights the summaries too.
fn estimate(
    columns: &DescribeColumns,
    numbers: &Numbers,
    sorted: &[Vec<f64>],
) -> (Vec<Distribution>, GroupComparison) {
    let unweighted = sorted.iter().map(|sorted| Distribution {
        mean: summary::mean(sorted),
        sd: summary::variance(sorted).map(f64::sqrt),
        quartiles: QUARTILES.map(|probability| summary::quantile(sorted, probability)),
    });
    let Some(mut observations) = columns.observations(|row| numbers.get(row)) else {
        let groups = columns.compared(sorted);
        let moments = groups.iter().map(|group| summary::mean(group).zip(summary::variance(group)));
        let test = ranks::compare(&groups).ok_or(Untestable::NothingToCompare);
        return (unweighted.collect(), GroupComparison { test, smd: smd_of_moments(moments) });
    };
    for column in &mut observations {
        column.sort_by(|one, other| one.value.total_cmp(&other.value));
    }
    let weighted = observations.iter().map(|sorted| Distribution {
        mean: weighted::mean(sorted),
        sd: weighted::variance(sorted).map(f64::sqrt),
        quartiles: QUARTILES.map(|probability| weighted::quantile(sorted, probability)),
    });
    let groups = columns.compared(&observations);
    let moments = groups.iter().map(|group| weighted::mean(group).zip(weighted::variance(group)));
    let test = weighted::compare_numbers(&groups);
    let distributions =
        if columns.is_weighted() { weighted.collect() } else { unweighted.collect() };
    (distributions, GroupComparison { test, smd: smd_of_moments(moments) })
}

fn band(number: f64, cuts: &[f64]) -> usize {
    cuts.partition_point(|cut| compare(number, *cut).is_ge())
}
