//! The settings of the self-controlled designs.

use crate::base::day::Step;
use crate::plan::*;

pub const EXPOSURE: &str = "exposure";
pub const SUBGROUPS: Setting = Setting::variable(
    "subgroups",
    VariableRole::Grouping,
    "the variables in each of whose groups the exposure’s effect is given",
);
pub const AGE_GROUPS: Setting = Setting {
    name: AGE_GROUPS_SETTING,
    role: Role::Option(OptionType::Times),
    meaning: "the ages at which a new group starts",
};
pub const SEASON: Setting = Setting::choice(
    "season",
    &["false", "true"],
    "whether each month of the year has its own rate",
);
pub const CONTROL_DAYS: Setting = Setting {
    name: CONTROL_DAYS_SETTING,
    role: Role::Option(OptionType::Times),
    meaning: "how long before index each control day lies",
};
pub const TIME_CONTROLS: Setting = Setting {
    name: "time_controls",
    role: Role::FurtherCohorts,
    meaning: "people without the event, whose trend in exposure corrects the odds ratio",
};

/// Those of `age_groups:` or `controls:`, rising, each as it is written.
pub fn times<'a>(analysis: &'a Analysis, setting: &Setting) -> &'a [(String, Step)] {
    match analysis.options.get(setting.name) {
        Some(OptionValue::Times(times)) => times,
        _ => &[],
    }
}

pub fn has_season(analysis: &Analysis) -> bool {
    analysis.choice(SEASON.name) == Some("true")
}

pub fn counts_all_events(analysis: &Analysis) -> bool {
    analysis.options.contains_key(COUNTS_ALL_EVENTS)
}

/// Their positions among the stacked cohorts.
pub fn time_controls(analysis: &Analysis) -> &[usize] {
    match analysis.options.get(TIME_CONTROLS.name) {
        Some(OptionValue::Cohorts(positions)) => positions,
        _ => &[],
    }
}
