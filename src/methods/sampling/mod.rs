//! Methods that draw a sample, which other analyses then name as their cohort.

mod balance;
pub(super) mod matching;
mod propensity;
pub(super) mod risk_sets;
mod sets;
pub(super) mod weighting;

use crate::plan::{Setting, VariableRole};

const ON: Setting =
    Setting::variable("on", VariableRole::Stratum, "the variables that must be equal");
const EXPOSURE: Setting = Setting::variable(
    "exposure",
    VariableRole::Arm,
    "a condition, or a category of two levels whose second is the exposed",
);
const PROPENSITY: Setting = Setting::variable(
    "propensity",
    VariableRole::Covariate,
    "the variables of the propensity score",
);
const BALANCE: (&str, &[&str]) = (
    "balance",
    &[
        "smd_before",
        "smd_after",
        "exposed_before",
        "unexposed_before",
        "exposed_after",
        "unexposed_after",
    ],
);
const GROUPS: (&str, &[&str]) = ("groups", &["n", "kept", "effective_n"]);
const VARY: (&str, &[&str]) = ("vary", &["smd_after", "n"]);
