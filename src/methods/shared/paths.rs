//! Each entry's path: the items that it gains, day by day.

use rayon::prelude::*;

use crate::base::day::Day;
use crate::frame::Items;

/// First onsets, by day and then by item.
pub struct Path(Vec<(Day, u32)>);

impl Path {
    /// One for each row.
    pub fn all(items: &Items) -> Vec<Path> {
        let of_row = |latest: &mut Vec<usize>, row: usize| {
            let dated = items.of(row).iter().filter_map(|(day, item)| Some(((*day)?, *item)));
            Path(
                dated
                    .filter(|(_, item)| std::mem::replace(&mut latest[*item as usize], row) != row)
                    .collect(),
            )
        };
        let rows = (0..items.offsets.len() - 1).into_par_iter().with_min_len(1 << 10);
        rows.map_init(|| vec![usize::MAX; items.items.len()], of_row).collect()
    }

    /// The items that begin on each day.
    pub fn steps(&self) -> impl Iterator<Item = Vec<u32>> {
        self.0
            .chunk_by(|one, other| one.0 == other.0)
            .map(|same| same.iter().map(|(_, item)| *item).collect())
    }

    /// Gives items new numbers, and drops those without one.
    pub fn renumber(&mut self, numbers: &[Option<u32>]) {
        self.0.retain_mut(|(_, item)| {
            numbers[*item as usize].inspect(|number| *item = *number).is_some()
        });
    }
}
