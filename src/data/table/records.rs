//! Splits delimited text into records and cells.
//!
//! The `csv` crate is not used here, for two reasons: it lets an unclosed quote swallow the rows
//! below without a word, and it copies every cell, though most rows are dropped on sight.

use memchr::{memchr, memchr_iter, memrchr};

use super::marks::is_plain;
use crate::base::text::composed;
use crate::data::cell::Cell;

/// A quote that is not closed within this many bytes counts as never closed.
pub(super) const LONGEST_CELL: usize = 4 << 20;

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    /// `\n`, or `\r` in a file that has no `\n`. A `\r` before `\n` is trimmed as space.
    pub newline: u8,
    /// Without them, a quote is a character like any other.
    pub has_quotes: bool,
}

/// Receives the cells of a text in order.
pub(super) trait Visitor<'a> {
    type Stop;

    fn cell(&mut self, cell: Cell<'a>);

    /// Ends a record, given whole. In a broken one, a quote is not properly closed.
    fn end(&mut self, record: &'a [u8], lines: u64, is_broken: bool) -> Result<(), Self::Stop>;
}

enum Quoted {
    /// Positions of the closing quote, and of the separator or newline after it.
    Closed {
        quote: usize,
        next: usize,
        has_escapes: bool,
    },
    Broken,
    /// The text ends before it shows which.
    Unfinished,
}

impl Dialect {
    fn is_padding(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'\r') && byte != self.separator && byte != self.newline
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == self.separator || byte == self.newline
    }

    fn first_quote(self, text: &[u8]) -> Option<usize> {
        self.has_quotes.then(|| memchr(b'"', text))?
    }

    /// Follows the cell whose opening quote is at `open`.
    fn quoted(self, text: &[u8], open: usize) -> Quoted {
        let limit = text.len().min(open + LONGEST_CELL);
        let (mut from, mut has_escapes) = (open + 1, false);
        while let Some(quote) =
            text.get(from..limit).and_then(|rest| memchr(b'"', rest)).map(|at| from + at)
        {
            if text.get(quote + 1) == Some(&b'"') {
                (from, has_escapes) = (quote + 2, true);
                continue;
            }
            return match (quote + 1..text.len()).find(|at| !self.is_padding(text[*at])) {
                Some(next) if self.ends_cell(text[next]) => {
                    Quoted::Closed { quote, next, has_escapes }
                }
                Some(_) => Quoted::Broken,
                None => Quoted::Unfinished,
            };
        }
        if limit < text.len() { Quoted::Broken } else { Quoted::Unfinished }
    }

    /// The length of the whole records at the start of `text`, which more text may follow.
    pub fn whole_records(self, text: &[u8]) -> usize {
        let lines = &text[..memrchr(self.newline, text).map_or(0, |last| last + 1)];
        if self.first_quote(lines).is_none() || lines.len() <= LONGEST_CELL && is_plain(self, lines)
        {
            return lines.len();
        }
        let (mut whole, mut from) = (0, 0);
        loop {
            let quote = self.first_quote(&text[from..]).map(|at| from + at);
            if let Some(newline) = memrchr(self.newline, &text[from..quote.unwrap_or(text.len())]) {
                whole = from + newline + 1;
            }
            let Some(open) = quote else { return whole };
            let before = text[..open].iter().rev().find(|byte| !self.is_padding(**byte));
            if before.is_some_and(|byte| !self.ends_cell(*byte)) {
                from = open + 1;
                continue;
            }
            from = match self.quoted(text, open) {
                Quoted::Closed { next, .. } => next,
                Quoted::Broken if let Some(end) = memchr(self.newline, &text[open..]) => open + end,
                _ => return whole,
            };
        }
    }

    /// `text` must end with a newline.
    pub fn split<'a, V: Visitor<'a>>(self, text: &'a [u8], visitor: &mut V) -> Result<(), V::Stop> {
        let find = |from: usize, is_wanted: &dyn Fn(u8) -> bool| {
            text[from..]
                .iter()
                .position(|byte| is_wanted(*byte))
                .map_or(text.len() - 1, |at| from + at)
        };
        let (mut record, mut cell, mut lines) = (0, 0, 1);
        while cell < text.len() {
            let start = find(cell, &|byte| !self.is_padding(byte));
            let mut is_broken = false;
            let end =
                match (self.has_quotes && text[start] == b'"').then(|| self.quoted(text, start)) {
                    Some(Quoted::Closed { quote, next, has_escapes }) => {
                        let inside = &text[start + 1..quote];
                        lines += memchr_iter(self.newline, inside).count() as u64;
                        visitor.cell(if has_escapes {
                            Cell::Escaped(inside)
                        } else {
                            Cell::Text(inside)
                        });
                        next
                    }
                    Some(_) => {
                        is_broken = true;
                        find(start, &|byte| byte == self.newline)
                    }
                    None => {
                        let end = find(start, &|byte| self.ends_cell(byte));
                        visitor.cell(Cell::Text(&text[start..end]));
                        end
                    }
                };
            cell = end + 1;
            if text[end] == self.newline {
                visitor.end(&text[record..end], lines, is_broken)?;
                (record, lines) = (cell, 1);
            }
        }
        Ok(())
    }

    /// The trimmed cells of one line.
    pub fn names(self, line: &[u8]) -> Vec<String> {
        let mut all = Collect::default();
        let Ok(()) = self.split(&[line, &[self.newline]].concat(), &mut all);
        all.records
            .into_iter()
            .flatten()
            .flatten()
            .map(|name| composed(name.into()).into())
            .collect()
    }
}

