//! Groups by year, quarter or month. The method forms them itself, so that the frame needs no
//! row for each person in each period.

use std::collections::BTreeMap;

use crate::base::period::CalendarPeriod;
use crate::compile::analyses::partial::PartialAnalysis;
use crate::compile::graph::{PlanBuilder, is_stale, period_of, starts_each};
use crate::compile::prelude::*;

/// For a group such as `year(now)` or `month(index)`: its unit, and whether it is of `now`.
pub(super) fn calendar_unit(
    builder: &PlanBuilder,
    variable: NodeId,
) -> Option<(CalendarPeriod, bool)> {
    let Op::Call { function: Function::NumberAsCategory, arguments } = &builder.node(variable).op
    else {
        return None;
    };
    let Op::Call { function, arguments } = &builder.node(arguments[0]).op else { return None };
    let unit = period_of(function)?;
    match builder.node(arguments[0]).op {
        Op::Entry(EntryField::Now) => Some((unit, true)),
        Op::Entry(EntryField::Index) => Some((unit, false)),
        _ => None,
    }
}

/// Makes the option of `period:`, from that setting or from `by:`. If the groups follow one
/// another in time, the setting counts as given.
pub fn group_by_calendar(
    builder: &mut PlanBuilder,
    method: &Signature,
    partial: &mut PartialAnalysis,
    setting_spans: &mut BTreeMap<&'static str, Span>,
) -> Option<()> {
    let Some(setting) = method.setting(PERIOD_SETTING) else { return Some(()) };
    if let Role::Option(OptionType::Choice { words, has_default: true }) = setting.role {
        partial.options.entry(PERIOD_SETTING).or_insert(OptionValue::Choice(words[0]));
        let span = setting_spans["cohort"];
        setting_spans.entry(PERIOD_SETTING).or_insert(span);
    }
    let found = match setting_spans.get(PERIOD_SETTING).copied() {
        Some(span) => Some((from_setting(builder, method, partial, span)?, span)),
        None => {
            from_groups(builder, partial, true).or_else(|| from_groups(builder, partial, false))
        }
    };
    let Some((groups, span)) = found else { return Some(()) };
    setting_spans.extend(groups.has_years().then_some((PERIOD_SETTING, span)));
    partial.options.insert(PERIOD_SETTING, OptionValue::Calendar(groups));
    drop_needless_splits(builder, &mut partial.frame);
    Some(())
}

fn from_setting(
    builder: &mut PlanBuilder,
    method: &Signature,
    partial: &PartialAnalysis,
    span: Span,
) -> Option<CalendarGroups> {
    let cuts_follow_up = method.cuts_follow_up();
    let mut cohorts = partial.frame.cohorts.iter().map(|id| &builder.extraction.cohorts[id.0]);
    if let Some(cohort) = cohorts.find(|cohort| !cohort.is_indexed) {
        let name = &cohort.naming.name;
        let error = error!(span, "`period:` needs an index date, and the cohort `{name}` has none");
        return builder.fail(error.help(match cuts_follow_up {
            true => "give the cohort an `index:`, such as the day before the first period",
            false => "for prevalence on 1 January, write `index: each(new_year from 2010-01-01 to 2020-01-01)`",
        }));
    }
    let repeated = partial.columns_of("by").find(|column| {
        calendar_unit(builder, column.node).is_some_and(|(_, is_now)| is_now == cuts_follow_up)
    });
    if let Some(column) = repeated {
        let error = error!(column.span, "`period:` already groups by the calendar");
        return builder.fail(error.label(span, "it is here").help("keep one of them"));
    }
    let chosen = partial.options.get(PERIOD_SETTING);
    let mut periods = CalendarPeriod::ALL.into_iter();
    let period = periods.find(|period| chosen == Some(&OptionValue::Choice(period.name())))?;
    let label = format!("calendar {}", period.name());
    let parts = vec![CalendarPart { position: 0, unit: None, label, reference: None }];
    Some(CalendarGroups { period, cuts_follow_up, parts })
}

/// Takes the parts of `now`, or else those of `index`, out of `by:`.
fn from_groups(
    builder: &PlanBuilder,
    partial: &mut PartialAnalysis,
    of_now: bool,
) -> Option<(CalendarGroups, Span)> {
    let is_part = |column: &ColumnRequest| {
        let unit = calendar_unit(builder, column.node);
        column.group == "by" && unit.is_some_and(|(_, is_now)| is_now == of_now)
    };
    let columns = partial.columns_of("by").enumerate().filter(|(_, column)| is_part(column));
    let parts = Vec::from_iter(columns.map(|(position, column)| CalendarPart {
        position,
        unit: calendar_unit(builder, column.node).map(|(unit, _)| unit),
        label: format!("“{}”", column.naming.label),
        reference: column.reference.clone(),
    }));
    let period = parts.iter().filter_map(|part| part.unit).min_by_key(|unit| unit.months())?;
    let frame = &mut partial.frame;
    let span = frame.columns.iter().find(|column| is_part(column))?.span;
    if !of_now {
        // An export still has these columns.
        let columns = frame.columns.iter_mut().filter(|column| is_part(column));
        columns.for_each(|column| column.group = PERIOD_SETTING);
    } else if frame.splits.iter().any(|events| starts_each(&builder.node(*events).op, period)) {
        frame.columns.retain(|column| !is_part(column));
    } else {
        return None;
    }
    Some((CalendarGroups { period, cuts_follow_up: of_now, parts }, span))
}

/// Drops the calendars from `split:` unless a variable needs them, and the rest unless one reads `now`.
fn drop_needless_splits(builder: &PlanBuilder, frame: &mut FrameRequest) {
    let timed = frame.columns.iter().map(|column| column.node);
    let timed = Vec::from_iter(timed.filter(|node| builder.node(*node).grain.now));
    let splits = frame.splits.iter().copied().zip(frame.split_spans.iter().copied());
    let (splits, split_spans) = splits
        .filter(|(events, _)| {
            !timed.is_empty() && !starts_each(&builder.node(*events).op, CalendarPeriod::Year)
        })
        .unzip();
    let fewer = FrameRequest { splits, split_spans, ..FrameRequest::default() };
    if timed.iter().all(|node| !fewer.splits.is_empty() && !is_stale(builder, *node, &fewer)) {
        frame.splits = fewer.splits;
        frame.split_spans = fewer.split_spans;
    }
}
