//! A Bayesian network as a page of its own, in which the reader sets variables and sees a risk.

use serde::Serialize;

use super::rendering::{Script, Templates};
use crate::results::{Calculator, CalculatorNode, Provenance};

const SCRIPT: &str = concat!(
    include_str!("templates/inference.js"),
    include_str!("templates/uncertainty.js"),
    include_str!("templates/calculator.js"),
);

#[derive(Serialize)]
struct CalculatorPage<'a> {
    study: &'a str,
    title: &'a str,
    is_simulated: bool,
    is_dummy: bool,
    note: &'a str,
    count_error: String,
    nodes: Vec<NodeView<'a>>,
    outcomes: Vec<OutcomeChoice>,
    script: Script,
}

#[derive(Serialize)]
struct NodeView<'a> {
    title: &'a str,
    states: &'a [String],
    /// The table, as JSON.
    table: String,
}

#[derive(Serialize)]
struct OutcomeChoice {
    node: usize,
    state: usize,
    title: String,
    is_chosen: bool,
}

fn table_json(
    CalculatorNode { states, missing, variables, probabilities: chances, sizes, .. }: &CalculatorNode,
) -> String {
    let cells = Vec::from_iter(
        chances.iter().map(|probability| format!("{probability:.9e}").parse::<f64>().ok()),
    );
    serde_json::json!({ "states": states.len(), "missing": missing, "variables": variables, "cells": cells, "sizes": sizes }).to_string()
}

/// `titles` are the study's and the analysis's.
pub(super) fn page(
    calculator: &Calculator,
    [study, title]: [&str; 2],
    &Provenance { is_simulated, is_dummy, .. }: &Provenance,
    templates: &Templates,
) -> String {
    let mut outcomes = Vec::new();
    for (at, node) in calculator.nodes.iter().enumerate() {
        for state in (0..node.states.len()).filter(|state| {
            node.present.map_or(node.missing != Some(*state), |present| present == *state)
        }) {
            let title = node.present.map_or_else(
                || format!("{}: {}", node.title, node.states[state]),
                |_| node.title.clone(),
            );
            outcomes.push(OutcomeChoice {
                node: at,
                state,
                title,
                is_chosen: calculator.outcome == Some(at),
            });
        }
    }
    let nodes = calculator
        .nodes
        .iter()
        .map(|node| NodeView { title: &node.title, states: &node.states, table: table_json(node) })
        .collect();
    let script = Script::new(SCRIPT);
    templates.render(
        "calculator.html",
        &CalculatorPage {
            study,
            title,
            is_simulated,
            is_dummy,
            note: &calculator.note,
            count_error: format!("{:.2}", calculator.count_error),
            nodes,
            outcomes,
            script,
        },
    )
}
