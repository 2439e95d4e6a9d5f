//! A checked study: what to extract from the data, which methods to run on it, and what to report.

mod analysis;
mod cohort_words;
mod extent;
mod extraction;
mod graph;
mod limits;
mod naming;
mod operators;
mod outcome_lists;
mod print;
mod rates;
pub mod reach;
mod schema;
mod scores;
mod shortcuts;
mod signature;
mod study;
mod terms;
mod words;
mod workbench;

pub use analysis::*;
pub use extent::{Extent, Extents};
pub use extraction::*;
pub use graph::*;
pub use naming::Naming;
pub use operators::*;
pub use outcome_lists::*;
pub use rates::*;
pub use schema::*;
pub use scores::*;
pub use signature::*;
pub use study::*;
pub use terms::*;
pub use words::Words;
pub use workbench::*;
