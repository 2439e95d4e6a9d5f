//! Methods that describe a cohort.

pub(super) mod describe;
mod design;
pub(super) mod proportion;
