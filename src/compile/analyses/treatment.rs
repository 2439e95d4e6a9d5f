//! The treatment of a `trial`, and what that method asks of its other settings.

use super::partial::{PartialAnalysis, SettingCompiler};
use super::splits::split_for_variables;
use crate::compile::cohorts::refuse_now;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;

const RESAMPLES: std::ops::RangeInclusive<u64> = 20..=2000;

impl SettingCompiler<'_, '_> {
    /// Adds the days from index to the first treatment on or after it, or −1 without one, and
    /// whether there is an earlier one.
    pub fn add_treatment(&mut self) -> Option<()> {
        let members = self.members()?;
        let [member] = &members[..] else {
            let error = error!(self.written.values_span(), "`{}:` takes one value", self.name);
            return self
                .fail(error.help("join them with `or`, or give each an analysis of its own"));
        };
        let span = member.span;
        let builder = &mut self.lowerer.builder;
        let events = member.value.as_dated_events(builder, span)?;
        refuse_now(builder, events, span)?;
        let index = builder.index();
        let anchor = builder.add(Op::Dated(index), Type::Event);
        let from_index = Relation::Near { anchor, from: Some(Step::ZERO), to: None };
        let later = builder.window(events, from_index, false);
        let first = Op::Pick { events: later, which: EventPosition::Nth(1) };
        let first = builder.add(first, Type::Event);
        let start = builder.start_of(first);
        let days = builder.days_from_index(start);
        let before_index = Relation::Near { anchor, from: None, to: Some(Step::Days(-1)) };
        let earlier = builder.window(events, before_index, false);
        let has_earlier = builder.exists(earlier);
        self.fits(days, span)?;
        self.push_column(member.naming.clone(), days, span, Levels::default());
        self.partial.frame.columns.push(ColumnRequest {
            group: EARLIER_TREATMENT,
            naming: Naming::plain(EARLIER_TREATMENT),
            span,
            node: has_earlier,
            levels: Levels::default(),
            reference: None,
        });
        self.partial.treatment = Some(Located { node: events, span });
        Some(())
    }
}

/// Refuses what a trial cannot use, and asks for its pieces of follow-up.
pub fn complete_trial(
    builder: &mut PlanBuilder,
    partial: &mut PartialAnalysis,
    given: &GivenSettings,
) -> Option<()> {
    if partial.treatment.is_none() {
        return Some(());
    }
    let faults = [
        fault_of_cohort(builder, partial, given),
        fault_of_outcome(partial),
        fault_of_stay_on(builder, partial),
        fault_of_resamples(partial, given),
    ];
    all(faults.into_iter().flatten().map(|fault| builder.fail::<()>(fault)))?;
    partial.frame.follow_up.as_mut()?.has_index_day = true;
    split_for_variables(builder, &mut partial.frame);
    Some(())
}

fn fault_of_cohort(
    builder: &PlanBuilder,
    partial: &PartialAnalysis,
    given: &GivenSettings,
) -> Option<Diagnostic> {
    builder.sampler_of(&partial.frame)?;
    let error = error!(given.get("cohort")?.values_span(), "`trial` cannot run on a sample")
        .note("everyone is in both arms, and its intervals must allow for all the weighting");
    Some(error.help("name the cohort itself, and put the confounders in `adjust:`"))
}

fn fault_of_outcome(partial: &PartialAnalysis) -> Option<Diagnostic> {
    let (_, span) = partial.outcome?;
    (partial.followed.as_ref()?.risk_from.nominal_days() > 1).then(|| {
        error!(span, "a trial follows its outcome from index")
            .note("leaving out early events would keep only those who survive each strategy")
            .help("start `risk:` on day 0 or 1; with `grace:` there is no need for a landmark")
    })
}

fn fault_of_stay_on(builder: &PlanBuilder, partial: &PartialAnalysis) -> Option<Diagnostic> {
    let column = partial.columns_of("stay_on").next()?;
    let node = builder.node(column.node);
    (node.kind != Type::Condition || !node.grain.now).then(|| {
        error!(column.span, "`stay_on:` takes a condition on `now`")
            .note("it says for each day whether someone who has started is still on treatment")
            .help("write it as `episodes(A, grace: 30 days) covering now`")
    })
}

fn fault_of_resamples(partial: &PartialAnalysis, given: &GivenSettings) -> Option<Diagnostic> {
    let OptionValue::Count(count) = partial.options.get("resamples")? else { return None };
    (!RESAMPLES.contains(count)).then(|| {
        let (least, most) = RESAMPLES.into_inner();
        error!(given["resamples"].values_span(), "`resamples:` takes from {least} to {most}")
            .help("with 200, a standard error is right to about 5%")
    })
}
