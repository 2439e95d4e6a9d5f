//! What an author's tools need besides the plan: examples, and every definition whether used or not.

use std::collections::BTreeMap;

use super::{CohortId, Naming, NodeId, Plan};
use crate::base::day::Day;
use crate::base::source::Span;

#[derive(Debug)]
pub struct Workbench {
    /// Not to be run if compiling it gave an error.
    pub plan: Plan,
    /// The cohort `everyone`, if the plan lacks it.
    pub unused_everyone: Option<super::Cohort>,
    /// Age, and each definition that is one value.
    pub variables: Vec<(Naming, NodeId)>,
    pub examples: Vec<Example>,
    /// What each declared name and each expression stands for.
    pub meanings: BTreeMap<Span, SpanMeaning>,
}

#[derive(Debug)]
pub enum SpanMeaning {
    Node(NodeId),
    Words(String),
}

#[derive(Debug)]
pub struct Example {
    pub title: String,
    pub person: MadeUpPerson,
    pub checks: Vec<(Check, Span)>,
}

#[derive(Debug)]
pub enum Check {
    /// The person has so many entries, or with `None` at least one.
    Entries(CohortId, Option<usize>),
    /// With the key of a row of the attrition table.
    Excluded(CohortId, String),
    /// For each entry in the cohort or, without any, for its first candidate.
    Holds(Option<CohortId>, NodeId),
}

/// Values are spelt as a file would have them, by the names of their columns.
#[derive(Debug, Clone, Default)]
pub struct MadeUpPerson {
    pub id: u64,
    pub values: BTreeMap<String, String>,
    pub periods: Vec<(Day, Day)>,
    pub events: Vec<MadeUpEvent>,
}

#[derive(Debug, Clone)]
pub struct MadeUpEvent {
    pub days: Option<(Day, Day)>,
    /// Of its start and of its end, as a file would spell them.
    pub times: [Option<String>; 2],
    pub system: String,
    /// Or the text of a note.
    pub code: String,
    pub values: BTreeMap<String, String>,
}
