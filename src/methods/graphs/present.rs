//! The network's figures and tables, and the sums that hold among its counts.

use std::collections::BTreeMap;

use super::compute::{Edge, NetworkResults};
use crate::base::count::Count;
use crate::base::text::thousands;
use crate::methods::shared::flows::{self, Wholes};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

/// With more edges, some have no room for their counts.
const EDGES_WITHOUT_MATRIX: usize = 20;

pub const METRICS: [&str; 13] = [
    "label",
    "people",
    "in_degree",
    "out_degree",
    "eccentricity",
    "closeness",
    "harmonic",
    "betweenness",
    "eigenvector",
    "hub",
    "authority",
    "pagerank",
    "clustering",
];
const HEADINGS: [&str; 13] = [
    "Item",
    "People",
    "In",
    "Out",
    "Ecc.",
    "Closeness",
    "Harmonic",
    "Betweenness",
    "Eigenvector",
    "Hub",
    "Authority",
    "PageRank",
    "Clustering",
];

pub fn present(input: &Input, results: &NetworkResults, draft: &mut Draft) {
    let (n, _) = input.record_rows(draft, &results.entries, Count::default());
    let [nodes, edges] =
        [results.nodes.items.len(), results.edge_count].map(|size| draft.size(size));
    let degree = draft.plain_number(results.average_degree, Format::Decimals(2));
    let clustering = draft.plain_number(results.average_clustering, Format::Decimals(2));
    let names = ["nodes", "edges", "average_degree", "average_clustering"];
    draft.set_values(names, [nodes, edges, degree, clustering]);
    let who = match input.threshold("min_people") {
        (1, _) => "anyone".to_owned(),
        (least, raised) => format!("at least {} people{raised}", thousands(least)),
    };
    draft.show(phrase![
        "Among ", input.population(n, &results.entries),
        format!(", an edge leads from one item to another if {who} first had the one on an earlier day than the other. The network has "),
        nodes, " nodes and ", edges, " edges, an average degree of ", degree,
        " and an average clustering coefficient of ", clustering, "."
    ]);
    if results.nodes.items.is_empty() {
        return draft.show(caution("No item occurs often enough to be a node."));
    }
    let counts = GraphCounts::new(results, draft, n);
    figures(results, draft, &counts);
    metrics_table(input, results, draft, &counts);
    edges_table(input, results, draft, &counts);
    flows::present(input, &results.flows, draft, n, &counts.wholes(results));
}

struct GraphCounts {
    nodes: BTreeMap<usize, CountId>,
    edges: BTreeMap<Edge, CountId>,
}

