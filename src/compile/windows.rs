//! Windows and `where`.

use super::Compiler;
use super::expressions::Scope;
use super::value::Value;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;
use crate::syntax::MAX_NESTING;
use crate::syntax::tree::{Expr, ExprKind, Narrowing, NarrowingKind, Side, Window, WindowShape};

/// The first and last day that a window keeps, as steps from its anchor.
pub(super) type Bounds = (Option<Step>, Option<Step>);

impl Compiler<'_> {
    pub(super) fn narrowed(
        &mut self,
        base: &Expr,
        by: &[Narrowing],
        scope: &Scope,
    ) -> Option<NodeId> {
        if by.len() > MAX_NESTING {
            let message =
                format!("more windows follow one another here than the limit of {MAX_NESTING}");
            return self.fail(
                Diagnostic::error(message)
                    .at(by[MAX_NESTING].span)
                    .help("give the first of them a name with `define`"),
            );
        }
        let has_window =
            by.iter().any(|narrowing| matches!(narrowing.kind, NarrowingKind::Window { .. }));
        let mut events = self.typed(
            base,
            scope,
            if has_window { Self::as_dated_events } else { Self::as_events },
        );
        let scope = &Scope { trusts_systems: false, ..scope.clone() };
        for (position, narrowing) in by.iter().enumerate() {
            let (so_far, next) = (base.span.to(narrowing.span), by.get(position + 1));
            events = match &narrowing.kind {
                NarrowingKind::Where(test) => self.filter(events?, test, so_far, next, scope),
                NarrowingKind::Window { window, negated } => {
                    let relation = self.relation(window, narrowing.span, scope);
                    if let (Some(relation), Some(next)) = (relation, next) {
                        self.refuse_open_anchor(relation, &window.anchor, so_far, next)?;
                    }
                    let events = self.window(events?, relation?, *negated);
                    self.refuse_impossible_window(events, so_far)
                }
            };
        }
        events
    }

    pub(super) fn window(&mut self, events: NodeId, relation: Relation, negated: bool) -> NodeId {
        self.add(Op::Window { events, relation, negated }, self.node(events).kind)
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
            Relation::Near { anchor: id, .. } | Relation::During(id) | Relation::Covering(id)
                if self.node(id).kind == Type::Events
                    && !matches!(anchor.kind, ExprKind::Group(_)) =>
            {
                let message =
                    format!("it is not clear which events {} narrows", self.quoted(next.span));
                self.two_readings(message, so_far.to(next.span), so_far, anchor.span.to(next.span))
            }
            _ => Some(()),
        }
    }

    fn filter(
        &mut self,
        events: NodeId,
        test: &Expr,
        so_far: Span,
        next: Option<&Narrowing>,
        scope: &Scope,
    ) -> Option<NodeId> {
        if self.tested.len() >= MAX_NESTING {
            let message = format!("`where` is nested deeper than the limit of {MAX_NESTING}");
            return self.fail(
                Diagnostic::error(message)
                    .at(test.span)
                    .note("those in the definitions that it calls count too"),
            );
        }
        self.tested.push(events);
        let level = self.tested.len() as u8;
        let scope = Scope { this: Some(self.add(Op::This(level), Type::Event)), ..scope.clone() };
        let condition = self.typed(test, &scope, |this, value: &Value, span| match next {
            Some(next) if this.is_events(value) && !matches!(test.kind, ExprKind::Group(_)) => {
                let message =
                    format!("it is not clear which events {} narrows", this.quoted(next.span));
                this.two_readings(message, so_far.to(next.span), span.to(next.span), so_far)
            }
            _ => this.as_condition(value, span),
        });
        self.tested.pop();
        Some(self.add(Op::Filter { events, level, test: condition? }, self.node(events).kind))
    }

    fn relation(&mut self, window: &Window, span: Span, scope: &Scope) -> Option<Relation> {
        if let WindowShape::From(from) = &window.shape {
            let from = self.typed(from, scope, Self::as_date);
            let to = self.typed(&window.anchor, scope, Self::as_date);
            return Some(Relation::Between(from?, to?));
        }
        let bounds = self.bounds(&window.shape, span, scope);
        let anchor = self.typed(&window.anchor, scope, Self::as_dated_events)?;
        Some(match window.shape {
            WindowShape::During => Relation::During(anchor),
            WindowShape::Covering => Relation::Covering(anchor),
            _ => Relation::Near { anchor, from: bounds?.0, to: bounds?.1 },
        })
    }

    /// `None`, with nothing reported, for the windows that are not steps from an anchor.
    pub(super) fn bounds(
        &mut self,
        shape: &WindowShape,
        span: Span,
        scope: &Scope,
    ) -> Option<Bounds> {
        let (near, far, side) = match shape {
            WindowShape::From(_) | WindowShape::During | WindowShape::Covering => return None,
            WindowShape::On => (Step::ZERO, Some(Step::ZERO), Side::After),
            WindowShape::Strictly(side) => (Step::Days(1), None, *side),
            WindowShape::OnOr(side) => (Step::ZERO, None, *side),
            WindowShape::AtLeast(near, side) => {
                (self.typed(near, scope, Self::as_length)?, None, *side)
            }
            WindowShape::Within(far, side) => {
                let far = self.typed(far, scope, Self::as_length)?;
                if far == Step::ZERO {
                    let error = Diagnostic::error("this window holds no day").at(span);
                    return self.fail(error.help(
                        "`within` leaves out the anchor's own day; for that day write `on`",
                    ));
                }
                (Step::Days(1), Some(far), *side)
            }
            WindowShape::Range(near, far, side) => {
                let (near, far) = self.range(near, far, scope)?;
                (near, Some(far), *side)
            }
        };
        Some(match side {
            Side::After => (Some(near), far),
            Side::Before => (far.map(Step::reversed), Some(near.reversed())),
        })
    }

    fn range(&mut self, near: &Expr, far: &Expr, scope: &Scope) -> Option<(Step, Step)> {
        let (first, last) = (self.lower(near, scope), self.typed(far, scope, Self::as_length));
        let (first, last) = (first?, last?);
        // In `1 to 2 weeks` the one unit serves both ends.
        let first = match (self.constant(&first), &far.kind, last) {
            (Some(Constant::Number(amount)), ExprKind::Duration { unit, .. }, _) => {
                Value::Duration(self.duration(amount.0, *unit, near.span)?)
            }
            (Some(Constant::Number(amount)), _, Step::Days(_)) if amount.0 == 0.0 => {
                Value::Duration(Step::ZERO)
            }
            _ => first,
        };
        let first = self.as_length(&first, near.span)?;
        let same_unit = first.with_amount(1) == last.with_amount(1);
        if same_unit && first.amount() > last.amount() || first.day_range().0 > last.day_range().1 {
            let span = near.span.to(far.span);
            let error = Diagnostic::error("this range runs backwards").at(span);
            return self.fail(error.edit(
                "put the nearer end first",
                span,
                format!("{last} to {first}"),
            ));
        }
        Some((first, last))
    }
}
