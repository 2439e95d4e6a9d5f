//! Equal nodes are merged and have no place in the text. So the compiler keeps a trace of what each
//! expression became, to find the words that a refusal should point at and mend.

use std::collections::BTreeSet;

use crate::base::source::Span;
use crate::compile::Compiler;
use crate::compile::value::Value;
use crate::plan::reach::Reach;
use crate::plan::*;
use crate::syntax::tree::{Expr, ExprKind, Narrowing, NarrowingKind, WindowShape};

pub(in crate::compile) struct Trace {
    pub value: Value,
    pub(super) form: Form,
    /// The expressions that it is made of, or the body of the definition that it names.
    pub(super) parts: Vec<Span>,
    /// Events with each `where` but no window, unless the two are mingled.
    pub(super) unwindowed: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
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

/// The smallest expression that looks ahead.
pub(super) struct Culprit<'c> {
    pub span: Span,
    pub trace: &'c Trace,
    pub node: NodeId,
    pub needs_parentheses: bool,
}

impl Compiler<'_> {
    pub(in crate::compile) fn trace(&mut self, expr: &Expr, value: &Value) {
        let spans = |exprs: &[&Expr]| exprs.iter().map(|expr| expr.span).collect();
        let (form, parts) = match &expr.kind {
            ExprKind::Name(name) => (Form::Defined, self.names.body_spans(name)),
            // A body that names no day of its own looks as far as its arguments do.
            ExprKind::Call { function, arguments }
                if !self.names.parameters(&function.text).is_empty() =>
            {
                let body = self.names.body_spans(&function.text);
                let names_a_day = body.iter().any(|span| {
                    ["index", "now"].iter().any(|day| self.written(*span).contains(day))
                });
                (
                    Form::Defined,
                    if names_a_day {
                        body
                    } else {
                        arguments.iter().rev().map(|own| own.value.span).collect()
                    },
                )
            }
            ExprKind::Call { arguments, .. } => {
                (Form::Enclosing, arguments.iter().map(|own| own.value.span).collect())
            }
            ExprKind::Group(inner) | ExprKind::Not(inner) => (Form::Enclosing, spans(&[inner])),
            ExprKind::If { branches, otherwise } => {
                let parts = branches.iter().flat_map(|(test, value)| [test.span, value.span]);
                (Form::Enclosing, parts.chain([otherwise.span]).collect())
            }
            ExprKind::Field { of: inner, .. }
            | ExprKind::Negative(inner)
            | ExprKind::In { value: inner, .. } => (Form::Operator, spans(&[inner])),
            ExprKind::Compare { left, right, .. } => (Form::Operator, spans(&[left, right])),
            ExprKind::Arithmetic { first, rest } => (
                Form::Operator,
                [first.span].into_iter().chain(rest.iter().map(|(_, own)| own.span)).collect(),
            ),
            ExprKind::Logic { first, rest } => (
                Form::Operator,
                [first.span].into_iter().chain(rest.iter().map(|(_, own)| own.span)).collect(),
            ),
            ExprKind::Narrowed { events, by } => {
                let anchors = by.iter().flat_map(|narrowing| match &narrowing.kind {
                    NarrowingKind::Window { window, .. } => match &window.shape {
                        WindowShape::From(from) => vec![from.span, window.anchor.span],
                        _ => vec![window.anchor.span],
                    },
                    NarrowingKind::Where(_) => Vec::new(),
                });
                (Form::Narrowed, [events.span].into_iter().chain(anchors).collect())
            }
            _ => (Form::Plain, Vec::new()),
        };
        let unwindowed = match &expr.kind {
            ExprKind::Narrowed { events, by } => {
                let is_filter =
                    |narrowing: &Narrowing| matches!(narrowing.kind, NarrowingKind::Where(_));
                let (filters, rest) =
                    by.split_at(by.iter().take_while(|own| is_filter(own)).count());
                (!rest.iter().any(is_filter))
                    .then(|| filters.last().map_or(events.span, |last| events.span.to(last.span)))
            }
            _ => Some(expr.span),
        };
        self.traces.insert(expr.span, Trace { value: value.clone(), form, parts, unwindowed });
    }

    pub(super) fn node_at(&self, span: Span) -> Option<NodeId> {
        match &self.traces.get(&span)?.value {
            Value::Node(id)
            | Value::Column { events: id, .. }
            | Value::CodesOf { events: id, .. } => Some(*id),
            Value::Index(index) => Some(index.events),
            Value::Outcome(outcome) => Some(outcome.event),
            Value::Codes(codes) => {
                self.extraction.graph.find(Op::Scan(codes.set.clone()), Type::Events)
            }
            _ => None,
        }
    }

    pub(super) fn culprit(
        &self,
        mut span: Span,
        deadline: i64,
        reach: &Reach,
    ) -> Option<Culprit<'_>> {
        let mut needs_parentheses = false;
        loop {
            let (trace, node) = (self.traces.get(&span)?, self.node_at(span)?);
            let compares_dates = matches!(&self.node(node).op,
                Op::Call { function: Function::Compare(_), arguments } if self.node(arguments[0]).kind == Type::Date);
            let is_whole = match trace.form {
                Form::Narrowed => true,
                Form::Operator if compares_dates => true,
                // Events without a window are rightly used that way elsewhere.
                Form::Defined if self.node(node).kind == Type::Events && !self.has_window(node) => {
                    true
                }
                Form::Defined | Form::Operator => matches!(trace.value, Value::Codes(_)),
                _ => false,
            };
            let is_late = |part: &&Span| {
                self.node_at(**part).is_some_and(|part| match self.node(part).kind {
                    Type::Condition => reach.whether(part, true) > deadline,
                    _ => reach.of(part) > deadline,
                })
            };
            match trace.parts.iter().find(is_late).filter(|part| !is_whole && **part != span) {
                Some(part) => (span, needs_parentheses) = (*part, trace.form == Form::Operator),
                None => return Some(Culprit { span, trace, node, needs_parentheses }),
            }
        }
    }

    pub(in crate::compile) fn is_written_with_operator(&self, span: Span) -> bool {
        self.written_as(span, |trace, _| trace.form == Form::Operator).is_some()
    }

    fn has_window(&self, events: NodeId) -> bool {
        let nodes = self.extraction.graph.reachable([events]);
        nodes.into_iter().any(|id| matches!(self.node(id).op, Op::Window { .. }))
    }

    /// The first expression under `root` that became a node which `is_wanted`.
    pub(super) fn written_as(
        &self,
        root: Span,
        is_wanted: impl Fn(&Trace, NodeId) -> bool,
    ) -> Option<(Span, &Trace)> {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![root]);
        while let Some(span) = waiting.pop() {
            let Some(trace) = self.traces.get(&span).filter(|_| seen.insert(span)) else {
                continue;
            };
            if self.node_at(span).is_some_and(|node| is_wanted(trace, node)) {
                return Some((span, trace));
            }
            waiting.extend(trace.parts.iter().rev());
        }
        None
    }
}
