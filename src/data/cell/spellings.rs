//! The ways in which text spells a date, whole or partial.

use jiff::civil::{ISOWeekDate, Weekday};

use super::clock::WrittenTime;
use super::partial_date::{CellDate, DatePrecision, NO_DATE};
use crate::base::day::{Day, Time};
use crate::base::text::is_digits;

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
/// Any other number of four digits is likelier a count of days or a placeholder than a year.
pub(super) const BARE_YEARS: std::ops::RangeInclusive<i32> = 1800..=2250;

/// The forms that a date takes without a `date_format`.
pub(super) enum DateForm {
    /// `None` for a day that the calendar lacks.
    Plain(Option<CellDate>),
    /// Day and month, in either order.
    YearLast {
        first: u32,
        second: u32,
        year: i32,
    },
    ShortYear,
    /// A placeholder of the year 9999, or SDTM's date of an unknown year.
    Unknown {
        is_future: bool,
    },
}

fn plain(year: i32, month: Option<u32>, day: Option<u32>) -> DateForm {
    // Nordic registers write an unknown month or day as 00.
    let day = day.filter(|day| *day > 0);
    let month = month.filter(|month| *month > 0 || day.is_some());
    match year {
        9999 => DateForm::Unknown { is_future: true },
        _ if day.is_none() && !BARE_YEARS.contains(&year) => DateForm::Plain(None),
        _ => DateForm::Plain(CellDate::of(year, month, day)),
    }
}

fn number(part: &str, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
    (digits.contains(&part.len()) && is_digits(part)).then(|| part.parse().ok())?
}

fn short(part: &str) -> Option<u32> {
    number(part, 1..=2)
}

fn long(part: &str) -> Option<i32> {
    Some(number(part, 4..=4)? as i32)
}

fn bare_year(part: &str) -> Option<i32> {
    long(part).filter(|year| BARE_YEARS.contains(year) || *year == 9999)
}

fn month_named(part: &str) -> Option<u32> {
    let position = MONTHS.iter().position(|month| {
        month.get(..part.len()).is_some_and(|start| start.eq_ignore_ascii_case(part))
    });
    Some(position.filter(|_| part.len() >= 3)? as u32 + 1)
}

fn whole(year: &str, month: u32, day: &str) -> Option<DateForm> {
    match number(year, 2..=2) {
        Some(_) => short(day).map(|_| DateForm::ShortYear),
        None => Some(plain(long(year)?, Some(month), Some(short(day)?))),
    }
}

/// ISO 8601's `2010-W09-4`. A bare week counts as its Thursday, and as partial.
fn in_week(year: i32, week: u32, weekday: Option<u32>) -> Option<CellDate> {
    let day = Weekday::from_monday_one_offset(weekday.unwrap_or(4) as i8).ok()?;
    let date = ISOWeekDate::new(year as i16, week as i8, day).ok()?.date();
    let precision = if weekday.is_some() { DatePrecision::Day } else { DatePrecision::Month };
    Some(CellDate { precision, ..day_of(date)?.into() })
}

pub(super) fn day_of(date: jiff::civil::Date) -> Option<Day> {
    Day::from_parts(date.year().into(), date.month() as u32, date.day() as u32)
}

