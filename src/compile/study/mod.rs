//! Compiles a whole study: its declarations in order, its claims and text, and its variants.

mod addresses;
mod compiler;
mod examples;
mod inference;
mod tables;
mod texts;
mod workbench;

pub use compiler::compile;
pub use inference::infer_schema;
pub use tables::TABLE_SETTINGS;
pub use workbench::workbench;
