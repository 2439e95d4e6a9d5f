//! The report of a Bayesian network, and its calculator.

mod graph;
mod risks;

pub use risks::RISK_COLUMNS;

use super::compute::{BayesNetResults, LearntNetwork, NetworkVariables};
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::yes_or_no;
use crate::phrase;
use crate::plan::MISSING_STATE;
use crate::results::*;
use crate::stats::bayes::{MOST_EXACT, Structure};

pub fn present(input: &Input, results: &BayesNetResults, draft: &mut Draft) {
    let BayesNetResults { counts, nodes, network } = results;
    let totals = counts.record(input, draft);
    let count = draft.size(nodes.all.len());
    draft.value("variables", count);
    let network = match network {
        Ok(network) => network,
        Err(reason) => {
            return draft.show(caution(format!("There is no network, because {reason}.")));
        }
    };
    let Structure { cost, is_proved, .. } = network.structure;
    let uncertainty = Uncertainty::of_statistic(Some(cost), totals.size.people);
    let bic =
        draft.estimate(cost, uncertainty, Format::Decimals(2), &Basis::resting_on([totals.n]));
    let search = draft.label(if is_proved { "exact" } else { "hill-climbing" });
    draft.set_values(["bic", "search"], [bic, search]);
    draft.show(phrase![
        phrase!["A Bayesian network of ", count, " variables, among "],
        phrase![input.population(totals.n, &totals.size), ".", totals.left_out],
        remarks(input, nodes),
        phrase![" Its BIC, ", bic, optimality(input, &network.structure)]
    ]);
    if !is_proved {
        let reason = match nodes.all.len() > MOST_EXACT {
            true => format!("there are more than {MOST_EXACT} variables"),
            false => "a proof would need too much memory".to_owned(),
        };
        draft.show(caution(format!(
            "This structure comes from hill-climbing and may not be the best, because {reason}."
        )));
    }
    graph::present(nodes, network, draft);
    risks::present(nodes, network, draft, totals.n);
    draft.show(calculator(input, nodes, network));
}

/// Sentences on how the variables came about, with a space in front.
fn remarks(input: &Input, nodes: &NetworkVariables) -> String {
    let mut remarks =
        nodes.outcome.map_or("", |_| yes_or_no::time_caveat(input, &nodes.rows)).to_owned();
    if let Some(source) = input.sources.first() {
        remarks += &format!(
            " Its codes are those that come before the focus in “{}”; where the same people chose them, risks lean high.",
            source.layout().title
        );
    }
    if nodes.all.iter().any(|node| node.state(MISSING_STATE).is_some()) {
        remarks += " A missing value is a state of its own, so no one is left out for one.";
    }
    remarks
}

fn optimality(input: &Input, Structure { parents, is_proved, .. }: &Structure) -> String {
    let cap = input.analysis.count("max_parents") as usize;
    let among = if *is_proved { "of any network" } else { "that hill-climbing found" };
    let is_reached = parents.iter().any(|set| set.count_ones() as usize == cap);
    let advice = match is_reached && cap + 1 < parents.len() {
        true => "; some variable has that many, so a higher `max_parents:` might do better",
        false => "",
    };
    format!(", is the least {among} with up to {cap} parents for each variable{advice}.")
}

fn calculator(input: &Input, nodes: &NetworkVariables, network: &LearntNetwork) -> Calculator {
    let tables = network.protected.tables.iter().zip(&network.row_sizes);
    let tables = nodes.all.iter().zip(tables).map(|(node, (table, sizes))| CalculatorNode {
        title: node.title.clone(),
        states: node.states.iter().map(|(_, title)| title.clone()).collect(),
        present: node.state("yes").filter(|state| node.states[*state].1 == "Present"),
        missing: node.state(MISSING_STATE),
        variables: table.variables.clone(),
        probabilities: table.cells.clone(),
        sizes: sizes.clone(),
    });
    let note = Calculator::note(input.policy);
    let count_error = Calculator::count_error(input.policy);
    Calculator { nodes: tables.collect(), outcome: nodes.outcome, note, count_error }
}
