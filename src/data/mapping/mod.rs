//! What `data.toml` says: which files hold what, in which columns.

mod parse;
mod schema;
mod source;

use std::collections::BTreeMap;

use crate::base::day::Day;
use crate::base::source::Span;
use crate::base::text::same_letters;
pub(super) use source::{ColumnName, Format, Slot, Source};

#[derive(Debug)]
pub struct DataFile {
    pub privacy: Privacy,
    pub layout: Layout,
    /// Whether reports must say that the people are made up.
    pub is_simulated: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Privacy {
    pub min_cell: u64,
    pub round_to: u64,
}

#[derive(Debug)]
pub enum Layout {
    Mapped(Box<Mapping>),
    /// With the path of the population's model, and where that stands.
    Simulated(String, Span),
}

#[derive(Debug, Default)]
pub struct Mapping {
    pub(super) data_end: Option<Day>,
    pub(super) people: Option<PeopleMap>,
    pub(super) observation: Option<ObservationMap>,
    pub(super) events: Vec<EventsMap>,
    pub(super) systems: BTreeMap<String, SystemMap>,
}

#[derive(Debug)]
pub(super) struct PeopleMap {
    pub source: Source,
    pub id: Option<Slot>,
    pub birth: Option<DateMap>,
    pub death: Option<DateMap>,
    pub observed: Option<PeriodMap>,
    /// Columns that hold another person's id, by their names.
    pub links: BTreeMap<String, Slot>,
    pub fields: Fields,
}

#[derive(Debug)]
pub(super) struct ObservationMap {
    pub source: Source,
    pub person: Slot,
    pub period: PeriodMap,
}

#[derive(Debug)]
pub(super) struct PeriodMap {
    pub start: DateMap,
    pub end: DateMap,
}

#[derive(Debug)]
pub(super) struct EventsMap {
    pub source: Source,
    pub person: Slot,
    pub date: Option<DateMap>,
    pub end: Option<EndMap>,
    pub system: CategoryMap,
    /// Besides the columns that match [`Source::column_patterns`].
    pub codes: Vec<Slot>,
    pub split: Option<String>,
    pub pad: usize,
    pub filter: Filter,
    pub fields: Fields,
    /// For a table of notes, whose events are mentions and which has no codes.
    pub notes: Option<NotesMap>,
}

#[derive(Debug)]
pub(super) struct NotesMap {
    pub text: Slot,
    /// The site's own file, with its columns of marks, roles and phrases.
    pub triggers: Option<(Source, [Slot; 3])>,
}

#[derive(Debug)]
pub(super) enum EndMap {
    Date(DateMap),
    Length(Slot),
}

#[derive(Debug)]
pub(super) struct SystemMap {
    pub hierarchical: bool,
    /// A file, with its columns of codes and of labels.
    pub labels: Option<(Source, Slot, Slot)>,
}

/// The columns that studies see, by the names that they have there.
pub(super) type Fields = BTreeMap<String, (FieldMap, Span)>;

#[derive(Debug)]
pub(super) enum FieldMap {
    Number(Slot),
    Date(DateMap),
    Category(CategoryMap),
}

#[derive(Debug)]
pub(super) struct DateMap {
    pub origin: DateOrigin,
    /// Rows that fail it have no date.
    pub filter: Filter,
}

#[derive(Debug)]
pub(super) enum DateOrigin {
    Column(Slot),
    Offset { days: Slot, since: Day },
    Fixed(Day),
}

#[derive(Debug)]
pub(super) enum CategoryMap {
    Column(Slot),
    /// Each cell with the level that it stands for. An empty level means missing.
    Translated(Slot, Vec<(String, String)>),
    Fixed(String),
}

/// Columns, each with the cells that let a row pass.
pub(super) type Filter = Vec<(Slot, Vec<String>)>;

/// Whether a cell is one that the mapping spells out. `1.0` is how pandas writes a `1`.
pub(super) fn is_same_cell(cell: &str, mapped: &str) -> bool {
    same_letters(cell, mapped) || cell.strip_suffix(".0") == Some(mapped)
}

impl Mapping {
    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> {
        let people = self.people.iter().map(|people| &people.source);
        let observation = self.observation.iter().map(|observation| &observation.source);
        people.chain(observation).chain(self.events.iter().map(|events| &events.source))
    }

    pub(super) fn is_hierarchical(&self, system: &str) -> bool {
        let described = self.systems.get(system).map(|described| described.hierarchical);
        described.unwrap_or_else(|| crate::base::code::is_hierarchical_by_name(system))
    }
}

impl DateMap {
    pub fn slot(&self) -> Option<Slot> {
        match self.origin {
            DateOrigin::Column(slot) | DateOrigin::Offset { days: slot, .. } => Some(slot),
            DateOrigin::Fixed(_) => None,
        }
    }
}

impl CategoryMap {
    pub fn slot(&self) -> Option<Slot> {
        match self {
            CategoryMap::Column(slot) | CategoryMap::Translated(slot, _) => Some(*slot),
            CategoryMap::Fixed(_) => None,
        }
    }
}
