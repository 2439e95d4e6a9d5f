//! The time, events and people of each group in each stratum.

use super::cell::{RateCounts, StratumCell};
use super::differences::PeriodDifferences;
use super::lexis::{GroupedRows, Lexis, LexisPiece};
use crate::base::members::MemberCounter;
use crate::methods::shared::totals::PersonTotal;
use crate::stats::standardisation::StratumTotal;

pub(super) struct LexisTable {
    /// A row for each group, and then one for all.
    cells: Vec<StratumCell>,
    strata: usize,
    /// For each group.
    pub counts: Vec<RateCounts>,
}

#[derive(Clone, Default)]
struct GroupCounter {
    size: MemberCounter,
    events: MemberCounter,
    days: PersonTotal,
    /// Counted from 1.
    latest_entry: u32,
}

/// The sums of some people.
struct Tabulation<'a> {
    lexis: &'a Lexis<'a>,
    /// As in [`LexisTable`].
    cells: Vec<StratumCell>,
    strata: usize,
    counters: Vec<GroupCounter>,
    differences: Option<PeriodDifferences<'a>>,
}

impl LexisTable {
    pub fn new(lexis: &Lexis) -> LexisTable {
        let GroupedRows { input, rows, .. } = lexis.of;
        let person_of = |position: usize| input.frame.person[rows.used[position]];
        let runs = lexis.in_runs(person_of, |run| {
            let mut sums = Tabulation::new(lexis);
            run.chunk_by(|one, next| person_of(*one as usize) == person_of(*next as usize))
                .for_each(|positions| sums.add_person(positions));
            sums
        });
        let mut sums = Tabulation::new(lexis);
        runs.iter().for_each(|run| sums.merge(run));
        sums.finish()
    }

    /// The strata of each group, and then those of all.
    pub fn rows(&self) -> impl Iterator<Item = &[StratumCell]> {
        self.cells.chunks(self.strata)
    }

    pub fn row(&self, group: usize) -> &[StratumCell] {
        &self.cells[group * self.strata..][..self.strata]
    }

    pub fn all(&self) -> &[StratumCell] {
        self.row(self.counts.len())
    }

    /// Of each group, and then of all.
    pub fn totals(&self) -> Vec<StratumTotal> {
        Vec::from_iter(self.rows().map(|cells| {
            let mut total = StratumTotal::default();
            cells.iter().for_each(|cell| total.add(&cell.total));
            total
        }))
    }
}

impl<'a> Tabulation<'a> {
    fn new(lexis: &'a Lexis<'a>) -> Self {
        let GroupedRows { groups, dependence, .. } = lexis.of;
        let strata = lexis.strata.count();
        // Differences of weights would leave rounding error where no one is.
        let is_by_differences =
            groups.cuts_follow_up() && groups.are_of_one_period() && dependence.weights.is_none();
        Tabulation {
            lexis,
            cells: vec![StratumCell::default(); (groups.groups.len() + 1) * strata],
            strata,
            counters: vec![GroupCounter::default(); groups.groups.len()],
            differences: is_by_differences.then(|| PeriodDifferences::new(groups, strata)),
        }
    }

    /// `positions` are among the rows in use.
    #[inline(always)]
    fn add_person(&mut self, positions: &[u32]) {
        let ([only], Some(differences)) = (positions, &mut self.differences) else {
            return positions.iter().for_each(|position| self.add_pieces(*position as usize));
        };
        let GroupedRows { input, rows, groups, .. } = self.lexis.of;
        let row = rows.used[*only as usize];
        let person = input.frame.person[row];
        let of_periods = groups.of_row(row);
        let strata = &self.lexis.strata;
        let last_period = differences.add_row(of_periods, person, self.lexis.days.of(row));
        let birthday = strata.birthday(row, self.lexis.days.index(row));
        let mut last_stratum = 0;
        self.lexis.for_each_year_band(
            row,
            #[inline(always)]
            |first_stratum, [first, last]| {
                let mut band = strata.age_band(birthday, first);
                differences.start(of_periods, first_stratum + band, first);
                while let eve = strata.last_day_in(band, birthday)
                    && eve < last
                {
                    differences.move_up(of_periods, first_stratum + band, eve);
                    band += 1;
                }
                last_stratum = first_stratum + band;
                differences.end(of_periods, last_stratum, last);
            },
        );
        if rows.case_of(row) == Some(true) {
            self.add_event(of_periods[last_period] as usize, last_stratum, person, 1.0);
        }
    }

    fn add_pieces(&mut self, position: usize) {
        let lexis = self.lexis;
        let GroupedRows { input, rows, .. } = lexis.of;
        let row = rows.used[position];
        let person = input.frame.person[row];
        let entry = input.frame.entry[row] + 1;
        let weight = lexis.weight(position);
        lexis.for_each_piece(row, |LexisPiece { group, stratum, days, is_event }| {
            self.cells[self.counters.len() * self.strata + stratum].count(person);
            let cell = &mut self.cells[group * self.strata + stratum];
            cell.count(person);
            cell.total.time += weight * days;
            if weight > cell.total.largest_weight {
                cell.total.largest_weight = weight;
            }
            let counter = &mut self.counters[group];
            if std::mem::replace(&mut counter.latest_entry, entry) != entry {
                counter.size.add(person);
            }
            counter.days.add(person, days);
            if is_event {
                self.add_event(group, stratum, person, weight);
            }
        });
    }

    #[inline]
    fn add_event(&mut self, group: usize, stratum: usize, person: u32, weight: f64) {
        let cell = &mut self.cells[group * self.strata + stratum];
        cell.total.events += weight;
        cell.total.squared_weights += weight * weight;
        cell.count_case(person);
        self.cells[self.counters.len() * self.strata + stratum].count_case(person);
        self.counters[group].events.add(person);
    }

    /// Adds the rows of other people.
    fn merge(&mut self, other: &Tabulation) {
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
        if let Some((differences, other)) =
            self.differences.as_mut().zip(other.differences.as_ref())
        {
            differences.merge(other);
        }
    }

    fn finish(self) -> LexisTable {
        let Tabulation { lexis, mut cells, strata, counters, differences } = self;
        let mut counts = Vec::from_iter(counters.into_iter().map(|counter| RateCounts {
            size: counter.size.finish(),
            events: counter.events.finish(),
            days: counter.days,
        }));
        let (of_groups, all) = cells.split_at_mut(counts.len() * strata);
        if let Some(differences) = differences {
            differences.add_to((of_groups, all), &mut counts);
        }
        for (at, cell) in of_groups.iter_mut().enumerate() {
            cell.total.time /= lexis.unit_of_time();
            all[at % strata].total.add(&cell.total);
        }
        LexisTable { cells, strata, counts }
    }
}
