//! A Bayesian network as a page of its own, in which the reader sets variables and sees a risk.

use serde::Serialize;

use super::{Script, Templates};
use crate::results::{Calculator, CalculatorNode, Provenance};

#[derive(Serialize)]
struct Page<'a> {
    study: &'a str,
    title: &'a str,
    is_simulated: bool,
    is_dummy: bool,
    note: &'a str,
    nodes: Vec<Node<'a>>,
    outcomes: Vec<Outcome>,
    script: Script,
}

#[derive(Serialize)]
struct Node<'a> {
    title: &'a str,
    states: &'a [String],
    /// The table, as JSON.
    table: String,
}

#[derive(Serialize)]
struct Outcome {
    node: usize,
    state: usize,
    title: String,
    is_chosen: bool,
}

/// `titles` are the study's and the analysis's.
pub(super) fn page(
    calculator: &Calculator,
    [study, title]: [&str; 2],
    &Provenance { is_simulated, is_dummy, .. }: &Provenance,
    templates: &Templates,
) -> String {
    let table = |CalculatorNode { states, missing, variables, chances, .. }: &CalculatorNode| {
        let rounded =
            Vec::from_iter(chances.iter().map(|own| format!("{own:.9e}").parse::<f64>().ok()));
        serde_json::json!({ "states": states.len(), "missing": missing, "variables": variables, "cells": rounded }).to_string()
    };
    let mut outcomes = Vec::new();
    for (at, node) in calculator.nodes.iter().enumerate() {
        for state in (0..node.states.len()).filter(|state| {
            node.present.map_or(node.missing != Some(*state), |present| present == *state)
        }) {
            let title = node.present.map_or_else(
                || format!("{}: {}", node.title, node.states[state]),
                |_| node.title.clone(),
            );
            outcomes.push(Outcome {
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
        .map(|own| Node { title: &own.title, states: &own.states, table: table(own) })
        .collect();
    let script = Script::new(include_str!("templates/calculator.js"));
    templates.render(
        "calculator.html",
        &Page {
            study,
            title,
            is_simulated,
            is_dummy,
            note: &calculator.note,
            nodes,
            outcomes,
            script,
        },
    )
}
