//! Lengths of time: fixed ones, those that differ between people, and hours.

use std::collections::BTreeSet;

use super::value::Value;
use crate::base::day::Time;
use crate::base::text::thousands;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// So many of a unit, as in `30 days` or `n months`.
pub fn duration_of(
    builder: &mut PlanBuilder,
    (amount, at): (&Value, Span),
    unit: TimeUnit,
    span: Span,
) -> Option<Value> {
    let unit = match unit {
        TimeUnit::Days => Step::Days(1),
        TimeUnit::Weeks => Step::Days(7),
        TimeUnit::Months => Step::Months(1),
        TimeUnit::Years => Step::Months(12),
    };
    if let Some(number) = varying_number(builder, amount) {
        return Some(Value::VaryingDuration { number, unit });
    }
    let amount = amount.as_constant_number(builder, at)?;
    fixed_length(builder, amount * f64::from(unit.amount()), unit, span)
}

pub fn hours(builder: &mut PlanBuilder, amount: f64, span: Span) -> Option<Value> {
    if amount / 24.0 > longest_shift(Step::Days(1)) {
        return too_long(builder, span);
    } else if amount < 0.0 {
        let error = error!(span, "this length of time is negative");
        return builder.fail(error.help("say the direction with `before` or `after`"));
    }
    Some(Value::Hours(Elapsed((amount * 3600.0).round() as i64 * Time::SECOND)))
}

fn varying_number(builder: &PlanBuilder, value: &Value) -> Option<NodeId> {
    let is_number = value.kind(builder) == Some(Type::Number);
    value.node().filter(|_| is_number && value.constant(builder).is_none())
}

/// `amount` is in the days or the months of `unit`.
fn fixed_length(builder: &mut PlanBuilder, amount: f64, unit: Step, span: Span) -> Option<Value> {
    if amount.is_nan() || amount.abs() > longest_shift(unit) {
        return too_long(builder, span);
    }
    if (amount - amount.round()).abs() > 1e-9 {
        let error = error!(span, "a length of time is a whole number of days or months");
        return builder.fail(error.help("round it to whole days"));
    }
    Some(Value::Duration(unit.with_amount(amount.round() as i32)))
}

fn too_long(builder: &mut PlanBuilder, span: Span) -> Option<Value> {
    let limit = thousands(MOST_YEARS as u64);
    let error = error!(span, "this is longer than the limit of {limit} years");
    builder.fail(error.help("for any time at all, write a plain `before` or `after`"))
}

/// A length of time as a number of days or of months, and one of those.
fn number_and_unit(builder: &mut PlanBuilder, length: &Value) -> (NodeId, Step) {
    match *length {
        Value::Duration(step) => (builder.number(step.amount().into()), step.with_amount(1)),
        Value::VaryingDuration { number, unit } if unit.amount() == 1 => (number, unit),
        Value::VaryingDuration { number, unit } => {
            let factor = builder.number(unit.amount().into());
            (calculated(builder, number, Arithmetic::Multiply, factor), unit.with_amount(1))
        }
        _ => unreachable!("it is a length of time"),
    }
}

fn calculated(builder: &mut PlanBuilder, left: NodeId, how: Arithmetic, right: NodeId) -> NodeId {
    builder.call(Function::Arithmetic(how), [left, right], Type::Number)
}

/// Lengths of time as numbers of one day, or of one month.
pub fn in_one_unit(
    builder: &mut PlanBuilder,
    lengths: &[&Value],
    span: Span,
) -> Option<(Vec<NodeId>, Step)> {
    // A length of 0 suits either unit.
    let measured = lengths.iter().filter(|length| !matches!(length, Value::Duration(Step::ZERO)));
    let units = BTreeSet::from_iter(measured.map(|length| number_and_unit(builder, length).1));
    if units.len() > 1 {
        return builder.fail(
            error!(span, "these lengths of time do not combine, because months differ in length")
                .help("add them to a date one after the other: `index + 1 year + 10 days`"),
        );
    }
    let numbers = lengths.iter().map(|length| number_and_unit(builder, length).0).collect();
    Some((numbers, units.first().copied().unwrap_or(Step::Days(1))))
}

pub(super) fn added_lengths(
    builder: &mut PlanBuilder,
    one: &Value,
    sign: i32,
    other: &Value,
    span: Span,
) -> Option<Value> {
    let (numbers, unit) = in_one_unit(builder, &[one, other], span)?;
    if let (Value::Duration(one), Value::Duration(other)) = (one, other) {
        return fixed_length(builder, (one.amount() + sign * other.amount()).into(), unit, span);
    }
    let how = if sign < 0 { Arithmetic::Subtract } else { Arithmetic::Add };
    Some(Value::VaryingDuration { number: calculated(builder, numbers[0], how, numbers[1]), unit })
}

/// A length of time, times a number or divided by one.
pub(super) fn scaled_length(
    builder: &mut PlanBuilder,
    length: &Value,
    operator: Operator,
    (factor, at): (&Value, Span),
    span: Span,
) -> Option<Value> {
    let is_product = operator == Operator::Times;
    if let (Value::Duration(step), None) = (length, varying_number(builder, factor)) {
        let factor = factor.as_constant_number(builder, at)?;
        let factor = if is_product { factor } else { 1.0 / factor };
        return fixed_length(builder, f64::from(step.amount()) * factor, *step, span);
    }
    let factor = factor.as_number(builder, at)?;
    let (number, unit) = number_and_unit(builder, length);
    let how = if is_product { Arithmetic::Multiply } else { Arithmetic::Divide };
    Some(Value::VaryingDuration { number: calculated(builder, number, how, factor), unit })
}

/// A date plus a length of time or, with a `sign` of -1, minus it.
pub fn moved_date(
    builder: &mut PlanBuilder,
    date: NodeId,
    sign: i32,
    (length, span): (&Value, Span),
) -> Option<NodeId> {
    match *length {
        Value::Duration(step) => Some(builder.shift(date, step.with_amount(sign * step.amount()))),
        Value::VaryingDuration { number, unit } => {
            let unit = unit.with_amount(sign * unit.amount());
            Some(builder.call(Function::ShiftBy(unit), [date, number], Type::Date))
        }
        _ => builder.fail(length.mismatch(builder, "a length of time", span)),
    }
}
