//! `sequences`: items that often occur in one order.

mod compute;
mod prefix_span;
mod present;

use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::flows::{FLOWS, STEPS};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static SEQUENCES: Method = Method {
    signature: Signature {
        name: "sequences",
        summary: "Items that often occur in one order",
        technique: "mined frequent sequences of items with PrefixSpan",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: true },
                meaning: "the items that sequences are made of",
            },
            CASES,
            MIN_SUPPORT,
            Setting::count("min_length", 1, "the fewest items in a sequence that is reported"),
            Setting::count("max_length", 6, "the most items in a sequence"),
            Setting {
                name: "max_gap",
                role: Role::Option(OptionType::Length),
                meaning: "the longest time from one step to the next",
            },
            Setting::choice("onsets", &["first", "all"], "whether only an item's first day counts"),
            ENTRIES,
            RANK_BY,
            MAX_PATTERNS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        yields: Yields {
            values: VALUES,
            tables: &[("patterns", COLUMNS), ("beside", COLUMNS), STEPS, FLOWS, VARY],
        },
        varied: Varied { table: "patterns", estimate: None },
        only_counts: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
