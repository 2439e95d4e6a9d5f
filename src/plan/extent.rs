//! The days around index whose records a value reads, for the design diagram.

use std::cmp::{max_by_key, min_by_key};
use std::collections::BTreeSet;

use super::*;
use crate::base::day::{Day, Step};

/// The first and last day, as steps from index. An absent one is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent(pub Option<Step>, pub Option<Step>);

/// Shared nodes can be reached through exponentially many windows.
const MOST_VISITS: usize = 20_000;

impl Extent {
    pub const INDEX_DAY: Extent = Extent(Some(Step::ZERO), Some(Step::ZERO));
    const OPEN: Extent = Extent(None, None);

    fn within(self, other: Extent) -> Extent {
        let first = self.0.into_iter().chain(other.0).max_by_key(|step| step.nominal_days());
        Extent(first, self.1.into_iter().chain(other.1).min_by_key(|step| step.nominal_days()))
    }

    fn joined(self, other: Extent) -> Extent {
        let first = self.0.zip(other.0).map(|(a, b)| min_by_key(a, b, |step| step.nominal_days()));
        let last = self.1.zip(other.1).map(|(a, b)| max_by_key(a, b, |step| step.nominal_days()));
        Extent(first, last)
    }

    fn at(step: Step) -> Extent {
        Extent(Some(step), Some(step))
    }

    fn moved(self, from: Option<Step>, to: Option<Step>) -> Extent {
        Extent(self.0.zip(from).map(sum), self.1.zip(to).map(sum))
    }
}

pub(super) fn sum((one, other): (Step, Step)) -> Step {
    match (one, other) {
        (Step::ZERO, step) | (step, Step::ZERO) => step,
        (Step::Months(a), Step::Months(b)) => one.with_amount(a.saturating_add(b)),
        _ => Step::Days(one.nominal_days().saturating_add(other.nominal_days())),
    }
}

/// Places nodes around one cohort's index.
pub struct Extents<'a> {
    extraction: &'a Extraction,
    /// The date that the index is a step from, with the step back to it.
    origin: Option<(NodeId, Step)>,
    fixed_index: Option<Day>,
}

impl<'a> Extents<'a> {
    pub fn new(extraction: &'a Extraction, cohort: CohortId) -> Self {
        let graph = &extraction.graph;
        let indexes = extraction.lineage(cohort).filter_map(|cohort| cohort.index);
        let mut dates = indexes
            .map_while(|index| (index.rule == IndexRule::Date).then(|| graph.core(index.events)));
        let mut origin = dates.next().map(|date| (date, Step::ZERO));
        while let Some((date, back)) = origin {
            origin = match &graph[date].op {
                Op::Call { function: Function::Shift(step), arguments } => {
                    Some((graph.core(arguments[0]), sum((back, step.reversed()))))
                }
                Op::Entry(EntryField::Index) => dates.next().map(|date| (date, back)),
                _ => break,
            };
        }
        let fixed_index = origin.and_then(|(date, back)| match graph[date].op {
            Op::Constant(Constant::Date(day)) => Some(day.plus(back.reversed())),
            _ => None,
        });
        Extents {
            extraction,
            origin: origin.filter(|(date, _)| !graph[*date].grain.is_per_entry()),
            fixed_index,
        }
    }

    /// Where a date lies, or some events start.
    pub fn place(&self, id: NodeId) -> Extent {
        self.place_within(id, 8)
    }

