//! Cuts each row's time at birthdays and at the ends of periods, and adds up the pieces by group and
//! stratum, as R's `pyears` does. No piece is kept.

use rayon::prelude::*;

use super::cell::StratumCell;
use super::groups::RateGroups;
use super::periods::{DaysOfRows, Periods};
use super::settings::STANDARDISE;
use super::strata::Strata;
use crate::base::day::DAYS_A_YEAR;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::{MemberCounter, Members};
use crate::base::period::CalendarPeriod;
use crate::methods::shared::dependence::Dependence;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::totals::PersonTotal;
use crate::plan::band_of;
use crate::stats::standardisation::StratumTotal;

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
    days: DaysOfRows<'a>,
    /// Where follow-up is cut at each new year only for the sake of outside rates.
    years: Option<Periods>,
    /// For each period that follow-up is cut into, what its band of years adds to a stratum's number.
    year_steps: Vec<usize>,
}

/// A row's days in one group and stratum.
#[derive(Clone, Copy)]
pub(super) struct LexisPiece {
    pub group: usize,
    pub stratum: usize,
    pub days: f64,
    pub is_event: bool,
}

#[derive(Clone, Default)]
struct GroupCounter {
    size: MemberCounter,
    events: MemberCounter,
    days: PersonTotal,
    /// Counted from 1.
    latest_entry: u32,
}

/// Unweighted.
pub struct RateCounts {
    pub size: Members,
    pub events: Members,
    pub days: PersonTotal,
}

pub(super) struct LexisTable {
    /// A row for each group, and then one for all.
    cells: Vec<StratumCell>,
    strata: usize,
    counters: Vec<GroupCounter>,
}

