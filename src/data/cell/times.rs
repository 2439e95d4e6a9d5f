//! Times of day, after a date or in a column of their own.

use super::{Cell, Dated, Fault, FaultKind, Precision, Read, Row};
use crate::base::day::{Day, Time};
use crate::data::mapping::Slot;

/// No zone is further from UTC.
const MOST_HOURS_OF_OFFSET: i64 = 14;

/// A time as it is written, in microseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Clock {
    since_midnight: i64,
    ahead_of_utc: i64,
}

impl Clock {
    /// From `14:30`, `14:30:15.25`, `2:30 PM` or `2 p.m.`, and any offset. A zone's name is ignored.
    pub fn parse(text: &[u8]) -> Option<Clock> {
        let mut rest = Rest(text);
        let hour = rest.two_digits()?;
        let minute = rest.after_colon();
        let second = minute.and_then(|_| rest.after_colon());
        let fraction = second.map_or(0, |_| rest.fraction());
        if rest.0.first().is_some_and(u8::is_ascii_digit) {
            return None;
        }
        let hour = match rest.is_afternoon() {
            None if minute.is_none() && !rest.0.is_empty() => return None,
            None => hour,
            Some(false) if hour > 12 => return None,
            Some(true) if hour > 12 => hour,
            Some(is_afternoon) => hour % 12 + 12 * i64::from(is_afternoon),
        };
        let clock = Clock::of(hour, minute.unwrap_or(0), second.unwrap_or(0), fraction)?;
        Some(Clock { ahead_of_utc: rest.offset(), ..clock })
    }

    /// From `930`, `0930` or `093015`.
    pub fn parse_digits(text: &str) -> Option<Clock> {
        let digits = text.strip_suffix(".0").unwrap_or(text);
        let number: i64 =
            digits.bytes().all(|b| b.is_ascii_digit()).then(|| digits.parse().ok())??;
        match digits.len() {
            ..=4 => Clock::of(number / 100, number % 100, 0, 0),
            6 => Clock::of(number / 10_000, number / 100 % 100, number % 100, 0),
            _ => None,
        }
    }

    /// From what a `date_format` has read.
    pub fn of_parsed(parsed: &jiff::fmt::strtime::BrokenDownTime) -> Clock {
        let time = parsed.to_time().unwrap_or_default();
        let offset = parsed.offset().map_or(0, |offset| offset.seconds());
        Clock {
            since_midnight: time.duration_since(jiff::civil::Time::midnight()).as_micros() as i64,
            ahead_of_utc: i64::from(offset) * Time::SECOND,
        }
    }

    /// `24:00` ends a day, and a leap second is the 60th.
    fn of(hour: i64, minute: i64, second: i64, micros: i64) -> Option<Clock> {
        let within_hour = minute * Time::MINUTE + second * Time::SECOND + micros;
        let is_sound = minute < 60 && second <= 60 && (hour < 24 || hour == 24 && within_hour == 0);
        is_sound
            .then_some(Clock { since_midnight: hour * Time::HOUR + within_hour, ahead_of_utc: 0 })
    }

    pub fn time(self) -> Option<Time> {
        (self != Clock::default())
            .then(|| Time::from_micros(self.since_midnight - self.ahead_of_utc))
    }
}

