//! `split:` and `now`: where follow-up is cut, so that each variable is right on every day of a piece.

use std::collections::BTreeSet;

use super::value::Member;
use super::{Compiler, all};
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
        Some(())
    }

    /// A window on `now` opens and closes some days away from its events. Where those events are
    /// among the splits, follow-up is cut on those days too.
    pub(super) fn complete_splits(
        &mut self,
        method: &Signature,
        frame: &mut FrameRequest,
    ) -> Option<()> {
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
        let is_regular = split_on.iter().any(|id| matches!(self.node(*id).op, Op::Calendar(_)));
        for (variable, span) in timed {
            for id in self.extraction.graph.reachable([variable]) {
                let Op::Window { events, relation, .. } = self.node(id).op else { continue };
                let (events, days) = (self.without_now(events), self.changes(relation));
                let Some(events) = events.filter(|_| !days.is_empty()) else { continue };
                if !self.sources_of(vec![events]).is_disjoint(&split_on) {
                    for moves in days {
                        let mut moved = |events: NodeId, to: Destination| {
                            self.add(Op::Move { events, to }, Type::Events)
                        };
                        frame.cuts.insert(moves.into_iter().fold(events, &mut moved));
                    }
                } else if !is_regular {
                    let warning = Diagnostic::warning(format!(
                        "{} changes on days that `split:` does not cut at",
                        self.quoted(span)
                    ));
                    let warning = warning
                        .at(span)
                        .note("it keeps the value that it has on the first day of each piece");
                    self.report(warning.help("add its events to `split:`"));
                }
            }
        }
        Some(())
    }

    /// The records and calendars that some events are made from.
    fn sources_of(&self, roots: Vec<NodeId>) -> BTreeSet<NodeId> {
        let mut found = self.extraction.graph.reachable(roots);
        found.retain(|id| match &self.node(*id).op {
            Op::Scan(_) | Op::Calendar(_) => true,
            Op::Person(_) => self.node(*id).kind == Type::Date,
            _ => false,
        });
        found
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
