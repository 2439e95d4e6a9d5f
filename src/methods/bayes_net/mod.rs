//! `bayes_net`: which variables depend on which, and the risks that follow from that.

mod calculator;
mod graph;
mod nodes;
mod risks;

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, SourceType, VariableRole, Varied, Yields};
use crate::results::{Basis, Draft, Format, Uncertainty};
use crate::stats::bayes::{Data, MOST_EXACT, Network, Structure};
use nodes::Nodes;
use risks::{Answer, Query};

const MOST_REPLICATES: usize = 10_000;
/// The counts that all families' scores are made of, and those held at once.
const MOST_WORK: [usize; 2] = [2_000_000_000, 100_000_000];

pub static BAYES_NET: Method = Method {
    signature: Signature {
        name: "bayes_net",
        summary: "A Bayesian network, with joint risks and a calculator",
        technique: "learnt a Bayesian network by the Bayesian information criterion",
        settings: &[
            Setting {
                name: "variables",
                role: Role::Variable(VariableRole::States),
                meaning: "the conditions, categories and `codes_of` that are the nodes",
            },
            OUTCOME,
            Setting {
                name: "query",
                role: Role::Option(OptionType::Queries),
                meaning: "conjunctions of the variables' states, for each of which the outcome's risk is given",
            },
            Setting {
                name: "chosen_by",
                role: Role::Source(SourceType::Analysis { method: "comorbidity", needs: "focus" }),
                meaning: "an analysis whose focus the codes must precede",
            },
            Setting {
                name: "max_codes",
                role: Role::Option(OptionType::Count { default: 20 }),
                meaning: "how many codes `chosen_by:` takes",
            },
            Setting {
                name: "max_parents",
                role: Role::Option(OptionType::Count { default: 4 }),
                meaning: "the most parents of a variable",
            },
            Setting {
                name: "bootstrap",
                role: Role::Option(OptionType::Whole { default: 100 }),
                meaning: "how many resamples the network is learnt from again",
            },
            CENSORED,
        ],
        at_least_one: &[&["variables"]],
        at_most_one: &[],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_censored",
                "n_not_at_risk",
                "events",
                "variables",
                "bic",
                "search",
                "risk",
            ],
            tables: &[
                ("edges", &["label", "support"]),
                ("nodes", &["label", "parents", "in_blanket"]),
                (
                    "risks",
                    &[
                        "label",
                        "n",
                        "events",
                        "risk",
                        "risk_sd",
                        "fold_change",
                        "sd",
                        "replicates",
                        "calculator_risk",
                    ],
                ),
                ("vary", &["risk", "fold_change", "sd"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "risks", estimate: None },
    },
    run,
};

/// What is learnt from the data, or from one resample of it.
struct Learnt {
    structure: Structure,
    /// One for each query.
    answers: Vec<Option<Answer>>,
}

fn resampled(data: &Data, seed: u64) -> Vec<u32> {
    let rows = Vec::from_iter(
        data.weights
            .iter()
            .zip(0_u32..)
            .flat_map(|(weight, row)| std::iter::repeat_n(row, *weight as usize)),
    );
    let mut weights = vec![0; data.weights.len()];
    (0..rows.len() as u64).for_each(|draw| {
        weights[rows[(mix(seed ^ mix(draw)) % rows.len() as u64) as usize] as usize] += 1
    });
    weights
}

fn learn(
    input: &Input,
    nodes: &Nodes,
    queries: &[Query],
    weights: &[u32],
    seeks_proof: bool,
) -> Learnt {
    let (data, most_parents) = (&nodes.data, input.analysis.count("max_parents") as usize);
    let structure = data.learn(weights, most_parents, seeks_proof, |at| mix(input.seed ^ mix(at)));
    let network = Network::of_counts(&data.states, data.counts(weights, &structure.parents));
    Learnt { structure, answers: queries.iter().map(|query| query.answer(&network)).collect() }
}

fn check_limits(input: &Input, data: &Data) -> Result<(), Diagnostic> {
    if input.analysis.count("bootstrap") as usize > MOST_REPLICATES {
        return Err(input.past_limit("bootstrap", "replicates", MOST_REPLICATES, "100 is usual"));
    }
    let work = data.work(input.analysis.count("max_parents") as usize).into_iter().zip(MOST_WORK);
    let passed = work.into_iter().find(|(work, limit)| *work > *limit as f64);
    passed.map_or(Ok(()), |(_, limit)| {
        Err(input.past_limit(
            "variables",
            "counts to score",
            limit,
            "lower `max_parents:`, or merge levels with `if`",
        ))
    })
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    input.one_entry_each()?;
    let nodes = Nodes::new(input)?;
    let (data, totals) = (&nodes.data, nodes.rows.record(input, draft));
    let count = draft.size(nodes.all.len());
    draft.value("variables", count);
    if totals.size.rows < input.policy.at_least(1) || nodes.all.is_empty() {
        let reason = if nodes.all.is_empty() {
            "no code is left to be a variable"
        } else {
            "there are too few people"
        };
        draft.show(caution(format!("There is no network, because {reason}.")));
        return Ok(());
    }
    check_limits(input, data)?;
    let queries = Query::all(input, &nodes)?;
    let meter = input.meter("networks", 1 + input.analysis.count("bootstrap") as usize);
    let main = meter.after(learn(input, &nodes, &queries, &data.weights, true));
    let replicate = |at: u64| {
        meter.after(learn(
            input,
            &nodes,
            &queries,
            &resampled(data, mix(input.seed ^ mix(!at))),
            main.structure.is_proved,
        ))
    };
    let replicates: Vec<Learnt> =
        (0..input.analysis.count("bootstrap")).into_par_iter().map(replicate).collect();

    let cost = draft.estimate(
        main.structure.cost,
        Uncertainty::of_statistic(Some(main.structure.cost), totals.size.people),
        Format::Decimals(2),
        &Basis::resting_on([totals.n]),
    );
    let search = draft
        .text(if main.structure.is_proved { "exact" } else { "hill-climbing" }, &Basis::default());
    draft.value("bic", cost);
    draft.value("search", search);
    let cap = input.analysis.count("max_parents");
    let is_reached = main.structure.parents.iter().any(|own| u64::from(own.count_ones()) == cap)
        && cap as usize + 1 < nodes.all.len();
    let best = if main.structure.is_proved {
        "is the least of any network"
    } else {
        "is the least that hill-climbing found"
    };
    draft.show(phrase![
        "A Bayesian network of ",
        count,
        " variables, among ",
        input.population(totals.n, &totals.size),
        ".",
        totals.left_out.clone(),
        nodes.remarks.as_str(),
        " Its BIC, ",
        cost,
        format!(
            ", {best} with up to {cap} parents for each variable{}.",
            if is_reached {
                "; some variable has that many, so a higher `max_parents:` might do better"
            } else {
                ""
            }
        )
    ]);
    if !main.structure.is_proved {
        let reason = if nodes.all.len() > MOST_EXACT {
            format!("there are more than {MOST_EXACT} variables")
        } else {
            "a proof would need too much memory".to_owned()
        };
        draft.show(caution(format!(
            "This structure comes from hill-climbing and may not be the best, because {reason}."
        )));
    }
    graph::write(draft, &nodes, &main.structure, &replicates);
    let counts = data.counts(&data.weights, &main.structure.parents);
    let safe = calculator::safe_network(input, &nodes, counts);
    risks::write(draft, &nodes, &queries, &main, &replicates, &safe, totals.n);
    draft.show(calculator::page(input, &nodes, safe));
    Ok(())
}
