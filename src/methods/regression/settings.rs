//! The settings that choose a model's variables.

use crate::plan::{OptionType, Role, Setting, VariableRole};

pub(super) const EXPOSURE: Setting = Setting {
    name: "exposure",
    role: Role::Variable(VariableRole::Exposure),
    meaning: "the variables of interest",
};
pub(super) const ADJUST: Setting = Setting {
    name: "adjust",
    role: Role::Variable(VariableRole::Covariate),
    meaning: "the variables to adjust for",
};
pub(super) const SCREEN: Setting = Setting {
    name: "screen_p",
    role: Role::Option(OptionType::Share { default: None }),
    meaning: "the crude p-value that a variable must be under to enter the adjusted model",
};
