//! The outcome's risk given some states of the variables, and how it compares with the risk overall.

use rayon::prelude::*;

use super::Learnt;
use super::nodes::Nodes;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::plan::OptionValue;
use crate::results::*;
use crate::stats::bayes::Network;
use crate::stats::summary::variance;

pub(super) struct Query {
    key: String,
    title: String,
    outcome: usize,
    /// The outcome's states `no` and `yes`, where anyone has them.
    sides: [Option<usize>; 2],
    /// Variables, each with its state.
    evidence: Vec<(usize, usize)>,
    /// Those who have the evidence, without the outcome and with it.
    observed: Vec<Members>,
}

#[derive(Clone, Copy)]
pub(super) struct Answer {
    risk: f64,
    fold_change: f64,
}

impl Query {
    /// The first is of no evidence. Without `query:`, each condition alone is one.
    pub fn all(input: &Input, nodes: &Nodes) -> Result<Vec<Query>, Diagnostic> {
        let mut queries = Query::asked(input, nodes)?;
        let frame = input.frame;
        queries.par_iter_mut().for_each(|query| {
            query.observed = frame.tally(2, |row| query.side_of(nodes, row));
        });
        Ok(queries)
    }

    fn asked(input: &Input, nodes: &Nodes) -> Result<Vec<Query>, Diagnostic> {
        let Some(outcome) = nodes.outcome else { return Ok(Vec::new()) };
        let sides = ["no", "yes"].map(|name| nodes.all[outcome].state(name));
        let query = |key: &str, title: &str, evidence| Query {
            key: key.to_owned(),
            title: title.to_owned(),
            outcome,
            sides,
            evidence,
            observed: Vec::new(),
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
            let find = |(variable, state): &(String, String)| {
                let at = nodes.all.iter().position(|node| node.key == *variable)?;
                Some((at, nodes.all[at].state(state)?))
            };
            let Some(evidence) = states.iter().map(find).collect() else {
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
    fn risk(&self, network: &Network, evidence: &[(usize, usize)]) -> Option<f64> {
        let joint = network.joint(self.outcome, evidence)?;
        let [no, yes] = self.sides.map(|state| state.map_or(0.0, |state| joint[state]));
        (no + yes > 0.0).then(|| yes / (no + yes))
    }

    pub fn answer(&self, network: &Network) -> Option<Answer> {
        let risk = self.risk(network, &self.evidence)?;
        Some(Answer { risk, fold_change: risk / self.risk(network, &[])? })
    }

    /// For a row that is in use and has the evidence, whether it has the outcome.
    fn side_of(&self, nodes: &Nodes, row: usize) -> Option<usize> {
        let state = |variable: usize| usize::from(nodes.states[variable][row]);
        let holds = self.evidence.iter().all(|(variable, wanted)| state(*variable) == *wanted);
        nodes.rows.case_of(row).filter(|_| holds)?;
        self.sides.iter().position(|side| *side == Some(state(self.outcome)))
    }
}

/// `safe` is the calculator's network, and `everyone` the count of all rows.
pub(super) fn write(
    draft: &mut Draft,
    nodes: &Nodes,
    queries: &[Query],
    main: &Learnt,
    replicates: &[Learnt],
    safe: &Network,
    everyone: CountId,
) {
    let Some(overall) = queries.first() else { return };
    let known = overall.observed[0].with(&overall.observed[1]);
    let known = draft.part_of(everyone, known);
    let totals = draft.margins(known, &overall.observed);
    draft.value("events", totals[1]);
    let caption = format!("Risk of “{}”, by the network.", nodes.all[overall.outcome].title);
    let spread = if replicates.len() > 1 { " ± SD" } else { "" };
    let mut grid = Grid::new(
        caption,
        [
            "Given".to_owned(),
            "Observed".to_owned(),
            format!("Risk, %{spread}"),
            format!("Fold change{spread}"),
        ],
    );
    let overall_risk = main.answers[0].map_or(f64::NAN, |answer| answer.risk);
    for (at, query) in queries.iter().enumerate() {
        let (size, sides) = match at {
            0 => (known, totals.clone()),
            _ => {
                let size = draft.part_of(known, query.observed[0].with(&query.observed[1]));
                let rest = draft.members(known).without(draft.members(size));
                let sizes = [size, draft.count(rest)];
                let others =
                    [0, 1].map(|side| overall.observed[side].without(&query.observed[side]));
                let cells = [&query.observed[..], &others].concat();
                (size, draft.cross(&sizes, &totals, &cells).swap_remove(0))
            }
        };
        // Where the evidence is all that the outcome depends on, the risk is the observed share.
        let basis = &Basis {
            blurs: vec![sides[0], totals[1], known],
            ..Basis::revealing([sides[1], size])
        };
        let answers = Vec::from_iter(
            replicates
                .iter()
                .filter_map(|own| own.answers[at])
                .filter(|own| own.fold_change.is_finite()),
        );
        let deviation = |of: fn(&Answer) -> f64| {
            variance(&Vec::from_iter(answers.iter().map(of))).map(f64::sqrt)
        };
        let (risk, risk_sd) = (main.answers[at].map(|own| own.risk), deviation(|own| own.risk));
        let of_risk = Uncertainty::of_share(risk.unwrap_or(f64::NAN), draft.rows(size));
        let fold_change = main.answers[at].map(|answer| answer.fold_change);
        let of_fold_change = of_risk.scaled(1.0 / overall_risk);
        let cells = [
            (risk, of_risk),
            (risk_sd, of_risk),
            (fold_change, of_fold_change),
            (deviation(|answer| answer.fold_change), of_fold_change),
        ];
        let cells = cells
            .map(|(value, uncertainty)| draft.estimate(value, uncertainty, Format::Ratio, basis));
        let percents = [risk, risk_sd].map(|value| {
            let percent = value.map(|value| 100.0 * value);
            draft.estimate(percent, of_risk.scaled(100.0), Format::Ratio, basis)
        });
        let with_spread = |[value, sd]: [CellId; 2]| {
            if spread.is_empty() { phrase![value] } else { phrase![value, " ± ", sd] }
        };
        let fold_change = if at == 0 { phrase!["1"] } else { with_spread([cells[2], cells[3]]) };
        grid.row(
            query.title.as_str(),
            [phrase![sides[1], " / ", size], with_spread(percents), fold_change],
        );
        if at == 0 {
            draft.value("risk", cells[0]);
            continue;
        }
        let others = [
            ("label", draft.text(query.title.as_str(), &Basis::default())),
            ("n", size.into()),
            ("events", sides[1].into()),
            ("replicates", draft.size(answers.len())),
            (
                "calculator_risk",
                draft.number(query.risk(safe, &query.evidence), Format::Ratio, &Basis::default()),
            ),
        ];
        draft.row(
            "risks",
            &query.key,
            ["risk", "risk_sd", "fold_change", "sd"].into_iter().zip(cells).chain(others),
        );
    }
    grid.note("Fold change is against everyone, not against those without. A variable that is not given is left unknown. These are predictions, and not effects of the variables.");
    grid.notes.extend((!spread.is_empty()).then(|| {
        phrase![format!(
            "SD, over {} resamples, in each of which the structure is learnt again.",
            replicates.len()
        )]
    }));
    grid.notes.extend(main.answers.iter().any(Option::is_none).then(|| phrase!["There is no risk where the network holds the states to be impossible together, or is too tangled to answer."]));
    draft.show(grid);
}
