//! Whether the people of one analysis may be one group of another, whose events their total would tell.

use std::collections::BTreeSet;

use super::outcomes::{BlindedStudy, overlap};
use crate::plan::*;

impl<'a> BlindedStudy<'a> {
    /// An analysis of the same outcome that compares groups, of which this one's people may be one.
    pub fn wider_comparison(self, analysis: &Analysis) -> Option<&'a Analysis> {
        let exposures = self.columns(analysis, &[VariableRole::Exposure]);
        let outcomes = self.outcomes_of(analysis);
        let sources = Vec::from_iter(outcomes.into_iter().flat_map(|outcome| outcome.sources));
        let narrow = &self.frame(analysis).cohorts;
        self.analyses.iter().find(|other| {
            let wide = &self.frame(other).cohorts;
            let compared = self.columns(other, &[VariableRole::Exposure]);
            wide.iter().any(|id| !narrow.contains(id))
                && compared.iter().any(|node| !exposures.contains(node))
                && narrow.iter().all(|id| self.may_be_group(*id, wide, &compared))
                && self.outcomes_of(other).iter().any(|outcome| outcome.shares(&sources))
        })
    }

    /// It narrows one of the `wide` cohorts, or it is written anew from some of their records.
    fn may_be_group(self, id: CohortId, wide: &[CohortId], compared: &[NodeId]) -> bool {
        let extraction = self.extraction;
        let names = Vec::from_iter(wide.iter().map(|id| extraction.cohort_name(*id)));
        if extraction.lineage(id).any(|above| names.contains(&&*above.naming.name)) {
            return true;
        }
        let of_wide = Vec::from_iter(wide.iter().flat_map(|id| self.index_sources(*id)));
        let mut grouping = Vec::from_iter(compared.iter().flat_map(|node| self.sources(*node)));
        grouping.extend(&of_wide);
        let of_index = self.index_sources(id);
        if !are_among(&of_index, &grouping) {
            return false;
        }
        let has_fewer_codes = !of_index.is_empty()
            && (wide.len() > 1 || of_wide.is_empty() || !are_among(&of_wide, &of_index));
        let shared = BTreeSet::from_iter(wide.iter().flat_map(|id| self.written_tests(*id)));
        let mut tests = self.written_tests(id).filter(|test| !shared.contains(test));
        has_fewer_codes
            || tests.any(|test| {
                let read = extraction.graph.reachable([test]);
                compared.iter().any(|node| read.contains(node))
                    || overlap(&self.sources(test), &grouping)
            })
    }

    fn written_tests(self, id: CohortId) -> impl Iterator<Item = NodeId> {
        let criteria = self.extraction.lineage(id).flat_map(|cohort| &cohort.criteria);
        criteria.filter_map(|criterion| criterion.span.map(|_| criterion.test))
    }
}

/// Whether all codes that some sources list are in others.
fn are_among(some: &[&Op], others: &[&Op]) -> bool {
    let has_code = |system: &str, code: &str| {
        others.iter().any(|op| matches!(op, Op::Scan(set) if set.pooled_contains(system, code)))
    };
    some.iter().all(|op| match op {
        Op::Scan(set) if !set.lists().is_empty() => (set.lists().into_iter())
            .all(|list| list.written_codes().all(|code| has_code(&list.system, &code))),
        _ => others.contains(op),
    })
}
