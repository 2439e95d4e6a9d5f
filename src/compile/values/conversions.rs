//! Takes a value as the type that its place needs, or says how to get that type.

use super::value::Value;
use crate::base::text::in_quotes;

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// One of the `as_` methods below.
pub type Conversion<T> = fn(&Value, &mut PlanBuilder, Span) -> Option<T>;

impl Value {
    pub fn as_type(&self, builder: &mut PlanBuilder, kind: Type, span: Span) -> Option<NodeId> {
        match (kind, self) {
            (Type::Events | Type::Event, _) => self.as_events(builder, span),
            (Type::Date, _) => self.as_date(builder, span),
            (Type::Condition, _) => self.as_condition(builder, span),
            (Type::Number, _) => self.as_number(builder, span),
            (Type::Category, _) if self.is_unknown(builder) => Some(builder.unknown(kind)),
            (Type::Category, Value::Node(id)) if builder.node(*id).kind == kind => Some(*id),
            (Type::Category, _) => {
                let error = self.mismatch(builder, "a category", span);
                // As written, since the code `042` is not `42`.
                let written = builder.written(span);
                let is_number = self.constant(builder).is_some()
                    && written.starts_with(|c: char| c.is_ascii_digit());
                if is_number {
                    let quoted = format!("\"{written}\"");
                    return builder.fail(error.edit("put it in quotes", span, quoted));
                }
                builder.fail(error)
            }
        }
    }

    pub fn as_events(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        match (self, self.kind(builder)) {
            (Value::Codes(codes), _) => codes.scan(builder),
            (Value::Outcome(outcome), _) if outcome.request.has_pause() => {
                let error = error!(span, "an outcome with `pause:` cannot stand for its events")
                    .note("which of them count is worked out only for an analysis's `outcome:`");
                builder.fail(error.help("name the events that its `event:` lists"))
            }
            (Value::Outcome(outcome), _) => Some(outcome.event),
            (Value::Cohort(id), Some(Type::Events)) => builder.cohort_as_events(*id, span),
            (Value::Cohort(_), _) => {
                let error = error!(span, "this cohort has no index, so its entries are not events");
                builder.fail(error.help("give it an `index:`, or use it as a condition"))
            }
            (Value::Node(id), Some(Type::Events | Type::Event)) => Some(*id),
            (Value::Node(id), Some(Type::Date)) => Some(builder.add(Op::Dated(*id), Type::Event)),
            _ if self.is_unknown(builder) => {
                let date = builder.unknown(Type::Date);
                Some(builder.add(Op::Dated(date), Type::Event))
            }
            (_, Some(Type::Condition)) => {
                builder.fail(self.mismatch(builder, "events", span).help(
                    "a condition has no day; to keep the events that meet it, write `A where …`",
                ))
            }
            _ => builder.fail(self.mismatch(builder, "events", span)),
        }
    }

    /// Events whose days matter, so that none may come from a system without dates.
    pub fn as_dated_events(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        let events = self.as_events(builder, span)?;
        let schema = builder.schema;
        let systems = builder.origins(events).systems;
        let Some(system) = systems.iter().find(|system| schema.is_undated(system)) else {
            return Some(events);
        };
        let error = error!(span, "this needs dates, and the events of `{system}` have none");
        builder.fail(error.help(
            "map a `date` for them in the data file, or use them as a condition or in `count_rows`",
        ))
    }

    pub fn as_date(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        match (self, self.kind(builder)) {
            _ if self.is_unknown(builder) => Some(builder.unknown(Type::Date)),
            (Value::Node(id), Some(Type::Date)) => Some(*id),
            (_, Some(Type::Event)) => {
                let event = self.as_dated_events(builder, span)?;
                Some(builder.start_of(event))
            }
            (_, Some(Type::Events)) => {
                self.as_dated_events(builder, span)?;
                let error = self.mismatch(builder, "a date", span);
                let first = format!("first({})", builder.written(span));
                builder.fail(error.edit("say which of them", span, first))
            }
            (_, Some(Type::Number | Type::Category)) if self.constant(builder).is_some() => {
                let error = self.mismatch(builder, "a date", span);
                builder.fail(error.help("write a date as `2010-01-31`, without quotes"))
            }
            _ => builder.fail(self.mismatch(builder, "a date", span)),
        }
    }

