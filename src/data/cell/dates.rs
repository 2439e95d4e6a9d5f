//! A column of dates. Nothing is guessed: an ambiguous column stops the run.

use super::clock::WrittenTime;
use super::conventions::Conventions;
use super::fault::{Fault, Read};
use super::ids::whole_number;
use super::notation::{Notation, RawCell};
use super::partial_date::{CellDate, DatePrecision, NO_DATE};
use super::spellings::{BARE_YEARS, DateForm, day_of, split_off_time, time_in, written};
use crate::base::day::{Day, Time};

/// Without `data_end`, two-digit years below this are taken as 20xx and those from 69 as 19xx.
/// The ones between are likely to be old births, which the usual rule would put in the future.
const FIRST_DOUBTFUL_YEAR: i32 = 35;
const SET_FORMAT: &str = "say how dates are written, as in `date_format = \"%d/%m/%Y\"`";
const NO_DATE_IN_CELL: &str = "the cell is not a date";
const MAP_DAY_COUNTS: &str = "map a count of days as `{ days = \"column\", since = 1960-01-01 }`; Excel counts from 1899-12-30";
const GIVE_CENTURY: &str = "give the year with its century";
const ISO: &str = "%Y-%m-%d";
const COMPACT: &str = "%Y%m%d";

/// How late a year of two digits may be.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::data) enum Century {
    /// Not after the end of the data.
    OfBirth,
    /// Supplies and appointments can end a little after the data does.
    OfRecord,
}

pub(super) fn observe(text: &str, number: Option<f64>, conventions: &mut Conventions) {
    if let Some(number) = number {
        conventions.has_short_years |= (1.0..100.0).contains(&number);
        conventions.has_long_years |= BARE_YEARS.contains(&(number as i32));
    } else if text.len() >= 8
        && Day::from_iso(text.as_bytes()).is_none()
        && let Some(DateForm::YearLast { first, second, year }) = written(text)
    {
        conventions.day_first |= first > 12 && Day::from_parts(year, second, first).is_some();
        conventions.month_first |= second > 12 && Day::from_parts(year, first, second).is_some();
    }
}

/// The day of a cell that is stored as one, or written as `2010-01-31`, and `None` for an empty cell.
/// Any other gives a day that is not usual.
#[inline(always)]
pub(in crate::data) fn bare_day(cell: RawCell) -> Option<Day> {
    match cell {
        RawCell::Missing | RawCell::Text([]) => None,
        RawCell::Date(day, None) => Some(day),
        RawCell::Text(bytes) => Day::from_iso(bytes).or(Some(Day::MAX)),
        _ => Some(Day::MAX),
    }
}

/// Whether it is missing, or in the years 1 to 9998.
#[inline(always)]
pub(in crate::data) fn is_usual_day(day: Option<Day>) -> bool {
    day.is_none_or(|day| day.is_writable() & (day.number() <= NO_DATE.number() - 365))
}

