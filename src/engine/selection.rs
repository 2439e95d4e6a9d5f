//! Narrows each row's events to some runs of them.

use std::ops::Range;

use super::event_sets::{EventSets, SetEvent};

/// A row with more runs than this is copied, whatever is asked.
const MOST_RUNS: usize = 4;

pub(super) struct Selection {
    /// The buffer, without rows.
    source: EventSets,
    row: usize,
    /// Where the row's events start in the buffer.
    offset: usize,
    /// For each row.
    last_runs: Vec<Range<usize>>,
    /// Of all rows so far that keep several runs, each with its row.
    earlier_runs: Vec<(usize, Range<usize>)>,
    /// The rows that keep the same runs as the row before them.
    repeating: Vec<usize>,
}

impl EventSets {
    /// Keeps of each row's events those that `choose` hands to [`Selection::keep`]. A row with the
    /// events of the one before it keeps the same, if all else that `choose` reads `is_as_before`.
    pub fn select(
        &self,
        is_as_before: impl Fn(usize) -> bool,
        mut choose: impl FnMut(usize, &[SetEvent], &mut Selection),
    ) -> Selection {
        let mut selection = Selection {
            source: self.with_ranges(Vec::new()),
            row: 0,
            offset: 0,
            last_runs: vec![0..0; self.rows()],
            earlier_runs: Vec::new(),
            repeating: Vec::new(),
        };
        for row in self.filled_rows() {
            let row = row as usize;
            if row > 0 && self.repeats(row) && is_as_before(row) {
                selection.last_runs[row] = selection.last_runs[row - 1].clone();
                selection.repeating.push(row);
            } else {
                selection.row = row;
                selection.offset = self.ranges[row].start;
                choose(row, self.of(row), &mut selection);
            }
        }
        selection
    }
}

impl Selection {
    /// Where each row keeps one run of events, the buffer is shared.
    pub fn joined(self) -> EventSets {
        let Selection { source, last_runs, earlier_runs, repeating, .. } = self;
        if earlier_runs.is_empty() {
            return source.with_ranges(last_runs);
        }
        let mut earlier_runs = earlier_runs.into_iter().peekable();
        let mut repeats = vec![false; last_runs.len()];
        repeating.into_iter().for_each(|row| repeats[row] = true);
        EventSets::build_unless(
            last_runs.len(),
            |row| repeats[row],
            |row, out| {
                while let Some((_, run)) = earlier_runs.next_if(|(owner, _)| *owner == row) {
                    out.extend_from_slice(&source.buffer()[run]);
                }
                out.extend_from_slice(&source.buffer()[last_runs[row].clone()]);
            },
        )
    }

    /// A part for each run, so that the buffer is shared.
    pub fn into_parts(self) -> Vec<EventSets> {
        let of_rows = self.earlier_runs.chunk_by(|one, other| one.0 == other.0);
        let earlier = of_rows.clone().map(<[_]>::len).max().unwrap_or(0);
        if earlier >= MOST_RUNS {
            return vec![self.joined()];
        }
        let mut parts = vec![vec![0..0; self.last_runs.len()]; earlier];
        for runs in of_rows {
            parts.iter_mut().zip(runs).for_each(|(part, (row, run))| part[*row] = run.clone());
        }
        for part in &mut parts {
            self.repeating.iter().for_each(|row| part[*row] = part[row - 1].clone());
        }
        parts.push(self.last_runs);
        parts.into_iter().map(|ranges| self.source.with_ranges(ranges)).collect()
    }

    /// Takes positions among the row's events, in rising order.
    #[inline]
    pub fn keep(&mut self, positions: Range<usize>) {
        let run = self.offset + positions.start..self.offset + positions.end;
        if run.is_empty() {
            return;
        }
        let last = &mut self.last_runs[self.row];
        if last.start == last.end {
            *last = run;
        } else if last.end == run.start {
            last.end = run.end;
        } else {
            self.earlier_runs.push((self.row, std::mem::replace(last, run)));
        }
    }
}
