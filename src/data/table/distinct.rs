//! Numbers the distinct cells of columns whose cells repeat, so that each is interpreted once.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use super::cells::{ColumnCells, TextColumn, each};
use super::select::look_up;
use super::values::ValueArray;
use crate::base::random::fibonacci_hash;
use crate::data::cell::RawCell;
use crate::data::mapping::Slot;

const UNKNOWN: u32 = u32::MAX;
/// Few enough to stay in a core's cache, and enough for the codes of most rows.
const RECENT: usize = 1 << 14;
/// Past either, the cells hardly repeat, and keeping them all would only fill memory.
const MOST_CELLS: usize = 1 << 20;
const MOST_BYTES: usize = 64 << 20;

/// Equal cells nearly always share a number, and different ones never do.
#[derive(Default)]
pub(in crate::data) struct Distinct {
    cells: ValueArray,
    short_texts: HashMap<u64, u32>,
    wholes: HashMap<i64, u32>,
    /// By their bits.
    floats: HashMap<u64, u32>,
    /// Keys of 9 to 32 bytes, which are compared without a call or a second read of memory.
    middling: HashMap<MiddlingKey, u32>,
    others: HashMap<Box<[u8]>, u32>,
    /// The latest short texts with their numbers. Each has one place, and needs no search.
    recent: Vec<(u64, u32)>,
    /// For each slot, its latest dictionary.
    dictionaries: Vec<NumberedDictionary>,
}

/// Words from a key's start and its end, which together cover it, and its length.
type MiddlingKey = (u64, u64, u64, u64, u8);

#[inline(always)]
fn middling_key(key: &[u8]) -> Option<MiddlingKey> {
    let last = key.len().checked_sub(8).filter(|last| *last <= 24)?;
    let word = |at: usize| Some(u64::from_le_bytes(*key[at.min(last)..].first_chunk()?));
    Some((word(0)?, word(8)?, word(16)?, word(24)?, key.len() as u8))
}

/// The numbers of some rows' cells.
pub(in crate::data) enum CellNumbers<'r> {
    OfRows(Vec<u32>),
    /// Each row's entry in a dictionary, and the number of each entry and then of a null.
    OfEntries {
        entries: Cow<'r, [u32]>,
        numbers: Arc<[u32]>,
    },
}

impl CellNumbers<'_> {
    #[inline]
    pub fn get(&self, at: usize) -> u32 {
        match self {
            CellNumbers::OfRows(numbers) => numbers[at],
            CellNumbers::OfEntries { entries, numbers } => {
                numbers[(entries[at] as usize).min(numbers.len() - 1)]
            }
        }
    }

    /// `value` is given each row's position and its number.
    #[inline(always)]
    pub fn map<T: Default>(&self, value: impl Fn(usize, u32) -> T) -> Vec<T> {
        match self {
            CellNumbers::OfRows(numbers) => each(numbers, value),
            CellNumbers::OfEntries { entries, numbers } => {
                let numbers = &**numbers;
                let null = numbers.len().checked_sub(1).expect("a null has a number");
                each(
                    entries,
                    #[inline(always)]
                    |at, entry| value(at, numbers[null.min(entry as usize)]),
                )
            }
        }
    }
}

#[derive(Default)]
struct NumberedDictionary {
    serial: u64,
    rows_read: usize,
    /// Of each entry and then of a null. Empty while too few rows have been read for that to pay.
    numbers: Arc<[u32]>,
}

impl Distinct {
    pub fn count(&self) -> usize {
        self.cells.count()
    }

