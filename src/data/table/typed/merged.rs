//! A sheet's merged cells. The file has the value in the first cell, and it counts for all of them.

use std::cmp::Reverse;

use calamine::{Data, Dimensions};

const MOST_COLUMNS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct MergedCells {
    /// The ranges that start below the last row, with the nearest last.
    waiting: Vec<Dimensions>,
    /// Those that cover the last row, with their values.
    covering: Vec<(Dimensions, Data)>,
    width: usize,
}

impl MergedCells {
    /// Only the first `width` columns are filled.
    pub fn new(mut ranges: Vec<Dimensions>, width: usize) -> MergedCells {
        ranges.sort_by_key(|range| Reverse(range.start));
        MergedCells { waiting: ranges, covering: Vec::new(), width }
    }

    /// For a header of several rows, where a name above several columns is not the name of each.
    pub fn downwards(mut ranges: Vec<Dimensions>) -> MergedCells {
        ranges.iter_mut().for_each(|range| range.end.1 = range.start.1);
        MergedCells::new(ranges, MOST_COLUMNS)
    }

    /// Rows must come in order.
    pub fn fill<'a>(&mut self, line: u32, row: &'a mut Vec<Data>) -> &'a [Data] {
        while let Some(range) = self.waiting.pop_if(|range| range.start.0 <= line) {
            let first = row.get(range.start.1 as usize).filter(|_| range.start.0 == line);
            self.covering.push((range, first.cloned().unwrap_or_default()));
        }
        self.covering.retain(|(range, _)| range.end.0 >= line);
        for (range, value) in &self.covering {
            let end = self.width.min(range.end.1 as usize + 1);
            row.resize(row.len().max(end), Data::Empty);
            row[end.min(range.start.1 as usize)..end].fill(value.clone());
        }
        row
    }
}
