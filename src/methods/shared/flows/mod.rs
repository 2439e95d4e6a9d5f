//! Which item comes first, second and so on, as tables and a Sankey diagram.

mod compute;
mod present;

pub use compute::{ItemFlows, compute};
pub use present::{FLOWS, STEPS, Wholes, present};
