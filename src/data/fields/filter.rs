//! The rows that pass a `where`.

use std::borrow::Cow;

use crate::data::cell::{Notation, RawCell, Read};
use crate::data::mapping::{CellPattern, Filter};
use crate::data::table::{Batch, Memo, rows_where};

pub(in crate::data) struct FilterReader<'a> {
    tests: &'a Filter,
    memos: Vec<Memo<bool>>,
}

impl<'a> FilterReader<'a> {
    pub fn new(tests: &'a Filter) -> Self {
        FilterReader { tests, memos: tests.iter().map(|_| Memo::default()).collect() }
    }

    pub fn passing<'r>(&mut self, batch: &Batch, rows: &'r [u32]) -> Cow<'r, [u32]> {
        let mut rows = Cow::Borrowed(rows);
        for ((slot, patterns), memo) in self.tests.iter().zip(&mut self.memos) {
            let passed =
                memo.read(batch, *slot, &rows, |notation, cell| passes(patterns, notation, cell));
            rows = rows_where(&rows, &passed, |passes| *passes).into();
        }
        rows
    }
}

/// The empty text stands for any missing cell.
fn passes(patterns: &[CellPattern], notation: &Notation, cell: RawCell) -> Read<bool> {
    let text = notation.written(cell)?;
    let is_missing = notation.is_missing(&text);
    Ok(patterns.iter().any(|pattern| pattern.fits(&text) || is_missing && pattern.fits("")))
}
