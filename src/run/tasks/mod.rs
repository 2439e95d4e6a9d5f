//! Runs a study's analyses as one graph of tasks.
//!
//! `graph` says what feeds what, `scheduler` runs any such graph, and `jobs` does each task.
//! To follow one analysis, `jobs` is enough.

mod graph;
mod jobs;
mod matched_cohort;
mod scheduler;
mod workflow;

pub(super) use graph::fitted_models;
pub(super) use jobs::JobRunner;
pub(super) use workflow::{Analysed, Workflow, prepare_inspection};
