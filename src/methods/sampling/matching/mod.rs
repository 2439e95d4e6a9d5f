//! `match`: exact matching, and matching to the nearest propensity score.

mod compute;
mod present;

use super::sets::{CALIPERS, SHORT_SETS};
use super::{BALANCE, CODE_BALANCE, EXPOSURE, GROUPS, ON, PROPENSITY, STRONGEST, VARY};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{OptionType, Role, Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static MATCH: Method<Sample> = Method {
    signature: Signature {
        name: "match",
        summary: "Matched sets of an exposed person and controls",
        technique: "matched exposed to unexposed people",
        settings: &[
            EXPOSURE,
            ON,
            PROPENSITY,
            REFERENCE,
            Setting::count("ratio", 1, "the most controls in a set"),
            Setting {
                name: "caliper",
                role: Role::Option(OptionType::Width { default: 0.2 }),
                meaning: "the widest gap in a set, in standard deviations of the score's logit",
            },
            CALIPERS,
            SHORT_SETS,
        ],
        at_least_one: &[&["exposure"], &["on", "propensity", "calipers"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "kept",
                "sets",
                "auc",
                "equipoise",
                "max_smd_after",
                "terms",
                "selected",
                "penalty",
            ],
            tables: &[GROUPS, BALANCE, CODE_BALANCE, STRONGEST, VARY],
        },
        draws: Some(Sampling::Matched),
        varied: Varied { table: "balance", estimate: None },
        takes_terms: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(results.sample)
}
