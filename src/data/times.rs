//! A column of times that takes no memory until it has one.

use crate::base::day::Time;
use crate::base::numbers::gather;

/// Rows past the last that has a time need not be stored.
#[derive(Debug, Clone, Default)]
pub struct Times(Vec<Option<Time>>);

impl Times {
    #[inline]
    pub fn get(&self, row: usize) -> Option<Time> {
        self.0.get(row).copied().flatten()
    }

    /// Whether no row has a time.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn as_slice(&self) -> &[Option<Time>] {
        &self.0
    }

    /// The times of the rows from `first` on, which come after all earlier ones.
    #[inline]
    pub(super) fn extend(
        &mut self,
        first: usize,
        times: impl Iterator<Item = Option<Time>> + Clone,
    ) {
        if times.clone().any(|time| time.is_some()) {
            self.0.resize(first, None);
            self.0.extend(times);
        }
    }

    /// Joins parts, each with its number of rows. If any row has a time, all rows are stored.
    pub(super) fn join(parts: Vec<(Times, usize)>) -> Times {
        if parts.iter().all(|(part, _)| part.is_empty()) {
            return Times::default();
        }
        let mut all = Vec::with_capacity(parts.iter().map(|(_, rows)| rows).sum());
        for (part, rows) in parts {
            let end = all.len() + rows;
            all.extend(part.0);
            all.resize(end, None);
        }
        Times(all)
    }

    /// Of times that have been joined.
    pub(super) fn gathered(self, rows: &[u32]) -> Times {
        if self.is_empty() { self } else { Times(gather(&self.0, rows)) }
    }
}
