//! The code lists whose records need a time of day, because a window in hours reads them.

use std::collections::BTreeSet;

use super::*;
use crate::base::code::CodeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimedList<'a> {
    pub set: &'a CodeSet,
    /// Whether it is the time of their end that counts.
    pub is_of_ends: bool,
    name: &'a str,
}

impl TimedList<'_> {
    /// `the records of creatinine`.
    pub fn subject(self) -> String {
        format!("the {} of {}", if self.is_of_ends { "ends" } else { "records" }, self.name)
    }

    /// What stops a study if none of them has a time.
    pub fn refusal(self) -> String {
        format!("a window in hours needs times of day, and {} have none", self.subject())
    }
}

impl Extraction {
    /// Those of the study, and of some more nodes.
    pub fn timed_lists(&self, more: &[NodeId]) -> BTreeSet<TimedList<'_>> {
        let graph = &self.graph;
        let used = graph.reachable(self.roots().chain(more.iter().copied()));
        // Some events, whether their ends are meant, and the node that reads them.
        let mut waiting = Vec::new();
        for id in used.iter().copied() {
            if let Op::Window { events, relation: Relation::Timed { anchor, .. }, .. } =
                graph[id].op
            {
                waiting.extend([events, anchor].map(|side| (side, false, id)));
            }
        }
        let mut seen = BTreeSet::new();
        let mut lists = BTreeSet::new();
        while let Some(next @ (id, is_of_ends, reader)) = waiting.pop() {
            match &graph[id].op {
                _ if !seen.insert(next) => {}
                Op::Scan(set) => {
                    let name = self.scan_names.get(&id);
                    lists.extend(name.map(|name| TimedList { set, is_of_ends, name }));
                }
                Op::This(level) => waiting.extend(used.iter().filter_map(|outer| {
                    Some((tested_by(graph, *outer, *level, reader)?, is_of_ends, *outer))
                })),
                Op::Union(members) => {
                    waiting.extend(members.iter().map(|member| (*member, is_of_ends, reader)))
                }
                Op::Move { events, to: Destination::LastDay } => {
                    waiting.push((*events, true, reader))
                }
                op => {
                    waiting.extend(op.inputs().first().map(|events| (*events, is_of_ends, reader)))
                }
            }
        }
        lists
    }
}

/// The events of a node, if it is the `where` that gives another the `this` of this level.
fn tested_by(graph: &Graph, outer: NodeId, level: u8, inner: NodeId) -> Option<NodeId> {
    let Op::Filter { events, level: outer_level, test } = graph[outer].op else { return None };
    let readers = graph.reachable_while(test, |node| node.grain.reads_this(level));
    (outer_level == level && readers.contains(&inner)).then_some(events)
}
