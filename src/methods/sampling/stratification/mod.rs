//! `stratify`: strata of the propensity score.

mod compute;
mod present;

use super::{BALANCE, CODE_BALANCE, EXPOSURE, GROUPS, PROPENSITY, STRONGEST, VARY};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static STRATIFY: Method<Sample> = Method {
    signature: Signature {
        name: "stratify",
        summary: "Strata of people with about the same propensity score",
        technique: "stratified people by their propensity scores",
        settings: &[
            EXPOSURE,
            PROPENSITY,
            REFERENCE,
            Setting::count("strata", 5, "how many strata of equal size the score is cut into"),
        ],
        at_least_one: &[&["exposure"], &["propensity"]],
        refused: &[(
            "on",
            "give these variables to the `strata:` of the model, or add them to `propensity:`",
        )],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "kept",
                "auc",
                "equipoise",
                "max_smd_after",
                "terms",
                "selected",
                "penalty",
            ],
            tables: &[
                GROUPS,
                ("strata", &["exposed", "unexposed"]),
                BALANCE,
                CODE_BALANCE,
                STRONGEST,
                VARY,
            ],
        },
        draws: Some(Sampling::Stratified),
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
