//! Everything that an engine must compute from the records. It knows no method.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::self_controlled::{AGE_GROUPS_SETTING, WINDOWS_OBSERVED};
use super::{
    CaseRules, ComorbidityScore, EventField, Graph, Naming, NodeId, Op, ScoreWords, ScoredList,
    Subjects,
};
use crate::base::code::{CodeSet, OMOP_PERIODS};
use crate::base::day::{Day, Step};
use crate::base::source::Span;

#[derive(Debug, Default)]
pub struct Extraction {
    pub graph: Graph,
    /// Parents come before the cohorts that narrow them.
    pub cohorts: Vec<Cohort>,
    pub frames: Vec<FrameRequest>,
    /// The lists whose matches the report shows.
    pub code_lists: Vec<CodeList>,
    /// The definitions in use, in the order of the study file.
    pub definitions: Vec<(Naming, NodeId)>,
    /// The outcomes in use, in the order of the study file.
    pub outcomes: Vec<FollowUpRequest>,
    /// What the study calls each scan.
    pub scan_names: BTreeMap<NodeId, String>,
    /// The nodes that are comorbidity scores.
    pub scores: BTreeMap<NodeId, ScoreWords>,
    /// The sets of events that have shorter words than their operators.
    pub phrases: BTreeMap<NodeId, EventPhrase>,
    /// The scans of systems that have no dates.
    pub undated_scans: BTreeSet<NodeId>,
    /// The scans whose events have an end that is known when they start.
    pub scans_with_stated_ends: BTreeSet<NodeId>,
    /// The inverse of every [`Cohort::at_current_age`].
    pub as_written: BTreeMap<NodeId, NodeId>,
    /// What the compiler took on trust, for the run to verify against the rows.
    pub assumptions: Vec<(Assumption, Span)>,
    pub seed: u64,
    pub data_end: Option<Day>,
    pub subjects: Subjects,
    pub case_rules: CaseRules,
}

