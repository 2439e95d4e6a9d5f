//! Decides from the plan alone what a blind report may show.
//!
//! Cohorts, samples and descriptions are shown unless they can tell of an outcome. Of any other
//! analysis, only the cells that its method has exempted are.

use std::collections::{BTreeMap, BTreeSet};

use super::claims::ResultsByName;
use crate::base::day::Step;
use crate::compile::share_records;
use crate::plan::reach::Reach;
use crate::plan::*;

const WITH_DIAGNOSTICS: &str = "The estimates are withheld in this blind report, with the events of each group. What follows tells nothing of them.";
const WITHHELD: &str = "These results are withheld in this blind report";

#[derive(Clone, PartialEq)]
enum BlindView {
    Whole,
    Diagnostics,
    /// With the words that follow “because”.
    Nothing(String),
}

/// What may be shown of each cohort and analysis, by its name.
pub(super) struct Blinding(BTreeMap<String, BlindView>);

/// An outcome that some analysis estimates an effect on.
struct RealOutcome<'a> {
    /// The records and columns that it is made from.
    sources: Vec<&'a Op>,
    /// The last day, from index, whose records cannot be the outcome. `None` if any can.
    baseline: Option<i64>,
    /// The cohorts in which it is analysed, with all that they narrow.
    cohorts: BTreeSet<&'a str>,
    /// Those of them whose index it is followed from.
    indexed_by: BTreeSet<&'a str>,
}

/// The study as it is written, or one of its variants.
#[derive(Clone, Copy)]
struct BlindedStudy<'a> {
    extraction: &'a Extraction,
    analyses: &'a [Analysis],
}

impl Blinding {
    pub fn of(plan: &Plan) -> Blinding {
        let main = BlindedStudy { extraction: &plan.extraction, analyses: &plan.analyses };
        let variants = plan
            .variants
            .iter()
            .map(|Variant { extraction, analyses, .. }| BlindedStudy { extraction, analyses });
        let studies = Vec::from_iter([main].into_iter().chain(variants));
        let outcomes = Vec::from_iter(studies.iter().flat_map(|study| study.outcomes()));
        let mut views = main.views(&outcomes);
        // An analysis quotes its variants, so it is withheld with any of them.
        for (name, view) in studies[1..].iter().flat_map(|variant| variant.views(&outcomes)) {
            let is_varied = plan
                .analyses
                .iter()
                .any(|analysis| analysis.naming.name == name && !analysis.variants.is_empty());
            if is_varied && matches!(view, BlindView::Nothing(_)) {
                views.insert(name, view);
            }
        }
        Blinding(views)
    }

    pub fn shows(&self, name: &str) -> bool {
        self.0.get(name) == Some(&BlindView::Whole)
    }

    pub fn apply(&self, results: &mut ResultsByName) {
        for (name, published) in results {
            match self.0.get(name) {
                Some(BlindView::Whole) => {}
                Some(BlindView::Diagnostics) if published.has_diagnostics() => {
                    published.blind(WITH_DIAGNOSTICS.to_owned())
                }
                Some(BlindView::Nothing(why)) => {
                    published.withhold_all(format!("{WITHHELD}, because {why}."))
                }
                _ => published.withhold_all(format!("{WITHHELD}.")),
            }
        }
    }
}

