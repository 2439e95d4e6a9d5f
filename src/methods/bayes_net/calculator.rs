//! The network as it may leave the site, for a page that works out any risk from it.

use super::nodes::Nodes;
use crate::methods::Input;
use crate::plan::MISSING_STATE;
use crate::results::{Calculator, CalculatorNode, Policy};
use crate::stats::bayes::{Network, Table};

/// A row's counts, with each small one made up and the rest rounded. Those share what the small ones
/// leave of the rounded total, so that they do not move as the small ones do.
fn smooth(row: &mut [f64], policy: Policy) {
    let step = policy.min_cell.max(policy.round_to) as f64;
    let (rounded, stand_in) =
        (|count: f64| (count / step).round().max(1.0) * step, policy.min_cell as f64 / 2.0);
    let is_large = |count: f64| count >= policy.min_cell as f64;
    let small = row.iter().filter(|count| policy.is_small(**count as u64)).count() as f64;
    let large: f64 =
        row.iter().filter(|count| is_large(**count)).map(|count| rounded(*count)).sum();
    let scale = if small > 0.0 {
        (rounded(row.iter().sum()) - small * stand_in).max(stand_in) / large
    } else {
        1.0
    };
    for count in row.iter_mut().filter(|count| **count > 0.0) {
        *count = if is_large(*count) { rounded(*count) * scale } else { stand_in };
    }
}

/// Also tells whether it differs from the network of the counts. Tables overlap, so if one count is
/// small they are all rounded.
pub(super) fn safe_network(
    policy: Policy,
    states: &[usize],
    mut counts: Vec<Table>,
) -> (Network, bool) {
    let has_small =
        counts.iter().flat_map(|table| &table.cells).any(|count| policy.is_small(*count as u64));
    let is_smoothed = has_small || policy.round_to > 1;
    for (table, states) in counts.iter_mut().zip(states).filter(|_| is_smoothed) {
        let mut overall = Vec::from_iter(
            (0..*states).map(|state| table.cells[state..].iter().step_by(*states).sum::<f64>()),
        );
        smooth(&mut overall, policy);
        for row in table.cells.chunks_mut(*states) {
            match row.iter().sum::<f64>() < policy.min_cell as f64 {
                true => row.copy_from_slice(&overall),
                false => smooth(row, policy),
            }
        }
    }
    (Network::of_counts(states, counts), is_smoothed)
}

pub(super) fn page(
    input: &Input,
    nodes: &Nodes,
    network: Network,
    is_smoothed: bool,
) -> Calculator {
    let Policy { min_cell, round_to } = input.policy;
    let note = match is_smoothed {
        true => format!(
            "So that no count of fewer than {min_cell} people follows from it, the calculator’s tables are smoothed: a row of fewer people is pooled with all rows, \
             any other such count is taken as {}, and the rest are rounded to a multiple of {}. Its risks therefore differ from the report’s, most of all for rare combinations.",
            min_cell as f64 / 2.0,
            min_cell.max(round_to)
        ),
        false if min_cell > 1 => format!(
            "None of the calculator’s tables has a count of fewer than {min_cell} people, so nothing was smoothed."
        ),
        false => "Masking is off, so the calculator’s tables are not smoothed.".to_owned(),
    };
    let node = |(node, table): (&super::nodes::Node, Table)| CalculatorNode {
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
        note,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_the_same_whatever_a_small_count_is() {
        let chances = |small: f64| {
            let table = Table {
                variables: vec![0, 1],
                cells: vec![300.0 - small, small, 20.0, 51.0 - small, 1.0, 2.0],
            };
            safe_network(Policy { min_cell: 5, round_to: 1 }, &[2], vec![table])
                .0
                .tables
                .remove(0)
                .cells
        };
        assert_eq!(chances(1.0), chances(2.0));
        assert_eq!(chances(1.0)[1], 2.5 / 300.0);
    }
}
