//! The settings that choose a model's variables.

use crate::plan::{OptionType, Role, Setting, VariableRole};

pub(super) const EXPOSURE: Setting =
    Setting::variable("exposure", VariableRole::Exposure, "the variables of interest");
pub(super) const ADJUST: Setting =
    Setting::variable("adjust", VariableRole::Covariate, "the variables to adjust for");
pub(super) const SCREEN: Setting = Setting {
    name: "screen_p",
    role: Role::Option(OptionType::Share { default: None }),
    meaning: "the crude p-value that a variable must be under to enter the adjusted model",
};
