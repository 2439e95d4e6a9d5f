//! Counts the people who have each item, and those whose first of one comes before their first of another.

use crate::base::members::{MemberCounter, Members};
use crate::frame::{Frame, Items};

/// The people who have each of some items.
pub(super) fn members_with(frame: &Frame, items: &Items, nodes: &[usize]) -> Vec<Members> {
    let node_of = places(items, nodes);
    let mut counters = vec![(MemberCounter::default(), None); nodes.len()];
    for row in frame.rows_by_person() {
        let person = frame.person[row];
        for node in items.of(row).iter().filter_map(|(_, item)| node_of[*item as usize]) {
            let (counter, latest) = &mut counters[node];
            if latest.replace(person) != Some(person) {
                counter.add(person);
            }
        }
    }
    counters.into_iter().map(|(counter, _)| counter.finish()).collect()
}

/// The people with each transition among `nodes`, at `from * nodes.len() + to`.
pub(super) fn count(frame: &Frame, items: &Items, nodes: &[usize]) -> Vec<u32> {
    let mut people = vec![0; nodes.len() * nodes.len()];
    visit(frame, items, nodes, |_, transition| people[transition] += 1);
    people
}

/// The people with each of some transitions, given as positions among `nodes`.
pub(super) fn members(
    frame: &Frame,
    items: &Items,
    nodes: &[usize],
    edges: &[[usize; 2]],
) -> Vec<Members> {
    let mut edge_of = vec![u32::MAX; nodes.len() * nodes.len()];
    edges.iter().zip(0..).for_each(|([from, to], edge)| edge_of[from * nodes.len() + to] = edge);
    let mut counters = vec![MemberCounter::default(); edges.len()];
    visit(frame, items, nodes, |person, transition| {
        if let Some(counter) = counters.get_mut(edge_of[transition] as usize) {
            counter.add(person);
        }
    });
    counters.into_iter().map(MemberCounter::finish).collect()
}

fn places(items: &Items, nodes: &[usize]) -> Vec<Option<usize>> {
    let mut node_of = vec![None; items.items.len()];
    nodes.iter().enumerate().for_each(|(node, item)| node_of[*item] = Some(node));
    node_of
}

/// Hands over each person with each of their transitions. Two onsets on one day are none either way.
fn visit(frame: &Frame, items: &Items, nodes: &[usize], mut take: impl FnMut(u32, usize)) {
    let node_of = places(items, nodes);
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
        transitions.drain(..).for_each(|transition| take(frame.person[rows[0]], transition));
    }
}