    pub fn as_condition(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        match (self, self.kind(builder)) {
            (Value::Outcome(outcome), _) => Some(outcome.happened),
            (Value::Cohort(id), _) => builder.is_in_cohort(*id, span),
            (Value::Node(id), Some(Type::Condition)) => Some(*id),
            (_, Some(Type::Events | Type::Event | Type::Date)) => {
                let events = self.as_events(builder, span)?;
                Some(builder.exists(events))
            }
            (_, Some(_)) if self.constant(builder).is_some() => {
                builder.fail(self.mismatch(builder, "a condition", span).help(
                    "compare something with it; for one of several values, write `x in [a, b]`",
                ))
            }
            (_, Some(kind)) => {
                let example = match (self, kind) {
                    (Value::Node(id), Type::Category) => in_quotes(&some_level(builder, *id)),
                    _ => "1".to_owned(),
                };
                let compared = format!("{} = {example}", builder.written(span));
                let error = self.mismatch(builder, "a condition", span);
                builder.fail(error.edit("compare it with a value", span, compared))
            }
            (Value::Column { name, value, .. }, _)
                if builder.node(*value).kind == Type::Condition =>
            {
                let help = format!("to ask whether any event meets it, write `A where {name} …`");
                builder.fail(self.mismatch(builder, "a condition", span).help(help))
            }
            _ => builder.fail(self.mismatch(builder, "a condition", span)),
        }
    }

    /// A number. Conditions are not, outside arithmetic.
    pub fn as_number(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        let kind = self.kind(builder);
        if let (Value::Node(id), Some(Type::Number)) = (self, kind) {
            return Some(*id);
        } else if self.is_unknown(builder) {
            return Some(builder.unknown(Type::Number));
        }
        let error = self.mismatch(builder, "a number", span);
        let (advice, function) = match (self, kind) {
            (_, Some(Type::Events)) if self.is_undated(builder) => ("to count them", "count_rows"),
            (Value::Node(id), Some(Type::Events)) if builder.is_endless(*id) => {
                return builder.fail(error);
            }
            (_, Some(Type::Events)) => ("to count their days", "count"),
            (_, Some(Type::Date | Type::Event)) => ("for its year", "year"),
            (_, Some(Type::Category)) if self.constant(builder).is_some() => {
                return builder.fail(error.help("write a number without quotes"));
            }
            _ => return builder.fail(error),
        };
        builder.fail(error.edit(advice, span, format!("{function}({})", builder.written(span))))
    }

    /// A number, or a condition as 0 or 1.
    pub fn as_term(&self, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
        let is_condition = self.kind(builder) == Some(Type::Condition);
        if is_condition || self.is_events(builder) && !self.reads_as_date(builder) {
            let condition = self.as_condition(builder, span)?;
            return Some(builder.call(Function::Indicator, [condition], Type::Number));
        }
        self.as_number(builder, span)
    }

    pub fn as_constant_number(&self, builder: &mut PlanBuilder, span: Span) -> Option<f64> {
        match self.constant(builder) {
            Some(Constant::Number(number)) => Some(number.0),
            _ if self.kind(builder) == Some(Type::Number) => {
                builder.fail(differs_between_people(builder, span))
            }
            _ => builder.fail(self.mismatch(builder, "a number", span)),
        }
    }

    /// A constant whole number from 1.
    pub fn as_count(&self, builder: &mut PlanBuilder, span: Span) -> Option<u32> {
        let number = self.as_constant_number(builder, span)?;
        if number.fract() != 0.0 || !(1.0..=1e9).contains(&number) {
            return builder.fail(error!(span, "expected a whole number from 1 to 1,000,000,000"));
        }
        Some(number as u32)
    }

    /// A length of time that is not negative.
    pub fn as_length(&self, builder: &mut PlanBuilder, span: Span) -> Option<Step> {
        match self {
            Value::Duration(step) if step.amount() >= 0 => Some(*step),
            Value::Duration(_) => builder.fail(
                error!(span, "this length of time is negative")
                    .help("say the direction with `before` or `after`"),
            ),
            Value::VaryingDuration { .. } => builder.fail(differs_between_people(builder, span)),
            Value::Hours(_) => builder.fail(self.mismatch(builder, "a length in days", span)),
            _ if self.kind(builder) == Some(Type::Number) => {
                self.as_constant_number(builder, span)?;
                builder.fail(self.without_unit(builder, span))
            }
            _ => builder.fail(self.mismatch(builder, "a length of time", span)),
        }
    }

    /// The error for a number that stands in the place of a length of time.
    pub fn without_unit(&self, builder: &PlanBuilder, span: Span) -> Diagnostic {
        let with_unit = match builder.written(span) {
            sum if sum.contains([' ', '-']) => format!("({sum}) days"),
            number => format!("{number} days"),
        };
        self.mismatch(builder, "a length of time", span).edit("add a unit", span, with_unit)
    }
}

fn differs_between_people(builder: &PlanBuilder, span: Span) -> Diagnostic {
    error!(span, "{} differs between people", builder.quoted(span))
        .help("write a number or a `param` here")
}

/// A level that a category can have.
fn some_level(builder: &PlanBuilder, category: NodeId) -> String {
    let levels = builder.known_levels(category, &["everyone".to_owned()]).written;
    let level = levels.iter().find(|level| *level == "yes").or(levels.first());
    level.cloned().unwrap_or("yes".to_owned())
}
