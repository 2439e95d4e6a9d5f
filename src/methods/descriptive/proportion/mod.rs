//! `proportion`: the share with an outcome in each group or period, crude and standardised, and against a target.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::rates::settings::*;
use crate::methods::shared::settings::{BY, REFERENCE};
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
            PERIOD,
            REFERENCE,
            STANDARDISE,
            AGE_GROUPS,
            Setting::count(PER, 100, "the number of people that rates are given for"),
            TO,
            EXPECTED,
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
                        "rate",
                        "rate_lower",
                        "rate_upper",
                        "meets_target",
                        "verdict",
                        "effective_n",
                        "reason",
                    ],
                ),
                STANDARDISED_TABLE,
                TREND_TABLE,
                STANDARDISED_TREND_TABLE,
                ("vary", &["percent", "lower", "upper", "n", "events"]),
                VARY_STANDARDISED,
                VARY_SMR,
                VARY_TREND,
                VARY_STANDARDISED_TREND,
            ],
        },
        takes_weights: true,
        varied: Varied { table: "groups", estimate: Some(("Percent", false)) },
        varied_differences: FURTHER_VARIED,
        optional_tables: OPTIONAL_TABLES,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
