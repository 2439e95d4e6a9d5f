//! Reads what a mapping describes, such as a date or a category, from the cells of a row.

use std::borrow::Cow;

use super::cell::{Fault, Precision, Read, Row};
use super::mapping::*;
use super::store::Period;
use crate::base::day::Day;

/// The value of one mapped column in one row.
pub(super) enum Field<'a> {
    Number(Option<f64>),
    Date(Option<Day>),
    Category(Option<Cow<'a, str>>),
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
        Ok(match self {
            FieldMap::Number(slot) => Field::Number(row.number(*slot)?),
            FieldMap::Date(date) => Field::Date(date.read(row)?),
            FieldMap::Category(category) => Field::Category(category.read(row)?),
        })
    }
}

impl CategoryMap {
    pub(super) fn read<'a>(&'a self, row: &Row<'a>) -> Read<Option<Cow<'a, str>>> {
        let (slot, values) = match self {
            CategoryMap::Fixed(level) => return Ok(Some(level.into())),
            CategoryMap::Column(slot) => return row.line(*slot),
            CategoryMap::Translated(slot, values) => (*slot, values),
        };
        let Some(cell) = row.line(slot)? else { return Ok(None) };
        let exact = values.iter().find(|(mapped, _)| *mapped == cell);
        match exact.or_else(|| values.iter().find(|(mapped, _)| is_same_cell(&cell, mapped))) {
            Some((_, level)) => Ok((!level.is_empty()).then(|| level.into())),
            None => Err(Fault::bad(
                slot,
                "the mapping does not say what the cell stands for",
                "list every value, as in `{ column = \"…\", values = { \"1\" = \"male\", \"9\" = \"\" } }`; \"\" means missing",
            )),
        }
    }
}

impl DateMap {
    pub(super) fn read(&self, row: &Row) -> Read<Option<Day>> {
        if !passes(&self.filter, row)? {
            return Ok(None);
        }
        match self.origin {
            DateOrigin::Column(slot) => row.date(slot),
            DateOrigin::Fixed(day) => Ok(Some(day)),
            DateOrigin::Offset { days, since } => {
                let moved = |offset: f64| in_calendar(since.plus_days(offset.floor() as i32), days);
                row.number(days)?.map(moved).transpose()
            }
        }
    }

    pub(super) fn read_birth(&self, row: &Row) -> Read<Option<(Day, Precision)>> {
        match self.origin {
            DateOrigin::Column(slot) if passes(&self.filter, row)? => row.birth(slot),
            _ => Ok(self.read(row)?.map(|day| (day, Precision::Day))),
        }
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

fn ends_first(slot: Option<Slot>) -> Fault {
    Fault::bad(
        slot,
        "the end comes before the start",
        "mend the row, or check that the two columns are not swapped",
    )
}

impl EndMap {
    /// A missing end equals the start.
    pub(super) fn read(&self, start: Day, row: &Row) -> Read<Day> {
        let (end, slot) = match self {
            EndMap::Date(date) => (date.read(row)?, date.slot()),
            EndMap::Length(slot) => {
                let last_day =
                    |days: f64| in_calendar(start.plus_days((days.ceil() - 1.0) as i32), *slot);
                (row.number(*slot)?.map(last_day).transpose()?, Some(*slot))
            }
        };
        match (end.unwrap_or(start), self) {
            (end, _) if end >= start => Ok(end),
            (_, EndMap::Date(_)) => Err(ends_first(slot)),
            (_, EndMap::Length(_)) => Err(Fault::bad(
                slot,
                "a length under one day puts the end before the start",
                "leave the cell empty where the length is unknown",
            )),
        }
    }
}

impl PeriodMap {
    /// `None` without a start, and for an open period that starts after the data ends.
    pub(super) fn read(&self, row: &Row, data_end: Option<Day>) -> Read<Option<Period>> {
        match (self.start.read(row)?, self.end.read(row)?) {
            (Some(start), Some(end)) if end < start => Err(ends_first(self.end.slot())),
            (Some(start), end) => {
                Ok(Some(Period { start, end: end.or(data_end).unwrap_or(Day::MAX) })
                    .filter(|period| period.end >= start))
            }
            (None, _) => Ok(None),
        }
    }
}
