//! How far a window lies from its anchor: in fixed steps, in hours, or by lengths that differ
//! between people.

use super::lowerer::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{Value, duration_of, hours, moved_date};

/// The first and last day that a window keeps, as steps from its anchor.
pub type StepBounds = (Option<Step>, Option<Step>);

/// A length of time, and where it is written.
type WrittenLength = (Value, Span);

pub struct WindowLengths {
    near: NearEnd,
    /// Absent where the window is open.
    far: Option<WrittenLength>,
    /// Absent for `on`.
    side: Option<WindowSide>,
}

enum NearEnd {
    Anchor,
    /// The next day, or in hours the next instant.
    PastAnchor,
    At(WrittenLength),
}

impl Lowerer<'_> {
    /// `None`, with nothing reported, for the windows that have no side.
    pub(super) fn lengths(&mut self, shape: &WindowShape, scope: &Scope) -> Option<WindowLengths> {
        let (near, far, side) = match shape {
            WindowShape::From(_)
            | WindowShape::Overlapping(_)
            | WindowShape::During
            | WindowShape::Covering => return None,
            WindowShape::On => {
                return Some(WindowLengths { near: NearEnd::Anchor, far: None, side: None });
            }
            WindowShape::Strictly(side) => (NearEnd::PastAnchor, None, *side),
            WindowShape::OnOr(side) => (NearEnd::Anchor, None, *side),
            WindowShape::AtLeast(near, side) => {
                (NearEnd::At(self.length(near, scope)?), None, *side)
            }
            WindowShape::Within(far, side) => {
                (NearEnd::PastAnchor, Some(self.length(far, scope)?), *side)
            }
            WindowShape::Range(near, far, side) => {
                let (first, last) = self.length(near, scope).zip(self.length(far, scope))?;
                (self.near_end(first, far)?, Some(last), *side)
            }
        };
        Some(WindowLengths { near, far, side: Some(side) })
    }

    fn length(&mut self, expr: &Expr, scope: &Scope) -> Option<WrittenLength> {
        Some((self.lower(expr, scope)?, expr.span))
    }

    /// In `1 to 2 weeks` the one unit serves both ends.
    fn near_end(&mut self, (near, span): WrittenLength, far: &Expr) -> Option<NearEnd> {
        let builder = &mut self.builder;
        let length = match &far.kind {
            _ if near.kind(builder) != Some(Type::Number) => near,
            ExprKind::Duration { unit, .. } => duration_of(builder, (&near, span), *unit, span)?,
            ExprKind::Hours(_) => {
                let amount = near.as_constant_number(builder, span)?;
                hours(builder, amount, span)?
            }
            _ if near.constant(builder) == Some(&Constant::Number(Number(0.0))) => {
                return Some(NearEnd::Anchor);
            }
            _ => near,
        };
        Some(NearEnd::At((length, span)))
    }

    pub(super) fn timed_relation(
        &mut self,
        lengths: &WindowLengths,
        anchor: &Expr,
        span: Span,
        scope: &Scope,
    ) -> Option<Relation> {
        let bounds = lengths.in_hours(&mut self.builder, span);
        let events = self.typed(anchor, scope, Value::as_dated_events)?;
        refuse_timeless(&mut self.builder, events, anchor.span)?;
        let (from, to) = bounds?;
        Some(Relation::Timed { anchor: events, from, to })
    }

    /// The same window, between the dates that the lengths lead to.
    pub(super) fn varying_relation(
        &mut self,
        lengths: &WindowLengths,
        anchor: &Expr,
        scope: &Scope,
    ) -> Option<Relation> {
        let date = self.typed(anchor, scope, only_date)?;
        let builder = &mut self.builder;
        let is_after = lengths.side == Some(WindowSide::After);
        let sign = if is_after { 1 } else { -1 };
        let near = match &lengths.near {
            NearEnd::Anchor => date,
            NearEnd::PastAnchor => builder.shift(date, Step::Days(sign)),
            NearEnd::At(length) => end_of_window(builder, date, sign, length, true)?,
        };
        let Some(far) = &lengths.far else {
            let anchor = builder.add(Op::Dated(near), Type::Event);
            let [from, to] = [is_after, !is_after].map(|is_bound| is_bound.then_some(Step::ZERO));
            return Some(Relation::Near { anchor, from, to });
        };
        let far = end_of_window(builder, date, sign, far, false)?;
        Some(if is_after { Relation::Between(near, far) } else { Relation::Between(far, near) })
    }
}

impl WindowLengths {
    fn written(&self) -> impl Iterator<Item = &WrittenLength> {
        let near = if let NearEnd::At(length) = &self.near { Some(length) } else { None };
        near.into_iter().chain(&self.far)
    }

    pub fn are_in_hours(&self) -> bool {
        self.written().any(|(length, _)| matches!(length, Value::Hours(_)))
    }

    pub fn vary(&self) -> bool {
        self.written().any(|(length, _)| matches!(length, Value::VaryingDuration { .. }))
    }

