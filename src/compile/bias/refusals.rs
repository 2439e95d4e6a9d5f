//! The refusal of a criterion or a variable that looks ahead, and what all refusals share: the
//! bias in two sentences, and the mended line.

use super::culprits::{Culprit, Form};
use super::{Part, Review, Suspect};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::plural;
use crate::compile::value::Value;
use crate::plan::reach::{Reach, UNBOUNDED};
use crate::plan::*;

impl Review<'_, '_> {
    pub(super) fn written(&self, span: Span) -> String {
        self.compiler.written(span)
    }

    pub(super) fn op(&self, id: NodeId) -> &Op {
        &self.compiler.node(self.compiler.extraction.graph.core(id)).op
    }

    /// Every refusal ends with where the outcome is named, and with the way round it.
    pub(super) fn close(&self, error: Diagnostic) -> Diagnostic {
        let error = match error.span() == Some(self.outcome_span) {
            true => error,
            false => error.label(self.outcome_span, "the outcome of this analysis"),
        };
        error.help("to rerun a published design as it was, add `allow_look_ahead: \"the reason\"` to the analysis")
    }

    fn how_far(&self, day: i64, node: NodeId) -> String {
        match (day, self.compiler.node(node).grain.now) {
            (_, true) => "this sees past `now`".to_owned(),
            (UNBOUNDED, _) => "this sees any time after index".to_owned(),
            _ => format!("this sees up to {} after index", plural(day.unsigned_abs(), "day")),
        }
    }

    pub(super) fn looks_ahead(
        &self,
        suspect: Suspect,
        day: i64,
        deadline: i64,
        reach: &Reach,
    ) -> Diagnostic {
        let unbridged = reach.without_bridged_gaps();
        let day_without_gaps = match suspect.part {
            Part::Criterion => unbridged.whether(suspect.node, true),
            _ => unbridged.of(suspect.node),
        };
        if day_without_gaps <= deadline
            && let Some(error) = self.bridged_gap(suspect.span, self.how_far(day, suspect.node))
        {
            return self.close(error);
        }
        let (title, explanation) = match suspect.part {
            _ if self.is_of_risk_sets => (
                "looking ahead: this variable sees past the day of the risk set",
                "In a risk set, `index` is the day of the case's event. What is recorded after it may be an effect of that event, and cannot be its cause.",
            ),
            Part::Criterion => (
                "immortal time: this criterion sees into the time at risk",
                "Who is in the cohort then depends on who lived and stayed long enough to be recorded. That time counts as follow-up, though the outcome could not have ended it.",
            ),
            Part::Exposure => (
                "immortal time: this exposure sees into the time at risk",
                "To be exposed later, a person must first live that long. Counting the wait as exposed time makes any exposure look protective.",
            ),
            Part::Covariate => (
                "adjusting for the future: this variable sees into the time at risk",
                "What happens during follow-up may be an effect of the exposure, or of the outcome itself. Adjusting for it can hide a true effect or create a false one.",
            ),
            Part::Sampling => (
                "adjusting for the future: this variable of the matching or weighting sees into the time at risk",
                "What happens during follow-up may be an effect of the exposure, or of the outcome itself. Balancing the groups on it can hide a true effect or create a false one.",
            ),
        };
        let culprit = self.compiler.culprit(suspect.span, deadline, reach);
        let span = culprit.as_ref().map_or(suspect.span, |culprit| culprit.span);
        let mut error = Diagnostic::error(title).label(span, self.how_far(day, suspect.node));
        if !(suspect.span.source == span.source && suspect.span.range().contains(&span.start)) {
            error = error.label(suspect.span, "used here");
        }
        error = error.note(explanation);
        if !suspect.has_index {
            return self.close(error.help("this cohort has no index; move the criterion to the one that has, and add `before index`"));
        }
        if let Some((at, index)) = self.confirming_index(suspect, reach) {
            return self.close(error.edit(
                "start at the record that completes the count",
                at,
                index,
            ));
        }
        let is_timed = self.compiler.node(suspect.node).grain.now;
        error = match culprit.as_ref().and_then(|culprit| {
            self.mended(culprit, deadline, reach, if is_timed { "now" } else { "index" })
        }) {
            Some((at, text)) => error.edit("use only what is known by then", at, text),
            None => error.help(
                "drop it, or use only what is known by then, as in `A before index` or `A covering index`",
            ),
        };
        if let Some(outcome) = self.draft.followed.as_ref().filter(|_| day < UNBOUNDED && !is_timed)
        {
            let name = &outcome.naming.name;
            error = error.help(format!("to keep the window, start the time at risk at a landmark: `outcome {name} {{ event: …  risk: at least {} days after index }}`", day + 1));
        }
        if matches!(suspect.part, Part::Exposure | Part::Covariate)
            && !is_timed
            && !self.is_of_risk_sets
        {
            let events = culprit
                .filter(|culprit| self.is_events(culprit))
                .map(|culprit| self.base_of(&culprit));
            error = self.let_it_vary(error, events.as_deref().unwrap_or("A"));
        }
        self.close(error)
    }

