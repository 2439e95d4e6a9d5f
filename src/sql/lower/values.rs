//! Nodes that have one value a row: constants, columns, fields of an event, and summaries.

use super::events::known_end;
use super::lowering::{DomainId, Lowering, PEOPLE, RowUnit};
use crate::plan::*;
use crate::sql::load::column_of;
use crate::sql::tree::*;

/// In characters. A longer expression gets a step of its own, as a shorter one does before it is repeated.
const LONGEST: usize = 1500;
const LONGEST_REPEATED: usize = 120;

impl Lowering<'_> {
    pub(super) fn value(&mut self, id: NodeId, at: DomainId) -> Sql {
        self.value_within(LONGEST, id, at)
    }

    /// For an expression that is written several times.
    pub(super) fn short(&mut self, id: NodeId, at: DomainId) -> Sql {
        self.value_within(LONGEST_REPEATED, id, at)
    }

    fn value_within(&mut self, longest: usize, id: NodeId, at: DomainId) -> Sql {
        let at = self.home(id, at);
        let mut value = self.values.get(&(at, id)).cloned().unwrap_or_else(|| self.compute(id, at));
        let has_key = !matches!(self.domains[at].unit, RowUnit::Tested { has_key: false, .. });
        if has_key && self.steps.dialect.is_longer(&value, longest) {
            let query = self.select_rows(at, None, self.typed(value, id).named("value"), ());
            value = self.stored(id, at, "value", query);
        }
        self.whole.extend(self.gives_whole(id).then_some(id));
        self.values.insert((at, id), value.clone());
        value
    }

    /// For a node whose inputs have been lowered.
    fn gives_whole(&self, id: NodeId) -> bool {
        use Function::*;
        let node = &self.extraction.graph[id];
        let is_whole = |id: &NodeId| self.whole.contains(id);
        match (node.shortcut, &node.op) {
            (Some(shortcut), _) => is_whole(&shortcut),
            (_, Op::Constant(Constant::Number(number))) => number.0.fract() == 0.0,
            (_, Op::Aggregate { function, .. }) => !matches!(function, Aggregate::Column(..)),
            (_, Op::Summarise { statistic, .. }) => *statistic == EventStatistic::Distinct,
            (_, Op::Call { function, arguments }) => match function {
                Indicator | Year | Quarter | Month | Day | DaysBetween | YearsBetween => true,
                Maths(MathFunction::Floor | MathFunction::Round) => true,
                Arithmetic(self::Arithmetic::Divide | self::Arithmetic::Power) => false,
                Arithmetic(_) | Maths(MathFunction::Abs) | Least | Greatest => {
                    arguments.iter().all(is_whole)
                }
                If => arguments.chunks(2).flat_map(<[_]>::last).all(is_whole),
                HeedingOperators => is_whole(&arguments[1]),
                _ => false,
            },
            _ => false,
        }
    }

    /// A bare NULL or literal would leave the type to the engine.
    pub(super) fn typed(&self, value: Sql, id: NodeId) -> Sql {
        match self.extraction.graph[id].kind {
            Type::Number => value.cast(SqlType::Double),
            Type::Category => value.cast(SqlType::Text),
            _ => value,
        }
    }

    fn compute(&mut self, id: NodeId, at: DomainId) -> Sql {
        let node = &self.extraction.graph[id];
        if let Some(shortcut) = node.shortcut {
            return self.value(shortcut, at);
        }
        let table = &self.domains[at].table;
        match &node.op {
            Op::Constant(Constant::Number(number)) => double(number.0),
            Op::Constant(Constant::Date(day)) => (*day).into(),
            Op::Constant(Constant::Text(text)) => string(text),
            Op::Constant(Constant::Truth(truth)) => (*truth).into(),
            Op::Constant(Constant::Unknown) => null_of(match node.kind {
                Type::Number => SqlType::Double,
                Type::Date => SqlType::Date,
                Type::Category => SqlType::Text,
                _ => SqlType::Boolean,
            }),
            Op::Person(PersonField::Birth) => table.col("birth"),
            Op::Person(PersonField::Death) => table.col("death"),
            Op::Person(PersonField::Column(name)) => {
                table.col(column_of(&self.loaded.columns.of_people, name))
            }
            Op::Person(PersonField::Id) => table.col("person").cast(SqlType::Double),
            Op::Person(PersonField::Random) => self.random(),
            Op::Entry(EntryField::Index) => table.col("index_date"),
            Op::Entry(EntryField::Exit) => table.col("exit_date"),
            Op::Entry(EntryField::Case) => table.col("is_case"),
            Op::Entry(EntryField::Now) => table.col("piece_start"),
            Op::Entry(EntryField::Cohort) => {
                let cohort = self.domains[at].cohort.expect("entries are of a cohort");
                string(&self.extraction.cohorts[cohort.0].naming.name)
            }
            Op::Field { event, field } => self.field(*event, field, at),
            Op::Aggregate { events, function } => {
                let summary = self.aggregate(id, *events, function, at);
                self.unless_unlinked(summary, *events, *function == Aggregate::Exists)
            }
            Op::Summarise { events, level, value, statistic } => {
                let of_events = self.of_each_event(*events, *level, *value, at);
                let summary = self.statistic(id, of_events, *value, *statistic, at);
                self.unless_unlinked(summary, *events, false)
            }
            Op::Linked { link, leaf } => {
                let theirs = self.value(*leaf, PEOPLE);
                let theirs =
                    self.select_rows(PEOPLE, None, self.typed(theirs, id).named("value"), ());
                let query = self.through_link(link, theirs.alias("e"), "e.value");
                self.stored(id, PEOPLE, "linked", query)
            }
            Op::Call { function, arguments } => self.call(id, function, arguments, at),
            _ => unreachable!("the compiler checks types"),
        }
    }

    /// Each person, with some columns of the rows `e` of the one whom they link to.
    pub(super) fn through_link(
        &self,
        link: &str,
        rows: FromItem,
        columns: impl SqlList<SelectItem>,
    ) -> Select {
        let linked = Ident::from("people").col(column_of(&self.loaded.columns.links, link));
        let query = select(("people.person", columns)).from(self.loaded.people.alias("people"));
        query.join(rows, col("e.person").equals(linked))
    }

    fn field(&mut self, event: NodeId, field: &EventField, at: DomainId) -> Sql {
        let table = self.events(event, at).table;
        match field {
            EventField::Start => table.col("first_day"),
            EventField::End => known_end(table.col("last_day")),
            EventField::Code => table.col("code"),
            EventField::System => table.col("code_system"),
            EventField::Column(name) => table.col(column_of(&self.loaded.columns.of_events, name)),
            // Only notes have marks, and no note is read here.
            EventField::Mark(_) => when(table.col("person").not_null(), false).end(),
        }
    }

    /// Where some of the events would come through a link that is missing, a summary of them is
    /// unknown, unless it is that there is one.
    fn unless_unlinked(&mut self, summary: Sql, events: NodeId, is_existence: bool) -> Sql {
        let graph = &self.extraction.graph;
        let people = &self.loaded.people;
        let mut has_links = Vec::new();
        for source in graph.linked_sources(events) {
            let path = graph.unlinked(source).0;
            let has_link = Sql::from(true).named("value");
            let mut query = select(("step_0.person", has_link)).from(people.alias("step_0"));
            for (at, link) in path.iter().enumerate() {
                let [from, to] = [at, at + 1].map(|at| Ident::from(format!("step_{at}")));
                let linked = from.col(column_of(&self.loaded.columns.links, link));
                query = query.join(people.alias(&to), to.col("person").equals(linked));
            }
            let comment = format!("Those who have the link {}.", path.join("."));
            let view = self.steps.view("has link", &comment, query);
            has_links.push(view.col("value"));
            self.keyed.insert(view, PEOPLE);
        }
        match has_links.is_empty() {
            true => summary,
            false => summary.only_if(any((all(has_links), is_existence.then_some(&summary)))),
        }
    }
}
