//! Logistic regression on many sparse indicators with a lasso penalty, beside a few free columns.
//!
//! It maximises the mean log-likelihood less λ Σ|βⱼ|, over the indicators as they are. That is glmnet
//! with `standardize = FALSE`, and Cyclops with a Laplace prior.

mod cross_validation;
mod design;
mod path;
mod quadratic;
#[cfg(test)]
mod tests;

pub use cross_validation::{LassoFit, cross_validate};
pub use design::LassoDesign;
