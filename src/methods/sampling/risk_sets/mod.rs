//! `risk_sets`: for each case, controls who were still at risk on its day.

mod compute;
mod present;

use super::ON;
use super::sets::{CALIPERS, SHORT_SETS};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::FOLLOWED_OUTCOME;
use crate::plan::{OptionType, Role, Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static RISK_SETS: Method<Sample> = Method {
    signature: Signature {
        name: "risk_sets",
        summary: "A nested case-control sample, or a matched cohort",
        technique: "drew controls for each case from its risk set",
        settings: &[
            FOLLOWED_OUTCOME,
            ON,
            CALIPERS,
            Setting::count("ratio", 4, "the most controls for a case"),
            Setting {
                name: "time",
                role: Role::Option(OptionType::TimeScale { default: "calendar" }),
                meaning: "the time that a case and its controls share",
            },
            SHORT_SETS,
        ],
        at_least_one: &[&["outcome"]],
        yields: Yields {
            values: &["n", "n_incomplete", "n_not_at_risk", "events", "sets", "controls"],
            tables: &[("vary", &["sets", "controls", "n"])],
        },
        draws: Some(Sampling::RiskSets),
        varied: Varied { table: "", estimate: None },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(results.sample)
}

/// How an outcome is followed in risk sets.
pub fn matched_cohort_words(events_repeat: bool) -> String {
    let earlier = match events_repeat {
        true => "",
        false => {
            "Anyone who had the outcome between entering the cohort and that day was no longer at risk. "
        }
    };
    format!(
        "Each set’s members were followed from the day on which its case became exposed, and a comparator was censored on becoming exposed. {earlier}A set counted only if its exposed member and a comparator were at risk."
    )
}
