//! The settings of `trial`.

use crate::plan::{Analysis, OptionType, Role, Setting, VariableRole};

pub const TREATMENT: Setting = Setting {
    name: "treatment",
    role: Role::Treatment,
    meaning: "the events of which the first, on or after index, starts the treatment",
};
pub const GRACE: Setting = Setting {
    name: "grace",
    role: Role::Option(OptionType::Length),
    meaning: "how long after index the treated arm has to start",
};
pub const STAY_ON: Setting = Setting::variable(
    "stay_on",
    VariableRole::Arm,
    "a condition on `now` that the treated arm must keep once it has started",
);
pub const ADJUST: Setting = Setting::variable(
    "adjust",
    VariableRole::Covariate,
    "the confounders, at index or on `now`, by which starting and stopping are modelled",
);
pub const AT: Setting = Setting {
    name: "at",
    role: Role::Option(OptionType::Times),
    meaning: "the times at which to give the risk and compare the arms",
};
pub const RESAMPLES: Setting =
    Setting::count("resamples", 200, "how many resamples of people the intervals come from");

/// The last day on which the treated arm may start.
pub fn last_day_of_grace(analysis: &Analysis) -> i32 {
    analysis.length(GRACE.name).expect("the signature asks for it").nominal_days()
}
