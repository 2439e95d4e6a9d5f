//! Equal nodes are merged and have no place in the text. So the compiler keeps a trace of what each
//! expression became, to find the words that a refusal should point at and mend.

use std::collections::{BTreeMap, BTreeSet};

use super::table::NameTable;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::Value;

#[derive(Default)]
pub struct Traces(pub BTreeMap<Span, Trace>);

pub struct Trace {
    pub value: Value,
    pub form: ExprForm,
    /// The expressions that it is made of, or the body of the definition that it names.
    pub parts: Vec<Span>,
    /// Events with each `where` but no window, unless the two are mingled.
    pub unwindowed: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExprForm {
    /// A name or a call of a definition.
    Defined,
    /// Its parts can be any expression.
    Enclosing,
    /// Its parts need parentheses if they become windows.
    Operator,
    /// Events, and then the anchors of their windows.
    Narrowed,
    Plain,
}

impl Trace {
    pub fn new(builder: &PlanBuilder, names: &NameTable, expr: &Expr, value: Value) -> Self {
        let (form, parts) = form_and_parts(builder, names, expr);
        let mut unwindowed = Some(expr.span);
        if let ExprKind::Narrowed { events, by } = &expr.kind {
            let (filters, rest) = by.split_at(by.iter().take_while(|next| next.is_where()).count());
            let filtered = filters.last().map_or(events.span, |last| events.span.to(last.span));
            unwindowed = (!rest.iter().any(Narrowing::is_where)).then_some(filtered);
        }
        Trace { value, form, parts, unwindowed }
    }
}

fn form_and_parts(builder: &PlanBuilder, names: &NameTable, expr: &Expr) -> (ExprForm, Vec<Span>) {
    match &expr.kind {
        ExprKind::Name(name) => (ExprForm::Defined, names.body_spans(name)),
        ExprKind::Call { function, arguments } => {
            let arguments = arguments.iter().map(|argument| argument.value.span);
            if names.parameters(&function.text).is_empty() {
                return (ExprForm::Enclosing, arguments.collect());
            }
            // A body that names no day of its own looks as far as its arguments do.
            let body = names.body_spans(&function.text);
            let mut texts = body.iter().map(|span| builder.written(*span));
            let names_a_day = texts.any(|text| text.contains("index") || text.contains("now"));
            (ExprForm::Defined, if names_a_day { body } else { arguments.rev().collect() })
        }
        ExprKind::Group(inner) | ExprKind::Not(inner) => (ExprForm::Enclosing, vec![inner.span]),
        ExprKind::If { branches, otherwise } => {
            let parts = branches.iter().flat_map(|(test, value)| [test.span, value.span]);
            (ExprForm::Enclosing, parts.chain([otherwise.span]).collect())
        }
        ExprKind::Field { of: inner, .. }
        | ExprKind::Negative(inner)
        | ExprKind::Duration { amount: inner, .. }
        | ExprKind::In { value: inner, .. } => (ExprForm::Operator, vec![inner.span]),
        ExprKind::Compare { left, right, .. } | ExprKind::Contains { text: left, part: right } => {
            (ExprForm::Operator, vec![left.span, right.span])
        }
        ExprKind::Arithmetic { first, rest } => (ExprForm::Operator, operand_spans(first, rest)),
        ExprKind::Logic { first, rest } => (ExprForm::Operator, operand_spans(first, rest)),
        ExprKind::Narrowed { events, by } => {
            let anchors = by.iter().flat_map(|narrowing| match &narrowing.kind {
                NarrowingKind::Window { window, .. } => match &window.shape {
                    WindowShape::From(from) | WindowShape::Overlapping(from) => {
                        vec![from.span, window.anchor.span]
                    }
                    _ => vec![window.anchor.span],
                },
                NarrowingKind::Where(_) => Vec::new(),
            });
            (ExprForm::Narrowed, [events.span].into_iter().chain(anchors).collect())
        }
        _ => (ExprForm::Plain, Vec::new()),
    }
}

fn operand_spans<T>(first: &Expr, rest: &[(T, Expr)]) -> Vec<Span> {
    [first.span].into_iter().chain(rest.iter().map(|(_, operand)| operand.span)).collect()
}

impl Traces {
    pub fn get(&self, span: &Span) -> Option<&Trace> {
        self.0.get(span)
    }

    pub fn node_at(&self, graph: &Graph, span: Span) -> Option<NodeId> {
        match &self.get(&span)?.value {
            Value::Node(id)
            | Value::VaryingDuration { number: id, .. }
            | Value::Column { events: id, .. }
            | Value::CodesOf { events: id, .. } => Some(*id),
            Value::Index(index, _) => Some(index.events),
            Value::Outcome(outcome) => Some(outcome.event),
            Value::Codes(codes) => graph.find(Op::Scan(codes.set.clone()), Type::Events),
            _ => None,
        }
    }

    fn is_column(&self, span: Span) -> bool {
        self.get(&span).is_some_and(|trace| matches!(trace.value, Value::Column { .. }))
    }

    /// Where the A of `first(A)` or `last(A)` is written. `min(A.start)` picks too, but has no such part.
    pub fn picked_events(&self, pick: &Trace) -> Option<Span> {
        let events = *pick.parts.first()?;
        (pick.form == ExprForm::Enclosing && !self.is_column(events)).then_some(events)
    }

    /// The first expression under `root` that became a node which `is_wanted`.
    pub fn written_as(
        &self,
        graph: &Graph,
        root: Span,
        is_wanted: impl Fn(&Trace, NodeId) -> bool,
    ) -> Option<(Span, &Trace)> {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![root];
        while let Some(span) = waiting.pop() {
            let Some(trace) = self.get(&span).filter(|_| seen.insert(span)) else {
                continue;
            };
            let node = self.node_at(graph, span).filter(|_| !self.is_column(span));
            if node.is_some_and(|node| is_wanted(trace, node)) {
                return Some((span, trace));
            }
            waiting.extend(trace.parts.iter().rev());
        }
        None
    }
}
