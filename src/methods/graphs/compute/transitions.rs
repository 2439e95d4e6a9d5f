//! Counts the people whose first of one item comes before their first of another.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::count::Count;
use crate::base::members::{MemberCounter, Members};
use crate::frame::{Frame, Items};
use crate::methods::shared::input::Input;
use crate::methods::shared::items::{CommonItems, inverse};
use crate::methods::shared::paths::Path;

/// Its first node and its later one.
pub type Edge = [usize; 2];

pub struct Transitions<'a> {
    pub nodes: &'a CommonItems<'a>,
    /// At `from * nodes + to`.
    people: Vec<u32>,
}

impl<'a> Transitions<'a> {
    pub fn count(frame: &Frame, nodes: &'a CommonItems) -> Self {
        let mut people = vec![0; nodes.items.len() * nodes.items.len()];
        visit(frame, nodes.all, &nodes.positions, |_, transition| people[transition] += 1);
        Transitions { nodes, people }
    }

    pub fn people(&self, [from, to]: Edge) -> u64 {
        self.people[from * self.nodes.items.len() + to].into()
    }

    pub fn node_members(&self, input: &Input, nodes: BTreeSet<usize>) -> BTreeMap<usize, Members> {
        let Input { frame, policy, .. } = input;
        // Only disclosure control needs to know who is counted, which takes another pass.
        if !policy.is_masking() {
            let people = &self.nodes.people;
            return nodes.into_iter().map(|at| (at, Count::of_people(people[at]).into())).collect();
        }
        let items = self.nodes.all;
        let chosen = Vec::from_iter(nodes.iter().map(|node| self.nodes.positions[*node]));
        let node_of = inverse(&chosen, items.items.len());
        let mut counters = vec![(MemberCounter::default(), None); nodes.len()];
        for row in frame.rows_by_person() {
            let person = frame.person[row];
            for node in items.of(row).iter().filter_map(|(_, item)| node_of[*item as usize]) {
                let (counter, latest) = &mut counters[node as usize];
                if latest.replace(person) != Some(person) {
                    counter.add(person);
                }
            }
        }
        nodes.into_iter().zip(counters.into_iter().map(|(counter, _)| counter.finish())).collect()
    }

    pub fn edge_members(&self, input: &Input, edges: BTreeSet<Edge>) -> BTreeMap<Edge, Members> {
        if !input.policy.is_masking() {
            let counts = edges.iter().map(|edge| Count::of_people(self.people(*edge)).into());
            return edges.iter().copied().zip(counts).collect();
        }
        let ends = BTreeSet::from_iter(edges.iter().flatten());
        let ends = Vec::from_iter(ends.into_iter().map(|node| self.nodes.positions[*node]));
        let mut edge_of = vec![u32::MAX; ends.len() * ends.len()];
        for (edge, number) in edges.iter().zip(0..) {
            let items = edge.map(|node| self.nodes.positions[node]);
            let [from, to] = items.map(|item| ends.partition_point(|end| *end < item));
            edge_of[from * ends.len() + to] = number;
        }
        let mut counters = vec![MemberCounter::default(); edges.len()];
        visit(input.frame, self.nodes.all, &ends, |person, transition| {
            if let Some(counter) = counters.get_mut(edge_of[transition] as usize) {
                counter.add(person);
            }
        });
        edges.into_iter().zip(counters.into_iter().map(MemberCounter::finish)).collect()
    }
}

/// Hands over each person with each of their transitions among some items, as
/// `from * nodes.len() + to`. Two onsets on one day are none either way.
fn visit(frame: &Frame, items: &Items, nodes: &[usize], mut take: impl FnMut(u32, usize)) {
    let node_of = inverse(nodes, items.items.len());
    let mut latest_row = vec![usize::MAX; items.items.len()];
    let mut transitions = Vec::new();
    let order = frame.rows_by_person();
    for rows in order.chunk_by(|one, other| frame.person[*one] == frame.person[*other]) {
        for row in rows {
            let mut path = Path::of_row(items, *row, &mut latest_row);
            path.renumber(&node_of);
            let Path(onsets) = path;
            for (day, from) in &onsets {
                let later = &onsets[onsets.partition_point(|(other, _)| other <= day)..];
                let start = *from as usize * nodes.len();
                transitions.extend(later.iter().map(|(_, to)| start + *to as usize));
            }
            // A person counts once, however many of their entries have the transition.
            if rows.len() > 1 {
                transitions.sort_unstable();
                transitions.dedup();
            }
        }
        transitions.drain(..).for_each(|transition| take(frame.person[rows[0]], transition));
    }
}
