//! From a site's files, as `data.toml` maps them, to the [`Store`].
//!
//! No message from this module holds a cell of the data.

mod accounting;
mod cell;
mod code_files;
mod columns;
pub mod config;
mod events;
mod fields;
pub mod guess;
mod id_index;
pub mod layouts;
mod ledger;
mod load;
pub mod mapping;
mod notes;
pub mod overview;
mod people;
mod request;
mod sparse_numbers;
pub mod stand_in;
mod store;
mod table;
mod terminology;
mod times;
mod vocabulary;
mod whole_ids;

pub use crate::base::code::Code;
pub use cell::{Markers, STANDARD_MARKERS};
pub use code_files::{read_cells, read_code_list};
pub use columns::Column;
pub use fields::Period;
pub use layouts::StudyWords;
pub use ledger::{Account, CaseRemoval, Headcount, RowOutcome, RowTally};
pub use load::{is_input, load};
pub use mapping::{DataFile, DataLayout, Mapping, Privacy};
pub use request::Request;
pub use store::{Events, Inventory, People, Store, UnrecordedCodes};
pub use table::{CellKind, Generator, Location, TableDescription, describe, is_other_than_parquet};
pub use terminology::{Ancestors, FOREIGN_CONCEPT, Terminology, read_labels};
pub use times::Times;
pub use vocabulary::{SeenCode, Vocabulary};
