//! Makes rows of the records of any block of text, and says what is wrong with those that are none.

use std::borrow::Cow;

use memchr::memmem;

use super::records::{CsvDialect, TextRecord};
use crate::data::cell::{Fault, RawCell};
use crate::data::table::copied::CopiedCells;
use crate::data::table::header::Binding;

/// Old systems end a file with it.
pub(super) const CONTROL_Z: u8 = 0x1A;

/// What the rows of a file have in common.
pub(super) struct RowFormat {
    pub dialect: CsvDialect,
    pub header_line: Vec<u8>,
    /// The header's cells, up to the last that has a name.
    pub width: usize,
    /// All the header's cells.
    pub full_width: usize,
    /// Whether a line may hold several rows.
    pub has_joined_rows: bool,
    /// For each byte, whether a line that starts with it is sure to be meant as a row.
    pub starts_only_rows: [bool; 256],
}

impl RowFormat {
    pub fn new(
        dialect: CsvDialect,
        header_line: Vec<u8>,
        names: &[String],
        has_joined_rows: bool,
    ) -> RowFormat {
        let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let starts_only_rows = std::array::from_fn(|byte| {
            let byte = byte as u8;
            !is_filler(byte, dialect)
                && byte != dialect.newline
                && header_line.first() != Some(&byte)
        });
        let full_width = names.len();
        RowFormat { dialect, header_line, width, full_width, has_joined_rows, starts_only_rows }
    }

    /// Files that were pasted together repeat their header.
    #[inline(always)]
    pub fn is_no_row(&self, record: &[u8]) -> bool {
        let may_be_header = record.first() == self.header_line.first();
        record.iter().all(|byte| is_filler(*byte, self.dialect))
            || may_be_header && record == self.header_line
    }

    pub fn copied(&self, text: &[u8], first_line: u64, binding: &Binding) -> CopiedCells {
        let mut rows = CopiedCells::new(binding);
        let mut line = first_line;
        self.dialect.split(text, |record| {
            match self.rows_in(&record) {
                Ok(count) => {
                    let width = if count > 1 { self.width } else { usize::MAX };
                    for cells in record.cells.chunks(width).take(count) {
                        for position in 0..rows.wanted.len() {
                            let cell =
                                cells.get(rows.wanted[position]).map(|cell| RawCell::Text(cell));
                            rows.push(position, cell.unwrap_or(RawCell::Missing));
                        }
                        rows.end_row(line);
                    }
                }
                Err(fault) => rows.push_broken(line, fault),
            }
            line += record.lines;
        });
        rows
    }

    fn rows_in(&self, record: &TextRecord) -> Result<usize, Fault> {
        let cells = record.cells;
        let whole_rows = cells.len() / self.width.max(1);
        let (problem, help) = if record.is_broken {
            (
                "a quote on this line is not closed",
                "close it, and double any quote inside a quoted cell",
            )
        } else if self.is_no_row(record.text) {
            return Ok(0);
        } else if whole_rows == 0 {
            (
                "this row has fewer cells than the header",
                "check that the file was not cut short, and has no footer",
            )
        } else if are_blank(cells.get(self.full_width..).unwrap_or_default()) {
            return Ok(1);
        } else if self.has_joined_rows
            && whole_rows > 1
            && are_blank(&cells[whole_rows * self.width..])
        {
            return Ok(whole_rows);
        } else {
            (
                "this row has more cells than the header",
                "put quotes around a cell that holds the separator",
            )
        };
        let CsvDialect { has_quotes, has_backslashes, .. } = self.dialect;
        let may_be_escaped =
            has_quotes && !has_backslashes && memmem::find(record.text, b"\\\"").is_some();
        let escapes =
            "if `\\\"` stands for a quote, as Spark writes it, set `backslash_escapes = true`";
        Err(Fault::bad(None, problem, if may_be_escaped { escapes } else { help }))
    }
}

#[inline]
fn are_blank(cells: &[Cow<[u8]>]) -> bool {
    cells.iter().all(|cell| cell.trim_ascii().is_empty())
}

#[inline(always)]
fn is_filler(byte: u8, dialect: CsvDialect) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'"' | CONTROL_Z) || byte == dialect.separator
}
