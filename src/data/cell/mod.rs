//! One cell of any file, and a row's cells read as text, ids, numbers and dates.

mod dates;
mod numbers;
mod times;

use std::borrow::Cow;

pub(super) use dates::{Dated, Precision};
pub(super) use times::TimeCell;

use super::mapping::{Format, Slot};
use crate::base::day::{Day, Time};
use crate::base::random::{mix, stable_hash};
use crate::base::text::composed;

/// Whole numbers up to here survive as 64-bit floats.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;
/// What spreadsheets write at the start of a last row.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cell<'a> {
    Missing,
    Text(&'a [u8]),
    /// Text in which each quote is still doubled.
    Escaped(&'a [u8]),
    Whole(i64),
    Number(f64),
    Truth(bool),
    Date(Day, Option<Time>),
    /// A time without a date. Anywhere but in a column of times, it is the number that is stored.
    Time {
        stored: f64,
        micros: i64,
    },
}

/// Why a row cannot be used.
#[derive(Debug, Clone)]
pub(super) struct Fault {
    pub slot: Option<Slot>,
    pub kind: FaultKind,
    pub problem: &'static str,
    pub help: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum FaultKind {
    /// `on_bad_row = "skip"` passes over it.
    BadRow,
    /// The mapping lacks something, which skipping rows would only hide.
    Mapping,
    /// The cell's meaning depends on the rest of its column, which has not been surveyed yet.
    NeedsSurvey,
}

pub(super) type Read<T> = Result<T, Fault>;

impl Fault {
    pub fn bad(slot: impl Into<Option<Slot>>, problem: &'static str, help: &'static str) -> Fault {
        Fault { slot: slot.into(), kind: FaultKind::BadRow, problem, help }
    }

    fn of_mapping(slot: Slot, problem: &'static str, help: &'static str) -> Fault {
        Fault { kind: FaultKind::Mapping, ..Fault::bad(slot, problem, help) }
    }

    fn needs_survey() -> Fault {
        Fault { slot: None, kind: FaultKind::NeedsSurvey, problem: "", help: "" }
    }
}

/// What the unambiguous cells of a column show about how it is written.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Habits {
    day_first: bool,
    month_first: bool,
    decimal_comma: bool,
    decimal_point: bool,
}

impl Habits {
    pub fn observe(&mut self, cell: Cell) {
        if let Cell::Text(bytes) = cell
            && let Ok(text) = str::from_utf8(bytes)
        {
            dates::observe(text.trim(), self);
            numbers::observe(text.trim(), self);
        }
    }

    pub fn merge(&mut self, other: Habits) {
        self.day_first |= other.day_first;
        self.month_first |= other.month_first;
        self.decimal_comma |= other.decimal_comma;
        self.decimal_point |= other.decimal_point;
    }
}

/// A person's id. `7` is one id whether a file holds it as text, an integer or a whole float.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Id<'a> {
    Whole(i64),
    Text(Cow<'a, str>),
}

impl Id<'_> {
    pub fn into_owned(self) -> Id<'static> {
        match self {
            Id::Whole(number) => Id::Whole(number),
            Id::Text(text) => Id::Text(Cow::Owned(text.into_owned())),
        }
    }

    /// Stands for the person in tallies, and seeds `random`.
    pub fn key(&self) -> u64 {
        match self {
            Id::Whole(number) => mix(*number as u64),
            Id::Text(text) => stable_hash(text.as_bytes()),
        }
    }
}

/// What reading a row's cells had to assume, for the ledger.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Remarks {
    pub has_partial_date: bool,
    pub has_early_end: bool,
    pub has_bad_cell: bool,
}

pub(super) struct Row<'a> {
    pub cells: &'a [Cell<'a>],
    pub format: &'a Format,
    /// For each named column, once the table has been surveyed.
    pub habits: Option<&'a [Habits]>,
    /// False where commas separate the cells, which makes `1.234` plain.
    pub may_group_with_points: bool,
    /// Whether the table has a join, and that found no row for this one.
    pub is_unjoined: bool,
    pub remarks: std::cell::Cell<Remarks>,
    /// The file's position in the table, and the line in it.
    pub place: (usize, u64),
}

impl<'a> Row<'a> {
    pub fn remark(&self, set: impl FnOnce(&mut Remarks)) {
        let mut remarks = self.remarks.get();
        set(&mut remarks);
        self.remarks.set(remarks);
    }

