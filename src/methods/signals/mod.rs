//! Methods that screen many items for ones that go together with an outcome.

mod crossing;
mod disproportionality;
mod members;
mod pairs;
mod shrinkage;
mod subjects;
mod table;

pub(super) use disproportionality::DISPROPORTIONALITY;
