//! The frame of `sccs`: observation goes on after an event, and is cut wherever a variable changes.

use std::collections::BTreeMap;

use super::variation::check_variation;
use crate::compile::analyses::partial::PartialAnalysis;
use crate::compile::analyses::splits::changing_events;
use crate::compile::bias::records;
use crate::compile::graph::{PlanBuilder, built_in};
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;

pub fn complete_case_series(
    builder: &mut PlanBuilder,
    partial: &mut PartialAnalysis,
    given: &GivenSettings,
) -> Option<()> {
    let (_, span) = partial.outcome?;
    check_outcome(builder, partial.followed.as_ref()?, span)?;
    check_variation(builder, partial, "now", |grain| grain.now)?;
    add_splits(builder, &mut partial.frame)?;
    let outcome = partial.frame.follow_up.as_mut()?;
    if outcome.repeats.is_some() {
        partial.options.insert(COUNTS_ALL_EVENTS, OptionValue::Choice("true"));
    } else {
        let first = builder.add(Op::Dated(outcome.event), Type::Event);
        outcome.repeats = Some(RepeatedEvents { events: first, pause: None });
    }
    match given.get(AGE_GROUPS_SETTING) {
        Some(setting) => add_age(builder, &mut partial.frame, setting.name.span),
        None => Some(()),
    }
}

fn check_outcome(builder: &mut PlanBuilder, outcome: &FollowUpRequest, span: Span) -> Option<()> {
    let why = "A case series compares the days on which a person had the event with all other days on which they could have had it. After a death there are none, so every event falls on the last day observed, and any exposure seems to cause it.";
    let sources = records(builder.graph(), outcome.written);
    let deaths = sources.iter().filter(|op| ***op == Op::Person(PersonField::Death)).count();
    if deaths > 0 && deaths == sources.len() {
        let error = error!(span, "a case series cannot study an outcome that is always fatal");
        let help = "use `case_crossover`, which reads only the days before the event, or compare people with `cox`";
        return builder.fail(error.note(why).help(help));
    }
    if deaths > 0 {
        let warning = Diagnostic::warning("this outcome includes death").at(span).note(why);
        builder.report(warning.help("leave death out of it, unless few of its events are deaths"));
    }
    if outcome.repeats.is_some_and(|repeats| repeats.pause.is_some()) {
        let error = error!(span, "a case series cannot use an outcome with `pause:`")
            .note("the days observed would then depend on the events, which the design rules out")
            .help("to count close records once, write `event: episodes(A, grace: 30 days)`");
        return builder.fail(error);
    }
    Some(())
}

/// Stands in for `split:`. The events that an exposure's windows are placed on also become items.
fn add_splits(builder: &mut PlanBuilder, frame: &mut FrameRequest) -> Option<()> {
    let mut splits = BTreeMap::new();
    let mut starts = BTreeMap::new();
    for column in &frame.columns {
        let (changing, is_complete) = changing_events(builder, column);
        if !is_complete {
            let subject = builder.quoted(column.span);
            let error = error!(column.span, "{subject} can change on any day")
                .note("a case series needs periods in which each variable stays the same")
                .help("write it with windows on `now`, such as `A 1 to 28 days before now`, or with `year(now)`, `month(now)` or `age_at(now)`");
            return builder.fail(error);
        }
        for events in changing {
            splits.entry(events).or_insert(column.span);
            let is_calendar = matches!(builder.node(events).op, Op::Calendar(_));
            if column.group == "exposure" && !is_calendar {
                starts.entry(events).or_insert(column.span);
            }
        }
    }
    (frame.splits, frame.split_spans) = splits.into_iter().unzip();
    let words = Words::new(&builder.extraction);
    let sources = starts.keys().enumerate().map(|(position, events)| {
        let label = words.of_events(*events, "a");
        let naming = Naming { label, ..Naming::plain(&format!("start_{}", position + 1)) };
        ItemSource::Named { naming, events: *events }
    });
    frame.items.extend((!starts.is_empty()).then(|| ItemsRequest {
        group: EXPOSURE_STARTS,
        sources: sources.collect(),
        spans: starts.values().copied().collect(),
        spans_systems: false,
        without: Vec::new(),
        has_ends: false,
        as_terms: None,
    }));
    Some(())
}

fn add_age(builder: &mut PlanBuilder, frame: &mut FrameRequest, span: Span) -> Option<()> {
    let dates = [built_in(builder, "birth", span)?, builder.index()];
    frame.columns.push(ColumnRequest {
        group: AGE_GROUPS_SETTING,
        naming: Naming::plain("days_of_age"),
        span,
        node: builder.call(Function::DaysBetween, dates, Type::Number),
        levels: Levels::default(),
        reference: None,
    });
    Some(())
}
