//! `and`, `or` and `except`, and the chains of them that a reader could take two ways.

use super::expressions::Scope;
use super::value::Value;
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::{Function, Op, Type};
use crate::syntax::tree::{Connective, Expr, ExprKind, Narrowing, NarrowingKind};

impl Compiler<'_> {
    pub(super) fn logic(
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
            let (left, right) =
                (first.span.to(operands[change].span), operands[change].span.to(span));
            let message = format!(
                "`{}` and `{}` could group in two ways here",
                connective.word(),
                rest[change].0.word()
            );
            return self.two_readings(message, span, left, right);
        }
        for at in 1..operands.len() {
            self.refuse_open_where(operands[at - 1], &operands[at..], scope)?;
        }
        let values = all(operands.iter().map(|operand| self.lower(operand, scope)))?;
        self.refuse_bare_beside_narrowed(&operands, &values, connective)?;

        let lists = values
            .iter()
            .map(|value| if let Value::Codes(codes) = value { Some(codes) } else { None });
        match (connective, lists.collect::<Option<Vec<_>>>()) {
            (Connective::Or, Some(lists)) => self.unite_codes(&lists, span),
            (Connective::Except, Some(lists)) => match self.unite_codes(&lists[1..], span)? {
                Value::Codes(dropped) => self.except_codes(lists[0], &dropped, span),
                _ => None,
            },
            (Connective::Except, None) => self.fail(
                Diagnostic::error("`except` joins code lists, and nothing else")
                    .at(span)
                    .help("for conditions write `p and not q`; for events, a negated window such as `A not on B`"),
            ),
            (Connective::Or, None) if values.iter().all(|value| self.unites(value)) => {
                let members = values.iter().zip(&operands).map(|(value, operand)| self.as_events(value, operand.span));
                let members = all(members)?;
                Some(Value::Node(self.add(Op::Union(members), Type::Events)))
            }
            _ => {
                let tests = all(values.iter().zip(&operands).map(|(value, operand)| self.as_condition(value, operand.span)))?;
                let function = if connective == Connective::And { Function::And } else { Function::Or };
                Some(Value::Node(self.call(function, tests, Type::Condition)))
            }
        }
    }

    /// An outcome can be unknown, which a union of events would lose.
    fn unites(&self, value: &Value) -> bool {
        self.is_events(value) && !matches!(value, Value::Outcome(_))
    }

    /// Refuses the text at `whole`, and offers it with either of two parts in parentheses.
    pub(super) fn two_readings<T>(
        &mut self,
        message: String,
        whole: Span,
        one: Span,
        other: Span,
    ) -> Option<T> {
        let grouped = |part: Span| format!("({})", self.context.sources.text(part));
        let error = Diagnostic::error(message)
            .at(whole)
            .edit("add parentheses for one reading", one, grouped(one))
            .edit("or for the other", other, grouped(other));
        self.fail(error)
    }

    /// `A where x > 1 and x < 9`.
    fn refuse_open_where(&mut self, left: &Expr, later: &[&Expr], scope: &Scope) -> Option<()> {
        let right = later[0];
        let Some(Narrowing { kind: NarrowingKind::Where(test), .. }) = last_narrowing(left) else {
            return Some(());
        };
        let could_continue_it = match &without_not(right).kind {
            ExprKind::Compare { .. } | ExprKind::In { .. } => true,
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
            return self.two_readings(message, whole, test.span.to(right.span), left.span);
        };
        let tests = test.span.to(last.span);
        let grouped = format!("({})", self.context.sources.text(tests));
        self.fail(Diagnostic::error(message).at(whole).edit("add parentheses", tests, grouped))
    }

    fn tests_event_column(&self, test: &Expr) -> bool {
        let subjects: Vec<&Expr> = match &without_not(test).kind {
            ExprKind::Compare { left, right, .. } => vec![left, right],
            ExprKind::In { value, .. } => vec![value],
            ExprKind::Call { function, arguments } if function.text == "missing" => {
                arguments.iter().map(|argument| &argument.value).collect()
            }
            _ => Vec::new(),
        };
        let schema = self.schema();
        subjects.into_iter().filter_map(Expr::as_name).any(|name| {
            (["code", "system", "start", "end"].contains(&name)
                || schema.event_columns.contains_key(name))
                && !schema.person_columns.contains_key(name)
                && self.names.position(name).is_none()
        })
    }

    /// `A or B before index`, and `A before B or C`.
    fn refuse_bare_beside_narrowed(
        &mut self,
        operands: &[&Expr],
        values: &[Value],
        connective: Connective,
    ) -> Option<()> {
        let is_bare = |position: &usize| match &values[*position] {
            _ if matches!(operands[*position].kind, ExprKind::Group(_)) => false,
            Value::Node(id) => self.is_events(&values[*position]) && !self.is_narrowed(*id),
            value => matches!(value, Value::Codes(_)),
        };
        let Some(bare) = (0..operands.len()).find(is_bare) else { return Some(()) };
        let narrowed = |position: usize| Some((position, last_narrowing(operands[position])?));
        let Some((position, narrowing)) = (0..operands.len()).find_map(narrowed) else {
            return Some(());
        };
        let (own, other) = (operands[position], operands[bare]);
        let ExprKind::Narrowed { events, .. } = &without_not(own).kind else { return Some(()) };

        let message = format!(
            "it is not clear whether {} applies to {} too",
            self.quoted(narrowing.span),
            self.quoted(other.span)
        );
        let whole = if bare < position { other.span.to(own.span) } else { own.span.to(other.span) };
        let narrowings = self.written(Span { start: events.span.end, ..own.span });
        let alone = format!("({})", self.context.sources.text(own.span));
        let error = Diagnostic::error(message).at(whole).edit(
            "if it does not, add parentheses",
            own.span,
            alone,
        );
        let joined = other.span.to(events.span);
        self.fail(match connective {
            Connective::Or if bare + 1 == position && events.span.start == own.span.start => error
                .edit(
                    "if it does, group the events",
                    joined,
                    format!("({})", self.context.sources.text(joined)),
                ),
            _ => error.edit(
                "if it does, repeat it",
                other.span,
                format!("{} {narrowings}", self.written(other.span)),
            ),
        })
    }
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
