//! From a study's path to its plan. No row of data is read.

mod compiled;
pub(super) mod files;
pub mod libraries;
pub(super) mod listing;
mod opened;
mod site;

pub use compiled::Study;
pub use files::{open_results, read_source};
pub use opened::{Opened, Options};
pub use site::{Site, open_population};
