//! Delimited text.

mod blocks;
mod delimiters;
mod grid;
mod records;
mod rows;
mod start;

pub use blocks::TextForm;
pub(super) use blocks::{TextBlock, TextReader};
