//! Finds where a rule sets some days against others, and what each of the two is made from.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::day::{Day, Step};
use crate::plan::*;

/// A date, or the days of some events.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ComparedDays {
    /// What they are a fixed time from. For a fixed date it is absent, and stands for 1970-01-01.
    pub base: Option<NodeId>,
    /// That time, in days.
    pub shift: i64,
    /// The leaves whose days these are.
    pub origins: BTreeSet<NodeId>,
    /// Those, and the leaves whose days decide which of them are kept.
    pub records: BTreeSet<NodeId>,
}

/// A limit between one day and the next, which a rule treats differently.
#[derive(Clone, Copy)]
pub struct DayLimit {
    /// The earlier of the two, counted from the base of the other side.
    pub day: i64,
    /// Whether the rule asks for the days up to it, and not those after it.
    pub closes: bool,
}

#[derive(Clone)]
pub struct DayComparison {
    pub subject: ComparedDays,
    pub other: ComparedDays,
    /// For the base of the subject. Absent where any two days may be told apart.
    pub limits: Option<Vec<DayLimit>>,
}

/// What `index`, `exit` and each `this` stand for. One that has no entry stands for itself.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedDays(BTreeMap<Op, ComparedDays>);

impl DayLimit {
    fn opening_on(day: i64) -> DayLimit {
        DayLimit { day: day - 1, closes: false }
    }

    fn closing_on(day: i64) -> DayLimit {
        DayLimit { day, closes: true }
    }

    /// For a whole number that is compared with a constant.
    fn all_of(comparison: Comparison, constant: f64) -> Vec<DayLimit> {
        let constant = constant.clamp(-1e9, 1e9);
        let [below, above] = [constant.floor() as i64, constant.ceil() as i64];
        match comparison {
            Comparison::Less => vec![DayLimit::closing_on(above - 1)],
            Comparison::LessOrEqual => vec![DayLimit::closing_on(below)],
            Comparison::Greater => vec![DayLimit::opening_on(below + 1)],
            Comparison::GreaterOrEqual => vec![DayLimit::opening_on(above)],
            _ => vec![DayLimit::opening_on(above), DayLimit::closing_on(below)],
        }
    }
}

impl ComparedDays {
    pub fn has_origin(&self, graph: &Graph, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.origins.iter().any(|id| is_wanted(&graph[*id].op))
    }

    pub fn is_from(&self, graph: &Graph, field: EntryField) -> bool {
        self.base.is_some_and(|id| graph[id].op == Op::Entry(field))
    }

    /// Whether the calendar, the index or the exit gives any of them.
    pub fn are_scheduled(&self, graph: &Graph) -> bool {
        self.base.is_none()
            || self.has_origin(graph, |op| match op {
                Op::Calendar(calendar) => calendar.period().is_some(),
                _ => matches!(op, Op::Constant(Constant::Date(_)) | Op::Entry(_)),
            })
    }
}

impl DayComparison {
    fn new(subject: ComparedDays, other: ComparedDays, limits: Option<Vec<DayLimit>>) -> Self {
        let shifted =
            |limit: DayLimit| DayLimit { day: limit.day + other.shift - subject.shift, ..limit };
        let limits = limits.map(|limits| limits.into_iter().map(shifted).collect());
        DayComparison { subject, other, limits }
    }

    fn reversed(&self) -> DayComparison {
        let reversed = |limit: &DayLimit| DayLimit { day: -limit.day - 1, closes: !limit.closes };
        let limits = self.limits.as_ref().map(|limits| limits.iter().map(reversed).collect());
        DayComparison { subject: self.other.clone(), other: self.subject.clone(), limits }
    }
}

impl NamedDays {
    /// The same, where `name` stands for these days.
    pub fn with(&self, name: Op, days: ComparedDays) -> NamedDays {
        let mut named = self.clone();
        named.0.insert(name, days);
        named
    }

