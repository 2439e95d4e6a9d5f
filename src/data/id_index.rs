//! A column of ids, and an index that finds the position of one among many.

use foldhash::HashMap;
use rayon::prelude::*;

use super::cell::Id;
use super::columns::reserve_times;

/// A table with up to this many places for each number is no larger than a sorted list.
const MOST_PLACES_A_NUMBER: u64 = 4;
/// Ids in rising runs of this length are sorted without a copy.
const LEAST_MEAN_RUN: usize = 64;
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum IdKind {
    Missing,
    Whole,
    Text,
}

#[derive(Default)]
pub(super) struct IdColumn {
    kinds: Vec<IdKind>,
    /// The id itself, or its position among the texts.
    numbers: Vec<i64>,
    texts: Vec<String>,
}

impl IdColumn {
    #[inline(always)]
    pub fn push(&mut self, id: Option<&Id>) {
        let (kind, number) = match id {
            None => (IdKind::Missing, 0),
            Some(Id::Whole(number)) => (IdKind::Whole, *number),
            Some(Id::Text(text)) => {
                self.texts.push(text.to_string());
                (IdKind::Text, self.texts.len() as i64 - 1)
            }
        };
        self.kinds.push(kind);
        self.numbers.push(number);
    }

    pub fn reserve_times(&mut self, times: usize) {
        reserve_times(&mut self.kinds, times);
        reserve_times(&mut self.numbers, times);
        reserve_times(&mut self.texts, times);
    }

    pub fn append(&mut self, mut other: IdColumn) {
        let texts = self.texts.len() as i64;
        let ids = other.numbers.iter().zip(&other.kinds);
        self.numbers.extend(
            ids.map(|(number, kind)| number + if *kind == IdKind::Text { texts } else { 0 }),
        );
        self.kinds.append(&mut other.kinds);
        self.texts.append(&mut other.texts);
    }

    /// `None` also past the last row.
    #[inline]
    pub fn get(&self, row: u32) -> Option<Id<'_>> {
        match self.kinds.get(row as usize)? {
            IdKind::Missing => None,
            IdKind::Whole => Some(Id::Whole(self.numbers[row as usize])),
            IdKind::Text => {
                Some(Id::Text(self.texts[self.numbers[row as usize] as usize].as_str().into()))
            }
        }
    }

    /// The number and the row of each id of a kind.
    fn of_kind(&self, wanted: IdKind) -> impl Iterator<Item = (i64, u32)> {
        let rows = self.numbers.iter().zip(0_u32..).zip(&self.kinds);
        rows.filter(move |(_, kind)| **kind == wanted).map(|((number, row), _)| (*number, row))
    }

    /// The rows that have an id, in the order of those.
    pub fn sorted_rows(&self) -> Vec<u32> {
        let mut rows = self.sorted_wholes();
        let mut texts = Vec::from_iter(self.of_kind(IdKind::Text).take(self.texts.len()));
        texts.par_sort_by_key(|(at, _)| &self.texts[*at as usize]);
        rows.extend(texts.into_iter().map(|(_, row)| row));
        rows
    }

    fn sorted_wholes(&self) -> Vec<u32> {
        let mut rows = Vec::with_capacity(self.numbers.len());
        let descents = self.numbers.array_windows().filter(|[one, next]| next < one).count();
        if descents <= self.numbers.len() / LEAST_MEAN_RUN {
            // The stable sort merges the runs, and so reads the numbers in their order.
            rows.extend(self.of_kind(IdKind::Whole).map(|(_, row)| row));
            rows.par_sort_by_key(|row| self.numbers[*row as usize]);
        } else {
            let mut pairs = Vec::with_capacity(self.numbers.len() - self.texts.len());
            pairs.extend(self.of_kind(IdKind::Whole));
            pairs.par_sort_by_key(|(number, _)| *number);
            rows.extend(pairs.into_iter().map(|(_, row)| row));
        }
        rows
    }

    /// The runs of one id in sorted rows.
    #[inline]
    pub fn groups<'r>(&self, sorted: &'r [u32]) -> impl Iterator<Item = &'r [u32]> {
        sorted.chunk_by(|one, other| self.are_equal(*one, *other))
    }

    pub fn has_repeats(&self, sorted: &[u32]) -> bool {
        sorted.par_array_windows().filter(|[one, next]| self.are_equal(*one, *next)).count() > 0
    }

    #[inline]
    fn are_equal(&self, one: u32, other: u32) -> bool {
        match self.texts.is_empty() {
            true => self.numbers[one as usize] == self.numbers[other as usize],
            false => self.get(one) == self.get(other),
        }
    }
}

#[derive(Default)]
pub(super) struct IdIndex {
    least_number: i64,
    /// Where numbers lie close together, the position of each from the least on.
    by_offset: Vec<u32>,
    /// Otherwise the numbers in order, with their positions.
    numbers: Vec<i64>,
    positions: Vec<u32>,
    /// Where those start whose offsets are the same without their last `shift` bits.
    bucket_starts: Vec<u32>,
    shift: u32,
    by_text: HashMap<String, u32>,
}

