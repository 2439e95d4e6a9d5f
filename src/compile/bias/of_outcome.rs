//! The refusals of an outcome in disguise, and of a predictor that is made from the outcome.

use super::anchoring::{Anchored, holding_outcome};
use super::design::{BiasReview, DesignInput};
use super::records::{can_overlap, records};
use crate::compile::names::{ExprForm, Trace};
use crate::compile::prelude::*;
use crate::plan::reach::Reach;

impl BiasReview<'_, '_> {
    pub fn disguised_outcome(&self, reach: &Reach) -> Diagnostic {
        let span = self.outcome_span;
        let late = self.study.late_expression(span, 0, reach);
        let late = late.filter(|late| self.study.is_events(late) || late.span == span);
        let error = Diagnostic::error("this outcome is a plain condition, but it sees past index")
            .label(span, "this is follow-up in disguise")
            .note("A condition takes no account of time at risk, so someone who dies or leaves on the first day counts as free of it. An `outcome` knows how long each person was followed.");
        let Some(late) = late.filter(|late| !matches!(self.study.op(late.node), Op::Call { .. }))
        else {
            return self.close(error.help("declare it as `outcome NAME { event: A  risk: within 1 year after index }`, and name that here"));
        };
        let window = match (late.trace.form, late.trace.parts.as_slice()) {
            (ExprForm::Narrowed, [_, anchor]) if self.study.written(*anchor) == "index" => {
                (late.trace.unwindowed)
                    .map(|events| self.study.written(Span { start: events.end, ..late.span }))
                    .filter(|window| window.contains("after"))
            }
            _ => None,
        };
        let risk = window
            .filter(|window| !window.starts_with("on ") && !window.starts_with("not "))
            .map(|window| format!("  risk: {window}"));
        let body =
            format!("{{ event: {}{} }}", self.study.base_of(&late), risk.unwrap_or_default());
        let name = self.study.written(span);
        let names = self.study.names;
        let error = match (names.body_spans(&name).as_slice(), names.declaration_span(&name)) {
            ([only], Some(whole)) if *only == late.span => {
                error.edit("declare it as an outcome", whole, format!("outcome {name} {body}"))
            }
            _ => error.help(format!("declare it as `outcome NAME {body}`, and name that here")),
        };
        self.close(error.help(format!(
            "for a cross-sectional question, write `{} on or before index`",
            self.study.base_of(&late)
        )))
    }

    pub fn anchored_on_outcome(&self, input: DesignInput, window: Anchored) -> Diagnostic {
        let graph = self.study.graph();
        let found = self.study.written_as(input.span, |trace, node| {
            // Parentheses and `codes_of` give the node of what is inside them.
            let is_wrapper =
                trace.parts.first().and_then(|part| self.study.node_at(*part)) == Some(node);
            let mut narrowed =
                std::iter::successors(Some(node), |id| graph[*id].op.narrowed_events());
            trace.form != ExprForm::Defined && !is_wrapper && narrowed.any(|id| id == window.id)
        });
        let span = found.map_or(input.span, |(span, _)| span);
        let mut error = Diagnostic::error("this predictor is anchored on the outcome")
            .label(span, "only cases have a date for this");
        if span != input.span {
            error = error.label(input.span, "used here");
        }
        error = error.note("Those without the outcome have no date to anchor on, so the predictor is the same for all of them. It would predict the outcome perfectly even if the two were unrelated.");
        self.close(self.with_other_anchor(error, span, found.map(|(_, trace)| trace), window))
    }

