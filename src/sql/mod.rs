//! The Extraction as SQL: a script for people to run, or the same steps run in a warehouse.

mod layers;
mod load;
mod lower;
mod read_codes;
mod results;
mod script;
pub mod sessions;
mod spans;
mod steps;
mod tallies;
mod timed_records;
mod tree;
mod warehouse;

pub use script::script;
pub use tree::DialectRef;
pub use warehouse::Warehouse;
