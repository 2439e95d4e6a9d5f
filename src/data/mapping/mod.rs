//! What `data.toml` says: which files hold what, in which columns.

mod engine;
mod fields;
mod parse;
mod parse_events;
mod parse_fields;
mod parse_systems;
mod schema;
mod source;
mod standard;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::Code;
use crate::base::day::Day;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use crate::plan::{OPERATOR, Subjects};
pub use engine::Engine;
pub use fields::{
    CategoryMap, CellPattern, DateMap, DateOrigin, FieldMap, FieldMaps, Filter, is_same_cell,
};
pub use source::{ColumnName, Join, Slot, Source, SourceFormat};
pub use standard::Standard;

#[derive(Debug)]
pub struct DataFile {
    pub privacy: Privacy,
    pub layout: DataLayout,
    /// Whether reports must say that the people are made up.
    pub is_simulated: bool,
    /// Words from each warning that someone has looked into.
    pub accepted_warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Privacy {
    pub min_cell: u64,
    pub round_to: u64,
}

#[derive(Debug)]
pub enum DataLayout {
    Mapped(Box<Mapping>),
    /// With the path of the population's model, and where that stands.
    Simulated(String, Span),
    /// With the path of its folder, and where that stands.
    Standard(Standard, String, Span),
    /// OMOP as tables.
    Schema(SchemaTables),
}

#[derive(Debug)]
pub struct SchemaTables {
    pub schema: String,
    pub vocabulary_schema: Option<String>,
    /// The standard's tables that the site lacks.
    pub without: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct Mapping {
    pub engine: Option<Engine>,
    pub data_end: Option<Day>,
    pub people: Option<PeopleMap>,
    pub deaths: Option<DeathsMap>,
    pub observation: Option<ObservationMap>,
    pub events: Vec<EventsMap>,
    pub systems: BTreeMap<String, SystemMap>,
    pub concepts: Option<ConceptsMap>,
    pub subjects: Subjects,
    /// For a category or a system, what some of its levels or codes mean.
    pub labels: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Debug)]
pub struct PeopleMap {
    pub source: Source,
    pub id: Option<Slot>,
    pub birth: Option<DateMap>,
    pub death: Option<DateMap>,
    pub observed: Option<PeriodMap>,
    /// Columns that hold another person's id, by their names.
    pub links: BTreeMap<String, Slot>,
    pub fields: FieldMaps,
    /// Whether a person has many rows, each of which may tell something.
    pub merges_rows: bool,
    pub versions: Option<VersionsMap>,
    /// Empty, or the fields in which two cases must agree to be one.
    pub duplicates: Vec<String>,
}

/// For reports that come in several versions, of which only the latest counts.
#[derive(Debug)]
pub struct VersionsMap {
    pub case: Slot,
    pub date: DateMap,
    /// A file, with its column of the cases that do not count at all.
    pub withdrawn: Option<(Source, Slot)>,
    /// Whether a file of events belongs to the file of people that has the same quarter in its name.
    pub pairs_files: bool,
}

#[derive(Debug)]
pub struct DeathsMap {
    pub source: Source,
    pub person: Slot,
    pub date: DateMap,
}

#[derive(Debug)]
pub struct ObservationMap {
    pub source: Source,
    pub person: Slot,
    pub period: PeriodMap,
}

#[derive(Debug)]
pub struct PeriodMap {
    pub start: DateMap,
    pub end: DateMap,
}

#[derive(Debug)]
pub struct EventsMap {
    pub source: Source,
    pub person: Slot,
    pub date: Option<DateMap>,
    pub end: Option<DateMap>,
    /// A column of days, for the rows that have no end.
    pub length: Option<Slot>,
    /// The last day of an event whose end is missing, if that is not its first.
    pub open_end: Option<Day>,
    pub system: SystemOrigin,
    /// Cells that stand for no code.
    pub no_code: Vec<CellPattern>,
    /// The code of a row that has none.
    pub default_code: Option<String>,
    /// Whether it is left unread by a study that uses none of its systems.
    pub is_on_demand: bool,
    /// Besides the columns that match [`Source::column_patterns`].
    pub codes: Vec<Slot>,
    pub split: Option<String>,
    pub pad: usize,
    pub filter: Filter,
    pub fields: FieldMaps,
    /// For a table of notes, whose events are mentions and which has no codes.
    pub notes: Option<NotesMap>,
    pub details: Vec<DetailsMap>,
}

/// A table with further columns of some events, such as the dates of each drug of a report.
#[derive(Debug)]
pub struct DetailsMap {
    pub source: Source,
    pub person: Slot,
    /// What tells a person's events apart: its column here, and in the table of events.
    pub key: Slot,
    pub event_key: Slot,
    pub fields: FieldMaps,
    /// Of an event's several rows, these fields take the greatest value, and the others the least.
    pub greatest: BTreeSet<String>,
}

/// A file that puts each code in groups at several levels.
#[derive(Debug)]
pub struct HierarchyMap {
    pub source: Source,
    /// Each of these names the row's code.
    pub codes: Vec<Slot>,
    pub levels: BTreeMap<String, Slot>,
    pub filter: Filter,
    /// Whether it is meant to have every code.
    pub is_complete: bool,
}

#[derive(Debug)]
pub enum SystemOrigin {
    Named(CategoryMap),
    /// A code starts with one of these texts, each of which stands for a system.
    Prefixes(Vec<(String, String)>),
    /// A cell holds the id of one of [`Mapping::concepts`], which has these systems.
    Concepts(Vec<String>),
}

/// A file that gives the system and the code of each concept.
#[derive(Debug)]
pub struct ConceptsMap {
    pub source: Source,
    pub id: Slot,
    pub system: CategoryMap,
    pub code: Slot,
    pub label: Option<Slot>,
    /// The systems whose codes also cover the descendants of their concepts.
    pub with_descendants: Vec<String>,
    /// A file, with its columns of the ids of ancestors and of all their descendants.
    pub ancestors: Option<(Source, [Slot; 2])>,
}

#[derive(Debug)]
pub struct NotesMap {
    pub text: Slot,
    /// The site's own file, with its columns of marks, roles and phrases.
    pub triggers: Option<(Source, [Slot; 3])>,
}

#[derive(Debug)]
pub struct SystemMap {
    pub hierarchical: bool,
    /// A file, with its columns of codes and of labels.
    pub labels: Option<(Source, Slot, Slot)>,
    pub ancestry: Option<Ancestry>,
    pub hierarchy: Option<HierarchyMap>,
    pub maps_to: Option<MapsTo>,
    pub valid: Option<ValidCodes>,
    /// The system that has the labels, ancestors and mapped codes of this one.
    pub vocabulary: Option<String>,
}

/// A file of the codes that count as descendants.
#[derive(Debug)]
pub struct ValidCodes {
    pub source: Source,
    pub code: Slot,
    pub filter: Filter,
}

/// A file that says which codes map to which, as OMOP's `concept_relationship` does.
#[derive(Debug)]
pub struct MapsTo {
    pub source: Source,
    pub from: Slot,
    pub to: Slot,
    pub filter: Filter,
}

/// How a code comes to lie under others, in a system whose codes do not show it letter by letter.
#[derive(Debug)]
pub enum Ancestry {
    /// A file, with its columns of ancestors and of all their descendants.
    Listed(Box<Source>, Slot, Slot),
    /// Codes are paths, with this between their parts.
    Paths(String),
}

impl Mapping {
    pub fn has_tables(&self) -> bool {
        self.all_sources().any(|source| source.table.is_some())
    }

