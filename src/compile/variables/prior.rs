//! The items that EBGM's prior is fitted to: all codes of the systems of the ranked items, under
//! the same windows and tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::code::CodeSet;
use crate::base::source::Span;
use crate::compile::Compiler;
use crate::compile::analyses::Draft;
use crate::plan::*;

/// The events of a `codes_of`, and the length that it cuts their codes to.
type Coded = (NodeId, Option<usize>);

/// What each node became, since definitions may share their parts many times over.
type Known = BTreeMap<NodeId, Option<NodeId>>;

fn coded(sources: &[ItemSource]) -> impl Iterator<Item = Coded> {
    sources.iter().filter_map(|source| match source {
        ItemSource::CodesOf { events, length } => Some((*events, *length)),
        ItemSource::Named { .. } => None,
    })
}

impl Compiler<'_> {
    /// Adds to the frame those of [`PRIOR_GROUPS`] that differ from what is ranked.
    pub(in crate::compile) fn request_prior_items(&mut self, draft: &mut Draft) {
        let [(_, of_items), (_, of_others)] = PRIOR_GROUPS;
        let mut requests = Vec::new();
        let mut outcome = draft.outcome.map(|(node, _)| node);
        if let Some((events, span)) = self.events_of_cases(draft) {
            // The outcome is then one of many, and must not decide which codes are left out.
            outcome = None;
            let sources = vec![ItemSource::CodesOf { events, length: None }];
            requests.push(self.prior_request(of_others, sources, span, None));
        }
        for ranked in &draft.frame.items {
            let group = if ranked.group == PRIOR_GROUPS[0].0 { of_items } else { of_others };
            let sources = self.all_codes(&ranked.sources);
            let request = self.prior_request(group, sources, ranked.spans[0], outcome);
            let is_same = request.sources.len() == ranked.sources.len()
                && coded(&request.sources).eq(coded(&ranked.sources))
                && request.without == ranked.without;
            requests.extend((!is_same).then_some(request));
        }
        draft.frame.items.extend(requests);
    }

    fn prior_request(
        &self,
        group: &'static str,
        sources: Vec<ItemSource>,
        span: Span,
        outcome: Option<NodeId>,
    ) -> ItemsRequest {
        let systems = self.coded_systems(&sources);
        ItemsRequest {
            group,
            spans: vec![span; sources.len()],
            spans_systems: systems.iter().filter(|name| self.schema().may_have(name)).count() > 1,
            without: self.defining_codes(outcome, &sources),
            sources,
        }
    }

    /// Where `cases:` reads codes of another system than the items', as a reaction is to drugs: the
    /// events with any code of that system.
    fn events_of_cases(&mut self, draft: &Draft) -> Option<(NodeId, Span)> {
        let (cases, span) = draft.outcome.filter(|_| draft.are_cases)?;
        let items = draft.frame.items.iter().flat_map(|items| &items.sources);
        let of_items =
            BTreeSet::from_iter(items.flat_map(|item| self.origins(item.events()).systems));
        let mut counted = self.counted_events(cases);
        counted.retain(|events| self.origins(*events).systems.is_disjoint(&of_items));
        Some((self.with_any_code_among(&counted, &mut Known::new())?, span))
    }

    /// The events that a condition asks for, or counts.
    fn counted_events(&self, condition: NodeId) -> Vec<NodeId> {
        let mut counted = Vec::new();
        self.extraction.graph.walk(condition, |op| match op {
            Op::Call { arguments, .. } => arguments.clone(),
            Op::Aggregate {
                events,
                function: Aggregate::Exists | Aggregate::Days | Aggregate::Rows,
            } => {
                counted.push(*events);
                Vec::new()
            }
            _ => Vec::new(),
        });
        counted
    }

    /// An item without codes, such as `death`, stays as it is.
    fn all_codes(&mut self, ranked: &[ItemSource]) -> Vec<ItemSource> {
        let mut sources = Vec::new();
        for source in ranked {
            let (events, length) =
                match (self.with_any_code(source.events(), &mut Known::new()), source) {
                    (events, ItemSource::CodesOf { length, .. }) => {
                        (events.unwrap_or(source.events()), *length)
                    }
                    (Some(events), _) => (events, self.length_in_use(events, ranked)),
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
    fn length_in_use(&self, events: NodeId, ranked: &[ItemSource]) -> Option<usize> {
        let systems = self.origins(events).systems;
        coded(ranked).find(|(other, _)| !self.origins(*other).systems.is_disjoint(&systems))?.1
    }

    /// The events as they would be if their lists held every code of their systems. `None` if they
    /// have no codes.
    fn with_any_code(&mut self, events: NodeId, known: &mut Known) -> Option<NodeId> {
        let id = self.extraction.graph.core(events);
        if !known.contains_key(&id) {
            let any = self.rebuilt(id, known);
            known.insert(id, any);
        }
        known[&id]
    }

    fn rebuilt(&mut self, id: NodeId, known: &mut Known) -> Option<NodeId> {
        let op = self.node(id).op.clone();
        let inner = match &op {
            Op::Scan(set) => return self.whole_systems(set, id),
            Op::Union(members) => {
                let is_whole = members
                    .iter()
                    .all(|member| self.with_any_code(*member, known) == Some(*member));
                return if is_whole { Some(id) } else { self.with_any_code_among(members, known) };
            }
            Op::Window { events, .. }
            | Op::Filter { events, .. }
            | Op::Move { events, .. }
            | Op::Episodes { events, .. }
            | Op::Pick { events, .. }
            | Op::Linked { leaf: events, .. } => *events,
            _ => return None,
        };
        let any = self.with_any_code(inner, known)?;
        let lists = self.lists_of(inner);
        let op = match op {
            Op::Filter { level, test, .. } => {
                let tests = self.conjuncts(test);
                let kept = Vec::from_iter(tests.iter().copied().filter(|test| {
                    !self.reads_code(*test, level) && self.lists_of(*test).is_disjoint(&lists)
                }));
                let test = match kept[..] {
                    _ if kept == tests => test,
                    [] => return Some(any),
                    [only] => only,
                    _ => self.call(Function::And, kept, Type::Condition),
                };
                Op::Filter { events: any, level, test }
            }
            Op::Episodes { .. } => return Some(any),
            _ if any == inner => return Some(id),
            // The first of a list is not the first of all codes.
            Op::Pick { .. } => return Some(any),
            Op::Window { relation, negated, .. } => {
                if op.inputs()[1..].iter().any(|anchor| !self.lists_of(*anchor).is_disjoint(&lists))
                {
                    return Some(any);
                }
                Op::Window { events: any, relation, negated }
            }
            op => op.with_inputs(|_| any),
        };
        Some(self.add(op, Type::Events))
    }

    fn with_any_code_among(&mut self, members: &[NodeId], known: &mut Known) -> Option<NodeId> {
        let distinct =
            BTreeSet::from_iter(members.iter().filter_map(|id| self.with_any_code(*id, known)));
        match Vec::from_iter(distinct)[..] {
            [] => None,
            [only] => Some(only),
            ref several => Some(self.add(Op::Union(several.to_vec()), Type::Events)),
        }
    }

    /// Phrases in notes have no system to be drawn from.
    fn whole_systems(&mut self, set: &CodeSet, scan: NodeId) -> Option<NodeId> {
        let mut systems = set.systems();
        systems.retain(|name| self.schema().may_have(name) && !self.schema().is_of_notes(name));
        systems.first()?;
        let whole = CodeSet::union(systems.iter().map(|name| CodeSet::System((*name).to_owned())));
        let name = whole.to_string();
        let node = self.add(Op::Scan(Arc::new(whole)), Type::Events);
        self.extraction.scan_names.entry(node).or_insert(name);
        if self.extraction.undated_scans.contains(&scan) {
            self.extraction.undated_scans.insert(node);
        }
        Some(node)
    }

    /// The scans of written lists that a node reads. A window or a test that reads the list which
    /// it narrows, as one for new use does, means nothing for other codes.
    fn lists_of(&self, node: NodeId) -> BTreeSet<NodeId> {
        let scans = self.extraction.graph.scans([node]).into_iter();
        scans.filter(|(_, set)| !set.lists().is_empty()).map(|(id, _)| id).collect()
    }

    fn conjuncts(&self, test: NodeId) -> Vec<NodeId> {
        match &self.node(test).op {
            Op::Call { function: Function::And, arguments } => arguments.clone(),
            _ => vec![test],
        }
    }

    fn reads_code(&self, test: NodeId, level: u8) -> bool {
        self.extraction.graph.reachable([test]).into_iter().any(|id| {
            matches!(self.node(id).op, Op::Field { event, field: EventField::Code }
                if self.node(event).op == Op::This(level))
        })
    }
}
