//! `weight`: weights from the propensity score.

mod compute;
mod distribution;
mod present;
mod settings;

pub use settings::RETAINED;
use settings::{SCORE_RANGE, TRUNCATE, WEIGHTS};

use super::{BALANCE, CODE_BALANCE, EXPOSURE, GROUPS, ON, PROPENSITY, STRONGEST, VARY};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static WEIGHT: Method<Sample> = Method {
    signature: Signature {
        name: "weight",
        summary: "Weights that balance the exposed and the unexposed",
        technique: "weighted people by their propensity scores",
        settings: &[
            EXPOSURE,
            ON,
            PROPENSITY,
            REFERENCE,
            Setting::choice(
                "weights",
                &["inverse_probability", "stabilised", "overlap", "exposed"],
                "the kind of weights, which decides whom the effect is about",
            ),
            SCORE_RANGE,
            RETAINED,
            TRUNCATE,
        ],
        at_least_one: &[&["exposure"], &["on", "propensity"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "kept",
                "max_weight",
                "mean_weight",
                "auc",
                "equipoise",
                "max_smd_after",
                "terms",
                "selected",
                "penalty",
            ],
            tables: &[GROUPS, WEIGHTS, BALANCE, CODE_BALANCE, STRONGEST, VARY],
        },
        draws: Some(Sampling::Weighted),
        varied: Varied { table: "balance", estimate: None },
        takes_terms: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(results.balance.sample)
}
