//! How far before index a person must have been observed, for a value to be what it seems.

use std::cell::Cell;
use std::cmp::{max_by_key, min_by_key};
use std::collections::{BTreeMap, BTreeSet};

use crate::base::day::Step;
use crate::plan::extent::sum;
use crate::plan::*;

/// Shared nodes can be reached through exponentially many windows.
const MOST_VISITS: usize = 200_000;

#[derive(Clone, Copy)]
pub struct LookBack {
    /// The earliest day that a window, a grace period or a limit on days reaches, or else index.
    pub first: Step,
    /// Whether a record counts however long before index it was.
    pub is_open: bool,
}

/// What is asked of a node.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Demand {
    /// Of dates and events, the first day that matters. Of a number of days, minus the most that does.
    since: Option<Step>,
    reads_ends: bool,
    /// Whether it only decides which other records count, as an anchor or a `where` does.
    is_qualifying: bool,
    /// The first day that matters of the event under each enclosing `where`.
    tested: BTreeMap<u8, Step>,
}

struct LookBackSearch<'a> {
    extraction: &'a Extraction,
    graph: &'a Graph,
    waiting: Vec<(NodeId, Demand)>,
    steps: Cell<usize>,
}

impl LookBack {
    pub fn of(extraction: &Extraction, root: NodeId) -> LookBack {
        let graph = &extraction.graph;
        let waiting = vec![(root, Demand::default())];
        let mut search = LookBackSearch { extraction, graph, waiting, steps: Cell::new(0) };
        let mut found = LookBack { first: Step::ZERO, is_open: false };
        let mut seen = BTreeSet::new();
        while let Some((id, demand)) = search.waiting.pop() {
            if !search.has_steps_left() {
                return LookBack { is_open: true, ..found };
            } else if !seen.insert((id, demand.clone())) {
                continue;
            }
            match demand.since {
                Some(since) if extraction.is_dated_scan(id) => {
                    found.first = min_by_key(found.first, since, |step| step.nominal_days());
                }
                None if extraction.is_dated_scan(id) => found.is_open |= !demand.is_qualifying,
                _ => search.visit(id, demand),
            }
        }
        found
    }
}

fn later(one: Option<Step>, other: Option<Step>) -> Option<Step> {
    max_by_key(one, other, |step| step.map(Step::nominal_days))
}

fn moved(day: Option<Step>, step: Option<Step>) -> Option<Step> {
    day.zip(step).map(sum)
}

fn earlier_by(day: Option<Step>, step: Step) -> Option<Step> {
    moved(day, Some(step.reversed()))
}

impl Demand {
    fn since(&self, since: Option<Step>) -> Demand {
        Demand { since, ..self.clone() }
    }

    /// For the test or the new days of the events that this is asked of.
    fn inside(&self, level: u8) -> Demand {
        let mut tested = self.tested.clone();
        tested.remove(&level);
        tested.extend(self.since.map(|since| (level, since)));
        Demand { since: None, reads_ends: false, is_qualifying: true, tested }
    }
}

