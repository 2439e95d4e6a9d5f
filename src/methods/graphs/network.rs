//! `network`: which items come before which, and each item's place in that graph.

use std::cmp::Reverse;

use super::counts::Counts;
use super::flows::{self, FLOWS, STEPS};
use super::metrics::Graph;
use super::transitions;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::thousands;
use crate::frame::Item;
use crate::methods::{Input, KEEP, Method, TOP, caution};
use crate::phrase;
use crate::plan::{Role, Setting, Signature, Varied, Yields};
use crate::results::*;
use crate::stats::summary::mean;

const MOST_NODES: usize = 5000;
/// Betweenness takes time in proportion to nodes times edges.
const MOST_WORK: usize = 10_000_000_000;
const DRAWN_NODES: usize = 24;
const DRAWN_EDGES: usize = 200;
/// With more edges, some have no room for their counts.
const EDGES_WITHOUT_MATRIX: usize = 20;

pub static NETWORK: Method = Method {
    signature: Signature {
        name: "network",
        summary: "A directed graph of which items come before which",
        technique: "built a directed network of the order in which items first occurred",
        settings: &[
            Setting { name: "items", role: Role::Items { need_dates: true }, meaning: "the nodes" },
            Setting {
                name: "min_people",
                role: Role::Count { default: 1 },
                meaning: "the fewest people that make a node or an edge",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "nodes",
                "edges",
                "average_degree",
                "average_clustering",
            ],
            tables: &[
                (
                    "metrics",
                    &[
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
                    ],
                ),
                ("transitions", &["label", "people"]),
                STEPS,
                FLOWS,
                ("vary", &["people", "pagerank"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "metrics", estimate: None },
    },
    run,
};

struct Node<'a> {
    item: &'a Item,
    weight: u64,
    count: CountId,
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    /// 0 where the count may be masked, since its place in an order would bracket it.
    weight: u64,
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let frame = input.frame;
    let items = frame.items("items").expect("the signature requires items");
    let (least, raised) = input.threshold("min_people");
    let people = transitions::people_with(frame, items);
    let kept: Vec<usize> = (0..people.len()).filter(|item| people[*item] >= least).collect();
    let help = "raise `min_people`, or cut codes with `length:`";
    if kept.len() > MOST_NODES {
        return Err(input.past_limit("items", "nodes", MOST_NODES, help));
    }
    let everyone = frame.count(|_| true);
    let (n, _) = input.record_rows(draft, &everyone, Count::default());
    let transitions = transitions::count(frame, items, &kept);
    let mut counts =
        Counts::new(draft, n, everyone.count, kept.iter().map(|item| people[*item]), &transitions);
    // Rounded counts that tie must not betray, by their order, which was the greater.
    let rounded = |people: u64| (people + input.policy.round_to / 2) / input.policy.round_to;
    let edge = |(from, to): (usize, usize)| {
        let is_hidden = counts.leaves_few(from, to, input.policy);
        Edge { from, to, weight: if is_hidden { 0 } else { rounded(counts.people(from, to)) } }
    };
    let pairs = (0..transitions.len()).map(|at| (at / kept.len(), at % kept.len()));
    let mut edges: Vec<Edge> =
        pairs.filter(|(from, to)| counts.people(*from, *to) >= least).map(edge).collect();
    if kept.len() * edges.len() > MOST_WORK {
        return Err(input.past_limit("items", "nodes times edges", MOST_WORK, help));
    }
    let graph = Graph::new(kept.len(), edges.iter().map(|edge| (edge.from, edge.to)));
    edges.sort_by_key(|edge| Reverse(edge.weight));
    let node = |(at, item): (usize, &usize)| Node {
        item: &items.items[*item],
        weight: rounded(people[*item]),
        count: counts.node(at),
    };
    let nodes: Vec<Node> = kept.iter().enumerate().map(node).collect();

    let (clustering, plain) = (graph.clustering(), &Basis::default());
    let values = [
        ("nodes", draft.size(nodes.len())),
        ("edges", draft.size(edges.len())),
        (
            "average_degree",
            draft.number(edges.len() as f64 / nodes.len() as f64, Format::Decimals(2), plain),
        ),
        ("average_clustering", draft.number(mean(&clustering), Format::Decimals(2), plain)),
    ];
    values.iter().for_each(|(name, cell)| draft.value(name, *cell));
    let [node_count, edge_count, degree, mean_clustering] = values.map(|(_, cell)| cell);
    let who = if least == 1 {
        "anyone".to_owned()
    } else {
        format!("at least {} people{raised}", thousands(least))
    };
    draft.show(phrase![
        "Among ", input.population(n, &everyone),
        format!(", an edge leads from one item to another if {who} first had the one on an earlier day than the other. The network has "),
        node_count, " nodes and ", edge_count, " edges, an average degree of ", degree, " and an average clustering coefficient of ", mean_clustering, "."
    ]);
    if nodes.is_empty() {
        draft.show(caution("No item occurs often enough to be a node."));
        return Ok(());
    }
    pictures(draft, &nodes, &edges, &mut counts);
    metrics_table(input, draft, &nodes, &graph, &clustering);
    transitions_table(input, draft, &nodes, &edges, &mut counts, least);
    flows::write(input, draft, items, n, least, &counts.told(&kept, input.policy));
    Ok(())
}

fn metrics_table(
    input: &Input,
    draft: &mut Draft,
    nodes: &[Node],
    graph: &Graph,
    clustering: &[f64],
) {
    let ((reach, betweenness), eigenvector, hits, pagerank) =
        (graph.paths(), graph.eigenvector(), graph.hits(), graph.pagerank());
    let (kept, shown) = input.kept_and_shown();
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    // Ranks that differ only by rounding error are ties, and stay in the order of their keys.
    order.sort_by_key(|node| {
        Reverse(pagerank.as_ref().map(|ranks| (ranks[*node] * 1e10).round() as u64))
    });
    let which = if shown < nodes.len() {
        format!("the first {shown} nodes")
    } else {
        "the nodes".to_owned()
    };
    let headings = [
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
    let mut grid = Grid::new(format!("Metrics of {which}, in order of PageRank."), headings);
    for (place, at) in order.into_iter().take(kept).enumerate() {
        let (whole, two, three) = (Format::Whole, Format::Decimals(2), Format::Decimals(3));
        let metrics = [
            ("in_degree", Some(graph.predecessors[at].len() as f64), whole),
            ("out_degree", Some(graph.successors[at].len() as f64), whole),
            ("eccentricity", Some(reach[at].eccentricity as f64), whole),
            ("closeness", Some(reach[at].closeness), two),
            ("harmonic", Some(reach[at].harmonic), two),
            ("betweenness", Some(betweenness[at]), two),
            ("eigenvector", Some(eigenvector[at]), two),
            ("hub", hits.as_ref().map(|(hubs, _)| hubs[at]), two),
            ("authority", hits.as_ref().map(|(_, authorities)| authorities[at]), two),
            ("pagerank", pagerank.as_ref().map(|ranks| ranks[at]), three),
            ("clustering", Some(clustering[at]), two),
        ];
        let Node { item, count, .. } = nodes[at];
        let mut cells = vec![("people", count.into())];
        cells.extend(
            metrics.map(|(name, value, format)| {
                (name, draft.number(value, format, &Basis::default()))
            }),
        );
        if place < shown {
            grid.row(item.title(), cells.iter().map(|(_, cell)| (*cell).into()));
        }
        cells.push(("label", draft.text(item.name(), &Basis::default())));
        draft.row("metrics", &item.key, cells);
    }
    grid.note("In and Out, degrees; Ecc., eccentricity. Edges are unweighted, distances run along them, and the conventions are Gephi’s.");
    if hits.is_none() {
        grid.note("Hub and authority scores did not converge.");
    }
    draft.show(grid);
}

fn transitions_table(
    input: &Input,
    draft: &mut Draft,
    nodes: &[Node],
    edges: &[Edge],
    counts: &mut Counts,
    least: u64,
) {
    let (kept, shown) = input.kept_and_shown();
    let which = if shown < edges.len() {
        format!("The {shown} commonest of {} transitions.", thousands(edges.len() as u64))
    } else {
        "All transitions.".to_owned()
    };
    let mut grid = Grid::new(which, ["First", "Later", "People", "In the reverse order"]);
    grid.text_columns = 2;
    for (place, Edge { from, to, .. }) in edges.iter().take(kept).enumerate() {
        let (first, later, count) =
            (nodes[*from].item, nodes[*to].item, counts.edge(draft, *from, *to));
        let label = draft.text(format!("{} > {}", first.name(), later.name()), &Basis::default());
        draft.row(
            "transitions",
            format!("{} > {}", first.key, later.key),
            [("label", label), ("people", count.into())],
        );
        if place < shown {
            let reverse = match counts.people(*to, *from) {
                people if people >= least || least == 1 => counts.edge(draft, *to, *from).into(),
                _ => phrase![format!("<{}", thousands(least))],
            };
            grid.row(first.title(), [later.title().into(), count.into(), reverse]);
        }
    }
    if !edges.is_empty() {
        draft.show(grid);
    }
}

/// `edges` are sorted with the commonest first.
fn pictures(draft: &mut Draft, nodes: &[Node], edges: &[Edge], counts: &mut Counts) {
    let mut drawn: Vec<usize> = (0..nodes.len()).collect();
    drawn.sort_by_key(|node| Reverse(nodes[*node].weight));
    drawn.truncate(DRAWN_NODES);
    let among_drawn =
        edges.iter().filter(|edge| drawn.contains(&edge.from) && drawn.contains(&edge.to));
    let kept: Vec<Edge> = among_drawn.take(DRAWN_EDGES).copied().collect();
    let share_incoming = |node: &usize| {
        let total = |end: fn(&Edge) -> usize| {
            kept.iter().filter(|edge| end(edge) == *node).map(|edge| edge.weight).sum::<u64>()
        };
        let (incoming, outgoing) = (total(|edge| edge.to), total(|edge| edge.from));
        (incoming * 1000).checked_div(incoming + outgoing).unwrap_or(u64::MAX)
    };
    drawn.sort_by_key(|node| (share_incoming(node), *node));

    let place = |node: usize| drawn.iter().position(|own| *own == node).unwrap_or_default();
    let network = Network {
        nodes: drawn
            .iter()
            .map(|node| (nodes[*node].item.title(), nodes[*node].count.into()))
            .collect(),
        edges: kept
            .iter()
            .map(|Edge { from, to, .. }| {
                (place(*from), place(*to), counts.edge(draft, *from, *to).into())
            })
            .collect(),
    };
    let part = match drawn.len() < nodes.len() || kept.len() < edges.len() {
        true => format!(
            " Only the {} commonest nodes and the {} commonest edges among them are drawn.",
            drawn.len(),
            kept.len()
        ),
        false => String::new(),
    };
    let caption = format!(
        "Which items come before which. Circles and arrows grow with the number of people, which the heaviest arrows carry. \
         Clockwise from the top, items go from those that tend to come first to those that come last.{part}"
    );
    draft.show(Figure {
        name: "network",
        caption: caption.into(),
        chart: Chart::Network(network.clone()),
    });
    if kept.len() > EDGES_WITHOUT_MATRIX {
        let caption = "The number of people on each of those arrows. An empty cell has no arrow, and × is a masked count.";
        draft.show(Figure {
            name: "matrix",
            caption: caption.into(),
            chart: Chart::Matrix(network),
        });
    }
}
