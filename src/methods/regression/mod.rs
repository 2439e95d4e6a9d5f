//! Regression models.

mod cox;
mod logistic;
mod models;
mod table;

pub(super) use cox::COX;
pub(super) use logistic::LOGISTIC;

use crate::plan::{Role, Setting, VariableRole};

const EXPOSURE: Setting = Setting {
    name: "exposure",
    role: Role::Variable(VariableRole::Exposure),
    meaning: "the variables of interest",
};
const ADJUST: Setting = Setting {
    name: "adjust",
    role: Role::Variable(VariableRole::Covariate),
    meaning: "the variables to adjust for",
};
