//! `time_series`: whether a rate changed its level or its trend on a date.

mod compute;
mod effects;
mod present;
mod subgroups;
pub mod words;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::rates::settings::PER;
use crate::methods::shared::settings::{BY, FOLLOWED_OUTCOME, REFERENCE, SPLIT};
use crate::methods::shared::subgroups::{INTERACTION_TABLE, SUBGROUP_TABLES, SUBGROUPS};
use crate::plan::*;
use crate::results::Draft;

const EFFECT_COLUMNS: &[&str] =
    &["rate_ratio", "lower", "upper", "se", "errors", "p", "log10_p", "reason"];

pub static TIME_SERIES: Method = Method {
    signature: Signature {
        name: "time_series",
        summary: "The change in a rate’s level and trend on a date",
        technique: "analysed an interrupted time series",
        settings: &[
            FOLLOWED_OUTCOME,
            Setting {
                name: CHANGE_SETTING,
                role: Role::Option(OptionType::Date),
                meaning: "the first day on which the change was in force",
            },
            Setting::choice(
                PERIOD_SETTING,
                &["month", "quarter", "year"],
                "the calendar periods that each have a rate",
            ),
            Setting::choice("season", &["true", "false"], "whether to adjust for the time of year"),
            Setting::choice("slope", &["true", "false"], "whether the trend may change too"),
            Setting {
                name: "lags",
                role: Role::Option(OptionType::WholeOrAutomatic),
                meaning: "over how many periods errors may be correlated; without it, from the series’ length",
            },
            Setting { meaning: "two groups, of which the first is the control series", ..BY },
            SUBGROUPS,
            SPLIT,
            REFERENCE,
            Setting::count(PER, 1000, "the person-years that rates are given for"),
        ],
        at_least_one: &[&["outcome"], &[CHANGE_SETTING]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_not_at_risk",
                "n_earlier_outcome",
                "n_unmatched",
                "events",
                "lags",
            ],
            tables: &[
                ("effects", EFFECT_COLUMNS),
                ("series_effects", EFFECT_COLUMNS),
                (
                    "series",
                    &[
                        "periods_before",
                        "periods_after",
                        "events_before",
                        "events_after",
                        "dispersion",
                    ],
                ),
                ("rates", &["n", "events", "person_years", "rate", "lower", "upper", "reason"]),
                ("model", &["fitted", "counterfactual"]),
                (
                    "subgroups",
                    &[
                        "events_before",
                        "events_after",
                        "rate_ratio",
                        "lower",
                        "upper",
                        "se",
                        "errors",
                        "p",
                        "log10_p",
                        "reason",
                    ],
                ),
                INTERACTION_TABLE,
                ("vary", &["rate_ratio", "lower", "upper", "events"]),
            ],
        },
        takes_repeats: true,
        varied: Varied { table: "effects", estimate: Some(("Rate ratio", true)) },
        optional_tables: &[("series_effects", BY.name), SUBGROUP_TABLES[0], SUBGROUP_TABLES[1]],
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}
