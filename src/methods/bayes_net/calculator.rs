//! The network as it may leave the site, for a page that works out any risk from it.

use super::nodes::{Node, Nodes};
use crate::base::random::mix;
use crate::methods::shared::input::Input;
use crate::plan::MISSING_STATE;
use crate::results::{Calculator, CalculatorNode};
use crate::stats::bayes::{Network, Table};

/// A hash of who has which states, which no reader can know.
fn key(input: &Input, nodes: &Nodes) -> u64 {
    let of_row = |row: &usize| {
        let states = nodes.states.iter().map(|states| u64::from(states[*row]));
        states.fold(mix(input.frame.person[*row].into()), |hash, state| hash.rotate_left(7) ^ state)
    };
    nodes.rows.used.iter().map(of_row).map(mix).fold(0, u64::wrapping_add)
}

pub(super) fn safe_network(input: &Input, nodes: &Nodes, mut counts: Vec<Table>) -> Network {
    let mut key = key(input, nodes);
    for (table, states) in counts.iter_mut().zip(&nodes.data.states) {
        key = mix(key);
        Calculator::protect(&mut table.cells, *states, key, input.policy);
    }
    Network::of_counts(&nodes.data.states, counts)
}

pub(super) fn page(input: &Input, nodes: &Nodes, network: Network) -> Calculator {
    let node = |(node, table): (&Node, Table)| CalculatorNode {
        title: node.title.clone(),
        states: node.states.iter().map(|(_, title)| title.clone()).collect(),
        present: node.state("yes").filter(|state| node.states[*state].1 == "Present"),
        missing: node.state(MISSING_STATE),
        variables: table.variables,
        chances: table.cells,
    };
    Calculator {
        nodes: nodes.all.iter().zip(network.tables).map(node).collect(),
        outcome: nodes.outcome,
        note: Calculator::note(input.policy),
    }
}
