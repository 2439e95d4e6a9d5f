//! Methods that describe a cohort.

mod describe;
mod overlaps;
mod splits;
mod table;

pub(super) use describe::DESCRIBE;
