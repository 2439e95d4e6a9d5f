//! `negative_controls:` becomes a hidden analysis, which fits each of them as the outcome.

use super::partial::{PartialAnalysis, SettingCompiler};
use crate::compile::bias::{CompiledStudy, ReviewedDesign, can_overlap, review_design};
use crate::compile::cohorts::{refuse_now, with_events, without_events};
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

impl SettingCompiler<'_, '_> {
    /// A signature lists them after the outcome.
    pub fn add_controls(&mut self) -> Option<()> {
        let members = self.members()?;
        let (_, outcome_span) = self.partial.outcome?;
        let Some(outcome) = self.partial.followed.clone() else {
            let error = error!(self.written.name.span, "negative controls need an outcome in time")
                .label(outcome_span, "this has no time at risk for them to share");
            return self.fail(error.help("declare it with `outcome NAME = …`, and name that here"));
        };
        let builder = &mut self.lowerer.builder;
        let members = all(members.into_iter().map(|member| as_events(builder, member, &outcome)))?;
        self.add_items(&members, true)?;
        let controls = self.partial.frame.items.pop()?;
        let builder = &mut self.lowerer.builder;
        let located = controls.sources.iter().zip(&controls.spans);
        all(located.map(|(control, span)| check_control(builder, control, *span, &outcome)))?;
        self.partial.controls = Some(controls);
        Some(())
    }
}

/// Of an `outcome` declaration, only the events are used.
fn as_events(
    builder: &mut PlanBuilder,
    member: ListMember,
    outcome: &FollowUpRequest,
) -> Option<ListMember> {
    let Value::Outcome(declared) = &member.value else { return Some(member) };
    let control = &declared.request;
    let is_plain = control.risk_from == Step::Days(1)
        && control.risk_to.is_none()
        && control.competing.is_none();
    if control.repeats.is_some() || !is_plain && !have_one_time_at_risk(control, outcome) {
        let error = error!(member.span, "this negative control has a time at risk of its own")
            .note("each is followed to its first event, with the `risk:` and `competing:` of the real outcome");
        return builder.fail(error.help("name its events alone"));
    }
    Some(ListMember { value: Value::Node(control.written), ..member })
}

fn have_one_time_at_risk(one: &FollowUpRequest, other: &FollowUpRequest) -> bool {
    (one.risk_from, one.risk_to, one.competing) == (other.risk_from, other.risk_to, other.competing)
}

fn check_control(
    builder: &mut PlanBuilder,
    control: &ItemSource,
    span: Span,
    outcome: &FollowUpRequest,
) -> Option<()> {
    refuse_now(builder, control.events(), span)?;
    // `codes_of` leaves out the outcome's codes by itself.
    let ItemSource::Named { naming, events } = control else { return Some(()) };
    let name = &naming.name;
    let why = "calibration would take any true effect for bias, and remove it";
    if *events == outcome.written {
        let error = error!(span, "the negative control `{name}` is the outcome itself");
        return builder.fail(error.note(why).help("remove it from the negative controls"));
    }
    if can_overlap(builder.graph(), *events, outcome.written) {
        let message = format!("the negative control `{name}` shares records with the outcome");
        let warning = Diagnostic::warning(message).at(span).note(why);
        builder.report(warning.help("take the outcome's codes out of it with `except`"));
    }
    Some(())
}

impl PartialAnalysis {
    /// Each control, with the outcome that it would be.
    pub fn controls_as_outcomes(&self, builder: &mut PlanBuilder) -> Vec<(FollowUpRequest, Span)> {
        let Some((controls, outcome)) = self.controls.as_ref().zip(self.followed.as_ref()) else {
            return Vec::new();
        };
        let located = controls.sources.iter().zip(controls.spans.iter().copied());
        Vec::from_iter(located.map(|(control, span)| {
            (with_events(builder, outcome, Located { node: control.events(), span }), span)
        }))
    }
}

/// The refusals of a design that is sound for its real outcome, but not for some control.
pub fn review_controls(
    study: CompiledStudy,
    design: ReviewedDesign,
    controls: &[(FollowUpRequest, Span)],
) -> Vec<Diagnostic> {
    let found = controls.iter().flat_map(|(control, span)| {
        let outcome = Some((control.event, *span));
        review_design(study, ReviewedDesign { outcome, followed: Some(control), ..design }).0
    });
    let refusals = found.filter(Diagnostic::is_error);
    refusals.map(|error| error.note("a negative control is checked as the outcome is")).collect()
}

/// Gives the name of the hidden analysis. Outcomes of a list share one, where they can.
pub fn add_analysis_of_controls(
    builder: &mut PlanBuilder,
    analysis: &Analysis,
    controls: ItemsRequest,
) -> Option<String> {
    let frame = builder.extraction.frames[analysis.frame].clone();
    let outcome = frame.follow_up.as_ref()?;
    let mut options = analysis.options.clone();
    if outcome.repeats.is_some() {
        // A dispersion is that of repeated events, and a control has only its first.
        options.remove("dispersion");
    }
    let earlier = builder.analyses.iter();
    let earlier = earlier.filter(|other| other.is_of_controls && other.span == analysis.span);
    let earlier = Vec::from_iter(earlier);
    let alike = earlier.iter().find(|other| {
        let FrameRequest { follow_up, items, .. } = &builder.extraction.frames[other.frame];
        follow_up.as_ref().is_some_and(|theirs| have_one_time_at_risk(theirs, outcome))
            && other.options == options
            && items.iter().all(|items| items.without == controls.without)
    });
    if let Some(alike) = alike {
        return Some(alike.naming.name.clone());
    }
    let name = match earlier.len() {
        0 => format!("{} / negative controls", analysis.naming.name),
        count => format!("{} / negative controls {}", analysis.naming.name, count + 1),
    };
    let follow_up = Some(without_events(builder, outcome, Naming::plain(CONTROLS_SETTING)));
    let mut frame = FrameRequest { follow_up, items: vec![controls], ..frame };
    frame.columns.retain(|column| !column.is_internal() || column.group == AGE_GROUPS_SETTING);
    builder.extraction.frames.push(frame);
    builder.analyses.push(Analysis {
        naming: Naming { name: name.clone(), ..analysis.naming.clone() },
        frame: builder.extraction.frames.len() - 1,
        options,
        variants: Vec::new(),
        stale: Vec::new(),
        is_hidden: true,
        is_of_controls: true,
        ..analysis.clone()
    });
    Some(name)
}
