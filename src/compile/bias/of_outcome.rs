//! The refusals of an outcome in disguise, and of a predictor that is made from the outcome.

use super::anchoring::{Anchored, holding_outcome};
use super::culprits::Form;
use super::records::{can_overlap, records};
use super::{Review, Suspect};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::reach::Reach;
use crate::plan::*;

impl Review<'_, '_> {
    pub(super) fn disguised_outcome(&self, reach: &Reach) -> Diagnostic {
        let (compiler, span) = (self.compiler, self.outcome_span);
        let culprit = compiler
            .culprit(span, 0, reach)
            .filter(|culprit| self.is_events(culprit) || culprit.span == span);
        let error = Diagnostic::error("this outcome is a plain condition, but it sees past index")
            .label(span, "this is follow-up in disguise")
            .note("A condition takes no account of time at risk, so someone who dies or leaves on the first day counts as free of it. An `outcome` knows how long each person was followed.");
        let Some(culprit) =
            culprit.filter(|culprit| !matches!(self.op(culprit.node), Op::Call { .. }))
        else {
            return self.close(error.help("declare it as `outcome NAME { event: A  risk: within 1 year after index }`, and name that here"));
        };
        let window = match (culprit.trace.form, culprit.trace.parts.as_slice()) {
            (Form::Narrowed, [_, anchor]) if self.written(*anchor) == "index" => {
                (culprit.trace.unwindowed)
                    .map(|events| self.written(Span { start: events.end, ..culprit.span }))
                    .filter(|window| window.contains("after"))
            }
            _ => None,
        };
        let risk = window
            .filter(|window| !window.starts_with("on ") && !window.starts_with("not "))
            .map(|window| format!("  risk: {window}"));
        let body = format!("{{ event: {}{} }}", self.base_of(&culprit), risk.unwrap_or_default());
        let name = self.written(span);
        let error = match (
            compiler.names.body_spans(&name).as_slice(),
            compiler.names.declaration_span(&name),
        ) {
            ([only], Some(whole)) if *only == culprit.span => {
                error.edit("declare it as an outcome", whole, format!("outcome {name} {body}"))
            }
            _ => error.help(format!("declare it as `outcome NAME {body}`, and name that here")),
        };
        self.close(error.help(format!(
            "for a cross-sectional question, write `{} on or before index`",
            self.base_of(&culprit)
        )))
    }

    pub(super) fn anchored_on_outcome(&self, suspect: Suspect, window: Anchored) -> Diagnostic {
        let (compiler, graph) = (self.compiler, &self.compiler.extraction.graph);
        let holds_window = |node: NodeId| {
            let narrowed = |id: &NodeId| match graph[*id].op {
                Op::Window { events, .. } | Op::Filter { events, .. } => Some(events),
                _ => None,
            };
            std::iter::successors(Some(node), narrowed).any(|id| id == window.id)
        };
        let found = compiler.written_as(suspect.span, |trace, node| {
            // Parentheses and `codes_of` give the node of what is inside them.
            let is_wrapper =
                trace.parts.first().and_then(|part| compiler.node_at(*part)) == Some(node);
            trace.form != Form::Defined && !is_wrapper && holds_window(node)
        });
        let span = found.map_or(suspect.span, |(span, _)| span);
        let mut error = Diagnostic::error("this predictor is anchored on the outcome")
            .label(span, "only cases have a date for this");
        if span != suspect.span {
            error = error.label(suspect.span, "used here");
        }
        error = error.note("Those without the outcome have no date to anchor on, so the predictor is the same for all of them. It would predict the outcome perfectly even if the two were unrelated.");
        let parts = found.map_or(&[][..], |(_, trace)| &trace.parts);
        let is_lacking = |part: &&Span| {
            compiler
                .node_at(**part)
                .is_some_and(|node| graph.core(node) == graph.core(window.lacking))
        };
        let lacking = parts.iter().find(is_lacking);
        let is_window = matches!(graph[window.id].op, Op::Window { .. });
        let events = parts
            .iter()
            .find(|part| Some(*part) != lacking)
            .map(|part| {
                found
                    .and_then(|(_, trace)| trace.unwindowed)
                    .filter(|_| is_window && Some(part) == parts.first())
                    .unwrap_or(*part)
            })
            .map_or("A".to_owned(), |part| self.written(part));
        if self.draft.followed.is_some() {
            error = if !is_window {
                error.help("use only what is known at index")
            } else {
                error.edit(
                    "use only what is known at index",
                    span,
                    format!("{events} before index"),
                )
            };
            return self.close(
                self.let_it_vary(error, &events)
                    .help("to give controls the day of a case, use `risk_sets`"),
            );
        }
        let date = lacking.map_or("first(B)".to_owned(), |at| match graph[window.lacking].kind {
            Type::Events => format!("first({})", self.written(*at)),
            _ => self.written(*at),
        });
        let (advice, anchor) = ("give the others a date too", format!("earliest({date}, exit)"));
        self.close(match lacking {
            Some(at) if parts.first() != lacking || !is_window => error.edit(advice, *at, anchor),
            _ if !is_window => error.help(format!("{advice}, as in `{anchor}`")),
            _ => error.edit(advice, span, format!("{events} before {anchor}")),
        })
    }

    /// For a variable that reads `day`, on which the outcome may fall.
    pub(super) fn of_event_day(
        &self,
        suspect: Suspect,
        outcome: &FollowUpRequest,
        day: i64,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let graph = &self.compiler.extraction.graph;
        let of_outcome = records(graph, outcome.written);
        // A ranking of all codes may hold the outcome's, where it is plain to see.
        let is_of_outcome = |window: NodeId| match graph[suspect.node].kind {
            Type::Events => records(graph, window).iter().any(|op| of_outcome.contains(op)),
            _ => can_overlap(graph, window, outcome.written),
        };
        let reaches_the_day = |window: NodeId| reach.latest(window) >= day;
        if let Some(window) = holding_outcome(graph, suspect.node, is_of_outcome, reaches_the_day) {
            return Some(self.outcome_as_predictor(suspect, window));
        }
        let is_fatal = of_outcome.contains(&&Op::Person(PersonField::Death));
        (is_fatal && reach.with_ends_a_day_late().of(suspect.node) > day).then(|| {
            let error = Diagnostic::error("this predictor reads ends on the day of the outcome, which is death")
                .label(suspect.span, "this knows whether a record ends on that day")
                .note("Death ends a stay or a treatment, so those who die would all seem to have just stopped.")
                .help(format!("stop on the day before, as in `end_of(A) within 30 days before {}`", self.day_at_hand(suspect)));
            self.close(error)
        })
    }

    fn day_at_hand(&self, suspect: Suspect) -> &'static str {
        if self.compiler.node(suspect.node).grain.now { "now" } else { "index" }
    }

    fn outcome_as_predictor(&self, suspect: Suspect, window: NodeId) -> Diagnostic {
        let found = self
            .compiler
            .written_as(suspect.span, |trace, node| trace.form == Form::Narrowed && node == window);
        let (span, day) = (found.map_or(suspect.span, |(span, _)| span), self.day_at_hand(suspect));
        let error = Diagnostic::error("this predictor holds the outcome itself")
            .label(span, format!("this includes the day `{day}`, on which the event falls"))
            .note("Every case has this record on the day of its event. The predictor would then seem to cause the outcome, though it only repeats it.");
        let events = found
            .and_then(|(_, trace)| trace.unwindowed)
            .map_or("A".to_owned(), |events| self.written(events));
        self.close(error.edit("stop on the day before", span, format!("{events} before {day}")))
    }
}
