//! Reads dates, whole or partial.

use super::cells::CellReader;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{DateMap, DateOrigin, Slot, SourceFormat};
use crate::data::{CellKind, Markers};
use crate::sql::tree::*;

pub const ISO: &str = "[0-9]{4}(-[0-9]{2}(-[0-9]{2}([ T][0-9]{1,2}:.*)?)?)?";
const NO_DATE: &str = "a cell is not a date; a warehouse reads typed dates, `2010-01-31`, and a `date_format` of digits";

#[derive(Clone)]
pub struct SqlDate {
    pub day: Sql,
    /// 0 for a day, 1 for a month and 2 for a year. `None` where it is always a day.
    pub precision: Option<Sql>,
    /// Whether it came from the column under `otherwise`.
    pub uses_otherwise: Option<Sql>,
}

impl SqlDate {
    pub fn new(day: Sql, precision: Option<Sql>) -> SqlDate {
        SqlDate { day, precision, uses_otherwise: None }
    }

    pub fn missing() -> SqlDate {
        SqlDate::new(null_of(SqlType::Date), None)
    }

    pub fn precision(&self) -> Sql {
        self.precision.clone().unwrap_or(int(0))
    }

    pub fn is_whole(&self) -> Sql {
        self.day.not_null().and(self.precision().equals(0))
    }

    fn is_in_9999(&self) -> Sql {
        self.day.ge(iso_date("9999-01-01"))
    }

    /// Whether it is partial, and may stand for that day.
    fn may_be(&self, other: &Sql) -> Sql {
        let fits_month = self.precision().equals(2).or(month_of(&self.day).equals(month_of(other)));
        all((self.precision().gt(0), year_of(&self.day).equals(year_of(other)), fits_month))
    }

    /// A start and its end. Where only the middle of a partial one crosses the other, they meet.
    pub fn until(&self, end: &SqlDate) -> [Sql; 2] {
        let is_crossed = end.day.lt(&self.day);
        let partial = [(end, &self.day), (self, &end.day)]
            .into_iter()
            .filter(|(date, _)| date.precision.is_some());
        let meetings =
            partial.map(|(date, other)| (is_crossed.and(date.may_be(other)), other.clone()));
        [&self.day, &end.day].map(|day| case(meetings.clone()).otherwise(day))
    }
}

fn is_writable(day: &Sql) -> Sql {
    day.between(iso_date("0001-01-01"), iso_date("9999-12-31"))
}

