//! Cuts each row's time at birthdays and at the ends of periods, as R's `pyears` does. No piece is kept.

use rayon::prelude::*;

use super::groups::RateGroups;
use super::periods::DaysOfRows;
use super::settings::STANDARDISE;
use super::strata::Strata;
use crate::base::day::DAYS_A_YEAR;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::Dependence;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;

/// Rows are added up in at most so many runs, whatever the number of threads.
const MOST_RUNS: usize = 16;
const LEAST_RUN: usize = 1 << 15;
const MOST_CELLS: usize = 500_000;

/// The rows of an analysis, with their groups.
#[derive(Clone, Copy)]
pub struct GroupedRows<'a> {
    pub input: &'a Input<'a>,
    pub rows: &'a AnalysisRows,
    pub groups: &'a RateGroups<'a>,
    pub dependence: &'a Dependence,
}

impl GroupedRows<'_> {
    /// Otherwise each entry is a time of 1.
    pub fn has_person_time(&self) -> bool {
        self.input.analysis.method.cuts_follow_up()
    }
}

pub(super) struct Lexis<'a> {
    pub of: GroupedRows<'a>,
    pub strata: Strata<'a>,
    pub days: DaysOfRows<'a>,
    /// The last day of each of the strata's bands of years.
    year_ends: Vec<i32>,
}

/// A row's days in one group and stratum.
#[derive(Clone, Copy)]
pub(super) struct LexisPiece {
    pub group: usize,
    pub stratum: usize,
    pub days: f64,
    pub is_event: bool,
}

impl<'a> Lexis<'a> {
    pub fn new(of: GroupedRows<'a>, strata: Strata<'a>) -> Result<Self, Diagnostic> {
        let GroupedRows { input, groups, .. } = of;
        if (groups.groups.len() + 1) * strata.count() > MOST_CELLS {
            let help = "use fewer groups, or fewer strata";
            return Err(input.past_limit(STANDARDISE.name, "strata of groups", MOST_CELLS, help));
        }
        let days = DaysOfRows::new(input, of.has_person_time());
        Ok(Lexis { year_ends: strata.year_ends(), of, strata, days })
    }

    /// The least age on any day that counts.
    pub fn youngest_age(&self) -> i32 {
        self.of.rows.used.iter().fold(150, |mut age, row| {
            let [first, _] = self.days.of(*row);
            let birthday = self.strata.birthday(*row, self.days.index(*row));
            while age > 0 && first < birthday.day_of_age(age) {
                age -= 1;
            }
            age
        })
    }

    /// How many of a piece's days make a unit of time.
    pub fn unit_of_time(&self) -> f64 {
        if self.of.has_person_time() { DAYS_A_YEAR } else { 1.0 }
    }

    /// `position` is among the rows in use.
    #[inline]
    pub fn weight(&self, position: usize) -> f64 {
        self.of.dependence.weights.as_ref().map_or(1.0, |weights| weights[position])
    }

    /// Gives a row's days in each band of years, with the stratum of the first age band there.
    #[inline(always)]
    pub fn for_each_year_band(&self, row: usize, mut visit: impl FnMut(usize, [i32; 2])) {
        let Lexis { strata, days, year_ends, .. } = self;
        let [mut day, last] = days.of(row);
        let mut band = year_ends.partition_point(|end| *end < day);
        while day <= last {
            let end = last.min(year_ends[band]);
            visit(strata.first_of_row(row) + band * strata.age_bands(), [day, end]);
            day = end + 1;
            band += 1;
        }
    }

    /// Gives each stratum that a row passes through, with its first and last day there.
    #[inline(always)]
    fn for_each_span(&self, row: usize, mut visit: impl FnMut(usize, [i32; 2])) {
        let birthday = self.strata.birthday(row, self.days.index(row));
        self.for_each_year_band(
            row,
            #[inline(always)]
            |first_stratum, [mut day, last]| {
                let mut band = self.strata.age_band(birthday, day);
                while day <= last {
                    let end = last.min(self.strata.last_day_in(band, birthday));
                    visit(first_stratum + band, [day, end]);
                    day = end + 1;
                    band += 1;
                }
            },
        );
    }

    #[inline(always)]
    pub fn for_each_piece(&self, row: usize, mut visit: impl FnMut(LexisPiece)) {
        let GroupedRows { rows, groups, .. } = self.of;
        let of_periods = groups.of_row(row);
        let is_cut = groups.cuts_follow_up();
        let index = self.days.index(row);
        let event_day = (rows.case_of(row) == Some(true)).then_some(self.days.of(row)[1]);
        self.for_each_span(
            row,
            #[inline(always)]
            |stratum, [mut day, last]| {
                let mut period = groups.periods.holding(if is_cut { day } else { index });
                while day <= last {
                    let end = if is_cut { last.min(groups.periods.days(period)[1]) } else { last };
                    visit(LexisPiece {
                        group: of_periods[period] as usize,
                        stratum,
                        days: f64::from(end - day + 1),
                        is_event: event_day == Some(end),
                    });
                    day = end + 1;
                    period += 1;
                }
            },
        );
    }

    /// Gives `fold` runs of positions among the rows in use, in which those of a `unit` stand together.
    pub fn in_runs<T: Send>(
        &self,
        unit_of: impl Fn(usize) -> u32 + Sync,
        fold: impl Fn(&[u32]) -> T + Sync + Send,
    ) -> Vec<T> {
        let unit = |position: &u32| unit_of(*position as usize);
        let mut order: Vec<u32> = (0..self.of.rows.used.len() as u32).into_par_iter().collect();
        if order.par_array_windows().filter(|[one, next]| unit(one) > unit(next)).count() > 0 {
            order.par_sort_by_key(unit);
        }
        let length = order.len().div_ceil(MOST_RUNS).max(LEAST_RUN);
        let mut runs = Vec::new();
        let mut rest = &order[..];
        while !rest.is_empty() {
            let last = unit(&rest[length.min(rest.len()) - 1]);
            let (run, later) = rest.split_at(rest.partition_point(|at| unit(at) <= last));
            runs.push(run);
            rest = later;
        }
        runs.into_par_iter().map(fold).collect()
    }
}
