//! Counts the people who have each item, and those whose first of one comes before their first of another.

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

/// The people with each transition among `nodes`, at `from * nodes.len() + to`.
/// Two onsets on one day are no transition either way.
pub(super) fn count(frame: &Frame, items: &Items, nodes: &[usize]) -> Vec<u32> {
    let mut node_of = vec![None; items.items.len()];
    nodes.iter().enumerate().for_each(|(node, item)| node_of[*item] = Some(node));
    let mut people = vec![0; nodes.len() * nodes.len()];
    let mut seen_in_row = vec![usize::MAX; nodes.len()];
    let mut transitions = Vec::new();
    for rows in
        frame.rows_by_person().chunk_by(|one, other| frame.person[*one] == frame.person[*other])
    {
        for row in rows {
            let dated = items
                .of(*row)
                .iter()
                .filter_map(|(day, item)| Some(((*day)?, node_of[*item as usize]?)));
            let onsets: Vec<_> = dated
                .filter(|(_, node)| std::mem::replace(&mut seen_in_row[*node], *row) != *row)
                .collect();
            for (day, from) in &onsets {
                let later = &onsets[onsets.partition_point(|(other, _)| other <= day)..];
                transitions.extend(later.iter().map(|(_, to)| from * nodes.len() + to));
            }
            if rows.len() > 1 {
                transitions.sort_unstable();
                transitions.dedup();
            }
        }
        transitions.drain(..).for_each(|transition| people[transition] += 1);
    }
    people
}
