//! Carries what is known of an entry up through the cohorts that it was drawn from, in which
//! `index` may be another day.

use super::state::{DateFacts, DateKey, Reach, UNBOUNDED};
use crate::base::day::Step;
use crate::plan::*;

/// A cohort, or one of those above it. Days are counted from the lowest one's index.
pub struct CohortReach<'a> {
    pub cohort: &'a Cohort,
    /// For its criteria and, in the lowest, for the variables of an analysis.
    pub reach: Reach<'a>,
    /// The last day that its index can be.
    pub index_day: i64,
    /// The last day whose records can change its own index.
    pub of_index: Option<i64>,
}

impl<'a> Reach<'a> {
    /// The cohort, its parent, and so on up. `opens` is the first day at risk; where that is months
    /// after index, it counts as the earliest day that it can be.
    pub fn lineage(extraction: &'a Extraction, id: CohortId, opens: Step) -> Vec<CohortReach<'a>> {
        // The second time, a cohort also knows what those above it require.
        let (_, known) = Reach::new(extraction).up_lineage(id);
        let mut reach = known.at_later_index();
        let mut ends = extraction.lineage(id).flat_map(|cohort| &cohort.until);
        let mut mergings = extraction.lineage(id).filter_map(|cohort| cohort.merging);
        let is_exit_late = ends.any(|date| reach.through(date.node, 0) > 0)
            || mergings.any(|merging| merging.gap != Step::ZERO);
        reach.late_exit = is_exit_late.then_some(opens.day_range().0);
        reach.answers.get_mut().clear();
        reach.record(DateKey::Index, opens, opens.day_range().0);
        reach.up_lineage(id).0
    }

    /// What still holds if `index` is moved to the same day or a later one.
    pub fn at_later_index(&self) -> Reach<'a> {
        let mut reach = self.with(self.facts.clone());
        reach.forget_index();
        reach.record(DateKey::Index, Step::ZERO, 0);
        reach
    }

    fn forget_index(&mut self) {
        let graph = &self.extraction.graph;
        self.facts.retain(|key| key != DateKey::Index && !key.grain(graph).is_per_entry());
        self.answers.get_mut().clear();
    }

    fn up_lineage(mut self, id: CohortId) -> (Vec<CohortReach<'a>>, Reach<'a>) {
        let mut levels = Vec::new();
        let cohorts: Vec<&Cohort> = self.extraction.lineage(id).collect();
        for (position, cohort) in cohorts.iter().copied().enumerate() {
            let above = &cohorts[position..];
            let owner = above.iter().position(|cohort| cohort.index.is_some());
            let index = owner.and_then(|at| above[at].index).map(|index| index.events);
            // An index that is written in terms of an earlier one is no node of this level.
            let plain_index =
                index.filter(|events| !self.extraction.graph[*events].grain.is_per_entry());
            if let Some(events) = plain_index {
                self.record(DateKey::Index, Step::ZERO, self.latest(events));
                self.learn_index(events, self.bound(DateKey::Index, Step::ZERO));
                for (step, day) in
                    self.facts.bounds.get(&DateKey::Index).cloned().into_iter().flatten()
                {
                    self.learn_if_it_exists(events, step, day);
                }
            }
            let same_index = &above[..owner.map_or(above.len(), |at| at + 1)];
            for criterion in same_index.iter().rev().flat_map(|cohort| &cohort.criteria) {
                self.learn_condition(criterion.test, !criterion.excludes, !criterion.excludes);
            }
            let reach = self.with(self.facts.clone());
            let day = self.bound(DateKey::Index, Step::ZERO);
            let of_index = cohort.index.map(|index| {
                self.forget_index();
                self.learn_index(index.events, day);
                match index.rule {
                    IndexRule::LastEligible => UNBOUNDED,
                    _ => self.of_index(index.events, day),
                }
            });
            levels.push(CohortReach { cohort, reach, index_day: day, of_index });
        }
        (levels, self)
    }

    /// Bounds that follow from the index must not be used to show that it is known in time.
    fn of_index(&self, events: NodeId, day: i64) -> i64 {
        let mut bounds = self.facts.bounds.clone();
        bounds.retain(|key, _| matches!(key, DateKey::Epoch | DateKey::Index));
        let reach = self.with(DateFacts { bounds, existing: self.facts.existing.clone() });
        reach.through(events, day)
    }
}
