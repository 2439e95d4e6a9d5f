//! An outcome in a sample of risk sets, whose members are then followed from the day of their set.

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

const AS_CASES: &str = "compare cases with their controls: `logistic` with `outcome: case`";

/// Why the method cannot follow this outcome in the frame's risk sets. `span` is where it is named.
pub fn refusal_in_risk_sets(
    builder: &PlanBuilder,
    method: &Signature,
    frame: &FrameRequest,
    outcome: &FollowUpRequest,
    span: Span,
) -> Option<Diagnostic> {
    if drawn_on(builder, frame)? == outcome.written {
        let error = error!(
            span,
            "these risk sets were drawn on the day of this outcome, so it cannot follow"
        );
        let as_cohort =
            "for a matched cohort, draw the sets on the exposure, and name another outcome here";
        return Some(error.help(AS_CASES).help(as_cohort));
    }
    let role = method.setting(OUTCOME_SETTING).map(|setting| setting.role);
    let uses_time =
        matches!(role, Some(Role::Variable(VariableRole::FollowUp | VariableRole::Counted)));
    (!uses_time).then(|| without_time_at_risk(method, span))
}

/// The same for an outcome that stands as a variable, and so as a yes or no.
pub fn refusal_of_variable(
    builder: &PlanBuilder,
    method: &Signature,
    frame: &FrameRequest,
    outcome: &FollowUpRequest,
    span: Span,
) -> Option<Diagnostic> {
    (drawn_on(builder, frame)? != outcome.written).then(|| without_time_at_risk(method, span))
}

/// The events that the frame's risk sets were drawn on, if it has any.
fn drawn_on(builder: &PlanBuilder, frame: &FrameRequest) -> Option<NodeId> {
    let sampler = builder.sampler_of(frame).filter(|_| builder.is_of_risk_sets(frame))?;
    Some(builder.extraction.frames[sampler.frame].follow_up.as_ref()?.written)
}

pub fn without_time_at_risk(method: &Signature, span: Span) -> Diagnostic {
    error!(span, "`{}` cannot follow the members of risk sets to a yes or no", method.name)
        .note("a comparator is censored on becoming exposed, so the method must use time at risk")
        .help("for a matched cohort, use `cox`, `incidence`, `survival`, or `poisson` of a rate")
        .help(AS_CASES)
}

/// Adds what a frame needs to draw risk sets, or to follow their members.
pub fn request_internal_column(
    builder: &mut PlanBuilder,
    method: &Signature,
    frame: &mut FrameRequest,
    span: Span,
) {
    let Some(outcome) = &frame.follow_up else { return };
    let can_end_sooner = outcome.competing.is_some() || outcome.risk_to.is_some();
    let (group, suffix, node) = if method.draws == Some(Sampling::RiskSets) && can_end_sooner {
        (DAYS_TO_EVENT, "day", builder.days_from_index(outcome.event))
    } else if builder.is_of_risk_sets(frame) && outcome.repeats.is_none() {
        (EARLIER_OUTCOME, "earlier", days_since_event(builder, outcome))
    } else {
        return;
    };
    let naming = Naming::plain(&format!("{}_{suffix}", outcome.naming.name));
    let levels = Levels::default();
    frame.columns.push(ColumnRequest { group, naming, span, node, levels, reference: None });
}

fn days_since_event(builder: &mut PlanBuilder, outcome: &FollowUpRequest) -> NodeId {
    let index = builder.index();
    let last_day = Step::Days(if outcome.counts_index_day() { -1 } else { 0 });
    let anchor = builder.add(Op::Dated(index), Type::Event);
    let before = Relation::Near { anchor, from: None, to: Some(last_day) };
    let events = builder.window(outcome.written, before, false);
    let latest = builder.add(Op::Pick { events, which: EventPosition::Last }, Type::Event);
    let latest = builder.start_of(latest);
    builder.call(Function::DaysBetween, [latest, index], Type::Number)
}
