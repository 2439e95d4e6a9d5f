//! `=`, `<` and `in`.

use super::value::{ListMember, Value};
use crate::compile::graph::{
    PlanBuilder, heeding_operators, may_be_read_code, refuse_impossible_order, same_category,
    spelt_alike, spelt_as_in, spelt_as_part_of,
};
use crate::compile::prelude::*;

pub fn compare(
    builder: &mut PlanBuilder,
    (one, left): (&Value, Span),
    comparison: Comparison,
    (other, right): (&Value, Span),
) -> Option<NodeId> {
    refuse_unknown(builder, (one, left), (other, right))?;
    refuse_unknown(builder, (other, right), (one, left))?;
    let [one, other] = [in_unit_of(builder, other, one), in_unit_of(builder, one, other)];
    let kind = comparable_type(builder, &one, &other);
    let has_events = [&one, &other].iter().any(|side| side.kind(builder) == Some(Type::Events));
    let has_no_order =
        matches!(kind, Type::Category | Type::Condition) || kind == Type::Date && has_events;
    if has_no_order && !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
        let error =
            Diagnostic::error(format!("`{}` compares numbers or dates", comparison.symbol()));
        let error = error.label(left, one.noun(builder)).label(right, other.noun(builder));
        return builder.fail(match kind {
            Type::Date => error.help("to keep the events on one side, use `before` or `after`; to compare one of them, `first(…)` or `last(…)`"),
            _ => error.help("use `=`, `!=` or `in […]`"),
        });
    }
    let (one, other) = one.as_type(builder, kind, left).zip(other.as_type(builder, kind, right))?;
    if kind == Type::Category
        && (may_be_read_code(builder, one) || may_be_read_code(builder, other))
    {
        let is_same = same_category(builder, (one, left), (other, right))?;
        return Some(builder.negated_if(comparison == Comparison::NotEqual, is_same));
    }
    let arguments = match kind {
        Type::Category => spelt_alike(builder, (one, left), (other, right))?,
        _ => [one, other],
    };
    if kind == Type::Date {
        refuse_impossible_order(builder, one, comparison, other, left.to(right))?;
    }
    let written = builder.condition(Function::Compare(comparison), arguments);
    Some(heeding_operators(builder, written))
}

pub fn is_among(
    builder: &mut PlanBuilder,
    subject: &Value,
    span: Span,
    choices: &[ListMember],
) -> Option<NodeId> {
    for choice in choices {
        refuse_unknown(builder, (subject, span), (&choice.value, choice.span))?;
    }
    let kind = comparable_type(builder, subject, &choices[0].value);
    let subject = subject.as_type(builder, kind, span)?;
    let chosen = choices.iter().filter_map(|choice| choice.value.node());
    let mut sides = [subject].into_iter().chain(chosen);
    let is_of_read_codes = kind == Type::Category && sides.any(|id| may_be_read_code(builder, id));
    let nodes = all(choices.iter().map(|choice| {
        let node = choice.value.as_type(builder, kind, choice.span)?;
        match kind {
            _ if is_of_read_codes => same_category(builder, (subject, span), (node, choice.span)),
            Type::Category => spelt_as_in(builder, subject, (node, choice.span)),
            _ => Some(node),
        }
    }))?;
    if is_of_read_codes {
        return Some(builder.condition(Function::Or, nodes));
    }
    let is_in = builder.condition(Function::In, [vec![subject], nodes].concat());
    Some(heeding_operators(builder, is_in))
}

pub fn text_contains(
    builder: &mut PlanBuilder,
    (text, left): (&Value, Span),
    (part, right): (&Value, Span),
) -> Option<NodeId> {
    refuse_unknown(builder, (text, left), (part, right))?;
    if text.kind(builder) == Some(Type::Events) {
        let error = text.mismatch(builder, "text", left);
        let help = "to search their codes, write `drug[containing \"text\"]`; for another column, `A where name contains \"text\"`";
        return builder.fail(error.help(help));
    }
    let text = text.as_type(builder, Type::Category, left);
    let (text, part) = text.zip(part.as_type(builder, Type::Category, right))?;
    if may_be_read_code(builder, text) {
        let error = error!(left, "`contains` ignores letter case, which matters in Read codes");
        return builder.fail(error.help("write a code list, as in `read[containing \"G30\"]`"));
    }
    let part = spelt_as_part_of(builder, text, part);
    if builder.node(part).op == Op::Constant(Constant::Text(String::new())) {
        let error = error!(right, "every text contains this");
        return builder.fail(error.help("to ask whether there is a value, write `not missing(x)`"));
    }
    Some(builder.condition(Function::Contains, [text, part]))
}

/// `x = unknown` would be true for no one, and false for no one.
fn refuse_unknown(
    builder: &mut PlanBuilder,
    (subject, subject_span): (&Value, Span),
    (value, span): (&Value, Span),
) -> Option<()> {
    if !value.is_unknown(builder) {
        return Some(());
    }
    let mut error = error!(span, "a comparison with the missing value is never true or false");
    if subject.kind(builder) == Some(Type::Category) {
        error = error.edit("for a level of that name, add quotes", span, "\"unknown\"");
    }
    let test = format!("missing({})", builder.written(subject_span));
    builder.fail(error.help(format!("to ask whether it is missing, write `{test}`")))
}

/// The type of the side that is not a constant decides, so that errors point at the constant.
fn comparable_type(builder: &PlanBuilder, one: &Value, other: &Value) -> Type {
    let (one, other) = if one.constant(builder).is_some() { (other, one) } else { (one, other) };
    match (one.kind(builder), other.kind(builder)) {
        (Some(Type::Date | Type::Event), Some(Type::Condition)) => Type::Condition,
        (Some(Type::Date | Type::Event), _)
        | (Some(Type::Events), Some(Type::Date | Type::Event)) => Type::Date,
        (Some(Type::Events), Some(Type::Events)) => Type::Date,
        (Some(Type::Condition), Some(Type::Number)) => Type::Number,
        (Some(Type::Events) | None, Some(kind)) | (Some(kind), _) => kind,
        (None, None) => Type::Number,
    }
}

/// Reads `30 days` beside `days_between`, and `18 years` beside `age`, as a number.
fn in_unit_of(builder: &mut PlanBuilder, measured: &Value, value: &Value) -> Value {
    let (Value::Node(id), Value::Duration(step)) = (measured, value) else {
        return value.clone();
    };
    let op = &builder.node(*id).op;
    let is_in_years = matches!(op, Op::Call { function: Function::YearsBetween, .. })
        || matches!(op, Op::Person(PersonField::Column(name)) if name == "age");
    let amount = match (op, *step) {
        (Op::Call { function: Function::DaysBetween, .. }, Step::Days(days)) => days,
        (_, Step::Months(months)) if is_in_years && months % 12 == 0 => months / 12,
        _ => return value.clone(),
    };
    Value::Node(builder.number(amount.into()))
}
