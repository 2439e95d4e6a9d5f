//! Says in English what a node computes.
//!
//! The words come from the plan and not from the study's text, so a reviewer reads what will run.

mod calls;
mod codes;
mod cohorts;
mod conditions;
mod constants;
mod events;
mod speaker;
mod summaries;
mod times;

pub use codes::code_words;
pub use speaker::Words;
pub(super) use times::{offsets, offsets_in_hours};
