//! Methods that screen many items for ones that go together with an outcome, and the time to its onset.

mod crossing;
pub(super) mod disproportionality;
mod members;
pub(super) mod onset;
mod pairs;
mod quarters;
mod subjects;
