//! Adds nodes to the graph.

use super::builder::PlanBuilder;
use crate::compile::prelude::*;

impl PlanBuilder<'_> {
    pub fn graph(&self) -> &Graph {
        &self.extraction.graph
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.extraction.graph[id]
    }

    pub fn add(&mut self, op: Op, kind: Type) -> NodeId {
        let has_stated_ends = matches!(&op, Op::Scan(set)
            if set.systems().iter().all(|system| self.schema.has_stated_ends(system)));
        let id = self.extraction.graph.add(op, kind);
        self.extraction.scans_with_stated_ends.extend(has_stated_ends.then_some(id));
        id
    }

    pub fn call(
        &mut self,
        function: Function,
        inputs: impl Into<Vec<NodeId>>,
        kind: Type,
    ) -> NodeId {
        self.add(Op::Call { function, arguments: inputs.into() }, kind)
    }

    pub fn condition(&mut self, function: Function, arguments: impl Into<Vec<NodeId>>) -> NodeId {
        self.call(function, arguments, Type::Condition)
    }

    pub fn literal(&mut self, constant: Constant) -> NodeId {
        let kind = match constant {
            Constant::Number(_) => Type::Number,
            Constant::Date(_) => Type::Date,
            Constant::Text(_) => Type::Category,
            Constant::Truth(_) | Constant::Unknown => Type::Condition,
        };
        self.add(Op::Constant(constant), kind)
    }

    /// The missing value of a type.
    pub fn unknown(&mut self, kind: Type) -> NodeId {
        self.add(Op::Constant(Constant::Unknown), kind)
    }

    pub fn start_of(&mut self, event: NodeId) -> NodeId {
        self.add(Op::Field { event, field: EventField::Start }, Type::Date)
    }

    pub fn exists(&mut self, events: NodeId) -> NodeId {
        self.add(Op::Aggregate { events, function: Aggregate::Exists }, Type::Condition)
    }

    pub fn index(&mut self) -> NodeId {
        self.add(Op::Entry(EntryField::Index), Type::Date)
    }

    /// −1 where the date is missing.
    pub fn days_from_index(&mut self, date: NodeId) -> NodeId {
        let dates = [self.index(), date];
        let days = self.call(Function::DaysBetween, dates, Type::Number);
        let branches = [self.is_known(date), days, self.number(-1.0)];
        self.call(Function::If, branches, Type::Number)
    }

    pub fn window(&mut self, events: NodeId, relation: Relation, negated: bool) -> NodeId {
        self.add(Op::Window { events, relation, negated }, self.node(events).kind)
    }

    pub fn shift(&mut self, date: NodeId, step: Step) -> NodeId {
        match self.node(date).op {
            Op::Constant(Constant::Date(day)) => self.literal(Constant::Date(day.plus(step))),
            _ if step == Step::ZERO => date,
            _ => self.call(Function::Shift(step), [date], Type::Date),
        }
    }

    /// Missing if there are no dates.
    pub fn earliest(&mut self, dates: Vec<NodeId>) -> NodeId {
        match dates[..] {
            [] => self.unknown(Type::Date),
            [only] => only,
            _ => self.call(Function::Earliest, dates, Type::Date),
        }
    }

    pub fn all_of(&mut self, tests: Vec<NodeId>) -> NodeId {
        match tests[..] {
            [] => self.literal(Constant::Truth(true)),
            [only] => only,
            _ => self.condition(Function::And, tests),
        }
    }

    /// The events on the day of an event or a date.
    pub fn on_day(&mut self, events: NodeId, day: NodeId) -> NodeId {
        let is_date = self.node(day).kind == Type::Date;
        let anchor = if is_date { self.add(Op::Dated(day), Type::Event) } else { day };
        let same_day = Some(Step::ZERO);
        self.window(events, Relation::Near { anchor, from: same_day, to: same_day }, false)
    }

    /// Episodes of the events, across gaps of up to this length.
    pub fn merged(&mut self, events: NodeId, gap: Step) -> NodeId {
        let rule = EpisodeRule { gap, grace: Step::ZERO, lasting: None, stockpile: false };
        self.add(Op::Episodes { events, rule }, Type::Events)
    }

    /// Of each day's events, those with the least value in a number column, or all if none has one.
    pub fn least_of_day(&mut self, events: NodeId, column: &str, level: u8) -> NodeId {
        let this = self.add(Op::This(level), Type::Event);
        let field = EventField::Column(column.to_owned());
        let value = self.add(Op::Field { event: this, field }, Type::Number);
        let same_day = self.on_day(events, this);
        let function = Aggregate::Column(Summary::Min, column.to_owned());
        let least = self.add(Op::Aggregate { events: same_day, function }, Type::Number);
        let is_least = self.compare(value, Comparison::Equal, least);
        let has_none = self.condition(Function::IsMissing, [least]);
        let test = self.condition(Function::Or, [is_least, has_none]);
        let kept = self.add(Op::Filter { events, level, test }, self.node(events).kind);
        let phrase = EventPhrase::LeastOfDay { events, column: column.to_owned() };
        self.extraction.phrases.insert(kept, phrase);
        kept
    }

    pub fn negated_if(&mut self, negated: bool, test: NodeId) -> NodeId {
        if negated { self.condition(Function::Not, [test]) } else { test }
    }

    /// The value beside the first test that holds. The last value has no test, and is for `else`.
    pub fn chosen(&mut self, tests: &[NodeId], values: &[NodeId]) -> NodeId {
        let branches = tests.iter().zip(values).flat_map(|(test, value)| [*test, *value]);
        let arguments = Vec::from_iter(branches.chain(values.last().copied()));
        self.call(Function::If, arguments, self.node(values[0]).kind)
    }

    pub fn is_known(&mut self, node: NodeId) -> NodeId {
        let is_missing = self.condition(Function::IsMissing, [node]);
        self.condition(Function::Not, [is_missing])
    }

    pub fn compare(&mut self, left: NodeId, comparison: Comparison, right: NodeId) -> NodeId {
        self.condition(Function::Compare(comparison), [left, right])
    }

    /// False where the condition is unknown.
    pub fn is_true(&mut self, condition: NodeId) -> NodeId {
        let is_known = self.is_known(condition);
        self.condition(Function::And, [is_known, condition])
    }

    pub fn text(&mut self, text: impl Into<String>) -> NodeId {
        self.literal(Constant::Text(text.into()))
    }

    pub fn number(&mut self, number: f64) -> NodeId {
        self.literal(Constant::Number(Number(number)))
    }
}
