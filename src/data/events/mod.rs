//! Reads the `[[events]]` tables, keeps the rows that the study needs, and sorts them.

mod buffer;
mod cell_codes;
mod coded;
mod codes;
mod detail_tables;
mod details;
mod ids;
mod mentions;
mod reader;
mod seen;
mod sort;
mod states;
mod tables;
mod unrecorded;

pub(super) use tables::{LoadedEvents, read};
