//! Methods that describe a cohort.

mod describe;
mod groups;

pub(super) use describe::DESCRIBE;