#[derive(Debug)]
pub enum EventPhrase {
    /// The entries of the cohort with this label.
    Entries(String),
    /// Of each day's events, those with the least value in a column.
    LeastOfDay { events: NodeId, column: String },
    /// What `index_row` stands for, where a day may have several rows.
    IndexRow,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CohortId(pub usize);

#[derive(Debug, Clone)]
pub struct Cohort {
    pub naming: Naming,
    /// Absent for `everyone`.
    pub span: Option<Span>,
    pub parent: Option<CohortId>,
    /// The cohort's own `index:`; without one it keeps its parent's, if any.
    pub index: Option<Index>,
    pub index_span: Option<Span>,
    /// Whether entries have an index date, of their own or inherited.
    pub is_indexed: bool,
    /// An `index:` brings a built-in one at the start, and `merge:` one at the end.
    pub criteria: Vec<Criterion>,
    /// The dates whose earliest is `exit`, besides the parent's exit.
    pub ends: Vec<NodeId>,
    /// The same as they hold for one row at index, before any entries are merged.
    pub stated_ends: Vec<NodeId>,
    pub merging: Option<Merging>,
    /// Its `cohort_id:`.
    pub number: Option<u32>,
    /// Those of `stated_ends` that `until:` lists.
    pub until: Vec<Located>,
    /// Each `until: index + step`: the length that follow-up was planned to have.
    pub horizons: Vec<Step>,
    /// Where `age` is a column: for each node that reads it, the one that reads the age at index.
    pub at_current_age: Arc<BTreeMap<NodeId, NodeId>>,
}

/// What `merge:` makes of a cohort's entries.
#[derive(Debug, Clone, Copy)]
pub struct Merging {
    /// The most time from an entry's exit to the index of one that continues it.
    pub gap: Step,
    pub span: Span,
    /// The merged entries, as events.
    pub eras: NodeId,
}

/// A node, and where the study writes it.
#[derive(Debug, Clone, Copy)]
pub struct Located {
    pub node: NodeId,
    pub span: Span,
}

#[derive(Debug, Clone, Copy)]
pub struct Index {
    /// Each distinct day of these is a candidate entry.
    pub events: NodeId,
    pub rule: IndexRule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexRule {
    Date,
    Each,
    FirstEligible,
    LastEligible,
}

impl IndexRule {
    /// Whether one of a person's eligible days is the entry.
    pub fn picks_eligible_day(self) -> bool {
        matches!(self, IndexRule::FirstEligible | IndexRule::LastEligible)
    }
}

#[derive(Debug, Clone)]
pub struct Criterion {
    pub label: String,
    pub test: NodeId,
    pub excludes: bool,
    /// Absent for a built-in criterion.
    pub span: Option<Span>,
}

/// The first row of the attrition table of a cohort that has no parent.
pub const EVERYONE_STEP: &str = "People in the data";
pub const INDEX_STEP: &str = "Has an index date";
pub const ALIVE_STEP: &str = "Alive and observed at index";
pub const MERGE_STEP: &str = "Starts an era";

/// The columns that one analysis needs, for each entry of some stacked cohorts.
#[derive(Debug, Default, Clone)]
pub struct FrameRequest {
    pub cohorts: Vec<CohortId>,
    /// The frame of an analysis whose sample of those cohorts gives the entries.
    pub sampled_by: Option<usize>,
    /// Follow-up is cut into pieces at the starts of these events, and after their ends.
    pub splits: Vec<NodeId>,
    /// Where each of those is named.
    pub split_spans: Vec<Span>,
    /// And at the starts of these, on which windows on `now` open or close.
    pub cuts: BTreeSet<NodeId>,
    pub columns: Vec<ColumnRequest>,
    pub items: Vec<ItemsRequest>,
    pub follow_up: Option<FollowUpRequest>,
}

#[derive(Debug, Clone)]
pub struct ColumnRequest {
    /// The name under which the frame's reader finds the column, with others of its group.
    pub group: &'static str,
    pub naming: Naming,
    pub span: Span,
    /// A condition, a number or a category.
    pub node: NodeId,
    pub levels: Levels,
    /// The level to put first.
    pub reference: Option<String>,
}

impl ColumnRequest {
    /// Whether the compiler added it for its own ends, so that it is no variable of the study.
    pub fn is_internal(&self) -> bool {
        [EARLIER_OUTCOME, AGE_GROUPS_SETTING, WINDOWS_OBSERVED, DAYS_TO_EVENT, EARLIER_TREATMENT]
            .contains(&self.group)
    }
}

/// The order of a category's levels.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Levels {
    /// These come first, whether or not anyone has them.
    pub written: Vec<String>,
    /// Where further levels come from.
    pub others: Option<LevelSource>,
    /// What the mapping says that some of them mean.
    pub labels: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LevelSource {
    /// The mapping names them, so that they tell nothing about anyone. Alphabetical.
    Mapping,
    /// The cells of a category column. Alphabetical.
    Column,
    /// Alphabetical.
    Codes,
    /// Rising.
    Numbers,
}

#[derive(Debug, Clone)]
pub struct ItemsRequest {
    pub group: &'static str,
    pub sources: Vec<ItemSource>,
    /// Where each source was named.
    pub spans: Vec<Span>,
    /// Whether keys of codes start with their system.
    pub spans_systems: bool,
    /// Codes that `codes_of` leaves out because they define the outcome, or a score's exposure.
    pub without: Vec<Arc<CodeSet>>,
    /// Whether each occurrence comes with its last day.
    pub has_ends: bool,
    /// Where its codes and their ancestors are terms of a model, what the study calls them.
    pub as_terms: Option<Naming>,
}

#[derive(Debug, Clone)]
pub enum ItemSource {
    Named { naming: Naming, events: NodeId },
    CodesOf { events: NodeId, grouping: CodeGrouping },
}

/// Which codes of a `codes_of` make one item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeGrouping {
    Each,
    /// Those that start with the same so many characters.
    Length(usize),
    /// Those of one group at this level of their system's hierarchy.
    Level(String),
}

impl ItemSource {
    pub fn events(&self) -> NodeId {
        let (ItemSource::Named { events, .. } | ItemSource::CodesOf { events, .. }) = self;
        *events
    }
}

/// The group of a matched cohort's last column, which no method sees: the days from an entry's
/// latest event of the outcome to its index. It is there unless events repeat.
pub const EARLIER_OUTCOME: &str = "earlier_outcome";

/// The group of a column that `risk_sets` has where time at risk can end before the outcome: the
/// days from index to its first event in follow-up, or −1 without one.
pub const DAYS_TO_EVENT: &str = "days_to_event";

/// The group of a column that `trial` has: whether the treatment was had before index.
pub const EARLIER_TREATMENT: &str = "earlier_treatment";

pub const DAYS_WATCHED_AFTER_EXIT: i32 = 90;

/// An `outcome`: its first event, or all that repeat, from the start of follow-up to exit.
#[derive(Debug, Clone)]
pub struct FollowUpRequest {
    pub naming: Naming,
    /// The events as the study wrote them.
    pub written: NodeId,
    /// What `event:` and `competing:` list.
    pub listed_events: Vec<Located>,
    pub listed_competitors: Vec<Located>,
    /// Dates within follow-up.
    pub event: NodeId,
    pub competing: Option<NodeId>,
    /// The date of the first event in the [`DAYS_WATCHED_AFTER_EXIT`].
    pub later_event: NodeId,
    /// The first and last day at risk, as steps from index.
    pub risk_from: Step,
    pub risk_to: Option<Step>,
    /// Whether the frame's time starts with the index day, even if no event counts on it, so that
    /// variables on `now` have their values of that day.
    pub has_index_day: bool,
    /// With these, `event` ends nothing.
    pub repeats: Option<RepeatedEvents>,
}

/// What `repeats: true` adds to an outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RepeatedEvents {
    /// From the first day at risk to exit.
    pub events: NodeId,
    /// The time not at risk after each event that counts.
    pub pause: Option<Step>,
}

