//! `sccs`: the self-controlled case series.

mod assumptions;
mod compute;
mod controls;
mod observation;
mod present;

use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::controls::*;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{FOLLOWED_OUTCOME, REFERENCE};
use crate::methods::shared::subgroups::INTERACTION_TABLE;
use crate::plan::{SelfControlled, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

#[rustfmt::skip]
const TABLES: &[(&str, &[&str])] = &[
    ("adjusted", &["events", "days", "coefficient", "se", "rate_ratio", "lower", "upper", "p", "log10_p", "method", "reason", "calibrated_ratio", "calibrated_lower", "calibrated_upper", "calibrated_p"]),
    ("checks", &["events", "expected", "ratio", "lower", "upper", "verdict"]),
    ("subgroups", &["cases", "events", "days", "coefficient", "se", "rate_ratio", "lower", "upper", "p", "log10_p", "method", "reason"]),
    INTERACTION_TABLE,
    ("controls", &["n", "events", "reference_n", "reference_events", "coefficient", "se", "rate_ratio", "lower", "upper", "p", "log10_p", "reason"]),
    VARIED_CALIBRATED_TABLE,
    ("vary", &["rate_ratio", "lower", "upper", "p", "cases"]),
];

pub static SCCS: Method = Method {
    signature: Signature {
        name: "sccs",
        summary: "Rate ratios within people: the self-controlled case series",
        technique: "estimated rate ratios by a self-controlled case series",
        settings: &[
            FOLLOWED_OUTCOME,
            Setting::variable(
                EXPOSURE,
                VariableRole::Exposure,
                "the windows of interest, written with `now`",
            ),
            Setting::variable(
                "adjust",
                VariableRole::Covariate,
                "other variables that change with `now`, such as a window before exposure",
            ),
            AGE_GROUPS,
            SEASON,
            SUBGROUPS,
            REFERENCE,
            NEGATIVE_CONTROLS,
        ],
        at_least_one: &[&["outcome"], &[EXPOSURE]],
        refused: &[
            ("split", "remove it: a case series cuts time wherever a variable changes"),
            ("strata", "remove it: each case is a stratum"),
        ],
        yields: Yields {
            values: &[
                "cases",
                "events",
                "n_incomplete",
                "null_mean",
                "null_sd",
                "ease",
                "controls_used",
            ],
            tables: TABLES,
        },
        self_controlled: Some(SelfControlled::CaseSeries),
        takes_terms: true,
        takes_repeats: true,
        optional_tables: &[
            ("subgroups", "subgroups"),
            ("interaction", "subgroups"),
            ("controls", "negative_controls"),
            ("vary_calibrated", "negative_controls"),
        ],
        varied: Varied { table: "adjusted", estimate: Some(("Rate ratio", true)) },
        varied_differences: &[VARIED_CALIBRATED],
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    match input.analysis.is_of_controls {
        true => present::present_controls(input, &controls::fit_controls(input)?, draft),
        false => present::present(input, &compute::compute(input)?, draft),
    }
    Ok(())
}