impl CellReader<'_> {
    pub fn date(&mut self, map: &DateMap) -> Result<SqlDate, Diagnostic> {
        let date = self.birth(map)?;
        self.partial_dates.extend(date.precision.as_ref().map(|precision| precision.gt(0)));
        Ok(date)
    }

    /// The ledger counts partial births apart, so this leaves no remark.
    pub fn birth(&mut self, map: &DateMap) -> Result<SqlDate, Diagnostic> {
        let passes = self.passes(&map.filter);
        let mut date = self.only_if(&passes, |cells| cells.origin_or_otherwise(map))?;
        if !map.filter.is_empty() {
            for part in [&mut date.day].into_iter().chain(&mut date.precision) {
                *part = self.layers.define("passing", part.only_if(&passes));
            }
        }
        Ok(date)
    }

    /// The column under `otherwise` stands in for a missing date, and sharpens a partial one.
    fn origin_or_otherwise(&mut self, map: &DateMap) -> Result<SqlDate, Diagnostic> {
        let date = self.origin(&map.origin)?;
        let slot = map.otherwise.filter(|slot| self.cell(*slot).kind != CellKind::Absent);
        let Some(slot) = slot else { return Ok(date) };
        let is_lacking = date.day.is_null().or(date.precision().gt(0));
        let other = self.only_if(&is_lacking, |cells| cells.column_date(slot))?;
        let is_sharper = other.precision().lt(date.precision()).and(date.may_be(&other.day));
        let is_better = self.define(slot, date.day.is_null().or(is_sharper));
        let day = self.define(slot, when(&is_better, &other.day).otherwise(&date.day));
        let precision =
            self.define(slot, when(&is_better, other.precision()).otherwise(date.precision()));
        Ok(SqlDate { day, precision: Some(precision), uses_otherwise: Some(is_better) })
    }

    fn origin(&mut self, origin: &DateOrigin) -> Result<SqlDate, Diagnostic> {
        let date = match *origin {
            DateOrigin::Column(slot) => return self.column_date(slot),
            DateOrigin::Fixed(day) => SqlDate::new(day.into(), None),
            DateOrigin::Offset { days, since } => {
                let number = floor(self.number(days));
                SqlDate::new(self.offset(days, &since.into(), number), None)
            }
            DateOrigin::Parts { year, month, day } => self.of_columns(year, month, day),
        };
        Ok(self.unless_placeholder(date))
    }

    pub fn offset(&mut self, slot: Slot, since: &Sql, days: Sql) -> Sql {
        // Further out, an engine would fail before the fault could be reported.
        let day =
            self.define(slot, since.plus_days(&days).only_if(days.between(-1_000_000, 4_000_000)));
        let problem =
            "so many days lead outside the years 1 to 9999; check that the column counts days";
        self.fault(Some(slot), days.not_null().and(!holds(is_writable(&day))), problem);
        day
    }

    fn of_columns(&mut self, slot: Slot, month: Option<Slot>, day: Option<Slot>) -> SqlDate {
        let has_year = self.number(slot).not_null();
        let parts = self.only_if(&has_year, |cells| {
            [Some(slot), month, day]
                .map(|slot| slot.map_or(null_of(SqlType::Int), |slot| cells.part(slot)))
        });
        let [year, month, day] = &parts;
        let is_open = year.equals(9999).and(least(coalesce(month, 0), coalesce(day, 0)).ge(0));
        let date = self.of_parts(slot, &parts, year.between(1800, 2250), is_open);
        let problem = "a year, month and day make no date; give the year with its century";
        self.fault(Some(slot), year.not_null().and(date.day.is_null()), problem);
        date
    }

    /// A year, month or day. 0 is missing, and what can be none of them is -1.
    fn part(&mut self, slot: Slot) -> Sql {
        let number = self.number(slot);
        let is_sound = number.equals(floor(&number)).and(number.between(0, 9999));
        let part = when(is_sound, nullif(number.cast(SqlType::Int), 0)).when(number.not_null(), -1);
        self.define(slot, part.end())
    }

    /// A bare year counts as 1 July, and a year and month as the 15th. Where `is_open` holds, the
    /// year is 9999 and the other parts do not matter.
    fn of_parts(&mut self, slot: Slot, parts: &[Sql; 3], is_sound: Sql, is_open: Sql) -> SqlDate {
        let [year, month, day] = parts;
        let middle = coalesce(month, 7);
        // `make_date` would fail on 31 February, so days are added, and must stay in the month.
        let days = when(month.is_null(), 0).otherwise(coalesce(day, 15) - 1);
        let is_sound = all((is_sound, middle.between(1, 12), days.between(0, 30)));
        let date = self.define(slot, make_date(year, &middle, 1).plus_days(days).only_if(is_sound));
        let date = when(is_open, Markers::NO_DATE).when(month_of(&date).equals(middle), date);
        let date = self.define(slot, date.end());
        let precision = when(date.is_null(), null()).when(year.equals(9999), 0);
        let precision = precision.when(month.is_null(), 2).when(day.is_null(), 1).otherwise(0);
        SqlDate::new(date, Some(self.define(slot, precision)))
    }

    fn column_date(&mut self, slot: Slot) -> Result<SqlDate, Diagnostic> {
        let date = self.stored_date(slot)?;
        Ok(if self.cell(slot).kind == CellKind::Absent {
            date
        } else {
            self.unless_placeholder(date)
        })
    }

    /// It may be a placeholder.
    pub fn stored_date(&mut self, slot: Slot) -> Result<SqlDate, Diagnostic> {
        let cell = self.cell(slot);
        if cell.kind == CellKind::Absent {
            return Ok(SqlDate::missing());
        } else if cell.kind == CellKind::Date {
            let day = self.define(slot, cell.column.cast(SqlType::Date));
            self.fault(Some(slot), !is_writable(&day), "a date lies outside the years 1 to 9999");
            return Ok(SqlDate::new(day, None));
        }
        let text = self.text(slot);
        let forms = DatePattern::all(self.format)?.into_iter().map(|form| {
            let [month, day] = ['m', 'd'].map(|letter| lpad(form.part(&text, letter), 2, '0'));
            (text.matches(&form.pattern), concat((form.part(&text, 'Y'), '-', month, '-', day)))
        });
        let mut iso = case(forms).when(text.matches(ISO), &text);
        if self.format.date_format.as_deref() == Some("%Y%m%d") {
            iso = iso.when(
                text.matches("[0-9]{6}"),
                concat((substr(&text, 1, 4), '-', substr(&text, 5, 2))),
            );
        }
        let iso = self.define(slot, iso.end());
        let parts = [(1, 4), (6, 2), (9, 2)].map(|(start, length)| {
            let digits = nullif(substr(&iso, start, length), string(""));
            self.define(slot, nullif(digits.cast(SqlType::Int), 0))
        });
        let [year, month, day] = &parts;
        let is_sound = when(day.is_null(), year.between(1800, 2250)).otherwise(month.not_null());
        let date = self.of_parts(slot, &parts, is_sound, year.equals(9999));
        self.fault(Some(slot), text.not_null().and(date.day.is_null()), NO_DATE);
        Ok(date)
    }

    /// Whether it is listed under `missing`.
    fn is_marked(&self, date: &SqlDate) -> Sql {
        let markers = Markers::of(self.format);
        any(markers.days().map(|(day, precision)| match &date.precision {
            _ if day == Markers::NO_DATE => Some(date.is_in_9999()),
            Some(written) => Some(date.day.equals(day).and(written.equals(int(precision)))),
            None => (precision == 0).then(|| date.day.equals(day)),
        }))
    }

    /// Whether it stands for no date.
    pub fn is_placeholder(&self, date: &SqlDate) -> Sql {
        date.is_in_9999().or(self.is_marked(date))
    }

    /// In the end of an event, the year 9999 becomes [`Markers::NO_DATE`], which means ongoing.
    fn unless_placeholder(&mut self, date: SqlDate) -> SqlDate {
        let marked =
            Some((self.is_marked(&date), null())).filter(|(test, _)| !test.is_always(false));
        let day = match self.is_reading_ends {
            true => case(marked).when(date.is_in_9999(), Markers::NO_DATE).otherwise(&date.day),
            false => date.day.only_if(!self.is_placeholder(&date)),
        };
        let day = self.layers.define("day", day);
        let precision = date.precision.map(|written| written.only_if(day.not_null()));
        SqlDate::new(day, precision)
    }
}

