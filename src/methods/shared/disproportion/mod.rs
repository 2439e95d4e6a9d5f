//! Measures of disproportion in two-by-two tables, and rankings by them.

pub mod cells;
pub mod columns;
pub mod direction;
pub mod measures;
pub mod prior;
pub mod ranking;
pub mod squash;
