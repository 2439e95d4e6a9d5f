//! What every regression computes. [`regress`] has the steps in their order.

mod coefficients;
mod controls;
mod counts;
mod crude_and_adjusted;
mod curves;
mod fitting;
mod imputation;
mod joint_tests;
mod marginal;
mod merged_rows;
mod model;
mod profiles;
mod regression;
mod shared_rows;
mod subgroups;

pub(super) use controls::{ControlFits, fit_controls};
pub(super) use counts::{FEW_CLUSTERS_IN_GROUP, GroupCounts, VariableCounts};
pub(super) use crude_and_adjusted::{TermResults, has_rows};
pub(super) use curves::SplineCurve;
pub(super) use marginal::{MarginalEffect, StandardisedMeans};
pub(super) use model::{
    FittedModel, Model, ModelFamily, ModelRows, NO_CASES, Prediction, Response, RowOutcomes,
};
pub(super) use profiles::{ExposureProfile, LikelihoodShape};
pub(super) use regression::{Regression, regress};
pub(super) use subgroups::{ExposureInSubgroups, SubgroupEffects};
