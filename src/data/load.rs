//! Reads a site's tables in the order in which they depend on each other.

use std::path::Path;

use super::events;
use super::ledger::Account;
use super::mapping::Mapping;
use super::people::{self, Roster};
use super::request::Request;
use super::store::{Inventory, Store};
use super::table::Location;
use super::terminology::{Terminology, read_labels};
use crate::base::diagnostic::Checked;

/// Whether the mapping names this file.
pub fn is_input(mapping: &Mapping, location: &Location, path: &Path) -> bool {
    let mut patterns = mapping.all_sources().flat_map(|source| &source.files);
    patterns.any(|(pattern, span)| location.holds(pattern, *span, path))
}

pub fn load(mapping: &Mapping, request: Request) -> Checked<Store> {
    mapping.refuse_warehouse()?;
    let systems = request.systems();
    let sources = Vec::from_iter(mapping.sources(|system| systems.contains(system)));
    let compared = mapping.tables_of_duplicates().into_iter().map(|table| &table.source);
    let sources = Vec::from_iter(sources.into_iter().chain(compared));
    let bytes = sources.iter().map(|source| request.location.size(source)).sum();
    request.progress.begin("Reading the data", bytes);
    let watched = sources.into_iter().chain(mapping.side_sources());
    // On one of the pool's threads, no parallel step has to wake that thread first.
    let mut store =
        request.location.unless_changed(watched, || rayon::scope(|_| read(mapping, request)))?;
    store.inventory.code_counts =
        store.tally(store.inventory.codes.len(), |row| Some(store.events.code[row] as usize));
    Ok(store)
}

fn read(mapping: &Mapping, request: Request) -> Checked<Store> {
    let (people, terminology) =
        rayon::join(|| read_people(mapping, request), || Terminology::read(mapping, request));
    let (roster, mut ledger) = people?;
    let terminology = terminology?;
    let events::LoadedEvents { mut roster, unsorted, codes, vocabulary, unrecorded } =
        events::read(mapping, roster, &terminology, request, &mut ledger)?;
    let ancestors = terminology.read_ancestors(mapping, &codes, request)?;
    let people = roster.people.count();
    let observation = mapping.observation.as_ref();
    let ((events, periods), labels) = rayon::join(
        || {
            rayon::join(
                || unsorted.by_person(people),
                || observation.map(|map| people::read_periods(map, &mut roster, request)),
            )
        },
        || read_labels(mapping, &ancestors.with(&codes), request),
    );
    ledger.extend(periods.transpose()?);
    if request.keeps_ids {
        roster.people.ids = roster.ids();
    }
    let code_counts = Vec::new();
    let inventory = Inventory {
        codes,
        code_counts,
        labels: labels?,
        terminology,
        ancestors,
        vocabulary,
        ledger,
        unrecorded,
    };
    Ok(Store { people: roster.people, events, inventory })
}

fn read_people(mapping: &Mapping, request: Request) -> Checked<(Option<Roster>, Vec<Account>)> {
    let Some(map) = &mapping.people else { return Ok((None, Vec::new())) };
    let (mut roster, account) = people::read(map, mapping, request)?;
    let mut ledger = vec![account];
    if let Some(deaths) = &mapping.deaths {
        ledger.push(people::read_deaths(deaths, &mut roster, request)?);
    }
    Ok((Some(roster), ledger))
}
