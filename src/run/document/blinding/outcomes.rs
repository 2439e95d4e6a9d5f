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
    /// The records that give those cohorts their index, and the least days that it lies after them.
    pub entry: (Vec<&'a Op>, i32),
    /// Whether it is a measurement, of which it tells nothing that it is missing.
    pub is_measured: bool,
    /// Whether it is the exposure of a case-crossover, which tells its result only among its cases.
    pub is_among_cases: bool,
}

const DEATH: &Op = &Op::Person(PersonField::Death);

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
        self.sources_outside(node, |_| false)
    }

    /// Those of a node that reads days after index. Whether someone is still followed then depends
    /// on death, and on the cohort's `until:`.
    pub fn later_sources(self, node: NodeId, id: CohortId, outcome: &RealOutcome) -> Vec<&'a Op> {
        let graph = &self.extraction.graph;
        let mut found = self.sources_outside(node, |op| {
            matches!(op, Op::Call { function: Function::IsMissing, arguments }
                if outcome.is_measured && graph[arguments[0]].kind == Type::Number)
        });
        let reads_observation = graph.reachable([node]).into_iter().any(|id| match &graph[id].op {
            Op::Scan(set) => set.systems().contains(OMOP_PERIODS),
            Op::Call { function, .. } => *function == Function::Observed,
            op => matches!(op, Op::Calendar(Calendar::Observation) | Op::Entry(EntryField::Exit)),
        });
        found.extend(reads_observation.then_some(DEATH));
        if graph[node].grain.exit {
            let ends = self.extraction.lineage(id).flat_map(|cohort| &cohort.until);
            found.extend(ends.flat_map(|date| self.sources(date.node)));
        }
        found
    }

    fn sources_outside(self, node: NodeId, is_passed_over: impl Fn(&Op) -> bool) -> Vec<&'a Op> {
        let graph = &self.extraction.graph;
        let mut found = Vec::new();
        graph.walk(node, |op| {
            match op {
                _ if is_passed_over(op) => return Vec::new(),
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

    fn indexes(self, id: CohortId) -> impl Iterator<Item = NodeId> {
        self.extraction.lineage(id).filter_map(|cohort| Some(cohort.index?.events))
    }

    /// Those of the cohort's index, and of the indexes above it.
    pub fn index_sources(self, id: CohortId) -> Vec<&'a Op> {
        self.indexes(id).flat_map(|events| self.sources(events)).collect()
    }

    /// The days by which a cohort and those above it move their index on.
    pub fn index_delay(self, id: CohortId) -> i32 {
        let graph = &self.extraction.graph;
        let mut days = 0;
        for events in self.indexes(id) {
            graph.walk(events, |op| match op {
                Op::Call { function: Function::Shift(step), .. }
                | Op::Move { to: Destination::By(step), .. } => {
                    days = step.nominal_days().saturating_add(days);
                    op.inputs()
                }
                _ => op.inputs().into_iter().take(1).collect(),
            });
        }
        days
    }

    /// Whether the cohort's index is a later day of those in whom the outcome is followed.
    pub fn is_landmark(self, id: CohortId, outcome: &RealOutcome) -> bool {
        let (sources, delay) = &outcome.entry;
        let mut lineage = self.extraction.lineage(id);
        let is_below = lineage.any(|above| outcome.indexed_by.contains(&*above.naming.name));
        !self.indexing_cohort(id).is_some_and(|name| outcome.indexed_by.contains(name))
            && (is_below
                || self.index_delay(id) > *delay && overlap(&self.index_sources(id), sources))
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
        let graph = &self.extraction.graph;
        let lineages = Vec::from_iter(ids.iter().flat_map(|id| self.extraction.lineage(*id)));
        let outcome = |(node, baseline): (NodeId, Option<i64>)| RealOutcome {
            sources: self.sources(node),
            baseline,
            cohorts: lineages.iter().map(|cohort| cohort.naming.name.as_str()).collect(),
            indexed_by: ids.iter().filter_map(|id| self.indexing_cohort(*id)).collect(),
            entry: (
                ids.iter().flat_map(|id| self.index_sources(*id)).collect(),
                ids.iter().map(|id| self.index_delay(*id)).min().unwrap_or(0),
            ),
            is_measured: graph[node].kind == Type::Number,
            is_among_cases: false,
        };
        let implied = self.implied_outcomes(analysis).into_iter().map(|node| (node, Some(0)));
        let mut found =
            Vec::from_iter(followed.into_iter().chain(columns).chain(implied).map(outcome));
        if analysis.method.self_controlled == Some(SelfControlled::Crossover) {
            let exposures = self.columns(analysis, &[Exposure]).into_iter();
            found.extend(
                exposures.map(|node| RealOutcome { is_among_cases: true, ..outcome((node, None)) }),
            );
        }
        found
    }

    /// Those that no `outcome:` names: the event of a case-crossover, and the named markers of a symmetry analysis.
    fn implied_outcomes(self, analysis: &Analysis) -> Vec<NodeId> {
        let frame = self.frame(analysis);
        if analysis.method.self_controlled == Some(SelfControlled::Crossover) {
            return self.indexes(frame.cohorts[0]).take(1).collect();
        }
        let markers = frame.items.iter().filter(|items| items.group == MARKERS_SETTING);
        let markers = markers.flat_map(|items| &items.sources);
        markers
            .filter(|it| matches!(it, ItemSource::Named { .. }))
            .map(ItemSource::events)
            .collect()
    }

    /// Whether the outcome can be told among the people of a cohort.
    pub fn is_at_stake(self, outcome: &RealOutcome, id: CohortId) -> bool {
        let mut lineage = self.extraction.lineage(id);
        !outcome.is_among_cases
            || lineage.any(|above| outcome.indexed_by.contains(&*above.naming.name))
    }
}

impl RealOutcome<'_> {
    pub fn shares(&self, sources: &[&Op]) -> bool {
        overlap(&self.sources, sources)
    }

    pub fn has_death(&self) -> bool {
        self.sources.contains(&DEATH)
    }
}

pub(super) fn overlap(some: &[&Op], others: &[&Op]) -> bool {
    some.iter().any(|one| others.iter().any(|other| share_records(one, other)))
}
