//! Schedules the stages, from a study's files to a document.
//!
//! `Study::open` in `study` parses and compiles. `Study::run` in `document` then loads the data, has
//! `tasks` extract and analyse, and masks the drafts with `results::publish`. `output` writes the report.

mod appendices;
mod checks;
mod document;
pub mod import;
mod messages;
pub mod output;
pub mod pool;
mod records;
pub mod starter;
mod study;
mod tasks;
pub mod tools;

pub use messages::{Failure, Messages};
pub use study::{Opened, Options, Study, libraries, open_population, open_results, read_source};
