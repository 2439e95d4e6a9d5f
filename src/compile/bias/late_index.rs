//! The refusals of an index that is known only later, and the better index for each.

use super::design::{BiasReview, DesignInput, DesignPart};
use super::endings::known_when;
use crate::compile::names::ExprForm;
use crate::compile::prelude::*;
use crate::plan::reach::{Reach, UNBOUNDED};

impl BiasReview<'_, '_> {
    pub fn late_index(&self, cohort: &Cohort, span: Span, day: i64, reach: &Reach) -> Diagnostic {
        let error = Diagnostic::error(format!("immortal time: the index of `{}` is known only after follow-up has begun", cohort.naming.name))
            .label(span, known_when(day))
            .note("Whether a day is someone's index here depends on their future. Follow-up then holds time in which the outcome could not have happened, or would have moved the index.");
        let text = self.study.written(span);
        let is_one_date = cohort.index.is_some_and(|index| index.rule == IndexRule::Date);
        self.close(match self.earlier_record(span, reach) {
            Some((advice, at, text)) => error.edit(advice, at, text),
            None if cohort.index.is_some_and(|index| index.rule == IndexRule::LastEligible) => {
                error.help("take `first_eligible`, which is known on its day")
            }
            None if is_one_date && day < UNBOUNDED => {
                error.edit("move the index to the day when it is known", span, self.study.delayed(span, day))
            }
            None if text.contains("latest") => error.help("`latest` skips a date that never comes; require each of its dates, as in `require \"Diagnosed\": A`"),
            None => error.help("give everyone an index that is known on its day, as in `first(A)` or `latest(first(A), 2010-01-01)` where A is required"),
        })
    }

    /// A `last` under `span` that depends on later records, and the events that it is of.
    pub fn late_last(&self, span: Span, reach: &Reach) -> Option<(Span, Span)> {
        let (at, trace) = self.study.written_as(span, |trace, node| {
            self.study.traces.picked_events(trace).is_some()
                && matches!(self.study.op(node), Op::Pick { which: EventPosition::Last, .. })
                && self.study.node_at(trace.parts[0]) != Some(node)
                && reach.of(node) > self.deadline()
        })?;
        Some((at, trace.parts[0]))
    }

    /// For a day that a later record decides: the advice, and the edit that takes a record which is
    /// known on its day.
    pub fn earlier_record(
        &self,
        span: Span,
        reach: &Reach,
    ) -> Option<(&'static str, Span, String)> {
        if let Some((at, events)) = self.late_last(span, reach) {
            let first = format!("first({})", self.study.written(events));
            return Some(("take the first, which is known on its day", at, first));
        }
        let (at, trace) = self.study.written_as(span, |trace, node| {
            trace.form == ExprForm::Narrowed
                && trace.parts.len() == 2
                && trace.unwindowed == trace.parts.first().copied()
                && matches!(self.study.op(node), Op::Window { relation: Relation::Near { to: Some(to), anchor, .. }, negated: false, .. } if to.amount() <= 0 && !reach.is_sure(*anchor) && !self.has_varying_length(*anchor))
        })?;
        let between = Span { start: trace.parts[0].end, end: trace.parts[1].start, ..at };
        let [early, late] = [0, 1].map(|part| self.study.written(trace.parts[part]));
        let window = self.study.written(between).replace("before", "after");
        Some(("take the event that confirms it", at, format!("{late} {window} {early}")))
    }

    /// Such a window cannot be turned round, since its events would become a set of anchors.
    fn has_varying_length(&self, anchor: NodeId) -> bool {
        matches!(self.study.op(anchor), Op::Call { function: Function::ShiftBy(_), .. })
    }

    pub fn index_before_parent(&self, span: Span, parent: &Cohort) -> Diagnostic {
        let name = &parent.naming.name;
        let mut error = Diagnostic::error(format!("immortal time: this index can come before that of `{name}`"))
            .label(span, "follow-up would start before the person is in that cohort")
            .note("Everyone here must go on to enter the parent cohort. The time until then counts as follow-up, though death could not have ended it.");
        let first = self.study.traces.get(&span).filter(|trace| {
            trace.form == ExprForm::Enclosing && self.study.written(span).starts_with("first")
        });
        error = match first.and_then(|trace| trace.parts.first()).filter(|events| !self.study.is_placed_already(**events)) {
            Some(events) => error.edit("keep to days from the parent's index on", *events, self.study.in_window(*events, "on or after index")),
            None => error.help("keep to days from the parent's index on, as in `index + 30 days` or `first(A on or after index)`"),
        };
        if let Some(span) = parent.index_span {
            error = error.label(span, "the parent's index");
        }
        self.close(error)
    }

    /// `nth(A, 2)` in place of `first(A)`, for a criterion `count(A) >= 2`.
    pub fn confirming_index(&self, input: DesignInput, reach: &Reach) -> Option<(Span, String)> {
        let (counted, n) =
            reach.least_count(input.node, true).filter(|_| input.part == DesignPart::Criterion)?;
        let extraction = &self.study.builder.extraction;
        let cohort = extraction
            .lineage(*self.design.frame.cohorts.first()?)
            .find(|cohort| cohort.index.is_some())?;
        let span = cohort.index_span?;
        let first = Op::Pick { events: counted, which: EventPosition::Nth(1) };
        let events = self.study.traces.picked_events(self.study.traces.get(&span)?)?;
        (*self.study.op(cohort.index?.events) == first)
            .then(|| (span, format!("nth({}, {n})", self.study.written(events))))
    }
}