/// A `date_format` as a pattern with a group for each part.
pub struct DatePattern {
    pub pattern: String,
    /// Of the parts, in order. `T` is a time that follows a format without one.
    pub letters: String,
}

impl DatePattern {
    /// The forms besides [`ISO`] that a table's dates may have.
    pub fn all(format: &SourceFormat) -> Result<Vec<DatePattern>, Diagnostic> {
        format.date_format.as_deref().into_iter().chain(["%Y%m%d"]).map(DatePattern::of).collect()
    }

    fn of(format: &str) -> Result<DatePattern, Diagnostic> {
        let mut pieces = format.split('%');
        let mut letters = String::new();
        let mut pattern = literally(pieces.next().unwrap_or_default());
        // Parts without a mark between them need all their digits.
        let digits = if format.contains("%m%") || format.contains("%d%") { "{2}" } else { "{1,2}" };
        for piece in pieces {
            let (letter, rest) = piece.split_at_checked(1).unwrap_or_default();
            pattern += &match letter {
                "Y" => "([0-9]{4})".to_owned(),
                "m" | "d" => format!("([0-9]{digits})"),
                "H" | "M" | "S" => "([0-9]{1,2})".to_owned(),
                _ => {
                    let error =
                        Diagnostic::error(format!("a warehouse cannot read dates as `{format}`"));
                    return Err(error.help("store them as dates, or as digits with a year of four"));
                }
            };
            letters += letter;
            pattern += &literally(rest);
        }
        if !letters.contains('H') {
            pattern += "(?:[ T]([0-9]{1,2}:.*))?";
            letters += "T";
        }
        Ok(DatePattern { pattern, letters })
    }

    /// In a text that fits it.
    pub fn part(&self, text: &Sql, letter: char) -> Sql {
        text.group(&self.pattern, self.letters.find(letter).map_or(0, |at| at + 1))
    }
}
