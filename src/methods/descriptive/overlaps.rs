//! Variables of which one merges the levels of another, as `age >= 65` does those of
//! `bands(age, 40, 65)`. The counts of either would give away masked ones of the other.

use super::splits::Split;
use crate::results::{CountId, Draft};

#[derive(Default)]
pub(super) struct Overlaps(Vec<Classes>);

/// Missing is the last class.
struct Classes {
    of_row: Vec<u16>,
    /// For each column, the count of each class.
    counts: Vec<Vec<CountId>>,
}

impl Overlaps {
    pub fn add(
        &mut self,
        draft: &mut Draft,
        splits: &[Split],
        class_of_each_row: impl Iterator<Item = Option<usize>>,
    ) {
        let missing = splits[0].classes.len();
        let counts = splits.iter().map(|split| [&split.classes[..], &[split.missing]].concat());
        let new = Classes {
            of_row: class_of_each_row.map(|class| class.unwrap_or(missing) as u16).collect(),
            counts: counts.collect(),
        };
        if new.of_row.windows(2).all(|pair| pair[0] == pair[1]) {
            return;
        }
        for earlier in &self.0 {
            relate(draft, earlier, &new);
            relate(draft, &new, earlier);
        }
        self.0.push(new);
    }
}

/// Records the sums, if each class of `fine` lies within one of `coarse`.
fn relate(draft: &mut Draft, fine: &Classes, coarse: &Classes) {
    let mut within = vec![None; fine.counts[0].len()];
    let mut rows = fine.of_row.iter().zip(&coarse.of_row);
    if !rows.all(|(own, other)| within[usize::from(*own)].get_or_insert(*other) == other) {
        return;
    }
    for (parts, totals) in fine.counts.iter().zip(&coarse.counts) {
        for (total, class) in totals.iter().zip(0..) {
            let own = parts.iter().zip(&within).filter(|(_, within)| **within == Some(class));
            draft.sum(*total, own.map(|(part, _)| *part));
        }
    }
}
