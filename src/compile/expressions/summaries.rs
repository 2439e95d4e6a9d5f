//! Summaries of a value of many events, and the least and the greatest of several values.

use super::call::FunctionCall;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::{Value, reading_this};

impl FunctionCall<'_, '_> {
    /// Of a value of many events; `min` and `max` also take several values.
    pub fn summary(&mut self, summary: Summary) -> Option<Value> {
        if self.plain.len() > 1 {
            return self.extreme(summary, false);
        }
        let (events, value) = self.column("(glucose before index).value")?;
        let span = self.plain[0].span;
        let builder = &mut self.lowerer.builder;
        let Node { op, kind, .. } = builder.node(value);
        let is_extreme = matches!(summary, Summary::Min | Summary::Max);
        let (value, kind) = match (op, kind) {
            (Op::Field { field: EventField::Column(name), .. }, Type::Number) => {
                let function = Aggregate::Column(summary, name.clone());
                return self.result(Op::Aggregate { events, function }, Type::Number);
            }
            // As `first` or `last`, of which the checks for bias know more.
            (Op::Field { field: EventField::Start, .. }, _) if is_extreme => {
                let is_first = summary == Summary::Min;
                let which = if is_first { EventPosition::Nth(1) } else { EventPosition::Last };
                let events = if is_first { events } else { builder.finite(events, span)? };
                let event = builder.add(Op::Pick { events, which }, Type::Event);
                return Some(Value::Node(builder.start_of(event)));
            }
            (_, Type::Date) if is_extreme => (value, Type::Date),
            (_, Type::Date | Type::Category) => {
                let wanted = if is_extreme { "numbers or dates" } else { "numbers" };
                let error = error!(span, "`{}` takes {wanted}", self.name);
                let help =
                    "`min` and `max` take dates too, and `distinct` counts values of any type";
                return builder.fail(error.help(help));
            }
            _ => (Value::Node(value).as_term(builder, span)?, Type::Number),
        };
        self.over_events(events, value, EventStatistic::Summary(summary), kind)
    }

    pub fn distinct(&mut self) -> Option<Value> {
        let (events, mut value) = self.column("(atc before index).code")?;
        if let Some(length) = self.option("length") {
            let length = self.lowerer.typed(length, self.scope, Value::as_count)?;
            let builder = &mut self.lowerer.builder;
            let text = Value::Node(value).as_type(builder, Type::Category, self.plain[0].span)?;
            value = builder.call(Function::Prefix(length), [text], Type::Category);
        } else if self.lowerer.builder.node(value).kind == Type::Events {
            value = self.lowerer.builder.exists(value);
        }
        self.over_events(events, value, EventStatistic::Distinct, Type::Number)
    }

    /// The events of the only argument, and its value for each of them.
    fn column(&mut self, example: &str) -> Option<(NodeId, NodeId)> {
        if let Value::Column { events, value, .. } =
            self.lowerer.lower(self.plain[0], self.scope)?
        {
            return Some((events, value));
        }
        let name = self.name;
        let error = error!(self.plain[0].span, "`{name}` takes a column of many events");
        self.lowerer.fail(error.help(format!("write it as `{name}({example})`")))
    }

    fn over_events(
        &mut self,
        events: NodeId,
        value: NodeId,
        statistic: EventStatistic,
        kind: Type,
    ) -> Option<Value> {
        let level = self.next_level()?;
        let builder = &mut self.lowerer.builder;
        let events = builder.finite(events, self.plain[0].span)?;
        let value = reading_this(builder, value, level);
        self.result(Op::Summarise { events, level, value, statistic }, kind)
    }

    /// The least or the greatest of several numbers or dates.
    pub fn extreme(&mut self, which: Summary, skips_missing: bool) -> Option<Value> {
        let values = all(self.plain.iter().map(|expr| self.lowerer.operand(expr, self.scope)))?;
        let builder = &mut self.lowerer.builder;
        let are_dates = values.iter().any(|value| value.reads_as_date(builder));
        let take = if are_dates { Value::as_date } else { Value::as_term };
        let placed = values.iter().zip(&self.plain);
        let arguments = all(placed.map(|(value, expr)| take(value, builder, expr.span)))?;
        let [of_numbers, of_dates] = match which {
            Summary::Min => [Function::Least, Function::Earliest],
            _ => [Function::Greatest, Function::Latest],
        };
        Some(Value::Node(match (are_dates, skips_missing) {
            (false, false) => builder.call(of_numbers, arguments, Type::Number),
            (false, true) => among_known(builder, of_numbers, &arguments),
            (true, true) => builder.call(of_dates, arguments, Type::Date),
            (true, false) => self.unless_any_is_missing(of_dates, &arguments),
        }))
    }

    fn unless_any_is_missing(&mut self, function: Function, dates: &[NodeId]) -> NodeId {
        let builder = &mut self.lowerer.builder;
        let skipping = if function == Function::Earliest { "earliest" } else { "latest" };
        let extreme = builder.call(function, dates, Type::Date);
        let doubtful = Vec::from_iter(dates.iter().filter(|date| may_be_missing(builder, **date)));
        // Dates of one record are missing only by accident, but most people have no date of death.
        if doubtful.iter().any(|date| !builder.node(**date).grain.each) {
            let message = format!("`{}` is missing wherever one of its dates is", self.name);
            let name = Span { end: self.span.start + self.name.len(), ..self.span };
            let warning = Diagnostic::warning(message).at(self.span);
            builder.report(warning.edit("to skip missing dates", name, skipping));
        }
        let tests = doubtful.iter().map(|date| builder.condition(Function::IsMissing, [**date]));
        let tests = Vec::from_iter(tests);
        if tests.is_empty() {
            return extreme;
        }
        let any_is_missing = builder.condition(Function::Or, tests);
        let missing = builder.unknown(Type::Date);
        builder.call(Function::If, [any_is_missing, missing, extreme], Type::Date)
    }
}

fn may_be_missing(builder: &PlanBuilder, date: NodeId) -> bool {
    match &builder.node(date).op {
        Op::Constant(Constant::Date(_)) | Op::Entry(_) => false,
        Op::Call { function: Function::Shift(_), arguments } => {
            may_be_missing(builder, arguments[0])
        }
        _ => true,
    }
}

/// [`Function::Least`] or [`Function::Greatest`] of those numbers that are known.
fn among_known(builder: &mut PlanBuilder, function: Function, numbers: &[NodeId]) -> NodeId {
    numbers[1..].iter().fold(numbers[0], |so_far, next| {
        let tests = [so_far, *next].map(|number| builder.condition(Function::IsMissing, [number]));
        let of_both = builder.call(function.clone(), [so_far, *next], Type::Number);
        builder.call(Function::If, [tests[0], *next, tests[1], so_far, of_both], Type::Number)
    })
}
