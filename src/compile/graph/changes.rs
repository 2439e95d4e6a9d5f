//! The days on which a node that reads `now` can change, and whether `split:` cuts at them.

use std::collections::BTreeSet;

use super::builder::PlanBuilder;
use crate::base::code::CodeSet;
use crate::base::period::CalendarPeriod;
use crate::compile::prelude::*;

/// Some events, and the moves that lead from them to days of change.
pub type Cut = (NodeId, Vec<Destination>);

const NEXT_DAY: Destination = Destination::By(Step::Days(1));

/// Whether a variable can change on days at which follow-up is not cut.
pub fn is_stale(builder: &PlanBuilder, variable: NodeId, frame: &FrameRequest) -> bool {
    let split_on = sources_of(builder, frame.splits.clone());
    let users = builder.graph().reachable([variable]);
    users.into_iter().any(|id| cuts_for(builder, id, &split_on).is_none())
}

/// The days on which a node can change through its own use of `now`, each as some events and
/// the moves from them. `None` if `split:` does not provide for those days.
pub fn cuts_for(builder: &PlanBuilder, id: NodeId, split_on: &BTreeSet<Op>) -> Option<Vec<Cut>> {
    let op = &builder.node(id).op;
    if moves_to_now(builder, id).is_some()
        || op.inputs().iter().all(|input| moves_to_now(builder, *input).is_none())
    {
        return Some(Vec::new());
    }
    let is_now = |date: NodeId| moves_to_now(builder, date).is_some_and(|moves| moves.is_empty());
    let changes: Vec<Cut> = match op {
        Op::Call { function, arguments }
            if let Some(period) = period_of(function)
                && is_now(arguments[0]) =>
        {
            return split_on.iter().any(|source| starts_each(source, period)).then(Vec::new);
        }
        Op::Call { function: Function::YearsBetween, arguments }
            if is_now(arguments[1])
                && builder.node(arguments[0]).op == Op::Person(PersonField::Birth) =>
        {
            return split_on.contains(&Op::Calendar(Calendar::Birthday)).then(Vec::new);
        }
        Op::Call { function: Function::Compare(_), arguments } => {
            let side = usize::from(moves_to_now(builder, arguments[0]).is_none());
            let now = arguments[side];
            let date = arguments[1 - side];
            let on_the_day =
                Relation::Near { anchor: now, from: Some(Step::ZERO), to: Some(Step::ZERO) };
            window_changes(builder, on_the_day).into_iter().map(|moves| (date, moves)).collect()
        }
        // `now within 30 days after A`.
        Op::Window { events, relation, .. } if is_now(*events) => match *relation {
            Relation::Near { anchor, from, to } => {
                let first = from.map(|step| (anchor, vec![Destination::By(step)]));
                let past_last = to.map(|step| (anchor, vec![Destination::By(step), NEXT_DAY]));
                first.into_iter().chain(past_last).collect()
            }
            Relation::Between(from, to) | Relation::Overlapping(from, to) => {
                vec![(from, Vec::new()), (to, vec![NEXT_DAY])]
            }
            Relation::Timed { .. } => return None,
            Relation::During(anchor) => {
                vec![(anchor, Vec::new()), (anchor, vec![Destination::LastDay, NEXT_DAY])]
            }
            Relation::Covering(anchor) => vec![(anchor, Vec::new()), (anchor, vec![NEXT_DAY])],
        },
        Op::Window { events, relation, .. } => {
            window_changes(builder, *relation).into_iter().map(|moves| (*events, moves)).collect()
        }
        _ => return None,
    };
    let provided = Some(changes).filter(|changes| !changes.is_empty())?.into_iter();
    provided
        .map(|(events, moves)| {
            let events = without_now(builder, events)?;
            let sources = sources_of(builder, vec![events]);
            let is_provided =
                sources.is_empty() || sources.iter().any(|source| is_among(source, split_on));
            is_provided.then_some((events, moves))
        })
        .collect()
}

/// A split on a whole system is one on each of its lists.
fn is_among(source: &Op, split_on: &BTreeSet<Op>) -> bool {
    let is_split_on =
        |system: &str| split_on.contains(&Op::Scan(CodeSet::System(system.to_owned()).into()));
    split_on.contains(source)
        || matches!(source, Op::Scan(set) if set.systems().into_iter().any(is_split_on))
}

/// The period whose number a function gives.
pub fn period_of(function: &Function) -> Option<CalendarPeriod> {
    match function {
        Function::Year => Some(CalendarPeriod::Year),
        Function::Quarter => Some(CalendarPeriod::Quarter),
        Function::Month => Some(CalendarPeriod::Month),
        _ => None,
    }
}