    /// The built-in engine reads files, and only where no other is named.
    pub(in crate::data) fn refuse_warehouse(&self) -> Checked<()> {
        match (&self.engine, self.all_sources().find_map(|source| source.table.as_ref())) {
            (Some(_), _) => Err(Diagnostic::error(
                "this command shows people’s records, which do not leave the warehouse",
            )
            .help("`studyc sql` gives a script that leaves each cohort there as a table")),
            (_, Some((_, span))) => {
                Err(Diagnostic::error("this is a table, and no engine is named that has it")
                    .at(*span)
                    .help("add `[engine]` with `kind = \"postgres\"` or `kind = \"spark\"`"))
            }
            _ => Ok(()),
        }
    }

    /// Leaves out the further columns that a study does not read, of the tables that are read on demand.
    /// A value tells records apart, and a bad cell may decide whether a row is skipped. Tells whether any was left out.
    pub fn keep_columns(&mut self, is_read: impl Fn(&str) -> bool) -> bool {
        let mut has_removed = false;
        for table in
            self.events.iter_mut().filter(|table| table.is_on_demand && table.notes.is_none())
        {
            let may_skip =
                table.source.format.skips_bad_rows && !table.source.format.blanks_bad_cells;
            let before = table.all_fields().count();
            for details in &mut table.details {
                details.fields.retain(|name, _| is_read(name));
            }
            table.details.retain(|details| !details.fields.is_empty());
            table.fields.retain(|name, (field, _)| {
                let is_fixed = matches!(field, FieldMap::Category(CategoryMap::Fixed(_)));
                may_skip
                    || is_fixed
                    || ["value", OPERATOR].contains(&name.as_str())
                    || is_read(name)
            });
            has_removed |= table.all_fields().count() < before;
        }
        has_removed
    }

    /// A code, and in a hierarchical system all that it starts with.
    pub fn stems(&self, code: &Code) -> Vec<Code> {
        let ends = code.code.char_indices().skip(1).map(|(end, _)| end);
        let ends = ends.filter(|_| self.is_hierarchical(&code.system)).chain([code.code.len()]);
        ends.map(|end| Code { code: code.code[..end].to_owned(), system: code.system.clone() })
            .collect()
    }