    pub fn in_steps(&self, builder: &mut PlanBuilder, span: Span) -> Option<StepBounds> {
        let far = match &self.far {
            Some((length, at)) => Some(length.as_length(builder, *at)?),
            None => None,
        };
        let near = match (&self.near, far) {
            (NearEnd::Anchor, _) => Step::ZERO,
            (NearEnd::PastAnchor, Some(Step::ZERO)) => {
                let help = "`within` leaves out the anchor's own day; for that day write `on`";
                return builder.fail(error!(span, "this window holds no day").help(help));
            }
            (NearEnd::PastAnchor, _) => Step::Days(1),
            (NearEnd::At((length, at)), _) => length.as_length(builder, *at)?,
        };
        if let Some(far) = far.filter(|far| runs_backwards(near, *far)) {
            return self.backwards(builder, format!("{far} to {near}"));
        }
        Some(match self.side {
            None => (Some(Step::ZERO), Some(Step::ZERO)),
            Some(WindowSide::After) => (Some(near), far),
            Some(WindowSide::Before) => (far.map(Step::reversed), Some(near.reversed())),
        })
    }

    fn in_hours(
        &self,
        builder: &mut PlanBuilder,
        span: Span,
    ) -> Option<(Option<Elapsed>, Option<Elapsed>)> {
        let far = match &self.far {
            Some(length) => Some(as_hours(builder, length)?),
            None => None,
        };
        let near = match (&self.near, far) {
            (NearEnd::Anchor, _) => Elapsed(0),
            (NearEnd::PastAnchor, Some(Elapsed(0))) => {
                let help =
                    "`within` leaves out the anchor's own time; for that write `0 to 0 hours`";
                return builder.fail(error!(span, "this window holds no time").help(help));
            }
            (NearEnd::PastAnchor, _) => Elapsed::INSTANT,
            (NearEnd::At(length), _) => as_hours(builder, length)?,
        };
        if let Some(far) = far.filter(|far| *far < near) {
            return self.backwards(builder, format!("{far} to {near}"));
        }
        Some(match self.side {
            Some(WindowSide::Before) => (far.map(Elapsed::reversed), Some(near.reversed())),
            _ => (Some(near), far),
        })
    }

    fn backwards<T>(&self, builder: &mut PlanBuilder, reversed: String) -> Option<T> {
        let span = self.written().map(|(_, span)| *span).reduce(Span::to)?;
        let error = error!(span, "this range runs backwards");
        builder.fail(error.edit("put the nearer end first", span, reversed))
    }
}

fn runs_backwards(near: Step, far: Step) -> bool {
    let is_same_unit = near.with_amount(1) == far.with_amount(1);
    is_same_unit && near.amount() > far.amount() || near.day_range().0 > far.day_range().1
}

fn as_hours(builder: &mut PlanBuilder, (length, span): &WrittenLength) -> Option<Elapsed> {
    if let Value::Hours(elapsed) = length {
        return Some(*elapsed);
    }
    let error = length.mismatch(builder, "a number of hours", *span);
    builder.fail(error.help("write both ends of the window in hours"))
}

/// A window in hours needs records on both sides.
pub fn refuse_timeless(builder: &mut PlanBuilder, events: NodeId, span: Span) -> Option<()> {
    if !builder.origins(events).has_uncoded {
        return Some(());
    }
    let error =
        error!(span, "a window in hours needs times of day, and {} has none", builder.quoted(span))
            .note("only records have times; dates and episodes are whole days");
    builder.fail(error.help("name the record itself, as in `first(admission on index)`"))
}

fn only_date(anchor: &Value, builder: &mut PlanBuilder, span: Span) -> Option<NodeId> {
    if anchor.kind(builder) != Some(Type::Events) {
        return anchor.as_date(builder, span);
    }
    let error = error!(span, "a length that differs between people needs one date to count from");
    let help = "pick one, as in `first(B)`; or test each event, as in `A where (B within n days before this)`";
    builder.fail(error.help(help))
}

/// At the near end a negative length counts as 0, so that the window keeps to its side.
fn end_of_window(
    builder: &mut PlanBuilder,
    date: NodeId,
    sign: i32,
    (length, span): &WrittenLength,
    is_near: bool,
) -> Option<NodeId> {
    let length = match *length {
        Value::VaryingDuration { number, .. } if builder.node(number).grain.each => {
            let error = error!(*span, "this length has a value for each of many events");
            return builder.fail(error.help("pick one event, as in `last(…).value days`"));
        }
        Value::VaryingDuration { mut number, unit } => {
            if is_near && builder.graph().limits(number)[0] < 0.0 {
                let zero = builder.number(0.0);
                number = builder.call(Function::Greatest, [number, zero], Type::Number);
            }
            Value::VaryingDuration { number, unit }
        }
        _ => Value::Duration(length.as_length(builder, *span)?),
    };
    moved_date(builder, date, sign, (&length, *span))
}