#[derive(Debug, Clone)]
pub struct CodeList {
    pub naming: Naming,
    /// If not, it was written in place, and its name is its text.
    pub is_declared: bool,
    pub set: Arc<CodeSet>,
    pub span: Span,
    /// Where it is a condition of a comorbidity score.
    pub scored: Option<ScoredList>,
    /// Whether `in_system` made it of the list that has its name.
    pub is_in_other_system: bool,
}

impl CodeList {
    /// Whether it is a score's, and the study has not replaced it.
    pub fn is_built_in(&self) -> bool {
        self.scored.is_some() && !self.is_declared
    }

    /// Takes in another use of the list. Those of a score may be in other systems, or with other weights.
    pub fn merge(&mut self, other: CodeList) {
        if self.is_built_in() || self.is_in_other_system || other.is_in_other_system {
            self.set = Arc::new(CodeSet::union([(*self.set).clone(), (*other.set).clone()]));
        }
        match (&mut self.scored, other.scored) {
            (Some(scored), Some(more)) => scored.weights.extend(more.weights),
            (scored, more) => *scored = scored.take().or(more),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Assumption {
    /// One of these systems occurs in the data.
    SomeSystem(BTreeSet<String>),
    /// A category of people has this level.
    PersonLevel { column: String, level: String },
    /// Some event has this code, system or level.
    EventLevel { field: EventField, level: String },
    /// Every observation period has an end.
    ClosedPeriods,
}

impl Cohort {
    /// The node as it is for this cohort's entries.
    pub fn adapt(&self, node: NodeId) -> NodeId {
        self.at_current_age.get(&node).copied().unwrap_or(node)
    }

    pub fn picks_eligible_day(&self) -> bool {
        self.index.is_some_and(|index| index.rule.picks_eligible_day())
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let tests = self.criteria.iter().map(|criterion| criterion.test);
        self.index.map(|index| index.events).into_iter().chain(tests).chain(self.ends.clone())
    }
}

impl FollowUpRequest {
    pub fn roots_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let repeated = self.repeats.as_mut().map(|repeats| &mut repeats.events);
        let dates = [&mut self.event, &mut self.later_event].into_iter();
        dates.chain(&mut self.competing).chain(repeated)
    }

    /// What decides the time at risk.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let repeated = self.repeats.map(|repeats| repeats.events);
        [self.event].into_iter().chain(self.competing).chain(repeated)
    }

    pub fn has_pause(&self) -> bool {
        self.repeats.is_some_and(|repeats| repeats.pause.is_some())
    }

    /// The first day of the frame's time, as a step from index.
    pub fn opens(&self) -> Step {
        if self.has_index_day { Step::ZERO } else { self.risk_from }
    }

    pub fn counts_index_day(&self) -> bool {
        self.risk_from == Step::ZERO
    }
}

/// Follow-up starts on the day after index, unless the `risk:` window holds the index day.
pub fn follow_up_from(risk_from: Step) -> Step {
    Step::Days(risk_from.amount().min(1))
}

impl FrameRequest {
    pub fn repeats(&self) -> Option<RepeatedEvents> {
        self.follow_up.as_ref()?.repeats
    }

