//! Methods that screen many items for ones that go together with an outcome.

mod disproportionality;
mod measures;
mod pairs;
mod ranking;
mod table;

pub(super) use disproportionality::DISPROPORTIONALITY;
