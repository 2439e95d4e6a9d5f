//! What has been lowered so far, and the joins that a query of some rows needs.

use std::collections::{BTreeMap, BTreeSet};

use super::verdicts::CohortTables;
use crate::frame::Classifiers;
use crate::plan::{CohortId, Extraction, NodeId, Type, Words};
use crate::sql::load::Loaded;
use crate::sql::steps::{SqlSteps, StepKind};
use crate::sql::tree::*;

/// A position in [`Lowering::domains`].
pub type DomainId = usize;
pub const PEOPLE: DomainId = 0;

/// Rows over which nodes are worked out.
pub struct SqlDomain {
    pub table: Ident,
    pub key: Vec<Ident>,
    pub unit: RowUnit,
    pub cohort: Option<CohortId>,
    parent: DomainId,
}

#[derive(Clone, Copy)]
pub enum RowUnit {
    Person,
    Entry,
    Piece,
    /// An event under a `where`. A test that makes no step of its own needs no key for its events.
    Tested {
        level: u8,
        has_key: bool,
    },
}

/// Queries call it `e`.
#[derive(Clone)]
pub struct EventTable {
    pub table: Ident,
    pub at: DomainId,
    /// How many views a query of it unfolds to.
    pub weight: usize,
}

pub struct Lowering<'a> {
    pub(super) steps: &'a mut SqlSteps,
    pub(super) loaded: &'a Loaded,
    pub(super) extraction: &'a Extraction,
    pub(super) classifiers: &'a Classifiers,
    pub(super) domains: Vec<SqlDomain>,
    /// The tables that an expression may read, each with the rows whose key it has.
    pub(super) keyed: BTreeMap<Ident, DomainId>,
    pub(super) values: BTreeMap<(DomainId, NodeId), Sql>,
    /// The nodes among those whose values are whole numbers, and so need no care for rounding.
    pub(super) whole: BTreeSet<NodeId>,
    pub(super) sets: BTreeMap<(DomainId, NodeId), EventTable>,
    pub(super) cohorts: BTreeMap<CohortId, CohortTables>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        steps: &'a mut SqlSteps,
        loaded: &'a Loaded,
        extraction: &'a Extraction,
        classifiers: &'a Classifiers,
    ) -> Self {
        let table = loaded.people.clone();
        let keyed = [(table.clone(), PEOPLE)].into();
        let key = vec!["person".into()];
        let domains =
            vec![SqlDomain { table, key, parent: PEOPLE, unit: RowUnit::Person, cohort: None }];
        let (values, whole, sets, cohorts) = Default::default();
        Lowering {
            steps,
            loaded,
            extraction,
            classifiers,
            domains,
            keyed,
            values,
            whole,
            sets,
            cohorts,
        }
    }

    pub(super) fn child(
        &mut self,
        parent: DomainId,
        table: Ident,
        column: Option<Ident>,
        unit: RowUnit,
    ) -> DomainId {
        let SqlDomain { key, cohort, .. } = &self.domains[parent];
        let key = key.iter().cloned().chain(column).collect();
        self.keyed.insert(table.clone(), self.domains.len());
        self.domains.push(SqlDomain { table, key, parent, unit, cohort: *cohort });
        self.domains.len() - 1
    }

    /// `table` has `person`, `entry`, `index_date` and `exit_date`.
    pub(super) fn entries(&mut self, table: &Ident, cohort: CohortId) -> DomainId {
        let at = self.child(PEOPLE, table.clone(), Some("entry".into()), RowUnit::Entry);
        self.domains[at].cohort = Some(cohort);
        at
    }

    /// The coarsest rows, from these up, that have all that a node needs.
    pub(super) fn home(&self, id: NodeId, mut at: DomainId) -> DomainId {
        let grain = self.extraction.graph[id].grain;
        loop {
            match self.domains[at].unit {
                RowUnit::Person => return at,
                RowUnit::Entry if grain.is_per_entry() => return at,
                RowUnit::Piece if grain.now => return at,
                RowUnit::Tested { level, .. } if grain.reads_this(level) => return at,
                _ => at = self.domains[at].parent,
            }
        }
    }

    pub(super) fn key_in(&self, table: &Ident, at: DomainId) -> Vec<Sql> {
        self.domains[at].key.iter().map(|column| table.col(column)).collect()
    }

    /// Two tables agree in the key of these rows.
    pub(super) fn same_key(&self, one: &Ident, other: &Ident, at: DomainId) -> Sql {
        all(self.domains[at].key.iter().map(|column| one.col(column).equals(other.col(column))))
    }

    /// The table that gives the key in a query of some rows, each with its `events`.
    pub(super) fn base(&self, at: DomainId, events: Option<&EventTable>) -> Ident {
        let has_key = events.is_some_and(|events| events.at == at);
        if has_key { "e".into() } else { self.domains[at].table.clone() }
    }

    /// Gives a query its `FROM`: some rows, each with its `events`, and the tables that it reads.
    pub(super) fn with_sources(
        &self,
        query: Select,
        at: DomainId,
        events: Option<&EventTable>,
    ) -> Select {
        let base = self.base(at, events);
        let mut read = BTreeMap::new();
        for value in query.expressions() {
            value.visit_columns(&mut |table, _| {
                read.extend(table.and_then(|table| self.keyed.get_key_value(table)));
            });
        }
        read.remove(&base);
        let query = match events {
            Some(events) if events.at == at => query.from(events.table.alias("e")),
            Some(EventTable { table, at, .. }) => {
                query.from(&base).join(table.alias("e"), self.same_key(&"e".into(), &base, *at))
            }
            None => query.from(&base),
        };
        read.into_iter().fold(query, |query, (table, at)| {
            query.left_join(table, self.same_key(table, &base, *at))
        })
    }

    /// The key and some columns of the rows that pass some tests, each with its `events`.
    pub(super) fn select_rows(
        &self,
        at: DomainId,
        events: Option<&EventTable>,
        columns: impl SqlList<SelectItem>,
        tests: impl SqlList,
    ) -> Select {
        let key = self.key_in(&self.base(at, events), at);
        self.with_sources(select((key, columns)).filter(tests), at, events)
    }

    /// A step for a node, with the key of some rows. It is named as the study names the node, or
    /// else by its `role`.
    pub(super) fn step(
        &mut self,
        kind: StepKind,
        id: NodeId,
        at: DomainId,
        role: &str,
        query: Query,
    ) -> Ident {
        let extraction = self.extraction;
        let definition = extraction.definitions.iter().find(|(_, defined)| *defined == id);
        let naming = definition.map(|(naming, _)| naming);
        let name = naming.map(|naming| &naming.name).or(extraction.scan_names.get(&id));
        let node = &extraction.graph[id];
        let meaning = match node.kind {
            _ if node.depth > 12 => String::new(),
            Type::Events => Words::new(extraction).of_events(id, "each"),
            _ => Words::new(extraction).of(id),
        };
        let label = naming.map(|naming| format!("{}: ", naming.label)).unwrap_or_default();
        let comment = String::from_iter(label.chars().chain(meaning.chars().take(400)));
        let table = self.steps.add(kind, name.map_or(role, String::as_str), &comment, query);
        self.keyed.insert(table.clone(), at);
        table
    }

    /// The column `value` of a new table for a node.
    pub(super) fn stored(&mut self, id: NodeId, at: DomainId, role: &str, query: Select) -> Sql {
        self.step(StepKind::Table, id, at, role, query.into()).col("value")
    }
}
