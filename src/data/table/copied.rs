//! Rows whose cells have been copied out of their file, one after another.

use super::cells::ColumnCells;
use super::columns::Columns;
use super::header::Binding;
use super::values::ValueArray;
use crate::data::cell::{Fault, RawCell};

pub(super) struct CopiedCells {
    /// The positions in the file of the columns that the mapping names, in order.
    pub wanted: Vec<usize>,
    columns: Vec<ValueArray>,
    lines: Vec<u64>,
    broken: Vec<(u32, Fault)>,
}

impl CopiedCells {
    pub fn new(binding: &Binding) -> CopiedCells {
        let wanted = binding.columns();
        let columns = wanted.iter().map(|_| ValueArray::default()).collect();
        CopiedCells { wanted, columns, lines: Vec::new(), broken: Vec::new() }
    }

    /// Adds a cell to the next row, in the wanted column at this position.
    #[inline(always)]
    pub fn push(&mut self, position: usize, cell: RawCell) {
        self.columns[position].push(cell);
    }

    #[inline]
    pub fn end_row(&mut self, line: u64) {
        self.lines.push(line);
    }

    pub fn push_broken(&mut self, line: u64, fault: Fault) {
        self.broken.push((self.lines.len() as u32, fault));
        self.columns.iter_mut().for_each(|column| column.push(RawCell::Missing));
        self.end_row(line);
    }

    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(ValueArray::clear);
        self.lines.clear();
        self.broken.clear();
    }
}

impl Columns for CopiedCells {
    fn rows(&self) -> usize {
        self.lines.len()
    }

    fn cells<'a: 'r, 'r>(&'a self, column: usize, rows: &'r [u32]) -> ColumnCells<'a, 'r> {
        ColumnCells::of_values(&self.columns[self.wanted.partition_point(|at| *at < column)], rows)
    }

    fn line(&self, row: u32) -> u64 {
        self.lines[row as usize]
    }

    fn broken_rows(&self) -> Vec<(u32, Fault)> {
        self.broken.clone()
    }
}
