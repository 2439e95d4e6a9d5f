//! Runs an [`Extraction`] on the [`Store`]: a node at a time, over batches of people in parallel.
//!
//! It starts at [`FramePass`] in `passes`. `cohorts` finds the entries, `domain` evaluates nodes for
//! them, `follow_up` gives their time at risk, and `frames` joins the batches into a frame.
//!
//! A batch can read any person through a link but changes none, so how they are batched changes no result.
//! Evaluation recurses to the depth of the graph, so rayon's threads need large stacks.

mod attrition;
mod batches;
mod calls;
mod cohort_rows;
mod cohorts;
mod columns;
mod crowded;
mod domain;
mod each_event;
mod entries;
mod episodes;
mod event_sets;
mod events;
pub mod fetched;
mod fitted;
mod follow_up;
mod frames;
mod groups;
mod inspect;
mod items;
mod links;
mod matches;
mod passes;
mod range_index;
mod repeats;
mod scans;
mod selection;
mod shared;
mod summaries;
mod variables;
mod windows;

pub use cohort_rows::entries_of;
pub use groups::find_members;
pub use inspect::{Inspected, InspectedRows, InspectedTime, InspectedValue, Inspection, inspect};
pub use matches::{count_matches, count_timed};
pub use passes::{FramePass, Retained, extract, extract_sample};
pub use shared::Inputs;
