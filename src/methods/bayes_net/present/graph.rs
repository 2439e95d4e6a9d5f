//! The moral graph, as tables and a figure.

use crate::methods::bayes_net::compute::{LearntNetwork, NetworkVariables};
use crate::results::*;
use crate::stats::bits::set_bits;

pub fn present(nodes: &NetworkVariables, network: &LearntNetwork, draft: &mut Draft) {
    let all = &nodes.all;
    let blanket = nodes.outcome.map(|outcome| network.structure.moral_graph()[outcome]);
    for (at, node) in all.iter().enumerate() {
        let parents = set_bits(network.structure.parents[at]).map(|parent| &*all[parent].key);
        let parents = Vec::from_iter(parents).join(", ");
        let cells = [("label", draft.label(&node.title)), ("parents", draft.label(parents))];
        let in_blanket = blanket.map(|set| draft.truth(set >> at & 1 == 1, &Basis::default()));
        let in_blanket = in_blanket.map(|cell| ("in_blanket", cell));
        draft.row("nodes", &node.key, cells.into_iter().chain(in_blanket));
    }
    let mut order = circular_order(all.len(), &network.edges);
    let first = order.iter().position(|node| Some(*node) == nodes.outcome).unwrap_or(0);
    order.rotate_left(first);
    let places = places(&order);
    let mut edges = Vec::new();
    for ([one, other], support) in network.edges.iter().copied() {
        let label = draft.label(format!("{} - {}", all[one].title, all[other].title));
        let support = draft.plain_number(support, Format::Decimals(2));
        let key = format!("{} - {}", all[one].key, all[other].key);
        draft.row("edges", key, [("label", label), ("support", support)]);
        edges.push((places[one], places[other], Some(support)));
    }
    let of_outcome = nodes.outcome.map_or("", |_| " The outcome is filled, and its Markov blanket is ringed in red: given those, the others tell nothing more of it.");
    let of_support = match network.resamples {
        0 => "",
        _ => " A line is the thicker the more resamples have it, and dashed if under half do.",
    };
    let caption = format!(
        "The moral graph. A line means dependence, and neither cause nor order in time.{of_outcome}{of_support}"
    );
    let marked = nodes.outcome.map(|outcome| places[outcome]);
    let nodes = order.iter().map(|node| (all[*node].title.clone(), None)).collect();
    draft.show_figure("graph", caption, Chart::Ring(Ring { nodes, edges, marked }));
}

fn places(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, node)| places[*node] = place);
    places
}

fn total_length(order: &[usize], edges: &[([usize; 2], f64)]) -> usize {
    let places = places(order);
    let gaps = edges.iter().map(|([one, other], _)| places[*one].abs_diff(places[*other]));
    gaps.map(|gap| gap.min(order.len() - gap)).sum()
}

/// An order around a circle in which edges are short, by moving one node at a time.
fn circular_order(count: usize, edges: &[([usize; 2], f64)]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    let mut is_stable = false;
    while !std::mem::replace(&mut is_stable, true) {
        for (from, to) in (0..count * count).map(|at| (at / count, at % count)) {
            let mut tried = order.clone();
            let node = tried.remove(from);
            tried.insert(to, node);
            if total_length(&tried, edges) < total_length(&order, edges) {
                order = tried;
                is_stable = false;
            }
        }
    }
    order
}
