//! The settings of a propensity score, and what defines its exposure.

use std::collections::BTreeSet;

use super::partial::PartialAnalysis;
use crate::base::code::CodeSet;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;

const MOST_STRATA: u64 = 100;

/// The exposure; what tells stacked cohorts apart, if it reads those; and any index that has
/// some of the same codes, since that has the comparator's too.
pub fn exposure_nodes(builder: &PlanBuilder, frame: &FrameRequest) -> Vec<NodeId> {
    let graph = builder.graph();
    let exposures = frame.columns.iter().filter(|column| column.group == "exposure");
    let mut nodes = Vec::from_iter(exposures.map(|column| column.node));
    let lineages = frame.cohorts.iter().map(|id| Vec::from_iter(builder.extraction.lineage(*id)));
    let lineages = Vec::from_iter(lineages);
    if graph
        .reachable(nodes.clone())
        .into_iter()
        .any(|id| graph[id].op == Op::Entry(EntryField::Cohort))
    {
        let each = Vec::from_iter(lineages.iter().map(|lineage| rules_of_entry(lineage)));
        let rules = each.iter().flatten();
        nodes.extend(rules.filter(|rule| !each.iter().all(|other| other.contains(rule))));
    }
    let own = graph.scans(nodes.clone());
    let indexes = lineages.iter().flatten().filter_map(|cohort| Some(cohort.index?.events));
    nodes.extend(indexes.filter(|index| {
        graph.scans([*index]).iter().any(|(_, set)| {
            own.iter().any(|(_, other)| has_code_of(set, other) || has_code_of(other, set))
        })
    }));
    nodes
}

fn rules_of_entry(lineage: &[&Cohort]) -> BTreeSet<NodeId> {
    let indexes = lineage.iter().filter_map(|cohort| Some(cohort.index?.events));
    let criteria = lineage.iter().flat_map(|cohort| &cohort.criteria);
    indexes.chain(criteria.map(|criterion| criterion.test)).collect()
}

/// Whether the lists of one set cover a code that those of another write.
fn has_code_of(set: &CodeSet, other: &CodeSet) -> bool {
    other.lists().iter().any(|written| {
        let mut lists = set.lists().into_iter().filter(|list| list.system == written.system);
        lists.any(|list| written.written_codes().any(|code| list.covers(&code)))
    })
}

/// What is wrong with the settings of a score, or with an analysis of its sample.
pub fn fault_of_score(
    builder: &PlanBuilder,
    method: &Signature,
    partial: &PartialAnalysis,
    given: &GivenSettings,
) -> Option<Diagnostic> {
    if let Some(OptionValue::Number(..=0.5)) = partial.options.get("truncate") {
        let error =
            error!(given.get("truncate")?.values_span(), "this would cap most of the weights");
        return Some(error.help("give the quantile above which weights are capped, as in `99%`"));
    }
    if let (Some(Sampling::Stratified), Some(OptionValue::Count(strata))) =
        (method.draws, partial.options.get("strata"))
        && !(2..=MOST_STRATA).contains(strata)
    {
        let error =
            error!(given.get("strata")?.values_span(), "`strata:` is from 2 to {MOST_STRATA}");
        return Some(error.help("5 or 10 is usual; for smaller groups, use `match`"));
    }
    let retained = *builder.sampler_of(&partial.frame)?.setting_spans.get("retained")?;
    let (_, span) = partial.outcome.filter(|_| partial.followed.is_some())?;
    let role = method.setting(OUTCOME_SETTING)?.role;
    let is_of_risks = role == Role::Variable(VariableRole::Outcome)
        || partial.options.get("measure") == Some(&OptionValue::Choice("risk"));
    (!is_of_risks).then(|| {
        error!(span, "a sample with `retained:` cannot be used for times to an event")
            .label(retained, "this keeps only those who were not lost")
            .note("the events and the time of the others would be thrown away, and one weight for each person cannot stand for losses at different times")
            .help("remove `retained:`: this method already censors each person when they are lost")
    })
}
