//! A column of times, which may repeat the date.

use super::clock::WrittenTime;
use super::dates::Century;
use super::fault::{Fault, FaultKind, Read};
use super::notation::{Notation, RawCell};
use super::partial_date::{CellDate, DatePrecision};
use crate::base::day::{Day, Time};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(in crate::data) struct TimeCell {
    day: Option<Day>,
    time: Option<Time>,
}

impl TimeCell {
    #[inline]
    fn bare(time: Option<Time>) -> Read<TimeCell> {
        Ok(TimeCell { day: None, time })
    }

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

impl Notation<'_> {
    /// `None` unless the cell is empty or a date in a usual form.
    #[inline(always)]
    pub fn plain_time(&self, cell: RawCell) -> Option<TimeCell> {
        Some(match self.plain_date(cell)? {
            Some(date) => TimeCell { day: Some(date.day), time: date.time },
            None => TimeCell::default(),
        })
    }

    pub fn time(&self, cell: RawCell) -> Read<TimeCell> {
        match cell {
            RawCell::Missing | RawCell::Text([]) => return TimeCell::bare(None),
            RawCell::Time { micros: micros @ 0..=Time::DAY, .. } => {
                return TimeCell::bare(Time::unless_midnight(micros));
            }
            RawCell::Time { .. } => return Err(self.no_time()),
            RawCell::Date(..) | RawCell::Text([_, _, _, _, b'-', ..]) => {}
            RawCell::Text(bytes)
                if self.format.missing.is_empty()
                    && bytes.get(2) == Some(&b':')
                    && let Some(clock) = WrittenTime::parse(bytes) =>
            {
                return TimeCell::bare(clock.time());
            }
            _ => {
                let Some(text) = self.text(cell)? else { return TimeCell::bare(None) };
                let clock =
                    match text.trim_end_matches(".0").contains(|c: char| !c.is_ascii_digit()) {
                        true => WrittenTime::parse(text.as_bytes()),
                        false => WrittenTime::parse_digits(&text),
                    };
                if let Some(clock) = clock {
                    return TimeCell::bare(clock.time());
                }
            }
        }
        match self.date(cell, Century::OfRecord) {
            Ok(None) => TimeCell::bare(None),
            Ok(Some(CellDate { day, time, precision: DatePrecision::Day })) => {
                Ok(TimeCell { day: Some(day), time })
            }
            // Six digits that are no time would otherwise ask for the century of their year.
            Err(fault) if fault.kind != FaultKind::BadRow && !self.is_digits(cell) => Err(fault),
            _ => Err(self.no_time()),
        }
    }

    fn no_time(&self) -> Fault {
        self.bad(
            "the cell is not a time of day",
            "write times as `14:30`, `2:30 PM` or `1430`, or set `on_bad_cell = \"missing\"` to use such rows without their time",
        )
    }

    fn is_digits(&self, cell: RawCell) -> bool {
        matches!(self.text(cell), Ok(Some(text)) if text.bytes().all(|byte| byte.is_ascii_digit()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::notation::tests::first_of;
    use super::*;
    use crate::data::mapping::SourceFormat;

    fn shown(time: Option<Time>) -> String {
        time.map_or("none".to_owned(), |time| time.to_string())
    }

    fn date(spelling: &str, format: &SourceFormat) -> CellDate {
        let date =
            first_of(&[spelling], format, |notation, cell| notation.date(cell, Century::OfRecord));
        date.unwrap().unwrap()
    }

    fn time(cell: &str) -> Result<String, &'static str> {
        let day = Day::from_parts(2010, 3, 4).unwrap();
        first_of(&[cell], &SourceFormat::default(), |notation, cell| {
            Ok(shown(notation.time(cell)?.on(day)))
        })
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
            ("2010-03-04T14", "14:00"),
            ("2010-03-04T-:30", "none"),
            ("2010-03-04T14:-:17", "14:00"),
            ("20100304T143015Z", "14:30:15"),
            ("20100304T1430+0200", "12:30"),
        ] {
            assert_eq!(
                shown(date(spelling, &SourceFormat::default()).time),
                expected,
                "{spelling}"
            );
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
            let format =
                SourceFormat { date_format: Some(pattern.into()), ..SourceFormat::default() };
            let CellDate { day, time, .. } = date(spelling, &format);
            assert_eq!(format!("{day} {}", shown(time)), "2010-10-04 14:30", "{pattern}");
        }
    }

    #[test]
    fn a_column_of_times_may_repeat_the_date() {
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
