//! The operators that every rule of a study lowers to.

use std::fmt;
use std::sync::Arc;

use super::functions::Function;
use super::types::Number;
use crate::base::code::CodeSet;
use crate::base::day::{Day, Step, Time};
use crate::base::decimal::show;
use crate::base::mention::Mark;
use crate::base::period::CalendarPeriod;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    /// A node's inputs all have lower positions.
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Op {
    Constant(Constant),
    Person(PersonField),
    Entry(EntryField),
    /// The recorded events that have one of these codes.
    Scan(Arc<CodeSet>),
    Calendar(Calendar),
    /// The event that the [`Op::Filter`] of this level is testing.
    This(u8),
    /// A node that reads only a person's record, read for the person that the link points to. Without
    /// one it is missing or empty, and an [`Op::Aggregate`] of its events is unknown unless one exists.
    Linked {
        link: String,
        leaf: NodeId,
    },
    /// A date as an event.
    Dated(NodeId),
    Union(Vec<NodeId>),
    /// A semi-join on days, or an anti-join if `negated`. Undated events never pass.
    Window {
        events: NodeId,
        relation: Relation,
        negated: bool,
    },
    /// Levels count the `where`s around a test, from 1.
    Filter {
        events: NodeId,
        level: u8,
        test: NodeId,
    },
    Move {
        events: NodeId,
        to: Destination,
    },
    /// Each event with other days. One without a start, or that would end before it, is left out.
    Redate {
        events: NodeId,
        days: NewDays,
    },
    Episodes {
        events: NodeId,
        rule: EpisodeRule,
    },
    Pick {
        events: NodeId,
        which: EventPosition,
    },
    Field {
        event: NodeId,
        field: EventField,
    },
    Aggregate {
        events: NodeId,
        function: Aggregate,
    },
    /// A statistic of the known values that a node has for each event, as the [`Op::This`] of this level.
    Summarise {
        events: NodeId,
        level: u8,
        value: NodeId,
        statistic: EventStatistic,
    },
    Call {
        function: Function,
        arguments: Vec<NodeId>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constant {
    Number(Number),
    Date(Day),
    Text(String),
    Truth(bool),
    /// The missing value of its node's type. As a condition, it is neither true nor false.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PersonField {
    Birth,
    Death,
    Random,
    /// A number that differs between any two people.
    Id,
    Column(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryField {
    Index,
    Exit,
    Cohort,
    /// Whether the entry is the case of its risk set.
    Case,
    /// The first day of a piece of follow-up.
    Now,
}

/// Events that no file lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Calendar {
    Observation,
    /// Each 1 January of [`Calendar::YEARS`], up to `data_end`.
    NewYear,
    /// Likewise the first day of each quarter, and of each month.
    NewQuarter,
    NewMonth,
    /// The first to the [`Calendar::OLDEST`]th, up to `data_end`.
    Birthday,
}

impl Calendar {
    pub const YEARS: std::ops::RangeInclusive<i32> = 1850..=2300;
    pub const OLDEST: i32 = 130;

    /// The periods whose first days these are, if they are the same for everyone.
    pub fn period(self) -> Option<CalendarPeriod> {
        match self {
            Calendar::NewYear => Some(CalendarPeriod::Year),
            Calendar::NewQuarter => Some(CalendarPeriod::Quarter),
            Calendar::NewMonth => Some(CalendarPeriod::Month),
            Calendar::Observation | Calendar::Birthday => None,
        }
    }
}

/// How the day of an event must lie. Where an anchor has many members, one suffices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// From `anchor + from` to `anchor + to`, both included; an absent bound is open.
    Near {
        anchor: NodeId,
        from: Option<Step>,
        to: Option<Step>,
    },
    /// From one date to another.
    Between(NodeId, NodeId),
    /// Some day from its start to its end lies from one date to another.
    Overlapping(NodeId, NodeId),
    During(NodeId),
    Covering(NodeId),
    /// As `Near`, by the clock. An event without a time is at the start of its day.
    Timed {
        anchor: NodeId,
        from: Option<Elapsed>,
        to: Option<Elapsed>,
    },
}

impl Relation {
    fn anchors_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Relation::Between(from, to) | Relation::Overlapping(from, to) => vec![from, to],
            Relation::Near { anchor, .. }
            | Relation::Timed { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => vec![anchor],
        }
    }

    pub fn anchors(mut self) -> Vec<NodeId> {
        self.anchors_mut().into_iter().map(|anchor| *anchor).collect()
    }
}

/// A signed length of time, in microseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Elapsed(pub i64);

impl Elapsed {
    /// The least by which two times can differ.
    pub const INSTANT: Elapsed = Elapsed(1);

    pub fn reversed(self) -> Elapsed {
        Elapsed(-self.0)
    }

    pub fn hours(self) -> f64 {
        self.0 as f64 / Time::HOUR as f64
    }

    /// The least step from the day of a time to the day of that time plus this.
    pub fn fewest_days(self) -> Step {
        Step::Days(self.0.div_euclid(Time::DAY) as i32)
    }

    pub fn most_days(self) -> Step {
        self.reversed().fewest_days().reversed()
    }
}

/// Shows the length without its sign.
impl fmt::Display for Elapsed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let hours = self.hours().abs();
        write!(out, "{} hour{}", show(hours), if hours == 1.0 { "" } else { "s" })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    LastDay,
    By(Step),
    /// By a number of such units, as in [`Function::ShiftBy`]. Only the cuts of follow-up use it.
    ByNumber(Step, NodeId),
}

