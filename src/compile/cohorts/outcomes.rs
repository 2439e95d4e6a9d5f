//! Outcomes: the first event during follow-up.

use std::rc::Rc;

use super::needs::refuse_now;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::has_unknown;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{DeclaredOutcome, ListMember, Value};

pub fn compile_outcome(
    lowerer: &mut Lowerer,
    naming: Naming,
    span: Span,
    block: &SettingsBlock,
) -> Option<Value> {
    let known = ["event", "risk", "competing"];
    let given = lowerer.builder.checked_settings("an outcome", block, &known, false);
    let events = given.get("event").map(|setting| outcome_events(lowerer, setting));
    let competing = given.get("competing").map(|setting| outcome_events(lowerer, setting));
    let risk = given
        .get("risk")
        .map_or(Some((Step::Days(1), None)), |setting| risk_window(lowerer, setting));
    if events.is_none() && !has_unknown(block, &given) {
        let error = error!(span, "an outcome needs `event:`");
        return lowerer.fail(error.help("say which events count, as in `event: stroke`"));
    }
    let listed_events = events??;
    let (risk_from, risk_to) = risk?;
    let listed_competitors = competing.unwrap_or(Some(Vec::new()))?;
    let builder = &mut lowerer.builder;
    let written = any_of(builder, &listed_events);
    let competing = (!listed_competitors.is_empty()).then(|| {
        let events = any_of(builder, &listed_competitors);
        first_in_follow_up(builder, events, risk_from)
    });
    let request = FollowUpRequest {
        naming,
        written,
        listed_events,
        listed_competitors,
        event: first_in_follow_up(builder, written, risk_from),
        competing,
        later_event: first_after_exit(builder, written),
        risk_from,
        risk_to,
    };
    Some(Value::Outcome(Rc::new(at_risk(builder, request))))
}

fn outcome_events(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<Vec<Located>> {
    let members = lowerer.members(&setting.values, &Scope::default())?;
    all(members.iter().map(|ListMember { value, span, .. }| {
        let node = value.as_dated_events(&mut lowerer.builder, *span)?;
        refuse_now(&mut lowerer.builder, node, *span).map(|()| Located { node, span: *span })
    }))
}

fn risk_window(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<(Step, Option<Step>)> {
    let expr = lowerer.builder.only_value(setting)?;
    let earlier_faults = lowerer.builder.diagnostics.list.len();
    let bounds = match &expr.kind {
        ExprKind::Window(window) if window.anchor.as_name() == Some("index") => {
            lowerer.bounds(&window.shape, expr.span, &Scope::default())
        }
        _ => None,
    };
    match bounds {
        Some((Some(from), to)) if from.amount() >= 0 => Some((from, to)),
        _ if lowerer.builder.diagnostics.list.len() > earlier_faults => None,
        _ => lowerer.fail(
            error!(expr.span, "`risk:` takes a window that starts on or after index")
                .help("write it as `1 to 30 days after index`")
                .help("to count the index day too, write `0 to 30 days after index`"),
        ),
    }
}

/// Several values mean whichever comes first.
fn any_of(builder: &mut PlanBuilder, listed: &[Located]) -> NodeId {
    match listed {
        [only] => only.node,
        _ => {
            builder.add(Op::Union(listed.iter().map(|events| events.node).collect()), Type::Events)
        }
    }
}

fn first_in_follow_up(builder: &mut PlanBuilder, events: NodeId, risk_from: Step) -> NodeId {
    let index = builder.index();
    let start = builder.shift(index, follow_up_from(risk_from));
    let exit = builder.add(Op::Entry(EntryField::Exit), Type::Date);
    first_between(builder, events, start, exit)
}

fn first_after_exit(builder: &mut PlanBuilder, events: NodeId) -> NodeId {
    let exit = builder.add(Op::Entry(EntryField::Exit), Type::Date);
    let start = builder.shift(exit, Step::Days(1));
    let end = builder.shift(exit, Step::Days(DAYS_WATCHED_AFTER_EXIT));
    first_between(builder, events, start, end)
}

fn first_between(builder: &mut PlanBuilder, events: NodeId, start: NodeId, end: NodeId) -> NodeId {
    let events = builder.window(events, Relation::Between(start, end), false);
    let first = builder.add(Op::Pick { events, which: EventPosition::Nth(1) }, Type::Event);
    builder.start_of(first)
}

/// The time at risk ends with exit, the event, the `risk:` window or a competing event.
fn at_risk(builder: &mut PlanBuilder, request: FollowUpRequest) -> DeclaredOutcome {
    let index = builder.index();
    let start = builder.shift(index, request.risk_from);
    let mut ends = vec![builder.add(Op::Entry(EntryField::Exit), Type::Date), request.event];
    ends.extend(request.risk_to.map(|step| builder.shift(index, step)));
    ends.extend(request.competing);
    let end = builder.call(Function::Earliest, ends, Type::Date);

    let first = builder.add(Op::Dated(request.event), Type::Event);
    let event = builder.window(first, Relation::Between(start, end), false);
    let is_left_out = builder.compare(end, Comparison::Less, start);
    let arguments = [is_left_out, builder.literal(Constant::Unknown), builder.exists(event)];
    DeclaredOutcome { request, event, happened: builder.condition(Function::If, arguments) }
}
