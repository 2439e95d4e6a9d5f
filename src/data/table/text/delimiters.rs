//! Finds where cells end, 64 bytes at a time, in text whose quotes only enclose plain, whole cells.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::records::CsvDialect;

const PLACES: [u8; 64] = {
    let mut places = [0; 64];
    let mut at = 0;
    while at < 64 {
        places[at] = at as u8;
        at += 1;
    }
    places
};

/// Appends the place after each separator and newline. False if quotes are used in any other way.
pub(super) fn cell_starts(dialect: CsvDialect, text: &[u8], starts: &mut Vec<u32>) -> bool {
    dispatch!(Level::new(), simd => list_starts(simd, dialect, text, starts))
}

#[derive(Clone, Copy)]
pub(super) struct TextSummary {
    pub lines: usize,
    pub has_quotes: bool,
    pub has_returns: bool,
}

pub(super) fn count(dialect: CsvDialect, text: &[u8]) -> TextSummary {
    dispatch!(Level::new(), simd => count_with(simd, dialect, text))
}

#[inline(always)]
fn count_with<S: Simd>(simd: S, dialect: CsvDialect, text: &[u8]) -> TextSummary {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [b'x'; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut lines = 0;
    let mut quotes = 0;
    let mut returns = 0;
    for part in [chunks, &[last]] {
        for chunk in part {
            let bytes = u8x64::from_slice(simd, chunk);
            lines += bytes.simd_eq(dialect.newline).to_bitmask().count_ones() as usize;
            quotes |= bytes.simd_eq(b'"').to_bitmask();
            returns |= bytes.simd_eq(b'\r').to_bitmask();
        }
    }
    TextSummary { lines, has_quotes: dialect.has_quotes && quotes != 0, has_returns: returns != 0 }
}

/// Whether each line of `text` is one record.
pub(super) fn is_plain(dialect: CsvDialect, text: &[u8]) -> bool {
    dispatch!(Level::new(), simd => scan(simd, dialect, text, |_, _| {}))
}

#[inline(always)]
fn list_starts<S: Simd>(simd: S, dialect: CsvDialect, text: &[u8], starts: &mut Vec<u32>) -> bool {
    scan(
        simd,
        dialect,
        text,
        #[inline(always)]
        |offset, ends| {
            let places =
                u8x64::from_slice(simd, &PLACES).compress(mask8x64::from_bitmask(simd, ends));
            let length = starts.len() + ends.count_ones() as usize;
            for part in places.as_array().as_chunks::<16>().0 {
                let mut found = [offset + 1; 16];
                for at in 0..16 {
                    found[at] += u32::from(part[at]);
                }
                starts.extend_from_slice(&found);
                if starts.len() >= length {
                    break;
                }
            }
            starts.truncate(length);
        },
    )
}

/// Each mask has a bit for each byte. `text` must end with a newline.
#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    dialect: CsvDialect,
    text: &[u8],
    mut found: impl FnMut(u32, u64),
) -> bool {
    if dialect.has_backslashes && memchr::memchr(b'\\', text).is_some() {
        return false;
    }
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [b'x'; 64];
    last[..rest.len()].copy_from_slice(rest);
    // What the last byte of the chunk before was.
    let mut was_inside = 0;
    let mut was_end = 1;
    let mut was_closing = 0;
    let mut was_return = 0;
    for position in 0..=chunks.len() {
        let bytes = u8x64::from_slice(simd, chunks.get(position).unwrap_or(&last));
        let newlines = bytes.simd_eq(dialect.newline).to_bitmask();
        let mut ends = newlines | bytes.simd_eq(dialect.separator).to_bitmask();
        let quotes = if dialect.has_quotes { bytes.simd_eq(b'"').to_bitmask() } else { 0 };
        if quotes | was_inside | was_closing | was_return != 0 {
            // A prefix XOR sets the bits from each opening quote up to its closing one, as in
            // simdjson (Langdale and Lemire 2019).
            let toggled = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, by| bits ^ bits << by);
            let inside = toggled ^ 0_u64.wrapping_sub(was_inside);
            ends &= !inside;
            let opening = quotes & inside;
            let closing = quotes & !inside;
            let after_closing = (closing << 1 | was_closing) & !ends;
            let returns = after_closing & bytes.simd_eq(b'\r').to_bitmask();
            // A quote must open a cell, and be followed by the cell's end or by `\r\n`.
            let misplaced = newlines & inside
                | opening & !(ends << 1 | was_end)
                | after_closing & !returns
                | (returns << 1 | was_return) & !newlines;
            if misplaced != 0 {
                return false;
            }
            was_inside = inside >> 63;
            was_closing = closing >> 63;
            was_return = returns >> 63;
        }
        was_end = ends >> 63;
        found(64 * position as u32, ends);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::super::records::tests::{COMMAS, records};
    use super::*;
    use crate::base::random::mix;
    use crate::data::table::cells::TextColumn;

    #[test]
    fn plain_text_has_the_cells_of_the_full_splitter_under_every_instruction_set() {
        let plain = ["a", "", "bcd e", "\"f,g\"", "\"\""];
        let odd = ["\"h\"\"i\"", "\"j\nk\"", "l\"", " \"m\"", "\"n\" ", "\"", "\"o\"\rp"];
        for seed in 0..2000 {
            let has_odd_cell = seed % 2 == 1;
            let mut text = String::new();
            for at in 0..60 {
                let draw = mix(100 * seed + at) as usize;
                let is_odd = has_odd_cell && at == mix(seed) % 60;
                text += if is_odd { odd[draw % odd.len()] } else { plain[draw % plain.len()] };
                text += if at % 3 < 2 { "," } else { ["\n", "\r\n"][draw / 64 % 2] };
            }
            for level in [Level::new(), Level::baseline()] {
                let text = text.as_bytes();
                let mut starts = vec![0];
                let is_plain =
                    dispatch!(level, simd => list_starts(simd, COMMAS, text, &mut starts));
                assert_eq!(is_plain, !has_odd_cell);
                let column = TextColumn {
                    text,
                    starts: &starts,
                    width: 1,
                    is_wrapped: true,
                    has_quotes: true,
                };
                let cells = (0..starts.len() - 1).map(|at| column.cell(at));
                let expected = records(text).into_iter().flatten().flatten();
                assert!(has_odd_cell || cells.map(<[u8]>::to_vec).eq(expected.map(Vec::from)));
            }
        }
    }
}
