//! Reads times, as microseconds since the day began. NULL is no time, as is midnight.

use super::cells::{CellReader, without_zero_fraction};
use super::dates::{DatePattern, ISO, SqlDate};
use crate::base::day::Time;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{DateMap, DateOrigin, Slot};
use crate::data::{CellKind, Markers};
use crate::sql::tree::{SqlType::BigInt, *};

/// Its groups are the hour, the minute, the second, its fraction, `A` or `P`, and the offset's
/// sign, hours and minutes. `[^!-~]` takes any kind of space, in any encoding.
const CLOCK: &str = "([0-9]{1,2})(?::([0-9]{1,2})(?::([0-9]{1,2})(?:[.,:]([0-9]*))?)?)?[^!-~]*\
    (?:([AP])[.]?M[.]?[^!-~]*)?(?:UTC|GMT)?(?:([-+])([0-9]{1,2}):?([0-9]{0,2}))?.*";
/// What tells a time from a date or a number.
const START_OF_CLOCK: &str = "[0-9]{1,2}(:[0-9]{1,2}(:[0-9]{1,2}([^0-9].*)?|:|:[^0-9].*|[^0-9:].*)?|:-.*|[^!-~]*[AP][.]?M.*)";

impl CellReader<'_> {
    /// The time of an event's date, which has been read as `date`.
    pub fn time(&mut self, map: &DateMap, date: &SqlDate) -> Result<Sql, Diagnostic> {
        let mut time = match map.origin {
            DateOrigin::Column(slot) => self.time_in_date(slot)?,
            DateOrigin::Offset { days, .. } => {
                let days = self.without_faults(|cells| cells.number(days));
                let millis = floor((&days - floor(&days)) * (Time::DAY / 1000) + 0.5);
                nullif(millis.cast(BigInt) * 1000, 0)
            }
            DateOrigin::Parts { .. } | DateOrigin::Fixed(_) => null_of(BigInt),
        };
        if let Some((slot, is_used)) = map.otherwise.zip(date.uses_otherwise.as_ref()) {
            time = when(is_used, self.time_in_date(slot)?).otherwise(time);
        }
        if self.is_reading_ends {
            time = time.only_if(date.day.lt(Markers::NO_DATE));
        }
        if let Some(slot) = map.time.filter(|slot| self.cell(*slot).kind != CellKind::Absent) {
            let earlier = self.faults.len();
            let apart =
                self.only_if(&date.is_whole(), |cells| cells.time_column(slot, &date.day))?;
            self.excuse_from(earlier);
            time = coalesce(apart, time);
        }
        Ok(self.layers.define("time", time.only_if(date.is_whole())))
    }

    /// The time in a cell that holds a date.
    fn time_in_date(&mut self, slot: Slot) -> Result<Sql, Diagnostic> {
        match self.cell(slot).kind {
            CellKind::Date => return Ok(nullif(time_of_day(&self.cell(slot).column), 0)),
            CellKind::Absent => return Ok(null_of(BigInt)),
            _ => {}
        }
        let text = self.text(slot);
        let forms = DatePattern::all(self.format)?.into_iter().map(|form| {
            let [hour, minute, second, rest] = ['H', 'M', 'S', 'T'].map(|letter| {
                if form.letters.contains(letter) { form.part(&text, letter) } else { '0'.into() }
            });
            let has_hour = form.letters.contains('H');
            (
                text.matches(&form.pattern),
                if has_hour { concat((hour, ':', minute, ':', second)) } else { rest },
            )
        });
        // This spares plain dates the patterns.
        let may_be_plain =
            self.format.date_format.as_ref().is_none_or(|format| !format.contains("%H"));
        let plain = may_be_plain.then(|| (length(&text).le(10), null()));
        let clock = case(plain).whens(forms).when(text.matches(ISO), substr_from(&text, 12));
        Ok(self.clock(slot, clock.end()).0)
    }

    /// The time of a record of this day, from a column that may repeat the date.
    fn time_column(&mut self, slot: Slot, day: &Sql) -> Result<Sql, Diagnostic> {
        let written = self.without_faults(|cells| cells.stored_date(slot))?;
        let time = self.time_in_date(slot)?;
        let time = self.define(slot, time);
        let days = days_between(day, &written.day).cast(BigInt);
        let with_date = when(self.is_placeholder(&written), null())
            .when(abs(&days).equals(1), days * Time::DAY + coalesce(&time, 0))
            .otherwise(time);
        if self.cell(slot).kind == CellKind::Date {
            return Ok(with_date.only_if(written.is_whole()));
        }
        let text = self.text(slot);
        let digits = self.define(slot, without_zero_fraction(&text));
        let [hour, minute] = [1, 3].map(|start| substr(lpad(&digits, 4, '0'), start, 2));
        let four_digits = concat((hour, ':', minute));
        let [hour, minute, second] = [1, 3, 5].map(|start| substr(&digits, start, 2));
        let clock = when(digits.matches("[0-9]{1,4}"), four_digits)
            .when(digits.matches("[0-9]{6}"), concat((hour, ':', minute, ':', second)))
            .otherwise(&text);
        let (time, is_sound) = self.clock(slot, clock);
        let problem = "a cell is not a time of day; write times as `14:30`, `2:30 PM` or `1430`";
        self.fault(Some(slot), all((text.not_null(), !&is_sound, !written.is_whole())), problem);
        Ok(when(is_sound, time).when(written.is_whole(), with_date).end())
    }

    /// The time in text such as `14:30:15.25+02:00` or `2:30 PM`, and whether the text is one.
    fn clock(&mut self, slot: Slot, text: Sql) -> (Sql, Sql) {
        let text = self.define(slot, upper(text));
        let groups = self.define(slot, text.groups(CLOCK, 8).only_if(text.matches(START_OF_CLOCK)));
        let [hour, minute, second, fraction, half, sign, offset_hours, offset_minutes] =
            [1, 2, 3, 4, 5, 6, 7, 8].map(|number| split_part(&groups, '|', number));
        let micros = substr(concat((fraction, string("000000"))), 1, 6);
        // The zero in front makes a number of a part that is left out.
        let [hour, minute, second, micros, offset_hours, offset_minutes] =
            [hour, minute, second, micros, offset_hours, offset_minutes]
                .map(|digits| concat(('0', digits)).cast(BigInt));
        let hour = when(half.equals('A'), (&hour % 12).only_if(hour.le(12)))
            .when(half.equals('P').and(hour.lt(12)), &hour + 12)
            .otherwise(hour);
        let local = ((hour * 60 + &minute) * 60 + &second) * Time::SECOND + micros;
        let local = self.define(slot, local.only_if(minute.lt(60).and(second.le(60))));
        let sign = when(offset_hours.gt(14), 0).when(sign.equals('-'), -1).otherwise(1);
        let offset = self.define(slot, sign * (offset_hours * 60 + offset_minutes) * Time::MINUTE);
        let is_sound = holds(local.le(Time::DAY));
        let time = (&local - &offset).only_if(is_sound.and(local.differs(0).or(offset.differs(0))));
        (self.define(slot, time), is_sound)
    }
}
