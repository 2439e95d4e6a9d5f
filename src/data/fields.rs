//! Reads what a mapping describes, such as a date or a category, from the cells of a row.

use std::borrow::Cow;

use super::cell::{Dated, Fault, FaultKind, Precision, Read, Row};
use super::mapping::*;
use super::store::Period;
use crate::base::code::without_zero_fraction;
use crate::base::day::{Day, Time};

/// The value of one mapped column in one row.
pub(super) enum Field<'a> {
    Number(Option<f64>),
    Date(Option<Day>),
    Category(Option<Cow<'a, str>>),
}

/// When an event starts and ends. Without an end of its own, it ends as it starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub day: Option<Day>,
    pub time: Option<Time>,
    pub end: Option<Day>,
    pub end_time: Option<Time>,
}

/// Goes on past a cell that cannot be read, if the mapping takes such cells as missing.
fn excuse(fault: Fault, row: &Row) -> Read<()> {
    if fault.kind != FaultKind::BadRow || !row.format.blanks_bad_cells {
        return Err(fault);
    }
    row.remark(|remarks| remarks.has_bad_cell = true);
    Ok(())
}

pub(super) fn passes(filter: &[(Slot, Vec<String>)], row: &Row) -> Read<bool> {
    for (slot, passing) in filter {
        let cell = row.text(*slot)?;
        let is_passed = |wanted: &String| {
            cell.as_ref().map_or(row.is_missing(wanted), |cell| is_same_cell(cell, wanted))
        };
        if !passing.iter().any(is_passed) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl FieldMap {
    pub(super) fn read<'a>(&'a self, row: &Row<'a>) -> Read<Field<'a>> {
        let field = match self {
            FieldMap::Number(slot) => row.number(*slot).map(Field::Number),
            FieldMap::Converted(slot, unit, factors) => {
                converted(row, *slot, *unit, factors).map(Field::Number)
            }
            FieldMap::Date(date) => {
                date.read(row).map(|date| Field::Date(date.map(|date| date.day)))
            }
            FieldMap::Category(category) => category.read(row).map(Field::Category),
        };
        field.or_else(|fault| {
            excuse(fault, row)?;
            Ok(match self {
                FieldMap::Number(_) | FieldMap::Converted(..) => Field::Number(None),
                FieldMap::Date(_) => Field::Date(None),
                FieldMap::Category(_) => Field::Category(None),
            })
        })
    }
}

fn converted(row: &Row, slot: Slot, unit: Slot, factors: &[(String, f64)]) -> Read<Option<f64>> {
    let Some(number) = row.number(slot)? else { return Ok(None) };
    let cell = row.line(unit)?.unwrap_or_default();
    match factors.iter().find(|(own, _)| is_same_cell(&cell, own)) {
        Some((_, factor)) => Ok(Some(number * factor)),
        None => {
            Err(Fault::bad(unit, "the mapping has no factor for this unit", "add it to `factors`"))
        }
    }
}

impl CategoryMap {
    pub(super) fn read<'a>(&'a self, row: &Row<'a>) -> Read<Option<Cow<'a, str>>> {
        let (slot, values, otherwise) = match self {
            CategoryMap::Fixed(level) => return Ok(Some(level.into())),
            CategoryMap::Column(slot) => return row.line(*slot),
            CategoryMap::Ids(slot) => {
                return Ok(row.line(*slot)?.map(|cell| match cell {
                    Cow::Borrowed(id) => without_zero_fraction(id).into(),
                    Cow::Owned(id) => without_zero_fraction(&id).to_owned().into(),
                }));
            }
            CategoryMap::Translated(slot, values, otherwise) => (*slot, values, otherwise),
        };
        let cell = row.line(slot)?.unwrap_or_default();
        let exact = values.iter().find(|(mapped, _)| *mapped == cell);
        let found = exact.or_else(|| values.iter().find(|(mapped, _)| is_same_cell(&cell, mapped)));
        match found.map(|(_, level)| level).or(otherwise.as_ref()) {
            _ if found.is_none() && cell.is_empty() => Ok(None),
            Some(level) => Ok((!level.is_empty()).then(|| level.into())),
            None => Err(Fault::bad(
                slot,
                "the mapping does not say what the cell stands for",
                "list every value, as in `{ column = \"…\", values = { \"1\" = \"male\", \"9\" = \"\" } }`; \"\" means missing",
            )),
        }
    }
}

impl DateMap {
    fn read_as(&self, row: &Row, is_birth: bool) -> Read<Option<Dated>> {
        if !passes(&self.filter, row)? {
            return Ok(None);
        }
        let date = self.read_origin(row, is_birth)?;
        let Some(slot) = self.otherwise else { return Ok(date) };
        Ok(match date {
            None => row.date(slot, is_birth)?,
            Some(Dated { precision: Precision::Day, .. }) => date,
            Some(partial) => row
                .date(slot, is_birth)?
                .filter(|other| other.precision < partial.precision && partial.may_be(other.day))
                .or(date),
        })
    }

    #[inline]
    fn read_origin(&self, row: &Row, is_birth: bool) -> Read<Option<Dated>> {
        match self.origin {
            DateOrigin::Column(slot) => row.date(slot, is_birth),
            DateOrigin::Parts { year, month, day } => row.date_of_parts(year, month, day),
            DateOrigin::Fixed(day) => Ok(Some(day.into())),
            DateOrigin::Offset { days, since } => {
                let Some(offset) = row.number(days)? else { return Ok(None) };
                let day = in_calendar(since.plus_days(offset.floor() as i32), days)?;
                Ok(Some(Dated::at(day, Time::within_days(offset))))
            }
        }
    }

    #[inline]
    pub(super) fn read(&self, row: &Row) -> Read<Option<Dated>> {
        let date = self.read_as(row, false)?;
        if date.is_some_and(|date| date.precision != Precision::Day) {
            row.remark(|remarks| remarks.has_partial_date = true);
        }
        Ok(date)
    }

    /// As `read`, with the time from a column of its own where that has one.
    #[inline]
    fn read_timed(&self, row: &Row) -> Read<Option<Dated>> {
        let date = self.read(row)?;
        let (Some(slot), Some(Dated { day, time, precision: Precision::Day })) = (self.time, date)
        else {
            return Ok(date);
        };
        let cell =
            row.time(slot).or_else(|fault| excuse(fault, row).map(|()| Default::default()))?;
        Ok(Some(Dated::at(day, cell.on(day).or(time))))
    }

    /// The ledger counts partial births apart, so this leaves no remark.
    pub(super) fn read_birth(&self, row: &Row) -> Read<Option<Dated>> {
        self.read_as(row, true)
    }
}

fn in_calendar(day: Day, slot: Slot) -> Read<Day> {
    let outside = || {
        Fault::bad(
            slot,
            "this many days lead outside the years 1 to 9999",
            "check that the column counts days",
        )
    };
    day.is_writable().then_some(day).ok_or_else(outside)
}

/// The period, unless it ends before it starts and the mapping has no rule for that.
fn in_order((start, end): (Day, Day), row: &Row) -> Option<Period> {
    if end < start {
        row.format.mends_ends.then_some(())?;
        row.remark(|remarks| remarks.has_early_end = true);
    }
    Some(Period { start, end: end.max(start) })
}

fn ends_first(slot: Option<Slot>) -> Fault {
    Fault::bad(
        slot,
        "the end comes before the start",
        "check that the two columns are not swapped; `on_early_end = \"use_start\"` ends such rows on their first day",
    )
}

impl EventsMap {
    #[inline]
    pub(super) fn timing(&self, row: &Row) -> Read<Timing> {
        let Some(start) = self.date.as_ref().map_or(Ok(None), |date| date.read_timed(row))? else {
            return Ok(Timing::default());
        };
        let (days, written) = match &self.end {
            Some(end) => end.read(start, self.open_end, row)?,
            None => (Period { start: start.day, end: start.day }, None),
        };
        // An end on the first day is never before the start, whether or not it has a time.
        let end_time = if days.end == days.start { written.max(start.time) } else { written };
        Ok(Timing { day: Some(days.start), time: start.time, end: Some(days.end), end_time })
    }
}

impl EndMap {
    /// The days, and the time given for the last. A missing end is `open_end`, or else the start.
    fn read(&self, start: Dated, open_end: Option<Day>, row: &Row) -> Read<(Period, Option<Time>)> {
        let first = start.day;
        match self {
            EndMap::Date(date) => {
                let open = (first, open_end.unwrap_or(first).max(first));
                let end = date.read_timed(row)?;
                let days = end.map_or(open, |end| start.until(end));
                let days = in_order(days, row).ok_or_else(|| ends_first(date.slot()))?;
                Ok((days, end.filter(|end| end.day == days.end).and_then(|end| end.time)))
            }
            EndMap::Length(slot) => {
                let last_day =
                    |days: f64| in_calendar(first.plus_days((days.ceil() - 1.0) as i32), *slot);
                let last = row.number(*slot)?.map_or(Ok(first), last_day)?;
                in_order((first, last), row).map(|days| (days, None)).ok_or(Fault::bad(
                    *slot,
                    "a length under one day puts the end before the start",
                    "leave the cell empty where the length is unknown",
                ))
            }
        }
    }
}

impl PeriodMap {
    /// `None` without a start, and for an open period that starts after the data ends.
    pub(super) fn read(&self, row: &Row, data_end: Option<Day>) -> Read<Option<Period>> {
        match (self.start.read(row)?, self.end.read(row)?) {
            (Some(start), Some(end)) => {
                in_order(start.until(end), row).map(Some).ok_or_else(|| ends_first(self.end.slot()))
            }
            (Some(Dated { day: start, .. }), None) => {
                Ok(Some(Period { start, end: data_end.unwrap_or(Day::MAX) })
                    .filter(|period| period.end >= start))
            }
            (None, _) => Ok(None),
        }
    }
}
