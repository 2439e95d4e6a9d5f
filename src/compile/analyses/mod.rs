//! Checks an analysis against its method's signature, and lowers it to a frame request and options.
//!
//! `analysis` has the steps, and `variables` makes the columns. The other files each serve a kind of setting.

mod analysis;
mod calipers;
mod controls;
mod follow_up;
mod groups;
mod items;
mod matched_cohort;
mod models;
mod options;
mod outcome_lists;
mod partial;
mod prior;
mod propensity;
mod queries;
mod rates;
mod samples;
mod self_controlled;
mod sources;
mod splits;
mod terms;
mod times;
mod treatment;
mod variables;
mod vary;

pub use outcome_lists::compile_analysis_block;
