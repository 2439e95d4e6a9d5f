//! `split:` and `now`: where follow-up is cut, so that each variable is right on every day of a piece.

use std::collections::BTreeSet;

use super::value::Member;
use super::{Compiler, all};
use crate::base::code::CodeSet;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::plan::*;

impl Compiler<'_> {
    pub(super) fn splits(&mut self, members: &[Member], frame: &mut FrameRequest) -> Option<()> {
        frame.splits = all(members.iter().map(|Member { value, span, .. }| {
            let events = self.as_dated_events(value, *span)?;
            if self.node(events).grain.now {
                let error =
                    Diagnostic::error("`split:` cannot depend on `now`, which follows from it")
                        .at(*span);
                return self.fail(error.help("name the events alone, and use `now` in a variable"));
            }
            self.fits_frame(events, *span, frame)
        }))?;
        frame.split_spans = members.iter().map(|member| member.span).collect();
        Some(())
    }

    /// A window on `now` opens and closes some days away from its events. Where those events are
    /// among the splits, follow-up is cut on those days too. Gives the labels of the variables
    /// that can still change within a piece.
    pub(super) fn complete_splits(
        &mut self,
        method: &Signature,
        frame: &mut FrameRequest,
    ) -> Option<Vec<String>> {
        let timed = frame.columns.iter().map(|column| (column.node, column.span));
        let items = frame.items.iter().flat_map(|items| {
            items.sources.iter().map(ItemSource::events).zip(items.spans.clone())
        });
        let timed: Vec<_> =
            timed.chain(items).filter(|(node, _)| self.node(*node).grain.now).collect();
        if let (Some((_, span)), true) = (timed.first(), frame.splits.is_empty()) {
            let error = Diagnostic::error(format!(
                "{} needs `now`, and this analysis has no `split:`",
                self.quoted(*span)
            ))
            .at(*span)
            .note("`now` is the first day of each piece that `split:` cuts follow-up into");
            return self.fail(error.help(match method.setting("split") {
                Some(_) => "add `split:` with the events at which it changes",
                None => "only `cox` and `incidence` take `split:`; here, anchor it on `index`",
            }));
        }
        let split_on = self.sources_of(frame.splits.clone());
        let mut stale = Vec::new();
        for (variable, span) in timed {
            let users = self.extraction.graph.reachable([variable]);
            let cuts: Vec<_> = users.into_iter().map(|id| self.cuts_for(id, &split_on)).collect();
            if cuts.contains(&None) {
                let warning = Diagnostic::warning(format!("{} can change on days that `split:` does not cut at", self.quoted(span)))
                    .at(span)
                    .note("it keeps the value that it has on the first day of each piece")
                    .help("write it as a window on `now`, such as `A within 90 days before now`, and add `A` to `split:`")
                    .help("for a year or an age, add `new_year` or `birthday`");
                self.report(warning);
                stale.push(span);
            }
            for (events, moves) in cuts.into_iter().flatten().flatten() {
                let events = if self.node(events).kind == Type::Date {
                    self.add(Op::Dated(events), Type::Event)
                } else {
                    events
                };
                frame.cuts.insert(
                    moves
                        .into_iter()
                        .fold(events, |events, to| self.add(Op::Move { events, to }, Type::Events)),
                );
            }
        }
        Some(
            frame
                .columns
                .iter()
                .filter(|column| stale.contains(&column.span))
                .map(|column| column.naming.label.clone())
                .collect(),
        )
    }

    /// Whether a variable can change on days at which follow-up is not cut.
    pub(super) fn is_stale(&self, variable: NodeId, frame: &FrameRequest) -> bool {
        let split_on = self.sources_of(frame.splits.clone());
        let users = self.extraction.graph.reachable([variable]);
        users.into_iter().any(|id| self.cuts_for(id, &split_on).is_none())
    }

    /// The days on which a node can change through its own use of `now`, each as some events and
    /// the moves from them. `None` if `split:` does not provide for those days.
    fn cuts_for(
        &self,
        id: NodeId,
        split_on: &BTreeSet<Op>,
    ) -> Option<Vec<(NodeId, Vec<Destination>)>> {
        let (op, splits_at) =
            (&self.node(id).op, |calendar: Calendar| split_on.contains(&Op::Calendar(calendar)));
        if self.step_from_now(id).is_some()
            || op.inputs().iter().all(|input| self.step_from_now(*input).is_none())
        {
            return Some(Vec::new());
        }
        let is_now = |date: NodeId| self.step_from_now(date) == Some(Step::ZERO);
        let (by, next_day) = (Destination::By, Destination::By(Step::Days(1)));
        let changes: Vec<(NodeId, Vec<Destination>)> = match op {
            Op::Call { function: Function::Year, arguments } if is_now(arguments[0]) => {
                return splits_at(Calendar::NewYear).then(Vec::new);
            }
            Op::Call { function: Function::YearsBetween, arguments }
                if is_now(arguments[1])
                    && self.node(arguments[0]).op == Op::Person(PersonField::Birth) =>
            {
                return splits_at(Calendar::Birthday).then(Vec::new);
            }
            Op::Call { function: Function::Compare(_), arguments } => {
                let (now, date) = if self.step_from_now(arguments[0]).is_some() {
                    (arguments[0], arguments[1])
                } else {
                    (arguments[1], arguments[0])
                };
                let on_the_day =
                    Relation::Near { anchor: now, from: Some(Step::ZERO), to: Some(Step::ZERO) };
                self.changes(on_the_day).into_iter().map(|moves| (date, moves)).collect()
            }
            // `now within 30 days after A`.
            Op::Window { events, relation, .. } if is_now(*events) => match *relation {
                Relation::Near { anchor, from, to } => {
                    let ends = from
                        .map(|step| vec![by(step)])
                        .into_iter()
                        .chain(to.map(|step| vec![by(step), next_day]));
                    ends.map(|moves| (anchor, moves)).collect()
                }
                Relation::Between(from, to) => vec![(from, Vec::new()), (to, vec![next_day])],
                Relation::During(anchor) => {
                    vec![(anchor, Vec::new()), (anchor, vec![Destination::LastDay, next_day])]
                }
                Relation::Covering(anchor) => vec![(anchor, Vec::new()), (anchor, vec![next_day])],
            },
            Op::Window { events, relation, .. } => {
                self.changes(*relation).into_iter().map(|moves| (*events, moves)).collect()
            }
            _ => return None,
        };
        let provided = |(events, moves): (NodeId, Vec<Destination>)| {
            let events = self.without_now(events)?;
            let sources = self.sources_of(vec![events]);
            (sources.is_empty() || !sources.is_disjoint(split_on)).then_some((events, moves))
        };
        Some(changes).filter(|changes| !changes.is_empty())?.into_iter().map(provided).collect()
    }

    /// The records and calendars that some events are made from.
    fn sources_of(&self, roots: Vec<NodeId>) -> BTreeSet<Op> {
        let sources = |id: NodeId| match &self.node(id).op {
            Op::Scan(set) if let CodeSet::Union(lists) = &**set => {
                lists.iter().map(|list| Op::Scan(list.clone().into())).collect()
            }
            op @ (Op::Scan(_) | Op::Calendar(_)) => vec![op.clone()],
            op @ (Op::Person(_) | Op::Linked { .. }) if self.node(id).kind == Type::Date => {
                vec![op.clone()]
            }
            _ => Vec::new(),
        };
        self.extraction.graph.reachable(roots).into_iter().flat_map(sources).collect()
    }

    /// The events before any window on `now` narrowed them.
    fn without_now(&self, events: NodeId) -> Option<NodeId> {
        let node = self.node(events);
        match node.op {
            _ if !node.grain.now && !node.grain.is_per_event() => Some(events),
            Op::Window { events, .. } | Op::Filter { events, .. } | Op::Pick { events, .. } => {
                self.without_now(events)
            }
            _ => None,
        }
    }

    /// The ways from an event to each day on which a window on `now` can start or stop keeping it.
    fn changes(&self, relation: Relation) -> Vec<Vec<Destination>> {
        let (next_day, back) =
            (Destination::By(Step::Days(1)), |step: Step| Destination::By(step.reversed()));
        let mut changes = Vec::new();
        let mut add = |start: Option<Destination>,
                       anchor: NodeId,
                       bound: Option<Step>,
                       closes: bool| {
            let (Some(shift), Some(bound)) = (self.step_from_now(anchor), bound) else { return };
            let moves: Vec<Destination> =
                start.into_iter().chain([back(bound), back(shift)]).collect();
            // A step of months lands on a month's last day from several days, so either may be it.
            let is_clamped = [shift, bound].iter().any(|step| matches!(step, Step::Months(_)));
            if closes || is_clamped {
                changes.push([&moves[..], &[next_day]].concat());
            }
            if !closes {
                changes.push(moves);
            } else if is_clamped {
                changes.push([&[next_day], &moves[..]].concat());
            }
        };
        let on_the_day = Some(Step::ZERO);
        match relation {
            Relation::Near { anchor, from, to } => {
                add(None, anchor, to, false);
                add(None, anchor, from, true);
            }
            Relation::Between(from, to) => {
                add(None, to, on_the_day, false);
                add(None, from, on_the_day, true);
            }
            Relation::Covering(anchor) => {
                add(None, anchor, on_the_day, false);
                add(Some(Destination::LastDay), anchor, on_the_day, true);
            }
            Relation::During(_) => {}
        }
        changes
    }

    fn step_from_now(&self, date: NodeId) -> Option<Step> {
        let op = |id: NodeId| &self.node(self.extraction.graph.core(id)).op;
        match op(date) {
            Op::Entry(EntryField::Now) => Some(Step::ZERO),
            Op::Call { function: Function::Shift(step), arguments }
                if *op(arguments[0]) == Op::Entry(EntryField::Now) =>
            {
                Some(*step)
            }
            _ => None,
        }
    }
}
