//! The starts and ends of events and of observation periods.

use super::dates::{DateReader, DateRole, in_calendar};
use crate::base::day::{Day, Time};
use crate::data::cell::{CellDate, Fault, NO_DATE};
use crate::data::mapping::{EventsMap, PeriodMap, Slot};
use crate::data::table::{Batch, positions, rows_where, scatter};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub start: Day,
    /// [`Day::MAX`] for a period that is open.
    pub end: Day,
}

/// When an event starts and ends. Without an end of its own, it ends as it starts.
#[derive(Clone, Copy, Default)]
pub(in crate::data) struct EventTiming {
    pub day: Option<Day>,
    pub time: Option<Time>,
    pub end: Option<Day>,
    pub end_time: Option<Time>,
}

impl EventTiming {
    #[inline(always)]
    fn without_end(start: Option<CellDate>) -> EventTiming {
        let day = start.map(|start| start.day);
        let time = start.and_then(|start| start.time);
        EventTiming { day, time, end: day, end_time: time }
    }

    /// `written` is the time given for the last day.
    #[inline(always)]
    fn new(days: Period, time: Option<Time>, written: Option<Time>) -> EventTiming {
        // An end on the first day is never before the start, whether or not it has a time.
        let end_time = if days.end == days.start { written.max(time) } else { written };
        EventTiming { day: Some(days.start), time, end: Some(days.end), end_time }
    }
}

pub(in crate::data) struct TimingReader<'a> {
    map: &'a EventsMap,
    start: Option<DateReader<'a>>,
    end: Option<DateReader<'a>>,
}

impl<'a> TimingReader<'a> {
    pub fn new(map: &'a EventsMap) -> Self {
        TimingReader {
            map,
            start: map.date.as_ref().map(|date| DateReader::new(date, DateRole::Other)),
            end: map.end.as_ref().map(|date| DateReader::new(date, DateRole::EndOfEvent)),
        }
    }

    /// `start` and `end`, if a partial one has been filled in.
    pub fn filled_dates(&self) -> impl Iterator<Item = String> {
        let readers = [("start", &self.start), ("end", &self.end)].into_iter();
        let filled =
            readers.filter(|(_, reader)| reader.as_ref().is_some_and(|it| it.has_filled_partial));
        filled.map(|(name, _)| name.to_owned())
    }

    pub fn read(&mut self, batch: &Batch, all_rows: &[u32]) -> Vec<EventTiming> {
        let Some(start) = &mut self.start else {
            return vec![EventTiming::default(); all_rows.len()];
        };
        let starts = start.read(batch, all_rows);
        if !self.map.has_ends() {
            return starts.into_iter().map(EventTiming::without_end).collect();
        }
        let rows = &rows_where(all_rows, &starts, Option::is_some);
        let ends =
            self.end.as_mut().map_or_else(|| vec![None; rows.len()], |end| end.read(batch, rows));
        let end_slot = self.map.end.as_ref().and_then(|end| end.slot());
        let far_end = batch.format().data_end.unwrap_or(NO_DATE);
        let mut timings = Vec::with_capacity(rows.len());
        for ((start, end), row) in starts.into_iter().flatten().zip(&ends).zip(rows) {
            let until = |last: Day| Period { start: start.day, end: last.max(start.day) };
            let days = match *end {
                Some(CellDate { day: NO_DATE, .. }) => until(far_end),
                Some(end) => in_order(start.until(end), batch, *row, || ends_first(end_slot)),
                None => until(self.map.open_end.unwrap_or(start.day)),
            };
            let end_time = end.filter(|end| end.day == days.end).and_then(|end| end.time);
            timings.push(EventTiming::new(days, start.time, end_time));
        }
        if let Some(slot) = self.map.length {
            let endless = rows_where(rows, &ends, Option::is_none);
            for (at, length) in positions(rows, &endless).zip(batch.numbers(slot, &endless)) {
                if let Some(first) = timings[at].day.filter(|_| !length.is_nan()) {
                    let days = lasting(first, length, slot, batch, rows[at]);
                    timings[at] = EventTiming::new(days, timings[at].time, None);
                }
            }
        }
        scatter(all_rows, rows, timings)
    }
}

/// Both ends count, so a length of 1 ends on the first day. Part of a day counts as a day.
fn lasting(first: Day, length: f64, slot: Slot, batch: &Batch, row: u32) -> Period {
    let last = in_calendar(first.plus_days((length.ceil() - 1.0) as i32), slot);
    let last = last.map_err(|fault| batch.fault(row, fault)).unwrap_or(first);
    in_order((first, last), batch, row, || {
        let problem = "a length under one day puts the end before the start";
        Fault::bad(slot, problem, "leave the cell empty where the length is unknown")
    })
}

/// A row that ends before it starts has the fault, unless the mapping has a rule for that.
#[inline(always)]
fn in_order(
    (start, end): (Day, Day),
    batch: &Batch,
    row: u32,
    fault: impl FnOnce() -> Fault,
) -> Period {
    match end < start {
        true if batch.format().moves_early_ends => {
            batch.remark(row, |remarks| remarks.has_early_end = true)
        }
        true => batch.fault(row, fault()),
        false => {}
    }
    Period { start, end: end.max(start) }
}

fn ends_first(slot: Option<Slot>) -> Fault {
    Fault::bad(
        slot,
        "the end comes before the start",
        "check that the two columns are not swapped; `on_early_end = \"use_start\"` ends such rows on their first day",
    )
}

pub(in crate::data) struct PeriodReader<'a> {
    start: DateReader<'a>,
    end: DateReader<'a>,
}

impl<'a> PeriodReader<'a> {
    pub fn new(PeriodMap { start, end }: &'a PeriodMap) -> Self {
        PeriodReader {
            start: DateReader::new(start, DateRole::Other),
            end: DateReader::new(end, DateRole::Other),
        }
    }

    /// `None` without a start, and for an open period that starts after the data ends.
    pub fn read(&mut self, batch: &Batch, rows: &[u32]) -> Vec<Option<Period>> {
        let dates = self.start.read(batch, rows).into_iter().zip(self.end.read(batch, rows));
        let open_end = batch.format().data_end.unwrap_or(Day::MAX);
        let periods = dates.zip(rows).map(|((start, end), row)| match (start?, end) {
            (start, Some(end)) => {
                Some(in_order(start.until(end), batch, *row, || ends_first(self.end.map.slot())))
            }
            (start, None) => {
                (start.day <= open_end).then_some(Period { start: start.day, end: open_end })
            }
        });
        periods.collect()
    }
}
