//! What is known of where dates lie, and how it follows from an index or from a condition.

use super::state::*;
use crate::base::day::{Day, Step};
use crate::plan::*;

impl<'a> Reach<'a> {
    fn key(&self, id: NodeId) -> DateKey {
        match self.op(id) {
            Op::Entry(EntryField::Index) => DateKey::Index,
            Op::Entry(EntryField::Now) => DateKey::Now,
            Op::This(level) => DateKey::This(*level),
            Op::Pick { events, which: EventPosition::Nth(n) } => DateKey::Nth(*events, *n),
            _ => DateKey::Node(id),
        }
    }

    pub(super) fn bound(&self, key: DateKey, step: Step) -> i64 {
        let implied = |(known, day): (&Step, &i64)| match (known, step) {
            (Step::Months(known), Step::Months(asked)) if asked <= *known => {
                plus(*day, Step::Months(asked - known).day_range().1)
            }
            _ => plus(*day, step.day_range().1 - known.day_range().0),
        };
        self.facts.bounds.get(&key).into_iter().flatten().map(implied).fold(UNBOUNDED, i64::min)
    }

    /// The last day that the nth day of the events can be, as far as the facts tell.
    pub(super) fn latest_of_nth(&self, events: NodeId, n: u32) -> i64 {
        let later =
            self.facts.existing.range(DateKey::Nth(events, n)..=DateKey::Nth(events, u32::MAX));
        let keys = later.copied().chain([DateKey::Nth(events, n)]);
        keys.map(|key| self.bound(key, Step::ZERO)).fold(UNBOUNDED, i64::min)
    }

    /// The last day on which a date can lie, or any of some events start.
    pub fn latest(&self, id: NodeId) -> i64 {
        let id = self.extraction.graph.core(id);
        self.answer(id, ReachQuery::Latest, || {
            self.latest_by_inputs(id).min(self.bound(self.key(id), Step::ZERO))
        })
    }

    pub(super) fn latest_of_any(&self, ids: &[NodeId]) -> i64 {
        ids.iter().map(|id| self.latest(*id)).fold(NO_RECORD, i64::max)
    }

    fn latest_by_inputs(&self, id: NodeId) -> i64 {
        match self.op(id) {
            Op::Constant(Constant::Date(_)) => self.latest_moved(id, Step::ZERO),
            Op::Constant(Constant::Unknown) => NO_RECORD,
            Op::Person(PersonField::Birth) => self.bound(DateKey::Index, Step::ZERO),
            Op::Window { events, relation, negated } => {
                self.latest(*events).min(self.latest_kept(*relation, *negated))
            }
            Op::Filter { events, level, test } => {
                let mut inside = self.testing(*events, *level, self.latest(*events), UNBOUNDED);
                inside.learn_condition(*test, true, true);
                inside.bound(DateKey::This(*level), Step::ZERO)
            }
            Op::Move { events, to: Destination::By(step) } => self.latest_moved(*events, *step),
            Op::Redate { events, days } => self
                .testing(*events, days.level, self.latest(*events), UNBOUNDED)
                .latest(days.start),
            Op::Pick { events, which: EventPosition::Nth(n) } => {
                self.latest(*events).min(self.latest_of_nth(*events, *n))
            }
            Op::Pick { events, .. } | Op::Episodes { events, .. } => self.latest(*events),
            Op::Union(arguments) | Op::Call { function: Function::Latest, arguments } => {
                self.latest_of_any(arguments)
            }
            Op::Call { function: Function::Shift(step), arguments } => {
                self.latest_moved(arguments[0], *step)
            }
            Op::Call { function: Function::ShiftBy(unit), arguments } => {
                let [_, latest] = self.extraction.graph.limits_of_shift(*unit, arguments[1]);
                latest.map_or(UNBOUNDED, |step| self.latest_moved(arguments[0], step))
            }
            Op::Call { function: Function::Earliest, arguments } => (arguments.iter())
                .filter(|date| self.is_sure(**date))
                .map(|date| self.latest(*date))
                .fold(self.latest_of_any(arguments), i64::min),
            Op::Call { function: Function::If, arguments } => {
                self.latest_of_any(&branch_values(arguments))
            }
            _ => UNBOUNDED,
        }
    }

