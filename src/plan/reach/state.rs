//! What is known of an entry, and the answers that have been worked out from that.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::base::day::Step;
use crate::plan::*;

pub const UNBOUNDED: i64 = 1 << 40;

/// The reach of a value that needs no dated record.
pub const NO_RECORD: i64 = -UNBOUNDED;

/// Past this much work on one cohort, whatever is left counts as unbounded.
pub const MOST_STEPS: usize = 2_000_000;

pub(super) fn plus(day: i64, days: i64) -> i64 {
    if day.abs() >= UNBOUNDED { day } else { day + days }
}

/// Answers for the entries of which some facts are known.
pub struct Reach<'a> {
    pub(super) extraction: &'a Extraction,
    pub(super) facts: DateFacts,
    /// The events under each enclosing `where`, and the day by which those of interest end.
    pub(super) tested: BTreeMap<u8, (NodeId, i64)>,
    /// Where an `until:` is known later than its own day: the first day at risk.
    pub(super) late_exit: Option<i64>,
    /// False to learn what would be known if every `gap:` were a `grace:`.
    pub(super) bridges_gaps: bool,
    /// The days after its last on which a record's end counts as known.
    pub(super) delay_of_ends: i64,
    pub(super) answers: RefCell<BTreeMap<(NodeId, ReachQuery), i64>>,
    steps: Rc<Cell<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ReachQuery {
    Latest,
    Through(i64),
    EndedEvents(EndedEvents),
    Whether(bool),
}

/// A date, by whichever node it is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DateKey {
    /// 1970-01-01, which places every fixed date.
    Epoch,
    Index,
    Now,
    This(u8),
    Nth(NodeId, u32),
    Node(NodeId),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct DateFacts {
    /// The last day that a date plus a step can be, if the date exists. Months are kept as they
    /// are, since a step of months cannot be undone.
    pub bounds: BTreeMap<DateKey, BTreeMap<Step, i64>>,
    pub existing: BTreeSet<DateKey>,
}

impl DateKey {
    pub fn grain(self, graph: &Graph) -> Grain {
        match self {
            DateKey::Nth(id, _) | DateKey::Node(id) => graph[id].grain,
            _ => Grain::default(),
        }
    }
}

impl DateFacts {
    pub fn retain(&mut self, keeps: impl Fn(DateKey) -> bool) {
        self.bounds.retain(|key, _| keeps(*key));
        self.existing.retain(|key| keeps(*key));
    }

    /// A definition's `where` starts again at level 1, though it may be used inside another.
    pub fn forget_event(&mut self, level: u8, graph: &Graph) {
        self.retain(|key| key != DateKey::This(level) && !key.grain(graph).reads_this(level));
    }
}

/// The events whose `end + wait` is no later than `day`, among those that start by `started`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EndedEvents {
    pub(super) day: i64,
    /// Kept apart from `day`, so that a wait of a month makes up for a gap of a month.
    pub(super) wait: Step,
    pub(super) started: i64,
}

impl EndedEvents {
    pub fn by(day: i64) -> EndedEvents {
        EndedEvents { day, wait: Step::ZERO, started: UNBOUNDED }
    }

    /// The last day that `end + step` can be.
    pub(super) fn last_day_after(self, step: Step) -> i64 {
        match (self.wait, step) {
            (Step::Months(wait), Step::Months(months)) if months <= wait => {
                plus(self.day, Step::Months(months - wait).day_range().1)
            }
            _ => plus(self.day, step.day_range().1 - self.wait.day_range().0),
        }
    }
}

impl<'a> Reach<'a> {
    /// Knows nothing but that `index` is day 0.
    pub fn new(extraction: &'a Extraction) -> Self {
        let mut reach = Reach {
            extraction,
            facts: DateFacts::default(),
            tested: Default::default(),
            late_exit: None,
            bridges_gaps: true,
            delay_of_ends: 0,
            answers: Default::default(),
            steps: Default::default(),
        };
        reach.record(DateKey::Index, Step::ZERO, 0);
        reach
    }

    pub(super) fn with(&self, facts: DateFacts) -> Reach<'a> {
        let tested = self.tested.clone();
        let steps = self.steps.clone();
        Reach { facts, tested, answers: RefCell::default(), steps, ..*self }
    }

    pub fn without_bridged_gaps(&self) -> Reach<'a> {
        Reach { bridges_gaps: false, ..self.with(self.facts.clone()) }
    }

    /// The same, where each piece of follow-up starts on or after this day. `now` counts as it.
    pub fn with_now(&self, day: i64) -> Reach<'a> {
        let mut reach = self.with(self.facts.clone());
        reach.record(DateKey::Now, Step::ZERO, day);
        reach
    }

    /// Shows whether a value needs to know that a record ends on its very day.
    pub fn with_ends_a_day_late(&self) -> Reach<'a> {
        Reach { delay_of_ends: 1, ..self.with(self.facts.clone()) }
    }

    pub(super) fn op(&self, id: NodeId) -> &'a Op {
        &self.extraction.graph[id].op
    }

    pub(super) fn kind(&self, id: NodeId) -> Type {
        self.extraction.graph[id].kind
    }

    pub(super) fn has_steps_left(&self) -> bool {
        self.steps.replace(self.steps.get() + 1) < MOST_STEPS
    }

    /// Whether an answer may be unbounded only because the work ran out.
    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MOST_STEPS
    }

    pub(super) fn answer(
        &self,
        id: NodeId,
        question: ReachQuery,
        work: impl FnOnce() -> i64,
    ) -> i64 {
        if let Some(answer) = self.answers.borrow().get(&(id, question)) {
            return *answer;
        }
        let answer = if self.has_steps_left() { work() } else { UNBOUNDED };
        self.answers.borrow_mut().insert((id, question), answer);
        answer
    }
}
