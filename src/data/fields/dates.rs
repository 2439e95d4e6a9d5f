//! Dates as the mapping describes them: from a column, from parts or from a count of days.

use super::filter::FilterReader;
use crate::base::day::{Day, Time};
use crate::data::cell::{
    CellDate, Century, DatePrecision, Fault, NO_DATE, RawCell, Read, bare_day,
};
use crate::data::mapping::{DateMap, DateOrigin, Slot};
use crate::data::table::{Batch, Memo, positions, rows_where, scatter};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::data) enum DateRole {
    /// The ledger counts partial ones apart.
    Birth,
    /// [`NO_DATE`] is kept, since it tells that the event goes on.
    EndOfEvent,
    Other,
}

pub(in crate::data) struct DateReader<'a> {
    pub map: &'a DateMap,
    role: DateRole,
    filter: FilterReader<'a>,
    /// For the column of the origin.
    known: Memo<Option<CellDate>>,
    /// Whether a partial date is missing. Otherwise it is filled in.
    pub drops_partial: bool,
    pub has_filled_partial: bool,
}

impl<'a> DateReader<'a> {
    pub fn new(map: &'a DateMap, role: DateRole) -> Self {
        DateReader {
            map,
            role,
            filter: FilterReader::new(&map.filter),
            known: Memo::default(),
            drops_partial: map.must_be_whole,
            has_filled_partial: false,
        }
    }

    /// The rows that may have a date.
    pub fn passing(&mut self, batch: &Batch, rows: &[u32]) -> Vec<u32> {
        self.filter.passing(batch, rows).into_owned()
    }

    pub fn read(&mut self, batch: &Batch, all_rows: &[u32]) -> Vec<Option<CellDate>> {
        let rows = &*self.filter.passing(batch, all_rows);
        let mut dates = self.origin(batch, rows);
        if let Some(slot) = self.map.otherwise.filter(|slot| !batch.is_absent(*slot)) {
            let lacking = rows_where(rows, &dates, |date| !is_whole(date));
            for (at, other) in positions(rows, &lacking).zip(self.column(batch, slot, &lacking)) {
                dates[at] = completed(dates[at], other);
            }
        }
        if self.drops_partial {
            dates.iter_mut().filter(|date| !is_whole(date)).for_each(|date| *date = None);
        } else if self.role != DateRole::Birth && !self.map.must_be_whole {
            for (row, _) in
                rows.iter().zip(&dates).filter(|(_, date)| date.is_some() && !is_whole(date))
            {
                batch.remark(*row, |remarks| remarks.has_partial_date = true);
                self.has_filled_partial = true;
            }
        }
        if let Some(slot) = self.map.time.filter(|slot| !batch.is_absent(*slot)) {
            let whole = rows_where(rows, &dates, is_whole);
            let times = batch.with_lenient_cells(|| {
                batch.read_plainly(
                    slot,
                    &whole,
                    #[inline(always)]
                    |notation, cell| notation.plain_time(cell),
                    |notation, cell| notation.time(cell),
                )
            });
            for (at, cell) in positions(rows, &whole).zip(times) {
                dates[at] =
                    dates[at].map(|date| CellDate::at(date.day, cell.on(date.day).or(date.time)));
            }
        }
        scatter(all_rows, rows, dates)
    }

    fn century(&self) -> Century {
        if self.role == DateRole::Birth { Century::OfBirth } else { Century::OfRecord }
    }

    #[inline(always)]
    fn unless_placeholder(&self, date: Option<CellDate>) -> Option<CellDate> {
        match date {
            Some(CellDate { day: NO_DATE, .. }) if self.role != DateRole::EndOfEvent => None,
            _ => date,
        }
    }

    fn column(&self, batch: &Batch, slot: Slot, rows: &[u32]) -> Vec<Option<CellDate>> {
        let century = self.century();
        batch.read_plainly(
            slot,
            rows,
            #[inline(always)]
            |notation, cell| Some(self.unless_placeholder(notation.plain_date(cell)?)),
            |notation, cell| Ok(self.unless_placeholder(notation.date(cell, century)?)),
        )
    }

    /// As [`DateReader::column`], for a column that seems to have no times.
    fn column_of_days(&self, batch: &Batch, slot: Slot, rows: &[u32]) -> Vec<Option<CellDate>> {
        if !batch.notation(slot).has_bare_days() {
            return self.column(batch, slot, rows);
        }
        batch.days(slot, rows, |notation, cell| {
            let date =
                notation.plain_date(cell).map_or_else(|| notation.date(cell, self.century()), Ok);
            Ok(self.unless_placeholder(date?))
        })
    }

