//! Finds windows that only those with the outcome can pass.

use std::collections::BTreeSet;

use crate::base::code::CodeSet;
use crate::plan::reach::Reach;
use crate::plan::*;

#[derive(Clone, Copy)]
pub(super) struct Anchored {
    pub id: NodeId,
    /// The input of the window that non-cases lack.
    pub lacking: NodeId,
}

/// `outcome` is a condition, or the events of a follow-up outcome.
pub(super) fn anchored_window(
    graph: &Graph,
    predictor: NodeId,
    outcome: NodeId,
    reach: &Reach,
) -> Option<Anchored> {
    let defining = defining_events(graph, outcome);
    // Non-cases mostly lack the same events at other times, too.
    let unwindowed: BTreeSet<NodeId> =
        defining.iter().flat_map(|id| without_windows(graph, *id)).collect();
    let anchored = |id: NodeId| {
        let Op::Window { events, relation, .. } = graph[id].op else { return None };
        let anchors = graph[id].op.inputs().split_off(1);
        let is_lacking =
            |anchor: &NodeId| !reach.is_sure(*anchor) && implies(graph, *anchor, &unwindowed);
        let is_reversed = !graph.scans(anchors.clone()).is_empty()
            && matches!(relation, Relation::Near { .. } | Relation::During(_))
            && !reach.is_sure(events)
            && implies(graph, events, &defining);
        let lacking = anchors.into_iter().find(is_lacking).or(is_reversed.then_some(events))?;
        Some(Anchored { id, lacking })
    };
    graph.reachable([predictor]).into_iter().find_map(anchored)
}

/// The events whose presence makes the outcome hold.
fn defining_events(graph: &Graph, outcome: NodeId) -> BTreeSet<NodeId> {
    let (mut found, mut seen, mut waiting) =
        (BTreeSet::new(), BTreeSet::new(), vec![(outcome, true)]);
    while let Some((id, holds)) = waiting.pop() {
        let id = graph.core(id);
        if !seen.insert((id, holds)) {
            continue;
        }
        match (&graph[id].op, graph[id].kind) {
            (Op::Union(members), _) => {
                waiting.extend(members.iter().map(|member| (*member, holds)))
            }
            (_, Type::Events | Type::Event | Type::Date) => found.extend(holds.then_some(id)),
            (
                Op::Aggregate {
                    events,
                    function: Aggregate::Exists | Aggregate::Days | Aggregate::Rows,
                },
                _,
            ) => waiting.push((*events, holds)),
            (Op::Call { function, arguments }, _) => {
                let holds = match function {
                    Function::Not | Function::IsMissing => !holds,
                    Function::And | Function::Or => holds,
                    Function::Compare(Comparison::Greater | Comparison::GreaterOrEqual) => holds,
                    Function::Compare(Comparison::Less | Comparison::LessOrEqual)
                        if graph[arguments[0]].kind == Type::Date =>
                    {
                        holds
                    }
                    _ => continue,
                };
                waiting.extend(arguments.iter().map(|argument| (*argument, holds)));
            }
            _ => {}
        }
    }
    found
}

/// The events, and each set that a window or a pick has narrowed to them.
fn without_windows(graph: &Graph, events: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(events), |id| match graph[*id].op {
        Op::Window { events, .. } | Op::Pick { events, .. } => Some(graph.core(events)),
        _ => None,
    })
}

/// Whether there is such a date or event only where there is one of `defining`.
fn implies(graph: &Graph, root: NodeId, defining: &BTreeSet<NodeId>) -> bool {
    let is_part_of = |part: &CodeSet, whole: &NodeId| match &graph[*whole].op {
        Op::Scan(set) => matches!(&**set, CodeSet::Union(members) if members.contains(part)),
        _ => false,
    };
    let mut implying = BTreeSet::new();
    for id in graph.reachable([root]) {
        let has = |input: &NodeId| implying.contains(input);
        let follows = match &graph[id].op {
            Op::Scan(set) => defining.iter().any(|whole| is_part_of(set, whole)),
            Op::Union(inputs)
            | Op::Call {
                function: Function::Earliest | Function::Latest | Function::Shift(_),
                arguments: inputs,
            } => inputs.iter().all(has),
            Op::Call { .. } => false,
            op => op.inputs().first().is_some_and(has),
        };
        implying.extend((follows || defining.contains(&id)).then_some(id));
    }
    implying.contains(&root)
}
