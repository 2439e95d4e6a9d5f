//! When it is known that an event has started, and what value a node has.

use super::state::*;
use crate::base::day::Step;
use crate::plan::*;

impl<'a> Reach<'a> {
    /// The last day whose records can change the value.
    pub fn of(&self, id: NodeId) -> i64 {
        match self.kind(id) {
            Type::Condition => self.whether(id, true).max(self.whether(id, false)),
            _ => self.through(id, UNBOUNDED),
        }
    }

    fn of_all(&self, ids: &[NodeId]) -> i64 {
        ids.iter().map(|id| self.of(*id)).fold(NO_RECORD, i64::max)
    }

    /// The last day whose records can change which of the events start by `day`.
    pub fn through(&self, id: NodeId, day: i64) -> i64 {
        let id = self.extraction.graph.core(id);
        let is_dated = matches!(self.kind(id), Type::Events | Type::Event | Type::Date);
        let day = if is_dated { day.min(self.latest(id)) } else { day };

        self.answer(id, ReachQuery::Through(day), || match self.op(id) {
            Op::Scan(_) if self.extraction.undated_scans.contains(&id) => NO_RECORD,
            Op::Entry(EntryField::Exit) => {
                self.late_exit.map_or(day, |first_day| plus(day, 1).max(first_day))
            }
            Op::Scan(_) | Op::Calendar(Calendar::Observation) => day,
            Op::Person(PersonField::Death | PersonField::Column(_)) if is_dated => day,
            Op::Constant(_) | Op::Person(_) | Op::Entry(_) | Op::Calendar(_) | Op::This(_) => {
                NO_RECORD
            }
            // What is known of the subject's own record says nothing of another's.
            Op::Linked { leaf, .. } if is_dated && self.comes_to_be_known(*leaf) => day,
            Op::Linked { .. } => NO_RECORD,
            Op::Union(members) => self.through_all(members, day),
            Op::Window { events, relation, .. } => {
                self.through(*events, day).max(self.of_window(*events, *relation, day))
            }
            Op::Filter { events, level, test } => self
                .through(*events, day)
                .max(self.testing(*events, *level, day, UNBOUNDED).whether(*test, true)),
            Op::Move { events, to: Destination::By(step) } => {
                self.through_moved(*events, *step, day)
            }
            Op::Move { events, to: Destination::ByNumber(unit, number) } => {
                self.through_shifted(*events, *unit, *number, day)
            }
            Op::Move { events, .. } | Op::Field { event: events, field: EventField::End } => {
                self.of_ends(*events, EndedEvents::by(day))
            }
            Op::Redate { events, days } => self.through_redated(*events, *days, day, None),
            Op::Episodes { events, rule } => self.through_episodes(*events, *rule, day),
            Op::Dated(events) | Op::Pick { events, which: EventPosition::Nth(_) } => {
                self.through(*events, day)
            }
            Op::Aggregate { events, function: Aggregate::Covered(from, to) } => self
                .of_all(&[*events, *from, *to])
                .max(self.of_days_during(*events, self.latest(*to))),
            Op::Summarise { events, level, value, .. } => {
                let inside = self.testing(*events, *level, self.latest(*events), UNBOUNDED);
                self.of(*events).max(inside.of(*value))
            }
            Op::Pick { events, .. }
            | Op::Field { event: events, .. }
            | Op::Aggregate { events, .. } => self.of(*events),
            Op::Call { function: Function::Shift(step), arguments } => {
                self.through_moved(arguments[0], *step, day)
            }
            Op::Call { function: Function::ShiftBy(unit), arguments } => {
                self.through_shifted(arguments[0], *unit, arguments[1], day)
            }
            Op::Call { function: Function::Earliest, arguments } => {
                self.through_all(arguments, day)
            }
            // A date that has not come yet is skipped only if it never will.
            Op::Call { function: Function::Latest, arguments } => (arguments.iter())
                .map(|date| self.through(*date, if self.is_sure(*date) { day } else { UNBOUNDED }))
                .fold(NO_RECORD, i64::max),
            Op::Call { function: Function::If, arguments } => {
                self.of_branches(arguments, |reach, value| reach.through(value, day))
            }
            Op::Call { arguments, .. } => self.of_all(arguments),
        })
    }