/// Dates that read an event as the [`Op::This`] of a level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NewDays {
    pub level: u8,
    pub start: NodeId,
    pub end: NodeId,
    /// Whether an event without an end goes on, and does not end on its first day.
    pub may_be_open: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EpisodeRule {
    /// The most time from an episode's last day to the start of an event that continues it.
    pub gap: Step,
    /// How long an episode outlasts the supply. It is not stockpiled.
    pub grace: Step,
    /// The least length of each event, before any are merged.
    pub lasting: Option<Step>,
    pub stockpile: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventPosition {
    /// On the nth distinct day, from 1.
    Nth(u32),
    Last,
    /// Each in turn, as in `A.value`. The summary around it puts an [`Op::This`] in its place, so
    /// no engine meets it.
    Each,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventField {
    Start,
    End,
    Code,
    System,
    /// Of a mention in a note.
    Mark(Mark),
    Column(String),
}

impl EventField {
    pub fn name(&self) -> &str {
        match self {
            EventField::Start => "start",
            EventField::End => "end",
            EventField::Code => "code",
            EventField::System => "system",
            EventField::Mark(mark) => mark.name(),
            EventField::Column(name) => name,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aggregate {
    Exists,
    Days,
    Rows,
    /// Over the known values of a number column.
    Column(Summary, String),
    /// The days from one date to another that lie in some event. The events all overlap that range.
    Covered(NodeId, NodeId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventStatistic {
    /// Of numbers or, for the least and the greatest, of dates.
    Summary(Summary),
    /// The number of different values.
    Distinct,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Summary {
    Sum,
    Mean,
    Median,
    Min,
    Max,
}

/// The values among the arguments of a [`Function::If`].
pub fn branch_values(arguments: &[NodeId]) -> Vec<NodeId> {
    arguments.chunks(2).map(|branch| branch[branch.len() - 1]).collect()
}

impl Op {
    pub fn inputs(&self) -> Vec<NodeId> {
        match self {
            Op::Constant(_) | Op::Person(_) | Op::Entry(_) | Op::Scan(_) => Vec::new(),
            Op::Calendar(_) | Op::This(_) => Vec::new(),
            Op::Union(inputs) | Op::Call { arguments: inputs, .. } => inputs.clone(),
            Op::Window { events, relation, .. } => [vec![*events], relation.anchors()].concat(),
            Op::Filter { events, test: second, .. }
            | Op::Move { events, to: Destination::ByNumber(_, second) }
            | Op::Summarise { events, value: second, .. } => vec![*events, *second],
            Op::Redate { events, days } => vec![*events, days.start, days.end],
            Op::Aggregate { events, function: Aggregate::Covered(from, to) } => {
                vec![*events, *from, *to]
            }
            Op::Dated(input)
            | Op::Linked { leaf: input, .. }
            | Op::Move { events: input, .. }
            | Op::Episodes { events: input, .. }
            | Op::Pick { events: input, .. }
            | Op::Field { event: input, .. }
            | Op::Aggregate { events: input, .. } => vec![*input],
        }
    }

    /// The events that a window or a `where` narrows.
    pub fn narrowed_events(&self) -> Option<NodeId> {
        match *self {
            Op::Window { events, .. } | Op::Filter { events, .. } => Some(events),
            _ => None,
        }
    }

    /// The events whose presence or number an aggregate gives.
    pub fn counted_events(&self) -> Option<NodeId> {
        let Op::Aggregate { events, function } = self else { return None };
        matches!(function, Aggregate::Exists | Aggregate::Days | Aggregate::Rows).then_some(*events)
    }

    /// The level of the `this` that it is, or that it gives to its inputs.
    pub fn level_mut(&mut self) -> Option<&mut u8> {
        match self {
            Op::This(level)
            | Op::Filter { level, .. }
            | Op::Summarise { level, .. }
            | Op::Redate { days: NewDays { level, .. }, .. } => Some(level),
            _ => None,
        }
    }

    /// The same operator on other inputs.
    pub fn with_inputs(mut self, other: impl Fn(NodeId) -> NodeId) -> Op {
        let inputs = match &mut self {
            Op::Constant(_)
            | Op::Person(_)
            | Op::Entry(_)
            | Op::Scan(_)
            | Op::Calendar(_)
            | Op::This(_) => Vec::new(),
            Op::Union(inputs) | Op::Call { arguments: inputs, .. } => inputs.iter_mut().collect(),
            Op::Window { events, relation, .. } => {
                [events].into_iter().chain(relation.anchors_mut()).collect()
            }
            Op::Filter { events, test: second, .. }
            | Op::Move { events, to: Destination::ByNumber(_, second) }
            | Op::Summarise { events, value: second, .. } => vec![events, second],
            Op::Redate { events, days } => vec![events, &mut days.start, &mut days.end],
            Op::Aggregate { events, function: Aggregate::Covered(from, to) } => {
                vec![events, from, to]
            }
            Op::Dated(input)
            | Op::Linked { leaf: input, .. }
            | Op::Move { events: input, .. }
            | Op::Episodes { events: input, .. }
            | Op::Pick { events: input, .. }
            | Op::Field { event: input, .. }
            | Op::Aggregate { events: input, .. } => vec![input],
        };
        inputs.into_iter().for_each(|input| *input = other(*input));
        self
    }
}
