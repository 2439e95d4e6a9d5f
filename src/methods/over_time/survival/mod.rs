//! `survival`: the risk of an outcome over time, by group, and how the groups differ.

mod compute;
mod present;

use super::curves::contrasts::{
    CONTRAST_COLUMNS, MEAN_COLUMNS, VARIED_COLUMNS, VARIED_DIFFERENCES,
};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::CLUSTER;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{BY, FOLLOWED_OUTCOME, REFERENCE};
use crate::methods::shared::time_scale::TIME;
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static SURVIVAL: Method = Method {
    signature: Signature {
        name: "survival",
        summary: "The risk of an outcome over time",
        technique: "estimated the cumulative risk by Kaplan and Meier’s method",
        settings: &[
            FOLLOWED_OUTCOME,
            BY,
            REFERENCE,
            TIME,
            Setting {
                name: "from",
                role: Role::Option(OptionType::Time),
                meaning: "the time at which the risk starts, among those still free of the outcome",
            },
            Setting {
                name: "at",
                role: Role::Option(OptionType::Times),
                meaning: "the times at which to give the risk and compare the groups",
            },
            Setting {
                name: "until",
                role: Role::Option(OptionType::Time),
                meaning: "the time at which the figure ends",
            },
            CLUSTER,
        ],
        at_least_one: &[&["outcome"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_not_at_risk",
                "n_earlier_outcome",
                "n_unmatched",
                "events",
                "logrank_statistic",
                "logrank_p",
                "logrank_log10_p",
                "gray_statistic",
                "gray_p",
                "gray_log10_p",
            ],
            tables: &[
                ("groups", &["n", "events", "competing"]),
                ("risk", &["day", "at_risk", "events", "risk", "se", "lower", "upper", "reason"]),
                ("contrast", CONTRAST_COLUMNS),
                ("restricted_mean", MEAN_COLUMNS),
                ("at_risk", &["day", "n"]),
                ("curve", &["day", "risk", "lower", "upper"]),
                ("vary", &["risk", "lower", "upper", "n", "events"]),
                ("vary_contrast", VARIED_COLUMNS),
                ("vary_restricted_mean", VARIED_COLUMNS),
            ],
        },
        takes_weights: true,
        varied: Varied { table: "risk", estimate: Some(("Risk", false)) },
        varied_differences: VARIED_DIFFERENCES,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
