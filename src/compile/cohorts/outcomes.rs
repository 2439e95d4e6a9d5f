//! Outcomes: the first event during follow-up, or all that repeat.

use std::rc::Rc;

use super::needs::refuse_now;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::{GivenSettings, has_unknown};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{DeclaredOutcome, ListMember, Value};

/// `member` stands in for `event:`, where that is a list.
pub fn compile_outcome(
    lowerer: &mut Lowerer,
    naming: Naming,
    span: Span,
    block: &SettingsBlock,
    member: Option<&ListMember>,
) -> Option<Value> {
    let known = ["event", "risk", "competing", "repeats", "pause"];
    let given = lowerer.builder.checked_settings("an outcome", block, &known, false);
    let events = given.get("event").map(|setting| match member {
        Some(member) => dated_events(&mut lowerer.builder, member).map(|events| vec![events]),
        None => outcome_events(lowerer, setting),
    });
    let competing = given.get("competing").map(|setting| outcome_events(lowerer, setting));
    let risk = given
        .get("risk")
        .map_or(Some((Step::Days(1), None)), |setting| risk_window(lowerer, setting));
    let is_repeated = given.get("repeats").map_or(Some(false), |setting| truth(lowerer, setting));
    let pause = is_repeated.and_then(|is_repeated| pause(lowerer, &given, is_repeated));
    if events.is_none() && !has_unknown(block, &given) {
        let error = error!(span, "an outcome needs `event:`");
        return lowerer.fail(error.help("say which events count, as in `event: stroke`"));
    }
    let listed_events = events??;
    let (risk_from, risk_to) = risk?;
    let listed_competitors = competing.unwrap_or(Some(Vec::new()))?;
    let pause = pause?;
    let builder = &mut lowerer.builder;
    let written = any_of(builder, &listed_events);
    let repeats = is_repeated?.then(|| {
        warn_of_single_event(builder, &listed_events);
        RepeatedEvents { events: until_exit(builder, written, risk_from), pause }
    });
    // An event before the `risk:` window ends follow-up, unless events repeat.
    let event = match repeats {
        Some(repeats) => first_day(builder, repeats.events),
        None => first_in_follow_up(builder, written, risk_from),
    };
    let competing = (!listed_competitors.is_empty()).then(|| {
        let events = any_of(builder, &listed_competitors);
        first_in_follow_up(builder, events, risk_from)
    });
    let request = FollowUpRequest {
        naming,
        written,
        listed_events,
        listed_competitors,
        event,
        competing,
        later_event: first_after_exit(builder, written),
        risk_from,
        risk_to,
        has_index_day: false,
        repeats,
    };
    Some(Value::Outcome(Rc::new(at_risk(builder, request))))
}

/// The first of other events, in the same time at risk.
pub fn with_events(
    builder: &mut PlanBuilder,
    outcome: &FollowUpRequest,
    events: Located,
) -> FollowUpRequest {
    FollowUpRequest {
        written: events.node,
        listed_events: vec![events],
        event: first_in_follow_up(builder, events.node, outcome.risk_from),
        later_event: first_after_exit(builder, events.node),
        repeats: None,
        ..outcome.clone()
    }
}

/// The same time at risk, which no event ends.
pub fn without_events(
    builder: &mut PlanBuilder,
    outcome: &FollowUpRequest,
    naming: Naming,
) -> FollowUpRequest {
    // Unlike an unknown date, this one says that follow-up needs an exit.
    let exit = builder.add(Op::Entry(EntryField::Exit), Type::Date);
    FollowUpRequest {
        naming,
        listed_events: Vec::new(),
        event: builder.shift(exit, Step::Days(1)),
        later_event: builder.unknown(Type::Date),
        repeats: None,
        ..outcome.clone()
    }
}