/// What has not been read of a time. Each method takes its part from the front, if that is there.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    /// One will do.
    fn two_digits(&mut self) -> Option<i64> {
        let (number, rest) = match self.0 {
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] => {
                (10 * (tens - b'0') + (ones - b'0'), rest)
            }
            [ones @ b'0'..=b'9', rest @ ..] => (ones - b'0', rest),
            _ => return None,
        };
        self.0 = rest;
        Some(number.into())
    }

    fn after_colon(&mut self) -> Option<i64> {
        let [b':', b'0'..=b'9', ..] = self.0 else { return None };
        self.0 = &self.0[1..];
        self.two_digits()
    }

    /// In whole microseconds. SQL Server puts a colon before it.
    fn fraction(&mut self) -> i64 {
        let [b'.' | b',' | b':', rest @ ..] = self.0 else { return 0 };
        let digits;
        (digits, self.0) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count());
        let digit = |at: usize| digits.get(at).map_or(0, |digit| i64::from(digit - b'0'));
        (0..6).fold(0, |micros, at| 10 * micros + digit(at))
    }

    fn word(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len());
        let found = split.filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        found.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    fn spaces(&mut self) {
        while self.word(" ") || self.word("\u{A0}") || self.word("\u{202F}") {}
    }

    /// `None` for a clock of 24 hours.
    fn is_afternoon(&mut self) -> Option<bool> {
        self.0.first()?;
        self.spaces();
        let is_afternoon = self.word("PM") || self.word("P.M");
        let has_half = is_afternoon || self.word("AM") || self.word("A.M");
        has_half.then(|| {
            self.word(".");
            self.spaces();
            is_afternoon
        })
    }

    /// From `+02`, `+0200`, `-05:30` or `UTC+2`.
    fn offset(&mut self) -> i64 {
        _ = self.word("UTC") || self.word("GMT");
        let sign = match self.0.split_off_first() {
            Some(b'+') => 1,
            Some(b'-') => -1,
            _ => return 0,
        };
        let Some(hours @ ..=MOST_HOURS_OF_OFFSET) = self.two_digits() else { return 0 };
        self.word(":");
        sign * (hours * Time::HOUR + self.two_digits().unwrap_or(0) * Time::MINUTE)
    }
}

/// A cell of a column of times, which may repeat the date.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(in crate::data) struct TimeCell {
    day: Option<Day>,
    time: Option<Time>,
}

impl TimeCell {
    /// The time of a record of this day.
    ///
    /// A timestamp in UTC can fall on the day before or after a local date, and keeps its place in
    /// the order. Any other day is the one that a program gives to bare times, as 1899-12-30.
    #[inline]
    pub fn on(self, day: Day) -> Option<Time> {
        match self.day.map(|written| written.days_since(day)) {
            Some(days @ (-1 | 1)) => {
                let micros = self.time.map_or(0, Time::micros);
                Some(Time::from_micros(i64::from(days) * Time::DAY + micros))
            }
            _ => self.time,
        }
    }
}

