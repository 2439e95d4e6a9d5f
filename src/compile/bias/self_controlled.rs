//! What the rules for a case series and a case-crossover share.

use std::collections::BTreeSet;

use super::design::{BiasReview, DesignInput, DesignPart, ReviewedDesign, predictors};
use super::records::{measured_records, records, share_records};
use super::study::CompiledStudy;
use crate::compile::prelude::*;
use crate::plan::reach::Reach;

pub fn review_self_controlled(study: CompiledStudy, design: ReviewedDesign) -> Vec<Diagnostic> {
    let extraction = &study.builder.extraction;
    let mut inputs = predictors(design.method, design.frame);
    inputs.retain(|input| design.frame.columns.iter().any(|column| column.node == input.node));
    let mut found = Vec::new();
    for id in &design.frame.cohorts {
        let levels = Reach::lineage(extraction, *id, Step::Days(1));
        let indexed =
            levels.iter().find_map(|level| level.cohort.index.zip(level.cohort.index_span));
        let Some((index, index_span)) = indexed else { continue };
        let outcome_span = design.outcome.map_or(index_span, |(_, span)| span);
        let review =
            BiasReview { study, design, outcome_span, is_of_risk_sets: false, first_day: 1 };
        match design.followed {
            Some(outcome) => found.extend(review.of_case_series(outcome, &inputs, &levels)),
            None => found.extend(review.of_crossover(&inputs, index.events, *id, &levels)),
        }
    }
    found
}

impl BiasReview<'_, '_> {
    /// Whether a node is computed from records that may be among some events.
    pub fn reads_records_of(&self, node: NodeId, events: NodeId) -> bool {
        let graph = self.study.graph();
        let sources = records(graph, events);
        let mut read = graph.reachable([node]).into_iter();
        read.any(|id| sources.iter().any(|source| share_records(&graph[id].op, source)))
    }

    pub fn is_subgroup(&self, input: DesignInput) -> bool {
        let mut columns = self.design.frame.columns.iter();
        columns.any(|column| column.group == SUBGROUPS_SETTING && column.span == input.span)
    }

    pub fn exposures(&self, inputs: &[DesignInput]) -> impl Iterator<Item = DesignInput> {
        let inputs = inputs.iter().copied();
        inputs.filter(|input| input.part == DesignPart::Exposure && !self.is_subgroup(*input))
    }

    pub fn records_of_exposures(&self, inputs: &[DesignInput]) -> BTreeSet<NodeId> {
        let extraction = &self.study.builder.extraction;
        self.exposures(inputs).flat_map(|input| measured_records(extraction, input.node)).collect()
    }
}
