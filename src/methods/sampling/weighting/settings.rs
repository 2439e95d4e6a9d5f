//! The settings and the table that only `weight` has.

use crate::plan::{OptionType, Role, Setting, VariableRole};

pub(super) const SCORE_RANGE: Setting = Setting {
    name: "score_range",
    role: Role::Option(OptionType::ProbabilityRange),
    meaning: "the least and the greatest propensity score of those who are kept",
};
pub const RETAINED: Setting = Setting::variable(
    "retained",
    VariableRole::Test,
    "the condition of not being lost; only those who meet it are kept, and are weighted to stand for all",
);
pub(super) const TRUNCATE: Setting = Setting {
    name: "truncate",
    role: Role::Option(OptionType::Share { default: None }),
    meaning: "the quantile at which the weights are capped",
};
pub(super) const WEIGHTS: (&str, &[&str]) = ("weights", &["exposed", "unexposed"]);
