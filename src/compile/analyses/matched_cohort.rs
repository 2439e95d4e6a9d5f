//! An outcome in a sample of risk sets, whose members are then followed from the day of their set.

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// Why the method cannot follow this outcome in the frame's risk sets. `span` is where it is named.
pub fn refusal_in_risk_sets(
    builder: &PlanBuilder,
    method: &Signature,
    frame: &FrameRequest,
    outcome: &FollowUpRequest,
    span: Span,
) -> Option<Diagnostic> {
    let sampler = builder.sampler_of(frame).filter(|_| builder.is_of_risk_sets(frame))?;
    let drawn_on = builder.extraction.frames[sampler.frame].follow_up.as_ref()?;
    let as_cases = "compare cases with their controls: `logistic` with `outcome: case`";
    if drawn_on.written == outcome.written {
        let error = error!(
            span,
            "these risk sets were drawn on the day of this outcome, so it cannot follow"
        );
        let as_cohort =
            "for a matched cohort, draw the sets on the exposure, and name another outcome here";
        return Some(error.help(as_cases).help(as_cohort));
    }
    let role = method.setting(OUTCOME_SETTING).map(|setting| setting.role);
    let uses_time =
        matches!(role, Some(Role::Variable(VariableRole::FollowUp | VariableRole::Counted)));
    (!uses_time).then(|| {
        error!(span, "`{}` cannot follow the members of risk sets", method.name)
            .note(
                "a comparator is censored on becoming exposed, so the method must use time at risk",
            )
            .help("for a matched cohort, use `cox`, `poisson`, `incidence` or `survival`")
            .help(as_cases)
    })
}

/// Adds the column [`EARLIER_OUTCOME`] to the frame of a matched cohort.
pub fn request_earlier_outcome(builder: &mut PlanBuilder, frame: &mut FrameRequest, span: Span) {
    let Some(outcome) = &frame.follow_up else { return };
    if outcome.repeats.is_some() || !builder.is_of_risk_sets(frame) {
        return;
    }
    let index = builder.index();
    let last_day = Step::Days(if outcome.counts_index_day() { -1 } else { 0 });
    let anchor = builder.add(Op::Dated(index), Type::Event);
    let before = Relation::Near { anchor, from: None, to: Some(last_day) };
    let events = builder.window(outcome.written, before, false);
    let latest = builder.add(Op::Pick { events, which: EventPosition::Last }, Type::Event);
    let latest = builder.start_of(latest);
    let node = builder.call(Function::DaysBetween, [latest, index], Type::Number);
    frame.columns.push(ColumnRequest {
        group: EARLIER_OUTCOME,
        naming: Naming::plain(&format!("{}_earlier", outcome.naming.name)),
        span,
        node,
        levels: Levels::default(),
        reference: None,
    });
}
