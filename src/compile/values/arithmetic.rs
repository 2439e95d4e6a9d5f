//! Arithmetic on numbers, dates and lengths of time.

use super::durations::{added_lengths, moved_date, scaled_length};
use super::value::Value;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

pub fn operate(
    builder: &mut PlanBuilder,
    left: (&Value, Span),
    operator: Operator,
    right: (&Value, Span),
) -> Option<Value> {
    use Operator::*;
    let span = left.1.to(right.1);
    let sign = if operator == Minus { -1 } else { 1 };
    if let Some((hours, at)) = [left, right].iter().find(|side| matches!(side.0, Value::Hours(_))) {
        return builder.fail(hours.mismatch(builder, "a number or a length in days", *at));
    }
    match (left.0.is_length(), operator, right.0.is_length()) {
        (true, Plus | Minus, true) => added_lengths(builder, left.0, sign, right.0, span),
        (true, Times | Divided, true) => builder.fail(
            error!(span, "a length of time can be multiplied or divided only by a number")
                .help("leave out the second unit"),
        ),
        (_, Plus | Minus, true) => moved(builder, left, sign, right),
        (true, Plus, _) => moved(builder, right, sign, left),
        (true, Times | Divided, _) => scaled_length(builder, left.0, operator, right, span),
        (_, Times, true) => scaled_length(builder, right.0, operator, left, span),
        (_, Minus, _) if left.0.reads_as_date(builder) && right.0.reads_as_date(builder) => {
            let days =
                format!("days_between({}, {})", builder.written(right.1), builder.written(left.1));
            let error = error!(span, "dates cannot be subtracted");
            builder.fail(error.edit("for the number of days", span, days))
        }
        (_, Plus | Minus, _)
            if left.0.reads_as_date(builder) && right.0.kind(builder) == Some(Type::Number) =>
        {
            builder.fail(right.0.without_unit(builder, right.1))
        }
        _ => calculate(builder, left, operator, right).map(Value::Node),
    }
}

fn calculate(
    builder: &mut PlanBuilder,
    left: (&Value, Span),
    operator: Operator,
    right: (&Value, Span),
) -> Option<NodeId> {
    let span = left.1.to(right.1);
    let left = left.0.as_term(builder, left.1);
    let right = right.0.as_term(builder, right.1);
    let (left, right) = left.zip(right)?;
    let arithmetic = match operator {
        Operator::Plus => Arithmetic::Add,
        Operator::Minus => Arithmetic::Subtract,
        Operator::Times => Arithmetic::Multiply,
        Operator::Divided => Arithmetic::Divide,
        Operator::Power => Arithmetic::Power,
    };
    let (Op::Constant(Constant::Number(one)), Op::Constant(Constant::Number(other))) =
        (&builder.node(left).op, &builder.node(right).op)
    else {
        return Some(builder.call(Function::Arithmetic(arithmetic), [left, right], Type::Number));
    };
    if let Some(result) = arithmetic.apply(one.0, other.0) {
        return Some(builder.number(result));
    }
    let why = match arithmetic {
        Arithmetic::Power if one.0 < 0.0 && other.0.fract() != 0.0 => {
            "a negative number has only whole powers"
        }
        _ => "it divides by 0, or is too large",
    };
    builder.fail(error!(span, "this has no finite value").note(why))
}

fn moved(
    builder: &mut PlanBuilder,
    (value, span): (&Value, Span),
    sign: i32,
    length: (&Value, Span),
) -> Option<Value> {
    if value.kind(builder) != Some(Type::Events) {
        let date = value.as_date(builder, span)?;
        return moved_date(builder, date, sign, length).map(Value::Node);
    }
    let events = value.as_dated_events(builder, span)?;
    let Value::Duration(step) = length.0 else {
        let error = error!(length.1, "a set of events can be moved only by a fixed length of time");
        return builder.fail(error.help("move one date, as in `first(A) + n days`"));
    };
    let to = Destination::By(step.with_amount(sign * step.amount()));
    Some(Value::Node(builder.add(Op::Move { events, to }, Type::Events)))
}
