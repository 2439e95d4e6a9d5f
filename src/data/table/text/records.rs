//! Splits delimited text into records and cells, by RFC 4180 with spaces allowed around quotes.
//!
//! The `csv` crate is not used here, for two reasons: it lets an unclosed quote swallow the rows
//! below without a word, and it copies every cell, though most rows are dropped on sight.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memrchr};

use crate::base::text::composed;
use crate::data::table::cells::LONGEST_CELL;

#[derive(Debug, Clone, Copy)]
pub(super) struct CsvDialect {
    pub separator: u8,
    /// `\n`, or `\r` in a file that has no `\n`. A `\r` before `\n` is trimmed as space.
    pub newline: u8,
    /// Without them, a quote is a character like any other.
    pub has_quotes: bool,
    /// Whether a backslash in a quoted cell stands before a quote or a backslash.
    pub has_backslashes: bool,
}

pub(super) struct TextRecord<'a, 'c> {
    pub text: &'a [u8],
    pub cells: &'c [Cow<'a, [u8]>],
    pub lines: u64,
    /// Whether a quote in it is not properly closed.
    pub is_broken: bool,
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

impl CsvDialect {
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
        let mut from = open + 1;
        let mut has_escapes = false;
        let escape = if self.has_backslashes { b'\\' } else { b'"' };
        while let Some(quote) =
            text.get(from..limit).and_then(|rest| memchr2(b'"', escape, rest)).map(|at| from + at)
        {
            if text[quote] == b'\\' || text.get(quote + 1) == Some(&b'"') {
                from = quote + 2;
                has_escapes = true;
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

    /// A backslash before any other character stands for itself.
    fn unescaped(self, inside: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(inside.len());
        let mut rest = inside;
        while let Some(byte) = rest.split_off_first() {
            let is_escape = *byte == b'"'
                || *byte == b'\\' && self.has_backslashes && matches!(rest, [b'"' | b'\\', ..]);
            bytes.extend(if is_escape { rest.split_off_first() } else { Some(byte) });
        }
        bytes
    }

    /// The length of the whole records at the start of `text`, which more text may follow.
    pub fn whole_records(self, text: &[u8]) -> usize {
        let mut whole = 0;
        let mut from = 0;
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
    pub fn split<'a>(self, text: &'a [u8], mut take: impl FnMut(TextRecord<'a, '_>)) {
        let mut cells: Vec<Cow<[u8]>> = Vec::new();
        let mut record = 0;
        let mut cell = 0;
        let mut lines = 1;
        while cell < text.len() {
            let start = find(text, cell, |byte| !self.is_padding(byte));
            let mut is_broken = false;
            let end =
                match (self.has_quotes && text[start] == b'"').then(|| self.quoted(text, start)) {
                    Some(Quoted::Closed { quote, next, has_escapes }) => {
                        let inside = &text[start + 1..quote];
                        lines += memchr_iter(self.newline, inside).count() as u64;
                        cells.push(if has_escapes {
                            self.unescaped(inside).into()
                        } else {
                            inside.into()
                        });
                        next
                    }
                    Some(_) => {
                        is_broken = true;
                        find(text, start, |byte| byte == self.newline)
                    }
                    None => {
                        let end = find(text, start, |byte| self.ends_cell(byte));
                        cells.push(text[start..end].into());
                        end
                    }
                };
            cell = end + 1;
            if text[end] == self.newline {
                take(TextRecord { text: &text[record..end], cells: &cells, lines, is_broken });
                cells.clear();
                record = cell;
                lines = 1;
            }
        }
    }

    /// The trimmed cells of each record, or `None` for a broken one.
    fn records(self, text: &[u8]) -> Vec<Option<Vec<String>>> {
        let mut records = Vec::new();
        self.split(text, |record| {
            let cells = record.cells.iter().map(|cell| trimmed(cell));
            records.push((!record.is_broken).then(|| cells.collect()))
        });
        records
    }

    /// The trimmed cells of one line.
    pub fn names(self, line: &[u8]) -> Vec<String> {
        self.records(&[line, &[self.newline]].concat()).into_iter().flatten().flatten().collect()
    }
}

/// The first such byte from `from` on, or else the text's last.
#[inline]
fn find(text: &[u8], from: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
    let found = text[from..].iter().position(|byte| is_wanted(*byte));
    found.map_or(text.len() - 1, |at| from + at)
}

fn trimmed(cell: &[u8]) -> String {
    composed(String::from_utf8_lossy(cell)).trim().to_owned()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::base::random::mix;

    pub const COMMAS: CsvDialect =
        CsvDialect { separator: b',', newline: b'\n', has_quotes: true, has_backslashes: false };

    pub fn records(text: &[u8]) -> Vec<Option<Vec<String>>> {
        COMMAS.records(text)
    }

    fn noise(seed: u64, length: u64, alphabet: &[u8]) -> Vec<u8> {
        (0..length).map(|at| alphabet[mix(mix(seed) ^ at) as usize % alphabet.len()]).collect()
    }

    #[test]
    fn reads_back_what_the_csv_crate_writes() {
        for seed in 0..200 {
            let alphabet: &[u8] = if seed % 2 == 0 { b"abc" } else { b"ab,\"\n" };
            let cells = (0..60).map(|at| noise(seed * 100 + at, mix(seed + at) % 9, alphabet));
            let cells = Vec::from_iter(cells.map(|cell| String::from_utf8(cell).unwrap()));
            let rows = Vec::from_iter(cells.chunks(3));
            let mut writer = csv::Writer::from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(*row).unwrap());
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
    fn reads_back_what_the_csv_crate_writes_with_backslashes() {
        let dialect = CsvDialect { has_backslashes: true, ..COMMAS };
        let row = ["5\" nail", "a\",b", "\"", "c"];
        let mut writer = csv::WriterBuilder::new().double_quote(false).from_writer(Vec::new());
        writer.write_record(row).unwrap();
        let text =
            [writer.into_inner().unwrap(), br#""d\\","e\f",g\h"#.to_vec(), vec![b'\n']].concat();
        let records = Vec::from_iter(dialect.records(&text).into_iter().flatten());
        assert_eq!(records, [&row[..], &["d\\", "e\\f", "g\\h"]]);
    }

    #[test]
    fn an_unclosed_quote_breaks_its_own_line_only() {
        let cells = [["2", "5\" nail"], ["3", "c"]].map(|row| Some(row.map(String::from).to_vec()));
        assert_eq!(records(b"1,\"a\n2,5\" nail\n3, \"c\"\n"), [&[None], &cells[..]].concat());
    }
}
