//! Which cohorts and analyses can tell of an outcome.

use std::collections::BTreeMap;

use super::outcomes::{BlindedStudy, RealOutcome};
use crate::compile::share_records;
use crate::plan::reach::Reach;
use crate::plan::*;

#[derive(Clone, PartialEq)]
pub(super) enum BlindView {
    Whole,
    Diagnostics,
    /// With the words that follow “because”.
    Nothing(String),
}

impl BlindedStudy<'_> {
    pub fn views(self, outcomes: &[RealOutcome]) -> BTreeMap<String, BlindView> {
        let mut views = BTreeMap::new();
        for (at, cohort) in self.extraction.cohorts.iter().enumerate() {
            let parent = cohort.parent.map(|id| self.extraction.cohort_name(id));
            let view = withheld_with(parent, &views, "it narrows a cohort that is withheld");
            let view = view.unwrap_or_else(|| self.view_of_cohort(CohortId(at), outcomes));
            views.insert(cohort.naming.name.clone(), view);
        }
        for analysis in self.analyses {
            let frame = self.frame(analysis);
            let cohorts = frame.cohorts.iter().map(|id| self.extraction.cohort_name(*id));
            let sampler =
                self.analyses.iter().filter(|other| Some(other.frame) == frame.sampled_by);
            let people = cohorts.chain(sampler.map(|sampler| sampler.naming.name.as_str()));
            let inherited = analysis.sources().find_map(|name| {
                views.get(name).filter(|view| matches!(view, BlindView::Nothing(_))).cloned()
            });
            let view = withheld_with(people, &views, "their cohort or sample is withheld")
                .or(inherited)
                .unwrap_or_else(|| self.view_of_analysis(analysis, outcomes));
            views.insert(analysis.naming.name.clone(), view);
        }
        views
    }

    /// A cohort in which an outcome is analysed may read it, as in leaving out earlier cases.
    fn view_of_cohort(self, id: CohortId, outcomes: &[RealOutcome]) -> BlindView {
        let cohort = &self.extraction.cohorts[id.0];
        let reach = self.reach(id);
        let of_index = cohort.index.map(|index| self.sources(index.events)).unwrap_or_default();
        let mut others = outcomes.iter().filter(|outcome| {
            !outcome.cohorts.contains(&*cohort.naming.name) && self.is_at_stake(outcome, id)
        });
        let is_chosen = others.any(|outcome| {
            let baseline = self.baseline(outcome, id, outcomes);
            let mut written = cohort.criteria.iter().filter(|criterion| criterion.span.is_some());
            // Only the living enter. That tells nothing on the day of a record of their own.
            let is_of_survivors = cohort.index.is_some()
                && (self.is_landmark(id, outcome) || baseline.is_none() && of_index.is_empty());
            outcome.shares(&of_index)
                || is_of_survivors && outcome.has_death()
                || written.any(|it| self.tells(it.test, id, outcome, baseline, &reach))
        });
        match is_chosen {
            true => BlindView::Nothing("the cohort is chosen by an outcome".to_owned()),
            false => BlindView::Whole,
        }
    }

    /// The last day from this cohort's index on which the outcome's records may be read. Its index
    /// must be that from which the outcome is followed, or that of a separate comparison.
    fn baseline(self, outcome: &RealOutcome, id: CohortId, all: &[RealOutcome]) -> Option<i64> {
        let indexing = self.indexing_cohort(id)?;
        let is_separate = all.iter().any(|other| other.indexed_by.contains(indexing))
            && !self.is_landmark(id, outcome);
        outcome.baseline.filter(|_| is_separate || outcome.indexed_by.contains(indexing))
    }

    fn tells(
        self,
        node: NodeId,
        id: CohortId,
        outcome: &RealOutcome,
        baseline: Option<i64>,
        reach: &Reach,
    ) -> bool {
        let sources = match self.is_after_index(node, id, reach) {
            true => self.later_sources(node, id, outcome),
            false => self.sources(node),
        };
        outcome.shares(&sources) && baseline.is_none_or(|last| reach.of(node) > last)
    }

    fn view_of_analysis(self, analysis: &Analysis, outcomes: &[RealOutcome]) -> BlindView {
        let method = analysis.method;
        let is_descriptive = method.is_descriptive || method.draws.is_some();
        let why = if analysis.is_of_controls {
            let has_outcome = self
                .frame(analysis)
                .items
                .iter()
                .any(|controls| self.hold_an_outcome(controls, outcomes));
            has_outcome.then(|| "a negative control shares records with an outcome".to_owned())
        } else if is_descriptive && self.outcomes_of(analysis).is_empty() {
            let why = self.telling_variable(analysis, outcomes);
            return why.map_or(BlindView::Whole, BlindView::Nothing);
        } else {
            let wider = self.wider_comparison(analysis);
            wider.map(|wider| format!("their people may be one group of “{}”", wider.naming.label))
        };
        why.map_or(BlindView::Diagnostics, BlindView::Nothing)
    }

    /// Whatever follows index may be the outcome under another name.
    fn telling_variable(self, analysis: &Analysis, outcomes: &[RealOutcome]) -> Option<String> {
        let frame = self.frame(analysis);
        // Who stays to be measured, by group, is part of a design, unless the outcome decides it.
        let mut retained = self.columns(analysis, &[VariableRole::Test]);
        retained.retain(|_| analysis.method.draws.is_some());
        let columns = frame.columns.iter().filter(|column| !column.is_internal());
        let columns = columns.map(|column| (column.node, format!("“{}”", column.naming.label)));
        let items = frame.items.iter().flat_map(|items| &items.sources);
        let items = items.map(|source| (source.events(), "a list of codes".to_owned()));
        let variables = Vec::from_iter(columns.chain(items));
        frame.cohorts.iter().find_map(|id| {
            let reach = self.reach(*id);
            let at_stake = outcomes.iter().filter(|outcome| self.is_at_stake(outcome, *id));
            let baselines =
                at_stake.map(|outcome| (outcome, self.baseline(outcome, *id, outcomes)));
            let baselines = Vec::from_iter(baselines);
            variables.iter().find_map(|(node, label)| {
                let is_retained = retained.contains(node);
                let told = baselines.iter().find(|(outcome, last)| {
                    self.tells(*node, *id, outcome, *last, &reach)
                        && (!is_retained
                            || outcome.shares(&self.later_sources(*node, *id, outcome)))
                });
                match told {
                    Some((outcome, _)) if outcome.is_among_cases => {
                        Some(format!("{label} reads the exposure of a case-crossover"))
                    }
                    Some(_) => Some(format!("{label} reads the records of an outcome")),
                    None => (!is_retained && self.is_after_index(*node, *id, &reach))
                        .then(|| format!("{label} reads days after index")),
                }
            })
        })
    }

    fn hold_an_outcome(self, controls: &ItemsRequest, outcomes: &[RealOutcome]) -> bool {
        controls.sources.iter().any(|control| {
            let sources = self.sources(control.events());
            let is_of_codes = matches!(control, ItemSource::CodesOf { .. });
            let real = outcomes.iter().filter(|outcome| !outcome.is_among_cases);
            real.flat_map(|outcome| &outcome.sources).any(|op| {
                let is_left_out =
                    matches!(op, Op::Scan(set) if is_of_codes && controls.without.contains(set));
                !is_left_out && sources.iter().any(|source| share_records(source, op))
            })
        })
    }
}

/// Nothing is shown if any of these is not shown whole.
fn withheld_with<'n>(
    names: impl IntoIterator<Item = &'n str>,
    views: &BTreeMap<String, BlindView>,
    why: &str,
) -> Option<BlindView> {
    let is_withheld = names.into_iter().any(|name| views.get(name) != Some(&BlindView::Whole));
    is_withheld.then(|| BlindView::Nothing(why.to_owned()))
}
