//! A category of ids that are whole numbers, as those of visits are.
//!
//! It can have millions of levels, so they stay numbers until all are known, and become text once.

use rayon::prelude::*;

/// The digits of the greatest `i64`.
const MOST_DIGITS: u32 = 19;

/// A cell of such a category: a whole number from 0 on, or any other value of its part of the column.
#[derive(Clone, Copy, Default)]
pub(super) struct IdCell(u64);

impl IdCell {
    const WHOLE: u64 = 1 << 63;

    #[inline(always)]
    pub fn of_whole(id: i64) -> Option<IdCell> {
        (id >= 0).then_some(IdCell(IdCell::WHOLE | id as u64))
    }

    pub fn of_value(value: u32) -> IdCell {
        IdCell(value.into())
    }

    #[inline(always)]
    pub fn whole(self) -> Option<u64> {
        self.0.checked_sub(IdCell::WHOLE)
    }

    /// Of a cell that is not whole.
    pub fn value(self) -> u32 {
        self.0 as u32
    }

    pub fn is_known(self) -> bool {
        self.0 > 0
    }
}

/// The levels in the order of their text, and each row's value. Each part comes with its number of
/// rows, and has only cells that are whole or missing.
pub(super) fn numbered(parts: Vec<(Vec<IdCell>, usize)>) -> (Vec<String>, Vec<u32>) {
    let mut keys = Vec::with_capacity(parts.iter().map(|(cells, _)| cells.len()).sum());
    let mut start = 0;
    for (cells, rows) in parts {
        let wholes = cells.into_iter().zip(start..start + rows);
        keys.extend(
            wholes.filter_map(|(cell, row)| Some(sorting_key(cell.whole()?) | row as u128)),
        );
        start += rows;
    }
    keys.par_sort_unstable();
    let mut levels = Vec::new();
    let mut values = vec![0; start];
    for same in keys.chunk_by(|one, other| one >> 32 == other >> 32) {
        let zeros = MOST_DIGITS - (same[0] >> 32) as u32;
        levels.push(((same[0] >> 64) as u64 / 10_u64.pow(zeros)).to_string());
        same.iter().for_each(|key| values[*key as u32 as usize] = levels.len() as u32);
    }
    (levels, values)
}

/// It sorts as the id's text does: by its digits with zeros after them, and then by their number.
/// The last 32 bits are free.
fn sorting_key(id: u64) -> u128 {
    let digits = id.checked_ilog10().unwrap_or(0) + 1;
    u128::from(id * 10_u64.pow(MOST_DIGITS - digits)) << 64 | u128::from(digits) << 32
}