    /// Whether a linked person's events or date are learnt only on their days.
    fn comes_to_be_known(&self, leaf: NodeId) -> bool {
        !self.extraction.undated_scans.contains(&leaf)
            && !matches!(
                self.op(leaf),
                Op::Person(PersonField::Birth) | Op::Calendar(Calendar::Birthday)
            )
    }

    /// As [`Reach::through`], for a date that is moved by a number of steps.
    fn through_shifted(&self, date: NodeId, unit: Step, number: NodeId, day: i64) -> i64 {
        let [earliest, _] = self.extraction.graph.limits_of_shift(unit, number);
        let by = earliest.map_or(UNBOUNDED, |step| plus(day, -step.day_range().0));
        self.through(date, by).max(self.of(number))
    }

    fn through_all(&self, ids: &[NodeId], day: i64) -> i64 {
        ids.iter().map(|id| self.through(*id, day)).fold(NO_RECORD, i64::max)
    }

    /// What a window needs besides the starts of its events, to judge those that start by `day`.
    pub(super) fn of_window(&self, events: NodeId, relation: Relation, day: i64) -> i64 {
        match relation {
            Relation::Near { anchor, from: Some(from), .. } => {
                self.through_moved(anchor, from, day)
            }
            Relation::Near { anchor, to, .. } => {
                self.of_last_day(anchor, to.unwrap_or(Step::ZERO), day)
            }
            Relation::Between(from, to) => {
                self.through(from, day).max(self.of_last_day(to, Step::ZERO, day))
            }
            Relation::Timed { anchor, from: Some(from), .. } => {
                self.through_moved(anchor, from.fewest_days(), day)
            }
            // Unlike a day, the time at which it closes matters on that day itself.
            Relation::Timed { anchor, to, .. } => {
                self.of_last_day(anchor, to.map_or(Step::ZERO, Elapsed::fewest_days), plus(day, 1))
            }
            // A range that would open after it closes holds nothing, whenever it opens.
            Relation::Overlapping(from, to) => {
                let opens = self.latest(from).min(self.latest(to));
                let of_range =
                    self.through(from, opens).max(self.of_last_day(to, Step::ZERO, day.max(opens)));
                of_range.max(self.of_covering(events, opens, day))
            }
            Relation::During(anchor) => self.of_days_during(anchor, day),
            Relation::Covering(anchor) => {
                self.of(anchor).max(self.of_covering(events, self.latest(anchor), day))
            }
        }
    }

    /// For a window that closes on `anchor + step`. Of a date that is sure to come, it is enough
    /// to know that it has not come yet.
    fn of_last_day(&self, anchor: NodeId, step: Step, day: i64) -> i64 {
        match self.kind(anchor) != Type::Events && self.is_sure(anchor) {
            true => self.through_moved(anchor, step, plus(day, -1)),
            false => self.of(anchor),
        }
    }

