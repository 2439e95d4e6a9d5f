//! `split:` and `now`: where follow-up is cut, so that each variable is right on every day of a piece.

use std::collections::BTreeSet;

use super::partial::SettingCompiler;

use crate::compile::graph::{PlanBuilder, cuts_for, sources_of};
use crate::compile::prelude::*;
use crate::compile::values::ListMember;

/// The coarsest first.
const CALENDARS: [Calendar; 4] =
    [Calendar::NewYear, Calendar::NewQuarter, Calendar::NewMonth, Calendar::Birthday];

impl SettingCompiler<'_, '_> {
    pub fn add_splits(&mut self) -> Option<()> {
        let members = self.members()?;
        self.partial.frame.splits =
            all(members.iter().map(|ListMember { value, span, .. }| {
                let builder = &mut self.lowerer.builder;
                let events = value.as_dated_events(builder, *span)?;
                if builder.node(events).grain.now {
                    let error =
                        error!(*span, "`split:` cannot depend on `now`, which follows from it");
                    return builder
                        .fail(error.help("name the events alone, and use `now` in a variable"));
                }
                self.fits(events, *span)
            }))?;
        self.partial.frame.split_spans = members.iter().map(|member| member.span).collect();
        Some(())
    }
}

/// For a method that needs no `split:`: adds the events at which its variables on `now` change.
pub fn split_for_variables(builder: &mut PlanBuilder, frame: &mut FrameRequest) {
    let index = builder.index();
    for column in &frame.columns {
        if !builder.node(column.node).grain.now {
            continue;
        }
        let (changing, _) = changing_events(builder, column);
        // The index cuts nothing, but a frame has pieces only if it has a split.
        for events in changing.into_iter().chain([as_events(builder, index)]) {
            if !frame.splits.contains(&events) {
                frame.splits.push(events);
                frame.split_spans.push(column.span);
            }
        }
    }
}

/// The events and calendars from which the days follow on which a variable can change, and whether
/// it changes on no others.
pub fn changing_events(builder: &mut PlanBuilder, column: &ColumnRequest) -> (Vec<NodeId>, bool) {
    let sources = sources_of(builder, vec![column.node]);
    let mut found = Vec::new();
    let mut is_complete = true;
    for id in builder.graph().reachable([column.node]) {
        if let Some(cuts) = cuts_for(builder, id, &sources) {
            found.extend(cuts.into_iter().map(|(events, _)| as_events(builder, events)));
        } else if let Some(calendar) = calendar_of(builder, id) {
            found.push(builder.add(Op::Calendar(calendar), Type::Events));
        } else {
            is_complete = false;
        }
    }
    // A calendar that the variable names may be all that tells when it changes.
    let named = CALENDARS.map(Op::Calendar).into_iter().filter(|op| sources.contains(op));
    found.extend(named.map(|op| builder.add(op, Type::Events)));
    (found, is_complete)
}

fn as_events(builder: &mut PlanBuilder, node: NodeId) -> NodeId {
    let is_date = builder.node(node).kind == Type::Date;
    if is_date { builder.add(Op::Dated(node), Type::Event) } else { node }
}

fn calendar_of(builder: &PlanBuilder, id: NodeId) -> Option<Calendar> {
    CALENDARS.into_iter().find(|calendar| {
        cuts_for(builder, id, &BTreeSet::from([Op::Calendar(*calendar)])).is_some()
    })
}

/// A window on `now` opens and closes some days away from its events. Where those events are
/// among the splits, follow-up is cut on those days too. Gives the labels of the variables
/// that can still change within a piece.
pub fn complete_splits(
    builder: &mut PlanBuilder,
    method: &Signature,
    frame: &mut FrameRequest,
) -> Option<Vec<String>> {
    let timed = frame.columns.iter().map(|column| (column.node, column.span));
    let items = frame.items.iter();
    let items = items
        .flat_map(|items| items.sources.iter().map(ItemSource::events).zip(items.spans.clone()));
    let timed: Vec<_> =
        timed.chain(items).filter(|(node, _)| builder.node(*node).grain.now).collect();
    if let (Some((_, span)), true) = (timed.first(), frame.splits.is_empty()) {
        let subject = builder.quoted(*span);
        let error = error!(*span, "{subject} needs `now`, and this analysis has no `split:`")
            .note("`now` is the first day of each piece that `split:` cuts follow-up into");
        return builder.fail(error.help(match method.setting("split") {
            Some(_) => "add `split:` with the events at which it changes",
            None => {
                "only `cox`, `poisson` and `incidence` take `split:`; here, anchor it on `index`"
            }
        }));
    }
    let split_on = sources_of(builder, frame.splits.clone());
    let mut stale = Vec::new();
    for (variable, span) in timed {
        let users = builder.graph().reachable([variable]);
        let cuts: Vec<_> = users.into_iter().map(|id| cuts_for(builder, id, &split_on)).collect();
        if cuts.contains(&None) {
            let warning = Diagnostic::warning(format!("{} can change on days that `split:` does not cut at", builder.quoted(span)))
                    .at(span)
                    .note("it keeps the value that it has on the first day of each piece")
                    .help("write it as a window on `now`, such as `A within 90 days before now`, and add `A` to `split:`")
                    .help("for a year, a quarter, a month or an age, add `new_year`, `new_quarter`, `new_month` or `birthday`");
            builder.report(warning);
            stale.push(span);
        }
        for (events, moves) in cuts.into_iter().flatten().flatten() {
            let is_date = builder.node(events).kind == Type::Date;
            let mut events =
                if is_date { builder.add(Op::Dated(events), Type::Event) } else { events };
            for to in moves {
                events = builder.add(Op::Move { events, to }, Type::Events);
            }
            frame.cuts.insert(events);
        }
    }
    let stale = frame.columns.iter().filter(|column| stale.contains(&column.span));
    Some(stale.map(|column| column.naming.label.clone()).collect())
}