    /// `None` for a missing cell.
    pub fn text(&self, slot: Slot) -> Read<Option<Cow<'a, str>>> {
        let decoded = |bytes: &'a [u8]| match str::from_utf8(bytes) {
            Ok(text) if bytes.is_ascii() || !text.contains(['\u{FFFD}']) => {
                // Fixed-width exports pad with NUL.
                Ok(text.trim_matches(|c: char| c.is_whitespace() || c == '\0'))
            }
            _ => Err(Fault::of_mapping(
                slot,
                "the cell is not valid text in the file's encoding",
                "say how the file is encoded, as in `encoding = \"windows-1252\"`",
            )),
        };
        let text: Cow<str> = match self.cells[slot] {
            Cell::Missing | Cell::Text([]) => return Ok(None),
            Cell::Text(bytes) => composed(decoded(bytes)?.into()),
            Cell::Escaped(bytes) => composed(decoded(bytes)?.replace("\"\"", "\"").into()),
            Cell::Whole(number) => number.to_string().into(),
            Cell::Number(number) | Cell::Time { stored: number, .. } => number.to_string().into(),
            Cell::Truth(truth) => truth.to_string().into(),
            Cell::Date(day, _) => day.to_string().into(),
        };
        Ok((!self.is_missing(&text)).then_some(text))
    }

    pub fn is_missing(&self, text: &str) -> bool {
        matches!(text, "" | "NA" | "NULL" | ".")
            || self.format.missing.iter().any(|marker| marker == text)
    }

    /// As `text`, for cells that have no business spanning lines.
    pub fn line(&self, slot: Slot) -> Read<Option<Cow<'a, str>>> {
        match self.text(slot)? {
            Some(text) if text.contains(['\n', '\r']) => Err(Fault::bad(
                slot,
                "the cell runs over several lines",
                "a stray quote can swallow the rows below it; check the quotes on this line",
            )),
            text => Ok(text),
        }
    }

    pub fn id(&self, slot: Slot) -> Read<Option<Id<'a>>> {
        let lossy = || {
            let help = "export the column as text; a spreadsheet rounds long numbers";
            Err(Fault::bad(slot, "the id is a rounded number, so two people could share it", help))
        };
        let has_markers = !self.format.missing.is_empty();
        match self.cells[slot] {
            Cell::Whole(number) if !has_markers => return Ok(Some(Id::Whole(number))),
            Cell::Number(number) if number.fract() != 0.0 || number.abs() >= EXACT_FLOATS => {
                return lossy();
            }
            Cell::Text(bytes) if !has_markers && let Some(number) = plain_whole(bytes) => {
                return Ok(Some(Id::Whole(number)));
            }
            _ => {}
        }
        let Some(text) = self.line(slot)? else { return Ok(None) };
        let digits = text.strip_suffix(".0").unwrap_or(&text);
        Ok(Some(match digits.parse::<i64>() {
            Ok(number) if number.to_string() == digits => {
                if digits.len() < text.len() && number.unsigned_abs() >= 1 << 53 {
                    return lossy();
                }
                Id::Whole(number)
            }
            // R writes 100000 as `1e+05`, which is exact. Spreadsheets write `E`, and round.
            _ if is_scientific(&text) => match text.parse::<f64>() {
                Ok(n) if text.contains('e') && n.fract() == 0.0 && n < EXACT_FLOATS => {
                    Id::Whole(n as i64)
                }
                _ => return lossy(),
            },
            _ if TOTALS.iter().any(|word| text.eq_ignore_ascii_case(word)) => {
                return Err(Fault::bad(
                    slot,
                    "this looks like a row of totals, not a person",
                    "remove the row",
                ));
            }
            _ => Id::Text(text),
        }))
    }

    /// The cell with its digits and letters hidden: `99/99/9999`.
    pub fn shape(&self, slot: Slot) -> String {
        const LONGEST: usize = 24;
        let text = match self.cells[slot] {
            Cell::Text(bytes) | Cell::Escaped(bytes) => String::from_utf8_lossy(bytes),
            _ => self.text(slot).ok().flatten().unwrap_or_default(),
        };
        let hide = |c: char| match c {
            _ if c.is_numeric() => '9',
            _ if c.is_uppercase() => 'A',
            _ if c.is_whitespace() => ' ',
            _ if c.is_ascii_punctuation() || c == '\u{FFFD}' => c,
            _ => 'a',
        };
        let ellipsis = text.chars().nth(LONGEST).map(|_| '…');
        text.chars().take(LONGEST).map(hide).chain(ellipsis).collect()
    }

    fn habits(&self, slot: Slot) -> Read<Habits> {
        self.habits.map(|habits| habits[slot]).ok_or_else(Fault::needs_survey)
    }
}

