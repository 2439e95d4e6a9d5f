//! `incidence`: events over person-time, crude and standardised, by group and by calendar period.

pub(super) mod compute;
pub(super) mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::rates::settings::*;
use crate::methods::shared::settings::{BY, FOLLOWED_OUTCOME, REFERENCE, SPLIT};
use crate::plan::{Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static INCIDENCE: Method = Method {
    signature: Signature {
        name: "incidence",
        summary: "Rates of an outcome",
        technique: "estimated incidence rates",
        settings: &[
            FOLLOWED_OUTCOME,
            BY,
            SPLIT,
            PERIOD,
            REFERENCE,
            STANDARDISE,
            AGE_GROUPS,
            Setting::count(PER, 1000, "the person-years that rates are given for"),
            TO,
            EXPECTED,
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
            ],
            tables: &[
                ("rates", &["n", "events", "person_years", "rate", "lower", "upper", "reason"]),
                STANDARDISED_TABLE,
                TREND_TABLE,
                STANDARDISED_TREND_TABLE,
                ("vary", &["rate", "lower", "upper", "n", "events"]),
                VARY_STANDARDISED,
                VARY_SMR,
                VARY_TREND,
                VARY_STANDARDISED_TREND,
            ],
        },
        takes_weights: true,
        takes_repeats: true,
        varied: Varied { table: "rates", estimate: Some(("Rate per {per} person-years", false)) },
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