impl Row<'_> {
    pub fn time(&self, slot: Slot) -> Read<TimeCell> {
        let unreadable = || {
            Fault::bad(
                slot,
                "the cell is not a time of day",
                "write times as `14:30`, `2:30 PM` or `1430`, or set `on_bad_cell = \"missing\"` to use such rows without their time",
            )
        };
        let bare = |time: Option<Time>| Ok(TimeCell { day: None, time });
        match self.cells[slot] {
            Cell::Missing | Cell::Text([]) => return bare(None),
            Cell::Time { micros: micros @ 0..=Time::DAY, .. } => {
                return bare(Time::unless_midnight(micros));
            }
            Cell::Time { .. } => return Err(unreadable()),
            Cell::Date(..) | Cell::Text([_, _, _, _, b'-', ..]) => {}
            Cell::Text(bytes)
                if self.format.missing.is_empty()
                    && bytes.get(2) == Some(&b':')
                    && let Some(clock) = Clock::parse(bytes) =>
            {
                return bare(clock.time());
            }
            _ => {
                let Some(text) = self.text(slot)? else { return bare(None) };
                let clock =
                    match text.trim_end_matches(".0").contains(|c: char| !c.is_ascii_digit()) {
                        true => Clock::parse(text.as_bytes()),
                        false => Clock::parse_digits(&text),
                    };
                if let Some(clock) = clock {
                    return bare(clock.time());
                }
            }
        }
        match self.date(slot, false) {
            Ok(None) => bare(None),
            Ok(Some(Dated { day, time, precision: Precision::Day })) => {
                Ok(TimeCell { day: Some(day), time })
            }
            // Six digits that are no time would otherwise ask for the century of their year.
            Err(fault) if fault.kind != FaultKind::BadRow && !self.is_digits(slot) => Err(fault),
            _ => Err(unreadable()),
        }
    }

    fn is_digits(&self, slot: Slot) -> bool {
        matches!(self.text(slot), Ok(Some(text)) if text.bytes().all(|byte| byte.is_ascii_digit()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::first_of;
    use super::*;
    use crate::data::mapping::Format;

    fn shown(time: Option<Time>) -> String {
        time.map_or("none".to_owned(), |time| time.to_string())
    }

    #[test]
    fn every_form_of_date_gives_its_time() {
        for (spelling, expected) in [
            ("2010-03-04", "none"),
            ("2010-03-04 00:00:00.000", "none"),
            ("2010-03-04T00:00:00Z", "none"),
            ("2010-03-04 14:30", "14:30"),
            ("2010-03-04 9:05", "09:05"),
            ("2010-03-04T14:30:15.1234567Z", "14:30:15.123456"),
            ("2010-03-04 14:30:15,25", "14:30:15.25"),
            ("2010-03-04 02:30 PM", "14:30"),
            ("2010-03-04 12:05 am", "00:05"),
            ("2010-03-04 12:05\u{202F}p.m.", "12:05"),
            ("2010-03-04 24:00", "00:00 (+1 day)"),
            ("2010-03-04T14:30:00+02:00", "12:30"),
            ("2010-03-04T02:00:00+02", "00:00"),
            ("2010-03-04 00:30:00 +0530", "19:00 (-1 day)"),
            ("2010-03-04 2:30 PM GMT-5", "19:30"),
            ("2010-03-04 14:30:00 CET", "14:30"),
            ("2010-03-04 99:99", "none"),
            ("2010-03-04 14:305", "none"),
            ("20100304143015", "14:30:15"),
            ("201003041430.0", "14:30"),
            ("04MAR2010:14:30:00", "14:30"),
            ("04MAR2010:14", "14:00"),
            ("Mar  4 2010  2:30:15:250PM", "14:30:15.25"),
            ("March 4, 2010, 2:30 PM", "14:30"),
            ("25.03.2010 10:00", "10:00"),
        ] {
            let time = first_of(&[spelling], &Format::default(), |row| row.date(0, false));
            assert_eq!(shown(time.unwrap().unwrap().time), expected, "{spelling}");
        }
    }

    #[test]
    fn a_format_gives_the_time_that_it_reads_or_that_follows_it() {
        for (pattern, spelling) in [
            ("%d/%m/%Y", "04/10/2010 2:30 PM"),
            ("%d/%m/%Y %H.%M", "04/10/2010 14.30"),
            ("%I:%M %p %d/%m/%Y", "02:30 PM 04/10/2010"),
            ("%d%b%y", "04OCT10:14:30:00"),
            ("%Y%m%d%H%M", "201010041430"),
        ] {
            let format = Format { date_format: Some(pattern.into()), ..Format::default() };
            let date = first_of(&[spelling], &format, |row| row.date(0, false)).unwrap().unwrap();
            assert_eq!(
                format!("{} {}", date.day, shown(date.time)),
                "2010-10-04 14:30",
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_column_of_times_may_repeat_the_date() {
        let day = Day::from_parts(2010, 3, 4).unwrap();
        let time =
            |cell| first_of(&[cell], &Format::default(), |row| Ok(shown(row.time(0)?.on(day))));
        for (spelling, expected) in [
            ("NA", "none"),
            ("14:30", "14:30"),
            (" 2 PM", "14:00"),
            ("930", "09:30"),
            ("5", "00:05"),
            ("1900.0", "19:00"),
            ("093015", "09:30:15"),
            ("2010-03-04", "none"),
            ("2010-03-04 14:30", "14:30"),
            ("04MAR2010:14:30:00", "14:30"),
            ("2010-03-05 01:00", "01:00 (+1 day)"),
            ("1899-12-30 14:30", "14:30"),
        ] {
            assert_eq!(time(spelling).as_deref(), Ok(expected), "{spelling}");
        }
        for spelling in ["noon", "25:00", "14:60", "13:00 AM", "1975", "52200", "14.30", "991399"] {
            assert_eq!(time(spelling), Err("the cell is not a time of day"), "{spelling}");
        }
    }
}
