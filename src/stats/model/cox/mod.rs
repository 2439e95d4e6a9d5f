//! Cox regression with Efron's ties, delayed entry, strata, weights, an offset and robust errors,
//! and Fine and Gray's model of the subdistribution.

mod by_pattern;
mod censoring;
mod efron;
mod event_days;
mod fitting;
mod moments;
mod partial_likelihood;
mod proportional;
mod risk_sets;
mod shared_design;

pub use partial_likelihood::PartialLikelihood;
pub use shared_design::SharedDesign;