/// Up to 18 digits with no leading zero: most ids, read without a detour through text.
#[inline]
pub(super) fn plain_whole(bytes: &[u8]) -> Option<i64> {
    if bytes.len() > 18 || !matches!(bytes, [b'1'..=b'9', ..]) {
        return None;
    }
    let (mut number, mut is_digits, rest) = match bytes.split_first_chunk() {
        Some((eight, rest)) => (eight_digits(*eight)?, true, rest),
        None => (0, true, bytes),
    };
    for digit in rest.iter().map(|byte| byte.wrapping_sub(b'0')) {
        is_digits &= digit < 10;
        number = number.wrapping_mul(10).wrapping_add(digit.into());
    }
    is_digits.then_some(number)
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline]
fn eight_digits(bytes: [u8; 8]) -> Option<i64> {
    const EACH: u64 = u64::MAX / 255;
    let digits = u64::from_le_bytes(bytes) ^ (0x30 * EACH);
    if (digits | digits.wrapping_add(6 * EACH)) & (0xF0 * EACH) != 0 {
        return None;
    }
    let pairs = (10 * digits + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (100 * pairs + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((10_000 * (fours & 0xFFFF) + (fours >> 32)) as i64)
}

/// `3.91E+16`.
pub(super) fn is_scientific(text: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let Some((mantissa, exponent)) = text.split_once("E+").or_else(|| text.split_once("e+")) else {
        return false;
    };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    whole.len() == 1 && digits(whole) && digits(fraction) && digits(exponent)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    #[test]
    fn a_plain_number_with_any_one_byte_changed_is_read_as_the_standard_library_reads_it() {
        for (length, at, byte) in (1..=18).flat_map(|length| {
            (0..length).flat_map(move |at| (0..=255).map(move |byte| (length, at, byte)))
        }) {
            let mut bytes = b"987654329901234567"[..length].to_vec();
            bytes[at] = byte;
            let text =
                std::str::from_utf8(&bytes).ok().filter(|own| !own.starts_with(['0', '+', '-']));
            assert_eq!(plain_whole(&bytes), text.and_then(|own| own.parse().ok()));
        }
    }

    /// Reads the first cell of a column, after a survey of all of them.
    pub fn first_of<T>(
        column: &[&str],
        format: &Format,
        read: impl Fn(&Row) -> Read<T>,
    ) -> Result<T, &'static str> {
        let mut habits = Habits::default();
        column.iter().for_each(|cell| habits.observe(Cell::Text(cell.as_bytes())));
        let cells = [Cell::Text(column[0].as_bytes())];
        let row = Row {
            cells: &cells,
            format,
            habits: Some(&[habits]),
            may_group_with_points: true,
            is_unjoined: false,
            remarks: Default::default(),
            place: (0, 1),
        };
        read(&row).map_err(|fault| fault.problem)
    }

    #[test]
    fn an_id_is_the_same_however_a_program_wrote_the_number() {
        let id =
            |cell| first_of(&[cell], &Format::default(), |row| Ok(row.id(0)?.map(Id::into_owned)));
        for cell in ["100000", " 100000 ", "100000.0", "1e+05"] {
            assert_eq!(id(cell), Ok(Some(Id::Whole(100_000))));
        }
        assert_eq!(id("-9223372036854775808"), Ok(Some(Id::Whole(i64::MIN))));
        assert_eq!(id("007"), Ok(Some(Id::Text("007".into()))));
        assert!(id("1.23457E+11").is_err() && id("9007199254740993.0").is_err());
    }

    #[test]
    fn a_shape_hides_the_cell() {
        assert_eq!(
            first_of(&["31/Feb/2010 Åsa"], &Format::default(), |row| Ok(row.shape(0))).unwrap(),
            "99/Aaa/9999 Aaa"
        );
    }
}
