//! The refusals of an index that is known only later, and the better index for each.

use super::culprits::{Form, Trace};
use super::endings::known_when;
use super::{Part, Review, Suspect};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::plural;
use crate::plan::reach::{Reach, UNBOUNDED};
use crate::plan::*;

impl Review<'_, '_> {
    pub(super) fn late_index(
        &self,
        cohort: &Cohort,
        span: Span,
        day: i64,
        reach: &Reach,
    ) -> Diagnostic {
        let error = Diagnostic::error(format!("immortal time: the index of `{}` is known only after follow-up has begun", cohort.naming.name))
            .label(span, known_when(day))
            .note("Whether a day is someone's index here depends on their future. Follow-up then holds time in which the outcome could not have happened, or would have moved the index.");
        let text = self.written(span);
        let is_one_date = cohort.index.is_some_and(|index| index.rule == IndexRule::Date);
        self.close(match self.earlier_record(span, reach) {
            Some((advice, at, text)) => error.edit(advice, at, text),
            None if is_one_date && day < UNBOUNDED => {
                error.edit("move the index to the day when it is known", span, self.delayed(span, day))
            }
            None if text.contains("latest") => error.help("`latest` skips a date that never comes; require each of its dates, as in `require \"Diagnosed\": A`"),
            None => error.help("give everyone an index that is known on its day, as in `first(A)` or `latest(first(A), 2010-01-01)` where A is required"),
        })
    }

    /// A `last` under `span` that depends on later records, and the events that it is of.
    pub(super) fn late_last(&self, span: Span, reach: &Reach) -> Option<(Span, Span)> {
        let (at, trace) = self.compiler.written_as(span, |trace, node| {
            trace.form == Form::Enclosing
                && matches!(self.op(node), Op::Pick { which: Which::Last, .. })
                && self.compiler.node_at(trace.parts[0]) != Some(node)
                && reach.of(node) > self.deadline()
        })?;
        Some((at, trace.parts[0]))
    }

    /// For a day that a later record decides: the advice, and the edit that takes a record which is
    /// known on its day.
    pub(super) fn earlier_record(
        &self,
        span: Span,
        reach: &Reach,
    ) -> Option<(&'static str, Span, String)> {
        if let Some((at, events)) = self.late_last(span, reach) {
            let first = format!("first({})", self.written(events));
            return Some(("take the first, which is known on its day", at, first));
        }
        let (at, trace) = self.compiler.written_as(span, |trace, node| {
            trace.form == Form::Narrowed
                && trace.parts.len() == 2
                && trace.unwindowed == trace.parts.first().copied()
                && matches!(self.op(node), Op::Window { relation: Relation::Near { to: Some(to), anchor, .. }, negated: false, .. } if to.amount() <= 0 && !reach.is_sure(*anchor))
        })?;
        let between = Span { start: trace.parts[0].end, end: trace.parts[1].start, ..at };
        let [early, late] = [0, 1].map(|part| self.written(trace.parts[part]));
        let window = self.written(between).replace("before", "after");
        Some(("take the event that confirms it", at, format!("{late} {window} {early}")))
    }

    /// The date or the events at `span`, so many days later.
    pub(super) fn delayed(&self, span: Span, days: i64) -> String {
        let text = self.written(span);
        let trace = self.compiler.traces.get(&span);
        if let Some(Trace { form: Form::Operator, parts, .. }) = trace
            && let [unmoved, _] = parts[..]
            && let Some(node) = self.compiler.node_at(span)
            && let Op::Call { function: Function::Shift(step), .. }
            | Op::Move { to: Destination::By(step), .. } = self.op(node)
            && step.day_range().0 == -days
        {
            return self.written(unmoved);
        }
        let binds_loosely = text.starts_with("if ")
            || text.contains(" or ") && trace.is_some_and(|trace| trace.form == Form::Operator)
            || trace.is_some_and(|trace| trace.form == Form::Narrowed);
        let step = plural(days.unsigned_abs(), "day").replace(',', "");
        if binds_loosely { format!("({text}) + {step}") } else { format!("{text} + {step}") }
    }

    pub(super) fn index_before_parent(&self, span: Span, parent: &Cohort) -> Diagnostic {
        let name = &parent.naming.name;
        let mut error = Diagnostic::error(format!("immortal time: this index can come before that of `{name}`"))
            .label(span, "follow-up would start before the person is in that cohort")
            .note("Everyone here must go on to enter the parent cohort. The time until then counts as follow-up, though death could not have ended it.");
        let first = self.compiler.traces.get(&span).filter(|trace| {
            trace.form == Form::Enclosing && self.written(span).starts_with("first")
        });
        error = match first.and_then(|trace| trace.parts.first()).filter(|events| !self.is_placed_already(**events)) {
            Some(events) => error.edit("keep to days from the parent's index on", *events, match self.written(*events) {
 text if text.contains(' ') => format!("({text}) on or after index"),
 name => format!("{name} on or after index"),
}),
            None => error.help("keep to days from the parent's index on, as in `index + 30 days` or `first(A on or after index)`"),
        };
        self.close(
            parent
                .index_span
                .into_iter()
                .fold(error, |error, span| error.label(span, "the parent's index")),
        )
    }

    /// `nth(A, 2)` in place of `first(A)`, for a criterion `count(A) >= 2`.
    pub(super) fn confirming_index(
        &self,
        suspect: Suspect,
        reach: &Reach,
    ) -> Option<(Span, String)> {
        let (counted, n) =
            reach.least_count(suspect.node, true).filter(|_| suspect.part == Part::Criterion)?;
        let extraction = &self.compiler.extraction;
        let cohort = extraction
            .lineage(*self.draft.frame.cohorts.first()?)
            .find(|cohort| cohort.index.is_some())?;
        let (span, first) =
            (cohort.index_span?, Op::Pick { events: counted, which: Which::Nth(1) });
        let trace =
            self.compiler.traces.get(&span).filter(|trace| trace.form == Form::Enclosing)?;
        (*self.op(cohort.index?.events) == first)
            .then(|| (span, format!("nth({}, {n})", self.written(trace.parts[0]))))
    }
}
