//! The Extraction as steps.
//!
//! As in the built-in engine, a node is worked out over the coarsest rows that have all it needs:
//! people, entries, pieces of those, or the events that a `where` tests. Each of those has a key that
//! extends its parent's. A set of events is a table with that key. Any other node is an expression,
//! which reads from tables that have at most one row for a key.

mod calls;
mod cohorts;
mod events;
mod frames;
mod numbers;
mod random;
mod values;

use std::collections::BTreeMap;

use super::Dialect;
use super::load::Loaded;
use super::steps::{Kind, Steps, select};
use crate::frame::Classifiers;
use crate::plan::{CohortId, Extraction, NodeId, Type, Words};
pub(super) use cohorts::{Selected, VERDICTS};

/// A position in [`Lowering::domains`].
pub(super) type At = usize;
const PEOPLE: At = 0;

struct Domain {
    table: String,
    key: Vec<String>,
    parent: At,
    rows: Rows,
    cohort: Option<CohortId>,
}

#[derive(Clone, Copy)]
enum Rows {
    People,
    Entries,
    Pieces,
    /// A test that makes no step of its own needs no key for its events.
    Tested {
        level: u8,
        has_key: bool,
    },
}

#[derive(Clone, Default)]
struct Value {
    sql: String,
    /// Tables, each with the rows whose key it has.
    reads: BTreeMap<String, At>,
    is_whole: bool,
}

impl Value {
    fn plain(sql: impl Into<String>) -> Value {
        Value { sql: sql.into(), ..Value::default() }
    }

    fn column(table: &str, at: At, column: &str) -> Value {
        Value {
            sql: format!("{table}.{column}"),
            reads: [(table.to_owned(), at)].into(),
            is_whole: false,
        }
    }

    fn of<'v>(sql: String, parts: impl IntoIterator<Item = &'v Value>) -> Value {
        Value {
            sql,
            reads: parts.into_iter().flat_map(|part| part.reads.clone()).collect(),
            is_whole: false,
        }
    }

    fn map(&self, sql: impl FnOnce(&str) -> String) -> Value {
        Value::of(sql(&self.sql), [self])
    }

    fn whole(self, is_whole: bool) -> Value {
        Value { is_whole, ..self }
    }
}

#[derive(Clone)]
struct Events {
    table: String,
    at: At,
    /// How many views a query of it unfolds to.
    weight: usize,
}

pub(super) struct Lowering<'a> {
    pub steps: &'a mut Steps,
    dialect: Dialect,
    loaded: &'a Loaded,
    extraction: &'a Extraction,
    classifiers: &'a Classifiers,
    domains: Vec<Domain>,
    values: BTreeMap<(At, NodeId), Value>,
    sets: BTreeMap<(At, NodeId), Events>,
    cohorts: BTreeMap<CohortId, Selected>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        steps: &'a mut Steps,
        loaded: &'a Loaded,
        extraction: &'a Extraction,
        classifiers: &'a Classifiers,
    ) -> Self {
        let (table, key) = (loaded.people.clone(), vec!["person".to_owned()]);
        let domains = vec![Domain { table, key, parent: PEOPLE, rows: Rows::People, cohort: None }];
        let (dialect, (values, sets, cohorts)) = (steps.dialect, Default::default());
        Lowering { steps, dialect, loaded, extraction, classifiers, domains, values, sets, cohorts }
    }

    fn child(&mut self, parent: At, table: String, column: Option<&str>, rows: Rows) -> At {
        let Domain { key, cohort, .. } = &self.domains[parent];
        let key = key.iter().cloned().chain(column.map(str::to_owned)).collect();
        self.domains.push(Domain { table, key, parent, rows, cohort: *cohort });
        self.domains.len() - 1
    }

    /// `table` has `person`, `entry`, `index_date` and `exit_date`.
    pub fn entries(&mut self, table: String, cohort: CohortId) -> At {
        let at = self.child(PEOPLE, table, Some("entry"), Rows::Entries);
        self.domains[at].cohort = Some(cohort);
        at
    }

    /// The coarsest rows, from these up, that have all that a node needs.
    fn home(&self, id: NodeId, mut at: At) -> At {
        let grain = self.extraction.graph[id].grain;
        loop {
            match self.domains[at].rows {
                Rows::People => return at,
                Rows::Entries if grain.is_per_entry() => return at,
                Rows::Pieces if grain.now => return at,
                Rows::Tested { level, .. } if grain.reads_this(level) => return at,
                _ => at = self.domains[at].parent,
            }
        }
    }

    fn key_in(&self, table: &str, at: At) -> Vec<String> {
        self.domains[at].key.iter().map(|column| format!("{table}.{column}")).collect()
    }

    /// Two tables agree in the key of these rows.
    fn same_key(&self, one: &str, other: &str, at: At) -> String {
        let pairs =
            self.domains[at].key.iter().map(|column| format!("{one}.{column} = {other}.{column}"));
        Vec::from_iter(pairs).join(" AND ")
    }

    /// What follows `FROM` for some rows, each with its `events` as `e` and with what some values read.
    /// Also gives the key.
    fn from<'v>(
        &self,
        at: At,
        events: Option<&Events>,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> (String, Vec<String>) {
        let own = &self.domains[at].table;
        let (base, mut from) = match events {
            Some(events) if events.at == at => ("e", format!("{} AS e", events.table)),
            Some(events) => (
                &**own,
                format!(
                    "{own}\nJOIN {} AS e ON {}",
                    events.table,
                    self.same_key("e", own, events.at)
                ),
            ),
            None => (&**own, own.clone()),
        };
        for (table, at) in
            Value::of(String::new(), values).reads.iter().filter(|(table, _)| *table != base)
        {
            from += &format!("\nLEFT JOIN {table} ON {}", self.same_key(table, base, *at));
        }
        (from, self.key_in(base, at))
    }

    /// A query of the key and some named values, for all of some rows.
    fn query(&self, at: At, values: &[(String, Value)]) -> String {
        let (from, key) = self.from(at, None, values.iter().map(|(_, value)| value));
        let columns = values.iter().map(|(name, value)| format!("{} AS {name}", value.sql));
        format!("{}\nFROM {from}", select(key.into_iter().chain(columns)))
    }

    /// A step for a node, named as the study names it or else by its `role`.
    fn step(&mut self, kind: Kind, id: NodeId, role: &str, query: String) -> String {
        let extraction = self.extraction;
        let naming = extraction.definitions.iter().find(|(_, own)| *own == id).map(|own| &own.0);
        let name = naming.map(|own| &own.name).or(extraction.scan_names.get(&id));
        let (node, words) = (&extraction.graph[id], Words::new(extraction));
        let meaning = match node.kind {
            _ if node.depth > 12 => String::new(),
            Type::Events => words.of_events(id, "each"),
            _ => words.of(id),
        };
        let label = naming.map(|own| format!("{}: ", own.label)).unwrap_or_default();
        let comment = String::from_iter(label.chars().chain(meaning.chars().take(400)));
        self.steps.add(kind, name.map_or(role, String::as_str), &comment, query)
    }
}
