//! Windows and `where`.

use super::lowerer::Lowerer;
use super::window_lengths::{StepBounds, refuse_timeless};
use crate::compile::graph::{PlanBuilder, refuse_impossible_window};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;
use crate::syntax::MAX_NESTING;

fn unclear_narrowing<T>(
    builder: &mut PlanBuilder,
    next: &Narrowing,
    [one, other]: [Span; 2],
    so_far: Span,
) -> Option<T> {
    let message = format!("it is not clear which events {} narrows", builder.quoted(next.span));
    builder.two_readings(message, so_far.to(next.span), one, other)
}

impl Lowerer<'_> {
    pub fn narrowed(&mut self, base: &Expr, by: &[Narrowing], scope: &Scope) -> Option<NodeId> {
        if by.len() > MAX_NESTING {
            let error = past_limit(
                by[MAX_NESTING].span,
                "more windows follow one another here",
                MAX_NESTING,
            );
            return self.fail(error.help("give the first of them a name with `define`"));
        }
        let take = if by.iter().all(Narrowing::is_where) {
            Value::as_events
        } else {
            Value::as_dated_events
        };
        let mut events = self.typed(base, scope, take);
        let scope = &Scope { trusts_systems: false, ..scope.clone() };
        for (position, narrowing) in by.iter().enumerate() {
            let so_far = base.span.to(narrowing.span);
            let next = by.get(position + 1);
            events = match &narrowing.kind {
                NarrowingKind::Where(test) => self.filtered(events?, test, so_far, next, scope),
                NarrowingKind::Window { window, negated } => {
                    let relation = self.relation(window, narrowing.span, scope);
                    if let (Some(events), Some(Relation::Timed { .. })) = (events, relation) {
                        refuse_timeless(&mut self.builder, events, base.span)?;
                    }
                    if let (Some(relation), Some(next)) = (relation, next) {
                        self.refuse_open_anchor(relation, &window.anchor, so_far, next)?;
                    }
                    let events = self.builder.window(events?, relation?, *negated);
                    refuse_impossible_window(&mut self.builder, events, so_far)
                }
            };
        }
        events
    }

    /// `A before B before C`: the second window could narrow `A` or `B`.
    fn refuse_open_anchor(
        &mut self,
        relation: Relation,
        anchor: &Expr,
        so_far: Span,
        next: &Narrowing,
    ) -> Option<()> {
        match relation {
            Relation::Near { anchor: id, .. }
            | Relation::Timed { anchor: id, .. }
            | Relation::During(id)
            | Relation::Covering(id)
                if self.builder.node(id).kind == Type::Events
                    && !matches!(anchor.kind, ExprKind::Group(_)) =>
            {
                unclear_narrowing(
                    &mut self.builder,
                    next,
                    [so_far, anchor.span.to(next.span)],
                    so_far,
                )
            }
            _ => Some(()),
        }
    }

    fn filtered(
        &mut self,
        events: NodeId,
        test: &Expr,
        so_far: Span,
        next: Option<&Narrowing>,
        scope: &Scope,
    ) -> Option<NodeId> {
        if self.builder.tested.len() >= MAX_NESTING {
            let error = past_limit(test.span, "`where` is nested deeper", MAX_NESTING);
            return self.fail(error.note("those in the definitions that it calls count too"));
        }
        self.builder.tested.push(events);
        let level = self.builder.tested.len() as u8;
        let scope =
            Scope { this: Some(self.builder.add(Op::This(level), Type::Event)), ..scope.clone() };
        let condition = self.typed(test, &scope, |value, builder, span| match next {
            Some(next) if value.is_events(builder) && !matches!(test.kind, ExprKind::Group(_)) => {
                unclear_narrowing(builder, next, [span.to(next.span), so_far], so_far)
            }
            _ => value.as_condition(builder, span),
        });
        self.builder.tested.pop();
        let kind = self.builder.node(events).kind;
        Some(self.builder.add(Op::Filter { events, level, test: condition? }, kind))
    }

    fn relation(&mut self, window: &Window, span: Span, scope: &Scope) -> Option<Relation> {
        if let WindowShape::From(from) | WindowShape::Overlapping(from) = &window.shape {
            let from = self.typed(from, scope, Value::as_date);
            let (from, to) = from.zip(self.typed(&window.anchor, scope, Value::as_date))?;
            return Some(match window.shape {
                WindowShape::From(_) => Relation::Between(from, to),
                _ => Relation::Overlapping(from, to),
            });
        }
        let lengths = self.lengths(&window.shape, scope);
        match &lengths {
            Some(lengths) if lengths.are_in_hours() => {
                return self.timed_relation(lengths, &window.anchor, span, scope);
            }
            Some(lengths) if lengths.vary() => {
                return self.varying_relation(lengths, &window.anchor, scope);
            }
            _ => {}
        }
        let bounds = lengths.and_then(|lengths| lengths.in_steps(&mut self.builder, span));
        let anchor = self.typed(&window.anchor, scope, Value::as_dated_events)?;
        Some(match window.shape {
            WindowShape::During => Relation::During(anchor),
            WindowShape::Covering => Relation::Covering(anchor),
            _ => Relation::Near { anchor, from: bounds?.0, to: bounds?.1 },
        })
    }

    /// `None`, with nothing reported, for the windows that are not steps from an anchor.
    pub fn bounds(&mut self, shape: &WindowShape, span: Span, scope: &Scope) -> Option<StepBounds> {
        self.lengths(shape, scope)?.in_steps(&mut self.builder, span)
    }
}
