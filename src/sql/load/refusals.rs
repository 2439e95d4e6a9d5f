//! Refuses the rules of a mapping that have no form in SQL.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::data::mapping::{
    CategoryMap, DateMap, FieldMap, FieldMaps, Mapping, Source, SystemOrigin,
};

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
    let Some((key, span, mend)) = other_rule(mapping, uses) else { return Ok(()) };
    Err(Diagnostic::error(format!("`{key}` has no form in SQL")).at(span).help(mend))
}

/// The key of a further rule that the study needs, where it stands, and what to do instead.
fn other_rule(
    mapping: &Mapping,
    uses: impl Fn(&str) -> bool + Copy,
) -> Option<(&'static str, Span, &'static str)> {
    let people = mapping.people.as_ref();
    if let Some(people) = people.filter(|people| !people.duplicates.is_empty()) {
        return Some(("duplicates", people.source.span(), "make a view without the duplicates"));
    }
    if let Some(details) = mapping.events_for(uses).find_map(|events| events.details.first()) {
        return Some((
            "details",
            details.source.span(),
            "make a view that has these columns, or use `join`",
        ));
    }
    let used =
        mapping.systems.keys().filter(|name| uses(name)).map(|name| mapping.vocabulary_of(name));
    if let Some(hierarchy) =
        used.filter_map(|name| mapping.systems.get(name)?.hierarchy.as_ref()).next()
    {
        return Some((
            "hierarchy",
            hierarchy.source.span(),
            "join the table to the events, and map a level as a system of its own",
        ));
    }
    if let Some(span) = whole_dates(mapping, uses) {
        return Some(("whole", span, "make a view in which the partial dates are missing"));
    }
    categories(mapping, uses).into_iter().find_map(|(category, span)| match category {
        CategoryMap::Countries(_) => Some((
            "countries",
            span,
            "give each country its code under `values`, or map the column as it stands",
        )),
        CategoryMap::Capitals(_) => Some((
            "any_case",
            span,
            "list the spellings under `values`, or map the column as it stands",
        )),
        _ => None,
    })
}

/// A table that the study reads with a date that must be whole.
fn whole_dates(mapping: &Mapping, uses: impl Fn(&str) -> bool) -> Option<Span> {
    let mut tables: Vec<(&Source, Vec<&DateMap>)> = Vec::new();
    if let Some(map) = &mapping.people {
        let observed = map.observed.iter().flat_map(|period| [&period.start, &period.end]);
        tables.push((
            &map.source,
            dates_in(&map.fields).chain(&map.birth).chain(&map.death).chain(observed).collect(),
        ));
    }
    tables.extend(mapping.deaths.iter().map(|map| (&map.source, vec![&map.date])));
    tables.extend(
        mapping
            .observation
            .iter()
            .map(|map| (&map.source, vec![&map.period.start, &map.period.end])),
    );
    for map in mapping.events_for(uses) {
        tables
            .push((&map.source, dates_in(&map.fields).chain(&map.date).chain(&map.end).collect()));
    }
    let found = tables.into_iter().find(|(_, dates)| dates.iter().any(|date| date.must_be_whole));
    found.map(|(source, _)| source.span())
}

fn dates_in(fields: &FieldMaps) -> impl Iterator<Item = &DateMap> {
    fields
        .values()
        .filter_map(|(field, _)| if let FieldMap::Date(date) = field { Some(date) } else { None })
}

/// Those of the tables that the study reads.
fn categories(mapping: &Mapping, uses: impl Fn(&str) -> bool + Copy) -> Vec<(&CategoryMap, Span)> {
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
    categories
}
