//! Each person's first record of each item, by person and by item.

use rayon::prelude::*;

use crate::base::day::Day;
use crate::frame::{Frame, Items};

const ROWS_AT_ONCE: usize = 1 << 14;

/// An item and its day.
type ItemStart = (u32, i32);
/// A row and its day.
pub(super) type RowStart = (u32, i32);

pub(super) struct ItemStarts {
    /// For each run of rows: where each row's starts begin and the last one's end, and those by day.
    runs: Vec<(Vec<usize>, Vec<ItemStart>)>,
    /// For each item, the rows that start it, in order, with the days.
    pub of_item: Vec<Vec<RowStart>>,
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
        let mut sizes = vec![0; items.items.len()];
        starts.rows().flatten().for_each(|(item, _)| sizes[*item as usize] += 1);
        let mut of_item = Vec::from_iter(sizes.into_iter().map(Vec::with_capacity));
        for (of_row, row) in starts.rows().zip(0..) {
            of_row.iter().for_each(|(item, day)| of_item[*item as usize].push((row, *day)));
        }
        starts.of_item = of_item;
        starts
    }

    fn rows(&self) -> impl Iterator<Item = &[ItemStart]> {
        self.runs.iter().flat_map(|(offsets, starts)| {
            offsets.array_windows().map(|[start, end]| &starts[*start..*end])
        })
    }

    /// For each of these items and then each of the others, the rows that start the other later, and
    /// within the gap.
    pub fn count_followed_by(&self, others: &ItemStarts, max_gap: i32) -> Vec<u32> {
        let width = others.of_item.len();
        let mut counts = vec![0; self.of_item.len() * width];
        let items_a_thread = self.of_item.len().div_ceil(rayon::current_num_threads());
        let parts = counts.par_chunks_mut((items_a_thread * width).max(1)).enumerate();
        parts.for_each(|(part, counts)| {
            let items = part * items_a_thread..(part + 1) * items_a_thread;
            for (starts, mut later) in self.rows().zip(others.rows()) {
                for (item, day) in
                    starts.iter().filter(|(item, _)| items.contains(&(*item as usize)))
                {
                    later = &later[later.iter().take_while(|(_, other)| other <= day).count()..];
                    let counts = &mut counts[(*item as usize - items.start) * width..][..width];
                    let within = later.iter().take_while(|(_, other)| other - day <= max_gap);
                    within.for_each(|(other, _)| counts[*other as usize] += 1);
                }
            }
        });
        counts
    }
}

/// The rows that have both starts, in order, each with the days from the first list's to the second's.
pub(super) fn gaps(drug: &[RowStart], marker: &[RowStart]) -> Vec<(u32, i32)> {
    if drug.len() > marker.len() {
        return gaps(marker, drug).into_iter().map(|(row, gap)| (row, -gap)).collect();
    }
    Vec::from_iter(drug.iter().filter_map(|(row, day)| {
        let at = marker.binary_search_by_key(row, |(row, _)| *row).ok()?;
        Some((*row, marker[at].1 - day))
    }))
}
