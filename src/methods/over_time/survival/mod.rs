//! `survival`: the risk of an outcome over time, by group, and the log-rank test.

mod compute;
mod curve;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::CLUSTER;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{BY, FOLLOWED_OUTCOME};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static SURVIVAL: Method = Method {
    signature: Signature {
        name: "survival",
        summary: "The risk of an outcome over time",
        technique: "estimated the cumulative risk (Kaplan–Meier, or Aalen–Johansen with a competing event)",
        settings: &[
            FOLLOWED_OUTCOME,
            BY,
            Setting {
                name: "at",
                role: Role::Option(OptionType::Times),
                meaning: "the times since index at which to give the risk",
            },
            Setting {
                name: "until",
                role: Role::Option(OptionType::Length),
                meaning: "the time since index at which the figure ends",
            },
            CLUSTER,
        ],
        at_least_one: &[&["outcome"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_not_at_risk",
                "events",
                "logrank_statistic",
                "logrank_p",
                "logrank_log10_p",
            ],
            tables: &[
                ("groups", &["n", "events", "competing"]),
                ("risk", &["day", "at_risk", "events", "risk", "se", "lower", "upper", "reason"]),
                ("at_risk", &["day", "n"]),
                ("curve", &["day", "risk", "lower", "upper"]),
                ("vary", &["risk", "lower", "upper", "n", "events"]),
            ],
        },
        takes_weights: true,
        varied: Varied { table: "risk", estimate: Some(("Risk", false)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
