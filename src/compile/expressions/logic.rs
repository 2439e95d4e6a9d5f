//! `and`, `or` and `except`, and the chains of them that a reader could take two ways.

use super::lowerer::Lowerer;
use crate::compile::codes::WrittenCodes;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{EVENT_FIELDS, Value};

impl Lowerer<'_> {
    pub fn logic(
        &mut self,
        first: &Expr,
        rest: &[(Connective, Expr)],
        span: Span,
        scope: &Scope,
    ) -> Option<Value> {
        let operands: Vec<&Expr> =
            std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand)).collect();
        let connective = rest[0].0;
        if let Some(change) = rest.iter().position(|(other, _)| *other != connective) {
            let left = first.span.to(operands[change].span);
            let right = operands[change].span.to(span);
            let [one, other] = [connective, rest[change].0].map(Connective::word);
            let message = format!("`{one}` and `{other}` could group in two ways here");
            return self.builder.two_readings(message, span, left, right);
        }
        for at in 1..operands.len() {
            self.refuse_open_where(operands[at - 1], &operands[at..], scope)?;
        }
        let values = all(operands.iter().map(|operand| self.operand(operand, scope)))?;
        refuse_bare_beside_narrowed(&mut self.builder, &operands, &values, connective)?;

        connect(&mut self.builder, connective, &operands, &values, span)
    }

    /// `A where x > 1 and x < 9`.
    fn refuse_open_where(&mut self, left: &Expr, later: &[&Expr], scope: &Scope) -> Option<()> {
        let right = later[0];
        let Some(Narrowing { kind: NarrowingKind::Where(test), .. }) = last_narrowing(left) else {
            return Some(());
        };
        let could_continue_it = match &without_not(right).kind {
            ExprKind::Compare { .. } | ExprKind::Contains { .. } | ExprKind::In { .. } => true,
            ExprKind::Call { function, .. } => function.text == "missing",
            _ => false,
        };
        if !could_continue_it || matches!(test.kind, ExprKind::Group(_)) && scope.this.is_none() {
            return Some(());
        }
        let message = "it is not clear whether `where` covers the second comparison".to_owned();
        let whole = left.span.to(right.span);
        // Outside any `where`, a column of events leaves one reading.
        let of_events =
            later.iter().take_while(|test| scope.this.is_none() && self.tests_event_column(test));
        let Some(last) = of_events.last() else {
            return self.builder.two_readings(message, whole, test.span.to(right.span), left.span);
        };
        let tests = test.span.to(last.span);
        let grouped = self.builder.in_parentheses(tests);
        self.fail(Diagnostic::error(message).at(whole).edit("add parentheses", tests, grouped))
    }

    fn tests_event_column(&self, test: &Expr) -> bool {
        let subjects: Vec<&Expr> = match &without_not(test).kind {
            ExprKind::Compare { left, right, .. }
            | ExprKind::Contains { text: left, part: right } => vec![left, right],
            ExprKind::In { value, .. } => vec![value],
            ExprKind::Call { function, arguments } if function.text == "missing" => {
                arguments.iter().map(|argument| &argument.value).collect()
            }
            _ => Vec::new(),
        };
        let schema = self.builder.schema;
        subjects.into_iter().filter_map(Expr::as_name).any(|name| {
            (EVENT_FIELDS.contains(&name) || schema.event_columns.contains_key(name))
                && !schema.person_columns.contains_key(name)
                && self.names.position(name).is_none()
        })
    }
}

/// Joins code lists as a list, events as their union, and anything else as conditions.
fn connect(
    builder: &mut PlanBuilder,
    connective: Connective,
    operands: &[&Expr],
    values: &[Value],
    span: Span,
) -> Option<Value> {
    let lists =
        values.iter().map(|value| if let Value::Codes(codes) = value { Some(codes) } else { None });
    // An outcome can be unknown, which a union of events would lose.
    let are_events =
        values.iter().all(|value| value.is_events(builder) && !matches!(value, Value::Outcome(_)));
    let placed = values.iter().zip(operands.iter().map(|operand| operand.span));
    match (connective, lists.collect::<Option<Vec<_>>>()) {
        (Connective::Or, Some(lists)) => {
            WrittenCodes::union(builder, &lists, span).map(Value::Codes)
        }
        (Connective::Except, Some(lists)) => {
            let dropped = WrittenCodes::union(builder, &lists[1..], span)?;
            lists[0].except(builder, &dropped, span).map(Value::Codes)
        }
        (Connective::Except, None) => {
            let error = error!(span, "`except` joins code lists, and nothing else");
            builder.fail(error.help("for conditions write `p and not q`; for events, a negated window such as `A not on B`"))
        }
        (Connective::Or, None) if are_events => {
            let members = all(placed.map(|(value, span)| value.as_events(builder, span)))?;
            Some(Value::Node(builder.add(Op::Union(members), Type::Events)))
        }
        _ => {
            let tests = all(placed.map(|(value, span)| value.as_condition(builder, span)))?;
            let function = if connective == Connective::And { Function::And } else { Function::Or };
            Some(Value::Node(builder.condition(function, tests)))
        }
    }
}

/// `A or B before index`, and `A before B or C`.
fn refuse_bare_beside_narrowed(
    builder: &mut PlanBuilder,
    operands: &[&Expr],
    values: &[Value],
    connective: Connective,
) -> Option<()> {
    let bare = operands.iter().zip(values).position(|(operand, value)| match value {
        _ if matches!(operand.kind, ExprKind::Group(_)) => false,
        Value::Node(id) => value.is_events(builder) && !builder.is_narrowed(*id),
        _ => matches!(value, Value::Codes(_) | Value::Cohort(_)) && value.is_events(builder),
    });
    let narrowed = (0..operands.len()).find_map(|at| Some((at, last_narrowing(operands[at])?)));
    let Some((bare, (position, narrowing))) = bare.zip(narrowed) else { return Some(()) };
    let narrowed = operands[position];
    let other = operands[bare];
    let ExprKind::Narrowed { events, .. } = &without_not(narrowed).kind else { return Some(()) };

    let [window, events_too] = [narrowing.span, other.span].map(|span| builder.quoted(span));
    let message = format!("it is not clear whether {window} applies to {events_too} too");
    let whole =
        if bare < position { other.span.to(narrowed.span) } else { narrowed.span.to(other.span) };
    let narrowings = builder.written(Span { start: events.span.end, ..narrowed.span });
    let alone = builder.in_parentheses(narrowed.span);
    let error = Diagnostic::error(message).at(whole);
    let error = error.edit("if it does not, add parentheses", narrowed.span, alone);
    let joined = other.span.to(events.span);
    if connective == Connective::Or
        && bare + 1 == position
        && events.span.start == narrowed.span.start
    {
        let grouped = builder.in_parentheses(joined);
        return builder.fail(error.edit("if it does, group the events", joined, grouped));
    }
    let repeated = format!("{} {narrowings}", builder.written(other.span));
    builder.fail(error.edit("if it does, repeat it", other.span, repeated))
}

fn without_not(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Not(inner) => without_not(inner),
        _ => expr,
    }
}

fn last_narrowing(expr: &Expr) -> Option<&Narrowing> {
    match &without_not(expr).kind {
        ExprKind::Narrowed { by, .. } => by.last(),
        _ => None,
    }
}
