//! What the checks read: the nodes, and the words that each was written in.

use crate::base::text::plural;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::{ExprForm, NameTable, Trace, Traces};
use crate::compile::prelude::*;
use crate::compile::values::Value;
use crate::plan::reach::Reach;

#[derive(Clone, Copy)]
pub struct CompiledStudy<'c, 'a> {
    pub builder: &'c PlanBuilder<'a>,
    pub names: &'c NameTable<'a>,
    pub traces: &'c Traces,
}

/// The smallest expression that looks ahead.
pub struct LateExpression<'c> {
    pub span: Span,
    pub trace: &'c Trace,
    pub node: NodeId,
    pub needs_parentheses: bool,
}

impl<'c> CompiledStudy<'c, '_> {
    pub fn graph(&self) -> &'c Graph {
        self.builder.graph()
    }

    pub fn node(&self, id: NodeId) -> &'c Node {
        &self.graph()[id]
    }

    pub fn written(&self, span: Span) -> String {
        self.builder.written(span)
    }

    /// Without the wrappers that turn a date into an event and back.
    pub fn op(&self, id: NodeId) -> &Op {
        &self.graph()[self.graph().core(id)].op
    }

    pub fn node_at(&self, span: Span) -> Option<NodeId> {
        self.traces.node_at(self.graph(), span)
    }

    pub fn written_as(
        &self,
        root: Span,
        is_wanted: impl Fn(&Trace, NodeId) -> bool,
    ) -> Option<(Span, &Trace)> {
        self.traces.written_as(self.graph(), root, is_wanted)
    }

    pub fn is_index(&self, date: NodeId) -> bool {
        *self.op(date) == Op::Entry(EntryField::Index)
    }

    /// Goes down from `span` for as long as one part alone reads past the deadline.
    pub fn late_expression(
        &self,
        mut span: Span,
        deadline: i64,
        reach: &Reach,
    ) -> Option<LateExpression<'_>> {
        let mut needs_parentheses = false;
        loop {
            let trace = self.traces.get(&span)?;
            let node = self.node_at(span)?;
            let compares_dates = matches!(&self.builder.node(node).op,
                Op::Call { function: Function::Compare(_), arguments } if self.builder.node(arguments[0]).kind == Type::Date);
            let is_whole = match trace.form {
                ExprForm::Narrowed => true,
                ExprForm::Operator if compares_dates => true,
                // Events without a window are rightly used that way elsewhere.
                ExprForm::Defined
                    if self.builder.node(node).kind == Type::Events && !self.has_window(node) =>
                {
                    true
                }
                ExprForm::Defined | ExprForm::Operator => matches!(trace.value, Value::Codes(_)),
                _ => false,
            };
            let late_part = trace.parts.iter().find(|part| {
                self.node_at(**part).is_some_and(|part| match self.builder.node(part).kind {
                    Type::Condition => reach.whether(part, true) > deadline,
                    _ => reach.of(part) > deadline,
                })
            });
            match late_part.filter(|part| !is_whole && **part != span) {
                Some(part) => (span, needs_parentheses) = (*part, trace.form == ExprForm::Operator),
                None => return Some(LateExpression { span, trace, node, needs_parentheses }),
            }
        }
    }

    fn has_window(&self, events: NodeId) -> bool {
        let nodes = self.builder.graph().reachable([events]);
        nodes.into_iter().any(|id| matches!(self.builder.node(id).op, Op::Window { .. }))
    }

    pub fn is_events(&self, late: &LateExpression) -> bool {
        let node = self.builder.node(late.node);
        matches!(node.kind, Type::Events | Type::Event)
            || matches!(node.op, Op::Person(PersonField::Column(_)))
    }

    /// The events without their windows.
    pub fn base_of(&self, late: &LateExpression) -> String {
        match (late.trace.form, late.trace.unwindowed) {
            (ExprForm::Operator, _) | (_, None) => format!("({})", self.written(late.span)),
            (_, Some(events)) => self.written(events),
        }
    }

    /// Whether a window on index could contradict the events at `span`, or leave them ahead.
    pub fn is_placed_already(&self, span: Span) -> bool {
        let graph = self.builder.graph();
        self.node_at(span).is_none_or(|events| {
            let mut nodes = graph.reachable([events]).into_iter();
            graph[events].grain.is_per_entry()
                || nodes.any(|id| graph[id].op == Op::Person(PersonField::Death))
        })
    }

    /// The date or the events at `span`, so many days later.
    pub fn delayed(&self, span: Span, days: i64) -> String {
        let text = self.written(span);
        let trace = self.traces.get(&span);
        if let Some(Trace { form: ExprForm::Operator, parts, .. }) = trace
            && let [unmoved, _] = parts[..]
            && let Some(node) = self.node_at(span)
            && let Op::Call { function: Function::Shift(step), .. }
            | Op::Move { to: Destination::By(step), .. } = self.op(node)
            && step.day_range().0 == -days
        {
            return self.written(unmoved);
        }
        let binds_loosely = text.starts_with("if ")
            || text.contains(" or ") && trace.is_some_and(|trace| trace.form == ExprForm::Operator)
            || trace.is_some_and(|trace| trace.form == ExprForm::Narrowed);
        let step = plural(days.unsigned_abs(), "day").replace(',', "");
        if binds_loosely { format!("({text}) + {step}") } else { format!("{text} + {step}") }
    }

    /// The events at `span` in a window, such as `after index`.
    pub fn in_window(&self, span: Span, window: &str) -> String {
        match self.written(span) {
            text if text.contains(' ') => format!("({text}) {window}"),
            name => format!("{name} {window}"),
        }
    }
}