    /// Offers a date that those without the outcome have too. `trace` is that of the window at `span`.
    fn with_other_anchor(
        &self,
        mut error: Diagnostic,
        span: Span,
        trace: Option<&Trace>,
        window: Anchored,
    ) -> Diagnostic {
        let graph = self.study.graph();
        let parts = trace.map_or(&[][..], |trace| &trace.parts);
        let lacking = parts.iter().find(|part| {
            self.study.node_at(**part).map(|node| graph.core(node))
                == Some(graph.core(window.lacking))
        });
        let is_window = matches!(graph[window.id].op, Op::Window { .. });
        let events = match parts.iter().find(|part| Some(*part) != lacking) {
            Some(part) if is_window && *part == parts[0] => {
                self.study.written(trace.and_then(|trace| trace.unwindowed).unwrap_or(*part))
            }
            Some(part) => self.study.written(*part),
            None => "A".to_owned(),
        };
        if self.design.followed.is_some() {
            let advice = "use only what is known at index";
            error = match is_window {
                true => error.edit(advice, span, format!("{events} before index")),
                false => error.help(advice),
            };
            return self
                .let_it_vary(error, &events)
                .help("to give controls the day of a case, use `risk_sets`");
        }
        let date = lacking.map_or("first(B)".to_owned(), |at| match graph[window.lacking].kind {
            Type::Events => format!("first({})", self.study.written(*at)),
            _ => self.study.written(*at),
        });
        let advice = "give the others a date too";
        let anchor = format!("earliest({date}, exit)");
        match lacking {
            Some(at) if parts.first() != lacking || !is_window => error.edit(advice, *at, anchor),
            _ if !is_window => error.help(format!("{advice}, as in `{anchor}`")),
            _ => error.edit(advice, span, format!("{events} before {anchor}")),
        }
    }

    /// For a variable that reads `day`, on which the outcome may fall.
    pub fn of_event_day(
        &self,
        input: DesignInput,
        outcome: &FollowUpRequest,
        day: i64,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let graph = self.study.graph();
        let of_outcome = records(graph, outcome.written);
        // A ranking of all codes may hold the outcome's, where it is plain to see.
        let holding = holding_outcome(graph, input.node, |window| {
            reach.latest(window) >= day
                && match graph[input.node].kind {
                    Type::Events => records(graph, window).iter().any(|op| of_outcome.contains(op)),
                    _ => can_overlap(graph, window, outcome.written),
                }
        });
        if let Some(window) = holding {
            return Some(self.outcome_as_predictor(input, window));
        }
        let is_fatal = of_outcome.contains(&&Op::Person(PersonField::Death));
        (is_fatal && reach.with_ends_a_day_late().of(input.node) > day).then(|| {
            let error = Diagnostic::error("this predictor reads ends on the day of the outcome, which is death")
                .label(input.span, "this knows whether a record ends on that day")
                .note("Death ends a stay or a treatment, so those who die would all seem to have just stopped.")
                .help(format!("stop on the day before, as in `end_of(A) within 30 days before {}`", self.day_at_hand(input)));
            self.close(error)
        })
    }

    fn day_at_hand(&self, input: DesignInput) -> &'static str {
        if self.study.node(input.node).grain.now { "now" } else { "index" }
    }

    fn outcome_as_predictor(&self, input: DesignInput, window: NodeId) -> Diagnostic {
        let graph = self.study.graph();
        // A score has the window that was written once for each of its lists.
        let is_alike = |node: NodeId| match (&graph[node].op, &graph[window].op) {
            (Op::Window { relation: one, .. }, Op::Window { relation: other, .. }) => {
                one == other && can_overlap(graph, node, window)
            }
            _ => false,
        };
        let narrowed = |is_wanted: &dyn Fn(NodeId) -> bool| {
            self.study.written_as(input.span, |trace, node| {
                trace.form == ExprForm::Narrowed && is_wanted(node)
            })
        };
        let found = narrowed(&|node| node == window).or_else(|| narrowed(&is_alike));
        let span = found.map_or(input.span, |(span, _)| span);
        let day = self.day_at_hand(input);
        let error = Diagnostic::error("this predictor holds the outcome itself")
            .label(span, format!("this includes the day `{day}`, on which the event falls"))
            .note("Every case has this record on the day of its event. The predictor would then seem to cause the outcome, though it only repeats it.");
        let advice = "stop on the day before";
        self.close(match found.and_then(|(_, trace)| trace.unwindowed) {
            Some(events) => {
                error.edit(advice, span, format!("{} before {day}", self.study.written(events)))
            }
            None => error.help(format!("{advice}, as in `A before {day}`")),
        })
    }
}