    pub fn latest_fixed(&self, date: Day) -> i64 {
        plus(self.bound(DateKey::Epoch, Step::ZERO), date.number().into())
    }

    fn latest_moved(&self, id: NodeId, step: Step) -> i64 {
        let id = self.extraction.graph.core(id);
        match self.op(id) {
            Op::Constant(Constant::Date(day)) => self.latest_fixed(day.plus(step)),
            _ => plus(self.latest(id), step.day_range().1).min(self.bound(self.key(id), step)),
        }
    }

    fn latest_kept(&self, relation: Relation, negated: bool) -> i64 {
        match (relation, negated) {
            (Relation::Near { anchor, to: Some(to), .. }, false) => self.latest_moved(anchor, to),
            (Relation::Timed { anchor, to: Some(to), .. }, false) => {
                self.latest_moved(anchor, to.most_days())
            }
            (
                Relation::Between(_, last)
                | Relation::Overlapping(_, last)
                | Relation::Covering(last),
                false,
            ) => self.latest(last),
            (Relation::Near { anchor, from: Some(from), to: None }, true)
                if self.is_sure(anchor) =>
            {
                plus(self.latest_moved(anchor, from), -1)
            }
            _ => UNBOUNDED,
        }
    }

    /// Whether the events are known to fall on at least `n` days.
    fn has_days(&self, events: NodeId, n: u32) -> bool {
        let mut known =
            self.facts.existing.range(DateKey::Nth(events, n)..=DateKey::Nth(events, u32::MAX));
        known.next().is_some() || n == 1 && matches!(self.op(events), Op::Calendar(_))
    }

    /// Whether a date is never missing just because it has not come yet.
    pub fn is_sure(&self, id: NodeId) -> bool {
        let id = self.extraction.graph.core(id);
        self.facts.existing.contains(&self.key(id))
            || match self.op(id) {
                Op::Constant(constant) => *constant != Constant::Unknown,
                Op::Entry(_) | Op::This(_) => true,
                Op::Person(field) => *field == PersonField::Birth,
                Op::Pick { events, which: EventPosition::Nth(n) } => self.has_days(*events, *n),
                Op::Pick { events, .. } => self.has_days(*events, 1),
                Op::Call {
                    function: Function::Shift(_) | Function::Earliest | Function::Latest,
                    arguments,
                } => self.has_steps_left() && arguments.iter().any(|date| self.is_sure(*date)),
                _ => self.has_days(id, 1),
            }
    }

    pub(super) fn record(&mut self, key: DateKey, step: Step, day: i64) {
        if day < self.bound(key, step) {
            self.facts.bounds.entry(key).or_default().insert(step, day);
            self.answers.get_mut().clear();
        }
    }

    /// Learns that the events have `n` days, of which the last is no later than `day`.
    pub(super) fn learn(&mut self, id: NodeId, n: u32, day: i64) {
        let id = self.extraction.graph.core(id);
        let day = day.min(self.latest(id));
        let key = if self.kind(id) == Type::Events { DateKey::Nth(id, n) } else { self.key(id) };
        if !self.has_steps_left() {
            return;
        }
        self.record(key, Step::ZERO, day);
        if self.facts.existing.insert(key) {
            self.answers.get_mut().clear();
        }
        match self.op(id) {
            Op::Constant(Constant::Date(date)) => {
                self.record(DateKey::Epoch, Step::ZERO, plus(day, -i64::from(date.number())))
            }
            Op::Window { events, relation, negated } => {
                self.learn(*events, n, day);
                match (*relation, negated) {
                    (Relation::Near { anchor, from: Some(from), .. }, false) => {
                        self.learn_moved(anchor, from, day)
                    }
                    (Relation::Timed { anchor, from: Some(from), .. }, false) => {
                        self.learn_moved(anchor, from.fewest_days(), day)
                    }
                    (Relation::Between(anchor, _) | Relation::During(anchor), false) => {
                        self.learn(anchor, 1, day)
                    }
                    _ => {}
                }
            }
            Op::Move { events, to: Destination::By(step) } => self.learn_moved(*events, *step, day),
            Op::Call { function: Function::Shift(step), arguments } => {
                self.learn_moved(arguments[0], *step, day)
            }
            Op::Pick { events, which: EventPosition::Nth(n) } => self.learn(*events, *n, day),
            Op::Filter { events, .. } | Op::Episodes { events, .. } => self.learn(*events, n, day),
            Op::Redate { events, days } if self.extraction.graph.keeps_starts(*days) => {
                self.learn(*events, n, day)
            }
            Op::Pick { events, .. }
            | Op::Move { events, .. }
            | Op::Field { event: events, field: EventField::End } => self.learn(*events, 1, day),
            Op::Call { function: Function::Latest, arguments } => {
                let sure: Vec<NodeId> =
                    arguments.iter().copied().filter(|date| self.is_sure(*date)).collect();
                sure.into_iter().for_each(|date| self.learn(date, 1, day))
            }
            _ => {}
        }
    }

