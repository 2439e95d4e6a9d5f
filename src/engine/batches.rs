//! Divides people into batches, each with its entries.

use std::collections::BTreeMap;
use std::ops::Range;

use super::entries::Entries;
use crate::data::Store;
use crate::plan::CohortId;

pub(super) const PEOPLE_A_BATCH: usize = 2048;
const EVENTS_A_BATCH: u32 = 1 << 16;
const LEAST_WIDE_BATCHES: usize = 16;
const MOST_JOINED: usize = 4;

/// At least one, so that data without people still gives every table.
pub(super) fn ranges(store: &Store) -> Vec<Range<usize>> {
    let offsets = &store.events.offsets;
    let people = store.people.count();
    let mut batches = Vec::new();
    let mut start = 0;
    while start < people || batches.is_empty() {
        let most = &offsets[start..people.min(start + PEOPLE_A_BATCH)];
        let end = start + most.partition_point(|offset| offset - offsets[start] < EVENTS_A_BATCH);
        batches.push(start..end);
        start = end;
    }
    batches
}

/// For work on few of the people at a time, where starting on each node would be most of the cost.
pub(super) fn wide_ranges(store: &Store) -> Vec<Range<usize>> {
    let batches = ranges(store);
    let joined = (batches.len() / LEAST_WIDE_BATCHES).clamp(1, MOST_JOINED);
    batches.chunks(joined).map(|some| some[0].start..some[some.len() - 1].end).collect()
}

pub(super) struct BatchOfEntries {
    /// Positions in the store.
    pub people: Vec<usize>,
    pub entries: BTreeMap<CohortId, Entries>,
}

impl BatchOfEntries {
    /// Where most of the people have no entry they are left out, so that no rule is evaluated in vain.
    pub fn new(people: Range<usize>, mut entries: BTreeMap<CohortId, Entries>) -> Self {
        let mut owners =
            Vec::from_iter(entries.values().flat_map(|cohort| &cohort.owners).copied());
        owners.sort();
        owners.dedup();
        if 2 * owners.len() > people.len() {
            return BatchOfEntries { people: people.collect(), entries };
        }
        for owner in entries.values_mut().flat_map(|cohort| &mut cohort.owners) {
            *owner = owners.partition_point(|other| other < owner) as u32;
        }
        let people = owners.iter().map(|owner| people.start + *owner as usize).collect();
        BatchOfEntries { people, entries }
    }
}
