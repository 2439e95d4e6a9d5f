//! Stata's five types of numbers, whose highest values stand for missing ones.

use dta::stata::dta::release::Release;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::missing_value::MissingValue;

use super::block::{ColumnDecoder, DecodedColumn, RawColumn};
use super::stata_formats::StataScale;
use super::text::UNDECODED;
use crate::base::decimal;
use crate::data::table::values::ValueArray;

/// 2¹²⁷ and 2¹⁰²³, which are `.`.
const FIRST_MISSING_FLOAT: i32 = 0x7F00_0000;
const FIRST_MISSING_DOUBLE: i64 = 0x7FE0 << 48;
/// 2³³³, which is `.` up to release 105.
const OLD_MISSING_DOUBLE: u64 = 0x54C0 << 48;
/// Stands for what is too high for a number, and is none of the missing values either.
const INVALID: f64 = f64::INFINITY;

pub(super) struct StataNumbers {
    pub stored: VariableType,
    pub scale: StataScale,
    pub release: Release,
    pub is_big_endian: bool,
}

impl StataNumbers {
    /// Whether there are `.a` to `.z` as well as `.`.
    #[inline]
    fn has_letters(&self) -> bool {
        self.release >= Release::V113
    }

    #[inline]
    fn missing(&self, is_known: bool) -> f64 {
        if is_known || !self.has_letters() { f64::NAN } else { INVALID }
    }

    #[inline]
    fn float(&self, bits: u32) -> f64 {
        let number = f32::from_bits(bits);
        if bits as i32 >= FIRST_MISSING_FLOAT {
            return self.missing(MissingValue::try_from(number).is_ok());
        }
        if number as i32 as f32 == number { number.into() } else { widened(number) }
    }

    #[inline]
    fn double(&self, bits: u64) -> f64 {
        let number = f64::from_bits(bits);
        if bits as i64 >= FIRST_MISSING_DOUBLE {
            return self.missing(MissingValue::try_from(number).is_ok());
        }
        if bits == OLD_MISSING_DOUBLE && self.release <= Release::V105 { f64::NAN } else { number }
    }

    fn integers(&self, column: RawColumn) -> Vec<f64> {
        let unused = 64 - 8 * column.width;
        let highest = (i64::MAX >> unused) - if self.has_letters() { 27 } else { 1 };
        let integers = column.bits(self.is_big_endian).map(|bits| bits as i64 >> unused);
        integers.map(|integer| if integer > highest { f64::NAN } else { integer as f64 }).collect()
    }
}

impl ColumnDecoder for StataNumbers {
    fn decode(&self, column: RawColumn) -> DecodedColumn {
        let bits = column.bits(self.is_big_endian);
        let numbers: Vec<f64> = match self.stored {
            VariableType::Float => bits.map(|bits| self.float((bits >> 32) as u32)).collect(),
            VariableType::Double => bits.map(|bits| self.double(bits)).collect(),
            _ => return DecodedColumn::Values(self.scale.values(self.integers(column))),
        };
        if !numbers.contains(&INVALID) {
            return DecodedColumn::Values(self.scale.values(numbers));
        }
        let unchecked = self.scale.values(numbers.clone());
        let mut values = ValueArray::default();
        for (row, number) in numbers.into_iter().enumerate() {
            values.push(if number == INVALID { UNDECODED } else { unchecked.cell(row) });
        }
        DecodedColumn::Values(values)
    }
}

/// A 32-bit 6.4 is 6.4, while a whole number stays the one that was stored.
fn widened(number: f32) -> f64 {
    // Up to 10¹², the product is exact, so the fewest decimals are found without writing them.
    const SCALES: [f64; 13] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];
    let mut rounded = SCALES.iter().map(|scale| (f64::from(number) * scale).round() / scale);
    rounded.find(|rounded| *rounded as f32 == number).unwrap_or_else(|| decimal::widen(number))
}

#[cfg(test)]
mod tests {
    use super::super::block::tests::assert_decodes;
    use super::*;
    use crate::data::cell::RawCell::{self, Missing, Number};

    /// `cells` have their most significant byte first, and are tried in both orders.
    fn assert_reads(stored: VariableType, release: Release, cells: &[(&[u8], RawCell)]) {
        for (bytes, cell) in cells {
            let reversed = Vec::from_iter(bytes.iter().rev().copied());
            for (is_big_endian, bytes) in [(true, *bytes), (false, &reversed)] {
                let numbers =
                    StataNumbers { stored, scale: StataScale::Plain, release, is_big_endian };
                assert_decodes(numbers, &[bytes], &[*cell]);
            }
        }
    }

    /// The limits are those of Stata's `help dta`, under "Representation of numbers".
    #[test]
    fn each_type_ends_where_its_missing_values_start() {
        use VariableType::{Byte, Double, Float, Int, Long};
        let new = Release::V118;
        assert_reads(Byte, new, &[(&[0x81], Number(-127.0))]);
        assert_reads(Byte, new, &[(&[100], Number(100.0)), (&[101], Missing)]);
        assert_reads(Byte, Release::V111, &[(&[126], Number(126.0)), (&[127], Missing)]);
        assert_reads(Int, new, &[(&[0x7F, 0xE4], Number(32_740.0)), (&[0x7F, 0xE5], Missing)]);
        assert_reads(Long, new, &[(&[0x7F, 0xFF, 0xFF, 0xE4], Number(2_147_483_620.0))]);
        assert_reads(Long, new, &[(&[0x7F, 0xFF, 0xFF, 0xE5], Missing)]);
        assert_reads(Long, new, &[(&[0xFF; 4], Number(-1.0))]);
        assert_reads(Float, new, &[(&(-6.4_f32).to_be_bytes(), Number(-6.4))]);
        assert_reads(Float, new, &[(&[0x7F, 0, 0, 0], Missing), (&[0x7F, 0, 0xD0, 0], Missing)]);
        assert_reads(Double, new, &[(&[0x7F, 0xE0, 0x1A, 0, 0, 0, 0, 0], Missing)]);
        assert_reads(Double, new, &[(&f64::INFINITY.to_be_bytes(), UNDECODED)]);
        assert_reads(Double, Release::V105, &[(&[0x54, 0xC0, 0, 0, 0, 0, 0, 0], Missing)]);
    }

    #[test]
    fn a_float_is_the_shortest_decimal_that_rust_prints() {
        let sample = (1e-9_f32.to_bits()..1e7_f32.to_bits()).step_by(4099).map(f32::from_bits);
        for number in sample.chain([6.4, -0.1, 2_097_152.0 + 0.25]) {
            assert_eq!(widened(number), decimal::widen(number));
        }
        assert_eq!(widened(123_456_792.0), 123_456_792.0);
    }
}
