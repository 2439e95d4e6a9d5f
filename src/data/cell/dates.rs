//! Dates as files spell them. Nothing is guessed: an ambiguous column stops the run.

use super::times::Clock;
use super::{Cell, Fault, Habits, Read, Row};
use crate::base::day::{Day, Time};
use crate::data::mapping::Slot;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Without `data_end`, two-digit years below this are taken as 20xx and those from 69 as 19xx.
/// The ones between are likely to be old births, which the usual rule would put in the future.
const FIRST_DOUBTFUL_YEAR: i32 = 35;
/// Any other number of four digits is likelier a count of days or a placeholder than a year.
const BARE_YEARS: std::ops::RangeInclusive<i32> = 1800..=2250;
const SET_FORMAT: &str = "say how dates are written, as in `date_format = \"%d/%m/%Y\"`";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::data) enum Precision {
    Day,
    Month,
    Year,
}

/// A date that may lack its day or its month.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::data) struct Dated {
    /// A bare year counts as 1 July, and a year and month as the 15th.
    pub day: Day,
    pub precision: Precision,
    /// Only a whole date has one.
    pub time: Option<Time>,
}

impl From<Day> for Dated {
    fn from(day: Day) -> Dated {
        Dated::at(day, None)
    }
}

impl Dated {
    #[inline]
    pub fn at(day: Day, time: Option<Time>) -> Dated {
        Dated { day, precision: Precision::Day, time }
    }

    pub fn of(year: i32, month: Option<u32>, day: Option<u32>) -> Option<Dated> {
        let (month, day, precision) = match (month, day) {
            (Some(month), Some(day)) => (month, day, Precision::Day),
            (Some(month), None) => (month, 15, Precision::Month),
            (None, _) => (7, 1, Precision::Year),
        };
        Some(Dated { day: Day::from_parts(year, month, day)?, precision, time: None })
    }

    pub fn may_be(self, other: Day) -> bool {
        let ((year, month, _), other_parts) = (self.day.parts(), other.parts());
        match self.precision {
            Precision::Day => self.day == other,
            Precision::Month => (year, month) == (other_parts.0, other_parts.1),
            Precision::Year => year == other_parts.0,
        }
    }

    /// A start and its end. Where only the middle of a partial one crosses the other, they meet.
    pub fn until(self, end: Dated) -> (Day, Day) {
        match (self.day, end.day) {
            (first, last) if last < first && end.may_be(first) => (first, first),
            (first, last) if last < first && self.may_be(last) => (last, last),
            days => days,
        }
    }
}

/// The forms that a date takes without a `date_format`.
enum Written {
    Plain {
        year: i32,
        month: u32,
        day: u32,
    },
    /// Day and month, in either order.
    YearLast {
        first: u32,
        second: u32,
        year: i32,
    },
    ShortYear,
    Month {
        year: i32,
        month: u32,
    },
    Year(i32),
}

fn written(text: &str) -> Option<Written> {
    let parts = split(split_off_time(text).0)?;
    let number = |part: &str, digits: std::ops::RangeInclusive<usize>| {
        (digits.contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit()))
            .then(|| part.parse::<u32>().ok())?
    };
    let (short, long) =
        (|part: &str| number(part, 1..=2), |part: &str| Some(number(part, 4..=4)? as i32));
    let name = |part: &str| {
        let part = part.to_lowercase();
        let position =
            MONTHS.iter().position(|month| part.len() >= 3 && month.starts_with(&part))?;
        Some(position as u32 + 1)
    };
    let plain = |year: &str, month: u32, day: &str| match number(year, 2..=2) {
        Some(_) => short(day).map(|_| Written::ShortYear),
        None => Some(Written::Plain { year: long(year)?, month, day: short(day)? }),
    };
    match parts[..] {
        [year] if let Some(year) = long(year) => {
            Some(Written::Year(year)).filter(|_| BARE_YEARS.contains(&year))
        }
        [digits] if number(digits, 6..=6).is_some() => Some(Written::ShortYear),
        // With or without a time, as HL7 writes it.
        [digits] if [8, 12, 14].contains(&digits.len()) && digits.starts_with(['1', '2', '9']) => {
            plain(&digits[..4], short(&digits[4..6])?, &digits[6..8])
        }
        [year, month] | [month, year]
            if let Some(year) = long(year).filter(|year| BARE_YEARS.contains(year)) =>
        {
            Some(Written::Month { year, month: short(month).or(name(month))? })
        }
        [year, month, day] if long(year).is_some() => {
            plain(year, short(month).or(name(month))?, day)
        }
        [day, month, year] | [month, day, year] if let Some(month) = name(month) => {
            plain(year, month, day)
        }
        [first, second, year] => {
            let (first, second) = (short(first)?, short(second)?);
            long(year)
                .map(|year| Written::YearLast { first, second, year })
                .or(short(year).map(|_| Written::ShortYear))
        }
        _ => None,
    }
}

