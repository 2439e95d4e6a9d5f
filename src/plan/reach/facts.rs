//! What is known of where dates lie, and how it follows from an index or from a condition.

use std::collections::{BTreeMap, BTreeSet};

use super::{NO_RECORD, Question, Reach, UNBOUNDED, plus};
use crate::base::day::Step;
use crate::plan::*;

/// A date, by whichever node it is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// 1970-01-01, which places every fixed date.
    Epoch,
    Index,
    Now,
    This(u8),
    Nth(NodeId, u32),
    Node(NodeId),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Facts {
    /// The last day that a date plus a step can be, if the date exists. Months are kept as they
    /// are, since a step of months cannot be undone.
    pub bounds: BTreeMap<Key, BTreeMap<Step, i64>>,
    pub existing: BTreeSet<Key>,
}

impl Key {
    pub fn grain(self, graph: &Graph) -> Grain {
        match self {
            Key::Nth(id, _) | Key::Node(id) => graph[id].grain,
            _ => Grain::default(),
        }
    }
}

impl Facts {
    pub fn retain(&mut self, keeps: impl Fn(Key) -> bool) {
        self.bounds.retain(|key, _| keeps(*key));
        self.existing.retain(|key| keeps(*key));
    }

    /// A definition's `where` starts again at level 1, though it may be used inside another.
    pub fn forget_event(&mut self, level: u8, graph: &Graph) {
        self.retain(|key| key != Key::This(level) && !key.grain(graph).reads_this(level));
    }
}

impl<'a> Reach<'a> {
    fn key(&self, id: NodeId) -> Key {
        match self.op(id) {
            Op::Entry(EntryField::Index) => Key::Index,
            Op::Entry(EntryField::Now) => Key::Now,
            Op::This(level) => Key::This(*level),
            Op::Pick { events, which: Which::Nth(n) } => Key::Nth(*events, *n),
            _ => Key::Node(id),
        }
    }

    pub(super) fn bound(&self, key: Key, step: Step) -> i64 {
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
        let later = self.facts.existing.range(Key::Nth(events, n)..=Key::Nth(events, u32::MAX));
        let keys = later.copied().chain([Key::Nth(events, n)]);
        keys.map(|key| self.bound(key, Step::ZERO)).fold(UNBOUNDED, i64::min)
    }

    /// The last day on which a date can lie, or any of some events start.
    pub fn latest(&self, id: NodeId) -> i64 {
        let id = self.extraction.graph.core(id);
        let greatest =
            |ids: &[NodeId]| ids.iter().map(|id| self.latest(*id)).fold(NO_RECORD, i64::max);
        let own = || match self.op(id) {
            Op::Constant(Constant::Date(_)) => self.latest_moved(id, Step::ZERO),
            Op::Person(PersonField::Birth) => self.bound(Key::Index, Step::ZERO),
            Op::Window { events, relation, negated } => {
                self.latest(*events).min(self.latest_kept(*relation, *negated))
            }
            Op::Filter { events, level, test } => {
                let mut inside = self.testing(*events, *level, self.latest(*events), UNBOUNDED);
                inside.learn_condition(*test, true, true);
                inside.bound(Key::This(*level), Step::ZERO)
            }
            Op::Move { events, to: Destination::By(step) } => self.latest_moved(*events, *step),
            Op::Pick { events, which: Which::Nth(n) } => {
                self.latest(*events).min(self.latest_of_nth(*events, *n))
            }
            Op::Pick { events, .. } | Op::Episodes { events, .. } => self.latest(*events),
            Op::Union(arguments) | Op::Call { function: Function::Latest, arguments } => {
                greatest(arguments)
            }
            Op::Call { function: Function::Shift(step), arguments } => {
                self.latest_moved(arguments[0], *step)
            }
            Op::Call { function: Function::Earliest, arguments } => (arguments.iter())
                .filter(|date| self.is_sure(**date))
                .map(|date| self.latest(*date))
                .fold(greatest(arguments), i64::min),
            Op::Call { function: Function::If, arguments } => greatest(&Vec::from_iter(
                arguments.chunks(2).map(|branch| branch[branch.len() - 1]),
            )),
            _ => UNBOUNDED,
        };
        self.answer(id, Question::Latest, || own().min(self.bound(self.key(id), Step::ZERO)))
    }

