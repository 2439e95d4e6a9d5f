//! The items of an analysis: named events, and each code of a `codes_of`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::partial::{PartialAnalysis, SettingCompiler};
use super::prior::{CodeWidener, coded};
use super::propensity::exposure_nodes;
use crate::base::code::CodeSet;

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

impl SettingCompiler<'_, '_> {
    pub fn add_items(&mut self, members: &[ListMember], need_dates: bool) -> Option<()> {
        let take = if need_dates { Value::as_dated_events } else { Value::as_events };
        let mut systems = BTreeSet::new();
        let sources = all(members.iter().map(|member| {
            self.name_once(self.name, member)?;
            let builder = &mut self.lowerer.builder;
            let source = match member.value {
                Value::CodesOf { events, ref grouping } => {
                    systems.extend(builder.origins(events).systems);
                    let events = take(&Value::Node(events), builder, member.span)?;
                    ItemSource::CodesOf { events, grouping: grouping.clone() }
                }
                _ => ItemSource::Named {
                    naming: member.naming.clone(),
                    events: take(&member.value, builder, member.span)?,
                },
            };
            self.fits(source.events(), member.span).map(|_| source)
        }))?;
        self.partial.frame.items.push(ItemsRequest {
            group: self.name,
            sources,
            spans: members.iter().map(|member| member.span).collect(),
            spans_systems: are_several(self.lowerer.builder.schema, &systems),
            without: Vec::new(),
            has_ends: false,
            as_terms: None,
        });
        Some(())
    }

    /// One code in two windows is two terms, so each `codes_of` has items of its own.
    pub fn add_code_terms(&mut self, members: &[ListMember]) -> Option<()> {
        all(members.iter().map(|member| {
            self.add_items(std::slice::from_ref(member), false)?;
            self.partial.frame.items.last_mut()?.as_terms = Some(member.naming.clone());
            Some(())
        }))
        .map(drop)
    }

    pub fn add_items_with_ends(&mut self) -> Option<()> {
        let members = self.members()?;
        self.add_items(&members, true)?;
        self.partial.frame.items.last_mut()?.has_ends = true;
        Some(())
    }
}

impl PartialAnalysis {
    /// A code that makes someone a case would top every ranking, and tell nothing. One that makes
    /// someone exposed would be all of a propensity score.
    pub fn drop_defining_codes(&mut self, builder: &PlanBuilder) {
        let outcome = self.outcome.map(|(node, _)| node);
        let has_terms = self.frame.items.iter().any(|items| items.as_terms.is_some());
        let mut defining =
            if has_terms { exposure_nodes(builder, &self.frame) } else { Vec::from_iter(outcome) };
        // A drug's own code can never start before the drug.
        let drugs = self.frame.items.iter().filter(|items| items.group == DRUG_SETTING);
        defining.extend(drugs.flat_map(|items| &items.sources).filter_map(|source| match source {
            ItemSource::Named { events, .. } => Some(*events),
            ItemSource::CodesOf { .. } => None,
        }));
        for items in self.frame.items.iter_mut().chain(&mut self.controls) {
            items.without = defining_codes(builder, defining.iter().copied(), &items.sources);
            if has_terms && items.without.len() > 1 {
                // An index repeats the exposure's lists, which the report should name once.
                let sets = items.without.iter().map(|set| CodeSet::clone(set));
                items.without = vec![Arc::new(CodeSet::union(sets))];
            }
        }
    }

    /// Adds to the frame those of [`PRIOR_GROUPS`] that differ from what is ranked.
    pub fn request_prior_items(&mut self, builder: &mut PlanBuilder) {
        let [(_, of_items), (_, of_others)] = PRIOR_GROUPS;
        let mut requests = Vec::new();
        let mut outcome = self.outcome.map(|(node, _)| node);
        if let Some((events, span)) = events_of_cases(builder, self) {
            // The outcome is then one of many, and must not decide which codes are left out.
            outcome = None;
            let sources = vec![ItemSource::CodesOf { events, grouping: CodeGrouping::Each }];
            requests.push(prior_request(builder, of_others, sources, span, None));
        }
        for ranked in &self.frame.items {
            let group = if ranked.group == PRIOR_GROUPS[0].0 { of_items } else { of_others };
            let sources = CodeWidener::new(builder).all_codes(&ranked.sources);
            let request = prior_request(builder, group, sources, ranked.spans[0], outcome);
            let is_same = request.sources.len() == ranked.sources.len()
                && coded(&request.sources).eq(coded(&ranked.sources))
                && request.without == ranked.without;
            requests.extend((!is_same).then_some(request));
        }
        self.frame.items.extend(requests);
    }
}

fn are_several(schema: &Schema, systems: &BTreeSet<String>) -> bool {
    systems.iter().filter(|name| schema.may_have(name)).count() > 1
}

fn defining_codes(
    builder: &PlanBuilder,
    defining: impl IntoIterator<Item = NodeId>,
    sources: &[ItemSource],
) -> Vec<Arc<CodeSet>> {
    let systems = coded_systems(builder, sources);
    let scans = builder.graph().scans(defining).into_iter().map(|(_, set)| {
        let is_of_items = set.systems().iter().any(|name| systems.contains(*name));
        if is_of_items { set.clone() } else { Arc::new(set.pooled()) }
    });
    // A whole system, as in `count(icd10) > 5`, singles out no code.
    let defining = scans.filter(|set| {
        !set.lists().is_empty() && set.systems().iter().any(|name| systems.contains(*name))
    });
    defining.collect()
}

/// The systems of the `codes_of` among some items.
fn coded_systems(builder: &PlanBuilder, sources: &[ItemSource]) -> BTreeSet<String> {
    let coded = sources.iter().filter(|source| matches!(source, ItemSource::CodesOf { .. }));
    coded.flat_map(|source| builder.origins(source.events()).systems).collect()
}

fn prior_request(
    builder: &PlanBuilder,
    group: &'static str,
    sources: Vec<ItemSource>,
    span: Span,
    outcome: Option<NodeId>,
) -> ItemsRequest {
    let systems = coded_systems(builder, &sources);
    ItemsRequest {
        group,
        spans: vec![span; sources.len()],
        spans_systems: are_several(builder.schema, &systems),
        without: defining_codes(builder, outcome, &sources),
        sources,
        has_ends: false,
        as_terms: None,
    }
}

/// Where `cases:` reads codes of another system than the items', as a reaction is to drugs: the
/// events with any code of that system.
fn events_of_cases(builder: &mut PlanBuilder, partial: &PartialAnalysis) -> Option<(NodeId, Span)> {
    let (cases, span) = partial.outcome.filter(|_| partial.are_cases)?;
    let items = partial.frame.items.iter().flat_map(|items| &items.sources);
    let of_items =
        BTreeSet::from_iter(items.flat_map(|item| builder.origins(item.events()).systems));
    let mut counted = counted_events(builder, cases);
    counted.retain(|events| builder.origins(*events).systems.is_disjoint(&of_items));
    Some((CodeWidener::new(builder).with_any_code_among(&counted)?, span))
}

/// The events that a condition asks for, or counts.
fn counted_events(builder: &PlanBuilder, condition: NodeId) -> Vec<NodeId> {
    let mut counted = Vec::new();
    builder.graph().walk(condition, |op| match op {
        Op::Call { arguments, .. } => arguments.clone(),
        _ => {
            counted.extend(op.counted_events());
            Vec::new()
        }
    });
    counted
}
