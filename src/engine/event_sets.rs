//! A set of events for each row. Rows point into one buffer, so narrowing a set copies nothing.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::base::day::{Day, Step, Time};
use crate::base::numbers::positions_where;
use crate::data::Events;

/// Fields are in the order that a set is sorted by, which puts undated events first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SetEvent {
    pub day: Option<Day>,
    /// Twice its row in the store, and one more if its time is that of the row's end.
    origin: u32,
    pub end: Option<Day>,
}

const NO_ROW: u32 = u32::MAX;

/// A record that a scan has found.
#[derive(Clone, Copy)]
pub(super) struct ScannedRecord {
    /// Its person, as a row of the domain.
    pub owner: u32,
    pub event: SetEvent,
}

impl SetEvent {
    pub fn stored(row: usize, day: Option<Day>, end: Option<Day>) -> SetEvent {
        SetEvent { day, origin: 2 * row as u32, end }
    }

    /// An event that is no row of the data.
    pub fn spanning(start: Day, end: Day) -> SetEvent {
        SetEvent { day: Some(start), origin: NO_ROW, end: Some(end) }
    }

    /// Without a step it has no days.
    pub fn moved(self, step: Option<Step>) -> SetEvent {
        let [day, end] = [self.day, self.end].map(|day| Some(day?.plus(step?)));
        self.with_days(day, end)
    }

    pub fn with_days(self, day: Option<Day>, end: Option<Day>) -> SetEvent {
        SetEvent { day, end, ..self }
    }

    /// Moved to the day and the time of its end.
    pub fn at_end(self, stored: &Events) -> SetEvent {
        // One that ends as it starts stays equal to itself, so that a union holds it once.
        let differs =
            self.row().is_some_and(|row| stored.end_time.get(row) != stored.time.get(row));
        let origin = self.origin | u32::from(differs);
        SetEvent { day: self.known_end(), origin, end: self.known_end() }
    }

    /// Its row in the store.
    pub fn row(self) -> Option<usize> {
        (self.origin != NO_ROW).then_some(self.origin as usize / 2)
    }

    pub fn time(self, stored: &Events) -> Option<Time> {
        let times = if self.origin.is_multiple_of(2) { &stored.time } else { &stored.end_time };
        times.get(self.row()?)
    }

    /// In microseconds since 1970. One without a time is at the start of its day.
    pub fn instant(self, stored: &Events) -> Option<i128> {
        let time = self.time(stored).map_or(0, Time::micros);
        Some(i128::from(self.day?.number()) * i128::from(Time::DAY) + i128::from(time))
    }

    /// The end, unless that is the open end of an observation period.
    pub fn known_end(self) -> Option<Day> {
        self.end.filter(|end| end.is_writable())
    }
}

#[inline]
pub(super) fn count_undated(events: &[SetEvent]) -> usize {
    match events.first() {
        Some(SetEvent { day: None, .. }) => events.partition_point(|event| event.day.is_none()),
        _ => 0,
    }
}

pub(super) fn dated(events: &[SetEvent]) -> &[SetEvent] {
    &events[count_undated(events)..]
}

/// Appends the events that are in any of some sorted slices, and gives their places.
pub(super) fn append_union<'e>(
    out: &mut Vec<SetEvent>,
    slices: impl Iterator<Item = &'e [SetEvent]>,
) -> Range<usize> {
    let start = out.len();
    slices.for_each(|slice| out.extend_from_slice(slice));
    // The stable sort merges runs that are already in order.
    out[start..].sort();
    let mut end = start;
    for place in start..out.len() {
        if end == start || out[place] != out[end - 1] {
            out[end] = out[place];
            end += 1;
        }
    }
    out.truncate(end);
    start..end
}

/// Going through fewer events than this is as quick as any index.
const LEAST_INDEXED: usize = 256;
/// An index costs about so many passes over its buffer.
const PASSES_AN_INDEX: usize = 16;

#[derive(Default)]
struct Buffer {
    events: Vec<SetEvent>,
    /// How many events of long rows have been gone through.
    work: Cell<usize>,
    indexes: RefCell<BTreeMap<String, Rc<dyn Any>>>,
    longest: OnceCell<i32>,
    /// The places at which an event is less than the one before it.
    descents: OnceCell<Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct EventSets {
    buffer: Rc<Buffer>,
    pub ranges: Vec<Range<usize>>,
}

impl EventSets {
    pub fn new(events: Vec<SetEvent>, ranges: Vec<Range<usize>>) -> EventSets {
        EventSets { buffer: Rc::new(Buffer { events, ..Buffer::default() }), ranges }
    }

    /// `fill` appends the events of one row, in order.
    pub fn build(rows: usize, fill: impl FnMut(usize, &mut Vec<SetEvent>)) -> EventSets {
        EventSets::build_unless(rows, |_| false, fill)
    }

    /// A row that `repeats` shares the events of the one before it.
    pub fn build_unless(
        rows: usize,
        repeats: impl Fn(usize) -> bool,
        mut fill: impl FnMut(usize, &mut Vec<SetEvent>),
    ) -> EventSets {
        let mut events = Vec::with_capacity(rows);
        let mut start = 0;
        let ranges = (0..rows).map(|row| {
            if row == 0 || !repeats(row) {
                start = events.len();
                fill(row, &mut events);
            }
            start..events.len()
        });
        let ranges = ranges.collect();
        EventSets::new(events, ranges)
    }

