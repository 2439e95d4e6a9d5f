//! From a study's path to its plan. No row of data is read.

pub(super) mod files;
pub mod libraries;
pub(super) mod listing;
mod opened;
mod site;
mod study;

pub use files::{read_results, read_source};
pub use opened::{Opened, Options};
pub use site::{Site, open_population};
pub use study::Study;
