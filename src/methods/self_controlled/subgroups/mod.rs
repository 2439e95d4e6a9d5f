//! The effect of each exposure within subgroups of the cases.

mod compute;
mod present;

pub use compute::{SubgroupModel, fit_subgroups};
pub use present::show_subgroups;
