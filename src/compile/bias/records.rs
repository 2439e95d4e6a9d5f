//! Whether two sets of events can hold the same record.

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

pub fn share_records(one: &Op, other: &Op) -> bool {
    match (one, other) {
        _ if one == other => true,
        (Op::Scan(one), Op::Scan(other)) => {
            let [one, other] = [one, other].map(|set| set.pooled());
            has_a_code_of(&one, &other) || has_a_code_of(&other, &one)
        }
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
                    [set, listing].iter().all(|set| set.contains(&listed.system, &code, &[]))
                });
                if is_shared {
                    return true;
                }
            }
        }
    }
    false
}