/// Parts the date from ` 14:30`, `T14:30:00Z`, ` 2:30 PM` or SAS's `:14:30:00`.
fn split_off_time(text: &str) -> (&str, &str) {
    let Some(colon) = text.find(':') else { return (text, "") };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    // The `T` in `04OCT10:14:30` is the month's.
    match before.strip_suffix([' ', 'T']).filter(|_| !before.ends_with("OCT")) {
        Some(date) if colon - before.len() <= 2 => {
            (date.trim_end_matches([' ', ',']), &text[before.len()..])
        }
        _ => (&text[..colon], &text[colon + 1..]),
    }
}

/// The time in a cell that holds a whole date. One that no clock shows, as `99:99`, is unknown.
fn time_in(text: &str) -> Option<Time> {
    let clock = match split_off_time(text) {
        (date, "") if date.bytes().take(12).all(|byte| byte.is_ascii_digit()) => {
            Clock::parse_digits(date.get(8..)?)
        }
        (_, time) => Clock::parse(time.as_bytes()),
    };
    clock?.time()
}

/// Runs of digits and runs of letters.
fn split(text: &str) -> Option<Vec<&str>> {
    let mut parts = Vec::with_capacity(3);
    let mut rest = text.strip_suffix(".0").unwrap_or(text);
    while let Some(first) = rest.chars().next() {
        let is_alike =
            |c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == first.is_ascii_digit();
        let (part, tail) = rest.split_at(rest.find(|c| !is_alike(c)).unwrap_or(rest.len()));
        if part.is_empty() {
            return None;
        }
        parts.push(part);
        rest = tail.trim_start_matches(['-', '/', '.', ' ', ',']);
    }
    Some(parts)
}

fn no_such_day(slot: impl Into<Option<Slot>>) -> Fault {
    Fault::bad(
        slot,
        "the calendar has no such day",
        "mend the cell, or list a placeholder under `missing`",
    )
}

pub(super) fn observe(text: &str, habits: &mut Habits) {
    if text.len() >= 8
        && Day::from_iso(text.as_bytes()).is_none()
        && let Some(Written::YearLast { first, second, year }) = written(text)
    {
        habits.day_first |= first > 12 && Day::from_parts(year, second, first).is_some();
        habits.month_first |= second > 12 && Day::from_parts(year, first, second).is_some();
    }
}

