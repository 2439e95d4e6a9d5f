//! Delimited text, read in blocks of whole records.

use std::io::{Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr_iter;

use super::described::TextForm;
use super::file::DataFile;
use super::grid::{Grid, Shape};
use super::header::{self, Binding, LINES_ABOVE_HEADER};
use super::records::{Dialect, LONGEST_CELL, Visitor};
use super::{Sink, Stop, Worker, share_out, unshared};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::cell::{Cell, Fault};
use crate::data::mapping::Source;

/// Small enough to stay in a core's cache between reading and splitting.
const BLOCK: usize = 128 << 10;
/// The header and the dialect are found in so many bytes.
const START: u64 = 1 << 20;
const LONGEST_ROW: usize = 4 * LONGEST_CELL;
const SEPARATORS: [u8; 5] = *b",;\t|$";

pub(super) struct Reader<'a> {
    blocks: Blocks<'a>,
    shape: Shape,
    pub names: Vec<String>,
    pub binding: Binding,
}

struct Blocks<'a> {
    file: &'a DataFile,
    input: Box<dyn Read + Send + 'a>,
    dialect: Dialect,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    next_line: u64,
}

struct Block {
    /// Keeps its full length from one use to the next, so that it is never zeroed again.
    buffer: Vec<u8>,
    length: usize,
    first_line: u64,
    lines: usize,
}

impl<'a> Reader<'a> {
    pub fn open(
        file: &'a DataFile,
        source: &Source,
        progress: &'a dyn Progress,
    ) -> Result<Self, Diagnostic> {
        let mut input = DecodeReaderBytesBuilder::new()
            .encoding(source.format.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file.open(progress)?);
        let mut start = Vec::new();
        (&mut input).take(START).read_to_end(&mut start).map_err(|error| file.unreadable(error))?;

        let count = |byte: u8| memchr_iter(byte, &start).count();
        let newline = if count(b'\r') > 2 * count(b'\n') { b'\r' } else { b'\n' };
        let lines: Vec<&[u8]> =
            start.split(|byte| *byte == newline).take(LINES_ABOVE_HEADER + 1).collect();
        let dialects = SEPARATORS.map(|separator| Dialect {
            separator,
            newline,
            has_quotes: !source.format.lacks_quotes,
        });
        // The lines above the first row, of which the last is the header if the file has one.
        let (above, dialect, names) = match &source.header {
            Some(names) => (0, commonest_shape(&lines, dialects).0, names.clone()),
            None => {
                let (position, dialect, names) = likeliest_header(&lines, dialects, source);
                (position + 1, dialect, names)
            }
        };
        let may_group_with_points = dialect.separator != b',';
        let binding = Binding { may_group_with_points, ..header::bind(&names, source, file)? };

        let header_line = lines[..above].last().map_or(Vec::new(), |line| line.to_vec());
        let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let body: usize = lines[..above].iter().map(|line| line.len() + 1).sum();
        start.drain(..body.min(start.len()));
        let (input, pending) = (Cursor::new(start).chain(input), Vec::new());
        let blocks =
            Blocks { file, input: Box::new(input), dialect, pending, next_line: above as u64 + 1 };
        Ok(Reader { blocks, shape: Shape { dialect, header_line, width }, names, binding })
    }

    pub fn form(&self) -> TextForm {
        let Dialect { separator, has_quotes, .. } = self.shape.dialect;
        TextForm { separator, has_quotes, lines_above: self.blocks.next_line - 1 }
    }

    pub fn read(mut self, sink: &Sink, workers: &mut [impl Worker]) -> Result<(), Stop> {
        let shape = &self.shape;
        share_out(
            workers,
            |used: Option<Block>| {
                Ok(self.blocks.next(used.map(|block| block.buffer).unwrap_or_default())?)
            },
            |block, worker| {
                let text = &block.buffer[..block.length];
                if let Some(grid) = Grid::new(text, (block.first_line, block.lines), shape, sink) {
                    return worker.grid(&grid);
                }
                let mut cells = unshared();
                cells.resize(sink.binding.names.len(), Cell::Missing);
                let (slots, line) = (sink.binding.slots.as_slice(), block.first_line);
                let mut rows =
                    Rows { sink, worker, slots, shape, cells, count: 0, is_too_wide: false, line };
                shape.dialect.split(text, &mut rows)
            },
        )
    }
}

/// The dialect that splits most lines into the same number of cells, and that number.
fn commonest_shape(lines: &[&[u8]], dialects: [Dialect; 5]) -> (Dialect, usize) {
    let mut best = ((0, 1), dialects[0]);
    for dialect in dialects {
        let mut widths = Vec::from_iter(lines.iter().map(|line| dialect.names(line).len()));
        widths.retain(|width| *width > 1);
        widths.sort_unstable();
        let shapes = widths.chunk_by(usize::eq).map(|same| (same.len(), same[0]));
        best = shapes.max().filter(|shape| *shape > best.0).map_or(best, |shape| (shape, dialect));
    }
    (best.1, best.0.1)
}

