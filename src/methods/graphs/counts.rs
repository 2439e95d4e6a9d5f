//! The published counts of nodes and edges. A node less an edge is also a count of people.

use std::collections::BTreeMap;

use super::flows::Told;
use crate::base::count::Count;
use crate::results::{CountId, Draft, Keep, Policy};

pub(super) struct Counts<'a> {
    /// The people of each node.
    nodes: Vec<(u64, CountId)>,
    /// The people of each transition, at `from * nodes.len() + to`.
    transitions: &'a [u32],
    /// With one entry a person, no one is in both an edge and its reverse.
    are_directions_exclusive: bool,
    edges: BTreeMap<(usize, usize), CountId>,
}

impl<'a> Counts<'a> {
    pub fn new(
        draft: &mut Draft,
        n: CountId,
        everyone: Count,
        nodes: impl Iterator<Item = u64>,
        transitions: &'a [u32],
    ) -> Self {
        let has_one_entry_each = everyone.rows == everyone.people;
        let all = match has_one_entry_each {
            true => n,
            false => draft.count_kept(Count::of_people(everyone.people), Keep::Headline),
        };
        let node = |people: u64| {
            let count =
                draft.partition(all, [people, everyone.people - people].map(Count::of_people))[0];
            (people, draft.keep(count, Keep::Headline))
        };
        let (nodes, edges) = (nodes.map(node).collect(), BTreeMap::new());
        Counts { nodes, transitions, are_directions_exclusive: has_one_entry_each, edges }
    }

    pub fn node(&self, node: usize) -> CountId {
        self.nodes[node].1
    }

    pub fn people(&self, from: usize, to: usize) -> u64 {
        self.transitions[from * self.nodes.len() + to].into()
    }

    /// One id for an edge wherever it is shown, so that it is masked everywhere or nowhere.
    pub fn edge(&mut self, draft: &mut Draft, from: usize, to: usize) -> CountId {
        if let Some(known) = self.edges.get(&(from, to)) {
            return *known;
        }
        let people = self.people(from, to);
        let edge = draft.count_kept(Count::of_people(people), Keep::Margin);
        let reverse = self.edges.get(&(to, from)).filter(|_| self.are_directions_exclusive);
        for (of_node, node) in [self.nodes[from], self.nodes[to]] {
            let rest = draft.count(Count::of_people(of_node - people));
            draft.sum(node, [edge, rest]);
            if let Some(reverse) = reverse {
                let neither =
                    draft.count(Count::of_people(of_node - people - self.people(to, from)));
                draft.sum(node, [edge, *reverse, neither]);
            }
        }
        self.edges.insert((from, to), edge);
        edge
    }

    /// `items` has each node's item. With several entries a person, these counts are of other things
    /// than a Sankey diagram's.
    pub fn told(&self, items: &[usize], policy: Policy) -> Told {
        let (mut told, item) = (Told::default(), |node: usize| items[node] as u32);
        if self.are_directions_exclusive {
            told.counts
                .extend(self.nodes.iter().enumerate().map(|(at, node)| (vec![item(at)], node.1)));
            for ((from, to), count) in &self.edges {
                told.counts.insert(vec![item(*from), item(*to)], *count);
                told.delicate.extend(
                    [item(*from), item(*to)]
                        .into_iter()
                        .filter(|_| self.leaves_few(*from, *to, policy)),
                );
            }
        }
        told
    }

    /// Whether the edge, alone or with its reverse, leaves few people of either node.
    pub fn leaves_few(&self, from: usize, to: usize, policy: Policy) -> bool {
        let (people, reverse) = (self.people(from, to), self.people(to, from));
        let is_reverse_known = self.are_directions_exclusive && reverse >= policy.min_cell;
        [from, to].map(|node| self.nodes[node].0 - people).into_iter().any(|rest| {
            policy.is_small(rest) || (is_reverse_known && policy.is_small(rest - reverse))
        })
    }
}
