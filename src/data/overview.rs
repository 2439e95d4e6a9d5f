//! Counts of the rows that a study uses, which are all that its report needs of them.

pub mod activity;
mod calendar;
pub mod groups;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use calendar::{FIRST_YEAR, YEARS, YearPositions};
use rayon::prelude::*;

use super::{Column, Events, Store};
use crate::base::count::Count;
use crate::base::day::Day;

pub struct Overview {
    pub people: u64,
    pub has_open_periods: bool,
    /// For `birth` and then each column of people, those who have a value.
    pub known: Vec<(String, u64)>,
    pub systems: BTreeMap<String, SystemOverview>,
    /// For some categories, the people with each level.
    pub levels: BTreeMap<String, BTreeMap<String, u64>>,
    /// A hash of the rows, whatever their order.
    pub digest: String,
}

#[derive(Clone)]
pub struct SystemOverview {
    pub total: Count,
    pub undated: Count,
    pub years: Vec<YearOverview>,
    /// For each column, the events without a value and those with one.
    pub known: BTreeMap<String, [Count; 2]>,
}

#[derive(Clone, Copy, Default)]
pub struct YearOverview {
    pub count: Count,
    /// The people whose first and whose last dated event of the system lie in it.
    pub first_seen: u64,
    pub last_seen: u64,
}

impl Default for SystemOverview {
    fn default() -> Self {
        let (total, undated, known) = Default::default();
        SystemOverview { total, undated, years: vec![YearOverview::default(); YEARS], known }
    }
}

impl SystemOverview {
    fn add(&mut self, other: &SystemOverview) {
        self.total += other.total;
        self.undated += other.undated;
        for (year, other) in self.years.iter_mut().zip(&other.years) {
            year.count += other.count;
            year.first_seen += other.first_seen;
            year.last_seen += other.last_seen;
        }
    }
}

impl Store {
    pub fn overview(&self, categories: &BTreeSet<&str>) -> Overview {
        let people = &self.people;
        let births = ("birth".to_owned(), people.birth.iter().flatten().count() as u64);
        let columns =
            people.columns.iter().map(|(name, column)| (name.clone(), column.count_known() as u64));
        let (known, (systems, digest)) = rayon::join(
            || [births].into_iter().chain(columns).collect(),
            || rayon::join(|| self.systems(), || self.digest()),
        );
        Overview {
            people: people.count() as u64,
            has_open_periods: people.periods.iter().any(|period| period.end == Day::MAX),
            known,
            systems,
            levels: categories.iter().map(|name| (name.to_string(), self.levels(name))).collect(),
            digest,
        }
    }

    fn systems(&self) -> BTreeMap<String, SystemOverview> {
        let (names, system_of) = self.systems_of_codes();
        let mut systems = self.by_system(names.len(), &system_of);
        for (name, column) in &self.events.columns {
            let counts = self.tally(2 * names.len(), |row| {
                let system = system_of[self.events.code[row] as usize];
                Some(2 * system + usize::from(column.is_known(row)))
            });
            for (system, counts) in systems.iter_mut().zip(counts.as_chunks().0) {
                system.known.insert(name.clone(), *counts);
            }
        }
        names.into_iter().cloned().zip(systems).collect()
    }

    /// The systems that have events, in order, and the position there of each code's.
    pub fn systems_of_codes(&self) -> (Vec<&String>, Vec<usize>) {
        let codes = &self.inventory.codes;
        let names = Vec::from_iter(BTreeSet::from_iter(codes.iter().map(|code| &code.system)));
        let positions = codes.iter().map(|code| names.partition_point(|name| **name < code.system));
        let positions = positions.collect();
        (names, positions)
    }

    fn levels(&self, name: &str) -> BTreeMap<String, u64> {
        let column = self.people.columns.get(name).or(self.events.columns.get(name));
        let Some(Column::Categories { levels, values }) = column else { return BTreeMap::new() };
        let mut people = vec![0; levels.len() + 1];
        if self.people.columns.contains_key(name) {
            values.iter().for_each(|value| people[*value as usize] += 1);
        } else {
            let counts = self.tally(people.len(), |row| Some(values[row] as usize));
            people = counts.iter().map(|count| count.people).collect();
        }
        levels.iter().cloned().zip(people.into_iter().skip(1)).collect()
    }

    fn by_system(&self, count: usize, system_of: &[usize]) -> Vec<SystemOverview> {
        let years = YearPositions::default();
        let blank = || vec![SystemOverview::default(); count];
        let parts = self.parts_of_people().fold(blank, |mut part, people| {
            count_years(&self.events, people, system_of, &years, &mut part);
            part
        });
        let mut systems = blank();
        for part in parts.collect::<Vec<_>>() {
            systems.iter_mut().zip(&part).for_each(|(sum, other)| sum.add(other));
        }
        for system in &mut systems {
            let dated: u64 = system.years.iter().map(|year| year.count.rows).sum();
            system.total.rows = system.undated.rows + dated;
        }
        systems
    }
}

/// Adds some people's events to their systems. A person's events come in order of day, so a person
/// is new to a year just when it differs from that of their latest event in the system.
#[inline]
fn count_years(
    events: &Events,
    people: Range<usize>,
    system_of: &[usize],
    years: &YearPositions,
    systems: &mut [SystemOverview],
) {
    const UNDATED: usize = YEARS;
    const NONE_YET: usize = usize::MAX;
    let days = events.day.as_slice();
    let codes = events.code.as_slice();
    let mut latest = vec![NONE_YET; systems.len()];
    let mut systems_met = Vec::new();
    for person in events.owners_among(people) {
        for row in events.rows_of(person) {
            let at = system_of[codes[row] as usize];
            let now = days[row].map_or(UNDATED, |day| years.of(day));
            let before = std::mem::replace(&mut latest[at], now);
            let system = &mut systems[at];
            if before >= UNDATED {
                systems_met.extend((before > UNDATED).then_some(at));
                system.years.get_mut(now).into_iter().for_each(|year| year.first_seen += 1);
            }
            let count =
                system.years.get_mut(now).map_or(&mut system.undated, |year| &mut year.count);
            *count += Count { rows: 1, people: u64::from(before != now) };
        }
        for at in systems_met.drain(..) {
            let last = std::mem::replace(&mut latest[at], NONE_YET);
            systems[at].total.people += 1;
            systems[at].years.get_mut(last).into_iter().for_each(|year| year.last_seen += 1);
        }
    }
}