    /// As [`DateReader::column`], for a column in which few cells are distinct.
    fn repeating_column(
        &mut self,
        batch: &Batch,
        slot: Slot,
        rows: &[u32],
    ) -> Vec<Option<CellDate>> {
        let mut known = std::mem::take(&mut self.known);
        let dates = known.read(batch, slot, rows, |notation, cell| {
            Ok(self.unless_placeholder(notation.date(cell, self.century())?))
        });
        self.known = known;
        dates
    }

    fn origin(&mut self, batch: &Batch, rows: &[u32]) -> Vec<Option<CellDate>> {
        match self.map.origin {
            DateOrigin::Column(slot) => match batch.example(slot, rows) {
                Some(cell) if is_quicker_looked_up(cell) => {
                    self.repeating_column(batch, slot, rows)
                }
                Some(cell) if bare_day(cell) == Some(Day::MAX) => self.column(batch, slot, rows),
                _ => self.column_of_days(batch, slot, rows),
            },
            DateOrigin::Fixed(day) => vec![self.unless_placeholder(Some(day.into())); rows.len()],
            DateOrigin::Offset { days, since } => self.of_offsets(batch, rows, days, since),
            DateOrigin::Parts { year, month, day } => self.of_parts(batch, rows, year, month, day),
        }
    }

    fn of_offsets(
        &self,
        batch: &Batch,
        rows: &[u32],
        slot: Slot,
        since: Day,
    ) -> Vec<Option<CellDate>> {
        let notation = batch.notation(slot);
        let dates = batch.numbers(slot, rows).into_iter().zip(rows).map(|(offset, row)| {
            let whole = Some(offset as i32).filter(|whole| f64::from(*whole) == offset);
            let days = whole.or_else(|| (!offset.is_nan()).then(|| offset.floor() as i32))?;
            let day =
                batch.value_or_fault(*row, in_calendar(since.plus_days(days), slot).map(Some))?;
            let time = if whole.is_some() { None } else { Time::within_days(offset) };
            self.unless_placeholder(notation.unless_marker(CellDate::at(day, time).or_no_date()))
        });
        dates.collect()
    }

    fn of_parts(
        &self,
        batch: &Batch,
        all_rows: &[u32],
        year_slot: Slot,
        month_slot: Option<Slot>,
        day_slot: Option<Slot>,
    ) -> Vec<Option<CellDate>> {
        let years = date_parts(batch, Some(year_slot), all_rows);
        let rows = &rows_where(all_rows, &years, Option::is_some);
        let months = date_parts(batch, month_slot, rows);
        let days = date_parts(batch, day_slot, rows);
        let of_years = batch.notation(year_slot);
        let of_days = batch.notation(day_slot.or(month_slot).unwrap_or(year_slot));
        let dates = years.into_iter().flatten().enumerate().map(|(at, year)| {
            // Registers write an unknown month or day as 0.
            let [month, day] = [months[at], days[at]].map(|part| part.filter(|part| *part > 0));
            let has_month = month_slot.map(|_| month.is_some());
            let date = match of_years.year(year, has_month, self.century())? {
                None => return Ok(None),
                Some(9999) => NO_DATE.into(),
                Some(year) => {
                    CellDate::of(year, month, day).ok_or_else(|| of_days.no_such_day())?
                }
            };
            Ok(self.unless_placeholder(of_years.unless_marker(date)))
        });
        let dates = dates.zip(rows).map(|(date, row)| batch.value_or_fault(*row, date));
        scatter(all_rows, rows, dates.collect())
    }
}

/// Text that is too short to have a time, and is not ISO's, which is quick to read.
fn is_quicker_looked_up(cell: RawCell) -> bool {
    matches!(cell, RawCell::Text(text) if text.len() <= "01-Jan-2000".len() && text.get(4) != Some(&b'-'))
}

#[inline]
fn date_parts(batch: &Batch, slot: Option<Slot>, rows: &[u32]) -> Vec<Option<u32>> {
    let Some(slot) = slot else { return vec![None; rows.len()] };
    batch.read_plainly(
        slot,
        rows,
        #[inline(always)]
        |notation, cell| Some(Some(notation.plain_id(cell)?.try_into().ok()?)),
        |notation, cell| notation.date_part(cell),
    )
}

#[inline(always)]
fn is_whole(date: &Option<CellDate>) -> bool {
    date.is_some_and(|date| date.precision == DatePrecision::Day)
}

/// `other` stands in for a missing date, and for a partial one that it agrees with.
fn completed(date: Option<CellDate>, other: Option<CellDate>) -> Option<CellDate> {
    let Some(partial) = date else { return other };
    other.filter(|other| other.precision < partial.precision && partial.may_be(other.day)).or(date)
}

pub(super) fn in_calendar(day: Day, slot: Slot) -> Read<Day> {
    let problem = "this many days lead outside the years 1 to 9999";
    let help = "check that the column counts days";
    day.is_writable().then_some(day).ok_or_else(|| Fault::bad(slot, problem, help))
}