impl Row<'_> {
    /// A birth cannot lie after the end of the data, which settles more two-digit years.
    pub fn date(&self, slot: Slot, is_birth: bool) -> Read<Option<Dated>> {
        let unreadable = |help| Fault::bad(slot, "the cell is not a date", help);
        let is_plain = self.format.missing.is_empty() && self.format.date_format.is_none();
        match self.cells[slot] {
            Cell::Text([]) => return Ok(None),
            Cell::Date(day, _) if !day.is_writable() => {
                return Err(unreadable("dates lie in the years 1 to 9999"));
            }
            Cell::Date(day, time) => {
                let is_known = self.format.missing.is_empty() || self.text(slot)?.is_some();
                return Ok(is_known.then_some(Dated::at(day, time)));
            }
            Cell::Text(bytes)
                if is_plain
                    && matches!(
                        bytes.get(10..),
                        Some([] | [b' ' | b'T', b'0'..=b'2', _, b':', ..])
                    )
                    && let Some(day) = Day::from_iso(&bytes[..10]) =>
            {
                let clock = bytes.get(11..).and_then(Clock::parse);
                return Ok(Some(Dated::at(day, clock.and_then(Clock::time))));
            }
            _ => {}
        }
        let Some(text) = self.text(slot)? else { return Ok(None) };
        let is_compact = self.format.date_format.as_deref() == Some("%Y%m%d");
        let text = match text.split_at_checked(4) {
            Some((year, month)) if is_compact && month.len() == 2 => {
                format!("{year}-{month}").into()
            }
            _ => text,
        };
        if let Some(date) = self.by_format(slot, &text, is_birth)? {
            return Ok(Some(date));
        }
        let (year, month, day) = match written(&text) {
            // Nordic registers write an unknown month or day as 00.
            Some(Written::Plain { year, month, day: 0 }) if BARE_YEARS.contains(&year) => {
                (year, Some(month).filter(|_| month > 0), None)
            }
            Some(Written::Plain { year, month, day }) => (year, Some(month), Some(day)),
            Some(Written::Month { year, month }) => (year, Some(month), None),
            Some(Written::Year(year)) => (year, None, None),
            Some(_) if self.format.date_format.is_some() => {
                return Err(Fault::bad(
                    slot,
                    "the date does not fit `date_format`",
                    "mend the cell, or the format",
                ));
            }
            Some(Written::YearLast { first, second, year }) => {
                match self.is_day_first(slot, first, second, year)? {
                    true => (year, Some(second), Some(first)),
                    false => (year, Some(first), Some(second)),
                }
            }
            Some(Written::ShortYear) => {
                let help = "say how dates are written, as in `date_format = \"%d/%m/%y\"`";
                return Err(Fault::of_mapping(slot, "the year has two digits", help));
            }
            None if text.parse::<f64>().is_ok() => {
                return Err(unreadable(
                    "map a count of days as `{ days = \"column\", since = 1960-01-01 }`; Excel counts from 1899-12-30",
                ));
            }
            None => {
                return Err(unreadable(
                    "set `date_format`, or list a marker of missing dates under `missing`",
                ));
            }
        };
        let date = Dated::of(year, month, day).ok_or_else(|| no_such_day(slot))?;
        Ok(Some(Dated { time: day.and_then(|_| time_in(&text)), ..date }))
    }

    /// From a column for each part.
    pub fn date_of_parts(
        &self,
        year: Slot,
        month: Option<Slot>,
        day: Option<Slot>,
    ) -> Read<Option<Dated>> {
        let part =
            |slot: Option<Slot>| match slot.map(|slot| self.number(slot)).transpose()?.flatten() {
                Some(number) if number.fract() != 0.0 || number < 0.0 => Err(no_such_day(slot)),
                // Registers write an unknown month or day as 0.
                number => Ok(number.map(|number| number as u32).filter(|number| *number > 0)),
            };
        let Some(number) = part(Some(year))? else { return Ok(None) };
        if !BARE_YEARS.contains(&(number as i32)) {
            return Err(Fault::bad(
                year,
                "the cell is not a year of four digits",
                "give the year with its century",
            ));
        }
        Dated::of(number as i32, part(month)?, part(day)?)
            .map(Some)
            .ok_or_else(|| no_such_day(day.or(month)))
    }

    fn is_day_first(&self, slot: Slot, first: u32, second: u32, year: i32) -> Read<bool> {
        if first == second
            || Day::from_parts(year, first, second)
                .or(Day::from_parts(year, second, first))
                .is_none()
        {
            return Ok(true);
        }
        let habits = self.habits(slot)?;
        match (habits.day_first, habits.month_first) {
            (false, false) => Err(Fault::of_mapping(
                slot,
                "day and month cannot be told apart anywhere in this column",
                SET_FORMAT,
            )),
            (true, true) => Err(Fault::of_mapping(
                slot,
                "this column has both day-first and month-first dates",
                SET_FORMAT,
            )),
            (day_first, _) => Ok(day_first),
        }
    }

    fn by_format(&self, slot: Slot, text: &str, is_birth: bool) -> Read<Option<Dated>> {
        let Some(format) = &self.format.date_format else { return Ok(None) };
        let read = |text: &str| {
            let parsed = jiff::fmt::strtime::parse(format, text).ok()?;
            Some((parsed.to_date().ok()?, Clock::of_parsed(&parsed).time()))
        };
        let before_time = || Some((read(split_off_time(text).0)?.0, time_in(text)));
        let Some((date, time)) = read(text).or_else(before_time) else { return Ok(None) };
        let mut year = i32::from(date.year());
        if format.contains("%y") || format.contains("%D") {
            year = match self.format.data_end {
                // Supplies and appointments can end a little after the data does; births cannot.
                Some(end) => {
                    let latest = end.year() + if is_birth { 0 } else { 5 };
                    latest - (latest - year).rem_euclid(100)
                }
                None if year < 2000 + FIRST_DOUBTFUL_YEAR => year,
                None => {
                    return Err(Fault::of_mapping(
                        slot,
                        "the century of this two-digit year is unclear",
                        "set `data_end`: years are then read as the latest that it allows",
                    ));
                }
            };
        }
        let day = Day::from_parts(year, date.month() as u32, date.day() as u32);
        Ok(day.filter(|_| year >= 1000).map(|day| Dated::at(day, time)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::first_of;
    use super::*;
    use crate::data::mapping::Format;

    fn date(column: &[&str], format: &Format) -> Result<String, &'static str> {
        first_of(column, format, |row| Ok(row.date(0, true)?.unwrap().day.to_string()))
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
            "04MAR2010",
            "04MAR2010:14:30:00",
            "4-Mar-2010",
            "4 March 2010",
            "Mar 4, 2010",
            "March 4, 2010 2:30 PM",
        ];
        for spelling in spellings {
            assert_eq!(
                date(&[spelling], &Format::default()).as_deref(),
                Ok("2010-03-04"),
                "{spelling}"
            );
        }
    }

    #[test]
    fn the_rest_of_the_column_tells_day_from_month() {
        let plain = &Format::default();
        assert_eq!(date(&["04.03.2010 10:00", "25.03.2010"], plain).unwrap(), "2010-03-04");
        assert_eq!(date(&["04/03/2010", "03/25/2010"], plain).unwrap(), "2010-04-03");
        assert!(date(&["04/03/2010", "05/03/2010"], plain).unwrap_err().contains("told apart"));
        assert!(date(&["25/03/2010", "03/25/2010"], plain).unwrap_err().contains("both"));
        assert!(date(&["25/03/10"], plain).unwrap_err().contains("two digits"));
    }

    #[test]
    fn a_two_digit_birth_year_is_never_put_in_the_future() {
        let format = Format { date_format: Some("%d/%m/%y".into()), ..Format::default() };
        assert!(date(&["01/02/50"], &format).unwrap_err().contains("century"));
        let format = Format { data_end: Day::from_parts(2023, 12, 31), ..format };
        assert_eq!(date(&["01/02/50"], &format).unwrap(), "1950-02-01");
        assert_eq!(date(&["01/02/23"], &format).unwrap(), "2023-02-01");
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
        let signs = Vec::from_iter("0123456789-/.:T ,aM+é٣\u{A0}".chars());
        let compact = Format { date_format: Some("%Y%m%d".into()), ..Format::default() };
        for round in 0..30_000_u64 {
            let mut state = round;
            let mut below = |limit: usize| {
                state = crate::base::random::mix(state + 1);
                (state >> 8) as usize % limit
            };
            let mut text = Vec::from_iter(seeds[below(seeds.len())].chars());
            for _ in 0..=below(3) {
                let at = below(text.len());
                text.splice(
                    at..at + below(2),
                    (0..below(2)).map(|_| signs[below(signs.len())]).collect::<Vec<_>>(),
                );
            }
            let text = String::from_iter(text);
            for format in [&Format::default(), &compact] {
                if let Ok(Some(date)) = first_of(&[&text], format, |row| row.date(0, false)) {
                    let (year, _, day) = date.day.parts();
                    let has_day =
                        date.precision != Precision::Day || text.contains(&day.to_string());
                    assert!(text.contains(&year.to_string()) && has_day, "{text}");
                    assert!(
                        date.precision == Precision::Day || BARE_YEARS.contains(&year),
                        "{text}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_partial_birth_date_falls_in_the_middle() {
        assert_eq!(date(&["1950"], &Format::default()).unwrap(), "1950-07-01");
        assert_eq!(date(&["1950-02"], &Format::default()).unwrap(), "1950-02-15");
    }
}
