//! A set of events for each row. Rows point into one buffer, so narrowing a set copies nothing.

use std::ops::Range;
use std::rc::Rc;

use crate::base::day::Day;

/// Fields are in the order that a set is sorted by, which puts undated events first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event {
    pub day: Option<Day>,
    row: u32,
    pub end: Option<Day>,
}

const NO_ROW: u32 = u32::MAX;

impl Event {
    pub fn stored(row: usize, day: Option<Day>, end: Option<Day>) -> Event {
        Event { day, row: row as u32, end }
    }

    /// An event that is no row of the data.
    pub fn spanning(start: Day, end: Day) -> Event {
        Event { day: Some(start), row: NO_ROW, end: Some(end) }
    }

    pub fn moved(self, day: Option<Day>, end: Option<Day>) -> Event {
        Event { day, end, ..self }
    }

    /// Its row in the store.
    pub fn row(self) -> Option<usize> {
        (self.row != NO_ROW).then_some(self.row as usize)
    }

    /// The end, unless that is the open end of an observation period.
    pub fn known_end(self) -> Option<Day> {
        self.end.filter(|end| end.is_writable())
    }
}

pub(super) fn count_undated(events: &[Event]) -> usize {
    events.partition_point(|event| event.day.is_none())
}

pub(super) fn dated(events: &[Event]) -> &[Event] {
    &events[count_undated(events)..]
}

#[derive(Debug)]
pub(super) struct EventSets {
    buffer: Rc<Vec<Event>>,
    ranges: Vec<Range<usize>>,
}

impl EventSets {
    /// `fill` appends the events of one row, in order.
    pub fn build(rows: usize, mut fill: impl FnMut(usize, &mut Vec<Event>)) -> EventSets {
        let mut buffer = Vec::new();
        let range_of = |row: usize| {
            let start = buffer.len();
            fill(row, &mut buffer);
            start..buffer.len()
        };
        let ranges = (0..rows).map(range_of).collect();
        EventSets { buffer: Rc::new(buffer), ranges }
    }

    /// The same events for every row.
    pub fn repeated(events: Vec<Event>, rows: usize) -> EventSets {
        EventSets { ranges: vec![0..events.len(); rows], buffer: Rc::new(events) }
    }

    pub fn of(&self, row: usize) -> &[Event] {
        &self.buffer[self.ranges[row].clone()]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Event]> {
        self.ranges.iter().map(|range| &self.buffer[range.clone()])
    }

    pub fn gathered(&self, rows: &[u32]) -> EventSets {
        let ranges = rows.iter().map(|row| self.ranges[*row as usize].clone()).collect();
        EventSets { buffer: self.buffer.clone(), ranges }
    }

    /// Keeps of each row's events those that `choose` hands to [`Selection::keep`].
    pub fn select(&self, mut choose: impl FnMut(usize, &[Event], &mut Selection)) -> EventSets {
        let mut selection = Selection { runs: Vec::new(), row_start: 0, offset: 0 };
        let mut bounds = Vec::with_capacity(self.ranges.len());
        for (row, range) in self.ranges.iter().enumerate() {
            (selection.row_start, selection.offset) = (selection.runs.len(), range.start);
            choose(row, self.of(row), &mut selection);
            bounds.push(selection.row_start..selection.runs.len());
        }
        let runs = selection.runs;
        if bounds.iter().all(|own| own.len() <= 1) {
            let only = |own: Range<usize>| runs[own].first().cloned().unwrap_or(0..0);
            return EventSets {
                buffer: self.buffer.clone(),
                ranges: bounds.into_iter().map(only).collect(),
            };
        }
        EventSets::build(bounds.len(), |row, out| {
            runs[bounds[row].clone()].iter().for_each(|run| out.extend(&self.buffer[run.clone()]));
        })
    }
}

pub(super) struct Selection {
    runs: Vec<Range<usize>>,
    /// Where the current row's runs start in `runs`, and its events in the buffer.
    row_start: usize,
    offset: usize,
}

impl Selection {
    /// Takes positions among the row's events, in rising order.
    pub fn keep(&mut self, positions: Range<usize>) {
        let run = self.offset + positions.start..self.offset + positions.end;
        match self.runs[self.row_start..].last_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }
}