    fn latest_moved(&self, id: NodeId, step: Step) -> i64 {
        let id = self.extraction.graph.core(id);
        match self.op(id) {
            Op::Constant(Constant::Date(day)) => {
                plus(self.bound(Key::Epoch, Step::ZERO), day.plus(step).number().into())
            }
            _ => plus(self.latest(id), step.day_range().1).min(self.bound(self.key(id), step)),
        }
    }

    fn latest_kept(&self, relation: Relation, negated: bool) -> i64 {
        match (relation, negated) {
            (Relation::Near { anchor, to: Some(to), .. }, false) => self.latest_moved(anchor, to),
            (Relation::Between(_, last) | Relation::Covering(last), false) => self.latest(last),
            (Relation::Near { anchor, from: Some(from), to: None }, true)
                if self.is_sure(anchor) =>
            {
                plus(self.latest_moved(anchor, from), -1)
            }
            _ => UNBOUNDED,
        }
    }

    /// Whether a date is never missing just because it has not come yet.
    pub fn is_sure(&self, id: NodeId) -> bool {
        let id = self.extraction.graph.core(id);
        let has_days = |events: NodeId, n: u32| {
            self.facts
                .existing
                .range(Key::Nth(events, n)..=Key::Nth(events, u32::MAX))
                .next()
                .is_some()
                || n == 1 && matches!(self.op(events), Op::Calendar(_))
        };
        self.facts.existing.contains(&self.key(id))
            || match self.op(id) {
                Op::Constant(_) | Op::Entry(_) | Op::This(_) => true,
                Op::Person(field) => *field == PersonField::Birth,
                Op::Pick { events, which: Which::Nth(n) } => has_days(*events, *n),
                Op::Pick { events, .. } => has_days(*events, 1),
                Op::Call {
                    function: Function::Shift(_) | Function::Earliest | Function::Latest,
                    arguments,
                } => self.has_steps_left() && arguments.iter().any(|date| self.is_sure(*date)),
                _ => has_days(id, 1),
            }
    }

    pub(super) fn record(&mut self, key: Key, step: Step, day: i64) {
        if day < self.bound(key, step) {
            self.facts.bounds.entry(key).or_default().insert(step, day);
            self.answers.get_mut().clear();
        }
    }

    /// Learns that the events have `n` days, of which the last is no later than `day`.
    pub(super) fn learn(&mut self, id: NodeId, n: u32, day: i64) {
        let id = self.extraction.graph.core(id);
        let day = day.min(self.latest(id));
        let key = if self.kind(id) == Type::Events { Key::Nth(id, n) } else { self.key(id) };
        if !self.has_steps_left() {
            return;
        }
        self.record(key, Step::ZERO, day);
        if self.facts.existing.insert(key) {
            self.answers.get_mut().clear();
        }
        match self.op(id) {
            Op::Constant(Constant::Date(date)) => {
                self.record(Key::Epoch, Step::ZERO, plus(day, -i64::from(date.number())))
            }
            Op::Window { events, relation, negated } => {
                self.learn(*events, n, day);
                match (*relation, negated) {
                    (Relation::Near { anchor, from: Some(from), .. }, false) => {
                        self.learn_moved(anchor, from, day)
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
            Op::Pick { events, which: Which::Nth(n) } => self.learn(*events, *n, day),
            Op::Filter { events, .. } | Op::Episodes { events, .. } => self.learn(*events, n, day),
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
    pub(super) fn learn_index(&mut self, events: NodeId, day: i64) {
        self.learn(events, 1, day);
        let (mut id, mut day) = (self.extraction.graph.core(events), day);
        while let Op::Call { function: Function::Shift(step), arguments } = self.op(id) {
            (id, day) = (self.extraction.graph.core(arguments[0]), plus(day, -step.day_range().0));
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
            Op::Constant(Constant::Date(date)) => {
                self.record(Key::Epoch, Step::ZERO, plus(day, -i64::from(date.plus(step).number())))
            }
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
                    self.learn(
                        date,
                        1,
                        plus(self.bound(Key::Epoch, Step::ZERO), last.number().into()),
                    );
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
