//! A block of text in which every line is a row of the same width, so that any cell is at hand.

use super::marks::{cell_starts, unquoted};
use super::records::{Dialect, LONGEST_CELL};
use super::{Sink, Stop, Worker, unshared};
use crate::data::cell::{Cell, Row};
use crate::data::mapping::Slot;

/// What the rows of a file have in common.
pub(super) struct Shape {
    pub dialect: Dialect,
    pub header_line: Vec<u8>,
    /// The header's cells, up to the last that has a name.
    pub width: usize,
}

impl Shape {
    /// Files that were pasted together repeat their header.
    #[inline(always)]
    pub fn is_no_row(&self, record: &[u8]) -> bool {
        let is_filler = |byte: &u8| {
            matches!(byte, b' ' | b'\t' | b'\r' | b'"') || *byte == self.dialect.separator
        };
        let may_be_header = record.first() == self.header_line.first();
        record.iter().all(is_filler) || may_be_header && record == self.header_line
    }
}

pub(in crate::data) struct Grid<'a> {
    sink: &'a Sink<'a>,
    text: &'a [u8],
    /// Of each cell, and then of the one that would follow.
    starts: Vec<u32>,
    width: usize,
    /// For each slot, its place in a line. The join fills those that have none.
    places: Vec<Option<usize>>,
    has_quotes: bool,
    first_line: u64,
}

impl<'a> Grid<'a> {
    /// `None` for a block with anything irregular in it.
    pub(super) fn new(
        text: &'a [u8],
        (first_line, lines): (u64, usize),
        shape: &Shape,
        sink: &'a Sink<'a>,
    ) -> Option<Self> {
        let slots = &sink.binding.slots;
        let mut starts = Vec::with_capacity(text.len().min(lines * slots.len()) + 16);
        starts.push(0);
        if text.len() > LONGEST_CELL || !cell_starts(shape.dialect, text, &mut starts) {
            return None;
        }
        let width = (starts.len() - 1).checked_div(lines)?;
        let is_row = |row: usize| {
            let (start, end) = (starts[row * width] as usize, starts[(row + 1) * width] as usize);
            text[end - 1] == shape.dialect.newline && !shape.is_no_row(&text[start..end - 1])
        };
        if !(shape.width..=slots.len()).contains(&width) || !(0..lines).all(is_row) {
            return None;
        }
        let place = |slot: Slot| slots[..width].iter().position(|own| *own == Some(slot));
        let places = (0..sink.binding.names.len()).map(place).collect();
        let has_quotes = shape.dialect.has_quotes;
        Some(Grid { sink, text, starts, width, places, has_quotes, first_line })
    }

    pub fn rows(&self) -> usize {
        (self.starts.len() - 1) / self.width
    }

    /// Whether a row has just so many slots, and no join fills any.
    pub fn has_only(&self, slots: usize) -> bool {
        self.sink.joined.is_none() && self.places.len() == slots
    }

    /// Whether the file itself holds the slot.
    pub fn has(&self, slot: Slot) -> bool {
        self.places[slot].is_some()
    }

    #[inline(always)]
    pub fn cell(&self, row: usize, slot: Slot) -> Cell<'a> {
        self.places[slot].map_or(Cell::Missing, |_| Cell::Text(self.cells(slot).of(row)))
    }

    /// Of a slot that the file holds.
    #[inline(always)]
    pub fn cells(&self, slot: Slot) -> Cells<'a, '_> {
        let starts = &self.starts[self.places[slot].unwrap_or(0)..];
        Cells { text: self.text, starts, width: self.width, has_quotes: self.has_quotes }
    }

    /// Room for the cells of one row.
    pub fn blank_cells(&self) -> Vec<Cell<'a>> {
        let mut cells = unshared();
        cells.resize(self.places.len(), Cell::Missing);
        cells
    }

    /// A row in which only this slot may be read.
    #[inline(always)]
    pub fn one_cell<'c>(&self, row: usize, slot: Slot, cells: &'c mut [Cell<'a>]) -> Row<'c> {
        cells[slot] = self.cell(row, slot);
        self.sink.row(cells, self.first_line + row as u64)
    }

    #[inline]
    pub fn deliver(
        &self,
        row: usize,
        cells: &mut [Cell<'a>],
        worker: &mut impl Worker,
    ) -> Result<(), Stop> {
        cells.iter_mut().enumerate().for_each(|(slot, cell)| *cell = self.cell(row, slot));
        self.sink.deliver(cells, self.first_line + row as u64, worker)
    }

    pub fn deliver_all(&self, worker: &mut impl Worker) -> Result<(), Stop> {
        let mut cells = self.blank_cells();
        (0..self.rows()).try_for_each(|row| self.deliver(row, &mut cells, worker))
    }
}

/// One column of a grid.
#[derive(Clone, Copy)]
pub(in crate::data) struct Cells<'a, 'g> {
    text: &'a [u8],
    starts: &'g [u32],
    width: usize,
    has_quotes: bool,
}

impl<'a> Cells<'a, '_> {
    #[inline(always)]
    fn span(self, row: usize) -> (usize, usize) {
        let next = self.starts[row * self.width + 1] as usize;
        (self.starts[row * self.width] as usize, next - 1)
    }

    #[inline(always)]
    pub fn of(self, row: usize) -> &'a [u8] {
        let (start, end) = self.span(row);
        if self.has_quotes { unquoted(&self.text[start..end]) } else { &self.text[start..end] }
    }

    /// The cell as it is written, and then zeros, which pad fixed-width exports too. `None` if it is too long, or too near the end.
    #[inline(always)]
    pub fn words<const N: usize>(self, row: usize) -> Option<[u64; N]> {
        let (start, end) = self.span(row);
        let bytes = self.text.get(start..start + 8 * N)?.as_chunks().0;
        let mask = MASKS.get(MASKS.len() / 2 - (end - start).min(8 * N)..)?[..8 * N].as_chunks().0;
        let word = |at: usize| u64::from_le_bytes(bytes[at]) & u64::from_le_bytes(mask[at]);
        (end - start <= 8 * N).then(|| std::array::from_fn(word))
    }
}

static MASKS: [u8; 64] = {
    let mut bytes = [0; 64];
    bytes.split_at_mut(32).0.copy_from_slice(&[0xFF; 32]);
    bytes
};
