//! `case_crossover`: the day of each event against earlier days of the same person.

mod compute;
mod present;

use super::settings::*;
use crate::methods::shared::input::Method;
use crate::methods::shared::settings::REFERENCE;
use crate::methods::shared::subgroups::INTERACTION_TABLE;
use crate::plan::{SelfControlled, Setting, Signature, VariableRole, Varied, Yields};

#[rustfmt::skip]
const RATIO_COLUMNS: &[&str] =
    &["events", "coefficient", "se", "odds_ratio", "lower", "upper", "p", "log10_p", "method", "reason"];

#[rustfmt::skip]
const TABLES: &[(&str, &[&str])] = &[
    ("adjusted", RATIO_COLUMNS),
    ("uncorrected", RATIO_COLUMNS),
    ("trend", RATIO_COLUMNS),
    ("subgroups", &["cases", "events", "coefficient", "se", "odds_ratio", "lower", "upper", "p", "log10_p", "method", "reason"]),
    INTERACTION_TABLE,
    ("vary", &["odds_ratio", "lower", "upper", "p", "cases"]),
];

pub static CASE_CROSSOVER: Method = Method {
    signature: Signature {
        name: "case_crossover",
        summary: "Odds ratios within people: the day of an event against earlier days",
        technique: "estimated odds ratios by a case-crossover design",
        settings: &[
            Setting::variable(
                EXPOSURE,
                VariableRole::Exposure,
                "the windows of interest, written with `index`, which is the day of the event",
            ),
            Setting::variable(
                "adjust",
                VariableRole::Covariate,
                "other variables that change with `index`",
            ),
            CONTROL_DAYS,
            TIME_CONTROLS,
            SUBGROUPS,
            REFERENCE,
        ],
        at_least_one: &[&[EXPOSURE], &[CONTROL_DAYS.name]],
        refused: &[("outcome", "remove it, and name a cohort whose `index:` is the event")],
        yields: Yields {
            values: &["cases", "informative", "time_controls", "n_unobserved", "n_incomplete"],
            tables: TABLES,
        },
        self_controlled: Some(SelfControlled::Crossover),
        takes_terms: true,
        optional_tables: &[
            ("uncorrected", TIME_CONTROLS.name),
            ("trend", TIME_CONTROLS.name),
            ("subgroups", "subgroups"),
            ("interaction", "subgroups"),
        ],
        varied: Varied { table: "adjusted", estimate: Some(("Odds ratio", true)) },
        ..Signature::DEFAULT
    },
    run: |input, draft| {
        present::present(input, &compute::compute(input)?, draft);
        Ok(())
    },
};
