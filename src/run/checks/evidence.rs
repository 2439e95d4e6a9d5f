//! What the rules about the data read, and what they find.

use std::ops::Range;

use super::gaps::RecordGap;
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::activity::{Activity, SeriesKey, Survey};
use crate::data::overview::{FIRST_YEAR, Overview};
use crate::data::{Inventory, Mapping};
use crate::plan::{EventField, Plan, Schema};
use crate::results::Policy;

/// No rule judges by fewer people than this.
pub(super) const FEWEST_PEOPLE: u64 = 10;

/// All that the rules read.
pub(super) struct Evidence<'a> {
    pub plan: &'a Plan,
    pub mapping: &'a Mapping,
    pub schema: &'a Schema,
    pub inventory: &'a Inventory,
    pub overview: &'a Overview,
    pub activity: &'a Activity,
    pub survey: Survey<'a>,
    pub policy: Policy,
}

/// Something odd about the records of one system or table.
pub(super) struct Anomaly {
    /// In backticks.
    pub subject: String,
    pub wording: Wording,
    /// What rows that the study does not use may yet explain.
    pub doubt: Option<AnomalyKind>,
}

pub(super) enum AnomalyKind {
    Gap { key: SeriesKey, gap: RecordGap, exposure: Vec<f64> },
    Blank { system: String, field: EventField },
    Renamed { system: String, other: String, is_named_alike: bool },
}

#[derive(PartialEq)]
pub(super) struct Wording {
    /// Follows "the records of" and the subject.
    pub predicate: String,
    pub note: String,
    pub help: &'static str,
}

impl Wording {
    pub fn about(&self, subject: &str) -> Diagnostic {
        Diagnostic::warning(format!("{subject} {}", self.predicate))
            .note(&self.note)
            .help(self.help)
    }
}

impl Evidence<'_> {
    pub fn enough_people(&self) -> u64 {
        self.policy.at_least(FEWEST_PEOPLE)
    }

    /// The table is named only where the system has several.
    pub fn subject(&self, key: &SeriesKey) -> String {
        let tables = self.activity.series.keys().filter(|other| other.system == key.system);
        match self.survey.table_column.zip(key.table.as_ref()) {
            Some((column, level)) if tables.count() > 1 => {
                format!("`{}` where `{column}` is `{level}`", key.system)
            }
            _ => format!("`{}`", key.system),
        }
    }
}

pub(super) fn year_of(quarter: usize) -> i32 {
    FIRST_YEAR + (quarter / 4) as i32
}

pub(super) fn quarter_name(quarter: usize) -> String {
    format!("{} Q{}", year_of(quarter), quarter % 4 + 1)
}

/// As "in 2015", "in 2015 Q2" or "from 2015 Q2 to 2016 Q1".
pub(super) fn during(quarters: &Range<usize>) -> String {
    let are_years = quarters.start.is_multiple_of(4) && quarters.end.is_multiple_of(4);
    let [first, last] = [quarters.start, quarters.end - 1].map(|quarter| {
        if are_years { year_of(quarter).to_string() } else { quarter_name(quarter) }
    });
    if first == last { format!("in {first}") } else { format!("from {first} to {last}") }
}
