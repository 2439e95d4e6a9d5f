//! Reads a start together with its end, for events and for observation periods.

use super::cells::CellReader;
use super::dates::SqlDate;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::data::Markers;
use crate::data::mapping::{EventsMap, PeriodMap, Slot};
use crate::sql::tree::*;

impl CellReader<'_> {
    /// Ends a row that ends before it starts on its first day, or finds fault with it.
    fn in_order(&mut self, [first, last]: [Sql; 2], slot: Option<Slot>) -> [Sql; 2] {
        let first = self.layers.define("first", first);
        let last = self.layers.define("last", last);
        match self.format.moves_early_ends {
            true => self.early_ends.push(last.lt(&first)),
            false => self.fault(slot, last.lt(&first), "an end comes before its start; `on_early_end = \"use_start\"` ends such rows on their first day"),
        }
        [first.clone(), greatest(&first, last).only_if(first.not_null())]
    }

    /// An event's first and last day, and its times on those.
    pub fn timing(&mut self, map: &EventsMap) -> Result<[Sql; 4], Diagnostic> {
        let Some(date) = &map.date else {
            return Ok(
                [SqlType::Date, SqlType::Date, SqlType::BigInt, SqlType::BigInt].map(null_of)
            );
        };
        let start = self.date(date)?;
        let time = self.time(date, &start)?;
        if !map.has_ends() {
            return Ok([start.day.clone(), start.day, time.clone(), time]);
        }
        let [first, last, written] = self.span(&start, map)?;
        let last = self.layers.define("last day", last);
        // An end on the first day is never before the start, whether or not it has a time.
        let end_time = when(last.equals(&first), greatest(&written, &time)).otherwise(written);
        Ok([first, last, time, end_time])
    }

    /// The days, and the time given for the last. A missing end comes from the length, or else is
    /// `open_end`, or else the start. One in the year 9999 is the end of the data.
    fn span(&mut self, start: &SqlDate, map: &EventsMap) -> Result<[Sql; 3], Diagnostic> {
        let has_start = start.day.not_null();
        let mut first = start.day.clone();
        let mut last = start.day.clone();
        let mut lacks_end = has_start.clone();
        let mut time = null_of(SqlType::BigInt);
        if let Some(date) = &map.end {
            self.is_reading_ends = true;
            let end = self.only_if(&has_start, |cells| cells.date(date))?;
            let written = self.only_if(&has_start, |cells| cells.time(date, &end))?;
            self.is_reading_ends = false;
            [first, last] = self.in_order(start.until(&end), date.slot());
            if let Some(data_end) = self.format.data_end {
                let is_ongoing = has_start.and(end.day.equals(Markers::NO_DATE));
                last = self
                    .layers
                    .define("last", when(is_ongoing, greatest(&first, data_end)).otherwise(last));
            }
            time = written.only_if(end.day.equals(&last));
            lacks_end = has_start.and(end.day.is_null());
        }
        if let Some(day) = map.open_end {
            last = when(&lacks_end, greatest(&first, day)).otherwise(last);
        }
        if let Some(slot) = map.length {
            let lasting = self.only_if(&lacks_end, |cells| {
                let days = ceil(cells.number(slot)) - 1;
                cells.offset(slot, &start.day, days)
            });
            let lasting = self.define(slot, lasting.only_if(lacks_end));
            let [_, ordered] = self.in_order([start.day.clone(), lasting.clone()], Some(slot));
            last = when(lasting.is_null(), last).otherwise(ordered);
        }
        Ok([first, last, time])
    }

    /// `first_day` and `last_day`. Both are NULL without a start, and for an open period that starts
    /// after the data ends.
    pub fn period(
        &mut self,
        map: &PeriodMap,
        data_end: Option<Day>,
    ) -> Result<[SelectItem; 2], Diagnostic> {
        let start = self.date(&map.start)?;
        let end = self.date(&map.end)?;
        let [first, last] = self.in_order(start.until(&end), map.end.slot());
        let open = data_end.unwrap_or(Day::MAX);
        let last = when(end.day.not_null(), last).when(first.le(open), open);
        let last = self.layers.define("period end", last.end());
        Ok([first.only_if(last.not_null()).named("first_day"), last.named("last_day")])
    }
}