impl IdIndex {
    /// The ids must be distinct and in order.
    pub fn new<'a>(ids: impl Iterator<Item = (Id<'a>, u32)>) -> IdIndex {
        let mut index = IdIndex::default();
        let most_ids = ids.size_hint().1.unwrap_or(0);
        for (id, position) in ids {
            match id {
                Id::Whole(number) => index.push(number, position, most_ids),
                Id::Text(text) => _ = index.by_text.insert(text.into_owned(), position),
            }
        }
        let Some(greatest) = index.numbers.last() else { return index };
        let range = greatest.abs_diff(index.least_number);
        let count = index.numbers.len() as u64;
        // About one bucket for each number, so that the search within one is short.
        index.shift = (range / count).max(1).ilog2();
        for (number, at) in index.numbers.iter().zip(0..) {
            let bucket = (number.abs_diff(index.least_number) >> index.shift) as usize;
            index.bucket_starts.resize(bucket + 1, at);
        }
        index.bucket_starts.push(count as u32);
        index
    }

    /// Numbers are held by their offsets until one lies too far from the least.
    #[inline]
    fn push(&mut self, number: i64, position: u32, most_ids: usize) {
        if self.numbers.is_empty() {
            if self.by_offset.is_empty() {
                self.least_number = number;
                self.by_offset.reserve(most_ids);
            }
            let offset = number.abs_diff(self.least_number);
            if offset < MOST_PLACES_A_NUMBER * most_ids as u64 {
                self.by_offset.resize(offset as usize, NOWHERE);
                return self.by_offset.push(position);
            }
            (self.numbers, self.positions) = self.close_numbers().unzip();
            self.numbers.reserve(most_ids.saturating_sub(self.numbers.len()));
            self.positions.reserve(most_ids.saturating_sub(self.positions.len()));
            self.by_offset = Vec::new();
        }
        self.numbers.push(number);
        self.positions.push(position);
    }

    /// Those that are held by their offsets, each with its position.
    fn close_numbers(&self) -> impl Iterator<Item = (i64, u32)> {
        let held = (0..).zip(&self.by_offset).filter(|(_, position)| **position != NOWHERE);
        held.map(|(offset, position)| (self.least_number + offset, *position))
    }

    #[inline]
    pub fn find(&self, id: &Id) -> Option<u32> {
        match id {
            Id::Whole(number) => self.find_number(*number),
            Id::Text(text) => self.by_text.get(&**text).copied(),
        }
    }

    #[inline(always)]
    pub fn find_number(&self, number: i64) -> Option<u32> {
        // One below the least wraps around to where no number is.
        let offset = number.wrapping_sub(self.least_number) as u64;
        if let Some(position) = self.by_offset.get(usize::try_from(offset).unwrap_or(usize::MAX)) {
            return Some(*position).filter(|position| *position != NOWHERE);
        }
        let bucket = usize::try_from(offset >> self.shift).ok()?;
        let [start, end] = *self.bucket_starts.get(bucket..)?.first_chunk()?;
        let at = self.numbers[start as usize..end as usize].binary_search(&number).ok()?;
        Some(self.positions[start as usize + at])
    }

    /// The id at each of so many positions.
    pub fn ids(&self, count: usize) -> Vec<String> {
        let distant = self.numbers.iter().copied().zip(self.positions.iter().copied());
        let numbers = self.close_numbers().chain(distant);
        let numbers = numbers.map(|(number, position)| (number.to_string(), position));
        let texts = self.by_text.iter().map(|(text, position)| (text.clone(), *position));
        let mut ids = vec![String::new(); count];
        numbers.chain(texts).for_each(|(id, position)| ids[position as usize] = id);
        ids
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::random::mix;

    #[test]
    fn it_finds_what_a_search_of_the_sorted_ids_finds() {
        for (count, bits) in [(0, 1), (1, 64), (2, 64), (300, 8), (300, 11), (300, 20), (300, 64)] {
            let drawn = |at: u64| mix(at + 1) as i64 >> (64 - bits) >> (at % 3 * 2);
            let mut numbers = BTreeSet::from_iter((0..count).map(drawn));
            numbers.extend([i64::MIN, i64::MAX].into_iter().filter(|_| bits == 64 && count > 1));
            let numbers = Vec::from_iter(numbers);
            let index = IdIndex::new(numbers.iter().map(|number| Id::Whole(*number)).zip(0..));
            for number in (0..600).map(drawn).chain([i64::MIN, i64::MAX]) {
                let expected = numbers.binary_search(&number).ok().map(|at| at as u32);
                assert_eq!(index.find(&Id::Whole(number)), expected);
            }
        }
    }
}