    /// Learns that the index is a day of these events. The dates under a `latest` then lie before
    /// it, if they exist. No criterion may teach that, or it would prove itself sound.
    pub(super) fn learn_index(&mut self, events: NodeId, mut day: i64) {
        self.learn(events, 1, day);
        let mut id = self.extraction.graph.core(events);
        while let Op::Call { function: Function::Shift(step), arguments } = self.op(id) {
            id = self.extraction.graph.core(arguments[0]);
            day = plus(day, -step.day_range().0);
        }
        if let Op::Call { function: Function::Latest, arguments } = self.op(id) {
            arguments.iter().for_each(|date| self.learn_if_it_exists(*date, Step::ZERO, day));
        }
    }

    fn learn_moved(&mut self, id: NodeId, step: Step, day: i64) {
        self.learn_if_it_exists(id, step, day);
        self.learn(id, 1, plus(day, -step.day_range().0));
    }

    pub(super) fn learn_if_it_exists(&mut self, id: NodeId, step: Step, day: i64) {
        let id = self.extraction.graph.core(id);
        match self.op(id) {
            Op::Constant(Constant::Date(date)) => self.record(
                DateKey::Epoch,
                Step::ZERO,
                plus(day, -i64::from(date.plus(step).number())),
            ),
            Op::Call { function: Function::Shift(inner), arguments } if step == Step::ZERO => {
                self.learn_if_it_exists(arguments[0], *inner, day)
            }
            _ if self.kind(id) != Type::Events => self.record(self.key(id), step, day),
            _ => {}
        }
    }

    /// Learns that a condition has a value or, unless it `is_known`, that it may be unknown.
    pub(super) fn learn_condition(&mut self, id: NodeId, value: bool, is_known: bool) {
        match (self.op(id), value) {
            _ if !self.has_steps_left() => {}
            (Op::Aggregate { events, .. }, true) => self.learn(*events, 1, UNBOUNDED),
            (Op::Call { function: Function::Observed, arguments }, true) if is_known => {
                if let Some(periods) =
                    self.extraction.graph.find(Op::Calendar(Calendar::Observation), Type::Events)
                {
                    self.learn(periods, 1, self.latest(arguments[0]));
                }
            }
            (Op::Call { function: Function::Not, arguments }, _) => {
                self.learn_condition(arguments[0], !value, is_known)
            }
            (Op::Call { function: Function::And, arguments }, true)
            | (Op::Call { function: Function::Or, arguments }, false) => {
                arguments.iter().for_each(|part| self.learn_condition(*part, value, is_known))
            }
            _ => {
                for (early, days, late) in self.orders(id, value) {
                    if is_known || self.is_sure(late) && self.is_sure(early) {
                        self.learn(early, 1, plus(self.latest(late), -days));
                    }
                }
                if let Some((date, last)) = self.latest_by_year(id, value).filter(|_| is_known) {
                    self.learn(date, 1, self.latest_fixed(last));
                }
                let counted = self.least_count(id, value);
                for (events, n) in
                    counted.into_iter().chain(self.missing_date(id, !value).map(|date| (date, 1)))
                {
                    self.learn(events, n, UNBOUNDED);
                }
            }
        }
    }

    /// The answers where a condition has a value, if that tells anything new.
    pub(super) fn given(&self, condition: NodeId, value: bool) -> Option<Reach<'a>> {
        let mut narrowed = self.with(self.facts.clone());
        narrowed.learn_condition(condition, value, true);
        (narrowed.facts != self.facts).then_some(narrowed)
    }
}
