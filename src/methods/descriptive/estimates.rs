//! What Table 1 says of one variable, with weights or without.

use super::design::Design;
use crate::methods::shared::groups::Groups;
use crate::stats::weighted::{self, Observation, Untestable};
use crate::stats::{Test, contingency, ranks, summary};

/// How the known groups differ.
pub(super) struct Comparison {
    pub test: Result<Test, Untestable>,
    pub smd: Option<f64>,
}

/// The mean, the standard deviation, the median, and the first and third quartiles.
pub(super) type Summary = [Option<f64>; 5];

fn summarise(
    mean: Option<f64>,
    variance: Option<f64>,
    quantile: impl Fn(f64) -> Option<f64>,
) -> Summary {
    [mean, variance.map(f64::sqrt), quantile(0.5), quantile(0.25), quantile(0.75)]
}

/// Of the columns, those of the known groups that have a value.
fn compared<'a, T>(groups: &'a Groups, columns: &'a [Vec<T>]) -> Vec<&'a [T]> {
    groups.known(&columns[1..]).map(Vec::as_slice).filter(|column| !column.is_empty()).collect()
}

/// `columns` has the known values of all rows and then of each group, sorted.
pub(super) fn of_numbers(
    groups: &Groups,
    design: Option<&Design>,
    numbers: &[Option<f64>],
    columns: &[Vec<f64>],
) -> (Vec<Summary>, Comparison) {
    let unweighted = columns.iter().map(|sorted| {
        summarise(summary::mean(sorted), summary::variance(sorted), |probability| {
            summary::quantile(sorted, probability)
        })
    });
    let Some(design) = design else {
        let samples = compared(groups, columns);
        let moments =
            samples.iter().map(|sample| summary::mean(sample).zip(summary::variance(sample)));
        let comparison = Comparison {
            test: ranks::compare(&samples).ok_or(Untestable::NothingToCompare),
            smd: summary::smd_of_moments(moments),
        };
        return (unweighted.collect(), comparison);
    };
    let mut columns = design.columns(groups, |row| numbers[row]);
    for column in &mut columns {
        column.sort_by(|one, other| one.value.total_cmp(&other.value));
    }
    let summaries = columns.iter().map(|sorted| {
        summarise(weighted::mean(sorted), weighted::variance(sorted), |probability| {
            weighted::quantile(sorted, probability)
        })
    });
    let samples = compared(groups, &columns);
    let moments =
        samples.iter().map(|sample| weighted::mean(sample).zip(weighted::variance(sample)));
    let comparison = Comparison {
        test: weighted::compare_numbers(&samples),
        smd: summary::smd_of_moments(moments),
    };
    (if design.is_weighted() { summaries.collect() } else { unweighted.collect() }, comparison)
}

/// `by_group` has each group's count of each level.
pub(super) fn of_levels(groups: &Groups, by_group: &[Vec<u64>], seed: u64) -> Comparison {
    let occupied = groups.known(by_group).filter(|counts| counts.iter().any(|count| *count > 0));
    let table = Vec::from_iter(occupied.cloned());
    let totals = table.iter().map(|counts| counts.iter().map(|count| *count as f64).collect());
    Comparison {
        test: contingency::compare(&table, seed).ok_or(Untestable::NothingToCompare),
        smd: summary::smd_of_levels(&Vec::from_iter(totals)),
    }
}

pub(super) fn of_weighted_levels(
    groups: &Groups,
    columns: &[Vec<Observation<usize>>],
    levels: usize,
) -> Comparison {
    let samples = compared(groups, columns);
    let totals = samples.iter().map(|sample| weighted::totals(sample, levels));
    Comparison {
        test: weighted::compare_levels(&samples),
        smd: summary::smd_of_levels(&Vec::from_iter(totals)),
    }
}
