//! Finds rules about time that can never hold, such as `death before index`.

use super::Compiler;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;

/// Far enough to mean "no bound", and near enough to add without overflow.
const OPEN: i64 = 1 << 40;

/// A day lies from `least` to `most` days after `base`.
#[derive(Clone, Copy)]
struct Reach {
    base: Base,
    least: i64,
    most: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    /// 1970-01-01.
    Epoch,
    Index,
    Node(NodeId),
}

impl Reach {
    fn widened(self, least: i64, most: i64) -> Reach {
        Reach { least: self.least + least, most: self.most + most, ..self }
    }

    fn excludes(self, other: Reach) -> bool {
        self.base == other.base && (self.most < other.least || other.most < self.least)
    }
}

impl Compiler<'_> {
    pub(super) fn refuse_impossible_window(
        &mut self,
        window: NodeId,
        span: Span,
    ) -> Option<NodeId> {
        let mut reaches = Vec::new();
        let mut events = window;
        loop {
            events = match self.node(events).op {
                Op::Window { events, relation, negated: false } => {
                    reaches.extend(self.kept_by(relation));
                    events
                }
                Op::Window { events, .. } | Op::Filter { events, .. } => events,
                _ => break,
            };
        }
        if self.node(events).kind == Type::Event {
            reaches.extend(self.reaches(events));
        }
        self.refuse_if_disjoint(&reaches, events, span).map(|()| window)
    }

    pub(super) fn refuse_impossible_order(
        &mut self,
        left: NodeId,
        comparison: Comparison,
        right: NodeId,
        span: Span,
    ) -> Option<()> {
        let (least, most) = match comparison {
            Comparison::Equal => (0, 0),
            Comparison::NotEqual => return Some(()),
            Comparison::Less => (-OPEN, -1),
            Comparison::LessOrEqual => (-OPEN, 0),
            Comparison::Greater => (1, OPEN),
            Comparison::GreaterOrEqual => (0, OPEN),
        };
        // Two constants may be `param`s, and comparing those is a fair way to switch a rule off.
        if !self.node(left).grain.person && !self.node(right).grain.person {
            return Some(());
        }
        let allowed = self.reaches(right).into_iter().map(|reach| reach.widened(least, most));
        self.refuse_if_disjoint(&[allowed.collect(), self.reaches(left)].concat(), left, span)
    }

    fn refuse_if_disjoint(&mut self, reaches: &[Reach], subject: NodeId, span: Span) -> Option<()> {
        if !reaches.iter().any(|one| reaches.iter().any(|other| one.excludes(*other))) {
            return Some(());
        }
        let error = Diagnostic::error(format!("{} can never hold", self.quoted(span))).at(span);
        let is_life_event = |id: NodeId| {
            matches!(self.node(id).op, Op::Person(PersonField::Birth | PersonField::Death))
        };
        self.fail(
            if is_life_event(subject)
                || self.node(subject).op.inputs().into_iter().any(is_life_event)
            {
                error.note(format!("every entry has passed the built-in criterion “{ALIVE_STEP}”"))
            } else {
                error
                    .note("no day meets all of it")
                    .help("check each `before` and `after`, and the order of the dates")
            },
        )
    }

    /// Where the days that pass a window must lie.
    fn kept_by(&self, relation: Relation) -> Vec<Reach> {
        let around = |anchor: NodeId, least: i64, most: i64| {
            self.reaches(anchor).into_iter().map(move |reach| reach.widened(least, most))
        };
        match relation {
            Relation::Near { anchor, from, to } if self.node(anchor).kind == Type::Event => {
                let least = from.map_or(-OPEN, |step| step.day_range().0);
                around(anchor, least, to.map_or(OPEN, |step| step.day_range().1)).collect()
            }
            Relation::Between(from, to) => {
                around(from, 0, OPEN).chain(around(to, -OPEN, 0)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What is known of where a date, or a single event, lies.
    fn reaches(&self, date: NodeId) -> Vec<Reach> {
        let exactly = |base: Base, days: i64| Reach { base, least: days, most: days };
        let itself = exactly(Base::Node(date), 0);
        match &self.node(date).op {
            Op::Dated(inner) | Op::Field { event: inner, field: EventField::Start } => {
                self.reaches(*inner)
            }
            Op::Call { function: Function::Shift(step), arguments } => {
                let (least, most) = Step::day_range(*step);
                self.reaches(arguments[0])
                    .into_iter()
                    .map(|reach| reach.widened(least, most))
                    .collect()
            }
            Op::Constant(Constant::Date(day)) => vec![exactly(Base::Epoch, day.number().into())],
            Op::Entry(EntryField::Index) => vec![exactly(Base::Index, 0)],
            Op::Person(PersonField::Death) => {
                vec![itself, exactly(Base::Index, 0).widened(0, OPEN)]
            }
            Op::Person(PersonField::Birth) => {
                vec![itself, exactly(Base::Index, 0).widened(-OPEN, 0)]
            }
            _ => vec![itself],
        }
    }
}