    fn place_within(&self, id: NodeId, depth: usize) -> Extent {
        let graph = &self.extraction.graph;
        let id = graph.core(id);
        let Some(depth) = depth.checked_sub(1) else { return Extent::OPEN };
        let place = |id: NodeId| self.place_within(id, depth);
        match (&graph[id].op, self.origin, self.fixed_index) {
            (Op::Entry(EntryField::Index), ..) => Extent::INDEX_DAY,
            (Op::Constant(Constant::Date(day)), _, Some(index)) => {
                Extent::at(Step::Days(day.days_since(index)))
            }
            (_, Some((origin, step)), _) if origin == id => Extent::at(step),
            (Op::Call { function: Function::Shift(step), arguments }, ..) => {
                place(arguments[0]).moved(Some(*step), Some(*step))
            }
            (Op::Call { function: Function::ShiftBy(unit), arguments }, ..) => {
                let [earliest, latest] = graph.limits_of_shift(*unit, arguments[1]);
                place(arguments[0]).moved(earliest, latest)
            }
            (Op::Pick { events, .. } | Op::Filter { events, .. }, ..) => place(*events),
            (Op::Window { events, relation, negated: false }, ..) => {
                place(*events).within(self.kept(*relation, place))
            }
            _ => Extent::OPEN,
        }
    }

    fn kept(&self, relation: Relation, place: impl Fn(NodeId) -> Extent) -> Extent {
        match relation {
            Relation::Near { anchor, from, to } => place(anchor).moved(from, to),
            Relation::Timed { anchor, from, to } => {
                place(anchor).moved(from.map(Elapsed::fewest_days), to.map(Elapsed::most_days))
            }
            Relation::Between(from, to) | Relation::Overlapping(from, to) => {
                Extent(place(from).0, place(to).1)
            }
            Relation::Covering(anchor) => place(anchor),
            Relation::During(_) => Extent::OPEN,
        }
    }

    /// `None` for a value that reads no dated record, such as age or sex.
    pub fn read_by(&self, root: NodeId) -> Option<Extent> {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![(root, Extent::OPEN)];
        let mut read: Vec<Extent> = Vec::new();
        while let Some((id, extent)) = waiting.pop() {
            if seen.len() > MOST_VISITS {
                return Some(Extent::OPEN);
            } else if !seen.insert((id, extent))
                || self.origin.is_some_and(|(origin, _)| origin == id)
            {
                continue;
            }
            let node = &self.extraction.graph[id];
            match &node.op {
                Op::Scan(_) if self.extraction.undated_scans.contains(&id) => {}
                Op::Scan(_) | Op::Calendar(Calendar::Observation) => read.push(extent),
                Op::Person(PersonField::Death | PersonField::Column(_))
                    if node.kind == Type::Date =>
                {
                    read.push(extent)
                }
                Op::Call { function: Function::Observed, arguments } => {
                    read.push(Extent(self.place(arguments[0]).0, self.place(arguments[1]).1))
                }
                Op::Window { events, relation, negated } => {
                    let kept = if *negated {
                        extent
                    } else {
                        extent.within(self.kept(*relation, |id| self.place(id)))
                    };
                    let of_anchor = match *relation {
                        Relation::Near { from, to, .. } => {
                            kept.moved(to.map(Step::reversed), from.map(Step::reversed))
                        }
                        Relation::During(_) => kept,
                        _ => Extent::OPEN,
                    };
                    waiting.push((*events, kept));
                    waiting.extend(
                        node.op.inputs().into_iter().skip(1).map(|anchor| (anchor, of_anchor)),
                    );
                }
                Op::Move { events, to: Destination::By(step) } => waiting
                    .push((*events, extent.moved(Some(step.reversed()), Some(step.reversed())))),
                Op::Filter { events, test, .. } => {
                    waiting.extend([(*events, extent), (*test, Extent::OPEN)])
                }
                Op::Redate { events, days } => {
                    let is_unmoved = self.extraction.graph.keeps_starts(*days);
                    waiting.push((*events, if is_unmoved { extent } else { Extent::OPEN }))
                }
                Op::Pick { events, .. } => waiting.push((*events, Extent::OPEN)),
                op => waiting.extend(op.inputs().into_iter().map(|input| (input, extent))),
            }
        }
        read.into_iter().reduce(Extent::joined)
    }
}
