//! What a cohort definition asks for.

use super::tables::CdmTable;
pub(super) use super::tables::{RowEdge, RowMeasure};
use crate::base::day::Day;

pub struct Definition {
    pub title: Option<String>,
    pub description: Option<String>,
    /// Its id in ATLAS, where the file has that.
    pub id: Option<u32>,
    pub(super) concept_sets: Vec<ConceptSet>,
    pub(super) entry: EntryEvents,
    /// With the limit that applies after them.
    pub(super) additional: Option<(CriteriaGroup, EventLimit)>,
    pub(super) inclusion_rules: Vec<InclusionRule>,
    /// Applies after the inclusion rules.
    pub(super) limit: EventLimit,
    pub(super) exit: EndStrategy,
    pub(super) censoring: Vec<RowCriterion>,
    /// The most days between two entries that are merged.
    pub(super) era_pad: i32,
    /// The first and the last day that the cohort is cut to.
    pub(super) censor_window: [Option<Day>; 2],
}

pub(super) struct ConceptSet {
    pub id: i64,
    pub name: String,
    pub items: Vec<ConceptSetItem>,
}

pub(super) struct ConceptSetItem {
    pub concept: NamedConcept,
    pub is_excluded: bool,
    pub has_descendants: bool,
    pub has_mapped: bool,
}

#[derive(Clone)]
pub(super) struct NamedConcept {
    pub id: i64,
    pub name: String,
}

pub(super) struct EntryEvents {
    pub criteria: Vec<RowCriterion>,
    /// The days of the same observation period that must come before, and after.
    pub observed: [i32; 2],
    pub limit: EventLimit,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EventLimit {
    All,
    First,
    Last,
}

pub(super) struct InclusionRule {
    pub name: String,
    pub description: String,
    pub group: CriteriaGroup,
}

pub(super) enum EndStrategy {
    EndOfObservation,
    Offset { from: RowEdge, days: i32 },
    DrugEra { set: i64, gap: i32, offset: i32, days_supply: Option<i32> },
}

/// Some rows of one table.
pub(super) struct RowCriterion {
    /// Where the JSON has it.
    pub path: String,
    pub table: &'static CdmTable,
    pub set: Option<i64>,
    pub source_set: Option<i64>,
    pub is_first: bool,
    /// The new start and end, each as days from an old one.
    pub adjustment: Option<[(RowEdge, i32); 2]>,
    pub attributes: Vec<RowAttribute>,
    /// The first and last day that take the place of an observation period's.
    pub fixed_period: [Option<Day>; 2],
    pub nested: Option<CriteriaGroup>,
}

pub(super) enum RowAttribute {
    Range(RowMeasure, ValueRange),
    Concepts {
        column: &'static str,
        concepts: Vec<NamedConcept>,
        is_excluded: bool,
    },
    /// The person has one of the concepts in this system.
    Person(&'static str, Vec<NamedConcept>),
    /// The row's visit has one of the concepts in this system.
    Visit(&'static str, Vec<NamedConcept>),
    Text {
        column: &'static str,
        text: String,
        /// `starts_with` or `ends_with`. Without one, the text may stand anywhere.
        function: Option<&'static str>,
        is_negated: bool,
    },
    Abnormal,
}

/// Its bounds are as a study writes them.
pub(super) enum ValueRange {
    Compared(&'static str, String),
    Between([String; 2]),
    Outside([String; 2]),
}

pub(super) struct CriteriaGroup {
    /// How many of its members must hold.
    pub quorum: CountRange,
    pub rules: Vec<CorrelatedRule>,
    pub demographics: Vec<Vec<RowAttribute>>,
    pub groups: Vec<CriteriaGroup>,
}

#[derive(Clone, Copy)]
pub(super) enum CountRange {
    Exactly(usize),
    AtMost(usize),
    AtLeast(usize),
}

/// How many rows must lie around an index event.
pub(super) struct CorrelatedRule {
    pub criterion: RowCriterion,
    pub windows: Vec<RuleWindow>,
    pub count: CountRange,
    pub distinct: Option<DistinctColumn>,
    pub is_in_same_visit: bool,
    pub ignores_observation: bool,
}

#[derive(Clone, Copy)]
pub(super) enum DistinctColumn {
    Concept,
    StartDate,
    Visit,
}

#[derive(Clone, Copy)]
pub(super) struct RuleWindow {
    /// Of the row, and of the index event.
    pub tested: RowEdge,
    pub anchor: RowEdge,
    pub bounds: [WindowEdge; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WindowEdge {
    Days(i32),
    /// Of the observation period that holds the index event.
    OfPeriod(RowEdge),
}

impl RowAttribute {
    pub fn reads_end(&self) -> bool {
        use {RowEdge::End, RowMeasure::*};
        matches!(self, RowAttribute::Range(Age(End) | Date(End) | Length, _))
    }
}

impl CriteriaGroup {
    pub fn member_count(&self) -> usize {
        self.rules.len() + self.demographics.len() + self.groups.len()
    }

    /// Whether it reads the end of its index event.
    pub fn reads_end(&self) -> bool {
        let mut windows = self.rules.iter().flat_map(|rule| &rule.windows);
        windows.any(|window| window.anchor == RowEdge::End)
            || self.demographics.iter().flatten().any(RowAttribute::reads_end)
            || self.groups.iter().any(CriteriaGroup::reads_end)
    }

    /// Whether it reads the visit of its index event.
    pub fn reads_visit(&self) -> bool {
        self.rules.iter().any(|rule| rule.is_in_same_visit)
            || self.groups.iter().any(CriteriaGroup::reads_visit)
    }
}

impl CountRange {
    pub fn holds(self, count: usize) -> bool {
        match self {
            CountRange::Exactly(bound) => count == bound,
            CountRange::AtMost(bound) => count <= bound,
            CountRange::AtLeast(bound) => count >= bound,
        }
    }
}