    /// Inside a `where` whose events start by one day, and end by another.
    pub(super) fn testing(&self, events: NodeId, level: u8, started: i64, ended: i64) -> Reach<'a> {
        let mut inside = self.with(self.facts.clone());
        inside.tested.insert(level, (events, ended));
        inside.facts.forget_event(level, &self.extraction.graph);
        inside.record(DateKey::This(level), Step::ZERO, started);
        inside
    }

    /// Each value of an `if` is needed only where its test holds and those before it do not.
    fn of_branches(&self, arguments: &[NodeId], of_value: impl Fn(&Reach, NodeId) -> i64) -> i64 {
        let mut narrowed: Option<Reach> = None;
        let mut reach = NO_RECORD;
        for branch in arguments.chunks(2) {
            let here = narrowed.as_ref().unwrap_or(self);
            let [test, value] = *branch else {
                return reach
                    .max(self.with_facts(narrowed.as_ref(), |reach| of_value(reach, branch[0])));
            };
            let where_it_holds = here.given(test, true);
            reach = reach.max(self.with_facts(narrowed.as_ref(), |reach| reach.of(test))).max(
                self.with_facts(where_it_holds.as_ref().or(narrowed.as_ref()), |reach| {
                    of_value(reach, value)
                }),
            );
            narrowed = here.given(test, false).or(narrowed);
        }
        reach
    }

    /// The last day whose records can change whether the condition has this value. A criterion
    /// asks only whether it is true: `first(A) < index` is unknown, not false, if A never comes.
    pub fn whether(&self, id: NodeId, value: bool) -> i64 {
        self.answer(id, ReachQuery::Whether(value), || match self.op(id) {
            Op::Aggregate { events, .. } => self.through(*events, self.latest_of_nth(*events, 1)),
            Op::Call { function: Function::Not, arguments } => self.whether(arguments[0], !value),
            Op::Call { function: function @ (Function::And | Function::Or), arguments } => {
                self.of_connected(arguments, *function == Function::And, value)
            }
            Op::Call { function: Function::If, arguments } => {
                self.of_branches(arguments, |reach, branch| reach.whether(branch, value))
            }
            Op::Call { function: Function::Observed, arguments } => {
                self.of_all(arguments).max(self.latest_of_any(arguments))
            }
            // Each special form gives a day by which the answer is known, so the earliest holds.
            Op::Call { arguments, .. } => {
                let ordered = self.orders(id, value).into_iter().map(|(early, days, late)| {
                    self.of(late).max(self.through(early, plus(self.latest(late), -days)))
                });
                let by_year = self.latest_by_year(id, value);
                let by_year =
                    by_year.map(|(date, last)| self.through(date, self.latest_fixed(last)));
                let ongoing =
                    [true, false].into_iter().filter_map(|value| self.of_ongoing(id, value));
                let counted =
                    [true, false].into_iter().filter_map(|value| self.least_count(id, value));
                let counted =
                    counted.map(|(events, n)| self.through(events, self.latest_of_nth(events, n)));
                let in_period = self.period_that_ends_record(id).map(|period| self.of(period));
                let days = ordered.chain(counted).chain(ongoing).chain(by_year).chain(in_period);
                days.fold(self.of_all(arguments), i64::min)
            }
            _ => NO_RECORD,
        })
    }

    /// `A.end >= day` asks only whether A is still going on then, as `covering` does.
    fn of_ongoing(&self, comparison: NodeId, value: bool) -> Option<i64> {
        let [(day, days, end)] = self.orders(comparison, value)[..] else { return None };
        let Op::Field { event, field: EventField::End } = self.op(end) else { return None };
        let covered = plus(self.latest(day), days);
        Some(self.of_all(&[*event, day]).max(self.of_covering(*event, covered, UNBOUNDED)))
    }

    /// Facts are tried only where they are needed, since each set of them has answers of its own.
    fn with_facts(&self, narrowed: Option<&Reach>, ask: impl Fn(&Reach) -> i64) -> i64 {
        match (ask(self), narrowed) {
            (1.., Some(narrowed)) => ask(narrowed),
            (day, _) => day,
        }
    }

    /// In `missing(death) or death > index`, the two parts make one question about the past.
    /// Against a date that may be missing, the first part would decide alone.
    fn settles(&self, guard: NodeId, test: NodeId, is_and: bool) -> bool {
        let date = self.missing_date(guard, !is_and);
        self.orders(test, is_and).iter().any(|(early, _, late)| {
            Some(self.extraction.graph.core(*early)) == date && self.is_sure(*late)
        })
    }

    /// `and`, or else `or`. A part matters only where those before it leave the answer open.
    fn of_connected(&self, parts: &[NodeId], is_and: bool, value: bool) -> i64 {
        let mut guards = parts.to_vec();
        guards.retain(|part| self.missing_date(*part, !is_and).is_some());
        let mut narrowed: Option<Reach> = None;
        let mut reach = NO_RECORD;
        for part in parts.iter().copied() {
            if guards.contains(&part) && parts.iter().any(|test| self.settles(part, *test, is_and))
            {
                continue;
            }
            let here = narrowed.as_ref().unwrap_or(self);
            let is_guarded = guards.iter().any(|guard| self.settles(*guard, part, is_and));
            reach = reach.max(self.with_facts(narrowed.as_ref(), |reach| {
                reach.whether(part, if is_guarded { is_and } else { value })
            }));
            narrowed = here.given(part, is_and).or(narrowed);
        }
        reach
    }
}
