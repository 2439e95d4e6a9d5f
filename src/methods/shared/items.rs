//! Counts of the items in a frame.

use crate::frame::{Frame, Items};

/// For each item, the people who have it.
pub fn people_with(frame: &Frame, items: &Items) -> Vec<u64> {
    let mut people = vec![0; items.items.len()];
    let mut latest = vec![None; items.items.len()];
    for row in frame.rows_by_person() {
        for (_, item) in items.of(row) {
            people[*item as usize] += u64::from(
                latest[*item as usize].replace(frame.person[row]) != Some(frame.person[row]),
            );
        }
    }
    people
}
