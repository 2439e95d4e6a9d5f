//! Nodes that have one value a row: constants, columns, fields of an event, and summaries.

use super::events::known_end;
use super::{At, Events, Lowering, PEOPLE, Rows, Value};
use crate::plan::*;
use crate::sql::dialect::all;
use crate::sql::load::Stored;
use crate::sql::steps::Kind;

/// In characters. A longer expression gets a step of its own, as a shorter one does before it is repeated.
const LONGEST: usize = 1500;
const LONGEST_REPEATED: usize = 120;

impl Lowering<'_> {
    pub(super) fn value(&mut self, id: NodeId, at: At) -> Value {
        self.value_within(LONGEST, id, at)
    }

    /// For an expression that is written several times.
    pub(super) fn short(&mut self, id: NodeId, at: At) -> Value {
        self.value_within(LONGEST_REPEATED, id, at)
    }

    fn value_within(&mut self, longest: usize, id: NodeId, at: At) -> Value {
        let at = self.home(id, at);
        let mut value = self.values.get(&(at, id)).cloned().unwrap_or_else(|| self.compute(id, at));
        if value.sql.len() > longest
            && !matches!(self.domains[at].rows, Rows::Tested { has_key: false, .. })
        {
            let query = self.query(at, &[("value".to_owned(), self.typed(&value, id))]);
            value = Value::column(&self.step(Kind::Table, id, "value", query), at, "value")
                .whole(value.is_whole);
        }
        self.values.insert((at, id), value.clone());
        value
    }

    /// A bare NULL or literal would leave the type to the engine.
    pub(super) fn typed(&self, value: &Value, id: NodeId) -> Value {
        match self.extraction.graph[id].kind {
            Type::Number => value.map(|own| self.dialect.as_number(own)),
            Type::Category => value.map(|own| self.dialect.as_text(own)),
            _ => value.clone(),
        }
    }

    fn compute(&mut self, id: NodeId, at: At) -> Value {
        let (dialect, node, table) =
            (self.dialect, &self.extraction.graph[id], self.domains[at].table.clone());
        if let Some(shortcut) = node.shortcut {
            return self.value(shortcut, at);
        }
        let own = |column: &str| Value::column(&table, at, column);
        match &node.op {
            Op::Constant(Constant::Number(number)) => {
                Value::plain(dialect.number(number.0)).whole(number.0.fract() == 0.0)
            }
            Op::Constant(Constant::Date(day)) => Value::plain(dialect.date(*day)),
            Op::Constant(Constant::Text(text)) => Value::plain(dialect.text(text)),
            Op::Constant(Constant::Truth(truth)) => Value::plain(truth.to_string().to_uppercase()),
            Op::Constant(Constant::Unknown) => Value::plain("CAST(NULL AS BOOLEAN)"),
            Op::Person(PersonField::Birth) => own("birth"),
            Op::Person(PersonField::Death) => own("death"),
            Op::Person(PersonField::Column(name)) => {
                own(Stored::column_of(&self.loaded.person_columns, name))
            }
            Op::Person(PersonField::Random) => Value::column(&self.random(), PEOPLE, "value"),
            Op::Entry(EntryField::Index) => own("index_date"),
            Op::Entry(EntryField::Exit) => own("exit_date"),
            Op::Entry(EntryField::Case) => own("is_case"),
            Op::Entry(EntryField::Now) => own("piece_start"),
            Op::Entry(EntryField::Cohort) => {
                let cohort = self.domains[at].cohort.expect("entries are of a cohort");
                Value::plain(dialect.text(&self.extraction.cohorts[cohort.0].naming.name))
            }
            Op::Field { event, field } => self.field(*event, field, at),
            Op::Aggregate { events, function } => {
                let summary = self.aggregate(id, *events, function, at);
                self.doubted(summary, *events, *function == Aggregate::Exists)
            }
            Op::Linked { link, leaf } => {
                let theirs = self.value(*leaf, PEOPLE);
                let theirs = self.query(PEOPLE, &[("value".to_owned(), self.typed(&theirs, id))]);
                let link = Stored::column_of(&self.loaded.links, link);
                let query = format!(
                    "SELECT own.person, theirs.value\nFROM {table} AS own JOIN (\n{theirs}\n) AS theirs ON theirs.person = own.{link}"
                );
                Value::column(&self.step(Kind::Table, id, "linked", query), PEOPLE, "value")
            }
            Op::Call { function, arguments } => self.call(id, function, arguments, at),
            _ => unreachable!("the compiler checks types"),
        }
    }

    fn field(&mut self, event: NodeId, field: &EventField, at: At) -> Value {
        let Events { table, at, .. } = self.events(event, at);
        let own = |column: &str| Value::column(&table, at, column);
        match field {
            EventField::Start => own("first_day"),
            EventField::End => own("last_day").map(known_end),
            EventField::Code => own("code"),
            EventField::System => own("code_system"),
            EventField::Column(name) => own(Stored::column_of(&self.loaded.event_columns, name)),
            // Only notes have marks, and no note is read here.
            EventField::Mark(_) => {
                own("person").map(|own| format!("CASE WHEN {own} IS NOT NULL THEN FALSE END"))
            }
        }
    }

    fn aggregate(&mut self, id: NodeId, events: NodeId, function: &Aggregate, at: At) -> Value {
        let (dialect, events) = (self.dialect, self.events(events, at));
        let (role, summary) = match function {
            Aggregate::Exists => ("exists", "TRUE".to_owned()),
            Aggregate::Rows => ("count rows", dialect.as_number("count(*)")),
            Aggregate::Days => ("count", dialect.as_number("count(DISTINCT first_day)")),
            Aggregate::Column(summary, name) => {
                let column = Stored::column_of(&self.loaded.event_columns, name);
                match summary {
                    Summary::Sum => ("sum", dialect.sum(column)),
                    Summary::Mean => {
                        ("mean", format!("{} / nullif(count({column}), 0)", dialect.sum(column)))
                    }
                    Summary::Median => ("median", dialect.median(column)),
                    Summary::Min => ("min", format!("min({column})")),
                    Summary::Max => ("max", format!("max({column})")),
                }
            }
        };
        let key = self.domains[at].key.join(", ");
        let query =
            format!("SELECT {key}, {summary} AS value\nFROM {} GROUP BY {key}", events.table);
        let value = Value::column(&self.step(Kind::Table, id, role, query), at, "value");
        match function {
            Aggregate::Exists => value.map(|own| format!("({own} IS NOT NULL)")),
            Aggregate::Rows | Aggregate::Days => {
                value.map(|own| format!("coalesce({own}, 0)")).whole(true)
            }
            Aggregate::Column(..) => value,
        }
    }

    /// Where some of the events would come through a link that is missing, a summary of them is
    /// unknown, unless it is that there is one.
    fn doubted(&mut self, summary: Value, events: NodeId, is_existence: bool) -> Value {
        let graph = &self.extraction.graph;
        let mut reached = Vec::new();
        for source in graph.linked_sources(events) {
            let (people, path) = (&self.loaded.people, graph.unlinked(source).0);
            let mut query = format!("SELECT step_0.person, TRUE AS value\nFROM {people} AS step_0");
            for (at, link) in path.iter().enumerate() {
                let link = Stored::column_of(&self.loaded.links, link);
                query += &format!(
                    "\nJOIN {people} AS step_{0} ON step_{0}.person = step_{at}.{link}",
                    at + 1
                );
            }
            let table = self.steps.view(
                "has link",
                &format!("Those who have the link {}.", path.join(".")),
                query,
            );
            reached.push(Value::column(&table, PEOPLE, "value"));
        }
        if reached.is_empty() {
            return summary;
        }
        let (is_whole, own) = (all(reached.iter().map(|own| &own.sql)), &summary.sql);
        let is_known = if is_existence { format!("{is_whole} OR {own}") } else { is_whole };
        Value::of(format!("CASE WHEN {is_known} THEN {own} END"), reached.iter().chain([&summary]))
            .whole(summary.is_whole)
    }
}
