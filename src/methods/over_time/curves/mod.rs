//! Curves of risk by group, with their tables, their figure and the contrasts between them.

pub mod axis;
pub mod cells;
pub mod contrasts;
pub mod curve;
pub mod sparse;
