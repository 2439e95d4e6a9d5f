//! The graph of a study's operators, in which equal nodes are merged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::functions::*;
use super::operators::*;
use super::types::*;
use crate::base::code::{CodeSet, OMOP_PERIODS};

/// What a node's value depends on. The engine works it out once for each combination of those.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Grain {
    pub person: bool,
    pub index: bool,
    pub exit: bool,
    pub cohort: bool,
    pub case: bool,
    pub now: bool,
    /// Whether it reads an [`EventPosition::Each`], and so still awaits its summary.
    pub each: bool,
    /// Bit `level - 1` is set for each `this` that the node reads and does not bind.
    tested_events: u64,
}

impl Grain {
    pub fn is_per_entry(self) -> bool {
        self.index || self.exit || self.cohort || self.case || self.now
    }

    pub fn is_per_event(self) -> bool {
        self.tested_events != 0
    }

    pub fn reads_this(self, level: u8) -> bool {
        self.tested_events & (1 << (level - 1)) != 0
    }

    /// Whether it reads the `this` of that level, or of one within it.
    pub fn reads_this_from(self, level: u8) -> bool {
        self.tested_events >> (level - 1) != 0
    }

    /// 0 for what is known of a person, and greater for each further way in which rows multiply.
    pub fn fineness(self) -> u32 {
        match self.tested_events.checked_ilog2() {
            Some(level) => 3 + level,
            None => u32::from(self.is_per_entry()) + u32::from(self.now),
        }
    }

    pub(super) fn without(self, level: u8) -> Grain {
        Grain { tested_events: self.tested_events & !(1 << (level - 1)), ..self }
    }

    pub(super) fn join(self, other: Grain) -> Grain {
        Grain {
            person: self.person || other.person,
            index: self.index || other.index,
            exit: self.exit || other.exit,
            cohort: self.cohort || other.cohort,
            case: self.case || other.case,
            now: self.now || other.now,
            each: self.each || other.each,
            tested_events: self.tested_events | other.tested_events,
        }
    }
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub kind: Type,
    pub grain: Grain,
    /// The length of the longest path to a leaf.
    pub depth: usize,
    /// A node with the same value that takes less work.
    pub shortcut: Option<NodeId>,
}

#[derive(Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    known: BTreeMap<(Op, Type), NodeId>,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.position()]
    }
}

