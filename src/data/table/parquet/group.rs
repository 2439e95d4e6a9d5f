//! A row group, a batch of rows at a time, for reading by column or by row.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::column::Column;
use super::guarded;
use crate::data::cell::{Cell, Row};
use crate::data::mapping::Slot;
use crate::data::table::{Sink, Stop, Worker, unshared};

pub(super) const BATCH: usize = 4096;

pub(in crate::data) struct Group<'a> {
    sink: &'a Sink<'a>,
    /// For each slot, unless the join fills it or it is optional and absent.
    columns: Vec<Option<Column>>,
    /// Both count the rows of the file.
    batch: Range<u64>,
    end: u64,
}

impl<'a> Group<'a> {
    pub(super) fn open(
        described: &RowGroupMetaData,
        rows: Range<u64>,
        sink: &'a Sink<'a>,
    ) -> Result<Self, Stop> {
        let columns = guarded(sink.file, || {
            // Each group opens the file itself, because clones of a `File` share one position.
            let file = Arc::new(File::open(&sink.file.path)?);
            let column = |at: usize| {
                let (chunk, rows) = (described.column(at), usize::try_from(described.num_rows())?);
                let pages = SerializedPageReader::new(file.clone(), chunk, rows, None)?;
                Column::open(chunk.column_descr_ptr(), Box::new(pages))
            };
            let of_slot = |slot: Slot| {
                sink.binding.slots.iter().position(|own| *own == Some(slot)).map(column).transpose()
            };
            (0..sink.binding.names.len()).map(of_slot).collect::<ParquetResult<_>>()
        })?;
        Ok(Group { sink, columns, batch: rows.start..rows.start, end: rows.end })
    }

    /// Reads the next batch, and gives its number of rows.
    pub fn advance(&mut self) -> Result<Option<usize>, Stop> {
        let rows = (self.end - self.batch.end).min(BATCH as u64) as usize;
        self.batch = self.batch.end..self.batch.end + rows as u64;
        let mut columns = self.columns.iter_mut().flatten();
        guarded(self.sink.file, || columns.try_for_each(|column| column.read_batch(rows)))?;
        Ok((rows > 0).then_some(rows))
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn is_joined(&self) -> bool {
        self.sink.joined.is_some()
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.columns[slot].is_some()
    }

    /// Of a slot that it has.
    pub fn column(&self, slot: Slot) -> &Column {
        self.columns[slot].as_ref().expect("the caller has checked that the file has it")
    }

    /// Room for the cells of one row.
    pub fn blank_cells(&self) -> Vec<Cell<'_>> {
        let mut cells = unshared();
        cells.resize(self.width(), Cell::Missing);
        cells
    }

    /// A row of the batch in which only this slot may be read.
    #[inline]
    pub fn one_cell<'g: 'c, 'c>(
        &'g self,
        row: usize,
        slot: Slot,
        cells: &'c mut [Cell<'g>],
    ) -> Row<'c> {
        cells[slot] = self.column(slot).cell(row);
        self.sink.row(cells, self.line(row))
    }

    pub fn deliver<'g>(
        &'g self,
        row: usize,
        cells: &mut [Cell<'g>],
        worker: &mut impl Worker,
    ) -> Result<(), Stop> {
        for (cell, column) in cells.iter_mut().zip(&self.columns) {
            *cell = column.as_ref().map_or(Cell::Missing, |column| column.cell(row));
        }
        self.sink.deliver(cells, self.line(row), worker)
    }

    pub fn deliver_all(&mut self, worker: &mut impl Worker) -> Result<(), Stop> {
        while let Some(rows) = self.advance()? {
            let mut cells = self.blank_cells();
            (0..rows).try_for_each(|row| self.deliver(row, &mut cells, worker))?;
        }
        Ok(())
    }

    fn line(&self, row: usize) -> u64 {
        self.batch.start + row as u64 + 1
    }
}
