//! `disproportionality`: a ranking of items by how much more often than expected they go with
//! being a case, or with other items.

mod compute;
mod figures;
mod over_time;
mod present;
mod ranking;
mod shrinkage;
mod subgroups;
mod table;
mod trend;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::disproportion::columns::columns_with_measures;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{BY, KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

const COLUMNS: &[&str] = columns_with_measures!(
    ["label"],
    ["ebgm", "eb05", "eb95", "chi_squared", "signals", "criteria_met"],
    []
);

/// For the Methods section.
pub const MEASURE_WORDS: &str = "The measures were the reporting odds ratio, the proportional reporting ratio and the information component, with false-discovery rates, and the empirical Bayes geometric mean. Unless the prior of that was given, it was fitted to all codes of the items’ systems in this population.";

pub static DISPROPORTIONALITY: Method = Method {
    signature: Signature {
        name: "disproportionality",
        summary: "Items that go with an outcome more often than expected",
        technique: "ranked items by disproportionality",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the items to rank",
            },
            Setting::variable(
                "cases",
                VariableRole::Cases,
                "the condition that makes someone a case",
            ),
            Setting {
                name: "against",
                role: Role::Items { need_dates: false },
                meaning: "other items, each of which is paired with each of `items:`",
            },
            Setting::count("min_count", 3, "the least `a` of a ranked row"),
            Setting::choice(
                "rank_by",
                &[
                    "ic025",
                    "eb05",
                    "ror_lower",
                    "prr_lower",
                    "ic",
                    "ebgm",
                    "ror",
                    "prr",
                    "ratio",
                    "a",
                    "p",
                ],
                "the column that orders the ranking",
            ),
            STRATA,
            Setting { meaning: "the groups within each of which the items are also ranked", ..BY },
            Setting::variable(
                "over",
                VariableRole::Date,
                "the date by whose quarters the first rows are followed",
            ),
            Setting {
                name: "prior",
                role: Role::Option(OptionType::Prior),
                meaning: "α₁, β₁, α₂, β₂ and P of EBGM's prior, in place of fitting it",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"], &["cases", "against"]],
        at_most_one: &[&["cases", "against"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_undated",
                "cases",
                "pairs",
                "prior_log_likelihood",
                "rival_log_likelihood",
                "prior_alpha1",
                "prior_beta1",
                "prior_alpha2",
                "prior_beta2",
                "prior_p",
                "prior_pairs",
            ],
            tables: &[
                ("ranking", COLUMNS),
                ("groups", &["n", "pairs"]),
                ("subgroups", COLUMNS),
                ("interaction", &["p", "log10_p"]),
                ("trend", over_time::TREND_COLUMNS),
                ("detection", &["since"]),
                ("years", &["n"]),
                ("vary", &["ror", "ror_lower", "ror_upper", "a", "ic025"]),
            ],
        },
        optional_tables: &[
            ("groups", "by"),
            ("subgroups", "by"),
            ("interaction", "by"),
            ("trend", "over"),
            ("detection", "over"),
            ("years", "over"),
        ],
        varied: Varied { table: "ranking", estimate: Some(("Reporting odds ratio", true)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
