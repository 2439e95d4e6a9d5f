//! A cell as a file holds it, and the rules by which the cells of one column are read.

use std::borrow::Cow;

use super::conventions::Conventions;
use super::fault::{Fault, Read};
use super::markers::Markers;
use crate::base::day::{Day, Time};
use crate::base::text::composed;
use crate::data::mapping::{Slot, SourceFormat};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::data) enum RawCell<'a> {
    Missing,
    Text(&'a [u8]),
    Whole(i64),
    Number(f64),
    /// With a few decimal places, whose last zeros belong to a code: `250.10`.
    Decimal {
        digits: i64,
        places: u8,
    },
    Truth(bool),
    Date(Day, Option<Time>),
    /// A time without a date. Anywhere but in a column of times, it is the number that is stored.
    Time {
        stored: f64,
        micros: i64,
    },
}

/// How the cells of one column of one file are written.
#[derive(Clone, Copy)]
pub(in crate::data) struct Notation<'a> {
    pub slot: Slot,
    pub format: &'a SourceFormat,
    pub markers: &'a Markers,
    /// Once the table has been surveyed.
    pub conventions: Option<Conventions>,
    /// False where commas separate the cells, which makes `1.234` plain.
    pub may_group_with_points: bool,
}

pub(super) fn decimal_value(digits: i64, places: u8) -> f64 {
    digits as f64 / 10_i64.pow(places.into()) as f64
}

impl Notation<'_> {
    /// The cell without its padding, even if it is a marker.
    pub fn written<'c>(&self, cell: RawCell<'c>) -> Read<Cow<'c, str>> {
        Ok(match cell {
            RawCell::Missing => "".into(),
            RawCell::Text(bytes) => self.decoded(bytes)?,
            RawCell::Whole(number) => number.to_string().into(),
            RawCell::Number(number) | RawCell::Time { stored: number, .. } => {
                number.to_string().into()
            }
            RawCell::Decimal { digits, places } => decimal_value(digits, places).to_string().into(),
            RawCell::Truth(truth) => truth.to_string().into(),
            RawCell::Date(day, _) => day.to_string().into(),
        })
    }

    fn decoded<'c>(&self, bytes: &'c [u8]) -> Read<Cow<'c, str>> {
        // A code page has no U+FFFD of its own, so there it stands for a byte that it lacks.
        let output = self.format.encoding.map(|encoding| encoding.output_encoding());
        let is_code_page = output.is_some_and(|encoding| encoding != encoding_rs::UTF_8);
        match str::from_utf8(bytes) {
            Ok(text) if !is_code_page || bytes.is_ascii() || !text.contains('\u{FFFD}') => {
                // Fixed-width exports pad with NUL.
                Ok(composed(text.trim_matches(|c: char| c.is_whitespace() || c == '\0').into()))
            }
            _ => Err(self.of_mapping(
                "the cell is not valid text in the file's encoding",
                "say how the file is encoded, as in `encoding = \"windows-1252\"`",
            )),
        }
    }

    pub fn is_missing(&self, text: &str) -> bool {
        text.is_empty() || self.markers.is_standard(text) || self.markers.is_listed(text)
    }

    /// `None` for a missing cell.
    pub fn text<'c>(&self, cell: RawCell<'c>) -> Read<Option<Cow<'c, str>>> {
        let text = self.written(cell)?;
        Ok((!self.is_missing(&text)).then_some(text))
    }

    /// As `text`, for cells that have no business spanning lines.
    pub fn line<'c>(&self, cell: RawCell<'c>) -> Read<Option<Cow<'c, str>>> {
        self.line_keeping(cell, |_| false)
    }

    /// As `line`, where some of the standard markers, such as `NA`, are values.
    pub fn line_keeping<'c>(
        &self,
        cell: RawCell<'c>,
        is_value: impl Fn(&str) -> bool,
    ) -> Read<Option<Cow<'c, str>>> {
        let text = self.written(cell)?;
        if text.contains(['\n', '\r']) {
            return Err(self.bad(
                "the cell runs over several lines",
                "a stray quote can swallow the rows below it; check the quotes on this line",
            ));
        }
        let is_marker = self.markers.is_standard(&text) && !is_value(&text);
        Ok((!text.is_empty() && !is_marker && !self.markers.is_listed(&text)).then_some(text))
    }

    /// The cell with its digits and letters hidden: `99/99/9999`.
    pub fn shape(&self, cell: RawCell) -> String {
        const LONGEST: usize = 24;
        let text = match cell {
            RawCell::Text(bytes) => String::from_utf8_lossy(bytes),
            _ => self.written(cell).unwrap_or_default(),
        };
        let hidden = text.chars().take(LONGEST).map(|c| match c {
            _ if c.is_numeric() => '9',
            _ if c.is_uppercase() => 'A',
            _ if c.is_whitespace() => ' ',
            _ if c.is_ascii_punctuation() || c == '\u{FFFD}' => c,
            _ => 'a',
        });
        hidden.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
    }

    pub(super) fn conventions(&self) -> Read<Conventions> {
        self.conventions.ok_or_else(Fault::needs_survey)
    }

    pub fn bad(&self, problem: &'static str, help: &'static str) -> Fault {
        Fault::bad(self.slot, problem, help)
    }

    pub(super) fn of_mapping(&self, problem: &'static str, help: &'static str) -> Fault {
        Fault::of_mapping(self.slot, problem, help)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Reads the first cell of a column, after a survey of all of them.
    pub fn first_of<'c, T>(
        column: &[&'c str],
        format: &SourceFormat,
        read: impl Fn(&Notation, RawCell<'c>) -> Read<T>,
    ) -> Result<T, &'static str> {
        let markers = &Markers::of(format);
        let mut notation =
            Notation { slot: 0, format, markers, conventions: None, may_group_with_points: true };
        let mut conventions = Conventions::default();
        column
            .iter()
            .for_each(|cell| notation.observe(RawCell::Text(cell.as_bytes()), &mut conventions));
        notation.conventions = Some(conventions);
        read(&notation, RawCell::Text(column[0].as_bytes())).map_err(|fault| fault.problem)
    }

    #[test]
    fn a_shape_hides_the_cell() {
        let shape = first_of(&["31/Feb/2010 Åsa"], &SourceFormat::default(), |notation, cell| {
            Ok(notation.shape(cell))
        });
        assert_eq!(shape.unwrap(), "99/Aaa/9999 Aaa");
    }
}
