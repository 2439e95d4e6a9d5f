//! What an expression stands for, and how it is taken as the type that its place needs.

use std::rc::Rc;

use super::Compiler;
use super::codes::Codes;
use super::outcomes::Outcome;
use crate::base::day::Step;
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::in_quotes;
use crate::plan::*;

#[derive(Clone)]
pub(super) enum Value {
    Node(NodeId),
    /// Not yet a scan, since `or` and `except` may still join it to other lists.
    Codes(Codes),
    Duration(Step),
    /// `A.value`, which only an aggregate can take.
    Column {
        events: NodeId,
        name: String,
    },
    List(Rc<[Member]>),
    Outcome(Rc<Outcome>),
    CodesOf {
        events: NodeId,
        length: Option<usize>,
    },
    /// `each(A)` or `first_eligible(A)`.
    Index(Index),
    Cohort(CohortId),
    Analysis(usize),
}

/// A value with the name that results know it by.
#[derive(Clone)]
pub(super) struct Member {
    pub naming: Naming,
    pub value: Value,
    pub span: Span,
}

impl Compiler<'_> {
    pub(super) fn type_of(&self, value: &Value) -> Option<Type> {
        match value {
            Value::Node(id) => Some(self.node(*id).kind),
            Value::Codes(_) => Some(Type::Events),
            Value::Outcome(_) => Some(Type::Event),
            _ => None,
        }
    }

    pub(super) fn is_events(&self, value: &Value) -> bool {
        matches!(self.type_of(value), Some(Type::Events | Type::Event | Type::Date))
    }

    /// Whether a reader takes the value for a day. `death after index` holds at most one day
    /// too, but reads as a condition.
    pub(super) fn reads_as_date(&self, value: &Value) -> bool {
        let Value::Node(id) = value else { return false };
        let node = self.node(*id);
        node.kind == Type::Date || matches!(node.op, Op::Pick { .. } | Op::This(_))
    }

    pub(super) fn constant(&self, value: &Value) -> Option<&Constant> {
        let Value::Node(id) = value else { return None };
        match &self.node(*id).op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub(super) fn constant_text(&self, value: &Value) -> Option<String> {
        Some(match (value, self.constant(value)) {
            (Value::Duration(step), _) => {
                format!("{}{step}", if step.amount() < 0 { "-" } else { "" })
            }
            (Value::Codes(codes), _) => codes.set.to_string(),
            (_, Some(Constant::Number(number))) => show(number.0),
            (_, Some(Constant::Date(day))) => day.to_string(),
            (_, Some(Constant::Text(text))) => text.clone(),
            (_, Some(Constant::Truth(truth))) => truth.to_string(),
            _ => return None,
        })
    }

    pub(super) fn literal(&mut self, constant: Constant) -> NodeId {
        let kind = match constant {
            Constant::Number(_) => Type::Number,
            Constant::Date(_) => Type::Date,
            Constant::Text(_) => Type::Category,
            Constant::Truth(_) | Constant::Unknown => Type::Condition,
        };
        self.add(Op::Constant(constant), kind)
    }

    pub(super) fn noun(&self, value: &Value) -> &'static str {
        match value {
            Value::Node(id) => match self.node(*id).kind {
                Type::Events => "a set of events",
                Type::Event | Type::Date => "a date",
                Type::Condition => "a condition",
                Type::Number => "a number",
                Type::Category => "a category",
            },
            Value::Codes(_) => "a set of events",
            Value::Duration(_) => "a length of time",
            Value::Column { .. } => "a value for each of many events",
            Value::List(_) => "a list",
            Value::Outcome(_) => "an outcome",
            Value::CodesOf { .. } => "a list of items",
            Value::Index(_) => "a rule for `index:`",
            Value::Cohort(_) => "a cohort",
            Value::Analysis(_) => "an analysis",
        }
    }

    pub(super) fn mismatch(&self, wanted: &str, value: &Value, span: Span) -> Diagnostic {
        let error = Diagnostic::error(format!(
            "expected {wanted}, but {} is {}",
            self.quoted(span),
            self.noun(value)
        ));
        let error = error.at(span);
        match value {
            Value::Column { name, .. } => error.help(format!(
                "pick one event, as in `last(…).{name}`, or summarise them, as in `mean(….{name})`"
            )),
            Value::List(_) => {
                error.help("a list fits a setting such as `variables:`; join events with `or`")
.help("to work something out for each member, define a rule with an argument, and give it the list")
            }
            Value::CodesOf { .. } => error.help("`codes_of` fits a setting such as `items:`"),
            Value::Analysis(_) => error.help("its results can stand only in `text` and `expect`"),
            Value::Index(_) => {
                error.help("it stands only after `index:`; for one day, use `first`")
            }
            Value::Cohort(_) => {
                error.help("to narrow a cohort, write `cohort NAME from PARENT { … }`")
            }
            _ => error,
        }
    }

    pub(super) fn as_events(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        match (value, self.type_of(value)) {
            (Value::Codes(codes), _) => self.scan(codes),
            (Value::Outcome(outcome), _) => Some(outcome.event),
            (Value::Node(id), Some(Type::Events | Type::Event)) => Some(*id),
            (Value::Node(id), Some(Type::Date)) => Some(self.add(Op::Dated(*id), Type::Event)),
            (_, Some(Type::Condition)) => self.fail(self.mismatch("events", value, span).help(
                "a condition has no day; to keep the events that meet it, write `A where …`",
            )),
            _ => self.fail(self.mismatch("events", value, span)),
        }
    }

    /// Events whose days matter, so that none may come from a system without dates.
    pub(super) fn as_dated_events(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        let events = self.as_events(value, span)?;
        let schema = self.schema();
        match self.origins(events).systems.iter().find(|system| schema.is_undated(system)) {
            None => Some(events),
            Some(system) => self.fail(
                Diagnostic::error(format!("this needs dates, and the events of `{system}` have none"))
                    .at(span)
                    .help("map a `date` for them in the data file, or use them as a condition or in `count_rows`"),
            ),
        }
    }

    pub(super) fn as_date(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        match (value, self.type_of(value)) {
            (Value::Node(id), Some(Type::Date)) => Some(*id),
            (_, Some(Type::Event)) => {
                let event = self.as_dated_events(value, span)?;
                Some(self.start_of(event))
            }
            (_, Some(Type::Events)) => {
                self.as_dated_events(value, span)?;
                let first = format!("first({})", self.written(span));
                self.fail(self.mismatch("a date", value, span).edit(
                    "say which of them",
                    span,
                    first,
                ))
            }
            (_, Some(Type::Number | Type::Category)) if self.constant(value).is_some() => self
                .fail(
                    self.mismatch("a date", value, span)
                        .help("write a date as `2010-01-31`, without quotes"),
                ),
            _ => self.fail(self.mismatch("a date", value, span)),
        }
    }

    pub(super) fn start_of(&mut self, event: NodeId) -> NodeId {
        self.add(Op::Field { event, field: EventField::Start }, Type::Date)
    }

    pub(super) fn exists(&mut self, events: NodeId) -> NodeId {
        self.add(Op::Aggregate { events, function: Aggregate::Exists }, Type::Condition)
    }

    pub(super) fn as_condition(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        match (value, self.type_of(value)) {
            (Value::Outcome(outcome), _) => Some(outcome.happened),
            (Value::Node(id), Some(Type::Condition)) => Some(*id),
            (_, Some(Type::Events | Type::Event | Type::Date)) => {
                let events = self.as_events(value, span)?;
                Some(self.exists(events))
            }
            (_, Some(_)) if self.constant(value).is_some() => {
                self.fail(self.mismatch("a condition", value, span).help(
                    "compare something with it; for one of several values, write `x in [a, b]`",
                ))
            }
            (_, Some(kind)) => {
                let example = match (value, kind) {
                    (Value::Node(id), Type::Category) => in_quotes(&self.some_level(*id)),
                    _ => "1".to_owned(),
                };
                let compared = format!("{} = {example}", self.written(span));
                let error = self.mismatch("a condition", value, span);
                self.fail(error.edit("compare it with a value", span, compared))
            }
            _ => self.fail(self.mismatch("a condition", value, span)),
        }
    }

    /// A level that a category can have.
    fn some_level(&self, category: NodeId) -> String {
        let mut levels = self.levels(category, &["everyone".to_owned()]).written;
        let branches = self.branches(category).into_iter();
        levels.extend(branches.filter_map(|branch| self.mapped_levels(branch)).flatten().cloned());
        let level = levels.iter().find(|level| *level == "yes").or(levels.first());
        level.cloned().unwrap_or("yes".to_owned())
    }

    fn is_undated(&self, value: &Value) -> bool {
        let systems = match value {
            Value::Codes(codes) => codes.set.systems().into_iter().map(str::to_owned).collect(),
            Value::Node(id) => self.origins(*id).systems,
            _ => return false,
        };
        systems.iter().any(|system| self.schema().is_undated(system))
    }

    /// A number. Conditions are not, outside arithmetic.
    pub(super) fn as_number(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        match (value, self.type_of(value)) {
            (Value::Node(id), Some(Type::Number)) => Some(*id),
            (_, Some(Type::Events)) if self.is_undated(value) => {
                let count = format!("count_rows({})", self.written(span));
                self.fail(self.mismatch("a number", value, span).edit("to count them", span, count))
            }
            (Value::Node(id), Some(Type::Events)) if self.is_endless(*id) => {
                self.fail(self.mismatch("a number", value, span))
            }
            (_, Some(Type::Events)) => {
                let count = format!("count({})", self.written(span));
                self.fail(self.mismatch("a number", value, span).edit(
                    "to count their days",
                    span,
                    count,
                ))
            }
            (_, Some(Type::Date | Type::Event)) => {
                let year = format!("year({})", self.written(span));
                self.fail(self.mismatch("a number", value, span).edit("for its year", span, year))
            }
            (_, Some(Type::Category)) if self.constant(value).is_some() => self
                .fail(self.mismatch("a number", value, span).help("write a number without quotes")),
            _ => self.fail(self.mismatch("a number", value, span)),
        }
    }

    /// A number, or a condition as 0 or 1.
    pub(super) fn as_term(&mut self, value: &Value, span: Span) -> Option<NodeId> {
        let is_condition = self.type_of(value) == Some(Type::Condition);
        if is_condition || self.is_events(value) && !self.reads_as_date(value) {
            let condition = self.as_condition(value, span)?;
            return Some(self.call(Function::Indicator, [condition], Type::Number));
        }
        self.as_number(value, span)
    }

    pub(super) fn as_constant_number(&mut self, value: &Value, span: Span) -> Option<f64> {
        match self.constant(value) {
            Some(Constant::Number(number)) => Some(number.0),
            _ if self.type_of(value) == Some(Type::Number) => self.fail(
                Diagnostic::error(format!("{} differs between people", self.quoted(span)))
                    .at(span)
                    .help("write a number or a `param` here"),
            ),
            _ => self.fail(self.mismatch("a number", value, span)),
        }
    }

    /// A constant whole number from 1.
    pub(super) fn as_count(&mut self, value: &Value, span: Span) -> Option<u32> {
        let number = self.as_constant_number(value, span)?;
        if number.fract() != 0.0 || !(1.0..=1e9).contains(&number) {
            return self.fail(
                Diagnostic::error("expected a whole number from 1 to 1,000,000,000").at(span),
            );
        }
        Some(number as u32)
    }

    /// A length of time that is not negative.
    pub(super) fn as_length(&mut self, value: &Value, span: Span) -> Option<Step> {
        match value {
            Value::Duration(step) if step.amount() >= 0 => Some(*step),
            Value::Duration(_) => self.fail(
                Diagnostic::error("this length of time is negative")
                    .at(span)
                    .help("say the direction with `before` or `after`"),
            ),
            _ if self.type_of(value) == Some(Type::Number) => {
                self.as_constant_number(value, span)?;
                let with_unit = match self.written(span) {
                    sum if sum.contains([' ', '-']) => format!("({sum}) days"),
                    number => format!("{number} days"),
                };
                self.fail(self.mismatch("a length of time", value, span).edit(
                    "add a unit",
                    span,
                    with_unit,
                ))
            }
            _ => self.fail(self.mismatch("a length of time", value, span)),
        }
    }
}
