//! A call of a built-in function, and the functions of dates and numbers.

use super::lowerer::Lowerer;
use crate::base::decimal::show;
use crate::compile::graph::{built_in, heeding_operators};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{Conversion, Value};

/// Its arguments are as many as its function takes.
pub struct FunctionCall<'c, 'a> {
    pub lowerer: &'c mut Lowerer<'a>,
    pub scope: &'c Scope<'c>,
    pub name: &'c str,
    pub plain: Vec<&'c Expr>,
    pub named: Vec<(&'c str, &'c Expr)>,
    pub span: Span,
}

impl<'c> FunctionCall<'c, '_> {
    pub fn option(&self, name: &str) -> Option<&'c Expr> {
        self.named.iter().find(|(given, _)| *given == name).map(|(_, value)| *value)
    }

    /// An argument without a name, taken as one type.
    pub fn argument<T>(&mut self, position: usize, take: Conversion<T>) -> Option<T> {
        self.lowerer.typed(self.plain[position], self.scope, take)
    }

    /// The same, for a function that also works on each of many events, as in `log(A.value)`.
    pub fn operand<T>(&mut self, position: usize, take: Conversion<T>) -> Option<T> {
        self.lowerer.typed_operand(self.plain[position], self.scope, take)
    }

    pub fn result(&mut self, op: Op, kind: Type) -> Option<Value> {
        Some(Value::Node(self.lowerer.builder.add(op, kind)))
    }

    fn dates(&mut self) -> Option<Vec<NodeId>> {
        all((0..self.plain.len()).map(|position| self.operand(position, Value::as_date)))
    }

    pub fn of_dates(&mut self, function: Function, kind: Type) -> Option<Value> {
        let arguments = self.dates()?;
        self.result(Op::Call { function, arguments }, kind)
    }

    pub fn observed(&mut self) -> Option<Value> {
        let arguments = self.dates()?;
        built_in(&mut self.lowerer.builder, "observation", self.span)?;
        self.result(Op::Call { function: Function::Observed, arguments }, Type::Condition)
    }

    pub fn age_at(&mut self) -> Option<Value> {
        let date = self.operand(0, Value::as_date)?;
        let arguments = vec![built_in(&mut self.lowerer.builder, "birth", self.span)?, date];
        self.result(Op::Call { function: Function::YearsBetween, arguments }, Type::Number)
    }

    pub fn of_number(&mut self, function: Function, kind: Type) -> Option<Value> {
        let arguments = vec![self.operand(0, Value::as_number)?];
        self.result(Op::Call { function, arguments }, kind)
    }

    pub fn maths(&mut self, maths: MathFunction) -> Option<Value> {
        self.of_number(Function::Maths(maths), Type::Number)
    }

    pub fn bands(&mut self) -> Option<Value> {
        let number = self.operand(0, Value::as_number);
        let (cuts, names) = cut_points(self.lowerer, &self.plain[1..], self.scope)?;
        let function = Function::Bands(cuts.into_iter().map(Number).collect(), names);
        let written = self.lowerer.builder.call(function, [number?], Type::Category);
        Some(Value::Node(heeding_operators(&mut self.lowerer.builder, written)))
    }

    pub fn coalesce(&mut self) -> Option<Value> {
        let values = all(self.plain.iter().map(|expr| self.lowerer.operand(expr, self.scope)))?;
        let nodes = self.lowerer.of_one_type(&values, &self.plain)?;
        let builder = &mut self.lowerer.builder;
        let tests = Vec::from_iter(nodes[..nodes.len() - 1].iter().map(|id| builder.is_known(*id)));
        Some(Value::Node(builder.chosen(&tests, &nodes)))
    }

    pub fn missing(&mut self) -> Option<Value> {
        let call = self.span;
        let node =
            self.lowerer.typed(self.plain[0], self.scope, |value, builder, span| {
                match (value, value.kind(builder)) {
                    (Value::Outcome(outcome), _) => Some(outcome.happened),
                    (_, Some(Type::Event)) => value.as_date(builder, span),
                    (_, Some(Type::Events)) => {
                        let none = match builder.written(span) {
                            events if events.contains(" or ") => format!("not ({events})"),
                            events => format!("not {events}"),
                        };
                        let error =
                            error!(call, "a set of events may be empty, but is never missing");
                        builder.fail(error.edit("for “there is none”", call, none))
                    }
                    (Value::Node(id) | Value::Column { value: id, .. }, _) => Some(*id),
                    _ => builder.fail(value.mismatch(builder, "a value", span)),
                }
            })?;
        Some(Value::Node(self.lowerer.builder.condition(Function::IsMissing, [node])))
    }
}

const MOST_CUTS: usize = 1000;

/// The cut points, and the names of the bands.
pub fn cut_points(
    lowerer: &mut Lowerer,
    cuts: &[&Expr],
    scope: &Scope,
) -> Option<(Vec<f64>, Vec<String>)> {
    if let Some(extra) = cuts.get(MOST_CUTS) {
        let error = past_limit(extra.span, "this lists more cut points", MOST_CUTS);
        return lowerer.fail(error.help("use wider bands, or the number itself"));
    }
    let numbers = all(cuts.iter().map(|cut| lowerer.typed(cut, scope, Value::as_constant_number)))?;
    if let Some(position) = numbers.windows(2).position(|pair| pair[0] >= pair[1]) {
        let span = cuts[position].span.to(cuts[position + 1].span);
        let error = error!(span, "the cut points of `bands` must rise");
        return lowerer.fail(error.help("list each once, from the least to the greatest"));
    }
    let between = numbers.windows(2).map(|pair| format!("{} to <{}", show(pair[0]), show(pair[1])));
    let names = std::iter::once(format!("<{}", show(numbers[0])))
        .chain(between)
        .chain([format!("{}+", show(numbers[numbers.len() - 1]))])
        .collect();
    Some((numbers, names))
}
