//! The moral graph, as tables and a figure.

use super::Learnt;
use super::nodes::Nodes;
use crate::results::*;
use crate::stats::bayes::{Structure, members};

/// An order around a circle in which edges are short, by moving one node at a time.
fn around(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let length = |order: &[usize]| {
        let mut places = vec![0; count];
        order.iter().enumerate().for_each(|(place, node)| places[*node] = place);
        edges
            .iter()
            .map(|(one, other)| places[*one].abs_diff(places[*other]))
            .map(|gap| gap.min(count - gap))
            .sum::<usize>()
    };
    let (mut order, mut is_stable) = (Vec::from_iter(0..count), false);
    while !std::mem::replace(&mut is_stable, true) {
        for (from, to) in (0..count * count).map(|at| (at / count, at % count)) {
            let mut tried = order.clone();
            let node = tried.remove(from);
            tried.insert(to, node);
            if length(&tried) < length(&order) {
                (order, is_stable) = (tried, false);
            }
        }
    }
    order
}

pub(super) fn write(
    draft: &mut Draft,
    nodes: &Nodes,
    structure: &Structure,
    replicates: &[Learnt],
) {
    let (blankets, plain, all) = (structure.moral_graph(), &Basis::default(), &nodes.all);
    for (at, node) in all.iter().enumerate() {
        let parents =
            Vec::from_iter(members(structure.parents[at]).map(|parent| all[parent].key.as_str()))
                .join(", ");
        let cells = [
            ("label", draft.text(node.title.as_str(), plain)),
            ("parents", draft.text(parents, plain)),
        ];
        let in_blanket = nodes
            .outcome
            .map(|outcome| ("in_blanket", draft.truth(blankets[outcome] >> at & 1 == 1, plain)));
        draft.row("nodes", &node.key, cells.into_iter().chain(in_blanket));
    }
    let mut edges = Vec::from_iter(
        (0..all.len()).flat_map(|one| members(blankets[one]).map(move |other| (one, other))),
    );
    edges.retain(|(one, other)| all[*one].key < all[*other].key);
    edges.sort_by_key(|(one, other)| (&all[*one].key, &all[*other].key));
    let mut order = around(all.len(), &edges);
    let first = order.iter().position(|node| Some(*node) == nodes.outcome).unwrap_or(0);
    order.rotate_left(first);
    let place = |node: usize| order.iter().position(|own| *own == node).unwrap_or_default();
    let others = Vec::from_iter(replicates.iter().map(|own| own.structure.moral_graph()));
    let mut drawn = Vec::new();
    for (one, other) in edges {
        let support = others.iter().filter(|own| own[one] >> other & 1 == 1).count() as f64
            / others.len() as f64;
        let cells = [
            ("label", draft.text(format!("{} - {}", all[one].title, all[other].title), plain)),
            ("support", draft.number(support, Format::Decimals(2), plain)),
        ];
        draft.row("edges", format!("{} - {}", all[one].key, all[other].key), cells);
        drawn.push((place(one), place(other), Some(cells[1].1)));
    }
    let of_outcome = nodes.outcome.map_or("", |_| " The outcome is filled, and its Markov blanket is ringed in red: given those, the others tell nothing more of it.");
    let of_support = if others.is_empty() {
        ""
    } else {
        " A line is the thicker the more resamples have it, and dashed if under half do."
    };
    let caption = format!(
        "The moral graph. A line means dependence, and neither cause nor order in time.{of_outcome}{of_support}"
    );
    let ring = Ring {
        nodes: order.iter().map(|node| (all[*node].title.clone(), None)).collect(),
        edges: drawn,
        marked: nodes.outcome.map(place),
    };
    draft.show(Figure { name: "graph", caption: caption.into(), chart: Chart::Ring(ring) });
}
