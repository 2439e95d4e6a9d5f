//! `pathways`: lines of treatment, with their combinations, switches and stops.

mod compute;
mod lines;
mod present;

pub use compute::lines_of_entries;
pub use lines::LineRules;
pub use present::treatment_key;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::flows::FLOWS;
use crate::methods::shared::input::{Input, Method};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

const fn length(name: &'static str, meaning: &'static str) -> Setting {
    Setting { name, role: Role::Option(OptionType::Length), meaning }
}

pub static PATHWAYS: Method = Method {
    signature: Signature {
        name: "pathways",
        summary: "Lines of treatment, with their combinations, switches and stops",
        technique: "described lines of treatment",
        settings: &[
            Setting { name: "items", role: Role::ItemsWithEnds, meaning: "the treatments" },
            length(
                "gap",
                "the longest time from the end of a supply to its refill; 30 days unless given",
            ),
            length(
                "min_duration",
                "the least time for which a combination is a line; 30 days unless given",
            ),
            length("lasting", "the least length of each record"),
            Setting::count("max_lines", 4, "the most lines in a pathway"),
            Setting::count("min_people", 1, "the fewest people in a row that is named"),
            Setting::count("top", 25, "the most pathways that are named"),
        ],
        at_least_one: &[&["items"]],
        yields: Yields {
            values: &["n", "n_incomplete", "treated", "untreated"],
            tables: &[
                ("pathways", &["label", "n", "percent"]),
                (
                    "lines",
                    &[
                        "label", "n", "percent", "added", "switched", "reduced", "stopped",
                        "ongoing",
                    ],
                ),
                FLOWS,
                ("vary", &["n", "percent"]),
            ],
        },
        varied: Varied { table: "pathways", estimate: None },
        only_counts: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
