//! Numbers with either decimal mark, and with or without marks between thousands.

use fearless_simd::{Level, dispatch};

use super::conventions::Conventions;
use super::fault::Read;
use super::notation::{Notation, RawCell, decimal_value};

/// The number, if `text` is one when `decimal` is its decimal mark.
fn with_mark(text: &str, decimal: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let (sign, whole) = whole.strip_prefix(['-', '−']).map_or(("", whole), |digits| ("-", digits));
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '’']).collect();
    let is_grouped_well = match groups.as_slice() {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let point = if text.contains(decimal) { "." } else { "" };
    let number = format!("{sign}{}{point}{fraction}", groups.concat()).parse().ok();
    number.filter(|number: &f64| is_grouped_well && number.is_finite())
}

/// Reads the usual forms, such as `-12.5`, quickly. Up to 15 digits and their power of ten are
/// exact in an `f64`, so the quotient is rounded just as `parse` would round it.
#[inline(always)]
fn plain(bytes: &[u8], may_have_point: bool) -> Option<f64> {
    let (sign, digits) = bytes.strip_prefix(b"-").map_or((1.0, bytes), |digits| (-1.0, digits));
    if digits.len() > 15 || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let mut whole = 0_i64;
    let mut scale = None;
    for byte in digits {
        match byte {
            b'0'..=b'9' => {
                whole = 10 * whole + i64::from(byte - b'0');
                scale = scale.map(|scale: i64| 10 * scale);
            }
            b'.' if may_have_point && scale.is_none() => scale = Some(1),
            _ => return None,
        }
    }
    Some(sign * whole as f64 / scale.unwrap_or(1) as f64)
}

/// As [`plain`], for a cell of up to eight bytes in one word, and without a branch. It gives NaN for
/// an empty cell, and infinity for one of any other form.
#[inline(always)]
fn plain_word(word: u64, may_have_point: bool) -> f64 {
    const BYTES: u64 = 0x0101_0101_0101_0101;
    const POINT: u64 = (b'.' ^ b'0') as u64;
    // A sign becomes a leading 0. Each digit becomes its value, with the last in the top byte.
    let is_negative = word & 0xFF == u64::from(b'-');
    let unsigned = if is_negative { word ^ u64::from(b'-' ^ b'0') } else { word };
    let symbols = (unsigned ^ (BYTES * u64::from(b'0'))) << (word.leading_zeros() & 56);
    // No digit has the bit that is worth 16, and a point does.
    let point = symbols >> 4 & BYTES;
    let digits = symbols & !point.wrapping_mul(0xFF);
    let is_plain = (symbols ^ digits == point.wrapping_mul(POINT))
        & (point & point.wrapping_sub(1) == 0)
        & (point < if may_have_point { 1 << 56 } else { 1 })
        & ((digits | digits.wrapping_add(BYTES * (0x7F - 9))) & (BYTES * 0x80) == 0)
        & (word != u64::from(b'-'));
    // The digits before the point move into its place. Neighbours then merge, three times.
    let before = point.saturating_sub(1);
    let ones = digits & !before | (digits & before) << 8;
    let twos = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16) & 0x0000_FFFF_0000_FFFF;
    let whole = fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as i32;
    let places = point.leading_zeros() / 8;
    let power = |bit: u32, power: f64| if places & bit == 0 { 1.0 } else { power };
    let signed = if is_negative { whole.wrapping_neg() } else { whole };
    let number = f64::from(signed) / (power(1, 1e1) * power(2, 1e2) * power(4, 1e4));
    let other = if word == 0 { f64::NAN } else { f64::INFINITY };
    if is_plain & (word != 0) { number } else { other }
}

pub(super) fn observe(text: &str, conventions: &mut Conventions) {
    if text.contains([',', '.']) {
        match (with_mark(text, ','), with_mark(text, '.')) {
            (Some(_), None) => conventions.decimal_comma = true,
            (None, Some(_)) => conventions.decimal_point = true,
            _ => {}
        }
    }
}

