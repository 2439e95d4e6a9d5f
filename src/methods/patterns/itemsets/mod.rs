//! `itemsets`: items that often occur together, on one day or in one person.

mod baskets;
mod compute;
mod eclat;
mod present;

use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static ITEMSETS: Method = Method {
    signature: Signature {
        name: "itemsets",
        summary: "Items that often occur together",
        technique: "mined frequent sets of items",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the items that sets are made of",
            },
            CASES,
            MIN_SUPPORT,
            Setting::count("max_length", 5, "the most items in a set"),
            Setting::choice("per", &["visit", "person"], "whether a set must fall on one day"),
            Setting::choice(
                "closed",
                &["false", "true"],
                "whether to drop a set that a larger one equals in support",
            ),
            ENTRIES,
            RANK_BY,
            MAX_PATTERNS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        yields: Yields { values: VALUES, tables: &[("patterns", COLUMNS), VARY] },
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
