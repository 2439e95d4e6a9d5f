//! The graph of transitions, its metrics, and the people of the part that is published.

mod metrics;
mod transitions;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use metrics::NodeMetrics;
pub use transitions::Edge;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::flows::{self, ItemFlows};
use crate::methods::shared::input::Input;
use crate::methods::shared::items::CommonItems;
use crate::results::Policy;
use crate::stats::summary::mean;
use metrics::DirectedGraph;
use transitions::Transitions;

const MOST_NODES: usize = 5000;
/// Betweenness takes time in proportion to nodes times edges.
const MOST_WORK: usize = 10_000_000_000;
const DRAWN_NODES: usize = 24;
const DRAWN_EDGES: usize = 200;

pub struct NetworkResults<'a> {
    pub entries: Members,
    /// Each person once, where some have several entries.
    pub people: Option<Members>,
    pub nodes: CommonItems<'a>,
    pub edge_count: usize,
    pub average_degree: f64,
    pub average_clustering: Option<f64>,
    /// The `keep:` nodes with the greatest PageRank, and as many of the commonest edges.
    pub ranked_nodes: Vec<NodeMetrics>,
    pub ranked_edges: Vec<Edge>,
    pub drawn: Subgraph,
    pub node_members: BTreeMap<usize, Members>,
    pub edge_members: BTreeMap<Edge, Members>,
    pub flows: ItemFlows<'a>,
}

/// With the nodes in the order in which they are drawn.
pub struct Subgraph {
    pub nodes: Vec<usize>,
    pub edges: Vec<Edge>,
}

pub fn compute<'a>(input: &Input<'a>) -> Result<NetworkResults<'a>, Diagnostic> {
    let frame = input.frame;
    let least = input.threshold("min_people").0;
    let nodes = CommonItems::new(frame, least);
    let size = nodes.items.len();
    let help = "raise `min_people`, or cut codes with `length:`";
    if size > MOST_NODES {
        return Err(input.past_limit("items", "nodes", MOST_NODES, help));
    }
    let transitions = Transitions::count(frame, &nodes);
    let pairs = (0..size * size).map(|at| [at / size, at % size]);
    let mut edges = Vec::from_iter(pairs.filter(|edge| transitions.people(*edge) >= least));
    if size * edges.len() > MOST_WORK {
        return Err(input.past_limit("items", "nodes times edges", MOST_WORK, help));
    }
    let mut metrics = DirectedGraph::new(size, edges.iter().copied()).metrics();
    let average_clustering = mean(&Vec::from_iter(metrics.iter().map(|node| node.clustering)));

    let (kept, shown) = input.kept_and_shown();
    // Ranks that differ only by rounding error are ties, and stay in the order of their keys.
    metrics.sort_by_key(|node| Reverse(node.pagerank.map(|rank| (rank * 1e10).round() as u64)));
    metrics.truncate(kept);
    edges.sort_by_key(|edge| Reverse(input.policy.rank(transitions.people(*edge))));
    let drawn = drawn_part(input.policy, &transitions, &edges);
    let ranked_edges = Vec::from_iter(edges.iter().take(kept).copied());

    // The table gives the reverse of each edge that it shows, unless that is under the threshold.
    let reverses = ranked_edges.iter().take(shown).map(|[from, to]| [*to, *from]);
    let reverses = reverses.filter(|edge| least == 1 || transitions.people(*edge) >= least);
    let counted = ranked_edges.iter().chain(&drawn.edges).copied().chain(reverses);
    let counted = BTreeSet::from_iter(counted);
    let named = metrics.iter().map(|metrics| &metrics.node).chain(&drawn.nodes);
    let named = named.chain(counted.iter().flatten()).copied().collect();
    let (node_members, edge_members) = rayon::join(
        || transitions.node_members(input, named),
        || transitions.edge_members(input, counted),
    );
    let entries = frame.count(|_| true);
    Ok(NetworkResults {
        people: (entries.rows > entries.people)
            .then(|| Members::from_iter(BTreeSet::from_iter(frame.person.iter().copied()))),
        entries,
        edge_count: edges.len(),
        average_degree: edges.len() as f64 / size as f64,
        average_clustering,
        node_members,
        edge_members,
        flows: flows::compute(input, nodes.all, least),
        nodes,
        ranked_nodes: metrics,
        ranked_edges,
        drawn,
    })
}

/// `edges` are sorted with the commonest first.
fn drawn_part(policy: Policy, transitions: &Transitions, edges: &[Edge]) -> Subgraph {
    let people = &transitions.nodes.people;
    let mut nodes = Vec::from_iter(0..people.len());
    nodes.sort_by_key(|node| Reverse(policy.rank(people[*node])));
    nodes.truncate(DRAWN_NODES);
    let among_drawn = edges.iter().filter(|edge| edge.iter().all(|end| nodes.contains(end)));
    let mut edges: Vec<Edge> = among_drawn.take(DRAWN_EDGES).copied().collect();
    // Items that tend to come first have the least share of incoming transitions.
    nodes.sort_by_key(|node| {
        let [outgoing, incoming] = [0, 1].map(|end| {
            let of_node = edges.iter().filter(|edge| edge[end] == *node);
            of_node.map(|edge| policy.rank(transitions.people(*edge))).sum::<u64>()
        });
        ((incoming * 1000).checked_div(incoming + outgoing).unwrap_or(u64::MAX), *node)
    });
    // The order in which they are drawn must not narrow a rounded count.
    edges.sort_unstable();
    Subgraph { nodes, edges }
}
