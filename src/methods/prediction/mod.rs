//! `next_event`: which item comes next, given those so far, by models tested on held-out people.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::folds::FOLDS;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static NEXT_EVENT: Method = Method {
    signature: Signature {
        name: "next_event",
        summary: "Models that predict which item comes next",
        technique: "compared models that predict the next item, by cross-validation with folds of people",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: true },
                meaning: "the items that sequences are made of",
            },
            Setting {
                name: "models",
                role: Role::Option(OptionType::Choices {
                    words: &["majority", "markov", "cpt", "cpt_plus", "kcpt_plus", "rnn", "lstm"],
                }),
                meaning: "the models to compare with the two baselines",
            },
            FOLDS,
            Setting::count("min_people", 1, "the fewest people with an item for it to count"),
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        yields: Yields {
            values: &["n", "n_incomplete", "sequences", "examples", "best", "baseline"],
            tables: &[
                ("models", present::COLUMNS.split_at(2).1),
                ("outcomes", present::COLUMNS.split_at(16).0),
                ("histories", &["label", "n", "continuing"]),
                ("next", &["label", "n", "percent"]),
                ("vary", &["accuracy", "mcc", "auc"]),
            ],
        },
        varied: Varied { table: "models", estimate: None },
        only_counts: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
