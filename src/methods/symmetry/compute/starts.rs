//! Each person's first record of each item, by person and by item.

use rayon::prelude::*;

use crate::base::day::Day;
use crate::frame::{Frame, Items};

const ROWS_AT_ONCE: usize = 1 << 14;

/// An item and its day.
type ItemStart = (u32, i32);

pub(super) struct ItemStarts {
    /// For each run of rows: where each row's starts begin and the last one's end, and those starts.
    runs: Vec<(Vec<usize>, Vec<ItemStart>)>,
    /// For each item, the rows that start it, in order, with the days.
    pub of_item: Vec<Vec<(u32, i32)>>,
}

impl ItemStarts {
    /// A first record on or before index, or one without a date, is of earlier use and starts nothing.
    pub fn new(frame: &Frame, items: &Items) -> ItemStarts {
        let first_rows = Vec::from_iter((0..frame.rows()).step_by(ROWS_AT_ONCE));
        let runs = first_rows.into_par_iter().map(|first| {
            let mut latest_rows = vec![usize::MAX; items.items.len()];
            let mut offsets = vec![0];
            let mut starts = Vec::new();
            for row in first..frame.rows().min(first + ROWS_AT_ONCE) {
                for (day, item) in items.of(row) {
                    let is_first = std::mem::replace(&mut latest_rows[*item as usize], row) != row;
                    if is_first && *day > frame.index[row] {
                        starts.extend(day.map(|day| (*item, Day::number(day))));
                    }
                }
                offsets.push(starts.len());
            }
            (offsets, starts)
        });
        let mut starts = ItemStarts { runs: runs.collect(), of_item: Vec::new() };
        let mut of_item = vec![Vec::new(); items.items.len()];
        for row in 0..frame.rows() as u32 {
            for (item, day) in starts.of_row(row) {
                of_item[*item as usize].push((row, *day));
            }
        }
        starts.of_item = of_item;
        starts
    }

    pub fn of_row(&self, row: u32) -> &[ItemStart] {
        let (offsets, starts) = &self.runs[row as usize / ROWS_AT_ONCE];
        let at = row as usize % ROWS_AT_ONCE;
        &starts[offsets[at]..offsets[at + 1]]
    }
}

/// The rows that have both starts, in order, each with the days from the first list's to the second's.
pub(super) fn gaps(drug: &[(u32, i32)], marker: &[(u32, i32)]) -> Vec<(u32, i32)> {
    if drug.len() > marker.len() {
        return gaps(marker, drug).into_iter().map(|(row, gap)| (row, -gap)).collect();
    }
    Vec::from_iter(drug.iter().filter_map(|(row, day)| {
        let at = marker.binary_search_by_key(row, |(row, _)| *row).ok()?;
        Some((*row, marker[at].1 - day))
    }))
}
