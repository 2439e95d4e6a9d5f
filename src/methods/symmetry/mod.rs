//! `symmetry`: whether a marker starts after a drug more often than before it.

mod cells;
mod compute;
mod present;
mod subgroups;
pub mod words;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::methods::shared::subgroups::{INTERACTION_TABLE, SUBGROUP_TABLES, SUBGROUPS};
use crate::plan::*;
use crate::results::Draft;

pub static SYMMETRY: Method = Method {
    signature: Signature {
        name: "symmetry",
        summary: "Whether markers start after a drug more often than before it",
        technique: "did a sequence symmetry analysis",
        settings: &[
            Setting {
                name: DRUG_SETTING,
                role: Role::Items { need_dates: true },
                meaning: "the drug, or several that are each set against every marker",
            },
            Setting {
                name: MARKERS_SETTING,
                role: Role::Items { need_dates: true },
                meaning: "the drugs or diagnoses that could mark an effect",
            },
            Setting {
                name: "max_gap",
                role: Role::Option(OptionType::Length),
                meaning: "the longest time between the two starts; without it, any",
            },
            Setting::count(
                "min_count",
                1,
                "the fewest people with both starts for a code to be ranked",
            ),
            SUBGROUPS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&[DRUG_SETTING], &[MARKERS_SETTING]],
        yields: Yields {
            values: &["n", "pairs"],
            tables: &[
                (
                    "ranking",
                    &[
                        "label",
                        "drug_first",
                        "marker_first",
                        "crude_ratio",
                        "null_ratio",
                        "ratio",
                        "lower",
                        "upper",
                        "p",
                        "log10_p",
                        "q",
                        "reason",
                    ],
                ),
                ("gaps", &["n"]),
                (
                    "subgroups",
                    &[
                        "drug_first",
                        "marker_first",
                        "crude_ratio",
                        "null_ratio",
                        "ratio",
                        "lower",
                        "upper",
                        "p",
                        "log10_p",
                        "reason",
                    ],
                ),
                INTERACTION_TABLE,
                ("vary", &["ratio", "lower", "upper", "drug_first", "marker_first"]),
            ],
        },
        optional_tables: &SUBGROUP_TABLES,
        varied: Varied { table: "ranking", estimate: Some(("Adjusted sequence ratio", true)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