    pub(super) fn let_it_vary(&self, error: Diagnostic, events: &str) -> Diagnostic {
        let method = if self.method.setting("split").is_some() { "" } else { "`cox`, " };
        error.help(format!("to let it change during follow-up, use {method}`split: {events}` and `{events} before now`"))
    }

    pub(super) fn is_events(&self, culprit: &Culprit) -> bool {
        let node = self.compiler.node(culprit.node);
        matches!(node.kind, Type::Events | Type::Event)
            || matches!(node.op, Op::Person(PersonField::Column(_)))
    }

    /// The events without their windows.
    pub(super) fn base_of(&self, culprit: &Culprit) -> String {
        match (culprit.trace.form, culprit.trace.unwindowed) {
            (Form::Operator, _) | (_, None) => format!("({})", self.written(culprit.span)),
            (_, Some(events)) => self.written(events),
        }
    }

    /// Whether a window on index could contradict the events at `span`, or leave them ahead.
    pub(super) fn is_placed_already(&self, span: Span) -> bool {
        let graph = &self.compiler.extraction.graph;
        self.compiler.node_at(span).is_none_or(|events| {
            let is_death = |id: NodeId| graph[id].op == Op::Person(PersonField::Death);
            graph[events].grain.is_per_entry()
                || graph.reachable([events]).into_iter().any(is_death)
        })
    }

    /// `anchor` is `index` or `now`.
    fn mended(
        &self,
        culprit: &Culprit,
        deadline: i64,
        reach: &Reach,
        anchor: &str,
    ) -> Option<(Span, String)> {
        let Culprit { span, trace, node, needs_parentheses } = *culprit;
        let base = if trace.form == Form::Narrowed { trace.parts[0] } else { span };
        let text = match (&self.compiler.node(node).op, trace.parts.as_slice()) {
            (Op::Call { function: Function::Observed, .. }, [_, last]) => {
                return Some((*last, anchor.to_owned()));
            }
            (Op::Call { function: Function::Compare(comparison), arguments }, [left, right])
                if matches!(self.op(arguments[0]), Op::Pick { which: Which::Nth(1), .. })
                    && reach.of(arguments[1]) <= deadline =>
            {
                let window = match comparison {
                    Comparison::Less => "before",
                    Comparison::LessOrEqual => "on or before",
                    Comparison::Equal => "on",
                    _ => return None,
                };
                let picked =
                    self.compiler.traces.get(left).filter(|left| left.form == Form::Enclosing)?;
                format!(
                    "{} {window} {}",
                    self.written(*picked.parts.first()?),
                    self.written(*right)
                )
            }
            _ if trace.unwindowed.is_none() || self.is_placed_already(base) => return None,
            _ if matches!(trace.value, Value::Column { .. } | Value::CodesOf { .. }) => {
                return None;
            }
            // Events that already lie in the past look ahead through something else.
            _ if !self.is_events(culprit) || reach.latest(node) <= deadline => return None,
            _ => format!("{} before {anchor}", self.base_of(culprit)),
        };
        Some((span, if needs_parentheses { format!("({text})") } else { text }))
    }
}