fn outcome_events(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<Vec<Located>> {
    let members = lowerer.members(&setting.values, &Scope::default())?;
    all(members.iter().map(|member| dated_events(&mut lowerer.builder, member)))
}

fn dated_events(builder: &mut PlanBuilder, member: &ListMember) -> Option<Located> {
    let ListMember { ref value, span, .. } = *member;
    let node = value.as_dated_events(builder, span)?;
    refuse_now(builder, node, span).map(|()| Located { node, span })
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

fn truth(lowerer: &mut Lowerer, setting: &WrittenSetting) -> Option<bool> {
    let expr = lowerer.builder.only_value(setting)?;
    if let Some(Constant::Truth(truth)) =
        lowerer.lower(expr, &Scope::default())?.constant(&lowerer.builder)
    {
        return Some(*truth);
    }
    let error = error!(expr.span, "`{}:` takes `true` or `false`", setting.name.text);
    lowerer.fail(error.edit("to count every event, write `true`", expr.span, "true"))
}

fn pause(lowerer: &mut Lowerer, given: &GivenSettings, is_repeated: bool) -> Option<Option<Step>> {
    let Some(setting) = given.get("pause") else { return Some(None) };
    // A `param` may turn `repeats:` off.
    if !given.contains_key("repeats") {
        let span = setting.name.span;
        let error = error!(span, "`pause:` needs `repeats: true`")
            .note("without it, follow-up ends at the first event");
        return lowerer.fail(error.edit("count every event", span, "repeats: true  pause"));
    }
    let expr = lowerer.builder.only_value(setting)?;
    let pause = lowerer.typed(expr, &Scope::default(), Value::as_length)?;
    Some(Some(pause).filter(|pause| is_repeated && pause.amount() > 0))
}

/// Death needs no warning, since no time at risk follows it.
fn warn_of_single_event(builder: &mut PlanBuilder, listed: &[Located]) {
    let [Located { node, span }] = *listed else { return };
    let is_death = builder.node(builder.graph().core(node)).op == Op::Person(PersonField::Death);
    if builder.node(node).kind == Type::Event && !is_death {
        let message = format!("{} happens at most once, so it cannot repeat", builder.quoted(span));
        let warning = Diagnostic::warning(message)
            .at(span)
            .note("the time after it still counts as time at risk, which makes rates too low")
            .help("name all the events, or remove `repeats: true`");
        builder.report(warning);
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
    let events = until_exit(builder, events, follow_up_from(risk_from));
    first_day(builder, events)
}

/// `from` is a step from index.
fn until_exit(builder: &mut PlanBuilder, events: NodeId, from: Step) -> NodeId {
    let index = builder.index();
    let start = builder.shift(index, from);
    let exit = builder.add(Op::Entry(EntryField::Exit), Type::Date);
    builder.window(events, Relation::Between(start, exit), false)
}

fn first_after_exit(builder: &mut PlanBuilder, events: NodeId) -> NodeId {
    let exit = builder.add(Op::Entry(EntryField::Exit), Type::Date);
    let start = builder.shift(exit, Step::Days(1));
    let end = builder.shift(exit, Step::Days(DAYS_WATCHED_AFTER_EXIT));
    let events = builder.window(events, Relation::Between(start, end), false);
    first_day(builder, events)
}

fn first_day(builder: &mut PlanBuilder, events: NodeId) -> NodeId {
    let first = builder.add(Op::Pick { events, which: EventPosition::Nth(1) }, Type::Event);
    builder.start_of(first)
}

/// The time at risk ends with exit, an event that does not repeat, the `risk:` window or a competing event.
fn at_risk(builder: &mut PlanBuilder, request: FollowUpRequest) -> DeclaredOutcome {
    let index = builder.index();
    let start = builder.shift(index, request.risk_from);
    let mut ends = vec![builder.add(Op::Entry(EntryField::Exit), Type::Date)];
    ends.extend(request.repeats.is_none().then_some(request.event));
    ends.extend(request.risk_to.map(|step| builder.shift(index, step)));
    ends.extend(request.competing);
    let end = match ends[..] {
        [exit] => exit,
        _ => builder.call(Function::Earliest, ends, Type::Date),
    };

    let counted = match request.repeats {
        Some(repeats) => repeats.events,
        None => builder.add(Op::Dated(request.event), Type::Event),
    };
    let event = builder.window(counted, Relation::Between(start, end), false);
    let is_left_out = builder.compare(end, Comparison::Less, start);
    let arguments = [is_left_out, builder.literal(Constant::Unknown), builder.exists(event)];
    DeclaredOutcome { request, event, happened: builder.condition(Function::If, arguments) }
}
