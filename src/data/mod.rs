//! From a site's files, as `data.toml` maps them, to the [`Store`].
//!
//! No message from this module holds a cell of the data.

mod cell;
mod code_files;
mod columns;
pub mod config;
mod events;
mod fields;
pub mod guess;
pub mod layouts;
mod ledger;
pub mod mapping;
mod notes;
pub mod overview;
mod people;
pub mod stand_in;
mod store;
mod table;
mod terminology;
mod times;
mod vocabulary;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use code_files::{read_code_list, read_labels};
pub use columns::Column;
pub use ledger::{Account, Headcount, Outcome, Tally};
pub use mapping::{DataFile, Layout, Mapping, Privacy};
pub use store::{Code, Events, Inventory, People, Period, Store};
pub use table::{CellKind, Described, Generator, Location, describe, is_other_than_parquet};
pub use terminology::Terminology;
pub use times::Times;
pub use vocabulary::{SeenCode, Vocabulary};

use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;

/// What a load needs besides the mapping.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Only events that one of these contains are kept.
    pub codes: &'a BTreeSet<Arc<CodeSet>>,
    pub location: &'a Location,
    /// The ledger counts distinct people up to this many, which is all that masking needs.
    pub min_cell: u64,
    /// Only for the commands that show people.
    pub keeps_ids: bool,
    pub progress: &'a dyn Progress,
}

impl Request<'_> {
    fn uses(&self, system: &str) -> bool {
        self.codes.iter().any(|set| set.systems().contains(system))
    }
}

/// Whether the mapping names this file.
pub fn is_input(mapping: &Mapping, location: &Location, path: &std::path::Path) -> bool {
    mapping
        .all_sources()
        .flat_map(|source| &source.files)
        .any(|(own, span)| location.holds(own, *span, path))
}

pub fn load(mapping: &Mapping, request: Request) -> Result<Store, Diagnostic> {
    mapping.refuse_warehouse()?;
    let sources = mapping.sources(|system| request.uses(system)).chain(mapping.side_sources());
    let mut store = request.location.unless_changed(sources, || read(mapping, request))?;
    store.inventory.code_counts =
        store.tally(store.inventory.codes.len(), |row| Some(store.events.code[row] as usize));
    Ok(store)
}

fn read(mapping: &Mapping, request: Request) -> Result<Store, Diagnostic> {
    let sources = mapping.sources(|system| request.uses(system));
    let bytes = sources.map(|source| request.location.size(source)).sum();
    request.progress.begin("Reading the data", bytes);
    let mut ledger = Vec::new();
    let mut roster = match &mapping.people {
        Some(people) => Some(people::read(people, mapping, request, &mut ledger)?),
        None => None,
    };
    if let Some((deaths, roster)) = mapping.deaths.as_ref().zip(roster.as_mut()) {
        ledger.push(people::read_deaths(deaths, roster, request)?);
    }
    let terminology = Terminology::read(mapping, request)?;
    let (mut roster, events, codes, vocabulary) =
        events::read(mapping, roster, &terminology, request, &mut ledger)?;
    if let Some(observation) = &mapping.observation {
        ledger.push(people::read_periods(observation, mapping.data_end, &mut roster, request)?);
    }
    let labels = code_files::read_labels(mapping, &codes, &terminology, request)?;
    if request.keeps_ids {
        roster.people.ids = roster.ids();
    }
    let inventory =
        Inventory { codes, code_counts: Vec::new(), labels, terminology, vocabulary, ledger };
    Ok(Store { people: roster.people, events, inventory })
}
