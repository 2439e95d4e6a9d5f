//! Ids, which are the same whether a file holds them as text, as integers or as whole floats.

use std::borrow::Cow;

use super::fault::{Fault, Read};
use super::notation::{Notation, RawCell};
use crate::base::code::without_zero_fraction;
use crate::base::random::{mix, stable_hash};
use crate::base::text::is_digits;

/// Whole numbers up to here survive as 64-bit floats.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;
/// What spreadsheets write at the start of a last row.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::data) enum Id<'a> {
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

    pub fn as_whole(&self) -> Option<i64> {
        if let Id::Whole(number) = self { Some(*number) } else { None }
    }

    /// Stands for the person in tallies, and seeds `random`.
    pub fn key(&self) -> u64 {
        match self {
            Id::Whole(number) => mix(*number as u64),
            Id::Text(text) => stable_hash(text.as_bytes()),
        }
    }
}

impl std::fmt::Display for Id<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Id::Whole(number) => number.fmt(out),
            Id::Text(text) => text.fmt(out),
        }
    }
}

impl Notation<'_> {
    /// Most ids, read without a detour through text.
    #[inline(always)]
    pub fn plain_id(&self, cell: RawCell) -> Option<i64> {
        let number = whole_number(cell)?;
        if self.markers.has_number(number as f64) { None } else { Some(number) }
    }

    fn whole_id(&self, number: i64) -> Option<Id<'static>> {
        self.plain_id(RawCell::Whole(number)).map(Id::Whole)
    }

    pub fn id<'c>(&self, cell: RawCell<'c>) -> Read<Option<Id<'c>>> {
        if let Some(number) = whole_number(cell) {
            return Ok(self.whole_id(number));
        }
        let Some(text) = self.line(cell)? else { return Ok(None) };
        if matches!(cell, RawCell::Number(_) | RawCell::Decimal { .. }) {
            return Err(self.rounded_id());
        }
        let digits = without_zero_fraction(&text);
        if let Ok(number) = digits.parse::<i64>()
            && number.to_string() == digits
        {
            let is_rounded = digits.len() < text.len() && number.unsigned_abs() >= 1 << 53;
            return if is_rounded { Err(self.rounded_id()) } else { Ok(self.whole_id(number)) };
        }
        // R writes 100000 as `1e+05` or `1e5`, which is exact. Spreadsheets write `E`, and round.
        if is_scientific(&text) || has_bare_exponent(&text) && !self.conventions()?.has_words {
            return match text.parse().ok().and_then(exact_whole) {
                Some(number) if text.contains('e') => Ok(self.whole_id(number)),
                _ => Err(self.rounded_id()),
            };
        }
        if TOTALS.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Err(self.bad("this looks like a row of totals, not a person", "remove the row"));
        }
        Ok(Some(Id::Text(text)))
    }

    fn rounded_id(&self) -> Fault {
        self.bad(
            "the id is a rounded number, so two people could share it",
            "export the column as text; a spreadsheet rounds long numbers",
        )
    }
}

#[inline(always)]
fn exact_whole(number: f64) -> Option<i64> {
    (number.abs() < EXACT_FLOATS && number as i64 as f64 == number).then_some(number as i64)
}

/// The cell as a whole number, if it plainly is one.
#[inline(always)]
pub(in crate::data) fn whole_number(cell: RawCell) -> Option<i64> {
    match cell {
        RawCell::Whole(number) => Some(number),
        RawCell::Text(bytes) => plain_whole(bytes),
        RawCell::Number(number) => exact_whole(number),
        RawCell::Decimal { digits, places } => {
            let unit = 10_i64.pow(places.into());
            (digits % unit == 0).then_some(digits / unit)
        }
        _ => None,
    }
}

