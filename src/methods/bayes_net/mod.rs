//! `bayes_net`: which variables depend on which, and the risks that follow from that.

mod chosen_by;
mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::plan::{OptionType, Role, Setting, Signature, SourceType, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static BAYES_NET: Method = Method {
    signature: Signature {
        name: "bayes_net",
        summary: "A Bayesian network, with joint risks and a calculator",
        technique: "learnt a Bayesian network by the Bayesian information criterion",
        settings: &[
            Setting::variable(
                "variables",
                VariableRole::States,
                "the conditions, categories and `codes_of` that are the nodes",
            ),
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
            Setting::count("max_codes", 20, "how many codes `chosen_by:` takes"),
            Setting::count("max_parents", 4, "the most parents of a variable"),
            Setting {
                name: "bootstrap",
                role: Role::Option(OptionType::Whole { default: 100 }),
                meaning: "how many resamples the network is learnt from again",
            },
            CENSORED,
        ],
        at_least_one: &[&["variables"]],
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
                ("risks", &present::RISK_COLUMNS),
                ("vary", &["risk", "fold_change", "sd"]),
            ],
        },
        varied: Varied { table: "risks", estimate: None },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
