//! Bayesian networks of categorical variables: their structure by BIC, and exact inference.

mod data;
mod exact;
mod families;
mod inference;
mod orders;
mod structure;
mod tables;

pub use data::{DiscreteData, MOST_VARIABLES};
pub use inference::{BayesNetwork, PotentialTable};
pub use structure::{MOST_EXACT, Structure};