    pub fn cell(&self, number: u32) -> RawCell<'_> {
        self.cells.cell(number as usize)
    }

    /// Whether it should give way to a new one before the next batch.
    pub fn is_full(&self) -> bool {
        self.count() > MOST_CELLS || self.cells.text_size() > MOST_BYTES
    }

    #[inline]
    pub fn number(&mut self, cell: RawCell) -> u32 {
        let next = self.count() as u32;
        let number = match cell {
            RawCell::Whole(whole) => *self.wholes.entry(whole).or_insert(next),
            RawCell::Missing => *self.short_texts.entry(0).or_insert(next),
            RawCell::Text(bytes) if bytes.len() <= 8 => {
                // Two loads of four bytes overlap to cover four to eight, without a loop.
                let word = match (bytes.first_chunk(), bytes.last_chunk()) {
                    (Some(head), Some(tail)) => {
                        u64::from(u32::from_le_bytes(*head))
                            | u64::from(u32::from_le_bytes(*tail)) << (8 * (bytes.len() - 4))
                    }
                    _ => bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)),
                };
                *self.short_texts.entry(word).or_insert(next)
            }
            RawCell::Text(bytes) => self.other_number(bytes),
            RawCell::Number(number) => *self.floats.entry(number.to_bits()).or_insert(next),
            RawCell::Time { stored, .. } => self.typed_number(1, stored.to_bits()),
            RawCell::Truth(truth) => self.typed_number(2, truth.into()),
            RawCell::Date(day, _) => self.typed_number(3, day.number() as u64),
            RawCell::Decimal { digits, places } => self.typed_number(4 + places, digits as u64),
        };
        if number == next {
            self.cells.push(cell);
        }
        number
    }

    /// No text starts with the byte 0xFF.
    fn typed_number(&mut self, kind: u8, bits: u64) -> u32 {
        let mut key = [0xFF, kind, 0, 0, 0, 0, 0, 0, 0, 0];
        key[2..].copy_from_slice(&bits.to_le_bytes());
        self.other_number(&key)
    }

    #[inline]
    fn other_number(&mut self, key: &[u8]) -> u32 {
        let next = self.count() as u32;
        if let Some(key) = middling_key(key) {
            return *self.middling.entry(key).or_insert(next);
        }
        let known = self.others.get(key).copied();
        known.unwrap_or_else(|| *self.others.entry(key.into()).or_insert(next))
    }

    /// Differs between any two of these.
    pub(super) fn serial(&self) -> u64 {
        self.cells.serial
    }

    /// The number of each of the cells, which are of this slot.
    pub(super) fn numbers<'r>(
        &mut self,
        slot: Slot,
        cells: ColumnCells<'_, 'r>,
    ) -> CellNumbers<'r> {
        CellNumbers::OfRows(match cells {
            ColumnCells::Same(_, 0) => Vec::new(),
            ColumnCells::Same(cell, count) => vec![self.number(cell); count],
            ColumnCells::Text(column, rows) if starts_short(column, rows) => {
                self.of_short_texts(column, rows)
            }
            ColumnCells::Entries { entries, dictionary: Some(dictionary), others }
                if self.knows(slot, dictionary, entries.len()) =>
            {
                let numbers = self.dictionaries[slot].numbers.clone();
                if others.count() == 0 {
                    return CellNumbers::OfEntries { entries, numbers };
                }
                self.of_mixed_entries(&entries, &numbers, others)
            }
            _ => cells.map(|_, cell| self.number(cell)),
        })
    }

    #[inline(never)]
    fn of_short_texts(&mut self, column: TextColumn, rows: &[u32]) -> Vec<u32> {
        if self.recent.is_empty() && rows.len() >= RECENT / 64 {
            self.recent = vec![(0, UNKNOWN); RECENT];
        }
        let mut numbers = vec![UNKNOWN; rows.len()];
        if let Some(recent) = self.recent.first_chunk::<RECENT>() {
            for (number, row) in numbers.iter_mut().zip(rows) {
                if let Some(word) = column.word(*row as usize) {
                    let (other, known) = recent[fibonacci_hash(word, RECENT.ilog2())];
                    *number = std::hint::select_unpredictable(other == word, known, UNKNOWN);
                }
            }
        }
        let mut from = 0;
        while let Some(at) = first_unknown(&numbers, from) {
            let row = rows[at] as usize;
            numbers[at] = self.number(RawCell::Text(column.cell(row)));
            if let Some(word) = column.word(row).filter(|_| !self.recent.is_empty()) {
                self.recent[fibonacci_hash(word, RECENT.ilog2())] = (word, numbers[at]);
            }
            from = at + 1;
        }
        numbers
    }

    /// Whether the entries of the dictionary have their numbers, now that so many more rows are read.
    fn knows(&mut self, slot: Slot, dictionary: &ValueArray, rows: usize) -> bool {
        self.dictionaries.resize_with(self.dictionaries.len().max(slot + 1), Default::default);
        let mut known = std::mem::take(&mut self.dictionaries[slot]);
        if known.serial != dictionary.serial {
            known =
                NumberedDictionary { serial: dictionary.serial, ..NumberedDictionary::default() };
        }
        known.rows_read += rows;
        if known.numbers.is_empty() && 4 * known.rows_read >= dictionary.count() {
            known.numbers =
                (0..dictionary.count() + 1).map(|at| self.number(dictionary.cell(at))).collect();
        }
        self.dictionaries[slot] = known;
        !self.dictionaries[slot].numbers.is_empty()
    }

    /// `known` has the numbers of the dictionary's entries, and then of a null.
    fn of_mixed_entries(
        &mut self,
        entries: &[u32],
        known: &[u32],
        others: &ValueArray,
    ) -> Vec<u32> {
        let mut numbers = look_up(known, entries);
        for (number, entry) in numbers.iter_mut().zip(entries) {
            if let Some(other) = (*entry as usize).checked_sub(known.len() - 1) {
                *number = self.number(others.cell(other));
            }
        }
        numbers
    }
}

/// Whether most of the first cells fit a word.
fn starts_short(column: TextColumn, rows: &[u32]) -> bool {
    let first = &rows[..rows.len().min(8)];
    2 * first.iter().filter(|row| column.word(**row as usize).is_some()).count() > first.len()
}

/// It tests many numbers at once, which a plain search does not.
#[inline(always)]
fn first_unknown(numbers: &[u32], from: usize) -> Option<usize> {
    const AT_ONCE: usize = 16;
    if numbers.get(from) == Some(&UNKNOWN) {
        return Some(from);
    }
    let chunks = numbers[from..].as_chunks::<AT_ONCE>().0.iter();
    let known =
        chunks.take_while(|chunk| chunk.iter().fold(true, |all, at| all & (*at != UNKNOWN)));
    let from = from + AT_ONCE * known.count();
    Some(from + numbers[from..].iter().position(|number| *number == UNKNOWN)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_their_length_or_any_one_byte_have_their_own_numbers() {
        let mut texts = Vec::new();
        for length in 1..=40 {
            texts.push(vec![b'a'; length]);
            texts.extend(
                (0..length)
                    .map(|at| [&[b'a'; 40][..at], b"b", &[b'a'; 40][at + 1..length]].concat()),
            );
        }
        let mut distinct = Distinct::default();
        for _ in 0..2 {
            let numbers = texts.iter().map(|text| distinct.number(RawCell::Text(text)));
            assert!(numbers.eq(0..texts.len() as u32));
        }
    }
}
