//! Methods that draw a sample, which other analyses then name as their cohort.

mod balance;
mod code_terms;
pub(super) mod matching;
mod propensity;
pub(super) mod risk_sets;
mod score_model;
mod sets;
pub(super) mod stratification;
pub(super) mod weighting;
pub(super) mod words;

use crate::methods::shared::balance::variable_cells::BALANCE;
use crate::plan::{PROPENSITY_SETTING, Setting, VariableRole};

const ON: Setting =
    Setting::variable("on", VariableRole::Stratum, "the variables that must be equal");
const EXPOSURE: Setting = Setting::variable(
    "exposure",
    VariableRole::Arm,
    "a condition, or a category of two levels whose second is the exposed",
);
const PROPENSITY: Setting = Setting::variable(
    PROPENSITY_SETTING,
    VariableRole::Covariate,
    "the variables of the propensity score, and any `codes_of`, which make it a lasso",
);
const CODE_BALANCE: (&str, &[&str]) = ("code_balance", BALANCE.1);
const STRONGEST: (&str, &[&str]) = ("strongest", &["coefficient", "exposed", "unexposed"]);
const GROUPS: (&str, &[&str]) = ("groups", &["n", "kept", "effective_n"]);
const VARY: (&str, &[&str]) = ("vary", &["smd_after", "n", "kept", "max_smd_after"]);
