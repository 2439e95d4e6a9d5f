//! Finds the parts of a predictor that only those with the outcome can pass.

use std::collections::BTreeSet;

use crate::base::code::CodeSet;
use crate::plan::reach::Reach;
use crate::plan::*;

#[derive(Clone, Copy)]
pub struct Anchored {
    pub id: NodeId,
    /// The input of the window that non-cases lack.
    pub lacking: NodeId,
}

/// `outcome` is a condition, or the events of a follow-up outcome.
pub fn anchored_window(
    graph: &Graph,
    predictor: NodeId,
    outcome: NodeId,
    reach: &Reach,
) -> Option<Anchored> {
    let defining = defining_events(graph, outcome);
    // Non-cases mostly lack the same events at other times, too.
    let unwindowed: BTreeSet<NodeId> =
        defining.iter().flat_map(|id| without_windows(graph, *id)).collect();
    graph.reachable([predictor]).into_iter().find_map(|id| {
        let is_lacking =
            |date: &NodeId| !reach.is_sure(*date) && implies(graph, *date, &unwindowed);
        let (events, relation) = match &graph[id].op {
            Op::Window { events, relation, .. } => (*events, *relation),
            Op::Call {
                function:
                    Function::Compare(_)
                    | Function::DaysBetween
                    | Function::YearsBetween
                    | Function::Year
                    | Function::Quarter
                    | Function::Month
                    | Function::Day,
                arguments,
            } => {
                let mut dates =
                    arguments.iter().copied().filter(|date| graph[*date].kind == Type::Date);
                // The outcome's own history, as in `first(A) < index`, is anchored on nothing.
                let is_history =
                    matches!(graph[id].op, Op::Call { function: Function::Compare(_), .. })
                        && dates
                            .clone()
                            .any(|date| reach.is_sure(date) && !graph[date].grain.is_per_event());
                let lacking = dates.find(is_lacking).filter(|_| !is_history)?;
                return Some(Anchored { id, lacking });
            }
            _ => return None,
        };
        let anchors = graph[id].op.inputs().split_off(1);
        let is_reversed = !graph.scans(anchors.clone()).is_empty()
            && matches!(
                relation,
                Relation::Near { .. } | Relation::Timed { .. } | Relation::During(_)
            )
            && !reach.is_sure(events)
            && implies(graph, events, &defining);
        let lacking = anchors.into_iter().find(is_lacking).or(is_reversed.then_some(events))?;
        Some(Anchored { id, lacking })
    })
}

/// A window of the predictor that is over the outcome's own records, and reaches its day.
pub fn holding_outcome(
    graph: &Graph,
    predictor: NodeId,
    holds: impl Fn(NodeId) -> bool,
) -> Option<NodeId> {
    let nodes = graph.reachable([predictor]);
    let narrowed_further =
        BTreeSet::from_iter(nodes.iter().filter_map(|id| graph[*id].op.narrowed_events()));
    nodes.difference(&narrowed_further).copied().find(|id| {
        matches!(graph[*id].op, Op::Window { .. } | Op::Filter { .. })
            && !graph[*id].grain.is_per_event()
            && graph[*id].grain.is_per_entry()
            && holds(*id)
    })
}

/// The events whose presence makes the outcome hold.
fn defining_events(graph: &Graph, outcome: NodeId) -> BTreeSet<NodeId> {
    let mut found = BTreeSet::new();
    let mut seen = BTreeSet::new();
    let mut waiting = vec![(outcome, true)];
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
            (op, _) if let Some(events) = op.counted_events() => waiting.push((events, holds)),
            (Op::Call { function: Function::HeedingOperators, arguments }, _) => {
                waiting.push((arguments[0], holds))
            }
            (Op::Call { function, arguments }, _) => {
                let holds = match function {
                    Function::Not | Function::IsMissing => !holds,
                    Function::And | Function::Or => holds,
                    Function::Compare(Comparison::Equal)
                        if graph[arguments[0]].kind == Type::Number =>
                    {
                        holds != is_zero(&graph[arguments[1]].op)
                    }
                    // Of `count(A) < 2` and `2 < count(A)`, only the second needs events.
                    Function::Compare(Comparison::Less | Comparison::LessOrEqual)
                        if matches!(graph[arguments[0]].op, Op::Aggregate { .. }) =>
                    {
                        !holds
                    }
                    Function::Compare(_) => holds,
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

fn is_zero(op: &Op) -> bool {
    matches!(op, Op::Constant(Constant::Number(Number(0.0))))
}

fn is_part_of(part: &CodeSet, whole: &Op) -> bool {
    matches!(whole, Op::Scan(set) if matches!(&**set, CodeSet::Union(members) if members.contains(part)))
}

/// Whether there is such a date or event only where there is one of `defining`.
fn implies(graph: &Graph, root: NodeId, defining: &BTreeSet<NodeId>) -> bool {
    let mut implying = BTreeSet::new();
    for id in graph.reachable([root]) {
        let has = |input: &NodeId| implying.contains(input);
        let follows = match &graph[id].op {
            Op::Scan(set) => defining.iter().any(|whole| is_part_of(set, &graph[*whole].op)),
            Op::Union(inputs)
            | Op::Call {
                function: Function::Earliest | Function::Latest | Function::Shift(_),
                arguments: inputs,
            } => inputs.iter().all(has),
            Op::Call { function: Function::ShiftBy(_), arguments } => has(&arguments[0]),
            Op::Call { .. } | Op::Linked { .. } => false,
            op => op.inputs().first().is_some_and(has),
        };
        implying.extend((follows || defining.contains(&id)).then_some(id));
    }
    implying.contains(&root)
}
