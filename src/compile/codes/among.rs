//! Keeps those of any events that have a code of a list, by putting the list in their scans.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lists::named_scan;
use crate::base::code::CodeSet;
use crate::compile::graph::PlanBuilder;
use crate::plan::*;

/// `None` if none of the events can have such a code.
pub fn among_codes(builder: &mut PlanBuilder, events: NodeId, list: &CodeList) -> Option<NodeId> {
    CodeNarrower { builder, list, known: BTreeMap::new() }.narrowed(events)
}

struct CodeNarrower<'c, 'a> {
    builder: &'c mut PlanBuilder<'a>,
    list: &'c CodeList,
    /// What each node became, since definitions may share their parts many times over.
    known: BTreeMap<NodeId, Option<NodeId>>,
}

impl CodeNarrower<'_, '_> {
    fn narrowed(&mut self, events: NodeId) -> Option<NodeId> {
        if !self.known.contains_key(&events) {
            let narrowed = self.rebuilt(events);
            self.known.insert(events, narrowed);
        }
        self.known[&events]
    }

    fn rebuilt(&mut self, id: NodeId) -> Option<NodeId> {
        let op = match self.builder.node(id).op.clone() {
            Op::Scan(set) => return self.scan(id, &set),
            Op::Union(members) => {
                let members = Vec::from_iter(members.iter().filter_map(|id| self.narrowed(*id)));
                match members[..] {
                    [] | [_] => return members.first().copied(),
                    _ => Op::Union(members),
                }
            }
            Op::Window { events, relation, negated } => {
                Op::Window { events: self.narrowed(events)?, relation, negated }
            }
            Op::Filter { events, level, test } => {
                Op::Filter { events: self.narrowed(events)?, level, test }
            }
            Op::Move { events, to } => Op::Move { events: self.narrowed(events)?, to },
            Op::Redate { events, days } => Op::Redate { events: self.narrowed(events)?, days },
            Op::Linked { link, leaf } => Op::Linked { link, leaf: self.narrowed(leaf)? },
            Op::Pick { events, .. } => self.with_code_of(id, events)?,
            Op::This(level) => {
                self.with_code_of(id, *self.builder.tested.get(usize::from(level) - 1)?)?
            }
            _ => return None,
        };
        Some(self.builder.add(op, Type::Events))
    }

    fn scan(&mut self, scan: NodeId, scanned: &CodeSet) -> Option<NodeId> {
        let systems = scanned.systems();
        let parts = match &*self.list.set {
            CodeSet::Union(parts) => parts.clone(),
            whole => vec![whole.clone()],
        };
        let parts = parts.into_iter().filter(|part| !part.systems().is_disjoint(&systems));
        let listed = CodeSet::union(parts);
        listed.systems().first()?;
        let is_within = listed.systems().iter().all(|system| has_every_code(scanned, system));
        let set = match is_within {
            true => listed,
            false => {
                let outside = CodeSet::Except(listed.clone().into(), scanned.clone().into());
                CodeSet::Except(listed.into(), outside.into())
            }
        };
        let extraction = &self.builder.extraction;
        // The report names each undated scan that it takes on trust, and one name will do for all.
        let name = match extraction.scan_names.get(&scan) {
            Some(name) if extraction.undated_scans.contains(&scan) => name.clone(),
            _ => self.list.naming.name.clone(),
        };
        Some(named_scan(self.builder, Arc::new(set), name))
    }

    /// The first of a list is not the first of all codes. So for one event that was chosen from
    /// some, these are the listed ones of them that share its code.
    fn with_code_of(&mut self, event: NodeId, chosen_from: NodeId) -> Option<Op> {
        let events = self.narrowed(chosen_from)?;
        let builder = &mut *self.builder;
        let level = u8::try_from(builder.tested.len() + 1).ok()?;
        let this = builder.add(Op::This(level), Type::Event);
        let tests = [EventField::System, EventField::Code].map(|field| {
            let [tested, chosen] = [this, event].map(|event| {
                builder.add(Op::Field { event, field: field.clone() }, Type::Category)
            });
            builder.compare(tested, Comparison::Equal, chosen)
        });
        Some(Op::Filter { events, level, test: builder.condition(Function::And, tests) })
    }
}

fn has_every_code(set: &CodeSet, system: &str) -> bool {
    match set {
        CodeSet::System(name) => name == system,
        CodeSet::Union(sets) => sets.iter().any(|set| has_every_code(set, system)),
        CodeSet::Listed(_) | CodeSet::Except(..) => false,
    }
}
