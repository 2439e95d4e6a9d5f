//! Methods that screen many items for ones that go together with an outcome.

pub(super) mod cells;
mod crossing;
mod disproportionality;
pub(super) mod measures;
mod members;
mod pairs;
pub(super) mod prior;
pub(super) mod ranking;
mod shrinkage;
mod squash;
mod subjects;
mod table;

pub(super) use disproportionality::DISPROPORTIONALITY;
