//! `comorbidity`: pairs of terms that people have together more often than their probabilities of
//! each would give. It is a reconstruction of the test of Lemmon et al. 2021.

mod compute;
mod present;
mod settings;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static COMORBIDITY: Method = Method {
    signature: Signature {
        name: "comorbidity",
        summary: "Terms that go together, given each person's chance of each",
        technique: "tested all pairs of terms against a Poisson binomial null, with Bonferroni’s correction",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the terms to pair",
            },
            Setting::variable(
                "adjust",
                VariableRole::Covariate,
                "the variables that each term's chance depends on",
            ),
            Setting::count("min_people", 15, "the fewest people with a term for it to be tested"),
            Setting {
                name: "alpha",
                role: Role::Option(OptionType::Share { default: None }),
                meaning: "the p-value that a pair must be under, in place of Bonferroni's",
            },
            Setting {
                name: "min_gap",
                role: Role::Option(OptionType::Length),
                meaning: "the time that must pass for one term to count as after another",
            },
            Setting {
                name: "focus",
                role: Role::Option(OptionType::Keys { count: 1 }),
                meaning: "the item whose trajectory is drawn",
            },
            Setting {
                name: "pair",
                role: Role::Option(OptionType::Keys { count: 2 }),
                meaning: "two items whose test is set against stratified χ²",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "terms",
                "tested",
                "significant",
                "directed",
                "log10_alpha",
                "clusters",
                "description_length",
                "focus",
            ],
            tables: &[
                ("pairs", &present::PAIR_COLUMNS),
                ("flux", present::FLUX_COLUMNS),
                ("clusters", &["label", "people", "cluster", "degree"]),
                ("influence", &["terms", "percent"]),
                ("trajectory", present::FLUX_COLUMNS),
                ("power", &present::POWER_COLUMNS),
                ("vary", &["observed", "expected", "ratio", "log10_p"]),
            ],
        },
        varied: Varied { table: "pairs", estimate: None },
        optional_tables: &[("trajectory", "focus"), ("power", "pair")],
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