/// The first line that holds all the required columns, or else the one that comes nearest.
fn likeliest_header(
    lines: &[&[u8]],
    dialects: [Dialect; 5],
    source: &Source,
) -> (usize, Dialect, Vec<String>) {
    let required = header::required(source);
    if required.is_empty() {
        let (dialect, width) = commonest_shape(lines, dialects);
        let named =
            |line: &&[u8]| dialect.names(line).iter().filter(|name| !name.is_empty()).count();
        let position = lines.iter().position(|line| 2 * named(line) > width).unwrap_or(0);
        return (position, dialect, dialect.names(lines[position]));
    }
    let held =
        |names: &[String]| required.iter().filter(|column| header::holds(names, column)).count();
    let mut best = (0, dialects[0], Vec::new());
    for (position, line) in
        lines.iter().enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
    {
        for dialect in dialects {
            let names = dialect.names(line);
            let is_wider = names.len() > best.2.len() && (position == best.0 || best.2.is_empty());
            if (held(&names), is_wider) > (held(&best.2), false) {
                best = (position, dialect, names);
            }
        }
        if held(&best.2) == required.len() {
            break;
        }
    }
    best
}

impl Blocks<'_> {
    fn next(&mut self, mut buffer: Vec<u8>) -> Result<Option<Block>, Diagnostic> {
        let mut filled = self.pending.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.pending);
        let length = loop {
            let wanted = filled + BLOCK.max(filled);
            buffer.resize(buffer.len().max(wanted + 1), 0);
            filled += self.fill(&mut buffer[filled..wanted])?;
            if filled == 0 {
                return Ok(None);
            } else if filled < wanted {
                buffer[filled] = self.dialect.newline;
                filled += usize::from(buffer[filled - 1] != self.dialect.newline);
                break filled;
            }
            match self.dialect.whole_records(&buffer[..filled]) {
                0 if filled > LONGEST_ROW => {
                    let error = Diagnostic::error(format!(
                        "this row is longer than the limit of {} MiB",
                        LONGEST_ROW >> 20
                    ));
                    return Err(error.in_file(&self.file.name, Some(self.next_line)));
                }
                0 => {}
                length => break length,
            }
        };
        self.pending.clear();
        self.pending.extend_from_slice(&buffer[length..filled]);
        let lines = memchr_iter(self.dialect.newline, &buffer[..length]).count();
        let first_line = self.next_line;
        self.next_line += lines as u64;
        Ok(Some(Block { buffer, length, first_line, lines }))
    }

    /// Gives fewer bytes than fit only at the end of the file.
    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, Diagnostic> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self
                .input
                .read(&mut buffer[filled..])
                .map_err(|error| self.file.unreadable(error))?
            {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}

/// Puts each wanted cell in its slot, and hands whole rows on.
struct Rows<'a, W> {
    sink: &'a Sink<'a>,
    worker: &'a mut W,
    slots: &'a [Option<usize>],
    shape: &'a Shape,
    cells: Vec<Cell<'a>>,
    count: usize,
    is_too_wide: bool,
    line: u64,
}

impl<'a, W: Worker> Visitor<'a> for Rows<'a, W> {
    type Stop = Stop;

    #[inline(always)]
    fn cell(&mut self, cell: Cell<'a>) {
        match self.slots.get(self.count) {
            Some(Some(slot)) => self.cells[*slot] = cell,
            Some(None) => {}
            None => {
                self.is_too_wide |=
                    !matches!(cell, Cell::Text(bytes) if bytes.trim_ascii().is_empty())
            }
        }
        self.count += 1;
    }

    #[inline(always)]
    fn end(&mut self, record: &'a [u8], lines: u64, is_broken: bool) -> Result<(), Stop> {
        let (line, is_too_short) = (self.line, self.count < self.shape.width);
        let is_too_wide = std::mem::take(&mut self.is_too_wide);
        (self.line, self.count) = (line + lines, 0);
        let fault = if is_broken {
            Fault::bad(
                None,
                "a quote on this line is not closed",
                "close it, and double any quote inside a quoted cell",
            )
        } else if self.shape.is_no_row(record) {
            return Ok(());
        } else if is_too_wide {
            Fault::bad(
                None,
                "this row has more cells than the header",
                "put quotes around a cell that holds the separator",
            )
        } else if is_too_short {
            Fault::bad(
                None,
                "this row has fewer cells than the header",
                "check that the file was not cut short, and has no footer",
            )
        } else {
            return self.sink.deliver(&mut self.cells, line, self.worker);
        };
        self.sink.refuse(&self.sink.row(&[], line), &fault, self.worker)
    }
}
