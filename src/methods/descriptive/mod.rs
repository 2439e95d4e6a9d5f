//! Methods that describe a cohort.

mod bands;
mod describe;
mod estimates;
mod overlaps;
mod proportion;
mod splits;
mod table;
mod weights;

pub(super) use describe::DESCRIBE;
pub(super) use proportion::PROPORTION;