impl LookBackSearch<'_> {
    fn has_steps_left(&self) -> bool {
        self.steps.replace(self.steps.get() + 1) < MOST_VISITS
    }

    fn ask(&mut self, id: NodeId, demand: Demand) {
        self.waiting.push((id, demand));
    }

    /// For a value that is an input of another. One that does not move with index needs no history.
    fn ask_value(&mut self, id: NodeId, demand: Demand) {
        let is_qualifying = demand.is_qualifying || !self.graph[id].grain.index;
        self.ask(id, Demand { is_qualifying, ..demand });
    }

    fn visit(&mut self, id: NodeId, demand: Demand) {
        match &self.graph[id].op {
            Op::Window { events, relation, negated: false } => {
                self.visit_window(*events, *relation, demand)
            }
            Op::Window { events, relation, .. } => {
                self.ask_anchors(*relation, Demand { is_qualifying: true, ..demand.clone() });
                self.ask(*events, demand);
            }
            Op::Filter { events, level, test: inner }
            | Op::Summarise { events, level, value: inner, .. } => {
                let since = later(demand.since, self.first_day(*events, &demand));
                self.ask(*inner, demand.since(since).inside(*level));
                self.ask(*events, demand);
            }
            Op::Redate { events, days } => {
                let date = if demand.reads_ends { days.end } else { days.start };
                let delay = self.fixed_delay(date, days.level).unwrap_or(Step::ZERO);
                let demand = demand.since(earlier_by(demand.since, delay));
                self.ask(date, demand.inside(days.level));
                self.ask(*events, demand);
            }
            Op::Episodes { events, rule } => {
                let gap = Some(rule.gap).filter(|gap| gap.nominal_days() > 1);
                let lengths = [gap, Some(rule.grace), rule.lasting].into_iter().flatten();
                let since = lengths.fold(demand.since, earlier_by);
                self.ask(*events, Demand { since, reads_ends: true, ..demand });
            }
            Op::Move { events, to: Destination::By(step) } => {
                self.ask(*events, demand.since(earlier_by(demand.since, *step)))
            }
            Op::Move { events, to: Destination::LastDay }
            | Op::Field { event: events, field: EventField::End } => {
                self.ask(*events, Demand { reads_ends: true, ..demand })
            }
            Op::Field { event: events, field: EventField::Column(_) }
            | Op::Aggregate { events, .. } => self.ask(*events, demand.since(None)),
            Op::Call { function, arguments } => self.visit_call(function, arguments, demand),
            Op::Linked { .. } => {}
            op => op.inputs().into_iter().for_each(|input| self.ask(input, demand.clone())),
        }
    }

    fn visit_window(&mut self, events: NodeId, relation: Relation, demand: Demand) {
        let kept = later(self.first_kept(relation, &demand), self.first_day(events, &demand));
        let demand = demand.since(later(demand.since, kept));
        // In `index during A`, the anchors are the records that count.
        let mut inputs = self.graph.reachable([events]).into_iter();
        let is_of_records = inputs.any(|id| self.extraction.is_dated_scan(id));
        let is_qualifying = demand.is_qualifying || is_of_records;
        self.ask_anchors(relation, Demand { is_qualifying, ..demand.clone() });
        let spans = matches!(relation, Relation::Covering(_) | Relation::Overlapping(..));
        self.ask(events, Demand { reads_ends: demand.reads_ends || spans, ..demand });
    }

    /// `demand` has the first day that matters of the events which are set against them.
    fn ask_anchors(&mut self, relation: Relation, demand: Demand) {
        let since = match relation {
            Relation::Near { to, .. } => moved(demand.since, to.map(Step::reversed)),
            Relation::Timed { to, .. } => {
                moved(demand.since, to.map(|to| to.most_days().reversed()))
            }
            Relation::During(_) => demand.since,
            _ => None,
        };
        let reads_ends = matches!(relation, Relation::During(_));
        for anchor in relation.anchors() {
            self.ask(anchor, Demand { since, reads_ends, ..demand.clone() });
        }
    }

    fn visit_call(&mut self, function: &Function, arguments: &[NodeId], demand: Demand) {
        let limited = |days: f64| Some(Step::Days(-(days.abs().min(1e6) as i32)));
        match (function, arguments) {
            (Function::Shift(step), [date]) => {
                self.ask(*date, demand.since(earlier_by(demand.since, *step)))
            }
            (Function::Compare(_), [one, other]) => {
                for (side, limit) in [(*one, *other), (*other, *one)] {
                    let since = match self.graph[limit].op {
                        Op::Constant(Constant::Number(days)) => limited(days.0),
                        _ if self.graph[limit].kind == Type::Date => self.first_day(limit, &demand),
                        _ => None,
                    };
                    self.ask_value(side, demand.since(since));
                }
            }
            (Function::Bands(cuts, _), [number]) => {
                self.ask_value(*number, demand.since(cuts.last().and_then(|cut| limited(cut.0))))
            }
            (Function::DaysBetween, [one, other]) => {
                for (side, origin) in [(*one, *other), (*other, *one)] {
                    let since = moved(self.first_day(origin, &demand), demand.since);
                    self.ask_value(side, demand.since(since));
                }
            }
            (Function::Earliest | Function::Latest | Function::ShiftBy(_), _) => {
                arguments.iter().for_each(|date| self.ask(*date, demand.clone()))
            }
            (Function::And | Function::Or | Function::If, _) => {
                for part in arguments.iter().copied() {
                    let since = demand.since.filter(|_| self.graph[part].kind != Type::Condition);
                    let is_qualifying = demand.is_qualifying || self.is_guard(part, arguments);
                    self.ask_value(part, Demand { is_qualifying, ..demand.since(since) });
                }
            }
            _ => arguments.iter().for_each(|value| self.ask_value(*value, demand.since(None))),
        }
    }

    /// Whether a test only asks if there is the event that another of the parts reads.
    fn is_guard(&self, test: NodeId, parts: &[NodeId]) -> bool {
        let tested = self.graph.tested_for_any(test);
        let others = parts.iter().copied().filter(|part| *part != test);
        !tested.is_empty() && !self.graph.picked_from(others).is_disjoint(&tested)
    }

    /// The first day on which a date can lie, or any of some events start.
    fn first_day(&self, id: NodeId, demand: &Demand) -> Option<Step> {
        let node = &self.graph[self.graph.core(id)];
        match &node.op {
            _ if !node.grain.index && !node.grain.is_per_event() || !self.has_steps_left() => None,
            Op::Entry(EntryField::Index) => Some(Step::ZERO),
            Op::This(level) => demand.tested.get(level).copied(),
            Op::Move { events, to: Destination::By(step) } => {
                moved(self.first_day(*events, demand), Some(*step))
            }
            Op::Call { function: Function::Shift(step), arguments } => {
                moved(self.first_day(arguments[0], demand), Some(*step))
            }
            Op::Call { function: Function::ShiftBy(unit), arguments } => {
                let [earliest, _] = self.graph.limits_of_shift(*unit, arguments[1]);
                moved(self.first_day(arguments[0], demand), earliest)
            }
            Op::Call { function: Function::Latest, arguments } => {
                arguments.iter().find_map(|date| self.first_day(*date, demand))
            }
            Op::Pick { events, .. } | Op::Filter { events, .. } => self.first_day(*events, demand),
            Op::Window { events, relation, negated: false } => {
                later(self.first_day(*events, demand), self.first_kept(*relation, demand))
            }
            _ => None,
        }
    }

    fn first_kept(&self, relation: Relation, demand: &Demand) -> Option<Step> {
        let first = self.first_day(relation.anchors()[0], demand);
        match relation {
            Relation::Near { from, .. } => moved(first, from),
            Relation::Timed { from, .. } => moved(first, from.map(Elapsed::fewest_days)),
            _ => first,
        }
    }

    /// The time that the study adds to a day of the `this` of a level, to make a date.
    fn fixed_delay(&self, date: NodeId, level: u8) -> Option<Step> {
        let delay = |date: &NodeId| self.fixed_delay(*date, level);
        match &self.graph[self.graph.core(date)].op {
            _ if !self.has_steps_left() => None,
            Op::This(this) => (*this == level).then_some(Step::ZERO),
            // The exit of an entry with several rows is the end of the longest.
            Op::Field { event: events, field: EventField::End }
            | Op::Pick { events, .. }
            | Op::Episodes { events, .. } => delay(events),
            Op::Redate { days, .. } => self.fixed_delay(days.end, days.level),
            Op::Call { function: Function::Shift(step), arguments } => {
                moved(delay(&arguments[0]), Some(*step))
            }
            Op::Call { function: Function::Earliest, arguments } => {
                arguments.iter().filter_map(delay).min_by_key(|step| step.nominal_days())
            }
            Op::Call { function: Function::Latest | Function::If, arguments } => {
                arguments.iter().filter_map(delay).max_by_key(|step| step.nominal_days())
            }
            _ => None,
        }
    }
}
