//! Text in cells of a fixed width.

use super::block::{ColumnDecoder, DecodedColumn, RawColumn};
use super::sas_encodings::Charset;
use crate::data::cell::RawCell;
use crate::data::table::values::ValueArray;

/// Any use of it asks for `encoding`.
pub(super) const UNDECODED: RawCell = RawCell::Text(b"\xFF");

/// Has 1 in each byte.
const EACH: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = 0x80 * EACH;

/// Takes what a decoder gave, which is `None` for bytes that are not valid in its encoding.
pub(super) fn decoded_cell(text: Option<&str>) -> RawCell<'_> {
    text.map_or(UNDECODED, |text| RawCell::Text(text.as_bytes()))
}

pub(super) enum FixedText {
    /// Filled up with spaces or NULs, as in SAS.
    Padded(Charset),
    /// Ended by a NUL unless it fills the cell, as in Stata.
    Terminated(Charset),
}

impl ColumnDecoder for FixedText {
    fn decode(&self, column: RawColumn) -> DecodedColumn {
        match *self {
            FixedText::Padded(charset) => decode(column, charset, unpadded_length),
            FixedText::Terminated(charset) => decode(column, charset, length_before_nul),
        }
    }
}

#[inline(always)]
fn decode(
    column: RawColumn,
    charset: Charset,
    length: impl Fn(RawColumn, usize) -> usize,
) -> DecodedColumn {
    // Whatever reads a cell checks that it is UTF-8.
    if charset.is_utf8() || charset.extends_ascii() && is_ascii(column) {
        let spans =
            column.starts().map(|start| [start as u32, (start + length(column, start)) as u32 + 1]);
        return DecodedColumn::Spans(spans.collect());
    }
    let mut values = ValueArray::default();
    for start in column.starts() {
        let bytes = &column.bytes[start..start + length(column, start)];
        values.push(decoded_cell(charset.decode(bytes).as_deref()));
    }
    DecodedColumn::Values(values)
}

/// A cell in words of eight bytes, each with its offset. Zeros fill up the last.
#[inline(always)]
fn words(column: RawColumn, start: usize) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (0..column.width.div_ceil(8)).map(move |index| {
        let offset = 8 * index;
        let unused = 8 * (offset + 8).saturating_sub(column.width);
        (offset, column.word(start + offset) & u64::MAX >> unused)
    })
}

fn is_ascii(column: RawColumn) -> bool {
    let words = column.starts().flat_map(|start| words(column, start));
    words.fold(0, |bits, (_, word)| bits | word) & HIGH_BITS == 0
}

#[inline(always)]
fn unpadded_length(column: RawColumn, start: usize) -> usize {
    for (offset, word) in words(column, start).rev() {
        // Only a space and a NUL have no other bit than 0x20.
        let filled = word & !(0x20 * EACH);
        if filled != 0 {
            return offset + 8 - filled.leading_zeros() as usize / 8;
        }
    }
    0
}

#[inline(always)]
fn length_before_nul(column: RawColumn, start: usize) -> usize {
    for (offset, word) in words(column, start) {
        // The first byte that borrows is the first NUL.
        let nuls = word.wrapping_sub(EACH) & !word & HIGH_BITS;
        if nuls != 0 {
            return offset + nuls.trailing_zeros() as usize / 8;
        }
    }
    column.width
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, UTF_8, WINDOWS_1252};

    use super::super::block::tests::assert_decodes;
    use super::*;

    #[test]
    fn text_of_each_length_is_found_in_cells_of_each_width() {
        let letters = b"a b!\x01defg hijklmnopq";
        for charset in [UTF_8, WINDOWS_1252].map(Charset::Standard) {
            for width in 1..=letters.len() {
                for length in 0..=width {
                    let text = &letters[..length];
                    let padded = [text, &b" \0".repeat(width)].concat();
                    let unpadded = RawCell::Text(text.trim_ascii_end());
                    assert_decodes(FixedText::Padded(charset), &[&padded[..width]], &[unpadded]);
                    let ended = [text, b"\0", letters].concat();
                    let whole = RawCell::Text(text);
                    assert_decodes(FixedText::Terminated(charset), &[&ended[..width]], &[whole]);
                }
            }
        }
    }

    /// In Shift JIS, 0x82 0xA0 is U+3042, and 0x82 alone is nothing.
    #[test]
    fn one_cell_outside_ascii_has_its_column_decoded() {
        assert_decodes(
            FixedText::Padded(Charset::Standard(SHIFT_JIS)),
            &[b"a         ", b"12345678\x82\xA0", b"\x82         "],
            &[RawCell::Text(b"a"), RawCell::Text("12345678\u{3042}".as_bytes()), UNDECODED],
        );
    }
}
