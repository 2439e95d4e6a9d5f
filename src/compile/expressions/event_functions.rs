//! The built-in functions of events.

use super::call::FunctionCall;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{Conversion, Value};
use crate::syntax::MAX_NESTING;

impl FunctionCall<'_, '_> {
    pub fn pick(&mut self, which: EventPosition) -> Option<Value> {
        let mut events = self.argument(0, Value::as_dated_events)?;
        if which == EventPosition::Last {
            events = self.lowerer.builder.finite(events, self.plain[0].span)?;
        }
        if let Some(column) = self.column_for_ties(events)? {
            let level = self.next_level()?;
            events = self.lowerer.builder.least_of_day(events, &column, level);
        }
        self.result(Op::Pick { events, which }, Type::Event)
    }

    /// The level of a `this` that the call itself binds.
    pub fn next_level(&mut self) -> Option<u8> {
        let depth = self.lowerer.builder.tested.len();
        if depth >= MAX_NESTING {
            return self.lowerer.fail(past_limit(self.span, "this is nested deeper", MAX_NESTING));
        }
        Some(depth as u8 + 1)
    }

    /// The value of an option, in which `this` and the bare columns are those of each event.
    fn for_each_event<T>(&mut self, events: NodeId, expr: &Expr, take: Conversion<T>) -> Option<T> {
        let level = self.next_level()?;
        let this = Some(self.lowerer.builder.add(Op::This(level), Type::Event));
        self.lowerer.builder.tested.push(events);
        let value = self.lowerer.typed(expr, &Scope { this, ..self.scope.clone() }, take);
        self.lowerer.builder.tested.pop();
        value
    }

    fn column_for_ties(&mut self, events: NodeId) -> Option<Option<String>> {
        let Some(expr) = self.option("ties") else { return Some(None) };
        let value = self.for_each_event(events, expr, Value::as_number)?;
        match (&self.lowerer.builder.node(value).op, expr.as_name()) {
            (Op::Field { field: EventField::Column(column), .. }, Some(name)) if name == column => {
                Some(Some(column.clone()))
            }
            _ => {
                let error = error!(expr.span, "`ties:` names a column of numbers");
                self.lowerer.fail(
                    error.help("the event with its least value is taken, as in `ties: row_id`"),
                )
            }
        }
    }

