//! A block of text in which every line is a row of the same width, so that any cell is at hand.

use super::delimiters::{TextSummary, cell_starts};
use super::records::CsvDialect;
use super::rows::RowFormat;
use crate::data::table::cells::LONGEST_CELL;
use crate::data::table::cells::{ColumnCells, TextColumn};
use crate::data::table::columns::Columns;

pub(super) struct TextGrid<'a> {
    first_column: TextColumn<'a>,
    first_line: u64,
    rows: usize,
}

impl<'a> TextGrid<'a> {
    /// `None` for a block with anything irregular in it.
    pub fn new(
        text: &'a [u8],
        (first_line, summary): (u64, TextSummary),
        shape: &RowFormat,
        starts: &'a mut Vec<u32>,
    ) -> Option<Self> {
        let TextSummary { lines: rows, has_quotes, has_returns } = summary;
        starts.clear();
        starts.push(0);
        if text.len() > LONGEST_CELL
            || !cell_starts(CsvDialect { has_quotes, ..shape.dialect }, text, starts)
        {
            return None;
        }
        let width = (starts.len() - 1).checked_div(rows)?;
        if width < shape.width.max(1) {
            return None;
        }
        let are_plain =
            width <= shape.full_width && starts_and_ends_plainly(text, starts, width, shape);
        if !are_plain && !(0..rows).all(|row| is_row(text, &starts[row * width..][..=width], shape))
        {
            return None;
        }
        let is_wrapped = has_quotes || has_returns;
        let first_column = TextColumn { text, starts, width, is_wrapped, has_quotes };
        Some(TextGrid { first_column, first_line, rows })
    }
}

/// `starts` are those of the row's cells, and of the next row's first.
#[inline]
fn is_row(text: &[u8], starts: &[u32], shape: &RowFormat) -> bool {
    let width = starts.len() - 1;
    let end = starts[width] as usize - 1;
    // Lines may end with separators that the header lacks.
    let surplus = if width > shape.full_width { starts[shape.full_width] as usize } else { end };
    text[end] == shape.dialect.newline
        && !shape.is_no_row(&text[starts[0] as usize..end])
        && text[surplus..end].iter().all(|byte| [shape.dialect.separator, b'\r'].contains(byte))
}

/// Whether each row ends a line, and starts as neither a blank line nor the header does.
fn starts_and_ends_plainly(text: &[u8], starts: &[u32], width: usize, shape: &RowFormat) -> bool {
    let mut is_plain = shape.starts_only_rows[usize::from(text[0])];
    let mut at = width;
    while at + 1 < starts.len() {
        let around = &text[starts[at] as usize - 1..][..2];
        is_plain &=
            (around[0] == shape.dialect.newline) & shape.starts_only_rows[usize::from(around[1])];
        at += width;
    }
    is_plain && at + 1 == starts.len()
}

impl Columns for TextGrid<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn cells<'a: 'r, 'r>(&'a self, column: usize, rows: &'r [u32]) -> ColumnCells<'a, 'r> {
        let starts = &self.first_column.starts[column..];
        let TextColumn { width, is_wrapped, has_quotes, .. } = self.first_column;
        let is_wrapped = has_quotes || is_wrapped && column + 1 == width;
        ColumnCells::Text(TextColumn { starts, is_wrapped, ..self.first_column }, rows)
    }

    fn line(&self, row: u32) -> u64 {
        self.first_line + u64::from(row)
    }
}
