//! The entries of a cohort or a sample, among a batch of people.

use std::ops::Range;

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::plan::Cohort;

/// By person, then by index date.
#[derive(Clone, Default)]
pub(super) struct Entries {
    /// Each entry's person, as a row of the batch.
    pub owners: Vec<u32>,
    pub index: Vec<Option<Day>>,
    pub exit: Vec<Option<Day>>,
    /// Only for the entries of a sample.
    pub is_case: Vec<bool>,
}

impl Entries {
    /// The sample's entries of one stacked cohort, among a batch of people.
    pub fn sampled(sample: &Sample, stacked: usize, people: &Range<usize>) -> Entries {
        let [start, end] = [people.start, people.end].map(|person| {
            sample.entries.partition_point(|entry| {
                (entry.cohort, entry.person) < (stacked as u32, person as u32)
            })
        });
        let drawn = &sample.entries[start..end];
        Entries {
            owners: drawn.iter().map(|entry| entry.person - people.start as u32).collect(),
            index: drawn.iter().map(|entry| entry.index).collect(),
            exit: drawn.iter().map(|entry| entry.exit).collect(),
            is_case: drawn.iter().map(|entry| entry.is_case).collect(),
        }
    }

    /// One for each of so many people, without dates.
    pub fn everyone(people: usize) -> Entries {
        let owners = (0..people as u32).collect();
        Entries { owners, index: vec![None; people], exit: vec![None; people], is_case: Vec::new() }
    }

    pub fn with_capacity(entries: usize) -> Entries {
        Entries {
            owners: Vec::with_capacity(entries),
            index: Vec::with_capacity(entries),
            exit: Vec::with_capacity(entries),
            is_case: Vec::new(),
        }
    }

    /// Some of a cohort's entries.
    pub fn gathered(&self, rows: &[u32]) -> Entries {
        let rows = rows.iter().map(|row| *row as usize);
        Entries {
            owners: rows.clone().map(|row| self.owners[row]).collect(),
            index: rows.clone().map(|row| self.index[row]).collect(),
            exit: rows.map(|row| self.exit[row]).collect(),
            is_case: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, from: &Entries, row: usize, index: Option<Day>) {
        self.owners.push(from.owners[row]);
        self.index.push(index);
        self.exit.push(from.exit[row]);
    }
}

/// A window up to a missing `exit` would be empty, and pass for "no event".
pub(super) fn require_exits<'e>(
    cohort: &Cohort,
    mut exits: impl Iterator<Item = &'e Option<Day>>,
) -> Result<(), Diagnostic> {
    if exits.all(Option::is_some) { Ok(()) } else { Err(without_exits(cohort)) }
}

pub fn without_exits(cohort: &Cohort) -> Diagnostic {
    let error = Diagnostic::error(format!("for some entries of `{}`, follow-up has no end", cohort.naming.name))
        .note("they are alive, no `until:` date is known for them, and no observation period of theirs has an end")
        .help("add a fixed date to `until:`, or set `data_end` in the data file");
    cohort.span.into_iter().fold(error, Diagnostic::at)
}