pub(super) fn written(text: &str) -> Option<DateForm> {
    let date = split_off_time(text).0;
    // SDTM puts a hyphen in the place of each unknown part.
    if date.starts_with("--") && date.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()) {
        return (date.len() >= "-----".len()).then_some(DateForm::Unknown { is_future: false });
    } else if date.get(4..7) == Some("---") {
        return Some(plain(bare_year(&date[..4])?, None, None));
    }
    match split(date)?[..] {
        [year] if long(year).is_some() => Some(plain(bare_year(year)?, None, None)),
        [digits] if number(digits, 6..=6).is_some() => Some(DateForm::ShortYear),
        // With or without a time, as HL7 writes it.
        [digits] if [8, 12, 14].contains(&digits.len()) && digits.starts_with(['1', '2', '9']) => {
            whole(&digits[..4], short(&digits[4..6])?, &digits[6..8])
        }
        [year, day]
            if date.len() == "2010-063".len()
                && date.get(4..5) == Some("-")
                && let Some(day) = number(day, 3..=3) =>
        {
            let year = bare_year(year)?;
            let day = Day::from_parts(year, 1, 1)?.plus_days(day as i32 - 1);
            Some(DateForm::Plain((day.year() == year).then(|| day.into())))
        }
        [year, "W", week, ref weekday @ ..] => {
            let (week, weekday) = match (week.split_at_checked(2)?, weekday) {
                ((week, ""), []) => (week, None),
                ((week, weekday), []) | ((week, ""), &[weekday]) => (week, Some(short(weekday)?)),
                _ => return None,
            };
            Some(DateForm::Plain(in_week(bare_year(year)?, short(week)?, weekday)))
        }
        [year, month] | [month, year] if let Some(year) = bare_year(year) => {
            Some(plain(year, Some(short(month).or(month_named(month))?), None))
        }
        [year, month, day] if long(year).is_some() => {
            whole(year, short(month).or(month_named(month))?, day)
        }
        [day, month, year] | [month, day, year] if let Some(month) = month_named(month) => {
            whole(year, month, day)
        }
        [_, _, "9999"] => Some(DateForm::Unknown { is_future: true }),
        [first, second, year] => {
            let first = short(first)?;
            let second = short(second)?;
            long(year)
                .map(|year| DateForm::YearLast { first, second, year })
                .or(short(year).map(|_| DateForm::ShortYear))
        }
        _ => None,
    }
}

/// Parts the date from ` 14:30`, `T14:30:00Z`, ` 2:30 PM` or SAS's `:14:30:00`.
pub(super) fn split_off_time(text: &str) -> (&str, &str) {
    if let Some((date, time)) = text.split_once('T')
        && date.ends_with(|c: char| c.is_ascii_digit() || c == '-')
    {
        return (date, time);
    }
    let Some(colon) = text.find(':') else { return (text, "") };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    match before.strip_suffix(' ') {
        Some(date) if colon - before.len() <= 2 => {
            (date.trim_end_matches([' ', ',']), &text[before.len()..])
        }
        _ => (&text[..colon], &text[colon + 1..]),
    }
}

/// The time in a cell that holds a whole date. One that no clock shows, as `99:99`, is unknown.
pub(super) fn time_in(text: &str) -> Option<Time> {
    let clock = match split_off_time(text) {
        (date, "") if date.bytes().take(12).all(|byte| byte.is_ascii_digit()) => {
            WrittenTime::parse_digits(date.get(8..)?)
        }
        (_, time) if number(time.get(..4).unwrap_or_default(), 4..=4).is_some() => {
            WrittenTime::parse_basic(time)
        }
        (_, time) => WrittenTime::parse(time.as_bytes()),
    };
    clock?.time()
}

/// Runs of digits and runs of letters.
fn split(text: &str) -> Option<Vec<&str>> {
    let mut parts = Vec::with_capacity(3);
    let mut rest = text.strip_suffix(".0").unwrap_or(text);
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|c: char| {
            !c.is_ascii_alphanumeric() || c.is_ascii_digit() != first.is_ascii_digit()
        });
        let (part, tail) = rest.split_at(end.unwrap_or(rest.len()));
        if part.is_empty() {
            return None;
        }
        parts.push(part);
        rest = tail.trim_start_matches(['-', '/', '.', ' ', ',']);
    }
    Some(parts)
}

/// The date of a marker of missing cells, if nothing else is needed to read it.
pub(super) fn unambiguous_date(text: &str, format: Option<&str>) -> Option<CellDate> {
    let by_format = format.and_then(|format| jiff::civil::Date::strptime(format, text).ok());
    if let Some(day) = by_format.and_then(day_of) {
        return Some(day.into());
    }
    match written(text)? {
        DateForm::Plain(date) => date,
        DateForm::YearLast { first, second, year } => {
            match (Day::from_parts(year, first, second), Day::from_parts(year, second, first)) {
                (Some(one), Some(other)) if one != other => None,
                (one, other) => one.or(other).map(CellDate::from),
            }
        }
        // `9999` and `99999999` are no spellings of 9999-12-31.
        DateForm::Unknown { is_future: true } => {
            let in_any_year = unambiguous_date(&text.replacen("9999", "1999", 1), format)?;
            (in_any_year.precision == DatePrecision::Day).then(|| NO_DATE.into())
        }
        DateForm::ShortYear | DateForm::Unknown { .. } => None,
    }
}
