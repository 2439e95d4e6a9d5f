//! Arithmetic on numbers, dates and lengths of time.

use super::Compiler;
use super::expressions::Scope;
use super::value::Value;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::thousands;
use crate::plan::*;
use crate::syntax::tree::{Expr, Operator, Unit};

const MAX_YEARS: f64 = 1000.0;

impl Compiler<'_> {
    pub(super) fn duration(&mut self, amount: f64, unit: Unit, span: Span) -> Option<Step> {
        let (amount, per_year, step): (f64, f64, fn(i32) -> Step) = match unit {
            Unit::Days => (amount, 366.0, Step::Days),
            Unit::Weeks => (amount * 7.0, 366.0, Step::Days),
            Unit::Months => (amount, 12.0, Step::Months),
            Unit::Years => (amount * 12.0, 12.0, Step::Months),
        };
        if amount.is_nan() || amount.abs() > MAX_YEARS * per_year {
            return self.fail(
                Diagnostic::error(format!(
                    "this is longer than the limit of {} years",
                    thousands(MAX_YEARS as u64)
                ))
                .at(span)
                .help("for any time at all, write a plain `before` or `after`"),
            );
        }
        if (amount - amount.round()).abs() > 1e-9 {
            let error = Diagnostic::error("a length of time is a whole number of days or months");
            return self.fail(error.at(span).help("round it to whole days"));
        }
        Some(step(1).with_amount(amount.round() as i32))
    }

    pub(super) fn arithmetic(
        &mut self,
        first: &Expr,
        rest: &[(Operator, Expr)],
        scope: &Scope,
    ) -> Option<Value> {
        let mut total = self.lower(first, scope);
        let mut span = first.span;
        for (operator, operand) in rest {
            let right = self.lower(operand, scope);
            total = total.zip(right).and_then(|(left, right)| {
                self.operate((&left, span), *operator, (&right, operand.span))
            });
            span = span.to(operand.span);
        }
        total
    }

    pub(super) fn operate(
        &mut self,
        left: (&Value, Span),
        operator: Operator,
        right: (&Value, Span),
    ) -> Option<Value> {
        use Operator::*;
        let span = left.1.to(right.1);
        let unit =
            |step: &Step| if matches!(step, Step::Days(_)) { Unit::Days } else { Unit::Months };
        let sign = if operator == Minus { -1 } else { 1 };
        match (left.0, operator, right.0) {
            (Value::Duration(one), Plus | Minus, Value::Duration(other))
                if unit(one) == unit(other) =>
            {
                let total = one.amount() + sign * other.amount();
                self.duration(total.into(), unit(one), span).map(Value::Duration)
            }
            (Value::Duration(_), Times | Divided, Value::Duration(_)) => self.fail(
                Diagnostic::error("a length of time can be multiplied or divided only by a number")
                    .at(span)
                    .help("leave out the second unit"),
            ),
            (Value::Duration(_), _, Value::Duration(_)) => self.fail(
                Diagnostic::error(
                    "these lengths of time do not combine, because months differ in length",
                )
                .at(span)
                .help("add them to a date one after the other: `index + 1 year + 10 days`"),
            ),
            (_, Plus | Minus, Value::Duration(step)) => {
                self.moved(left, step.with_amount(sign * step.amount()))
            }
            (Value::Duration(step), Plus, _) => self.moved(right, *step),
            (Value::Duration(step), Times | Divided, _) | (_, Times, Value::Duration(step)) => {
                let (factor, at) = if matches!(left.0, Value::Duration(_)) { right } else { left };
                let factor = self.as_constant_number(factor, at)?;
                let factor = if operator == Times { factor } else { 1.0 / factor };
                self.duration(f64::from(step.amount()) * factor, unit(step), span)
                    .map(Value::Duration)
            }
            (date, Minus, other) if self.reads_as_date(date) && self.reads_as_date(other) => {
                let days =
                    format!("days_between({}, {})", self.written(right.1), self.written(left.1));
                let error = Diagnostic::error("dates cannot be subtracted").at(span);
                self.fail(error.edit("for the number of days", span, days))
            }
            (date, Plus | Minus, number)
                if self.reads_as_date(date) && self.type_of(number) == Some(Type::Number) =>
            {
                self.as_length(number, right.1).map(Value::Duration)
            }
            _ => {
                let (one, other) = (self.as_term(left.0, left.1), self.as_term(right.0, right.1));
                self.calculate(one?, operator, other?, span).map(Value::Node)
            }
        }
    }

    fn calculate(
        &mut self,
        left: NodeId,
        operator: Operator,
        right: NodeId,
        span: Span,
    ) -> Option<NodeId> {
        let arithmetic = match operator {
            Operator::Plus => Arithmetic::Add,
            Operator::Minus => Arithmetic::Subtract,
            Operator::Times => Arithmetic::Multiply,
            Operator::Divided => Arithmetic::Divide,
        };
        let (Op::Constant(Constant::Number(one)), Op::Constant(Constant::Number(other))) =
            (&self.node(left).op, &self.node(right).op)
        else {
            return Some(self.call(Function::Arithmetic(arithmetic), [left, right], Type::Number));
        };
        match arithmetic.apply(one.0, other.0) {
            Some(result) => Some(self.literal(Constant::Number(Number(result)))),
            None => self.fail(
                Diagnostic::error("this has no finite value")
                    .at(span)
                    .note("it divides by 0, or is too large"),
            ),
        }
    }

    fn moved(&mut self, (value, span): (&Value, Span), step: Step) -> Option<Value> {
        if self.type_of(value) == Some(Type::Events) {
            let events = self.as_dated_events(value, span)?;
            return Some(Value::Node(
                self.add(Op::Move { events, to: Destination::By(step) }, Type::Events),
            ));
        }
        let date = self.as_date(value, span)?;
        Some(Value::Node(self.shift(date, step)))
    }

    pub(super) fn shift(&mut self, date: NodeId, step: Step) -> NodeId {
        match self.node(date).op {
            Op::Constant(Constant::Date(day)) => self.literal(Constant::Date(day.plus(step))),
            _ if step == Step::ZERO => date,
            _ => self.call(Function::Shift(step), [date], Type::Date),
        }
    }
}
