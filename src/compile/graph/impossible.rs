//! Finds rules about time that can never hold, such as `death before index`.

use super::builder::PlanBuilder;
use crate::compile::prelude::*;

/// Far enough to mean "no bound", and near enough to add without overflow.
const OPEN: i64 = 1 << 40;

/// A day lies from `least` to `most` days after `base`.
#[derive(Clone, Copy)]
struct DayRange {
    base: RangeBase,
    least: i64,
    most: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum RangeBase {
    /// 1970-01-01.
    Epoch,
    Index,
    Node(NodeId),
}

impl DayRange {
    fn exactly(base: RangeBase, days: i64) -> DayRange {
        DayRange { base, least: days, most: days }
    }

    fn widened(self, least: i64, most: i64) -> DayRange {
        DayRange { least: self.least + least, most: self.most + most, ..self }
    }

    fn excludes(self, other: DayRange) -> bool {
        self.base == other.base && (self.most < other.least || other.most < self.least)
    }
}

pub fn refuse_impossible_window(
    builder: &mut PlanBuilder,
    window: NodeId,
    span: Span,
) -> Option<NodeId> {
    let mut ranges = Vec::new();
    let mut events = window;
    loop {
        events = match builder.node(events).op {
            Op::Window { events, relation, negated: false } => {
                ranges.extend(kept_by(builder, relation));
                events
            }
            Op::Window { events, .. } | Op::Filter { events, .. } => events,
            _ => break,
        };
    }
    if builder.node(events).kind == Type::Event {
        ranges.extend(day_ranges(builder, events));
    }
    refuse_if_disjoint(builder, &ranges, events, span).map(|()| window)
}

pub fn refuse_impossible_order(
    builder: &mut PlanBuilder,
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
    if !builder.node(left).grain.person && !builder.node(right).grain.person {
        return Some(());
    }
    let ranges = [ranges_around(builder, right, least, most), day_ranges(builder, left)].concat();
    refuse_if_disjoint(builder, &ranges, left, span)
}

fn refuse_if_disjoint(
    builder: &mut PlanBuilder,
    ranges: &[DayRange],
    subject: NodeId,
    span: Span,
) -> Option<()> {
    if !ranges.iter().any(|one| ranges.iter().any(|other| one.excludes(*other))) {
        return Some(());
    }
    let error = error!(span, "{} can never hold", builder.quoted(span));
    let is_of_life = [subject].into_iter().chain(builder.node(subject).op.inputs()).any(|id| {
        matches!(builder.node(id).op, Op::Person(PersonField::Birth | PersonField::Death))
    });
    if is_of_life && !builder.ignores_bounds {
        let note = format!("every entry has passed the built-in criterion “{ALIVE_STEP}”");
        return builder.fail(error.note(note));
    }
    let error = error.note("no day meets all of it");
    builder.fail(error.help("check each `before` and `after`, and the order of the dates"))
}

/// Where the days that pass a window must lie.
fn kept_by(builder: &PlanBuilder, relation: Relation) -> Vec<DayRange> {
    match relation {
        Relation::Near { anchor, from, to } if builder.node(anchor).kind == Type::Event => {
            let least = from.map_or(-OPEN, |step| step.day_range().0);
            ranges_around(builder, anchor, least, to.map_or(OPEN, |step| step.day_range().1))
        }
        Relation::Between(from, to) => {
            [ranges_around(builder, from, 0, OPEN), ranges_around(builder, to, -OPEN, 0)].concat()
        }
        Relation::Overlapping(_, to) => ranges_around(builder, to, -OPEN, 0),
        _ => Vec::new(),
    }
}

/// What is known of where a date, or a single event, lies.
fn day_ranges(builder: &PlanBuilder, date: NodeId) -> Vec<DayRange> {
    let index = DayRange::exactly(RangeBase::Index, 0);
    let itself = DayRange::exactly(RangeBase::Node(date), 0);
    match &builder.node(date).op {
        Op::Dated(inner) | Op::Field { event: inner, field: EventField::Start } => {
            day_ranges(builder, *inner)
        }
        Op::Call { function: Function::Shift(step), arguments } => {
            let (least, most) = Step::day_range(*step);
            ranges_around(builder, arguments[0], least, most)
        }
        Op::Constant(Constant::Date(day)) => {
            vec![DayRange::exactly(RangeBase::Epoch, day.number().into())]
        }
        Op::Entry(EntryField::Index) => vec![index],
        Op::Person(_) if builder.ignores_bounds => vec![itself],
        // Every entry is alive at index.
        Op::Person(PersonField::Death) => vec![itself, index.widened(0, OPEN)],
        Op::Person(PersonField::Birth) => vec![itself, index.widened(-OPEN, 0)],
        _ => vec![itself],
    }
}

/// Where a day lies that is from `least` to `most` days after a date.
fn ranges_around(builder: &PlanBuilder, date: NodeId, least: i64, most: i64) -> Vec<DayRange> {
    day_ranges(builder, date).into_iter().map(|range| range.widened(least, most)).collect()
}
