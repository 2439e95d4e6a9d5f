//! What each refusal says: the bias in two sentences, and the mended line.

use super::anchoring::Anchored;
use super::culprits::{Culprit, Form};
use super::{Part, Review, Suspect};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::plural;
use crate::plan::reach::{Reach, UNBOUNDED};
use crate::plan::*;

impl Review<'_, '_> {
    fn written(&self, span: Span) -> String {
        self.compiler.written(span)
    }

    fn op(&self, id: NodeId) -> &Op {
        &self.compiler.node(self.compiler.extraction.graph.core(id)).op
    }

    /// Every refusal ends with where the outcome is named, and with the way round it.
    fn close(&self, error: Diagnostic) -> Diagnostic {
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

    pub(super) fn late_index(
        &self,
        cohort: &Cohort,
        span: Span,
        day: i64,
        reach: &Reach,
    ) -> Diagnostic {
        let when = match day {
            UNBOUNDED => "this depends on what happens later".to_owned(),
            _ => format!("this is known only {} later", plural(day.unsigned_abs(), "day")),
        };
        let error = Diagnostic::error(format!("immortal time: the index of `{}` is known only after follow-up has begun", cohort.naming.name))
            .label(span, when)
            .note("Whether a day is someone's index here depends on their future. Follow-up then holds time in which the outcome could not have happened, or would have moved the index.");
        let compiler = self.compiler;
        let is_late_last = |node: NodeId| {
            matches!(self.op(node), Op::Pick { which: Which::Last, .. })
                && reach.of(node) > self.deadline
        };
        let last = compiler
            .written_as(span, |trace, node| trace.form == Form::Enclosing && is_late_last(node));
        let backward = compiler.written_as(span, |trace, node| {
            trace.form == Form::Narrowed
                && trace.parts.len() == 2
                && matches!(self.op(node), Op::Window { relation: Relation::Near { to: Some(to), .. }, negated: false, .. } if to.amount() < 0)
        });
        let text = self.written(span);
        self.close(match (last, backward, cohort.index.map(|index| index.rule)) {
            (Some((at, trace)), ..) => {
                error.edit("take the first, which is known on its day", at, format!("first({})", self.written(trace.parts[0])))
            }
            (_, Some((at, trace)), _) => {
                let between = Span { start: trace.parts[0].end, end: trace.parts[1].start, ..at };
                let [early, late] = [0, 1].map(|part| self.written(trace.parts[part]));
                let window = self.written(between).replace("before", "after");
                error.edit("start at the event that confirms it", at, format!("{late} {window} {early}"))
            }
            (.., Some(IndexRule::Date)) if day < UNBOUNDED => {
                error.edit("move the index to the day when it is known", span, format!("{text} + {day} days"))
            }
            _ => error.help("give everyone an index that is known on its day, as in `first(A)`; for a cohort drawn from another, that includes the other's index"),
        })
    }

    pub(super) fn looks_ahead(
        &self,
        suspect: Suspect,
        day: i64,
        deadline: i64,
        reach: &Reach,
    ) -> Diagnostic {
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
        let is_timed = self.compiler.node(suspect.node).grain.now;
        error = match culprit.as_ref().and_then(|culprit| {
            self.mended(culprit, deadline, reach, if is_timed { "now" } else { "index" })
        }) {
            Some((at, text)) => error.edit("use only what is known by then", at, text),
            None => error.help(
                "use only what is known by then, as in `A before index` or `A covering index`",
            ),
        };
        if let Some(outcome) = self.draft.followed.as_ref().filter(|_| day < UNBOUNDED && !is_timed)
        {
            let name = &outcome.naming.name;
            error = error.help(format!("or start the time at risk at a landmark: `outcome {name} {{ event: …  risk: at least {} days after index }}`", day + 1));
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

    fn let_it_vary(&self, error: Diagnostic, events: &str) -> Diagnostic {
        let method = if self.method.setting("split").is_some() { "" } else { "`cox`, " };
        error.help(format!("or let it change during follow-up, with {method}`split: {events}` and `{events} before now`"))
    }

    fn is_events(&self, culprit: &Culprit) -> bool {
        let node = self.compiler.node(culprit.node);
        matches!(node.kind, Type::Events | Type::Event)
            || matches!(node.op, Op::Person(PersonField::Column(_)))
    }

    /// The events without their windows.
    fn base_of(&self, culprit: &Culprit) -> String {
        match (culprit.trace.form, culprit.trace.parts.as_slice()) {
            (Form::Narrowed, [base, _, ..]) => self.written(*base),
            (Form::Operator, _) => format!("({})", self.written(culprit.span)),
            _ => self.written(culprit.span),
        }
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
            // Events that already lie in the past look ahead through something else.
            _ if !self.is_events(culprit) || reach.latest(node) <= deadline => return None,
            _ => format!("{} before {anchor}", self.base_of(culprit)),
        };
        Some((span, if needs_parentheses { format!("({text})") } else { text }))
    }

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
            (Form::Narrowed, [base, anchor]) if self.written(*anchor) == "index" => {
                Some(self.written(Span { start: base.end, ..culprit.span }))
                    .filter(|window| window.contains("after") && !window.contains("where"))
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
            trace.form == Form::Narrowed && holds_window(node)
        });
        let span = found.map_or(suspect.span, |(span, _)| span);
        let mut error = Diagnostic::error("this predictor is anchored on the outcome")
            .label(span, "only cases can pass this window");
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
        let events = parts
            .iter()
            .find(|part| Some(*part) != lacking)
            .map_or("A".to_owned(), |part| self.written(*part));
        if self.draft.followed.is_some() {
            error = error.edit(
                "use only what is known at index",
                span,
                format!("{events} before index"),
            );
            return self.close(
                self.let_it_vary(error, &events)
                    .help("or give controls the day of a case, with `risk_sets`"),
            );
        }
        let date = lacking.map_or("first(B)".to_owned(), |at| match graph[window.lacking].kind {
            Type::Events => format!("first({})", self.written(*at)),
            _ => self.written(*at),
        });
        let (advice, anchor) = ("give the others a date too", format!("earliest({date}, exit)"));
        self.close(match lacking {
            Some(at) if parts.first() != lacking => error.edit(advice, *at, anchor),
            _ => error.edit(advice, span, format!("{events} before {anchor}")),
        })
    }
}
