//! What became of every row.

use std::collections::BTreeSet;

use super::cell::Remarks;
use super::mapping::{CategoryMap, EventsMap, SystemOrigin};
use crate::base::count::Count;
use crate::base::row_outcome::OUTCOMES;
pub use crate::base::row_outcome::RowOutcome;

/// Enough distinct people to tell whether what is known of them must be masked.
#[derive(Debug, Clone, Default)]
pub struct Headcount {
    /// Sorted.
    people: Vec<u64>,
    /// People are no longer collected once there are this many.
    enough: u64,
}

impl Headcount {
    pub(super) fn new(min_cell: u64) -> Self {
        Headcount { people: Vec::new(), enough: min_cell }
    }

    /// Where another engine has counted. Merged, such stand for the same people, and so never for too many.
    pub fn of(people: u64, min_cell: u64) -> Self {
        Headcount { people: (0..people.min(min_cell)).collect(), enough: min_cell }
    }

    /// The number of distinct people, counted no further than `min_cell`.
    pub fn people(&self) -> u64 {
        self.enough.min(self.people.len() as u64)
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.people.len() as u64 >= self.enough
    }

    #[inline]
    pub(super) fn add(&mut self, person: impl FnOnce() -> u64) {
        if !self.is_full() {
            let person = person();
            if let Err(place) = self.people.binary_search(&person) {
                self.people.insert(place, person);
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Headcount) {
        self.enough = self.enough.max(other.enough);
        other.people.iter().for_each(|person| self.add(|| *person));
    }
}

/// A number of rows, and their people.
#[derive(Debug, Clone, Default)]
pub struct RowTally {
    pub rows: u64,
    headcount: Headcount,
}

impl RowTally {
    pub(super) fn new(min_cell: u64) -> Self {
        RowTally { rows: 0, headcount: Headcount::new(min_cell) }
    }

    pub fn people(&self) -> u64 {
        self.headcount.people()
    }

    #[inline]
    pub(super) fn add(&mut self, person: impl FnOnce() -> u64) {
        self.rows += 1;
        self.headcount.add(person);
    }

    pub fn merge(&mut self, other: &RowTally) {
        self.rows += other.rows;
        self.headcount.merge(&other.headcount);
    }
}

/// Why a row of `[people]` is superseded, in the order in which the rules apply.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CaseRemoval {
    EarlierVersion,
    Withdrawn,
    Duplicate,
}

/// The rows of one table of the mapping.
#[derive(Debug, Clone)]
pub struct Account {
    /// Its files' names.
    pub title: String,
    /// What it holds: "people", "observation", or the system of its events.
    pub holds: String,
    /// Whether its rows are meant to have dates.
    pub is_dated: bool,
    /// Whether it has a `where` that no row passes.
    pub is_filtered_out: bool,
    /// Whether it is usual for such a table to have no rows.
    pub may_be_empty: bool,
    /// Whether its rows are no events, but add columns to some.
    pub is_of_details: bool,
    /// The superseded rows of `[people]`, by each of the mapping's rules.
    pub removed_cases: Vec<(CaseRemoval, RowTally)>,
    /// The dates, by their names in a study, of which a partial one was filled in. Only the
    /// built-in engine tells them apart.
    pub filled_dates: Option<BTreeSet<String>>,
    tallies: [RowTally; OUTCOMES],
}

impl EventsMap {
    /// With nothing counted yet.
    pub fn account(&self) -> Account {
        let holds = match &self.system {
            SystemOrigin::Named(CategoryMap::Fixed(system)) => system,
            SystemOrigin::Named(_) => "events",
            _ => "translated codes",
        };
        let account = Account::new(self.source.title(), holds, self.date.is_some(), 0);
        Account { may_be_empty: self.is_on_demand && self.notes.is_none(), ..account }
    }
}

impl Account {
    pub fn new(title: String, holds: &str, is_dated: bool, min_cell: u64) -> Self {
        let tallies = std::array::from_fn(|_| RowTally::new(min_cell));
        Account {
            title,
            holds: holds.to_owned(),
            is_dated,
            is_filtered_out: false,
            may_be_empty: false,
            is_of_details: false,
            removed_cases: Vec::new(),
            filled_dates: None,
            tallies,
        }
    }

    pub(super) fn counting_to(self, min_cell: u64) -> Self {
        Account { tallies: std::array::from_fn(|_| RowTally::new(min_cell)), ..self }
    }

    /// What another engine has counted.
    pub fn enter(&mut self, outcome: RowOutcome, count: Count, min_cell: u64) {
        self.tallies[outcome as usize] =
            RowTally { rows: count.rows, headcount: Headcount::of(count.people, min_cell) };
    }

    pub fn of(&self, outcome: RowOutcome) -> &RowTally {
        &self.tallies[outcome as usize]
    }

    /// Whether a partial date of this name was filled in, as far as is known.
    pub fn may_have_filled(&self, date: &str) -> bool {
        self.of(RowOutcome::PartialDate).rows > 0
            && self.filled_dates.as_ref().is_none_or(|names| names.contains(date))
    }

    pub fn total(&self) -> RowTally {
        let mut total = RowTally::default();
        RowOutcome::DISPOSITIONS.into_iter().for_each(|outcome| total.merge(self.of(outcome)));
        total
    }

    #[inline]
    pub(super) fn add(&mut self, outcome: RowOutcome, person: impl FnOnce() -> u64) {
        self.tallies[outcome as usize].add(person);
    }

    /// Adds so many rows. `person` is asked for those of the first positions, until there are enough.
    pub(super) fn add_each(
        &mut self,
        outcome: RowOutcome,
        rows: usize,
        person: impl Fn(usize) -> u64,
    ) {
        let RowTally { rows: total, headcount } = &mut self.tallies[outcome as usize];
        *total += rows as u64;
        for at in 0..rows {
            if headcount.is_full() {
                break;
            }
            headcount.add(|| person(at));
        }
    }

    #[inline]
    pub(super) fn add_remarks(&mut self, remarks: Remarks, person: impl Fn() -> u64) {
        for (outcome, applies) in [
            (RowOutcome::PartialDate, remarks.has_partial_date),
            (RowOutcome::EarlyEnd, remarks.has_early_end),
            (RowOutcome::BadCell, remarks.has_bad_cell),
            (RowOutcome::Unjoined, remarks.is_unjoined),
        ] {
            if applies {
                self.add(outcome, &person);
            }
        }
    }

    /// Whether more rows can be added without knowing whose they are.
    pub(super) fn has_enough_people(&self, outcome: RowOutcome) -> bool {
        self.of(outcome).headcount.is_full()
    }

    pub(super) fn add_rows(&mut self, outcome: RowOutcome, rows: u64) {
        debug_assert!(rows == 0 || self.has_enough_people(outcome));
        self.tallies[outcome as usize].rows += rows;
    }

    pub(super) fn merge(&mut self, other: &Account) {
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(tally, other)| tally.merge(other));
    }
}
