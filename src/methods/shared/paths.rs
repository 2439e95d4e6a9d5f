//! Each entry's path: the items that it gains, day by day.

use std::mem::replace;

use rayon::prelude::*;

use crate::base::day::Day;
use crate::frame::Items;

/// First onsets, by day and then by item.
pub struct Path(pub Vec<(Day, u32)>);

impl Path {
    /// One for each row.
    pub fn all(items: &Items) -> Vec<Path> {
        let rows = (0..items.offsets.len() - 1).into_par_iter().with_min_len(1 << 10);
        let unseen = vec![usize::MAX; items.items.len()];
        rows.map_with(unseen, |latest_row, row| Path::of_row(items, row, latest_row)).collect()
    }

    /// `latest_row` tells where each item was last seen, so it needs no clearing between rows.
    pub fn of_row(items: &Items, row: usize, latest_row: &mut [usize]) -> Path {
        let dated = items.of(row).iter().filter_map(|(day, item)| Some(((*day)?, *item)));
        let onsets = dated.filter(|(_, item)| replace(&mut latest_row[*item as usize], row) != row);
        Path(onsets.collect())
    }

    /// The items that begin on each day.
    pub fn steps(&self) -> impl Iterator<Item = Vec<u32>> {
        let days = self.0.chunk_by(|one, other| one.0 == other.0);
        days.map(|same| same.iter().map(|(_, item)| *item).collect())
    }

    /// Gives items new numbers, and drops those without one.
    pub fn renumber(&mut self, numbers: &[Option<u32>]) {
        self.0.retain_mut(|(_, item)| {
            numbers[*item as usize].inspect(|number| *item = *number).is_some()
        });
    }
}
