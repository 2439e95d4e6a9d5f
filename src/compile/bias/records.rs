//! Whether two sets of events can hold the same record.

use std::collections::BTreeSet;

use crate::base::code::CodeSet;
use crate::plan::*;

/// The scans and dates that the events are drawn from, on their own days.
pub fn records(graph: &Graph, events: NodeId) -> Vec<&Op> {
    let mut found = Vec::new();
    graph.walk(events, |op| match op {
        Op::Union(members) => members.clone(),
        Op::Scan(_) | Op::Person(_) | Op::Linked { .. } => {
            found.push(op);
            Vec::new()
        }
        Op::Move { .. } | Op::Call { .. } => Vec::new(),
        _ => op.inputs().into_iter().take(1).collect(),
    });
    found
}

pub fn can_overlap(graph: &Graph, one: NodeId, other: NodeId) -> bool {
    let others = records(graph, other);
    records(graph, one).into_iter().any(|one| others.iter().any(|other| share_records(one, other)))
}

/// Whether a scan or a date among some shares records with one among others.
pub fn any_share_records(
    graph: &Graph,
    some: &BTreeSet<NodeId>,
    others: &BTreeSet<NodeId>,
) -> bool {
    let shares = |one: &NodeId, other: &NodeId| share_records(&graph[*one].op, &graph[*other].op);
    some.iter().any(|one| others.iter().any(|other| shares(one, other)))
}

/// The scans whose records a variable measures, without those that only a `where` reads.
pub fn measured_records(extraction: &Extraction, variable: NodeId) -> BTreeSet<NodeId> {
    let mut found = BTreeSet::from([variable]);
    extraction.graph.walk(variable, |op| {
        let inputs = match *op {
            Op::Filter { events, .. } | Op::Redate { events, .. } => vec![events],
            _ => op.inputs(),
        };
        found.extend(&inputs);
        inputs
    });
    found.retain(|id| extraction.is_dated_scan(*id));
    found
}

pub fn share_records(one: &Op, other: &Op) -> bool {
    match (one, other) {
        _ if one == other => true,
        (Op::Scan(one), Op::Scan(other)) => has_a_code_of(one, other) || has_a_code_of(other, one),
        _ => false,
    }
}

/// Whether both sets have one of the codes that `listing` names. Of two codes or ranges that
/// overlap, one covers where the other starts.
fn has_a_code_of(set: &CodeSet, listing: &CodeSet) -> bool {
    let mut waiting = vec![listing];
    while let Some(part) = waiting.pop() {
        match part {
            CodeSet::Union(members) => waiting.extend(members),
            CodeSet::Except(kept, _) => waiting.push(kept),
            CodeSet::System(_) if part == set => return true,
            CodeSet::System(_) => {}
            CodeSet::Listed(listed) => {
                let is_shared = listed.written_codes().any(|code| {
                    [set, listing].iter().all(|set| set.pooled_contains(&listed.system, &code))
                });
                if is_shared {
                    return true;
                }
            }
        }
    }
    false
}
