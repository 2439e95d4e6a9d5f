//! Regression models: a [`DesignMatrix`] and a [`Likelihood`] go into [`fit`], and a [`Fit`] comes out.
//!
//! A model of independent rows is a [`Glm`] of some [`GlmFamily`], as in `logistic`. One that compares
//! rows within risk sets or strata implements [`Likelihood`] itself, as `cox` and `conditional` do.
//! Inside, `beta` is the coefficients of the standardised columns, after any intercept.

pub mod adaptive_lasso;
mod by_row;
mod choice_of_cases;
pub mod conditional;
pub mod conditional_poisson;
mod coordinate_descent;
pub mod cox;
pub mod daily_hazard;
mod design;
mod error;
mod family;
mod fit;
pub mod gaussian;
mod glm;
mod glm_rows;
pub mod lasso;
#[cfg(test)]
mod layout_tests;
mod likelihood;
pub mod logistic;
mod maximum_likelihood;
pub mod negative_binomial;
mod newton;
mod patterns;
pub mod penalised;
pub mod poisson;
pub mod posterior;
pub mod profile;
pub mod ratio_profile;
pub mod robust;
pub mod sparse_lasso;
mod sparse_rows;
#[cfg(test)]
mod tests;
mod tiles;
pub mod within_strata;

pub use design::{DesignColumn, DesignMatrix};
pub use error::ModelError;
pub use family::{CanonicalLink, GlmFamily, RowLikelihood};
pub use fit::{Contrast, Fit};
pub use glm::Glm;
pub use likelihood::Likelihood;
pub use maximum_likelihood::fit;
