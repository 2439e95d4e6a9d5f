//! What a site's data offers, as far as `data.toml` tells without reading a row.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::is_hierarchical_by_name;
use crate::base::day::Day;

const DRUG_SYSTEMS: [&str; 5] = ["atc", "rxnorm", "ndc", "bnf", "dmd"];

/// The event column that holds a result, and the one that says whether that is only a limit.
pub const VALUE: &str = "value";
pub const OPERATOR: &str = "operator";
pub const OPERATORS: [&str; 5] = ["<", "<=", "=", ">=", ">"];

#[derive(Debug, Clone, Default)]
pub struct Schema {
    /// Systems that the mapping names.
    pub systems: BTreeMap<String, SystemShape>,
    /// Present where a column supplies system names, so that any name may turn up.
    pub open_systems: Option<SystemShape>,
    /// Systems that have a `[systems.NAME]` table, and whether each is hierarchical.
    pub described_systems: BTreeMap<String, bool>,
    /// Includes `sex`, but not birth and death.
    pub person_columns: BTreeMap<String, ColumnShape>,
    /// The names of the links from a person to another.
    pub links: BTreeSet<String>,
    /// Includes `value`.
    pub event_columns: BTreeMap<String, ColumnShape>,
    pub has_birth: bool,
    pub has_death: bool,
    pub has_observation: bool,
    pub has_notes: bool,
    pub data_end: Option<Day>,
    pub subjects: Subjects,
    pub case_rules: CaseRules,
    /// For each system that has a hierarchy, the names of its levels.
    pub hierarchies: BTreeMap<String, Vec<String>>,
    /// Whether it was made from a study, so that any system has any level.
    pub is_inferred: bool,
    /// For a column of dates, another that has the same dates where they are whole, and no others.
    pub whole_dates: BTreeMap<String, String>,
    /// For some categories, what their levels mean.
    pub labels: BTreeMap<String, BTreeMap<String, String>>,
}

/// Which rows of people the mapping removes before any study sees them.
#[derive(Debug, Clone, Default)]
pub struct CaseRules {
    pub has_versions: bool,
    pub has_deletions: bool,
    /// Empty, or the columns in which duplicates agree.
    pub duplicates: Vec<String>,
}

/// What a report calls those whom the data's ids stand for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Subjects {
    #[default]
    People,
    Reports,
}

impl Subjects {
    pub fn plural(self) -> &'static str {
        ["people", "reports"][self as usize]
    }

    /// Built-in words on people, in which no text of the study or the data may stand.
    pub fn reword(self, text: &str) -> String {
        match self {
            Subjects::People => text.to_owned(),
            Subjects::Reports => text.replace("people", "reports").replace("People", "Reports"),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct SystemShape {
    /// Whether any of its files maps a date.
    pub dated: bool,
    /// Whether any maps an `end`, and whether any maps `days`.
    pub has_ends: bool,
    pub has_lengths: bool,
    /// The event columns that any of its files maps.
    pub columns: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ColumnShape {
    Number,
    Date,
    /// With its levels, where the mapping fixes them.
    Category(Option<BTreeSet<String>>),
}

impl Schema {
    pub fn is_hierarchical(&self, system: &str) -> bool {
        let described = self.described_systems.get(system).copied();
        described.unwrap_or_else(|| is_hierarchical_by_name(system))
    }

    /// The shapes of the files that may hold this system.
    fn shapes(&self, system: &str) -> impl Iterator<Item = &SystemShape> {
        self.systems.get(system).into_iter().chain(&self.open_systems)
    }

    /// Whether the system's codes are phrases in notes.
    pub fn is_of_notes(&self, system: &str) -> bool {
        self.has_notes && crate::base::mention::SYSTEMS.contains(&system)
    }

    pub fn may_have(&self, system: &str) -> bool {
        self.shapes(system).next().is_some()
    }

    pub fn is_undated(&self, system: &str) -> bool {
        self.may_have(system) && !self.shapes(system).any(|shape| shape.dated)
    }

    /// Whether an event's end is known when it starts: it lasts a day, or is a supply of so many days.
    pub fn has_stated_ends(&self, system: &str) -> bool {
        let is_of_drugs = DRUG_SYSTEMS.iter().any(|family| system.starts_with(family));
        self.shapes(system).all(|shape| !shape.has_ends && (is_of_drugs || !shape.has_lengths))
    }

    /// Whether some of the system's values may be limits, as in `<41`.
    pub fn has_operator(&self, system: &str) -> bool {
        matches!(self.event_columns.get(OPERATOR), Some(ColumnShape::Category(_)))
            && self.has_column(system, OPERATOR)
    }

    pub fn has_column(&self, system: &str, column: &str) -> bool {
        self.shapes(system).any(|shape| shape.columns.contains(column))
    }
}
