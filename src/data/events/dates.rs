//! The dates of many rows, read a column at a time.

use std::cell::Cell;

use super::memo::Memo;
use super::sieve::Fate;
use crate::base::day::{Day, Time};
use crate::data::Times;
use crate::data::cell::{Precision, Row, TimeCell};
use crate::data::mapping::{DateMap, DateOrigin, Format, Slot};
use crate::data::table::{Grid, Group};

/// Has a row for each chosen one.
#[derive(Default)]
pub(super) struct Dates {
    /// `None` for a date that is bad or partial, or whose time is bad.
    pub days: Vec<Option<Option<Day>>>,
    pub times: Times,
}

/// A day and its time.
type Moment = (Option<Day>, Option<Time>);

impl Dates {
    fn of(moments: impl ExactSizeIterator<Item = Option<Moment>>) -> Dates {
        let mut times = Times::default();
        let day = |(at, moment): (usize, Option<Moment>)| {
            let (day, time) = moment?;
            times.set(at, time);
            Some(day)
        };
        let days = moments.enumerate().map(day).collect();
        Dates { days, times }
    }

    /// With the cells of a column of times, of which a bad one is `None`.
    fn timed_by(self, cells: impl ExactSizeIterator<Item = Option<TimeCell>>) -> Dates {
        Dates::of(cells.enumerate().map(|(at, cell)| {
            let Some(day) = self.days[at]? else { return Some((None, None)) };
            Some((Some(day), cell?.on(day).or(self.times.get(at))))
        }))
    }
}

/// The column of a date that can be read without the rest of its row.
pub(super) fn lone_slot(date: &DateMap) -> Option<Slot> {
    date.slot().filter(|_| date.filter.is_empty())
}

/// `None` for a date that is bad or partial.
#[inline]
fn moment(date: &DateMap, row: &Row) -> Option<Moment> {
    match date.read(row).ok()? {
        Some(date) => (date.precision == Precision::Day).then_some((Some(date.day), date.time)),
        None => Some((None, None)),
    }
}

pub(super) fn in_text(
    date: &DateMap,
    slot: Slot,
    format: &Format,
    chosen: &[(u32, Fate)],
    grid: &Grid,
) -> Dates {
    let is_plain = matches!(date.origin, DateOrigin::Column(_))
        && format.missing.is_empty()
        && format.date_format.is_none();
    let written = grid.cells(slot);
    let mut cells = grid.blank_cells();
    let rows = chosen.iter().map(|(row, _)| *row as usize);
    let dates = Dates::of(rows.clone().map(|row| match Day::from_iso(written.of(row)) {
        Some(day) if is_plain => Some((Some(day), None)),
        _ => moment(date, &grid.one_cell(row, slot, &mut cells)),
    }));
    match date.time.filter(|slot| grid.has(*slot)) {
        Some(slot) => {
            dates.timed_by(rows.map(|row| grid.one_cell(row, slot, &mut cells).time(slot).ok()))
        }
        None => dates,
    }
}

/// Reads the dates of a Parquet row group.
pub(super) struct GroupDates<'a> {
    date: &'a DateMap,
    slot: Slot,
    /// Used until a time is met, since it is the smaller and quicker.
    days: Memo<Option<Day>>,
    moments: Option<Memo<Moment>>,
    time_column: Option<(Slot, Memo<TimeCell>)>,
}

impl<'a> GroupDates<'a> {
    pub fn new(date: &'a DateMap, group: &Group) -> Option<Self> {
        let slot = lone_slot(date).filter(|slot| group.has(*slot))?;
        let time_slot = date.time.filter(|slot| group.has(*slot));
        let time_column = time_slot.map(|slot| (slot, Memo::new(slot, group)));
        Some(GroupDates { date, slot, days: Memo::new(slot, group), moments: None, time_column })
    }

    pub fn read(&mut self, group: &Group, rows: &[u32]) -> Dates {
        let dates = self.read_date_column(group, rows);
        match &mut self.time_column {
            Some((slot, memo)) => {
                dates.timed_by(memo.read(group, rows, |row| row.time(*slot).ok()).iter().copied())
            }
            None => dates,
        }
    }

    fn read_date_column(&mut self, group: &Group, rows: &[u32]) -> Dates {
        let date = self.date;
        if self.moments.is_none() {
            let has_time = Cell::new(false);
            let days = self.days.read(group, rows, |row| {
                let (day, time) = moment(date, row)?;
                has_time.set(has_time.get() || time.is_some());
                Some(day)
            });
            if !has_time.get() {
                return Dates { days: days.to_vec(), times: Times::default() };
            }
        }
        let moments = self.moments.get_or_insert_with(|| Memo::new(self.slot, group));
        Dates::of(moments.read(group, rows, |row| moment(date, row)).iter().copied())
    }
}
