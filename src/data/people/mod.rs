//! Reads `[people]`, `[deaths]` and `[observation]`.

mod duplicates;
mod order;
mod reader;
mod repeats;
mod roster;
mod rows;
mod spans;
mod table;

pub(super) use roster::Roster;
pub(super) use spans::{read_deaths, read_periods};
pub(super) use table::read;