impl Notation<'_> {
    /// Any date of the year 9999 is given as [`NO_DATE`].
    pub fn date(&self, cell: RawCell, century: Century) -> Read<Option<CellDate>> {
        if let Some(date) = self.plain_date(cell) {
            return Ok(date);
        }
        Ok(self.written_date(cell, century)?.and_then(|date| self.unless_marker(date.or_no_date())))
    }

    #[inline(always)]
    pub fn unless_marker(&self, date: CellDate) -> Option<CellDate> {
        (!self.markers.has_date(date)).then_some(date)
    }

    /// Whether nothing in the mapping bears on the days of [`bare_day`].
    pub fn has_bare_days(&self) -> bool {
        self.markers.dates.is_empty()
            && matches!(self.format.date_format.as_deref(), None | Some(ISO))
    }

    /// `None` unless the cell is empty or in one of the forms of nearly all dates.
    #[inline(always)]
    pub fn plain_date(&self, cell: RawCell) -> Option<Option<CellDate>> {
        let pattern = self.format.date_format.as_deref();
        let date = match cell {
            RawCell::Missing | RawCell::Text([]) => return Some(None),
            RawCell::Date(day, time) if day.is_writable() => CellDate::at(day, time),
            RawCell::Text(bytes @ [_, _, _, _, b'-', ..])
                if matches!(pattern, None | Some(ISO)) =>
            {
                let (date, clock) = bytes.split_at_checked(10)?;
                let time = match clock {
                    [] | b" 00:00:00" => None,
                    [b' ' | b'T', b'0'..=b'2', _, b':', ..] => {
                        WrittenTime::parse(&clock[1..])?.time()
                    }
                    _ => return None,
                };
                CellDate::at(Day::from_iso(date)?, time)
            }
            _ if matches!(pattern, None | Some(COMPACT)) => {
                let digits @ 10_000_000..30_000_000 = whole_number(cell)? else { return None };
                let digits = digits as u32;
                Day::from_parts((digits / 10_000) as i32, digits / 100 % 100, digits % 100)?.into()
            }
            _ => return None,
        };
        Some(self.unless_marker(date.or_no_date()))
    }

    fn written_date(&self, cell: RawCell, century: Century) -> Read<Option<CellDate>> {
        if matches!(cell, RawCell::Date(..)) {
            return Err(self.bad(NO_DATE_IN_CELL, "dates lie in the years 1 to 9999"));
        }
        let Some(text) = self.text(cell)? else { return Ok(None) };
        let is_compact = self.format.date_format.as_deref() == Some(COMPACT);
        let text = match text.split_at_checked(4) {
            Some((year, month)) if is_compact && month.len() == 2 => {
                format!("{year}-{month}").into()
            }
            _ => text,
        };
        if let Some(date) = self.by_format(&text, century)? {
            return Ok(Some(date));
        }
        let date = match written(&text) {
            Some(DateForm::Plain(date)) => date,
            Some(DateForm::Unknown { is_future }) => return Ok(is_future.then(|| NO_DATE.into())),
            Some(_) if self.format.date_format.is_some() => {
                let help = "mend the cell, or the format";
                return Err(self.bad("the date does not fit `date_format`", help));
            }
            Some(DateForm::YearLast { first, second, year }) => {
                match self.is_day_first(first, second, year)? {
                    true => CellDate::of(year, Some(second), Some(first)),
                    false => CellDate::of(year, Some(first), Some(second)),
                }
            }
            Some(DateForm::ShortYear) => {
                let help = "say how dates are written, as in `date_format = \"%d/%m/%y\"`";
                return Err(self.of_mapping("the year has two digits", help));
            }
            None => {
                let help = match text.parse::<f64>() {
                    Ok(_) => MAP_DAY_COUNTS,
                    Err(_) => {
                        "set `date_format`, or list a marker of missing dates under `missing`"
                    }
                };
                return Err(self.bad(NO_DATE_IN_CELL, help));
            }
        };
        let date = date.ok_or_else(|| self.no_such_day())?;
        let is_whole = date.precision == DatePrecision::Day;
        Ok(Some(CellDate { time: time_in(&text).filter(|_| is_whole), ..date }))
    }

    pub fn no_such_day(&self) -> Fault {
        let help = "mend the cell, or list a placeholder under `missing`";
        self.bad("the calendar has no such day", help)
    }

    /// A cell of a column of years, months or days.
    pub fn date_part(&self, cell: RawCell) -> Read<Option<u32>> {
        match self.number(cell)? {
            Some(number) if f64::from(number as u32) != number => Err(self.no_such_day()),
            number => Ok(number.map(|number| number as u32)),
        }
    }

    /// The year that a cell of a column of years stands for. `has_month` is `None` without a
    /// column of months.
    #[inline]
    pub fn year(&self, year: u32, has_month: Option<bool>, century: Century) -> Read<Option<i32>> {
        if BARE_YEARS.contains(&(year as i32)) || year == 9999 {
            return Ok(Some(year as i32));
        }
        let conventions = if year < 100 { self.conventions()? } else { Conventions::default() };
        let are_short = conventions.has_short_years && !conventions.has_long_years;
        match (year, has_month) {
            (1.., _) | (0, Some(true)) if are_short => {
                self.with_century(year as i32, century).map(Some)
            }
            (0, None) if are_short => Err(self.of_mapping(
                "among years of two digits, 0 could be 2000 or an unknown year",
                "give the years with their century, or list 0 under `missing`",
            )),
            // Registers write an unknown year as 0.
            (0, _) => Ok(None),
            _ => Err(self.bad("the cell is not a year of four digits", GIVE_CENTURY)),
        }
    }

    fn with_century(&self, year: i32, century: Century) -> Read<i32> {
        match (self.format.data_end, year % 100) {
            (Some(end), _) => {
                let latest = end.year() + if century == Century::OfBirth { 0 } else { 5 };
                Ok(latest - (latest - year).rem_euclid(100))
            }
            (None, year @ ..FIRST_DOUBTFUL_YEAR) => Ok(2000 + year),
            (None, year @ 69..) => Ok(1900 + year),
            (None, _) => Err(self.of_mapping(
                "the century of this two-digit year is unclear",
                "set `data_end`: years are then read as the latest that it allows",
            )),
        }
    }

    fn is_day_first(&self, first: u32, second: u32, year: i32) -> Read<bool> {
        let either = Day::from_parts(year, first, second).or(Day::from_parts(year, second, first));
        if first == second || either.is_none() {
            return Ok(true);
        }
        let conventions = self.conventions()?;
        let problem = match (conventions.day_first, conventions.month_first) {
            (false, false) => "day and month cannot be told apart anywhere in this column",
            (true, true) => "this column has both day-first and month-first dates",
            (day_first, _) => return Ok(day_first),
        };
        Err(self.of_mapping(problem, SET_FORMAT))
    }

    fn by_format(&self, text: &str, century: Century) -> Read<Option<CellDate>> {
        let Some(format) = &self.format.date_format else { return Ok(None) };
        // A time may follow a date whose format has none.
        let parsed = parse_by(format, text)
            .or_else(|| Some((parse_by(format, split_off_time(text).0)?.0, time_in(text))));
        let Some((date, time)) = parsed else { return Ok(None) };
        let day = match format.contains("%y") || format.contains("%D") {
            true => {
                let year = self.with_century(date.year().into(), century)?;
                Day::from_parts(year, date.month() as u32, date.day() as u32)
            }
            false => day_of(date).filter(|_| date.year() >= 1000),
        };
        Ok(day.map(|day| CellDate::at(day, time)))
    }
}

