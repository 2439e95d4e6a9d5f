//! The published counts of nodes and edges, and the sums that hold among them.

use std::collections::{BTreeMap, BTreeSet};

use super::transitions;
use crate::base::count::Count;
use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::flows::Wholes;
use crate::methods::shared::input::Input;
use crate::results::{CountId, Draft, Keep};

/// The items that are nodes, and how many people have each and each transition.
pub(super) struct Sizes<'a> {
    pub items: &'a Items,
    pub nodes: Vec<usize>,
    /// By item.
    pub people: Vec<u64>,
    /// At `from * nodes.len() + to`.
    pub transitions: Vec<u32>,
}

impl Sizes<'_> {
    pub fn of_node(&self, node: usize) -> u64 {
        self.people[self.nodes[node]]
    }

    pub fn of_edge(&self, [from, to]: [usize; 2]) -> u64 {
        self.transitions[from * self.nodes.len() + to].into()
    }

    fn members(
        &self,
        input: &Input,
        nodes: &[usize],
        edges: &[[usize; 2]],
    ) -> (Vec<Members>, Vec<Members>) {
        if !input.policy.is_masking() {
            let bare = |people: u64| Members::from(Count::of_people(people));
            let of_nodes = nodes.iter().map(|node| bare(self.of_node(*node)));
            return (
                of_nodes.collect(),
                edges.iter().map(|edge| bare(self.of_edge(*edge))).collect(),
            );
        }
        let items_of = |nodes: &[usize]| Vec::from_iter(nodes.iter().map(|node| self.nodes[*node]));
        let ends = Vec::from_iter(BTreeSet::from_iter(edges.iter().flatten().copied()));
        let among_ends =
            |edge: &[usize; 2]| edge.map(|node| ends.partition_point(|end| *end < node));
        let edges = Vec::from_iter(edges.iter().map(among_ends));
        rayon::join(
            || transitions::members_with(input.frame, self.items, &items_of(nodes)),
            || transitions::members(input.frame, self.items, &items_of(&ends), &edges),
        )
    }
}

pub(super) struct Counts {
    pub nodes: BTreeMap<usize, CountId>,
    pub edges: BTreeMap<[usize; 2], CountId>,
    /// Empty with several entries a person, since a Sankey diagram counts entries.
    pub wholes: Wholes,
}

impl Counts {
    /// `n` is the count of all entries.
    pub fn new(
        input: &Input,
        draft: &mut Draft,
        n: CountId,
        sizes: &Sizes,
        mut nodes: BTreeSet<usize>,
        edges: BTreeSet<[usize; 2]>,
    ) -> Counts {
        nodes.extend(edges.iter().flatten());
        let (nodes, edges) = (Vec::from_iter(nodes), Vec::from_iter(edges));
        let (of_nodes, of_edges) = sizes.members(input, &nodes, &edges);
        let has_one_entry_each = draft.rows(n) == draft.members(n).people;
        let everyone = match has_one_entry_each {
            true => n,
            false => draft
                .count(Members::from_iter(BTreeSet::from_iter(input.frame.person.iter().copied()))),
        };
        let node_count = |members: Members| {
            let count = draft.part_of(everyone, members);
            draft.keep(count, Keep::Headline)
        };
        let nodes =
            BTreeMap::from_iter(nodes.into_iter().zip(of_nodes.into_iter().map(node_count)));
        let edges = BTreeMap::from_iter(
            edges.into_iter().zip(of_edges.into_iter().map(|members| draft.count(members))),
        );
        for (&[from, to], edge) in &edges {
            // With one entry a person, no one is in both an edge and its reverse.
            let reverse = edges.get(&[to, from]).filter(|_| has_one_entry_each);
            if reverse.is_some() && from > to {
                continue;
            }
            let parts = Vec::from_iter([edge].into_iter().chain(reverse).copied());
            let in_parts: u64 = parts.iter().map(|part| draft.rows(*part)).sum();
            for node in [nodes[&from], nodes[&to]] {
                let rest = draft.count(Count::of_people(draft.rows(node) - in_parts));
                draft.sum(node, parts.iter().copied().chain([rest]));
            }
        }
        let mut wholes = Wholes::new();
        if has_one_entry_each {
            let item = |node: usize| sizes.nodes[node] as u32;
            wholes.extend(nodes.iter().map(|(node, count)| (vec![item(*node)], *count)));
            wholes.extend(edges.iter().map(|(edge, count)| (edge.map(item).into(), *count)));
        }
        Counts { nodes, edges, wholes }
    }
}
