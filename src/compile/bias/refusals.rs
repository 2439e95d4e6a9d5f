//! The refusal of a criterion or a variable that looks ahead: the bias in two sentences, and the
//! mended line.

use super::design::{BiasReview, DesignInput, DesignPart};
use super::study::LateExpression;
use crate::base::text::plural;
use crate::compile::names::ExprForm;
use crate::compile::prelude::*;
use crate::compile::values::Value;
use crate::plan::reach::{Reach, UNBOUNDED};

impl BiasReview<'_, '_> {
    fn how_far(&self, day: i64, node: NodeId) -> String {
        match (day, self.study.node(node).grain.now) {
            (_, true) => "this sees past `now`".to_owned(),
            (UNBOUNDED, _) => "this sees any time after index".to_owned(),
            _ => format!("this sees up to {} after index", plural(day.unsigned_abs(), "day")),
        }
    }

    pub fn looks_ahead(
        &self,
        input: DesignInput,
        day: i64,
        deadline: i64,
        reach: &Reach,
    ) -> Diagnostic {
        let unbridged = reach.without_bridged_gaps();
        let day_without_gaps = match input.part {
            DesignPart::Criterion => unbridged.whether(input.node, true),
            _ => unbridged.of(input.node),
        };
        if day_without_gaps <= deadline
            && let Some(error) = self.bridged_gap(input.span, self.how_far(day, input.node))
        {
            return self.close(error);
        }
        let (title, explanation) = self.named_bias(input.part);
        let late = self.study.late_expression(input.span, deadline, reach);
        let span = late.as_ref().map_or(input.span, |late| late.span);
        let mut error = Diagnostic::error(title).label(span, self.how_far(day, input.node));
        if !starts_within(span, input.span) {
            error = error.label(input.span, "used here");
        }
        error = error.note(explanation);
        if !input.has_index {
            return self.close(error.help("this cohort has no index; move the criterion to the one that has, and add `before index`"));
        }
        if let Some((at, index)) = self.confirming_index(input, reach) {
            let advice = "start at the record that completes the count";
            return self.close(error.edit(advice, at, index));
        }
        let is_timed = self.study.node(input.node).grain.now;
        error = match late.as_ref().and_then(|late| {
            self.mended(late, deadline, reach, input)
        }) {
            Some((at, text)) => error.edit("use only what is known by then", at, text),
            None => error.help(
                "drop it, or use only what is known by then, as in `A before index` or `A covering index`",
            ),
        };
        if let Some(outcome) = self
            .design
            .followed
            .filter(|_| day < UNBOUNDED && !is_timed && self.design.treatment.is_none())
        {
            let name = &outcome.naming.name;
            error = error.help(format!("to keep the window, start the time at risk at a landmark: `outcome {name} {{ event: …  risk: at least {} days after index }}`", day + 1));
        }
        if matches!(input.part, DesignPart::Exposure | DesignPart::Covariate)
            && !is_timed
            && !self.is_of_risk_sets
            && self
                .design
                .outcome
                .is_none_or(|(node, _)| self.study.node(node).kind != Type::Number)
        {
            let events = late
                .filter(|late| self.study.is_events(late))
                .map(|late| self.study.base_of(&late));
            let events = events.as_deref().unwrap_or("A");
            error = self.let_it_vary(error, events);
            if input.part == DesignPart::Exposure && self.design.treatment.is_none() {
                let grace = if day < UNBOUNDED { day.unsigned_abs() } else { 30 };
                let grace = plural(grace, "day");
                error = error.help(format!("to compare starting within a grace period with never starting, use `trial` with `treatment: {events}` and `grace: {grace}`"));
            }
        }
        self.close(error)
    }

    /// The title of a refusal, and what the bias would do.
    fn named_bias(&self, part: DesignPart) -> (&'static str, &'static str) {
        match part {
            _ if self.is_of_risk_sets => (
                "looking ahead: this variable sees past the day of the risk set",
                "In a risk set, `index` is the day of the case's event. What is recorded after it may be an effect of that event, and cannot be its cause.",
            ),
            DesignPart::Criterion => (
                "immortal time: this criterion sees into the time at risk",
                "Who is in the cohort then depends on who lived and stayed long enough to be recorded. That time counts as follow-up, though the outcome could not have ended it.",
            ),
            DesignPart::Exposure => (
                "immortal time: this exposure sees into the time at risk",
                "To be exposed later, a person must first live that long. Counting the wait as exposed time makes any exposure look protective.",
            ),
            DesignPart::Covariate => (
                "adjusting for the future: this variable sees into the time at risk",
                "What happens during follow-up may be an effect of the exposure, or of the outcome itself. Adjusting for it can hide a true effect or create a false one.",
            ),
            DesignPart::TimeOrigin => (
                "looking ahead: the date from which time runs sees into the time at risk",
                "Who has that date, and with whom a person is compared, would then depend on who lived and stayed long enough for it to be recorded.",
            ),
            DesignPart::Sampling => (
                "adjusting for the future: this variable of the matching or weighting sees into the time at risk",
                "What happens during follow-up may be an effect of the exposure, or of the outcome itself. Balancing the groups on it can hide a true effect or create a false one.",
            ),
        }
    }

    pub fn let_it_vary(&self, error: Diagnostic, events: &str) -> Diagnostic {
        if self.design.treatment.is_some() {
            return error
                .help(format!("to let it change during follow-up, use `{events} before now`"));
        }
        let method = if self.design.method.setting("split").is_some() { "" } else { "`cox`, " };
        error.help(format!("to let it change during follow-up, use {method}`split: {events}` and `{events} before now`"))
    }

    fn mended(
        &self,
        late: &LateExpression,
        deadline: i64,
        reach: &Reach,
        input: DesignInput,
    ) -> Option<(Span, String)> {
        let anchor = if self.study.node(input.node).grain.now { "now" } else { "index" };
        // Time often runs from the index day itself, and those for whom it does must not drop out.
        let before = if input.part == DesignPart::TimeOrigin { "on or before" } else { "before" };
        let LateExpression { span, trace, node, needs_parentheses } = *late;
        let base = if trace.form == ExprForm::Narrowed { trace.parts[0] } else { span };
        let text = match (&self.study.node(node).op, trace.parts.as_slice()) {
            (Op::Call { function: Function::Observed, .. }, [_, last]) => {
                return Some((*last, anchor.to_owned()));
            }
            (Op::Call { function: Function::Compare(comparison), arguments }, [left, right])
                if matches!(
                    self.study.op(arguments[0]),
                    Op::Pick { which: EventPosition::Nth(1), .. }
                ) && reach.of(arguments[1]) <= deadline =>
            {
                let window = match comparison {
                    Comparison::Less => "before",
                    Comparison::LessOrEqual => "on or before",
                    Comparison::Equal => "on",
                    _ => return None,
                };
                let traces = self.study.traces;
                let events = self.study.written(traces.picked_events(traces.get(left)?)?);
                format!("{events} {window} {}", self.study.written(*right))
            }
            _ if trace.unwindowed.is_none() || self.study.is_placed_already(base) => return None,
            _ if matches!(trace.value, Value::Column { .. } | Value::CodesOf { .. }) => {
                return None;
            }
            // Events that already lie in the past look ahead through something else.
            _ if !self.study.is_events(late) || reach.latest(node) <= deadline => return None,
            _ => format!("{} {before} {anchor}", self.study.base_of(late)),
        };
        Some((span, if needs_parentheses { format!("({text})") } else { text }))
    }
}
