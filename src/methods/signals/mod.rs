//! Methods that screen many items for ones that go together with an outcome.

mod crossing;
pub(super) mod disproportionality;
mod members;
mod pairs;
mod subjects;
