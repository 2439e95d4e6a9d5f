//! The outcome's risk given some states of the variables, and how it compares with the risk overall.

use super::nodes::NetworkVariables;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Frame;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::stats::bayes::BayesNetwork;
use crate::stats::summary::variance;

pub struct RiskQuery {
    pub key: String,
    pub title: String,
    outcome: usize,
    /// The outcome's states `no` and `yes`, where anyone has them.
    sides: [Option<usize>; 2],
    /// Variables, each with its state.
    evidence: Vec<(usize, usize)>,
}

pub struct QueryRisk {
    pub query: RiskQuery,
    /// Those who have the evidence, without the outcome and with it.
    pub observed: Vec<Members>,
    /// Each with its standard deviation over the resamples that gave one.
    pub risk: [Option<f64>; 2],
    pub fold_change: [Option<f64>; 2],
    pub replicates: usize,
    pub calculator_risk: Option<f64>,
}

impl RiskQuery {
    /// The first is of no evidence. Without `query:`, each condition alone is one.
    pub fn all(input: &Input, nodes: &NetworkVariables) -> Result<Vec<RiskQuery>, Diagnostic> {
        let Some(outcome) = nodes.outcome else { return Ok(Vec::new()) };
        let sides = ["no", "yes"].map(|name| nodes.all[outcome].state(name));
        let query = |key: &str, title: &str, evidence| Self {
            key: key.into(),
            title: title.into(),
            outcome,
            sides,
            evidence,
        };
        let mut queries = vec![query("all", "Everyone", Vec::new())];
        let Some(OptionValue::Queries(asked)) = input.analysis.option("query") else {
            let others = nodes.all.iter().enumerate().filter(|(at, _)| *at != outcome);
            queries.extend(others.filter_map(|(at, node)| {
                Some(query(&node.key, &node.title, vec![(at, node.state("yes")?)]))
            }));
            return Ok(queries);
        };
        for (naming, states) in asked {
            let evidence = states.iter().map(|(variable, state)| {
                let at = nodes.all.iter().position(|node| node.key == *variable)?;
                Some((at, nodes.all[at].state(state)?))
            });
            let Some(evidence) = evidence.collect() else {
                let error = Diagnostic::error(format!(
                    "the query `{}` names a state that no one has, or too few to be named",
                    naming.name
                ));
                return Err(error
                    .at(input.analysis.span_of("query"))
                    .help("check its levels against a `describe` of the same cohort"));
            };
            queries.push(query(&naming.name, &naming.label, evidence));
        }
        Ok(queries)
    }

    /// Of those whose outcome is known. `None` if the evidence is impossible.
    fn risk(&self, network: &BayesNetwork, evidence: &[(usize, usize)]) -> Option<f64> {
        let joint = network.joint(self.outcome, evidence)?;
        let [no, yes] = self.sides.map(|state| state.map_or(0.0, |state| joint[state]));
        (no + yes > 0.0).then(|| yes / (no + yes))
    }

    /// The risk, and its fold change against everyone.
    pub fn answer(&self, network: &BayesNetwork) -> Option<[f64; 2]> {
        let risk = self.risk(network, &self.evidence)?;
        Some([risk, risk / self.risk(network, &[])?])
    }

    pub fn summarise(
        self,
        frame: &Frame,
        nodes: &NetworkVariables,
        answer: Option<[f64; 2]>,
        replicates: impl Iterator<Item = [f64; 2]>,
        calculator: &BayesNetwork,
    ) -> QueryRisk {
        let replicates = Vec::from_iter(replicates.filter(|[_, change]| change.is_finite()));
        let [risk, fold_change] = [0, 1].map(|at| {
            let variance = variance(&Vec::from_iter(replicates.iter().map(|answer| answer[at])));
            [answer.map(|answer| answer[at]), variance.map(f64::sqrt)]
        });
        QueryRisk {
            observed: frame.tally(2, |row| self.side_of(nodes, row)),
            risk,
            fold_change,
            replicates: replicates.len(),
            calculator_risk: self.risk(calculator, &self.evidence),
            query: self,
        }
    }

    /// For a row that is in use and has the evidence, whether it has the outcome.
    fn side_of(&self, nodes: &NetworkVariables, row: usize) -> Option<usize> {
        let state = |variable: usize| usize::from(nodes.states[variable][row]);
        let holds = self.evidence.iter().all(|(variable, wanted)| state(*variable) == *wanted);
        nodes.rows.case_of(row).filter(|_| holds)?;
        self.sides.iter().position(|side| *side == Some(state(self.outcome)))
    }
}
