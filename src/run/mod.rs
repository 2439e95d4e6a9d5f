//! Schedules the stages, from a study's files to a document.

mod appendices;
mod checks;
mod document;
mod messages;
mod opening;
pub mod output;
mod records;
pub mod starter;
mod tasks;
pub mod tools;

pub use messages::{Failure, Messages};
pub use opening::{Opened, Options, Study, libraries, open_population, read_results, read_source};