    pub fn days(&self, graph: &Graph, id: NodeId) -> ComparedDays {
        let (base, shift) = unshifted(graph, id);
        let mut days = ComparedDays { base, shift, ..ComparedDays::default() };
        if let Some(named) = base.and_then(|base| self.0.get(&graph[base].op)) {
            days.base = named.base;
            days.shift += named.shift;
        }
        for (leaves, are_origins) in [(&mut days.origins, true), (&mut days.records, false)] {
            for leaf in leaves_of(graph, id, are_origins) {
                let op = &graph[leaf].op;
                if matches!(op, Op::This(level) if !graph[id].grain.reads_this(*level)) {
                    continue;
                }
                leaves.insert(leaf);
                let named = self.0.get(op).into_iter();
                leaves.extend(
                    named.flat_map(|it| if are_origins { &it.origins } else { &it.records }),
                );
            }
        }
        days.origins.retain(|id| !matches!(graph[*id].op, Op::This(_)));
        days.records.retain(|id| !matches!(graph[*id].op, Op::This(_)));
        days
    }

    /// All that a rule makes, each both ways round. It passes over the conditions that `is_settled`.
    pub fn comparisons(
        &self,
        graph: &Graph,
        rule: NodeId,
        is_settled: impl Fn(NodeId) -> bool,
    ) -> Vec<DayComparison> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let mut waiting = vec![(rule, self.clone())];
        while let Some((id, named)) = waiting.pop() {
            let Node { op, kind, grain, .. } = &graph[id];
            let named = if grain.is_per_event() { named } else { self.clone() };
            if !seen.insert((id, named.clone()))
                || *kind == Type::Condition && !grain.is_per_event() && is_settled(id)
            {
                continue;
            }
            let (made, inputs) = named.made_by(graph, op);
            found.extend(made.into_iter().flat_map(|made| [made.reversed(), made]));
            let inside = match *op {
                Op::Filter { events, level, .. }
                | Op::Summarise { events, level, .. }
                | Op::Redate { events, days: NewDays { level, .. } } => {
                    Some(named.with(Op::This(level), named.days(graph, events)))
                }
                _ => None,
            };
            for (position, input) in inputs.into_iter().enumerate() {
                waiting.push((
                    input,
                    inside.as_ref().filter(|_| position > 0).unwrap_or(&named).clone(),
                ));
            }
        }
        found
    }

    /// The comparisons of the operator itself, and the nodes in which to look for more.
    fn made_by(&self, graph: &Graph, op: &Op) -> (Vec<DayComparison>, Vec<NodeId>) {
        let compare = |subject: NodeId, other: Option<NodeId>, limits| {
            let other = other.map(|id| self.days(graph, id)).unwrap_or_default();
            DayComparison::new(self.days(graph, subject), other, limits)
        };
        let made = match op {
            Op::Window { events, relation, negated } => {
                let mut made = Vec::new();
                for (anchor, limits) in limits_of_window(*relation) {
                    let Some(limits) = limits else {
                        made.push(compare(*events, Some(anchor), None));
                        continue;
                    };
                    for DayLimit { day, closes } in limits {
                        let limit = DayLimit { day, closes: closes != *negated };
                        let dates = limiting_dates(graph, anchor, closes).into_iter();
                        made.extend(
                            dates.map(|date| compare(*events, Some(date), Some(vec![limit]))),
                        );
                    }
                }
                made
            }
            // The code of the first of several kinds of record tells their order.
            Op::Field { event, field: EventField::Code | EventField::System }
                if matches!(graph[*event].op, Op::Pick { .. }) =>
            {
                vec![compare(*event, Some(*event), None)]
            }
            Op::Call { function: Function::Compare(comparison), arguments } => {
                let [left, right] = [arguments[0], arguments[1]];
                match (&graph[left].op, &graph[right].op) {
                    _ if graph[left].kind == Type::Date => {
                        vec![compare(left, Some(right), Some(DayLimit::all_of(*comparison, 0.0)))]
                    }
                    (
                        Op::Call { function, arguments },
                        Op::Constant(Constant::Number(constant)),
                    ) => {
                        let limits = DayLimit::all_of(*comparison, constant.0);
                        let made = match function {
                            Function::Year => compare(arguments[0], None, ends_of_years(limits)),
                            Function::DaysBetween => {
                                compare(arguments[1], Some(arguments[0]), Some(limits))
                            }
                            _ => return (Vec::new(), op.inputs()),
                        };
                        return (vec![made], arguments.clone());
                    }
                    _ => Vec::new(),
                }
            }
            Op::Call { function, arguments } => match function {
                Function::DaysBetween | Function::YearsBetween => {
                    vec![compare(arguments[1], Some(arguments[0]), None)]
                }
                Function::Year | Function::Quarter | Function::Month | Function::Day => {
                    vec![compare(arguments[0], None, None)]
                }
                Function::In if graph[arguments[0]].kind == Type::Date => {
                    arguments[1..].iter().map(|it| compare(arguments[0], Some(*it), None)).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        (made, op.inputs())
    }
}

/// For each anchor.
fn limits_of_window(relation: Relation) -> Vec<(NodeId, Option<Vec<DayLimit>>)> {
    let between = |from: Option<Step>, to: Option<Step>| {
        let opening = from.map(|step| DayLimit::opening_on(step.nominal_days().into()));
        let closing = to.map(|step| DayLimit::closing_on(step.nominal_days().into()));
        Some(opening.into_iter().chain(closing).collect())
    };
    let same_day = Some(Step::ZERO);
    match relation {
        Relation::Near { anchor, from, to } => vec![(anchor, between(from, to))],
        Relation::Timed { anchor, from, to } => {
            vec![(anchor, between(from.map(Elapsed::fewest_days), to.map(Elapsed::most_days)))]
        }
        Relation::Between(from, to) | Relation::Overlapping(from, to) => {
            vec![(from, between(same_day, None)), (to, between(None, same_day))]
        }
        Relation::Covering(anchor) => vec![(anchor, between(same_day, same_day))],
        Relation::During(anchor) => vec![(anchor, None)],
    }
}

/// A window that closes on the earliest of some dates closes on each, and likewise one that opens on the latest.
fn limiting_dates(graph: &Graph, anchor: NodeId, closes: bool) -> Vec<NodeId> {
    match (&graph[graph.core(anchor)].op, closes) {
        (Op::Call { function: Function::Earliest, arguments }, true)
        | (Op::Call { function: Function::Latest, arguments }, false) => arguments.clone(),
        _ => vec![anchor],
    }
}

/// Turns limits on a year into limits on a date.
fn ends_of_years(limits: Vec<DayLimit>) -> Option<Vec<DayLimit>> {
    let each = limits.into_iter().map(|limit| {
        let last = Day::from_parts(limit.day.clamp(0, 9999) as i32, 12, 31)?;
        Some(DayLimit { day: last.number().into(), ..limit })
    });
    each.collect()
}

/// The node that some days are a fixed time from, and that time.
fn unshifted(graph: &Graph, mut id: NodeId) -> (Option<NodeId>, i64) {
    let mut shift = 0;
    loop {
        id = graph.core(id);
        let (inner, step) = match &graph[id].op {
            Op::Constant(Constant::Date(day)) => return (None, shift + i64::from(day.number())),
            Op::Call { function: Function::Shift(step), arguments } => (arguments[0], step),
            Op::Move { events, to: Destination::By(step) } => (*events, step),
            _ => return (Some(id), shift),
        };
        id = inner;
        shift += i64::from(step.nominal_days());
    }
}

fn leaves_of(graph: &Graph, root: NodeId, only_origins: bool) -> Vec<NodeId> {
    let mut found = BTreeSet::from([root]);
    graph.walk(root, |op| {
        let inputs = match op {
            Op::Linked { .. } => Vec::new(),
            // A test that does not read the event says nothing of its day.
            Op::Filter { events, test, .. } if !graph[*test].grain.is_per_event() => vec![*events],
            Op::Redate { events, days } => vec![*events, days.start],
            _ if !only_origins => op.inputs(),
            Op::Call { function: Function::If, arguments } => branch_values(arguments),
            Op::Union(_)
            | Op::Summarise { .. }
            | Op::Call { function: Function::Earliest | Function::Latest, .. } => op.inputs(),
            _ => op.inputs().into_iter().take(1).collect(),
        };
        found.extend(&inputs);
        inputs
    });
    let is_leaf = |op: &Op| op.inputs().is_empty() || matches!(op, Op::Linked { .. });
    found.into_iter().filter(|id| is_leaf(&graph[*id].op)).collect()
}
