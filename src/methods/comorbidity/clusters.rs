//! The network of significant pairs, clustered and drawn.

use std::cmp::Reverse;

use super::pairs::Found;
use super::table::Writer;
use crate::base::random::mix;
use crate::base::text::thousands;
use crate::phrase;
use crate::results::*;
use crate::stats::blocks::cluster;

/// The search starts with a count for every two nodes.
const MOST_CLUSTERED: usize = 6000;
const DRAWN_NODES: usize = 600;
const DRAWN_EDGES: usize = 1500;
const NAMED_IN_A_CLUSTER: usize = 8;

/// Only the network of all pairs `is_whole`, and can be clustered.
pub(super) fn write(writer: &mut Writer, found: &Found, focus: Option<usize>, is_whole: bool) {
    let mut degrees = vec![0; writer.search.terms.items.len()];
    found.significant.iter().flat_map(|pair| pair.members()).for_each(|term| degrees[term] += 1);
    let mut terms = Vec::from_iter(0..degrees.len());
    terms.sort_by_key(|term| Reverse(degrees[*term]));
    let (mut cluster_of, mut members) = (vec![None; terms.len()], Vec::new());
    if is_whole && !found.significant.is_empty() {
        members = clusters(writer, found, &terms);
        members
            .iter()
            .enumerate()
            .for_each(|(at, own)| own.iter().for_each(|term| cluster_of[*term] = Some(at)));
    }
    for term in terms.iter().copied().take(writer.input.kept_and_shown().0) {
        let (item, people, plain) = (writer.item(term), writer.margin(term)[0], &Basis::default());
        let draft = &mut *writer.draft;
        let cells = [
            ("label", draft.text(item.name(), plain)),
            ("people", people.into()),
            (
                "cluster",
                draft.number(cluster_of[term].map(|at| (at + 1) as f64), Format::Whole, plain),
            ),
            ("degree", draft.size(degrees[term])),
        ];
        draft.row("clusters", &item.key, cells);
    }
    if members.is_empty() {
        return;
    }
    terms.retain(|term| cluster_of[*term].is_some());
    let figure = map(writer, found, terms, &cluster_of, focus);
    writer.draft.show(figure);
    let mut grid = Grid::new(
        "The clusters, each with its best-connected terms.",
        ["Cluster", "Terms", "Size"],
    );
    grid.text_columns = 2;
    for (own, number) in members.iter().zip(1..).take(writer.input.kept_and_shown().1) {
        let titles = Vec::from_iter(
            own.iter().take(NAMED_IN_A_CLUSTER).map(|term| writer.item(*term).title()),
        );
        let rest = if own.len() > titles.len() { "; and others" } else { "" };
        grid.row(
            format!("{number}"),
            [phrase![titles.join("; "), rest], writer.draft.size(own.len()).into()],
        );
    }
    grid.note("A cluster holds terms with a like pattern of pairs, which need not be pairs with one another. Clusters are those of a stochastic block model with the least description length that the search found.");
    writer.draft.show(grid);
}

/// The terms of each cluster, the largest first. `terms` has the best-connected first.
fn clusters(writer: &mut Writer, found: &Found, terms: &[usize]) -> Vec<Vec<usize>> {
    let numbered = |terms: &[usize]| {
        let mut node_of = vec![None; writer.search.terms.items.len()];
        terms.iter().zip(0..).for_each(|(term, node)| node_of[*term] = Some(node));
        let mut neighbours: Vec<Vec<u32>> = vec![Vec::new(); terms.len()];
        for (one, other) in found
            .significant
            .iter()
            .filter_map(|pair| node_of[pair.members()[0]].zip(node_of[pair.members()[1]]))
        {
            neighbours[one as usize].push(other);
            neighbours[other as usize].push(one);
        }
        neighbours
    };
    let terms = &terms[..terms.len().min(MOST_CLUSTERED)];
    let terms = Vec::from_iter(
        terms.iter().zip(numbered(terms)).filter(|(_, own)| !own.is_empty()).map(|(term, _)| *term),
    );
    let seed = writer.input.seed;
    let clustering = cluster(&numbered(&terms), |at| mix(seed ^ mix(at)));
    let mut members = vec![Vec::new(); clustering.blocks.iter().max().map_or(0, |last| last + 1)];
    clustering.blocks.iter().zip(terms).for_each(|(block, term)| members[*block].push(term));
    members.sort_by_key(|own| (Reverse(own.len()), own[0]));
    let draft = &mut *writer.draft;
    let values = [
        draft.size(members.len()),
        draft.number(clustering.description_length, Format::Decimals(1), &Basis::default()),
    ];
    ["clusters", "description_length"]
        .into_iter()
        .zip(values)
        .for_each(|(name, cell)| draft.value(name, cell));
    members
}

fn map(
    writer: &Writer,
    found: &Found,
    mut terms: Vec<usize>,
    cluster_of: &[Option<usize>],
    focus: Option<usize>,
) -> Figure {
    let all = terms.len();
    terms.truncate(DRAWN_NODES);
    terms.sort_by_key(|term| cluster_of[*term]);
    let mut places = vec![None; cluster_of.len()];
    terms.iter().enumerate().for_each(|(place, term)| places[*term] = Some(place));
    let edges = found
        .significant
        .iter()
        .filter_map(|pair| Some((places[pair.members()[0]]?, places[pair.members()[1]]?, None)));
    let edges = Vec::from_iter(edges.take(DRAWN_EDGES));
    let part = match terms.len() < all || edges.len() < found.significant.len() {
        true => format!(
            " Only the {} best-connected terms and their {} strongest pairs are drawn.",
            terms.len(),
            thousands(edges.len() as u64)
        ),
        false => String::new(),
    };
    let marked = focus.and_then(|focus| places[focus]);
    let of_focus = if marked.is_some() { " The pairs of the term in focus are red." } else { "" };
    let nodes = terms.iter().map(|term| (writer.item(*term).title(), cluster_of[*term])).collect();
    let caption = format!(
        "The network of significant pairs, with terms coloured and numbered by cluster.{of_focus}{part}"
    );
    Figure {
        name: "map",
        caption: caption.into(),
        chart: Chart::Ring(Ring { nodes, edges, marked }),
    }
}
