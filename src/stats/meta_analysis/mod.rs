//! Pools the results of several studies or sites: their estimates, or their likelihoods.

mod inverse_variance;
mod likelihoods;

pub use inverse_variance::{MetaAnalysis, RandomEffects};
pub use likelihoods::{PooledLikelihood, SiteLikelihood};
