//! Adds up follow-up by period without visiting the periods that a person passes through whole.
//!
//! A span of days is noted only in its first and its last period, with the days of those that it
//! misses. The people in a period are then those who have started by it, less those who ended before.

use super::cell::{RateCounts, StratumCell};
use super::groups::RateGroups;
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::totals::PersonTotal;

/// For unweighted people with one row each, where no group has several periods.
pub(super) struct PeriodDifferences<'a> {
    groups: &'a RateGroups<'a>,
    strata: usize,
    /// For each stratum of each group.
    cells: Vec<SpanEnds>,
    /// For each group.
    rows: Vec<RowEnds>,
}

#[derive(Clone, Copy, Default)]
struct SpanEnds {
    starting: u32,
    ending: u32,
    days_missed: i64,
}

#[derive(Clone, Default)]
struct RowEnds {
    starting: MemberCounter,
    ending: MemberCounter,
    /// Σ (the period's days² − the person's days in it²).
    squares_missed: i64,
}

impl<'a> PeriodDifferences<'a> {
    pub fn new(groups: &'a RateGroups<'a>, strata: usize) -> Self {
        let count = groups.groups.len();
        let cells = vec![SpanEnds::default(); count * strata];
        PeriodDifferences { groups, strata, cells, rows: vec![RowEnds::default(); count] }
    }

    /// `of_periods` has the row's group in each period, and `start` is the period of the span's first
    /// day. Gives that of the day after its last.
    #[inline(always)]
    pub fn add_span(
        &mut self,
        of_periods: &[u32],
        stratum: usize,
        start: usize,
        [first, last]: [i32; 2],
    ) -> usize {
        let periods = &self.groups.periods;
        let cell = &mut self.cells[of_periods[start] as usize * self.strata + stratum];
        cell.starting += 1;
        cell.days_missed += i64::from(first - periods.days(start)[0]);
        let end = periods.holding(last);
        let days_missed = periods.days(end)[1] - last;
        let cell = &mut self.cells[of_periods[end] as usize * self.strata + stratum];
        cell.ending += 1;
        cell.days_missed += i64::from(days_missed);
        end + usize::from(days_missed == 0)
    }

    /// For all of a row's days, whatever their strata. Gives the periods of the first and the last.
    #[inline(always)]
    pub fn add_row(
        &mut self,
        of_periods: &[u32],
        person: u32,
        [first, last]: [i32; 2],
    ) -> [usize; 2] {
        let periods = &self.groups.periods;
        let [start, end] = [periods.holding(first), periods.holding(last)];
        let squares_missed = |period: usize| {
            let [opens, closes] = periods.days(period);
            let days = last.min(closes) - first.max(opens) + 1;
            i64::from((closes - opens + 1).pow(2) - days * days)
        };
        let ends = &mut self.rows[of_periods[start] as usize];
        ends.starting.add(person);
        ends.squares_missed += squares_missed(start);
        let ends = &mut self.rows[of_periods[end] as usize];
        ends.ending.add(person);
        ends.squares_missed += i64::from(start < end) * squares_missed(end);
        [start, end]
    }

    /// Adds the rows of other people.
    pub fn merge(&mut self, other: &PeriodDifferences) {
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.starting += other.starting;
            cell.ending += other.ending;
            cell.days_missed += other.days_missed;
        }
        for (ends, other) in self.rows.iter_mut().zip(&other.rows) {
            ends.starting.merge(&other.starting);
            ends.ending.merge(&other.ending);
            ends.squares_missed += other.squares_missed;
        }
    }

    /// Adds each period's people and days to the cells and counts of other people.
    pub fn add_to(mut self, cells: &mut [StratumCell], counts: &mut [RateCounts]) {
        for series in 0..self.groups.series.groups.len() {
            let mut in_strata = vec![0; self.strata];
            let mut present = Members::from_iter([]);
            for (period, group) in self.groups.of_series(series) {
                let [opens, closes] = self.groups.periods.days(period);
                let length = i64::from(closes - opens + 1);
                let places = group * self.strata..(group + 1) * self.strata;
                let of_group = (&self.cells[places.clone()], &mut cells[places]);
                let days = add_period(of_group, &mut in_strata, length);

                let ends = std::mem::take(&mut self.rows[group]);
                present = present.with(&ends.starting.finish());
                let squares = present.people as i64 * length * length - ends.squares_missed;
                counts[group].size = counts[group].size.with(&present);
                counts[group].days.merge(&PersonTotal::of_sums(days as f64, squares as f64));
                present = present.without(&ends.ending.finish());
            }
        }
    }
}

/// Gives the days of all strata. `present` has the people who go on in each, before and after.
fn add_period(
    (ends, cells): (&[SpanEnds], &mut [StratumCell]),
    present: &mut [u32],
    length: i64,
) -> i64 {
    let mut all_days = 0;
    for ((ends, cell), present) in ends.iter().zip(cells).zip(present) {
        let people = *present + ends.starting;
        let days = i64::from(people) * length - ends.days_missed;
        cell.people += people;
        cell.total.time += days as f64;
        cell.total.largest_weight = f64::from(cell.people.min(1));
        all_days += days;
        *present = people - ends.ending;
    }
    all_days
}
