//! The items that EBGM's prior is fitted to: all codes of the systems of the ranked items, under
//! the same windows and tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::code::CodeSet;
use crate::compile::graph::PlanBuilder;
use crate::plan::*;

/// The events of a `codes_of`, and how it groups their codes.
type CodedEvents<'a> = (NodeId, &'a CodeGrouping);

/// Widens events from their lists to the whole of their systems.
pub struct CodeWidener<'c, 'a> {
    builder: &'c mut PlanBuilder<'a>,
    /// What each node became, since definitions may share their parts many times over.
    known: BTreeMap<NodeId, Option<NodeId>>,
}

impl<'c, 'a> CodeWidener<'c, 'a> {
    pub fn new(builder: &'c mut PlanBuilder<'a>) -> Self {
        Self { builder, known: BTreeMap::new() }
    }

    /// An item without codes, such as `death`, stays as it is.
    pub fn all_codes(&mut self, ranked: &[ItemSource]) -> Vec<ItemSource> {
        let mut sources = Vec::new();
        for source in ranked {
            let (events, grouping) = match (self.with_any_code(source.events()), source) {
                (events, ItemSource::CodesOf { grouping, .. }) => {
                    (events.unwrap_or(source.events()), grouping.clone())
                }
                (Some(events), _) => (events, grouping_in_use(self.builder, events, ranked)),
                (None, ItemSource::Named { naming, events }) => {
                    sources.push(ItemSource::Named { naming: naming.clone(), events: *events });
                    continue;
                }
            };
            if !coded(&sources).any(|earlier| earlier == (events, &grouping)) {
                sources.push(ItemSource::CodesOf { events, grouping });
            }
        }
        sources
    }

    /// The events as they would be if their lists held every code of their systems. `None` if they
    /// have no codes.
    fn with_any_code(&mut self, events: NodeId) -> Option<NodeId> {
        let id = self.builder.graph().core(events);
        if !self.known.contains_key(&id) {
            let any = self.rebuilt(id);
            self.known.insert(id, any);
        }
        self.known[&id]
    }

    fn rebuilt(&mut self, id: NodeId) -> Option<NodeId> {
        let op = self.builder.node(id).op.clone();
        let inner = match &op {
            Op::Scan(set) => return whole_systems(self.builder, set, id),
            Op::Union(members) => {
                let is_whole =
                    members.iter().all(|member| self.with_any_code(*member) == Some(*member));
                return if is_whole { Some(id) } else { self.with_any_code_among(members) };
            }
            Op::Window { events, .. }
            | Op::Filter { events, .. }
            | Op::Move { events, .. }
            | Op::Redate { events, .. }
            | Op::Episodes { events, .. }
            | Op::Pick { events, .. }
            | Op::Linked { leaf: events, .. } => *events,
            _ => return None,
        };
        let any = self.with_any_code(inner)?;
        let lists = lists_of(self.builder, inner);
        let op = match op {
            Op::Filter { level, test, .. } => {
                let tests = conjuncts(self.builder, test);
                let kept = Vec::from_iter(tests.iter().copied().filter(|test| {
                    !reads_code(self.builder, *test, level)
                        && lists_of(self.builder, *test).is_disjoint(&lists)
                }));
                let test = match kept[..] {
                    _ if kept == tests => test,
                    [] => return Some(any),
                    [only] => only,
                    _ => self.builder.condition(Function::And, kept),
                };
                Op::Filter { events: any, level, test }
            }
            Op::Episodes { .. } | Op::Redate { .. } => return Some(any),
            _ if any == inner => return Some(id),
            // The first of a list is not the first of all codes.
            Op::Pick { .. } => return Some(any),
            Op::Window { relation, negated, .. } => {
                if op.inputs()[1..]
                    .iter()
                    .any(|anchor| !lists_of(self.builder, *anchor).is_disjoint(&lists))
                {
                    return Some(any);
                }
                Op::Window { events: any, relation, negated }
            }
            op => op.with_inputs(|_| any),
        };
        Some(self.builder.add(op, Type::Events))
    }

    pub fn with_any_code_among(&mut self, members: &[NodeId]) -> Option<NodeId> {
        let distinct = BTreeSet::from_iter(members.iter().filter_map(|id| self.with_any_code(*id)));
        match Vec::from_iter(distinct)[..] {
            [] => None,
            [only] => Some(only),
            ref several => Some(self.builder.add(Op::Union(several.to_vec()), Type::Events)),
        }
    }
}

pub fn coded(sources: &[ItemSource]) -> impl Iterator<Item = CodedEvents<'_>> {
    sources.iter().filter_map(|source| match source {
        ItemSource::CodesOf { events, grouping } => Some((*events, grouping)),
        ItemSource::Named { .. } => None,
    })
}

/// That of a `codes_of` of the same system, so that a record does not count at two lengths.
fn grouping_in_use(builder: &PlanBuilder, events: NodeId, ranked: &[ItemSource]) -> CodeGrouping {
    let systems = builder.origins(events).systems;
    let found =
        coded(ranked).find(|(other, _)| !builder.origins(*other).systems.is_disjoint(&systems));
    found.map_or(CodeGrouping::Each, |(_, grouping)| grouping.clone())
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
    let scans = builder.graph().scans([node]).into_iter();
    scans.filter(|(_, set)| !set.lists().is_empty()).map(|(id, _)| id).collect()
}

fn conjuncts(builder: &PlanBuilder, test: NodeId) -> Vec<NodeId> {
    match &builder.node(test).op {
        Op::Call { function: Function::And, arguments } => arguments.clone(),
        _ => vec![test],
    }
}

fn reads_code(builder: &PlanBuilder, test: NodeId, level: u8) -> bool {
    builder.graph().reachable([test]).into_iter().any(|id| {
        matches!(builder.node(id).op, Op::Field { event, field: EventField::Code }
                if builder.node(event).op == Op::This(level))
    })
}