/// Whether some events include the first day of every such period.
pub fn starts_each(events: &Op, period: CalendarPeriod) -> bool {
    let Op::Calendar(calendar) = events else { return false };
    calendar.period().is_some_and(|starts| starts.months() <= period.months())
}

/// The records and calendars that some events are made from.
pub fn sources_of(builder: &PlanBuilder, roots: Vec<NodeId>) -> BTreeSet<Op> {
    let nodes = builder.graph().reachable(roots).into_iter();
    let sources = nodes.flat_map(|id| match &builder.node(id).op {
        Op::Scan(set) if let CodeSet::Union(lists) = &**set => {
            lists.iter().map(|list| Op::Scan(list.clone().into())).collect()
        }
        op @ (Op::Scan(_) | Op::Calendar(_)) => vec![op.clone()],
        op @ (Op::Person(_) | Op::Linked { .. }) if builder.node(id).kind == Type::Date => {
            vec![op.clone()]
        }
        _ => Vec::new(),
    });
    sources.collect()
}

/// The events before any window on `now` narrowed them.
fn without_now(builder: &PlanBuilder, events: NodeId) -> Option<NodeId> {
    let node = builder.node(events);
    match node.op {
        _ if !node.grain.now && !node.grain.is_per_event() => Some(events),
        Op::Window { events, .. } | Op::Filter { events, .. } | Op::Pick { events, .. } => {
            without_now(builder, events)
        }
        _ => None,
    }
}

/// The moves that lead back to `now` from a date that keeps its distance from it.
fn moves_to_now(builder: &PlanBuilder, date: NodeId) -> Option<Vec<Destination>> {
    let graph = builder.graph();
    let (back, from) = match &graph[graph.core(date)].op {
        Op::Entry(EntryField::Now) => return Some(Vec::new()),
        Op::Call { function: Function::Shift(step), arguments } => {
            (Destination::By(step.reversed()), arguments[0])
        }
        Op::Call { function: Function::ShiftBy(unit), arguments }
            if let grain = graph[arguments[1]].grain
                && !grain.now
                && !grain.is_per_event() =>
        {
            (Destination::ByNumber(unit.reversed(), arguments[1]), arguments[0])
        }
        _ => return None,
    };
    let moves = [vec![back], moves_to_now(builder, from)?].concat();
    (moves.len() == 1 || !moves.iter().any(is_in_months)).then_some(moves)
}

/// A step of months lands on a month's last day from several days, so it has no one inverse.
fn is_in_months(to: &Destination) -> bool {
    matches!(to, Destination::By(Step::Months(_)) | Destination::ByNumber(Step::Months(_), _))
}

/// Whether a range runs forwards on all days of follow-up or on none. Otherwise an event would start
/// to overlap it on a day that is none of its own.
fn keeps_its_direction(builder: &PlanBuilder, from: NodeId, to: NodeId) -> bool {
    match [from, to].map(|date| moves_to_now(builder, date)) {
        [Some(_), Some(_)] => true,
        [None, Some(moves)] if moves.is_empty() => {
            builder.node(from).op == Op::Entry(EntryField::Index)
        }
        _ => false,
    }
}

/// The ways from an event to each day on which a window on `now` can start or stop keeping it.
fn window_changes(builder: &PlanBuilder, relation: Relation) -> Vec<Vec<Destination>> {
    let on_the_day = Some(Step::ZERO);
    // As `now` advances, the window's last day reaches an event, and later its first day passes it.
    let (opening, closing, start) = match relation {
        Relation::Near { anchor, from, to } => ((anchor, to), (anchor, from), None),
        Relation::Between(from, to) => ((to, on_the_day), (from, on_the_day), None),
        Relation::Covering(anchor) => {
            ((anchor, on_the_day), (anchor, on_the_day), Some(Destination::LastDay))
        }
        Relation::Overlapping(from, to) if keeps_its_direction(builder, from, to) => {
            ((to, on_the_day), (from, on_the_day), Some(Destination::LastDay))
        }
        Relation::Overlapping(..) | Relation::During(_) | Relation::Timed { .. } => {
            return Vec::new();
        }
    };
    let mut changes = Vec::new();
    for ((anchor, bound), start, closes) in [(opening, None, false), (closing, start, true)] {
        let Some((bound, to_now)) = bound.zip(moves_to_now(builder, anchor)) else { continue };
        let to_anchor = start.into_iter().chain([Destination::By(bound.reversed())]);
        let moves = Vec::from_iter(to_anchor.chain(to_now));
        let is_clamped = moves.iter().any(is_in_months);
        if closes || is_clamped {
            changes.push([&moves[..], &[NEXT_DAY]].concat());
        }
        if !closes {
            changes.push(moves);
        } else if is_clamped {
            changes.push([&[NEXT_DAY], &moves[..]].concat());
        }
    }
    changes
}
