//! Turns a cohort definition of OHDSI's ATLAS into study text that gives the rows of Circe 1.11.
//!
//! `read` makes a `Definition` of the JSON, and refuses what it does not know. `write` says that in
//! the study language. docs/atlas.md lists the conventions that the text spells out.

mod definition;
mod read;
mod tables;
mod write;

pub use definition::Definition;
pub use read::read_definition;
pub use write::{CohortIdentity, identifier, is_rule_name, on_one_line, write_study};