    /// Whether an entry can have several rows.
    pub fn has_pieces(&self) -> bool {
        !self.splits.is_empty() || self.repeats().is_some()
    }

    pub fn replace_roots(&mut self, other: impl Fn(NodeId) -> NodeId) {
        let columns = self.columns.iter_mut().map(|column| &mut column.node);
        let sources = self.items.iter_mut().flat_map(|items| &mut items.sources);
        let items = sources.map(|source| match source {
            ItemSource::Named { events, .. } | ItemSource::CodesOf { events, .. } => events,
        });
        let outcome = self.follow_up.iter_mut().flat_map(FollowUpRequest::roots_mut);
        for node in columns.chain(items).chain(outcome).chain(&mut self.splits) {
            *node = other(*node);
        }
        self.cuts = self.cuts.iter().copied().map(other).collect();
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let items = self.items.iter().flat_map(|items| &items.sources).map(ItemSource::events);
        let outcome = self.follow_up.iter().flat_map(FollowUpRequest::roots);
        let columns = self.columns.iter().map(|column| column.node);
        columns.chain(items).chain(outcome).chain(self.splits.iter().chain(&self.cuts).copied())
    }
}

impl Extraction {
    /// Whether a node is a scan of dated records. OMOP's periods of observation count as none.
    pub fn is_dated_scan(&self, id: NodeId) -> bool {
        let Op::Scan(set) = &self.graph[id].op else { return false };
        !self.undated_scans.contains(&id) && set.systems() != [OMOP_PERIODS].into()
    }

    pub fn reads_exit(&self, frame: &FrameRequest) -> bool {
        frame.roots().any(|root| self.graph[root].grain.exit)
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let of_frames = self.frames.iter().flat_map(FrameRequest::roots);
        self.cohorts.iter().flat_map(Cohort::roots).chain(of_frames)
    }

    pub fn cohort_name(&self, id: CohortId) -> &str {
        &self.cohorts[id.0].naming.name
    }

    /// The cohort, its parent, and so on up.
    pub fn lineage(&self, id: CohortId) -> impl Iterator<Item = &Cohort> {
        std::iter::successors(Some(&self.cohorts[id.0]), |below| {
            Some(&self.cohorts[below.parent?.0])
        })
    }

    /// The outcomes that are analysed from the cohort's index, in it or in a cohort that narrows it.
    pub fn outcomes_from(&self, cohort: &Cohort) -> Vec<&FollowUpRequest> {
        let frames = self.frames.iter().filter(|frame| {
            frame.cohorts.iter().any(|id| {
                let mut above = self.lineage(*id);
                let found =
                    above.find(|above| above.naming == cohort.naming || above.index.is_some());
                found.is_some_and(|above| above.naming == cohort.naming)
            })
        });
        frames.filter_map(|frame| frame.follow_up.as_ref()).collect()
    }

    /// Each comorbidity score in use, with the positions of its code lists.
    pub fn scored_lists(&self) -> Vec<(&'static ComorbidityScore, Vec<usize>)> {
        let mut by_score = BTreeMap::new();
        for (position, list) in self.code_lists.iter().enumerate() {
            if let Some(ScoredList { score, .. }) = list.scored {
                by_score.entry(score.name).or_insert((score, Vec::new())).1.push(position);
            }
        }
        by_score.into_values().collect()
    }

    pub fn needed_codes(&self) -> BTreeSet<Arc<CodeSet>> {
        let scanned = self.graph.scans(self.roots()).into_iter().map(|(_, set)| set);
        let listed = self.code_lists.iter().map(|list| &list.set);
        let items = self.frames.iter().flat_map(|frame| &frame.items);
        scanned.chain(listed).chain(items.flat_map(|items| &items.without)).cloned().collect()
    }

    /// The keys of a cohort's attrition table, in order.
    pub fn attrition_steps(&self, cohort: &Cohort) -> Vec<String> {
        let start = match cohort.parent {
            Some(parent) => format!("In {}", self.cohort_name(parent)),
            None => EVERYONE_STEP.to_owned(),
        };
        let index = cohort.index.map(|_| INDEX_STEP.to_owned());
        let criteria = cohort.criteria.iter().map(|criterion| criterion.label.clone());
        std::iter::once(start).chain(index).chain(criteria).collect()
    }
}
