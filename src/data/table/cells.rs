//! Some rows of one column, in the form in which their file has them.

use std::borrow::Cow;

use super::values::{ValueArray, WordType};
use crate::base::day::Day;
use crate::data::cell::RawCell;

/// The entry of a missing cell.
pub(super) const NULL: u32 = u32::MAX;
/// In bytes. In text, a quote that is not closed within so many counts as never closed.
pub(super) const LONGEST_CELL: usize = 4 << 20;

pub(super) enum ColumnCells<'a, 'r> {
    /// One cell, in so many rows.
    Same(RawCell<'a>, usize),
    Text(TextColumn<'a>, &'r [u32]),
    /// Each row's entry is a position in the dictionary or, counted on from there, in `others`.
    Entries {
        entries: Cow<'r, [u32]>,
        dictionary: Option<&'a ValueArray>,
        others: &'a ValueArray,
    },
}

impl<'a, 'r> ColumnCells<'a, 'r> {
    /// Of a column that has a value for each row.
    pub fn of_values(values: &'a ValueArray, entries: impl Into<Cow<'r, [u32]>>) -> Self {
        ColumnCells::Entries { entries: entries.into(), dictionary: None, others: values }
    }

    /// Each usual kind of column has a loop of its own, in which `read` need not ask for the kind.
    #[inline(always)]
    pub fn map<T: Default>(&self, mut read: impl FnMut(usize, RawCell<'a>) -> T) -> Vec<T> {
        let (entries, dictionary, others) = match self {
            ColumnCells::Same(cell, count) => {
                return (0..*count).map(|at| read(at, *cell)).collect();
            }
            ColumnCells::Text(column, rows) => {
                return each(
                    rows,
                    #[inline(always)]
                    |at, row| read(at, RawCell::Text(column.cell(row as usize))),
                );
            }
            ColumnCells::Entries { entries, dictionary, others } => (entries, *dictionary, *others),
        };
        let known = dictionary.map_or(&[][..], |dictionary| &dictionary.words);
        let are_words = known.len() + others.words.len()
            == dictionary.map_or(0, ValueArray::count) + others.count();
        match others.kind {
            WordType::Whole if are_words => each(
                entries,
                #[inline(always)]
                |at, entry| match entry_word(entry, known, others) {
                    Some(number) => read(at, RawCell::Whole(number)),
                    None => read(at, RawCell::Missing),
                },
            ),
            WordType::Number if are_words => each(
                entries,
                #[inline(always)]
                |at, entry| match entry_word(entry, known, others) {
                    Some(bits) => read(at, WordType::Number.cell(bits)),
                    None => read(at, RawCell::Missing),
                },
            ),
            WordType::Days if are_words => each(
                entries,
                #[inline(always)]
                |at, entry| match entry_word(entry, known, others) {
                    Some(day) => read(at, RawCell::Date(Day::since_1970(day), None)),
                    None => read(at, RawCell::Missing),
                },
            ),
            _ => each(
                entries,
                #[inline(always)]
                |at, entry| read(at, entry_cell(entry, dictionary, others)),
            ),
        }
    }

    pub fn get(&self, at: usize) -> RawCell<'a> {
        match self {
            ColumnCells::Same(cell, _) => *cell,
            ColumnCells::Text(column, rows) => RawCell::Text(column.cell(rows[at] as usize)),
            ColumnCells::Entries { entries, dictionary, others } => {
                entry_cell(entries[at], *dictionary, others)
            }
        }
    }
}

/// A loop that is sure to be inlined, which one behind `collect` is not.
#[inline(always)]
pub(super) fn each<T: Default>(keys: &[u32], mut value: impl FnMut(usize, u32) -> T) -> Vec<T> {
    let mut values = Vec::from_iter(keys.iter().map(|_| T::default()));
    for (at, (place, key)) in values.iter_mut().zip(keys).enumerate() {
        *place = value(at, *key);
    }
    values
}

#[inline(always)]
fn entry_word(entry: u32, known: &[i64], others: &ValueArray) -> Option<i64> {
    match known.get(entry as usize) {
        Some(word) => Some(*word),
        None => others.words.get(entry as usize - known.len()).copied(),
    }
}

#[inline(always)]
fn entry_cell<'a>(
    entry: u32,
    dictionary: Option<&'a ValueArray>,
    others: &'a ValueArray,
) -> RawCell<'a> {
    match dictionary {
        Some(dictionary) if (entry as usize) < dictionary.count() => {
            dictionary.cell(entry as usize)
        }
        _ => others.cell(entry as usize - dictionary.map_or(0, ValueArray::count)),
    }
}

/// A column of text in which every line is a row of the same width.
#[derive(Clone, Copy)]
pub(super) struct TextColumn<'a> {
    pub text: &'a [u8],
    /// Where each cell of the text starts, from this column's first on.
    pub starts: &'a [u32],
    pub width: usize,
    /// Whether some cells may stand in quotes, or before the `\r` of a line's end.
    pub is_wrapped: bool,
    pub has_quotes: bool,
}

impl<'a> TextColumn<'a> {
    #[inline(always)]
    fn span(&self, row: usize) -> (usize, usize) {
        let bounds = &self.starts[row * self.width..][..2];
        let start = bounds[0] as usize;
        let end = bounds[1] as usize - 1;
        if !self.is_wrapped || start == end {
            return (start, end);
        }
        let quotes = usize::from(self.has_quotes && self.text[start] == b'"');
        (start + quotes, end - quotes - usize::from(self.text[end - 1] == b'\r'))
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> &'a [u8] {
        let (start, end) = self.span(row);
        &self.text[start..end]
    }

    /// A cell of up to eight bytes, and then zeros, which pad fixed-width exports too.
    #[inline(always)]
    pub fn word(&self, row: usize) -> Option<u64> {
        const MASKS: [u64; 9] = {
            let mut masks = [u64::MAX; 9];
            let mut length = 0;
            while length < 8 {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        let (start, end) = self.span(row);
        let bytes = self.text.get(start..)?.first_chunk()?;
        Some(u64::from_le_bytes(*bytes) & MASKS.get(end - start)?)
    }
}
