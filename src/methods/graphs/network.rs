//! `network`: which items come before which, and each item's place in that graph.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::counts::{Counts, Sizes};
use super::metrics::Graph;
use super::transitions;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::thousands;
use crate::frame::Item;
use crate::methods::shared::flows::{self, FLOWS, STEPS};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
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
                role: Role::Option(OptionType::Count { default: 1 }),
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

/// Its first node and its later one.
type Edge = [usize; 2];

/// The part of the graph that is drawn, with the nodes in their order.
struct Drawn {
    nodes: Vec<usize>,
    edges: Vec<Edge>,
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let frame = input.frame;
    let items = frame.items("items").expect("the signature requires items");
    let (least, raised) = input.threshold("min_people");
    let people = crate::methods::shared::items::people_with(frame, items);
    let kept: Vec<usize> = (0..people.len()).filter(|item| people[*item] >= least).collect();
    let help = "raise `min_people`, or cut codes with `length:`";
    if kept.len() > MOST_NODES {
        return Err(input.past_limit("items", "nodes", MOST_NODES, help));
    }
    let everyone = frame.count(|_| true);
    let (n, _) = input.record_rows(draft, &everyone, Count::default());
    let transitions = transitions::count(frame, items, &kept);
    let nodes = Vec::from_iter(kept.iter().map(|item| &items.items[*item]));
    let sizes = Sizes { items, nodes: kept, people, transitions };
    let pairs = (0..sizes.transitions.len()).map(|at| [at / nodes.len(), at % nodes.len()]);
    let mut edges: Vec<Edge> = pairs.filter(|edge| sizes.of_edge(*edge) >= least).collect();
    if nodes.len() * edges.len() > MOST_WORK {
        return Err(input.past_limit("items", "nodes times edges", MOST_WORK, help));
    }
    let graph = Graph::new(nodes.len(), edges.iter().map(|[from, to]| (*from, *to)));
    edges.sort_by_key(|edge| Reverse(input.policy.rank(sizes.of_edge(*edge))));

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
    let (kept, shown) = input.kept_and_shown();
    let pagerank = graph.pagerank();
    let mut listed: Vec<usize> = (0..nodes.len()).collect();
    // Ranks that differ only by rounding error are ties, and stay in the order of their keys.
    listed.sort_by_key(|node| {
        Reverse(pagerank.as_ref().map(|ranks| (ranks[*node] * 1e10).round() as u64))
    });
    listed.truncate(kept);
    let drawn = drawn(input.policy, &sizes, &edges);
    let reverses = edges.iter().take(kept.min(shown)).map(|[from, to]| [*to, *from]);
    let reverses = reverses.filter(|edge| least == 1 || sizes.of_edge(*edge) >= least);
    let counted_nodes = BTreeSet::from_iter(listed.iter().chain(&drawn.nodes).copied());
    let counted_edges =
        edges.iter().take(kept).chain(&drawn.edges).copied().chain(reverses).collect();
    let counts = Counts::new(input, draft, n, &sizes, counted_nodes, counted_edges);

    pictures(draft, &nodes, edges.len(), &drawn, &counts);
    let listed = Vec::from_iter(listed.into_iter().map(|node| (node, counts.nodes[&node])));
    metrics_table(input, draft, &nodes, &listed, &graph, (pagerank, &clustering));
    transitions_table(input, draft, &nodes, &edges, &counts, least);
    flows::write(input, draft, items, n, least, &counts.wholes);
    Ok(())
}

/// The metrics are of the unweighted graph, and so tell no more than which edges there are.
fn metrics_table(
    input: &Input,
    draft: &mut Draft,
    nodes: &[&Item],
    listed: &[(usize, CountId)],
    graph: &Graph,
    (pagerank, clustering): (Option<Vec<f64>>, &[f64]),
) {
    let (reach, betweenness) = graph.paths();
    let eigenvector = graph.eigenvector();
    let hits = graph.hits();
    let shown = input.kept_and_shown().1;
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
    for (place, (at, count)) in listed.iter().copied().enumerate() {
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
        let item = nodes[at];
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
    nodes: &[&Item],
    edges: &[Edge],
    counts: &Counts,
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
    let mut ranks = Vec::new();
    for (place, &[from, to]) in edges.iter().take(kept).enumerate() {
        let [first, later] = [nodes[from], nodes[to]];
        let count = counts.edges[&[from, to]];
        let label = draft.text(format!("{} > {}", first.name(), later.name()), &Basis::default());
        let key = format!("{} > {}", first.key, later.key);
        ranks.push(Rank::greatest_first(count, &key));
        draft.row("transitions", key, [("label", label), ("people", count.into())]);
        if place < shown {
            let reverse = match counts.edges.get(&[to, from]) {
                Some(reverse) => phrase![*reverse],
                None => phrase![format!("<{}", thousands(least))],
            };
            grid.row(first.title(), [later.title().into(), count.into(), reverse]);
        }
    }
    draft.rank_rows("transitions", &ranks);
    if !edges.is_empty() {
        draft.show_ranked(grid, &ranks);
    }
}

/// `edges` are sorted with the commonest first.
fn drawn(policy: Policy, sizes: &Sizes, edges: &[Edge]) -> Drawn {
    let mut nodes: Vec<usize> = (0..sizes.nodes.len()).collect();
    nodes.sort_by_key(|node| Reverse(policy.rank(sizes.of_node(*node))));
    nodes.truncate(DRAWN_NODES);
    let among_drawn = edges.iter().filter(|edge| edge.iter().all(|end| nodes.contains(end)));
    let mut edges: Vec<Edge> = among_drawn.take(DRAWN_EDGES).copied().collect();
    let share_incoming = |node: &usize| {
        let [outgoing, incoming] = [0, 1].map(|end| {
            let of_node = edges.iter().filter(|edge| edge[end] == *node);
            of_node.map(|edge| policy.rank(sizes.of_edge(*edge))).sum::<u64>()
        });
        (incoming * 1000).checked_div(incoming + outgoing).unwrap_or(u64::MAX)
    };
    nodes.sort_by_key(|node| (share_incoming(node), *node));
    // The order in which they are drawn must not narrow a rounded count.
    edges.sort_unstable();
    Drawn { nodes, edges }
}

fn pictures(draft: &mut Draft, nodes: &[&Item], edges: usize, drawn: &Drawn, counts: &Counts) {
    let place =
        |node: usize| drawn.nodes.iter().position(|other| *other == node).unwrap_or_default();
    let network = Network {
        nodes: drawn
            .nodes
            .iter()
            .map(|node| (nodes[*node].title(), counts.nodes[node].into()))
            .collect(),
        edges: drawn
            .edges
            .iter()
            .map(|edge| (place(edge[0]), place(edge[1]), counts.edges[edge].into()))
            .collect(),
    };
    let part = match drawn.nodes.len() < nodes.len() || drawn.edges.len() < edges {
        true => format!(
            " Only the {} commonest nodes and the {} commonest edges among them are drawn.",
            drawn.nodes.len(),
            drawn.edges.len()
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
    if drawn.edges.len() > EDGES_WITHOUT_MATRIX {
        let caption = "The number of people on each of those arrows. An empty cell has no arrow.";
        draft.show(Figure {
            name: "matrix",
            caption: caption.into(),
            chart: Chart::Matrix(network),
        });
    }
}
