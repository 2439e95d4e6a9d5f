//! Refuses the rules of a mapping that have no form in SQL.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::data::mapping::{CategoryMap, FieldMap, Mapping, SystemOrigin};

pub fn check(mapping: &Mapping, codes: &BTreeSet<Arc<CodeSet>>) -> Result<(), Diagnostic> {
    let help = "export the tables as files, and run the study on the built-in engine";
    let uses = |system: &str| codes.iter().any(|set| set.systems().contains(system));
    if let Some(notes) = mapping.events_for(uses).find(|events| events.notes.is_some()) {
        let error = Diagnostic::error("clinical notes cannot be searched in SQL");
        let reason = "negation and longest matches need studyc's own scanner";
        return Err(error.at(notes.source.span()).note(reason).help(help));
    }
    if let Some(people) =
        mapping.people.iter().find(|map| map.merges_rows || map.versions.is_some())
    {
        let error = Diagnostic::error("`merge_rows` and `versions` have no form in SQL");
        let help = format!("make a view with one row a person, or {help}");
        return Err(error.at(people.source.span()).help(help));
    }
    if let Some(span) = countries(mapping, uses) {
        let help = "give each country its code under `values`, or map the column as it stands";
        return Err(Diagnostic::error("`countries` has no form in SQL").at(span).help(help));
    }
    Ok(())
}

/// Where a table that the study reads has a column of countries.
fn countries(mapping: &Mapping, uses: impl Fn(&str) -> bool + Copy) -> Option<Span> {
    let of_people = mapping.people.iter().map(|people| &people.fields);
    let fields = of_people.chain(mapping.events_for(uses).map(|events| &events.fields));
    let mut categories = Vec::new();
    for (field, span) in fields.flat_map(|fields| fields.values()) {
        if let FieldMap::Category(category) = field {
            categories.push((category, *span));
        }
    }
    for events in mapping.events_for(uses) {
        if let SystemOrigin::Named(category) = &events.system {
            categories.push((category, events.source.span()));
        }
    }
    categories.extend(mapping.concepts_for(uses).map(|map| (&map.system, map.source.span())));
    categories.retain(|(category, _)| matches!(category, CategoryMap::Countries(_)));
    categories.first().map(|(_, span)| *span)
}
