//! Counts of the rows that a study uses, which are all that its report needs of them.

pub mod activity;
pub mod groups;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::{Column, Store};
use crate::base::count::Count;
use crate::base::day::Day;

pub const FIRST_YEAR: i32 = 1850;
/// Years outside of these are placeholders or slips, and count with the nearest.
pub const YEARS: usize = 400;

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
    pub years: Vec<Year>,
    /// For each column, the events without a value and those with one.
    pub known: BTreeMap<String, [Count; 2]>,
}

#[derive(Clone, Copy, Default)]
pub struct Year {
    pub count: Count,
    /// The people whose first and whose last dated event of the system lie in it.
    pub first_seen: u64,
    pub last_seen: u64,
}

/// The position of each day's year among the [`YEARS`].
pub struct YearPositions {
    first_day: Day,
    of_days: Vec<u16>,
}

impl Default for YearPositions {
    fn default() -> Self {
        let first_day = Day::from_parts(FIRST_YEAR, 1, 1).unwrap_or(Day::MIN);
        let mut of_days = Vec::new();
        for year in 0..YEARS as i32 {
            let days = first_day.plus_months(12 * (year + 1)).days_since(first_day);
            of_days.resize(days as usize, year as u16);
        }
        YearPositions { first_day, of_days }
    }
}

impl YearPositions {
    #[inline]
    pub fn of(&self, day: Day) -> usize {
        let days = day.days_since(self.first_day).max(0) as usize;
        usize::from(self.of_days[days.min(self.of_days.len() - 1)])
    }
}

impl Default for SystemOverview {
    fn default() -> Self {
        let (total, undated, known) = Default::default();
        SystemOverview { total, undated, years: vec![Year::default(); YEARS], known }
    }
}

impl SystemOverview {
    fn add(&mut self, other: &SystemOverview) {
        self.total += other.total;
        self.undated += other.undated;
        for (own, other) in self.years.iter_mut().zip(&other.years) {
            own.count += other.count;
            own.first_seen += other.first_seen;
            own.last_seen += other.last_seen;
        }
    }
}

impl Store {
    pub fn overview(&self, categories: &BTreeSet<&str>) -> Overview {
        let people = &self.people;
        let having = |column: &Column| {
            (0..people.count()).filter(|person| column.is_known(*person)).count() as u64
        };
        let births = ("birth".to_owned(), people.birth.iter().flatten().count() as u64);
        Overview {
            people: people.count() as u64,
            has_open_periods: people.periods.iter().any(|period| period.end == Day::MAX),
            known: [births]
                .into_iter()
                .chain(people.columns.iter().map(|(name, own)| (name.clone(), having(own))))
                .collect(),
            systems: self.systems(),
            levels: categories.iter().map(|name| (name.to_string(), self.levels(name))).collect(),
            digest: self.digest(),
        }
    }

    fn systems(&self) -> BTreeMap<String, SystemOverview> {
        let (names, system_of) = self.systems_of_codes();
        let mut systems = self.by_system(names.len(), &system_of);
        for (name, column) in &self.events.columns {
            let class = |row: usize| {
                Some(
                    2 * system_of[self.events.code[row] as usize]
                        + usize::from(column.is_known(row)),
                )
            };
            for (system, counts) in
                systems.iter_mut().zip(self.tally(2 * names.len(), class).as_chunks().0)
            {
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
            people = self
                .tally(people.len(), |row| Some(values[row] as usize))
                .iter()
                .map(|own| own.people)
                .collect();
        }
        levels.iter().cloned().zip(people.into_iter().skip(1)).collect()
    }

    /// A person's events come in order of day, so each one's year in a system never falls.
    fn by_system(&self, count: usize, system_of: &[usize]) -> Vec<SystemOverview> {
        const UNDATED: usize = YEARS;
        let calendar = YearPositions::default();
        let place = |day: Day| calendar.of(day);
        let (blank, events) = (|| vec![SystemOverview::default(); count], &self.events);
        let (days, codes) = (events.day.as_slice(), events.code.as_slice());
        let add_people = |mut systems: Vec<SystemOverview>, people: std::ops::Range<usize>| {
            // The place of the person's latest event in each system, and the systems that have one.
            let (mut latest, mut met) = (vec![usize::MAX; count], Vec::new());
            for person in people {
                for row in events.rows_of(person) {
                    let (system, now) =
                        (system_of[codes[row] as usize], days[row].map_or(UNDATED, place));
                    let (own, before) =
                        (&mut systems[system], std::mem::replace(&mut latest[system], now));
                    if before >= UNDATED {
                        met.extend((before > UNDATED).then_some(system));
                        own.years.get_mut(now).into_iter().for_each(|year| year.first_seen += 1);
                    }
                    let count =
                        own.years.get_mut(now).map_or(&mut own.undated, |year| &mut year.count);
                    *count += Count { rows: 1, people: u64::from(before != now) };
                }
                for system in met.drain(..) {
                    let (own, last) =
                        (&mut systems[system], std::mem::replace(&mut latest[system], usize::MAX));
                    own.total.people += 1;
                    own.years.get_mut(last).into_iter().for_each(|year| year.last_seen += 1);
                }
            }
            systems
        };
        let mut systems = blank();
        for part in self.parts_of_people().fold(blank, add_people).collect::<Vec<_>>() {
            systems.iter_mut().zip(&part).for_each(|(own, other)| own.add(other));
        }
        for own in &mut systems {
            own.total.rows =
                own.undated.rows + own.years.iter().map(|year| year.count.rows).sum::<u64>();
        }
        systems
    }
}