impl<'a> BlindedStudy<'a> {
    fn frame(self, analysis: &Analysis) -> &'a FrameRequest {
        &self.extraction.frames[analysis.frame]
    }

    fn name(self, cohort: &'a Cohort) -> &'a str {
        &cohort.naming.name
    }

    fn indexing_cohort(self, id: CohortId) -> Option<&'a str> {
        let mut lineage = self.extraction.lineage(id);
        lineage.find(|cohort| cohort.index.is_some()).map(|cohort| self.name(cohort))
    }

    fn reach(self, id: CohortId) -> Reach<'a> {
        Reach::lineage(self.extraction, id, Step::Days(1)).swap_remove(0).reach
    }

    /// Everyone's sex and date of birth go into many outcomes, and tell nothing of them.
    fn sources(self, node: NodeId) -> Vec<&'a Op> {
        let graph = &self.extraction.graph;
        let mut found = Vec::new();
        graph.walk(node, |op| {
            match op {
                Op::Person(PersonField::Column(name)) if name == "sex" => {}
                Op::Scan(_) | Op::Person(PersonField::Column(_) | PersonField::Death) => {
                    found.push(op)
                }
                _ => {}
            }
            op.inputs()
        });
        found
    }

    fn columns(self, analysis: &Analysis, roles: &[VariableRole]) -> Vec<NodeId> {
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

    fn outcomes(self) -> Vec<RealOutcome<'a>> {
        self.analyses.iter().flat_map(|analysis| self.outcomes_of(analysis)).collect()
    }

    fn outcomes_of(self, analysis: &Analysis) -> Vec<RealOutcome<'a>> {
        use VariableRole::*;
        let ids = &self.frame(analysis).cohorts;
        let followed = self.followed(analysis).map(|outcome| {
            (outcome.written, Some(if outcome.counts_index_day() { -1 } else { 0 }))
        });
        let columns = self.columns(analysis, &[Outcome, Measurement, Counted, Cases]).into_iter();
        let columns = columns.map(|node| {
            let is_later = |id| self.indexing_cohort(id).is_some() && self.reach(id).of(node) > 0;
            (node, ids.iter().copied().all(is_later).then_some(0))
        });
        let lineages = Vec::from_iter(ids.iter().flat_map(|id| self.extraction.lineage(*id)));
        Vec::from_iter(followed.into_iter().chain(columns).map(|(node, baseline)| RealOutcome {
            sources: self.sources(node),
            baseline,
            cohorts: lineages.iter().map(|cohort| self.name(cohort)).collect(),
            indexed_by: ids.iter().filter_map(|id| self.indexing_cohort(*id)).collect(),
        }))
    }

    fn views(self, outcomes: &[RealOutcome]) -> BTreeMap<String, BlindView> {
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
        let others = outcomes.iter().filter(|outcome| !outcome.cohorts.contains(self.name(cohort)));
        let others = Vec::from_iter(others);
        let reach = self.reach(id);
        let written = cohort.criteria.iter().filter(|criterion| criterion.span.is_some());
        let mut rules =
            written.map(|criterion| criterion.test).chain(cohort.index.map(|index| index.events));
        match rules.any(|rule| self.tells_outcome(rule, id, &reach, &others)) {
            true => BlindView::Nothing("the cohort is chosen by an outcome".to_owned()),
            false => BlindView::Whole,
        }
    }

    /// Whether it reads an outcome's records, other than those from before its follow-up.
    fn tells_outcome(
        self,
        node: NodeId,
        id: CohortId,
        reach: &Reach,
        outcomes: &[&RealOutcome],
    ) -> bool {
        let sources = self.sources(node);
        let mut read = outcomes.iter().filter(|outcome| outcome.shares(&sources));
        read.any(|outcome| {
            let has_its_index =
                self.indexing_cohort(id).is_some_and(|name| outcome.indexed_by.contains(name));
            !has_its_index || outcome.baseline.is_none_or(|last| reach.of(node) > last)
        })
    }

    fn view_of_analysis(self, analysis: &Analysis, outcomes: &[RealOutcome]) -> BlindView {
        let method = analysis.method;
        let is_descriptive = method.is_descriptive || method.draws.is_some();
        let why = if analysis.is_of_controls {
            self.control_among_outcomes(analysis, outcomes)
        } else if is_descriptive && self.outcomes_of(analysis).is_empty() {
            let why = self.telling_variable(analysis, outcomes);
            return why.map_or(BlindView::Whole, BlindView::Nothing);
        } else {
            self.wider_comparison(analysis)
        };
        why.map_or(BlindView::Diagnostics, BlindView::Nothing)
    }

    /// Whatever follows index may be the outcome under another name.
    fn telling_variable(self, analysis: &Analysis, outcomes: &[RealOutcome]) -> Option<String> {
        let frame = self.frame(analysis);
        let outcomes = Vec::from_iter(outcomes);
        // Who stays to be measured, by group, is part of a design.
        let retained = self.columns(analysis, &[VariableRole::Test]);
        let columns = frame.columns.iter().filter(|column| {
            !column.is_internal()
                && (analysis.method.draws.is_none() || !retained.contains(&column.node))
        });
        let columns = columns.map(|column| (column.node, format!("“{}”", column.naming.label)));
        let items = frame.items.iter().flat_map(|items| &items.sources);
        let items = items.map(|source| (source.events(), "a list of codes".to_owned()));
        let variables = Vec::from_iter(columns.chain(items));
        frame.cohorts.iter().find_map(|id| {
            let reach = self.reach(*id);
            variables.iter().find_map(|(node, label)| {
                if self.tells_outcome(*node, *id, &reach, &outcomes) {
                    return Some(format!("{label} reads the records of an outcome"));
                }
                let is_later = self.indexing_cohort(*id).is_some() && reach.of(*node) > 0;
                is_later.then(|| format!("{label} reads days after index"))
            })
        })
    }

    fn control_among_outcomes(
        self,
        analysis: &Analysis,
        outcomes: &[RealOutcome],
    ) -> Option<String> {
        let mut items = self.frame(analysis).items.iter();
        let is_shared = items.any(|items| {
            items.sources.iter().any(|control| {
                let sources = self.sources(control.events());
                let is_of_codes = matches!(control, ItemSource::CodesOf { .. });
                outcomes.iter().flat_map(|outcome| &outcome.sources).any(|op| {
                    let is_left_out = matches!(op, Op::Scan(set) if items.without.contains(set));
                    !(is_of_codes && is_left_out)
                        && sources.iter().any(|own| share_records(own, op))
                })
            })
        });
        is_shared.then(|| "a negative control shares records with an outcome".to_owned())
    }

    /// The total of its events could be that of one group of the wider comparison.
    fn wider_comparison(self, analysis: &Analysis) -> Option<String> {
        let own = &self.frame(analysis).cohorts;
        let exposures = self.columns(analysis, &[VariableRole::Exposure]);
        let sources =
            Vec::from_iter(self.outcomes_of(analysis).into_iter().flat_map(|it| it.sources));
        let wider = self.analyses.iter().find(|other| {
            let theirs = &self.frame(other).cohorts;
            let names = Vec::from_iter(theirs.iter().map(|id| self.extraction.cohort_name(*id)));
            let is_within = |id: &CohortId| {
                self.extraction.lineage(*id).any(|above| names.contains(&self.name(above)))
            };
            theirs.iter().any(|id| !own.contains(id))
                && own.iter().all(is_within)
                && self
                    .columns(other, &[VariableRole::Exposure])
                    .iter()
                    .any(|node| !exposures.contains(node))
                && self.outcomes_of(other).iter().any(|outcome| outcome.shares(&sources))
        })?;
        Some(format!("their people may be one group of “{}”", wider.naming.label))
    }
}

impl RealOutcome<'_> {
    fn shares(&self, sources: &[&Op]) -> bool {
        self.sources.iter().any(|own| sources.iter().any(|other| share_records(own, other)))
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
