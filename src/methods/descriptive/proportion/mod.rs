//! `proportion`: the share with an outcome in each group, against a target.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::BY;
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static PROPORTION: Method = Method {
    signature: Signature {
        name: "proportion",
        summary: "The share with an outcome, by group",
        technique: "estimated proportions",
        settings: &[
            OUTCOME,
            BY,
            Setting {
                name: "target",
                role: Role::Option(OptionType::Share { default: None }),
                meaning: "the share that each group should reach",
            },
            CENSORED,
        ],
        at_least_one: &[&["outcome"]],
        yields: Yields {
            values: &["n", "n_incomplete", "n_censored", "n_not_at_risk", "events"],
            tables: &[
                (
                    "groups",
                    &[
                        "n",
                        "events",
                        "percent",
                        "lower",
                        "upper",
                        "meets_target",
                        "verdict",
                        "effective_n",
                        "reason",
                    ],
                ),
                ("vary", &["percent", "lower", "upper", "n", "events"]),
            ],
        },
        takes_weights: true,
        varied: Varied { table: "groups", estimate: Some(("Percent", false)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
