//! The Extraction as steps.
//!
//! As in the built-in engine, a node is worked out over the coarsest rows that have all it needs:
//! people, entries, pieces of those, or the events that a `where` tests. Each of those has a key that
//! extends its parent's. A set of events is a table with that key. Any other node is an expression,
//! which reads from tables that have at most one row for a key.

mod calls;
mod cohorts;
mod events;
mod frames;
mod lowering;
mod numbers;
mod random;
mod summaries;
mod values;
mod verdicts;
mod windows;

pub(super) use frames::FRAME_DATES;
pub(super) use lowering::Lowering;
pub(super) use verdicts::VERDICTS;