impl Graph {
    /// Only the compiler adds nodes, and it has checked the types of their inputs.
    pub(crate) fn add(&mut self, op: Op, kind: Type) -> NodeId {
        let key = (op, kind);
        if let Some(id) = self.known.get(&key) {
            return *id;
        }
        let depth = key.0.inputs().iter().map(|input| self[*input].depth + 1).max().unwrap_or(0);
        let grain = self.grain_of(&key.0);
        let shortcut = self.shortcut(&key.0, kind);
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node { op: key.0.clone(), kind, grain, depth, shortcut });
        self.known.insert(key, id);
        id
    }

    fn grain_of(&self, op: &Op) -> Grain {
        let person = Grain { person: true, ..Grain::default() };
        match op {
            Op::Person(_) | Op::Scan(_) | Op::Calendar(_) | Op::Linked { .. } => person,
            Op::Entry(EntryField::Index) => Grain { index: true, ..person },
            Op::Entry(EntryField::Exit) => Grain { exit: true, ..person },
            Op::Entry(EntryField::Cohort) => Grain { cohort: true, ..person },
            Op::Entry(EntryField::Case) => Grain { case: true, ..person },
            Op::Entry(EntryField::Now) => Grain { now: true, ..person },
            Op::This(level) => Grain { tested_events: 1 << (level - 1), ..person },
            Op::Filter { events, level, test: inner }
            | Op::Summarise { events, level, value: inner, .. } => {
                self[*events].grain.join(self[*inner].grain.without(*level))
            }
            Op::Redate { events, days } => {
                let of_days = self[days.start].grain.join(self[days.end].grain);
                self[*events].grain.join(of_days.without(days.level))
            }
            Op::Pick { events, which: EventPosition::Each } => {
                Grain { each: true, ..self[*events].grain }
            }
            _ => {
                let person = matches!(op, Op::Call { function: Function::Observed, .. });
                // Each cohort has its own cut-off.
                let cohort =
                    matches!(op, Op::Call { function: Function::Fitted(_, Type::Condition), .. });
                let of_call = Grain { person: person || cohort, cohort, ..Grain::default() };
                op.inputs().iter().fold(of_call, |grain, input| grain.join(self[*input].grain))
            }
        }
    }

    pub fn find(&self, op: Op, kind: Type) -> Option<NodeId> {
        self.known.get(&(op, kind)).copied()
    }

    /// Inputs first.
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The node itself, without the wrappers that turn a date into an event and back.
    pub fn core(&self, mut id: NodeId) -> NodeId {
        while let Op::Dated(inner) | Op::Field { event: inner, field: EventField::Start } =
            self[id].op
        {
            id = inner;
        }
        id
    }

    /// For `first(omop_observation_period covering day)`, the day.
    pub fn day_in_period(&self, id: NodeId) -> Option<NodeId> {
        let Op::Pick { events, .. } = self[id].op else { return None };
        let Op::Window { events, relation: Relation::Covering(day), negated: false } =
            self[events].op
        else {
            return None;
        };
        let Op::Scan(set) = &self[events].op else { return None };
        matches!(&**set, CodeSet::System(system) if system == OMOP_PERIODS).then_some(day)
    }

    pub fn keeps_starts(&self, days: NewDays) -> bool {
        self[self.core(days.start)].op == Op::This(days.level)
    }

    /// The dates under an `earliest`, or else the date itself.
    pub fn earliest_of(&self, date: NodeId) -> Vec<NodeId> {
        let is_earliest =
            |node: &Node| matches!(node.op, Op::Call { function: Function::Earliest, .. });
        let calls = self.reachable_while(date, is_earliest);
        let dates = calls.iter().flat_map(|id| self[*id].op.inputs()).chain([date]);
        dates.filter(|id| !calls.contains(id)).collect()
    }

    /// The events of which the roots read a first, a last or a summary, which is missing without any.
    pub fn picked_from(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut found = BTreeSet::new();
        for root in roots {
            self.walk(root, |op| match *op {
                Op::Pick { events, .. }
                | Op::Aggregate { events, function: Aggregate::Column(..) }
                | Op::Summarise { events, statistic: EventStatistic::Summary(_), .. } => {
                    found.insert(events);
                    Vec::new()
                }
                Op::Aggregate { .. } | Op::Summarise { .. } => Vec::new(),
                _ => op.inputs(),
            });
        }
        found
    }

    /// The events of which a condition asks whether there are any, as `A` and `missing(last(A))` do.
    pub fn tested_for_any(&self, test: NodeId) -> BTreeSet<NodeId> {
        match &self[test].op {
            Op::Call { function: Function::Not, arguments } => self.tested_for_any(arguments[0]),
            Op::Call { function: Function::IsMissing, arguments } => {
                self.picked_from([arguments[0]])
            }
            Op::Aggregate { events, function: Aggregate::Exists } => [*events].into(),
            _ => BTreeSet::new(),
        }
    }

    /// The links that a node goes through, and what it reads at their end.
    pub fn unlinked(&self, mut id: NodeId) -> (Vec<&str>, NodeId) {
        let mut path = Vec::new();
        while let Op::Linked { link, leaf } = &self[id].op {
            path.push(link.as_str());
            id = *leaf;
        }
        (path, id)
    }

    /// The linked nodes that some members of a set of events come from. Anchors and tests are none.
    pub fn linked_sources(&self, events: NodeId) -> Vec<NodeId> {
        let mut found = Vec::new();
        self.walk(events, |op| {
            let sources = match op {
                Op::Union(members)
                | Op::Call {
                    function: Function::Earliest | Function::Latest,
                    arguments: members,
                } => members.clone(),
                Op::Linked { .. } | Op::Call { function: Function::If, .. } => Vec::new(),
                _ => op.inputs().into_iter().take(1).collect(),
            };
            found.extend(&sources);
            sources
        });
        found.push(events);
        found.retain(|id| matches!(self[*id].op, Op::Linked { .. }));
        found
    }

    /// Visits each node once, depth first, going on to those that `visit` returns.
    pub fn walk<'s>(&'s self, root: NodeId, mut visit: impl FnMut(&'s Op) -> Vec<NodeId>) {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![root];
        while let Some(id) = waiting.pop() {
            if seen.insert(id) {
                waiting.extend(visit(&self[id].op).into_iter().rev());
            }
        }
    }

    /// The roots and all that they are computed from, inputs first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<NodeId> = roots.into_iter().collect();
        while let Some(id) = waiting.pop() {
            if found.insert(id) {
                waiting.extend(self[id].op.inputs());
            }
        }
        found
    }

    /// Whether any node can depend on this column of events. After their values, all columns order
    /// the records of one moment, and so decide the other columns of the one that is picked.
    pub fn may_read_column(&self, name: &str) -> bool {
        self.nodes.iter().any(|node| match &node.op {
            Op::Field { field: EventField::Column(read), .. }
            | Op::Aggregate { function: Aggregate::Column(_, read), .. }
                if read == name =>
            {
                true
            }
            Op::Field { event, field: EventField::Column(read) } => {
                let event = &self[*event];
                read != "value" && !matches!(event.op, Op::This(_)) && !event.grain.each
            }
            _ => false,
        })
    }

    /// The nodes under a root, itself included, that pass a test along with all on the way to them.
    /// Inputs come first.
    pub fn reachable_while(
        &self,
        root: NodeId,
        passes: impl Fn(&Node) -> bool,
    ) -> BTreeSet<NodeId> {
        let mut found = BTreeSet::new();
        let mut waiting = vec![root];
        while let Some(id) = waiting.pop() {
            if passes(&self[id]) && found.insert(id) {
                waiting.extend(self[id].op.inputs());
            }
        }
        found
    }

    /// The code sets that the roots read.
    pub fn scans(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<(NodeId, &Arc<CodeSet>)> {
        let scans = self.reachable(roots).into_iter().filter_map(|id| match &self[id].op {
            Op::Scan(set) => Some((id, set)),
            _ => None,
        });
        scans.collect()
    }
}
