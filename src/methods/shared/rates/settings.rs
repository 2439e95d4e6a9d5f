//! The settings and tables of standardisation and of trends.

use crate::base::period::CalendarPeriod;
use crate::plan::*;

pub const PERIOD: Setting = Setting {
    name: PERIOD_SETTING,
    role: Role::Option(OptionType::Choice { words: &CalendarPeriod::NAMES, has_default: false }),
    meaning: "the calendar periods that each have a rate",
};
pub const STANDARDISE: Setting = Setting::variable(
    STANDARDISE_SETTING,
    VariableRole::Standardised,
    "what rates are standardised for",
);
pub const AGE_GROUPS: Setting = Setting {
    name: "age_groups",
    role: Role::Option(OptionType::Cuts),
    meaning: "the ages at which a new band starts, in place of the standard’s own",
};
pub const TO: Setting = Setting {
    name: "to",
    role: Role::Source(SourceType::StandardPopulation),
    meaning: "the standard population; without it or `expected:`, `pooled`",
};
pub const EXPECTED: Setting = Setting {
    name: "expected",
    role: Role::Source(SourceType::OutsideRates),
    meaning: "the rates that give the expected events, in place of the reference group’s",
};
pub const PER: &str = "per";

pub const STANDARDISED_TABLE: TableShape = (
    "standardised",
    &[
        "rate",
        "lower",
        "upper",
        "ratio",
        "ratio_lower",
        "ratio_upper",
        "observed",
        "expected",
        "smr",
        "smr_lower",
        "smr_upper",
        "reason",
    ],
);
const TREND_COLUMNS: &[&str] = &["annual_percent_change", "lower", "upper", "periods", "reason"];
pub const TREND_TABLE: TableShape = ("trend", TREND_COLUMNS);
pub const STANDARDISED_TREND_TABLE: TableShape = ("standardised_trend", TREND_COLUMNS);

pub const VARY_STANDARDISED: TableShape = ("vary_standardised", &["rate", "lower", "upper"]);
pub const VARY_SMR: TableShape = ("vary_smr", &["smr", "smr_lower", "smr_upper"]);
pub const VARY_TREND: TableShape = ("vary_trend", &["annual_percent_change", "lower", "upper"]);
pub const VARY_STANDARDISED_TREND: TableShape = ("vary_standardised_trend", VARY_TREND.1);

pub const OPTIONAL_TABLES: &[(&str, &str)] = &[
    (STANDARDISED_TABLE.0, STANDARDISE.name),
    (STANDARDISED_TREND_TABLE.0, STANDARDISE.name),
    (STANDARDISED_TREND_TABLE.0, PERIOD.name),
    (TREND_TABLE.0, PERIOD.name),
    (VARY_STANDARDISED.0, STANDARDISE.name),
    (VARY_SMR.0, STANDARDISE.name),
    (VARY_TREND.0, PERIOD.name),
    (VARY_STANDARDISED_TREND.0, STANDARDISE.name),
    (VARY_STANDARDISED_TREND.0, PERIOD.name),
];

pub const FURTHER_VARIED: &[(&str, Varied)] = &[
    (VARY_STANDARDISED.0, varied(STANDARDISED_TABLE, "Standardised rate", false)),
    (VARY_SMR.0, varied(STANDARDISED_TABLE, "SMR", true)),
    (VARY_TREND.0, varied(TREND_TABLE, "Annual percent change", false)),
    (
        VARY_STANDARDISED_TREND.0,
        varied(STANDARDISED_TREND_TABLE, "Standardised annual percent change", false),
    ),
];

const fn varied((table, _): TableShape, estimate: &'static str, is_ratio: bool) -> Varied {
    Varied { table, estimate: Some((estimate, is_ratio)) }
}
