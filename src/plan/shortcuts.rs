//! Equal forms of a node that spare an engine from going through a person's events once for each entry.

use super::functions::*;
use super::graph::{Grain, Graph};
use super::operators::*;
use super::types::*;
use crate::base::day::Step;
use crate::plan::Comparison;

/// Reordering a chain takes the square of its length, so longer ones stay as they are.
const DEEPEST: usize = 64;

impl Graph {
    pub(super) fn shortcut(&mut self, op: &Op, kind: Type) -> Option<NodeId> {
        if let Some(window) =
            self.test_of_days_as_window(op).or_else(|| self.near_all_anchors(op, kind))
        {
            return Some(self.add(window, kind));
        }
        let (Op::Window { events, .. }
        | Op::Filter { events, .. }
        | Op::Pick { events, .. }
        | Op::Aggregate { events, .. }) = *op
        else {
            return None;
        };
        let input = &self[self[events].shortcut.unwrap_or(events)];
        if input.grain.fineness() == 0 || input.depth > DEEPEST {
            return None;
        }
        match (op, input.op.clone()) {
            // Each narrows by a test of one event at a time, so their order is free.
            (Op::Window { .. } | Op::Filter { .. }, inner) => {
                let (_, outer_grain) = self.narrowing(op)?;
                let (source, inner_grain) = self.narrowing(&inner)?;
                (outer_grain.fineness() < inner_grain.fineness()).then(|| {
                    let first = self.add(narrowing_of(op.clone(), source), self[source].kind);
                    self.add(narrowing_of(inner, first), kind)
                })
            }
            // Members that are the same for all of a person's entries are then looked at once.
            (Op::Aggregate { function: Aggregate::Exists, .. }, Op::Union(members)) => {
                let tests = members
                    .into_iter()
                    .map(|events| Op::Aggregate { events, function: Aggregate::Exists });
                let arguments = tests.map(|test| self.add(test, kind)).collect();
                Some(self.add(Op::Call { function: Function::Or, arguments }, kind))
            }
            (
                &Op::Pick { which: which @ (EventPosition::Nth(1) | EventPosition::Last), .. },
                Op::Union(members),
            ) if members.iter().any(|member| self[*member].kind == Type::Events) => {
                let picks = members.into_iter().map(|events| Op::Pick { events, which });
                let picked = Op::Union(picks.map(|pick| self.add(pick, Type::Event)).collect());
                let events = self.add(picked, Type::Events);
                Some(self.add(Op::Pick { events, which }, kind))
            }
            _ => None,
        }
    }

    /// A `where` that sets the event's day against a date of the entry, or the days between them
    /// against a whole number.
    fn test_of_days_as_window(&mut self, op: &Op) -> Option<Op> {
        let Op::Filter { events, level, test } = *op else { return None };
        let Op::Call { function: Function::Compare(comparison), arguments } = &self[test].op else {
            return None;
        };
        // The test is that `later` − `earlier` compares so with `days`.
        let (later, earlier, days) = match (&self[arguments[0]].op, &self[arguments[1]].op) {
            (
                Op::Call { function: Function::DaysBetween, arguments: dates },
                Op::Constant(Constant::Number(Number(days))),
            ) if days.fract() == 0.0 && days.abs() < 1e5 => (dates[1], dates[0], *days as i32),
            _ => (arguments[0], arguments[1], 0),
        };
        let (least, most) = match comparison {
            Comparison::Less => (None, Some(days - 1)),
            Comparison::LessOrEqual => (None, Some(days)),
            Comparison::Equal => (Some(days), Some(days)),
            Comparison::GreaterOrEqual => (Some(days), None),
            Comparison::Greater => (Some(days + 1), None),
            Comparison::NotEqual => return None,
        };
        let is_its_day = |id: NodeId| matches!(self[id].op, Op::Field { event, field: EventField::Start } if self[event].op == Op::This(level));
        let (date, from, to) = match (is_its_day(later), is_its_day(earlier)) {
            (true, false) => (earlier, least, most),
            (false, true) => (later, most.map(|days| -days), least.map(|days| -days)),
            _ => return None,
        };
        if self[date].grain.reads_this(level) || self[date].grain.fineness() == 0 {
            return None;
        }
        let anchor = self.add(Op::Dated(date), Type::Event);
        let relation =
            Relation::Near { anchor, from: from.map(Step::Days), to: to.map(Step::Days) };
        Some(Op::Window { events, relation, negated: false })
    }

    /// Where the anchors are those of one stretch of days, the events are those near any anchor of
    /// the person's, from where the first window of the stretch opens to where the last closes.
    fn near_all_anchors(&mut self, op: &Op, kind: Type) -> Option<Op> {
        let Op::Window { events, relation, negated: false } = *op else { return None };
        let Relation::Near { anchor, from: Some(from), to: Some(to) } = relation else {
            return None;
        };
        let Op::Window { events: all, relation: stretch, negated: false } = self[anchor].op else {
            return None;
        };
        let is_one_stretch = match stretch {
            Relation::Near { anchor, .. } => self[anchor].kind == Type::Event,
            _ => matches!(stretch, Relation::Between(..)),
        };
        let fineness = self[events].grain.join(self[all].grain).fineness();
        if !is_one_stretch
            || fineness >= self[anchor].grain.fineness()
            || self[all].kind != Type::Events
        {
            return None;
        }
        let relation = Relation::Near { anchor: all, from: Some(from), to: Some(to) };
        let near_any = self.add(Op::Window { events, relation, negated: false }, kind);
        let [opens, closes] =
            [(EventPosition::Nth(1), from), (EventPosition::Last, to)].map(|(which, step)| {
                let event = self.add(Op::Pick { events: anchor, which }, Type::Event);
                let day = self.add(Op::Field { event, field: EventField::Start }, Type::Date);
                self.add(
                    Op::Call { function: Function::Shift(step), arguments: vec![day] },
                    Type::Date,
                )
            });
        Some(Op::Window {
            events: near_any,
            relation: Relation::Between(opens, closes),
            negated: false,
        })
    }

    /// The events that a window or a filter narrows, and what its test depends on.
    fn narrowing(&self, op: &Op) -> Option<(NodeId, Grain)> {
        match *op {
            Op::Window { events, .. } => {
                let anchors = op.inputs().into_iter().skip(1).map(|anchor| self[anchor].grain);
                Some((events, anchors.fold(Grain::default(), Grain::join)))
            }
            Op::Filter { events, level, test } => Some((events, self[test].grain.without(level))),
            _ => None,
        }
    }
}

fn narrowing_of(mut op: Op, other: NodeId) -> Op {
    if let Op::Window { events, .. } | Op::Filter { events, .. } = &mut op {
        *events = other;
    }
    op
}
