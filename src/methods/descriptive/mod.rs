//! Methods that describe a cohort.

mod bands;
mod describe;
mod design;
mod estimates;
mod proportion;
mod splits;
mod table;

pub(super) use describe::DESCRIBE;
pub(super) use proportion::PROPORTION;
