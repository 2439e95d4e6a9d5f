//! The events that the threads have kept, before they are sorted.

use std::cmp::Ordering;

use crate::base::day::Day;
use crate::data::columns::Column;
use crate::data::times::Times;

/// A position within a block fits 16 bits.
pub(super) const BLOCK: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) struct KeptEvent {
    pub owner: u32,
    pub day: Option<Day>,
    pub code: u32,
}

/// One thread's events, as they are read. It grows by blocks, so that nothing is copied to make room.
#[derive(Default)]
pub(super) struct EventBuffer {
    full: Vec<Vec<KeptEvent>>,
    last: Vec<KeptEvent>,
}

impl EventBuffer {
    #[inline]
    pub fn extend(&mut self, mut events: &[KeptEvent]) {
        while let Some(fitting) = events.split_off(..BLOCK - self.last.len()) {
            self.last.extend_from_slice(fitting);
            self.full.push(std::mem::replace(&mut self.last, Vec::with_capacity(BLOCK)));
        }
        self.last.extend_from_slice(events);
    }

    pub fn count(&self) -> usize {
        self.full.len() * BLOCK + self.last.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &KeptEvent> {
        self.full.iter().flatten().chain(&self.last)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut KeptEvent> {
        self.full.iter_mut().flatten().chain(&mut self.last)
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Vec<KeptEvent>> {
        self.full.into_iter().chain([self.last])
    }
}

/// What else is known of the events, with a row for each in the order of the buffers.
#[derive(Default)]
pub(super) struct EventDetails {
    pub ends: Option<Vec<Option<Day>>>,
    pub times: Times,
    /// Only where there are `ends`.
    pub end_times: Times,
    /// In the order of their names.
    pub columns: Vec<(String, Column)>,
}

impl EventDetails {
    pub fn is_empty(&self) -> bool {
        self.ends.is_none() && self.columns.is_empty() && self.times.is_empty()
    }

    pub fn compare(&self, one: usize, other: usize) -> Ordering {
        let by_end = self.ends.iter().map(|ends| ends[one].cmp(&ends[other]));
        let by_columns = self.columns.iter().map(|(_, column)| column.compare(one, other));
        let times = [&self.times, &self.end_times].into_iter();
        let by_times = times.map(|times| times.get(one).cmp(&times.get(other)));
        let mut orders = by_end.chain(by_columns).chain(by_times);
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