    /// The tables of events that a study of these systems must read.
    pub fn events_for(&self, uses: impl Fn(&str) -> bool) -> impl Iterator<Item = &EventsMap> {
        self.events.iter().filter(move |events| {
            self.people.is_none()
                || !events.is_on_demand
                || events.systems().is_none_or(|names| names.iter().any(|name| uses(name)))
        })
    }

    pub fn sources(&self, uses: impl Fn(&str) -> bool) -> impl Iterator<Item = &Source> {
        let people = self.people.iter().map(|people| &people.source);
        let deaths = self.deaths.iter().map(|deaths| &deaths.source);
        let observation = self.observation.iter().map(|observation| &observation.source);
        let events = self.events_for(uses).flat_map(|events| {
            [&events.source].into_iter().chain(events.details.iter().map(|details| &details.source))
        });
        people.chain(deaths).chain(observation).chain(events)
    }

    /// The files that describe codes, phrases and cases, and have no place in the ledger.
    pub fn side_sources(&self) -> impl Iterator<Item = &Source> {
        let versions = self.people.iter().filter_map(|people| people.versions.as_ref());
        let withdrawn = versions.filter_map(|versions| Some(&versions.withdrawn.as_ref()?.0));
        let notes = self.events.iter().filter_map(|events| events.notes.as_ref());
        let triggers = notes.filter_map(|notes| Some(&notes.triggers.as_ref()?.0));
        let labels = self.systems.values().filter_map(|system| Some(&system.labels.as_ref()?.0));
        let ancestors = self.systems.values().filter_map(|system| match &system.ancestry {
            Some(Ancestry::Listed(source, ..)) => Some(&**source),
            _ => None,
        });
        let mapped =
            self.systems.values().filter_map(|system| Some(&system.maps_to.as_ref()?.source));
        let concepts = self.concepts.iter().map(|concepts| &concepts.source);
        let of_concepts =
            self.concepts.iter().filter_map(|concepts| Some(&concepts.ancestors.as_ref()?.0));
        let valid = self.systems.values().filter_map(|system| Some(&system.valid.as_ref()?.source));
        let of_codes =
            labels.chain(valid).chain(ancestors).chain(mapped).chain(concepts).chain(of_concepts);
        let hierarchies =
            self.systems.values().filter_map(|system| Some(&system.hierarchy.as_ref()?.source));
        withdrawn.chain(triggers).chain(of_codes).chain(hierarchies)
    }

    /// The tables in whose codes two cases must agree to be duplicates: those of drugs and
    /// reactions where the data has both, and otherwise all.
    pub fn tables_of_duplicates(&self) -> Vec<&EventsMap> {
        const COMPARED: [&str; 2] = ["drug", "reaction"];
        if self.people.as_ref().is_none_or(|people| people.duplicates.is_empty()) {
            return Vec::new();
        }
        let holds = |table: &EventsMap, system: &str| {
            table.systems().is_some_and(|all| all.contains(system))
        };
        let mut tables = Vec::from_iter(self.events.iter().filter(|table| table.notes.is_none()));
        if COMPARED.iter().all(|system| tables.iter().any(|table| holds(table, system))) {
            tables.retain(|table| COMPARED.iter().any(|system| holds(table, system)));
        }
        tables
    }

    /// All of those, and those that they join.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources(|_| true).chain(self.side_sources()).flat_map(Source::with_joined)
    }

    /// `None` unless a study of these systems reads a table whose cells are concepts.
    pub fn concepts_for(&self, uses: impl Fn(&str) -> bool) -> Option<&ConceptsMap> {
        self.events_for(uses).find(|table| matches!(table.system, SystemOrigin::Concepts(_)))?;
        self.concepts.as_ref()
    }

    /// The system whose files describe the codes of this one.
    pub fn vocabulary_of<'a>(&'a self, system: &'a str) -> &'a str {
        self.systems.get(system).and_then(|it| it.vocabulary.as_deref()).unwrap_or(system)
    }

    pub fn is_hierarchical(&self, system: &str) -> bool {
        let described = self.systems.get(system).map(|described| described.hierarchical);
        described.unwrap_or_else(|| crate::base::code::is_hierarchical_by_name(system))
    }
}

impl EventsMap {
    /// Its own, and those of its details.
    pub fn all_fields(&self) -> impl Iterator<Item = (&String, &(FieldMap, Span))> {
        self.fields.iter().chain(self.details.iter().flat_map(|details| &details.fields))
    }

    pub fn has_ends(&self) -> bool {
        self.end.is_some() || self.length.is_some()
    }
}

impl SystemOrigin {
    pub fn slot(&self) -> Option<Slot> {
        if let SystemOrigin::Named(category) = self { category.slot() } else { None }
    }
}