impl<'a> Lexis<'a> {
    pub fn new(of: GroupedRows<'a>, strata: Strata<'a>) -> Result<Self, Diagnostic> {
        let GroupedRows { input, rows, groups, .. } = of;
        if (groups.groups.len() + 1) * strata.count() > MOST_CELLS {
            let help = "use fewer groups, or fewer strata";
            return Err(input.past_limit(STANDARDISE.name, "strata of groups", MOST_CELLS, help));
        }
        let days = DaysOfRows::new(input, of.has_person_time());
        let is_cut = groups.calendar.is_some_and(|calendar| calendar.cuts_follow_up);
        let years = (!is_cut && !strata.year_cuts.is_empty())
            .then(|| Periods::covering(input, rows, days, CalendarPeriod::Year))
            .transpose()?;
        let years = years.or_else(|| (!is_cut).then(Periods::endless));
        let periods = years.as_ref().unwrap_or(&groups.periods);
        let year_steps = (0..periods.count())
            .map(|period| band_of(strata.year_cuts, periods.year(period)) * strata.age_bands());
        Ok(Lexis { year_steps: year_steps.collect(), of, strata, days, years })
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

    #[inline(always)]
    pub fn for_each_piece(&self, row: usize, mut visit: impl FnMut(LexisPiece)) {
        let Lexis { of: GroupedRows { rows, groups, .. }, strata, days, .. } = self;
        let [mut day, last] = days.of(row);
        let index = days.index(row);
        let periods = self.years.as_ref().unwrap_or(&groups.periods);
        let of_periods = groups.of_row(row);
        let at_index = self.years.as_ref().map(|_| of_periods[groups.periods.holding(index)]);
        let is_case = rows.case_of(row) == Some(true);
        let first_stratum = strata.first_of_row(row);
        let birthday = strata.birthday(row, index);
        let mut band = strata.age_band(birthday, day);
        let mut band_end = strata.last_day_in(band, birthday);
        let mut period = periods.holding(day);
        loop {
            let period_end = periods.last_day(period);
            let end = last.min(band_end).min(period_end);
            visit(LexisPiece {
                group: at_index.unwrap_or_else(|| of_periods[period]) as usize,
                stratum: first_stratum + self.year_steps[period] + band,
                days: f64::from(end - day + 1),
                is_event: is_case && end == last,
            });
            if end == last {
                return;
            }
            day = end + 1;
            period += usize::from(end == period_end);
            if end == band_end {
                band += 1;
                band_end = strata.last_day_in(band, birthday);
            }
        }
    }

    /// Gives `fold` runs of positions among the rows in use, in which those of a `unit` stand together.
    pub fn in_runs<T: Send>(
        &self,
        unit_of: impl Fn(usize) -> u32 + Sync,
        fold: impl Fn(&[u32]) -> T + Sync + Send,
    ) -> Vec<T> {
        let unit = |position: &u32| unit_of(*position as usize);
        let mut order = Vec::from_iter(0..self.of.rows.used.len() as u32);
        if !order.is_sorted_by_key(unit) {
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

    pub fn tabulate(&self) -> LexisTable {
        let GroupedRows { input, rows, groups, .. } = self.of;
        let person_of = |position: usize| input.frame.person[rows.used[position]];
        let mut table = LexisTable::new(groups.groups.len(), self.strata.count());
        self.in_runs(person_of, |run| self.tabulate_run(run)).iter().for_each(|run| table.add(run));
        let (of_groups, all) = table.cells.split_at_mut(groups.groups.len() * table.strata);
        for (at, cell) in of_groups.iter_mut().enumerate() {
            cell.total.time /= self.unit_of_time();
            all[at % table.strata].total.add(&cell.total);
        }
        table
    }

    fn tabulate_run(&self, run: &[u32]) -> LexisTable {
        let GroupedRows { input, rows, groups, .. } = self.of;
        let strata = self.strata.count();
        let mut table = LexisTable::new(groups.groups.len(), strata);
        let (cells, all) = table.cells.split_at_mut(groups.groups.len() * strata);
        let counters = &mut table.counters[..];
        for position in run.iter().map(|position| *position as usize) {
            let row = rows.used[position];
            let person = input.frame.person[row];
            let entry = input.frame.entry[row] + 1;
            let weight = self.weight(position);
            self.for_each_piece(row, |LexisPiece { group, stratum, days, is_event }| {
                let cell = &mut cells[group * strata + stratum];
                cell.count(person);
                all[stratum].count(person);
                cell.total.time += weight * days;
                if weight > cell.total.largest_weight {
                    cell.total.largest_weight = weight;
                }
                let counter = &mut counters[group];
                if std::mem::replace(&mut counter.latest_entry, entry) != entry {
                    counter.size.add(person);
                }
                counter.days.add(person, days);
                if is_event {
                    cell.total.events += weight;
                    cell.total.squared_weights += weight * weight;
                    cell.count_case(person);
                    all[stratum].count_case(person);
                    counter.events.add(person);
                }
            });
        }
        table
    }
}

impl LexisTable {
    fn new(groups: usize, strata: usize) -> LexisTable {
        let cells = vec![StratumCell::default(); (groups + 1) * strata];
        LexisTable { cells, strata, counters: vec![GroupCounter::default(); groups] }
    }

    /// The rows of other people.
    fn add(&mut self, other: &LexisTable) {
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.total.add(&other.total);
            cell.people += other.people;
            cell.cases += other.cases;
        }
        for (counter, other) in self.counters.iter_mut().zip(&other.counters) {
            counter.size.merge(&other.size);
            counter.events.merge(&other.events);
            counter.days.merge(&other.days);
        }
    }

    /// The strata of each group, and then those of all.
    pub fn rows(&self) -> impl Iterator<Item = &[StratumCell]> {
        self.cells.chunks(self.strata)
    }

    pub fn row(&self, group: usize) -> &[StratumCell] {
        &self.cells[group * self.strata..][..self.strata]
    }

    pub fn all(&self) -> &[StratumCell] {
        self.row(self.counters.len())
    }

    /// Of each group, and then of all.
    pub fn totals(&self) -> Vec<StratumTotal> {
        Vec::from_iter(self.rows().map(|cells| {
            let mut total = StratumTotal::default();
            cells.iter().for_each(|cell| total.add(&cell.total));
            total
        }))
    }

    pub fn take_counts(&mut self) -> Vec<RateCounts> {
        Vec::from_iter(self.counters.iter_mut().map(std::mem::take).map(|counter| RateCounts {
            size: counter.size.finish(),
            events: counter.events.finish(),
            days: counter.days,
        }))
    }
}
