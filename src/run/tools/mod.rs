//! The commands that look at single people, real or made up: `test`, `explain`, `export` and
//! `run --dummy`.

mod bench;
mod cohort_table;
mod dummy;
mod examples;
mod explain;
pub(super) mod export;
mod export_lines;
mod private_file;
mod story;
mod table_file;

pub use bench::ExampleStudy;
