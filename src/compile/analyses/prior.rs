//! The items that EBGM's prior is fitted to: all codes of the systems of the ranked items, under
//! the same windows and tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::code::CodeSet;
use crate::compile::graph::PlanBuilder;
use crate::plan::*;

/// The events of a `codes_of`, and the length that it cuts their codes to.
type CodedEvents = (NodeId, Option<usize>);

/// What each node became, since definitions may share their parts many times over.
pub type WidenedNodes = BTreeMap<NodeId, Option<NodeId>>;

pub fn coded(sources: &[ItemSource]) -> impl Iterator<Item = CodedEvents> {
    sources.iter().filter_map(|source| match source {
        ItemSource::CodesOf { events, length } => Some((*events, *length)),
        ItemSource::Named { .. } => None,
    })
}

/// An item without codes, such as `death`, stays as it is.
pub fn all_codes(builder: &mut PlanBuilder, ranked: &[ItemSource]) -> Vec<ItemSource> {
    let mut sources = Vec::new();
    for source in ranked {
        let (events, length) =
            match (with_any_code(builder, source.events(), &mut WidenedNodes::new()), source) {
                (events, ItemSource::CodesOf { length, .. }) => {
                    (events.unwrap_or(source.events()), *length)
                }
                (Some(events), _) => (events, length_in_use(builder, events, ranked)),
                (None, ItemSource::Named { naming, events }) => {
                    sources.push(ItemSource::Named { naming: naming.clone(), events: *events });
                    continue;
                }
            };
        if !coded(&sources).any(|earlier| earlier == (events, length)) {
            sources.push(ItemSource::CodesOf { events, length });
        }
    }
    sources
}

/// That of a `codes_of` of the same system, so that a record does not count at two lengths.
fn length_in_use(builder: &PlanBuilder, events: NodeId, ranked: &[ItemSource]) -> Option<usize> {
    let systems = builder.origins(events).systems;
    coded(ranked).find(|(other, _)| !builder.origins(*other).systems.is_disjoint(&systems))?.1
}

/// The events as they would be if their lists held every code of their systems. `None` if they
/// have no codes.
fn with_any_code(
    builder: &mut PlanBuilder,
    events: NodeId,
    known: &mut WidenedNodes,
) -> Option<NodeId> {
    let id = builder.extraction.graph.core(events);
    if !known.contains_key(&id) {
        let any = rebuilt(builder, id, known);
        known.insert(id, any);
    }
    known[&id]
}

fn rebuilt(builder: &mut PlanBuilder, id: NodeId, known: &mut WidenedNodes) -> Option<NodeId> {
    let op = builder.node(id).op.clone();
    let inner = match &op {
        Op::Scan(set) => return whole_systems(builder, set, id),
        Op::Union(members) => {
            let is_whole = members
                .iter()
                .all(|member| with_any_code(builder, *member, known) == Some(*member));
            return if is_whole { Some(id) } else { with_any_code_among(builder, members, known) };
        }
        Op::Window { events, .. }
        | Op::Filter { events, .. }
        | Op::Move { events, .. }
        | Op::Episodes { events, .. }
        | Op::Pick { events, .. }
        | Op::Linked { leaf: events, .. } => *events,
        _ => return None,
    };
    let any = with_any_code(builder, inner, known)?;
    let lists = lists_of(builder, inner);
    let op = match op {
        Op::Filter { level, test, .. } => {
            let tests = conjuncts(builder, test);
            let kept = Vec::from_iter(tests.iter().copied().filter(|test| {
                !reads_code(builder, *test, level) && lists_of(builder, *test).is_disjoint(&lists)
            }));
            let test = match kept[..] {
                _ if kept == tests => test,
                [] => return Some(any),
                [only] => only,
                _ => builder.call(Function::And, kept, Type::Condition),
            };
            Op::Filter { events: any, level, test }
        }
        Op::Episodes { .. } => return Some(any),
        _ if any == inner => return Some(id),
        // The first of a list is not the first of all codes.
        Op::Pick { .. } => return Some(any),
        Op::Window { relation, negated, .. } => {
            if op.inputs()[1..].iter().any(|anchor| !lists_of(builder, *anchor).is_disjoint(&lists))
            {
                return Some(any);
            }
            Op::Window { events: any, relation, negated }
        }
        op => op.with_inputs(|_| any),
    };
    Some(builder.add(op, Type::Events))
}

pub fn with_any_code_among(
    builder: &mut PlanBuilder,
    members: &[NodeId],
    known: &mut WidenedNodes,
) -> Option<NodeId> {
    let distinct =
        BTreeSet::from_iter(members.iter().filter_map(|id| with_any_code(builder, *id, known)));
    match Vec::from_iter(distinct)[..] {
        [] => None,
        [only] => Some(only),
        ref several => Some(builder.add(Op::Union(several.to_vec()), Type::Events)),
    }
}

/// Phrases in notes have no system to be drawn from.
fn whole_systems(builder: &mut PlanBuilder, set: &CodeSet, scan: NodeId) -> Option<NodeId> {
    let mut systems = set.systems();
    systems.retain(|name| builder.schema.may_have(name) && !builder.schema.is_of_notes(name));
    systems.first()?;
    let whole = CodeSet::union(systems.iter().map(|name| CodeSet::System((*name).to_owned())));
    let name = whole.to_string();
    let node = builder.add(Op::Scan(Arc::new(whole)), Type::Events);
    builder.extraction.scan_names.entry(node).or_insert(name);
    if builder.extraction.undated_scans.contains(&scan) {
        builder.extraction.undated_scans.insert(node);
    }
    Some(node)
}

/// The scans of written lists that a node reads. A window or a test that reads the list which
/// it narrows, as one for new use does, means nothing for other codes.
fn lists_of(builder: &PlanBuilder, node: NodeId) -> BTreeSet<NodeId> {
    let scans = builder.extraction.graph.scans([node]).into_iter();
    scans.filter(|(_, set)| !set.lists().is_empty()).map(|(id, _)| id).collect()
}

fn conjuncts(builder: &PlanBuilder, test: NodeId) -> Vec<NodeId> {
    match &builder.node(test).op {
        Op::Call { function: Function::And, arguments } => arguments.clone(),
        _ => vec![test],
    }
}

fn reads_code(builder: &PlanBuilder, test: NodeId, level: u8) -> bool {
    builder.extraction.graph.reachable([test]).into_iter().any(|id| {
        matches!(builder.node(id).op, Op::Field { event, field: EventField::Code }
                if builder.node(event).op == Op::This(level))
    })
}
