//! `itemsets`: items that often occur together, on one day or in one person.

mod baskets;
mod compute;
mod eclat;
mod present;

use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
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
            Setting {
                name: "max_length",
                role: Role::Option(OptionType::Count { default: 5 }),
                meaning: "the most items in a set",
            },
            Setting {
                name: "per",
                role: Role::Option(OptionType::Choice {
                    words: &["visit", "person"],
                    has_default: true,
                }),
                meaning: "whether a set must fall on one day",
            },
            Setting {
                name: "closed",
                role: Role::Option(OptionType::Choice {
                    words: &["false", "true"],
                    has_default: true,
                }),
                meaning: "whether to drop a set that a larger one equals in support",
            },
            ENTRIES,
            RANK_BY,
            MAX_PATTERNS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields { values: VALUES, tables: &[("patterns", COLUMNS), VARY] },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "patterns", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
