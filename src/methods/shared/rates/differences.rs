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
    /// Those who go on to the next stratum within the period, and all the days that they miss here.
    moving: u32,
    days_moved: i64,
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

    /// A stratum's cell in the period that has this day, and that period's first and last day.
    /// `of_periods` has the row's group in each period.
    #[inline(always)]
    fn cell(&mut self, of_periods: &[u32], stratum: usize, day: i32) -> (&mut SpanEnds, [i32; 2]) {
        let period = self.groups.periods.holding(day);
        let cell = &mut self.cells[of_periods[period] as usize * self.strata + stratum];
        (cell, self.groups.periods.days(period))
    }

    #[inline(always)]
    pub fn start(&mut self, of_periods: &[u32], stratum: usize, first: i32) {
        let (cell, [opens, _]) = self.cell(of_periods, stratum, first);
        cell.starting += 1;
        cell.days_missed += i64::from(first - opens);
    }

    #[inline(always)]
    pub fn end(&mut self, of_periods: &[u32], stratum: usize, last: i32) {
        let (cell, [_, closes]) = self.cell(of_periods, stratum, last);
        cell.ending += 1;
        cell.days_missed += i64::from(closes - last);
    }

    /// An end, and on the day after a start in the next stratum.
    #[inline(always)]
    pub fn move_up(&mut self, of_periods: &[u32], stratum: usize, last: i32) {
        let (cell, [_, closes]) = self.cell(of_periods, stratum, last);
        if last < closes {
            cell.moving += 1;
            cell.days_moved += i64::from(closes - last);
        } else {
            cell.ending += 1;
            self.start(of_periods, stratum + 1, last + 1);
        }
    }

    /// For all of a row's days, whatever their strata. Gives the period of the last.
    #[inline(always)]
    pub fn add_row(&mut self, of_periods: &[u32], person: u32, [first, last]: [i32; 2]) -> usize {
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
        end
    }

    /// Adds the rows of other people.
    pub fn merge(&mut self, other: &PeriodDifferences) {
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.starting += other.starting;
            cell.ending += other.ending;
            cell.days_missed += other.days_missed;
            cell.moving += other.moving;
            cell.days_moved += other.days_moved;
        }
        for (ends, other) in self.rows.iter_mut().zip(&other.rows) {
            ends.starting.merge(&other.starting);
            ends.ending.merge(&other.ending);
            ends.squares_missed += other.squares_missed;
        }
    }

    /// Adds each period's people and days to the cells and counts of other people, and the people
    /// of each stratum to the cells of `all`.
    pub fn add_to(
        mut self,
        (cells, all): (&mut [StratumCell], &mut [StratumCell]),
        counts: &mut [RateCounts],
    ) {
        for series in 0..self.groups.series.groups.len() {
            let mut in_strata = vec![0; self.strata];
            let mut present = Members::from_iter([]);
            for (period, group) in self.groups.of_series(series) {
                let [opens, closes] = self.groups.periods.days(period);
                let length = i64::from(closes - opens + 1);
                let places = group * self.strata..(group + 1) * self.strata;
                write_out_moves(&mut self.cells[places.clone()], length);
                for (cell, ends) in all.iter_mut().zip(&self.cells[places.clone()]) {
                    cell.people += ends.starting;
                }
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

/// Makes an end and a start of each move, among the strata of a period of this length.
fn write_out_moves(cells: &mut [SpanEnds], length: i64) {
    for stratum in 1..cells.len() {
        let SpanEnds { moving, days_moved, .. } = cells[stratum - 1];
        cells[stratum - 1].ending += moving;
        cells[stratum - 1].days_missed += days_moved;
        cells[stratum].starting += moving;
        cells[stratum].days_missed += i64::from(moving) * length - days_moved;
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