    pub fn with_dates(&mut self) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events)?;
        let level = self.next_level()?;
        let event = self.lowerer.builder.add(Op::This(level), Type::Event);
        let [start, end] =
            [EventField::Start, EventField::End].map(|field| match self.option(field.name()) {
                Some(expr) => self.for_each_event(events, expr, Value::as_date),
                None => Some(self.lowerer.builder.add(Op::Field { event, field }, Type::Date)),
            });
        let may_be_open = self.option("end").is_none();
        let days = NewDays { level, start: start?, end: end?, may_be_open };
        let kind = self.lowerer.builder.node(events).kind;
        self.result(Op::Redate { events, days }, kind)
    }

    pub fn nth(&mut self) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events);
        let which = EventPosition::Nth(self.argument(1, Value::as_count)?);
        self.result(Op::Pick { events: events?, which }, Type::Event)
    }

    pub fn index_rule(&mut self, rule: IndexRule) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events)?;
        let events = within_observation(&mut self.lowerer.builder, events, self.plain[0].span)?;
        Some(Value::Index(Index { events, rule }, self.column_for_ties(events)?))
    }

    pub fn end_of(&mut self) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events)?;
        let kind = self.lowerer.builder.node(events).kind;
        self.result(Op::Move { events, to: Destination::LastDay }, kind)
    }

    pub fn episodes(&mut self) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events);
        // With a grace period, events that touch are merged too.
        let gap = if self.option("grace").is_some() { Step::Days(1) } else { Step::ZERO };
        let mut rule = EpisodeRule { gap, grace: Step::ZERO, lasting: None, stockpile: false };
        for (option, expr) in &self.named {
            let value = self.lowerer.lower(expr, self.scope)?;
            let builder = &mut self.lowerer.builder;
            match (*option, value.constant(builder)) {
                ("gap", _) => rule.gap = value.as_length(builder, expr.span)?,
                ("grace", _) => rule.grace = value.as_length(builder, expr.span)?,
                ("lasting", _) => rule.lasting = Some(value.as_length(builder, expr.span)?),
                (_, Some(Constant::Truth(truth))) => rule.stockpile = *truth,
                _ => return builder.fail(error!(expr.span, "`stockpile:` is `true` or `false`")),
            }
        }
        self.result(Op::Episodes { events: events?, rule }, Type::Events)
    }

    pub fn codes_of(&mut self) -> Option<Value> {
        let length = match self.option("length") {
            Some(length) => self.lowerer.typed(length, self.scope, Value::as_count).map(Some),
            None => Some(None),
        };
        let scope = &Scope { trusts_systems: true, ..self.scope.clone() };
        let events = self.lowerer.typed(self.plain[0], scope, Value::as_events)?;
        if self.lowerer.builder.origins(events).has_uncoded {
            let error = error!(
                self.plain[0].span,
                "`codes_of` needs coded events, and dates and episodes have no code"
            );
            return self
                .lowerer
                .fail(error.help("list those as items of their own: `codes_of(icd10), death`"));
        }
        let grouping = match (length?, self.option("level")) {
            (None, None) => CodeGrouping::Each,
            (Some(length), None) => CodeGrouping::Length(length as usize),
            (None, Some(level)) => CodeGrouping::Level(self.hierarchy_level(level, events)?),
            (Some(_), Some(level)) => {
                let error =
                    error!(level.span, "`codes_of` takes `length:` or `level:`, but not both");
                return self.lowerer.fail(error.help("keep one of them"));
            }
        };
        Some(Value::CodesOf { events, grouping })
    }

    /// A level that each system of the events has.
    fn hierarchy_level(&mut self, written: &Expr, events: NodeId) -> Option<String> {
        let value = self.lowerer.lower(written, self.scope)?;
        let builder = &mut self.lowerer.builder;
        let span = written.span;
        let Some(text) = value.constant_text(builder) else {
            return builder.fail(value.mismatch(builder, "the name of a level in quotes", span));
        };
        let level = text.to_lowercase();
        let schema = builder.schema;
        for system in builder.origins(events).systems.into_iter().filter(|_| !schema.is_inferred) {
            let Some(levels) = schema.hierarchies.get(&system) else {
                let error = error!(span, "the data file gives `{system}` no hierarchy");
                return builder.fail(error.help(format!(
                    "add `[systems.{system}]` with `hierarchy = \"mdhier.asc\"` for MedDRA’s file, or `hierarchy = {{ file = …, code = …, levels = […] }}` for a table of your own"
                )));
            };
            if !levels.contains(&level) {
                let error = error!(span, "the hierarchy of `{system}` has no level \"{text}\"");
                return builder.fail(suggest_quoted(error, &Word { text, span }, levels, "levels"));
            }
        }
        Some(level)
    }

    pub fn count(&mut self, function: Aggregate) -> Option<Value> {
        let take =
            if function == Aggregate::Rows { Value::as_events } else { Value::as_dated_events };
        let events = self.argument(0, take)?;
        let events = self.lowerer.builder.finite(events, self.plain[0].span)?;
        self.result(Op::Aggregate { events, function }, Type::Number)
    }

    pub fn days_covered(&mut self) -> Option<Value> {
        let events = self.argument(0, Value::as_dated_events);
        let [from, to] = [1, 2].map(|position| self.argument(position, Value::as_date));
        let (from, to) = from.zip(to)?;
        let events = self.lowerer.builder.window(events?, Relation::Overlapping(from, to), false);
        self.result(Op::Aggregate { events, function: Aggregate::Covered(from, to) }, Type::Number)
    }
}

/// Ends a run of birthdays or new years with observation, which entries must lie in anyway.
fn within_observation(builder: &mut PlanBuilder, events: NodeId, span: Span) -> Option<NodeId> {
    if !builder.is_endless(events) || !builder.schema.has_observation {
        return builder.finite(events, span);
    }
    builder.assume(Assumption::ClosedPeriods, span);
    let periods = builder.add(Op::Calendar(Calendar::Observation), Type::Events);
    Some(builder.window(events, Relation::During(periods), false))
}
