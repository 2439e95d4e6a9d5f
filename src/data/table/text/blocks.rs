//! Cuts a text into blocks of whole records.

use std::io::{Cursor, Read};
use std::sync::Arc;

use memchr::{memchr_iter, memrchr};

use super::code_page::decoded;
use super::delimiters::{self, TextSummary};
use super::grid::TextGrid;
use super::records::CsvDialect;
use super::rows::{CONTROL_Z, RowFormat};
use super::start::{commonest_shape, likeliest_header};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::progress::Progress;
use crate::data::mapping::Source;
use crate::data::table::cells::LONGEST_CELL;
use crate::data::table::columns::{BatchSink, Stop};
use crate::data::table::file::InputFile;
use crate::data::table::header::{Binding, LINES_ABOVE_HEADER};

/// Small enough to stay in a core's cache between reading and splitting.
pub(in crate::data::table) const BLOCK: usize = 128 << 10;
/// The header and the dialect are found in so many bytes.
const START: u64 = 1 << 20;
const LONGEST_ROW: usize = 4 * LONGEST_CELL;
const SEPARATORS: [u8; 5] = *b",;\t|$";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TextForm {
    pub separator: u8,
    pub has_quotes: bool,
    pub lines_above: u64,
}

pub(in crate::data::table) struct TextReader<'a> {
    pub names: Vec<String>,
    file: &'a InputFile,
    input: Box<dyn Read + Send + 'a>,
    shape: Arc<RowFormat>,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    next_line: u64,
}

pub(in crate::data::table) struct TextBlock {
    /// Keeps its full length from one use to the next, so that it is never zeroed again.
    buffer: Vec<u8>,
    length: usize,
    first_line: u64,
    summary: TextSummary,
    shape: Arc<RowFormat>,
    cell_starts: Vec<u32>,
}

impl TextBlock {
    pub fn read(&mut self, binding: &Binding, take: BatchSink) -> Result<(), Stop> {
        let text = &self.buffer[..self.length];
        let lines = (self.first_line, self.summary);
        match TextGrid::new(text, lines, &self.shape, &mut self.cell_starts) {
            Some(grid) => take(&grid),
            None => take(&self.shape.copied(text, self.first_line, binding)),
        }
    }
}

impl<'a> TextReader<'a> {
    pub fn open(file: &'a InputFile, source: &Source, progress: &'a dyn Progress) -> Checked<Self> {
        let mut input = decoded(file.open(progress)?, source.format.encoding)
            .map_err(|error| file.unreadable(error))?;
        let mut start = Vec::new();
        (&mut input).take(START).read_to_end(&mut start).map_err(|error| file.unreadable(error))?;

        let [returns, feeds] = [b'\r', b'\n'].map(|byte| memchr_iter(byte, &start).count());
        let newline = if returns > 2 * feeds { b'\r' } else { b'\n' };
        let lines: Vec<&[u8]> =
            start.split(|byte| *byte == newline).take(LINES_ABOVE_HEADER + 1).collect();
        let dialects = SEPARATORS.map(|separator| CsvDialect {
            separator,
            newline,
            has_quotes: !source.format.lacks_quotes,
            has_backslashes: source.format.has_backslash_escapes,
        });
        // The lines above the first row, of which the last is the header if the file has one.
        let (above, dialect, names) = match &source.header {
            Some(names) => (0, commonest_shape(&lines, dialects).0, names.clone()),
            None => {
                let (position, dialect, names) = likeliest_header(&lines, dialects, source);
                (position + 1, dialect, names)
            }
        };
        let header_line = lines[..above].last().map_or(Vec::new(), |line| line.to_vec());
        let body: usize = lines[..above].iter().map(|line| line.len() + 1).sum();
        start.drain(..body.min(start.len()));
        let shape = RowFormat::new(dialect, header_line, &names, source.format.has_joined_rows);
        Ok(TextReader {
            names,
            file,
            input: Box::new(Cursor::new(start).chain(input)),
            shape: Arc::new(shape),
            pending: Vec::new(),
            next_line: above as u64 + 1,
        })
    }

    pub fn form(&self) -> TextForm {
        let CsvDialect { separator, has_quotes, .. } = self.shape.dialect;
        TextForm { separator, has_quotes, lines_above: self.next_line - 1 }
    }

    pub fn next(&mut self, used: Option<TextBlock>) -> Checked<Option<TextBlock>> {
        let dialect = self.shape.dialect;
        let (mut buffer, cell_starts) =
            used.map(|block| (block.buffer, block.cell_starts)).unwrap_or_default();
        let mut filled = self.pending.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.pending);
        let (length, summary) = loop {
            let wanted = filled + BLOCK.max(filled);
            buffer.resize(buffer.len().max(wanted + 1), 0);
            filled += self.fill(&mut buffer[filled..wanted])?;
            filled -= usize::from(filled < wanted && buffer[..filled].ends_with(&[CONTROL_Z]));
            if filled == 0 {
                return Ok(None);
            } else if filled < wanted {
                buffer[filled] = dialect.newline;
                filled += usize::from(buffer[filled - 1] != dialect.newline);
                break (filled, delimiters::count(dialect, &buffer[..filled]));
            }
            match whole_records(dialect, &buffer[..filled]) {
                (0, _) if filled > LONGEST_ROW => {
                    let limit = LONGEST_ROW >> 20;
                    let message = format!("this row is longer than the limit of {limit} MiB");
                    return Err(
                        Diagnostic::error(message).in_file(&self.file.name, Some(self.next_line))
                    );
                }
                (0, _) => {}
                whole => break whole,
            }
        };
        self.pending.clear();
        self.pending.extend_from_slice(&buffer[length..filled]);
        let first_line = self.next_line;
        self.next_line += summary.lines as u64;
        let shape = self.shape.clone();
        Ok(Some(TextBlock { buffer, length, first_line, summary, shape, cell_starts }))
    }

    /// Gives fewer bytes than fit only at the end of the file.
    fn fill(&mut self, buffer: &mut [u8]) -> Checked<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let read = self.input.read(&mut buffer[filled..]);
            match read.map_err(|error| self.file.unreadable(error))? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}

/// The length of the whole records at the start of `text`, and what they hold.
fn whole_records(dialect: CsvDialect, text: &[u8]) -> (usize, TextSummary) {
    let lines = &text[..memrchr(dialect.newline, text).map_or(0, |last| last + 1)];
    let summary = delimiters::count(dialect, lines);
    if !summary.has_quotes || lines.len() <= LONGEST_CELL && delimiters::is_plain(dialect, lines) {
        return (lines.len(), summary);
    }
    let length = dialect.whole_records(text);
    (length, delimiters::count(dialect, &text[..length]))
}
