//! Cox regression with Efron's ties, delayed entry, strata, weights, an offset and robust errors.

mod efron;
mod partial_likelihood;
mod proportional;
mod risk_sets;

pub use partial_likelihood::Cox;
