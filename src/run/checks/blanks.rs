//! Mapped columns that hold nothing.

use std::collections::BTreeSet;

use super::evidence::{Anomaly, AnomalyKind, Evidence, Wording};
use super::reads::Reads;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{DateMap, EventsMap, FieldMap, Slot, Source};
use crate::plan::{EventField, PersonField};

const FEWEST_FOR_A_COLUMN: u64 = 20;
const FEWEST_FOR_DEATHS: u64 = 100;
const HELP: &str =
    "check the export; if the column is meant to be empty, take it out of the data file";

/// A name that ends in `|` is of a column that the files may lack.
fn is_optional(source: &Source, slot: Option<Slot>) -> bool {
    slot.is_some_and(|slot| source.columns[slot].is_optional())
}

fn slot_of(field: &FieldMap) -> Option<Slot> {
    match field {
        FieldMap::Number(slot) | FieldMap::Converted(slot, ..) => Some(*slot),
        FieldMap::Date(date) => date.slot(),
        FieldMap::Category(category) => category.slot(),
    }
}

pub(super) fn of_people(evidence: &Evidence, reads: &Reads) -> Vec<Diagnostic> {
    let Some(map) = &evidence.mapping.people else { return Vec::new() };
    let people = evidence.overview.people;
    // Where any row may tell something of a person, none has to.
    let is_promised = |slot: Option<Slot>| !map.merges_rows && !is_optional(&map.source, slot);
    let is_date_promised =
        |date: &Option<DateMap>| date.as_ref().is_some_and(|date| is_promised(date.slot()));
    let mut warnings = Vec::new();

    // An empty table of deaths is usual where observation ends in time without it.
    let needs_deaths = reads.of_people.contains(&PersonField::Death)
        || is_date_promised(&map.death)
        || evidence.mapping.deaths.is_some() && !evidence.schema.has_observation;
    let mut ledger = evidence.inventory.ledger.iter();
    let has_warning = ledger.any(|account| account.holds == "people" && account.is_filtered_out);
    if needs_deaths
        && !has_warning
        && people >= evidence.policy.at_least(FEWEST_FOR_DEATHS)
        && evidence.activity.deaths.iter().all(|deaths| *deaths == 0)
    {
        warnings
            .push(Diagnostic::warning("the data file maps deaths, but nobody has died").help(HELP));
    }
    for (at, (name, known)) in evidence.overview.known.iter().enumerate() {
        let is_wanted = match map.fields.get(name) {
            Some((field, _)) if at > 0 => {
                is_promised(slot_of(field)) && !field.must_be_whole()
                    || reads.of_people.contains(&PersonField::Column(name.clone()))
            }
            _ => is_date_promised(&map.birth) || reads.of_people.contains(&PersonField::Birth),
        };
        if is_wanted && *known == 0 && people >= evidence.policy.at_least(FEWEST_FOR_A_COLUMN) {
            warnings
                .push(Diagnostic::warning(format!("`{name}` is missing for everyone")).help(HELP));
        }
    }
    warnings
}

/// How a table maps a field: `None` if it does not, and else whether its files must have the column.
fn is_required(table: &EventsMap, field: &EventField) -> Option<bool> {
    let slot = match field {
        EventField::Column(name) if table.details.iter().any(|it| it.fields.contains_key(name)) => {
            return Some(false);
        }
        EventField::Column(name) => slot_of(&table.fields.get(name)?.0),
        EventField::End => table.end.as_ref().map(DateMap::slot).or(table.length.map(Some))?,
        _ => return None,
    };
    Some(!is_optional(&table.source, slot))
}

impl Evidence<'_> {
    fn tables_of<'s>(&'s self, system: &'s str) -> impl Iterator<Item = &'s EventsMap> {
        let tables = self.mapping.events.iter();
        tables.filter(|table| table.systems().is_none_or(|all| all.contains(system)))
    }

    fn maps(&self, system: &str, field: &EventField) -> bool {
        self.tables_of(system).any(|table| match is_required(table, field) {
            // Without an end, an ongoing record lasts as it should.
            Some(false) => *field != EventField::End || table.open_end.is_none(),
            mapped => mapped.is_some(),
        })
    }

    fn is_blank(&self, system: &str, field: &EventField) -> bool {
        super::second_look::is_blank(system, field, &self.overview.systems, &self.activity.series)
    }
}

pub(super) fn of_records(evidence: &Evidence, reads: &Reads) -> Vec<Anomaly> {
    let columns = evidence.schema.event_columns.keys().cloned().map(EventField::Column);
    let mut suspicions = Vec::new();
    for field in columns.chain([EventField::End]) {
        let mut read_in_vain = BTreeSet::new();
        for (_, systems) in reads.of_events.iter().filter(|(read, _)| *read == field) {
            let present =
                systems.iter().filter(|system| evidence.overview.systems.contains_key(*system));
            let mapped = Vec::from_iter(present.filter(|system| evidence.maps(system, &field)));
            if mapped.iter().all(|system| evidence.is_blank(system, &field)) {
                read_in_vain.extend(mapped);
            }
        }
        for (system, counts) in &evidence.overview.systems {
            // A table of several systems has values for only some, and a layout maps all that may occur.
            let is_promised = evidence.tables_of(system).any(|table| {
                !table.is_on_demand
                    && table.systems().is_some_and(|all| all.len() == 1)
                    && is_required(table, &field) == Some(true)
            });
            let is_read = read_in_vain.contains(system);
            if counts.total.people >= evidence.policy.at_least(FEWEST_FOR_A_COLUMN)
                && evidence.is_blank(system, &field)
                && (is_read || is_promised)
            {
                let is_ongoing = field == EventField::End
                    && evidence.tables_of(system).any(|table| table.open_end.is_some());
                let doubt = AnomalyKind::Blank { system: system.clone(), field: field.clone() };
                suspicions.push(Anomaly {
                    subject: format!("`{system}`"),
                    wording: wording(&field, is_ongoing),
                    doubt: (!is_read || is_ongoing).then_some(doubt),
                });
            }
        }
    }
    suspicions
}

fn wording(field: &EventField, is_ongoing: bool) -> Wording {
    let (predicate, note) = match field {
        EventField::Column(name) => (format!("all lack `{name}`"), "the data file maps it"),
        _ if is_ongoing => ("all lack an end".to_owned(), "each lasts until the data ends"),
        _ => ("all lack an end".to_owned(), "none lasts beyond its first day"),
    };
    Wording { predicate, note: note.to_owned(), help: HELP }
}
