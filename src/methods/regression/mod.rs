//! Regression models.

mod cox;
mod logistic;
mod models;
mod table;
pub(super) mod terms;
pub(super) mod yes_or_no;

pub(super) use cox::COX;
pub(super) use logistic::LOGISTIC;

use crate::plan::{Role, Setting};

const EXPOSURE: Setting =
    Setting { name: "exposure", role: Role::Exposure, meaning: "the variables of interest" };
const ADJUST: Setting =
    Setting { name: "adjust", role: Role::Covariate, meaning: "the variables to adjust for" };
pub(super) const REFERENCE: Setting = Setting {
    name: "reference",
    role: Role::Reference,
    meaning: "the level that a category's others are compared with",
};