/// Gathers records as text, with `None` for a broken one.
#[derive(Default)]
struct Collect {
    records: Vec<Option<Vec<String>>>,
    cells: Vec<String>,
}

impl Visitor<'_> for Collect {
    type Stop = std::convert::Infallible;

    fn cell(&mut self, cell: Cell) {
        self.cells.push(match cell {
            Cell::Text(bytes) => String::from_utf8_lossy(bytes).trim().to_owned(),
            Cell::Escaped(bytes) => String::from_utf8_lossy(bytes).trim().replace("\"\"", "\""),
            _ => String::new(),
        });
    }

    fn end(&mut self, _: &[u8], _: u64, is_broken: bool) -> Result<(), Self::Stop> {
        let cells = std::mem::take(&mut self.cells);
        self.records.push((!is_broken).then_some(cells));
        Ok(())
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::base::random::mix;

    pub const COMMAS: Dialect = Dialect { separator: b',', newline: b'\n', has_quotes: true };

    pub fn records(text: &[u8]) -> Vec<Option<Vec<String>>> {
        let mut all = Collect::default();
        let Ok(()) = COMMAS.split(text, &mut all);
        all.records
    }

    fn noise(seed: u64, length: u64, alphabet: &[u8]) -> Vec<u8> {
        (0..length).map(|at| alphabet[mix(mix(seed) ^ at) as usize % alphabet.len()]).collect()
    }

    #[test]
    fn reads_back_what_the_csv_crate_writes() {
        for seed in 0..200 {
            let alphabet: &[u8] = if seed % 2 == 0 { b"abc" } else { b"ab,\"\n" };
            let cell = |at: u64| {
                String::from_utf8(noise(seed * 100 + at, mix(seed + at) % 9, alphabet)).unwrap()
            };
            let rows: Vec<Vec<String>> =
                (0..20).map(|row| (0..3).map(|at| cell(row * 3 + at)).collect()).collect();
            let mut writer = csv::Writer::from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let trimmed = rows
                .iter()
                .map(|row| Some(row.iter().map(|cell| cell.trim().to_owned()).collect()));
            assert_eq!(records(&writer.into_inner().unwrap()), trimmed.collect::<Vec<_>>());
        }
    }

    #[test]
    fn cutting_a_text_into_blocks_changes_no_record_even_with_stray_quotes() {
        for seed in 0..300 {
            let text = [noise(seed, 60, b"aa,,\"\n "), vec![b'\n']].concat();
            for read_so_far in 0..text.len() {
                let (head, tail) = text.split_at(COMMAS.whole_records(&text[..read_so_far]));
                assert_eq!([records(head), records(tail)].concat(), records(&text));
            }
        }
    }

    #[test]
    fn an_unclosed_quote_breaks_its_own_line_only() {
        let cells = |cells: [&str; 2]| Some(cells.map(str::to_owned).to_vec());
        assert_eq!(
            records(b"1,\"a\n2,5\" nail\n3, \"c\"\n"),
            [None, cells(["2", "5\" nail"]), cells(["3", "c"])]
        );
    }
}