#[inline]
fn parse_by(format: &str, text: &str) -> Option<(jiff::civil::Date, Option<Time>)> {
    let parsed = jiff::fmt::strtime::parse(format, text).ok()?;
    Some((parsed.to_date().ok()?, WrittenTime::of_parsed(&parsed).time()))
}

#[cfg(test)]
mod tests {
    use super::super::notation::tests::first_of;
    use super::*;
    use crate::data::mapping::SourceFormat;

    fn date(column: &[&str], format: &SourceFormat) -> Result<String, &'static str> {
        first_of(column, format, |notation, cell| {
            Ok(notation.date(cell, Century::OfBirth)?.unwrap().day.to_string())
        })
    }

    #[test]
    fn every_unambiguous_spelling_gives_the_same_day() {
        let spellings = [
            "2010-03-04",
            "2010-3-4",
            "2010/03/04",
            "2010.03.04",
            "20100304",
            "20100304.0",
            "20100304143000",
            "2010-03-04 23:59:59",
            "2010-03-04T23:59:59+02:00",
            "2010-03-04 9:05",
            "2010-03-04T14",
            "20100304T143000Z",
            "2010-063",
            "2010-W09-4",
            "2010W094",
            "04MAR2010",
            "04MAR2010:14:30:00",
            "4-Mar-2010",
            "4 March 2010",
            "Mar 4, 2010",
            "March 4, 2010 2:30 PM",
        ];
        for spelling in spellings {
            let day = date(&[spelling], &SourceFormat::default());
            assert_eq!(day.as_deref(), Ok("2010-03-04"), "{spelling}");
        }
    }

    #[test]
    fn the_rest_of_the_column_tells_day_from_month() {
        let plain = &SourceFormat::default();
        assert_eq!(date(&["04.03.2010 10:00", "25.03.2010"], plain).unwrap(), "2010-03-04");
        assert_eq!(date(&["04/03/2010", "03/25/2010"], plain).unwrap(), "2010-04-03");
        assert!(date(&["04/03/2010", "05/03/2010"], plain).unwrap_err().contains("told apart"));
        assert!(date(&["25/03/2010", "03/25/2010"], plain).unwrap_err().contains("both"));
        assert!(date(&["25/03/10"], plain).unwrap_err().contains("two digits"));
    }

    #[test]
    fn a_two_digit_birth_year_is_never_put_in_the_future() {
        let format =
            SourceFormat { date_format: Some("%d/%m/%y".into()), ..SourceFormat::default() };
        assert!(date(&["01/02/50"], &format).unwrap_err().contains("century"));
        let format = SourceFormat { data_end: Day::from_parts(2023, 12, 31), ..format };
        assert_eq!(date(&["01/02/50"], &format).unwrap(), "1950-02-01");
        assert_eq!(date(&["01/02/23"], &format).unwrap(), "2023-02-01");
    }

    /// One of the seeds, with a few signs dropped, added or replaced.
    fn damaged(seeds: &[&str], mut state: u64) -> String {
        let signs = Vec::from_iter("0123456789-/.:T ,aM+é٣\u{A0}".chars());
        let mut below = |limit: usize| {
            state = crate::base::random::mix(state + 1);
            (state >> 8) as usize % limit
        };
        let mut text = Vec::from_iter(seeds[below(seeds.len())].chars());
        for _ in 0..=below(3) {
            let at = below(text.len());
            let dropped = at..at + below(2);
            let added = Vec::from_iter((0..below(2)).map(|_| signs[below(signs.len())]));
            text.splice(dropped, added);
        }
        String::from_iter(text)
    }

    #[test]
    fn damaged_spellings_give_a_day_whose_numbers_they_hold_or_are_refused() {
        let seeds = [
            "2010-03-25",
            "25MAR2010:14:30:00",
            "20100325143000",
            "25.03.2010 2:30 PM",
            "March 25, 2010",
            "201003",
        ];
        let compact =
            SourceFormat { date_format: Some("%Y%m%d".into()), ..SourceFormat::default() };
        for round in 0..30_000_u64 {
            let text = damaged(&seeds, round);
            for format in [&SourceFormat::default(), &compact] {
                if let Ok(Some(date)) = first_of(&[&text], format, |notation, cell| {
                    notation.date(cell, Century::OfRecord)
                }) {
                    let (year, _, day) = date.day.parts();
                    let is_whole = date.precision == DatePrecision::Day;
                    let has_day = !is_whole || text.contains(&day.to_string());
                    let is_ordinal = split_off_time(text.trim()).0.len() == "2010-325".len();
                    assert!(text.contains(&year.to_string()) && (has_day || is_ordinal), "{text}");
                    assert!(is_whole || BARE_YEARS.contains(&year), "{text}");
                }
            }
        }
    }

    #[test]
    fn a_partial_birth_date_falls_in_the_middle() {
        assert_eq!(date(&["1950"], &SourceFormat::default()).unwrap(), "1950-07-01");
        assert_eq!(date(&["1950-02"], &SourceFormat::default()).unwrap(), "1950-02-15");
        // SDTMIG 4.4.2, and ISO 8601's week 9 of 2010, which began on 1 March.
        for (spelling, day) in [
            ("1950---04", "1950-07-01"),
            ("1950----T10:30", "1950-07-01"),
            ("1950-02--T10:30", "1950-02-15"),
            ("2010-W09", "2010-03-04"),
        ] {
            assert_eq!(
                date(&[spelling], &SourceFormat::default()).as_deref(),
                Ok(day),
                "{spelling}"
            );
        }
    }
}
