//! `logistic`: crude and adjusted odds ratios, conditional on any strata or matched sets.

mod compute;
mod present;

use super::settings::{ADJUST, EXPOSURE, SCREEN};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::plan::{Signature, Varied, Yields};
use crate::results::Draft;

const COLUMNS: &[&str] = &[
    "n",
    "events",
    "coefficient",
    "se",
    "odds_ratio",
    "lower",
    "upper",
    "p",
    "log10_p",
    "method",
    "reason",
];

pub static LOGISTIC: Method = Method {
    signature: Signature {
        name: "logistic",
        summary: "Crude and adjusted odds ratios",
        technique: "estimated odds ratios by logistic regression (with Firth’s penalty in case of separation)",
        settings: &[OUTCOME, EXPOSURE, ADJUST, REFERENCE, STRATA, CLUSTER, CENSORED, SCREEN],
        at_least_one: &[&["outcome"], &["exposure", "adjust"]],
        yields: Yields {
            values: &["n", "n_incomplete", "n_censored", "n_not_at_risk", "events", "intercept"],
            tables: &[
                ("crude", COLUMNS),
                ("adjusted", COLUMNS),
                ("vary", &["odds_ratio", "lower", "upper", "p", "n", "events"]),
            ],
        },
        takes_weights: true,
        varied: Varied { table: "adjusted", estimate: Some(("Odds ratio", true)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(())
}
