//! When it is known that an event has ended: a record's end on its day, an episode's a gap later.

use super::state::*;
use crate::base::day::Step;
use crate::plan::*;

impl Reach<'_> {
    /// The last day whose records can change which events have ended, and when.
    pub(super) fn of_ends(&self, id: NodeId, ended: EndedEvents) -> i64 {
        let last_end = ended.last_day_after(Step::ZERO);
        let started = ended.started.min(last_end).min(self.latest(id));
        let ended = EndedEvents { started, ..ended };
        self.answer(id, ReachQuery::EndedEvents(ended), || match self.op(id) {
            Op::Union(members) => {
                members.iter().map(|member| self.of_ends(*member, ended)).fold(NO_RECORD, i64::max)
            }
            Op::This(level) => match self.tested.get(level) {
                Some((events, day)) => self.of_ends(
                    *events,
                    EndedEvents { started, ..EndedEvents::by(last_end.min(*day)) },
                ),
                None => UNBOUNDED,
            },
            // An event that has ended can cover only days that have passed.
            Op::Window { events, relation: Relation::Covering(anchor), .. } => {
                self.of_ends(*events, ended).max(self.through(*anchor, last_end))
            }
            Op::Window { events, relation, .. } => {
                self.of_ends(*events, ended).max(self.of_window(*events, *relation, started))
            }
            Op::Filter { events, level, test } => self
                .of_ends(*events, ended)
                .max(self.testing(*events, *level, started, last_end).whether(*test, true)),
            Op::Move { events, to: Destination::By(step) } => {
                let started = plus(started, -step.day_range().0);
                self.of_ends(*events, EndedEvents { day: last_end, wait: *step, started })
            }
            Op::Move { to: Destination::ByNumber(..), .. } => self.of(id),
            Op::Move { events, .. } => self.of_ends(*events, EndedEvents::by(started)),
            Op::Redate { events, days } => {
                self.through_redated(*events, *days, started, Some(last_end))
            }
            Op::Episodes { events, rule } => {
                let gap = if self.bridges_gaps { rule.gap } else { Step::Days(1) };
                let supply_ends = EndedEvents::by(plus(last_end, -rule.grace.day_range().0));
                self.through(*events, ended.last_day_after(gap))
                    .max(self.of_ends(*events, supply_ends))
            }
            Op::Pick { events, which } if self.is_settled_by_its_end(*events, *which) => {
                self.of_ends(*events, ended)
            }
            Op::Pick { events, .. } => self.through(id, started).max(self.of_ends(*events, ended)),
            _ if self.has_open_ends(id) => plus(last_end, self.delay_of_ends),
            _ => self.through(id, started),
        })
    }

    /// Whether these are records that start without saying when they will end.
    fn has_open_ends(&self, id: NodeId) -> bool {
        let leaf = self.extraction.graph.unlinked(id).1;
        match self.op(leaf) {
            Op::Scan(_) => {
                !self.extraction.undated_scans.contains(&leaf)
                    && !self.extraction.scans_with_stated_ends.contains(&leaf)
            }
            op => *op == Op::Calendar(Calendar::Observation),
        }
    }

    /// Episodes never overlap. So all before the nth end before it, and only one covers a date.
    fn is_settled_by_its_end(&self, mut events: NodeId, which: EventPosition) -> bool {
        let mut has_no_successor = which != EventPosition::Last;
        loop {
            events = match self.op(events) {
                Op::Window { events, relation: Relation::Covering(anchor), negated: false } => {
                    has_no_successor |= self.kind(*anchor) != Type::Events;
                    *events
                }
                Op::Window { events, .. } | Op::Filter { events, .. } => *events,
                Op::Episodes { .. } | Op::Calendar(Calendar::Observation) => {
                    return has_no_successor;
                }
                _ => return false,
            };
        }
    }

    /// For whether the events that start by `started` are still going on, on a day up to `day`.
    /// That is never known before the day itself.
    pub(super) fn of_covering(&self, events: NodeId, day: i64, started: i64) -> i64 {
        day.max(self.of_ends(events, EndedEvents { started, ..EndedEvents::by(plus(day, -1)) }))
    }

    /// For which of the days up to `day` lie in one of the events.
    pub fn of_days_during(&self, events: NodeId, day: i64) -> i64 {
        self.through(events, day).max(self.of_ends(events, EndedEvents::by(plus(day, -1))))
    }

    /// As [`Reach::through`], for the events or the date moved by `step`.
    pub(super) fn through_moved(&self, id: NodeId, step: Step, day: i64) -> i64 {
        let in_days = self.through(id, plus(day, -step.day_range().0));
        match step {
            Step::Months(1..) => in_days.min(self.through_months(id, step, day)),
            _ => in_days,
        }
    }

    /// Carries a step of months down to an end, where it may meet a gap of months.
    fn through_months(&self, id: NodeId, wait: Step, day: i64) -> i64 {
        if !self.has_steps_left() {
            return UNBOUNDED;
        }
        match self.op(self.extraction.graph.core(id)) {
            Op::Move { events, to: Destination::LastDay }
            | Op::Field { event: events, field: EventField::End } => {
                self.of_ends(*events, EndedEvents { wait, ..EndedEvents::by(day) })
            }
            Op::Pick { events, which: EventPosition::Nth(_) } => {
                self.through_moved(*events, wait, day)
            }
            Op::Window { events, relation, .. } => {
                let started = plus(day, -wait.day_range().0);
                self.through_moved(*events, wait, day)
                    .max(self.of_window(*events, *relation, started))
            }
            Op::Union(members) | Op::Call { function: Function::Earliest, arguments: members } => {
                let each = members.iter().map(|member| self.through_moved(*member, wait, day));
                each.fold(NO_RECORD, i64::max)
            }
            _ => UNBOUNDED,
        }
    }
}