/// Up to 18 digits with no leading zero.
#[inline(always)]
fn plain_whole(bytes: &[u8]) -> Option<i64> {
    if bytes.len() > 18 || !matches!(bytes, [b'1'..=b'9', ..]) {
        return None;
    }
    let (start, rest) = bytes.split_at(bytes.len().min(8));
    let (Some(head), Some(tail)) = (start.first_chunk(), start.last_chunk()) else {
        return with_digits(0, start);
    };
    // The two halves overlap, and leave zeros in front of a number of under eight digits.
    let head = u64::from(u32::from_le_bytes(*head) ^ 0x3030_3030);
    let tail = u64::from(u32::from_le_bytes(*tail) ^ 0x3030_3030);
    with_digits(eight_digits(head << (8 * (8 - start.len())) | tail << 32)?, rest)
}

#[inline(always)]
fn with_digits(mut number: i64, digits: &[u8]) -> Option<i64> {
    for byte in digits {
        if !byte.is_ascii_digit() {
            return None;
        }
        number = 10 * number + i64::from(byte - b'0');
    }
    Some(number)
}

/// Joins neighbouring digits, a byte each, into pairs, those into fours, and those into one number.
#[inline(always)]
fn eight_digits(digits: u64) -> Option<i64> {
    const EACH: u64 = u64::MAX / 255;
    // A byte is over 9 just if it, or it plus 6, has a bit among its top four.
    if (digits | digits.wrapping_add(6 * EACH)) & (0xF0 * EACH) != 0 {
        return None;
    }
    let pairs = (10 * digits + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (100 * pairs + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((10_000 * (fours & 0xFFFF) + (fours >> 32)) as i64)
}

/// `3.91E+16`.
pub(super) fn is_scientific(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.split_once('+') else { return false };
    let Some(mantissa) = mantissa.strip_suffix(['E', 'e']) else { return false };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    whole.len() == 1 && [whole, fraction, exponent].into_iter().all(is_digits)
}

/// `15e3`, as readr writes 15000. Among ids with letters, it is one of those.
fn has_bare_exponent(text: &str) -> bool {
    text.len() <= 20
        && text.contains('e')
        && text.starts_with(|c: char| matches!(c, '1'..='9'))
        && text.parse().ok().and_then(exact_whole).is_some()
}

#[cfg(test)]
mod tests {
    use super::super::notation::tests::first_of;
    use super::*;
    use crate::data::mapping::SourceFormat;

    #[test]
    fn a_plain_number_with_any_one_byte_changed_is_read_as_the_standard_library_reads_it() {
        for (length, at, byte) in (1..=18).flat_map(|length| {
            (0..length).flat_map(move |at| (0..=255).map(move |byte| (length, at, byte)))
        }) {
            let mut bytes = b"987654329901234567"[..length].to_vec();
            bytes[at] = byte;
            let text =
                std::str::from_utf8(&bytes).ok().filter(|text| !text.starts_with(['0', '+', '-']));
            assert_eq!(plain_whole(&bytes), text.and_then(|text| text.parse().ok()));
        }
    }

    fn id<'c>(column: &[&'c str]) -> Result<Option<Id<'c>>, &'static str> {
        first_of(column, &SourceFormat::default(), |notation, cell| notation.id(cell))
    }

    #[test]
    fn an_id_is_the_same_however_a_program_wrote_the_number() {
        for cell in ["100000", " 100000 ", "100000.0", "100000.000", "1e+05", "1e5", "100e3"] {
            assert_eq!(id(&[cell, "7", "NA"]), Ok(Some(Id::Whole(100_000))), "{cell}");
        }
        assert_eq!(id(&["-9223372036854775808"]), Ok(Some(Id::Whole(i64::MIN))));
        assert_eq!(id(&["007"]), Ok(Some(Id::Text("007".into()))));
        assert_eq!(id(&["15e3", "15f3"]), Ok(Some(Id::Text("15e3".into()))));
        assert!(id(&["1.23457E+11"]).is_err() && id(&["9007199254740993.0"]).is_err());
    }
}