    /// A row for each of the events.
    pub fn of_each(events: &[SetEvent]) -> EventSets {
        EventSets::new(events.to_vec(), (0..events.len()).map(|row| row..row + 1).collect())
    }

    /// For each row an event on its day, if it has one.
    pub fn of_days(days: &[Option<Day>]) -> EventSets {
        let events = days.iter().map(|day| SetEvent { day: *day, origin: NO_ROW, end: *day });
        let ranges =
            days.iter().enumerate().map(|(row, day)| row..row + usize::from(day.is_some()));
        EventSets::new(events.collect(), ranges.collect())
    }

    /// The same events for every row.
    pub fn repeated(events: Vec<SetEvent>, rows: usize) -> EventSets {
        let ranges = vec![0..events.len(); rows];
        EventSets::new(events, ranges)
    }

    #[inline]
    pub fn of(&self, row: usize) -> &[SetEvent] {
        &self.buffer.events[self.ranges[row].clone()]
    }

    pub fn rows(&self) -> usize {
        self.ranges.len()
    }

    /// How many events the rows have in all.
    pub fn total(&self) -> usize {
        self.ranges.iter().map(|range| range.end - range.start).sum()
    }

    /// Those that have events. They may be few, and a branch on each row could not be predicted.
    pub fn filled_rows(&self) -> Vec<u32> {
        positions_where(&self.ranges, |range| !range.is_empty())
    }

    /// Whether no row has two events, or an undated one.
    pub fn are_single(&self) -> bool {
        self.iter().all(|events| matches!(events, [] | [SetEvent { day: Some(_), .. }]))
    }

    pub fn buffer(&self) -> &[SetEvent] {
        &self.buffer.events
    }

    /// Where a row's events lie in the buffer.
    pub fn places(&self, row: usize) -> Range<usize> {
        self.ranges[row].clone()
    }

    /// The longest sorted stretch of the buffer that holds the events of a row, which has some.
    pub fn sorted_around(&self, row: usize) -> Range<usize> {
        let events = self.buffer();
        let descents = self.buffer.descents.get_or_init(|| {
            (1..events.len()).filter(|place| events[*place] < events[place - 1]).collect()
        });
        let next = descents.partition_point(|place| *place <= self.ranges[row].start);
        let start = next.checked_sub(1).map_or(0, |earlier| descents[earlier]);
        start..descents.get(next).copied().unwrap_or(events.len())
    }

    /// Other ranges of the same buffer.
    pub fn with_ranges(&self, ranges: Vec<Range<usize>>) -> EventSets {
        EventSets { buffer: self.buffer.clone(), ranges }
    }

    /// `change` must keep the events' order.
    pub fn mapped(&self, change: impl Fn(SetEvent) -> SetEvent) -> EventSets {
        EventSets::new(self.buffer().iter().copied().map(change).collect(), self.ranges.clone())
    }

    /// For each row, the events of the parts in turn.
    pub fn joined(parts: &[EventSets]) -> EventSets {
        let repeats = |row: usize| parts.iter().all(|part| part.repeats(row));
        EventSets::build_unless(parts[0].rows(), repeats, |row, out| {
            parts.iter().for_each(|part| out.extend_from_slice(part.of(row)))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &[SetEvent]> {
        self.ranges.iter().map(|range| &self.buffer.events[range.clone()])
    }

    /// Whether a row is plainly the same as the one before it.
    #[inline]
    pub fn repeats(&self, row: usize) -> bool {
        self.ranges[row] == self.ranges[row - 1]
    }

    /// The same, where only days matter.
    #[inline]
    pub fn repeats_days(&self, row: usize) -> bool {
        match (self.of(row), self.of(row - 1)) {
            ([only], [earlier]) => (only.day, only.end) == (earlier.day, earlier.end),
            _ => self.repeats(row),
        }
    }

    /// At least the most days from any event's start to its end.
    pub fn longest(&self) -> i32 {
        let lengths =
            self.buffer.events.iter().filter_map(|event| Some(event.end?.days_since(event.day?)));
        *self.buffer.longest.get_or_init(|| lengths.max().unwrap_or(0))
    }

    /// The index of this name and the row's places in it, once that is worth making.
    pub fn index<T: 'static>(
        &self,
        row: usize,
        name: &str,
        make: impl FnOnce(&[SetEvent]) -> T,
    ) -> Option<(Rc<T>, Range<usize>)> {
        let Buffer { events, work, indexes, .. } = &*self.buffer;
        let places = &self.ranges[row];
        if places.len() < LEAST_INDEXED {
            return None;
        }
        if work.replace(work.get() + places.len()) < PASSES_AN_INDEX * events.len() {
            return None;
        }
        let mut indexes = indexes.borrow_mut();
        let index = indexes.entry(name.to_owned()).or_insert_with(|| Rc::new(make(events)));
        Some((index.clone().downcast().ok()?, places.clone()))
    }

    pub fn gathered(&self, rows: &[u32]) -> EventSets {
        self.with_ranges(rows.iter().map(|row| self.places(*row as usize)).collect())
    }
}
