//! The real outcomes of a study, and the records that each is made from.

use std::collections::BTreeSet;

use crate::base::code::OMOP_PERIODS;
use crate::base::day::Step;
use crate::compile::share_records;
use crate::plan::reach::Reach;
use crate::plan::*;

/// An outcome that some analysis estimates an effect on.
pub(super) struct RealOutcome<'a> {
    /// The records and columns that it is made from.
    pub sources: Vec<&'a Op>,
    /// The last day, from index, whose records cannot be the outcome. `None` if any can.
    pub baseline: Option<i64>,
    /// The cohorts in which it is analysed, with all that they narrow.
    pub cohorts: BTreeSet<&'a str>,
    /// Those of them whose index it is followed from.
    pub indexed_by: BTreeSet<&'a str>,
}

/// The study as it is written, or one of its variants.
#[derive(Clone, Copy)]
pub(super) struct BlindedStudy<'a> {
    pub extraction: &'a Extraction,
    pub analyses: &'a [Analysis],
}

impl<'a> BlindedStudy<'a> {
    pub fn frame(self, analysis: &Analysis) -> &'a FrameRequest {
        &self.extraction.frames[analysis.frame]
    }

    pub fn indexing_cohort(self, id: CohortId) -> Option<&'a str> {
        let mut lineage = self.extraction.lineage(id);
        lineage.find(|cohort| cohort.index.is_some()).map(|cohort| cohort.naming.name.as_str())
    }

    pub fn reach(self, id: CohortId) -> Reach<'a> {
        Reach::lineage(self.extraction, id, Step::Days(1)).swap_remove(0).reach
    }

    pub fn is_after_index(self, node: NodeId, id: CohortId, reach: &Reach) -> bool {
        self.indexing_cohort(id).is_some() && reach.of(node) > 0
    }

    /// Everyone's sex, date of birth and observation go into many outcomes, and tell nothing of them.
    pub fn sources(self, node: NodeId) -> Vec<&'a Op> {
        let graph = &self.extraction.graph;
        let mut found = Vec::new();
        graph.walk(node, |op| {
            match op {
                Op::Person(PersonField::Column(name)) if name == "sex" => {}
                Op::Scan(set) if set.systems().is_subset(&[OMOP_PERIODS, "omop_gender"].into()) => {
                }
                Op::Scan(_) | Op::Person(PersonField::Column(_) | PersonField::Death) => {
                    found.push(op)
                }
                _ => {}
            }
            op.inputs()
        });
        found
    }

    pub fn columns(self, analysis: &Analysis, roles: &[VariableRole]) -> Vec<NodeId> {
        let columns = self.frame(analysis).columns.iter().filter(|column| {
            let role = analysis.method.setting(column.group).map(|setting| setting.role);
            matches!(role, Some(Role::Variable(role)) if roles.contains(&role))
        });
        columns.map(|column| column.node).collect()
    }

    /// The `outcome:` of risk sets is an exposure where another is followed in them.
    fn followed(self, analysis: &Analysis) -> Option<&'a FollowUpRequest> {
        let mut frames = self.extraction.frames.iter();
        let is_exposure = frames
            .any(|frame| frame.sampled_by == Some(analysis.frame) && frame.follow_up.is_some());
        self.frame(analysis).follow_up.as_ref().filter(|_| !is_exposure && !analysis.is_of_controls)
    }

    pub fn outcomes(self) -> Vec<RealOutcome<'a>> {
        self.analyses.iter().flat_map(|analysis| self.outcomes_of(analysis)).collect()
    }

    pub fn outcomes_of(self, analysis: &Analysis) -> Vec<RealOutcome<'a>> {
        use VariableRole::*;
        let ids = &self.frame(analysis).cohorts;
        let followed = self.followed(analysis).map(|outcome| {
            (outcome.written, Some(if outcome.counts_index_day() { -1 } else { 0 }))
        });
        let columns = self.columns(analysis, &[Outcome, Measurement, Counted, Cases]).into_iter();
        let columns = columns.map(|node| {
            let is_later = ids.iter().all(|id| self.is_after_index(node, *id, &self.reach(*id)));
            (node, is_later.then_some(0))
        });
        let lineages = Vec::from_iter(ids.iter().flat_map(|id| self.extraction.lineage(*id)));
        Vec::from_iter(followed.into_iter().chain(columns).map(|(node, baseline)| RealOutcome {
            sources: self.sources(node),
            baseline,
            cohorts: lineages.iter().map(|cohort| cohort.naming.name.as_str()).collect(),
            indexed_by: ids.iter().filter_map(|id| self.indexing_cohort(*id)).collect(),
        }))
    }
}

impl RealOutcome<'_> {
    pub fn shares(&self, sources: &[&Op]) -> bool {
        self.sources.iter().any(|one| sources.iter().any(|other| share_records(one, other)))
    }
}