impl GraphCounts {
    /// `n` is the count of all entries.
    fn new(results: &NetworkResults, draft: &mut Draft, n: CountId) -> GraphCounts {
        let everyone = results.people.as_ref().map_or(n, |people| draft.count(people));
        let nodes = BTreeMap::from_iter(results.node_members.iter().map(|(node, members)| {
            let count = draft.part_of(everyone, members);
            (*node, draft.keep(count, Keep::Headline))
        }));
        let edges = results.edge_members.iter();
        let edges = BTreeMap::from_iter(edges.map(|(edge, members)| (*edge, draft.count(members))));
        for (&[from, to], edge) in &edges {
            // With one entry a person, no one is in both an edge and its reverse.
            let reverse = edges.get(&[to, from]).filter(|_| results.people.is_none());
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
        GraphCounts { nodes, edges }
    }

    /// Empty with several entries a person, since a Sankey diagram counts entries.
    fn wholes(&self, results: &NetworkResults) -> Wholes {
        let item = |node: usize| results.nodes.positions[node] as u32;
        let nodes = self.nodes.iter().map(|(node, count)| (vec![item(*node)], *count));
        let edges = self.edges.iter().map(|(edge, count)| (edge.map(item).into(), *count));
        nodes.chain(edges).filter(|_| results.people.is_none()).collect()
    }
}

fn figures(results: &NetworkResults, draft: &mut Draft, counts: &GraphCounts) {
    let items = &results.nodes.items;
    let drawn = &results.drawn;
    let nodes = drawn.nodes.iter().map(|node| (items[*node].title(), counts.nodes[node].into()));
    let edges = drawn.edges.iter().map(|edge| {
        let [from, to] = edge.map(|end| drawn.nodes.iter().position(|node| *node == end));
        (from.unwrap_or_default(), to.unwrap_or_default(), counts.edges[edge].into())
    });
    let network = Network { nodes: nodes.collect(), edges: edges.collect() };
    let [node_count, edge_count] = [drawn.nodes.len(), drawn.edges.len()];
    let part = match node_count < items.len() || edge_count < results.edge_count {
        true => format!(
            " Only the {node_count} commonest nodes and the {edge_count} commonest edges among them are drawn."
        ),
        false => String::new(),
    };
    let caption = format!(
        "Which items come before which. Circles and arrows grow with the number of people, which the heaviest arrows carry. \
         Clockwise from the top, items go from those that tend to come first to those that come last.{part}"
    );
    draft.show_figure("network", caption, Chart::Network(network.clone()));
    if drawn.edges.len() > EDGES_WITHOUT_MATRIX {
        let caption = "The number of people on each of those arrows. An empty cell has no arrow.";
        draft.show_figure("matrix", caption, Chart::Matrix(network));
    }
}

/// The metrics are of the unweighted graph, and so tell no more than which edges there are.
fn metrics_table(input: &Input, results: &NetworkResults, draft: &mut Draft, counts: &GraphCounts) {
    let shown = input.kept_and_shown().1;
    let which = match shown < results.nodes.items.len() {
        true => format!("the first {shown} nodes"),
        false => "the nodes".to_owned(),
    };
    let mut grid = Grid::new(format!("Metrics of {which}, in order of PageRank."), HEADINGS);
    for metrics in &results.ranked_nodes {
        let item = results.nodes.items[metrics.node];
        let distances = metrics.distances;
        let [hub, authority] = [0, 1].map(|score| metrics.hits.map(|scores| scores[score]));
        let scores =
            [distances.closeness, distances.harmonic, metrics.betweenness, metrics.eigenvector];
        let scores = scores.map(Some).into_iter().chain([hub, authority]);
        let sizes = [metrics.in_degree, metrics.out_degree, distances.eccentricity];
        let mut cells = vec![draft.label(item.name()), counts.nodes[&metrics.node].into()];
        cells.extend(sizes.map(|size| draft.size(size)));
        cells.extend(scores.map(|score| draft.plain_number(score, Format::Decimals(2))));
        cells.push(draft.plain_number(metrics.pagerank, Format::Decimals(3)));
        cells.push(draft.plain_number(metrics.clustering, Format::Decimals(2)));
        if grid.rows.len() < shown {
            grid.row(item.title(), cells[1..].iter().copied().map(Phrase::from));
        }
        draft.row("metrics", &item.key, METRICS.into_iter().zip(cells));
    }
    grid.note("In and Out, degrees; Ecc., eccentricity. Edges are unweighted, distances run along them, and the conventions are Gephi’s.");
    if results.ranked_nodes.iter().any(|metrics| metrics.hits.is_none()) {
        grid.note("Hub and authority scores did not converge.");
    }
    draft.show(grid);
}

fn edges_table(input: &Input, results: &NetworkResults, draft: &mut Draft, counts: &GraphCounts) {
    let shown = input.kept_and_shown().1;
    let which = match results.edge_count {
        all if shown < all => {
            format!("The {shown} commonest of {} transitions.", thousands(all as u64))
        }
        _ => "All transitions.".to_owned(),
    };
    let mut grid = Grid::new(which, ["First", "Later", "People", "In the reverse order"]);
    grid.text_columns = 2;
    let mut ranks = Vec::new();
    for &[from, to] in &results.ranked_edges {
        let [first, later] = [from, to].map(|node| results.nodes.items[node]);
        let count = counts.edges[&[from, to]];
        let label = draft.label(format!("{} > {}", first.name(), later.name()));
        let key = format!("{} > {}", first.key, later.key);
        ranks.push(Rank::greatest_first(count, &key));
        draft.row("transitions", key, [("label", label), ("people", count.into())]);
        let reverse = match counts.edges.get(&[to, from]) {
            Some(reverse) => phrase![*reverse],
            None => format!("<{}", thousands(input.threshold("min_people").0)).into(),
        };
        grid.row(first.title(), [later.title().into(), count.into(), reverse]);
    }
    grid.print_first(shown);
    draft.rank_rows("transitions", &ranks);
    if results.edge_count > 0 {
        draft.show_ranked(grid, &ranks);
    }
}