impl Notation<'_> {
    /// `None` unless the cell is empty or a number in its usual form.
    #[inline(always)]
    pub fn plain_number(&self, cell: RawCell) -> Option<Option<f64>> {
        Some(self.unless_listed(match cell {
            RawCell::Missing | RawCell::Text([]) => return Some(None),
            RawCell::Text(bytes) => plain(bytes, !self.groups_with_points())?,
            RawCell::Whole(number) => number as f64,
            RawCell::Decimal { digits, places } => decimal_value(digits, places),
            RawCell::Number(number) | RawCell::Time { stored: number, .. }
                if number.is_finite() =>
            {
                number
            }
            _ => return None,
        }))
    }

    /// See [`plain_word`].
    pub fn short_numbers(&self, mut words: Vec<u64>) -> Vec<f64> {
        let may_have_point = !self.groups_with_points();
        dispatch!(Level::new(), _ => {
            for word in &mut words {
                *word = plain_word(*word, may_have_point).to_bits();
            }
        });
        let mut numbers = Vec::from_iter(words.into_iter().map(f64::from_bits));
        if !self.markers.numbers.is_empty() {
            numbers
                .iter_mut()
                .for_each(|number| *number = self.unless_listed(*number).unwrap_or(f64::NAN));
        }
        numbers
    }

    pub fn number(&self, cell: RawCell) -> Read<Option<f64>> {
        match self.plain_number(cell) {
            Some(number) => Ok(number),
            None => Ok(self.written_number(cell)?.and_then(|number| self.unless_listed(number))),
        }
    }

    /// Adding zero makes 0 of -0.
    #[inline(always)]
    fn unless_listed(&self, number: f64) -> Option<f64> {
        if self.markers.has_number(number) { None } else { Some(number + 0.0) }
    }

    #[inline(always)]
    fn groups_with_points(&self) -> bool {
        self.format.decimal_comma.unwrap_or(self.may_group_with_points)
    }

    fn written_number(&self, cell: RawCell) -> Read<Option<f64>> {
        let Some(text) = self.text(cell)? else { return Ok(None) };
        let could_be_grouped = self.groups_with_points() && text.contains('.');
        let number = match text.parse::<f64>() {
            Ok(number) if number.is_nan() => return Ok(None),
            Ok(number) if !could_be_grouped => Some(number).filter(|number| number.is_finite()),
            _ if text.eq_ignore_ascii_case("true") => Some(1.0),
            _ if text.eq_ignore_ascii_case("false") => Some(0.0),
            _ => match (with_mark(&text, ','), with_mark(&text, '.')) {
                (Some(one), Some(other)) if one != other => {
                    Some(if self.has_decimal_comma(&text)? { one } else { other })
                }
                (one, other) => one.or(other),
            },
        };
        let help = "mend the cell, or list a marker of missing values under `missing`";
        number.map(Some).ok_or_else(|| self.bad("the cell is not a number", help))
    }

    /// Settles `1,234` and `1.234`.
    fn has_decimal_comma(&self, text: &str) -> Read<bool> {
        if let Some(stated) = self.format.decimal_comma {
            return Ok(stated);
        }
        let conventions = self.conventions()?;
        match (conventions.decimal_comma, conventions.decimal_point) {
            (true, false) => Ok(true),
            (false, point) if point || !text.contains(',') => Ok(false),
            _ => Err(self.of_mapping(
                "the mark in this number could set off decimals or thousands",
                "say which is the decimal mark: `decimal = \",\"` or `decimal = \".\"`",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::notation::tests::first_of;
    use super::{plain, plain_word};
    use crate::base::random::mix;
    use crate::data::mapping::SourceFormat;

    #[test]
    fn a_short_cell_is_read_as_a_long_one_is() {
        let symbols = b"0123456789012345678901234567890123456789....--,/: +e>\x1E\xB0";
        for seed in 0..200_000 {
            let mut cell = [0; 8];
            let length = 1 + seed as usize % 8;
            for (at, byte) in (0..).zip(&mut cell[..length]) {
                *byte = symbols[mix(8 * seed + at) as usize % symbols.len()];
            }
            for may_have_point in [false, true] {
                let expected =
                    plain(&cell[..length], may_have_point).unwrap_or(f64::INFINITY) + 0.0;
                let found = plain_word(u64::from_le_bytes(cell), may_have_point);
                assert_eq!(found.to_bits(), expected.to_bits(), "{}", cell.escape_ascii());
            }
        }
        assert!(plain_word(0, true).is_nan() && plain_word(u64::MAX, true).is_infinite());
    }

    fn number(column: &[&str]) -> Result<f64, &'static str> {
        first_of(column, &SourceFormat::default(), |notation, cell| {
            Ok(notation.number(cell)?.unwrap())
        })
    }

    #[test]
    fn either_decimal_mark_is_read() {
        for spelling in
            ["-1234.5", "-1234,5", "−1 234,5", "-1,234.5", "-1.234,5", "-1'234.50", "-1,2345E3"]
        {
            assert_eq!(number(&[spelling]), Ok(-1234.5), "{spelling}");
        }
        for spelling in ["<5", "1,23,4", "12 mg", "inf", "-", "1.2.3"] {
            assert!(number(&[spelling]).is_err(), "{spelling}");
        }
    }

    #[test]
    fn the_rest_of_the_column_settles_three_digits_after_a_mark() {
        assert_eq!(number(&["1,234", "6,4"]), Ok(1.234));
        assert_eq!(number(&["1,234", "6.4"]), Ok(1234.0));
        assert_eq!(number(&["1.234", "6,4"]), Ok(1234.0));
        assert_eq!(number(&["1.234", "7"]), Ok(1.234));
        assert_eq!(number(&["0,234"]), Ok(0.234));
        assert!(number(&["1,234", "7"]).is_err());
    }
}
