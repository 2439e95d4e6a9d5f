//! Values for single people, as `explain`, `test` and `export` show them.

use std::ops::Range;

use rayon::prelude::*;

use super::batches::PEOPLE_A_BATCH;
use super::cohorts::{self, Eligibility};
use super::domain::{Domain, NodeValues};
use super::entries::Entries;
use super::follow_up::follow;
use super::repeats::follow_repeats;
use super::shared::{Inputs, Shared};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Ending, Sample, TimeAtRisk};
use crate::plan::{Cohort, CohortId, Extraction, FollowUpRequest, NodeId};

#[derive(Debug, Clone, PartialEq)]
pub enum InspectedValue {
    Missing,
    Truth(bool),
    Number(f64),
    /// An id, which may have more digits than a number holds.
    Whole(i64),
    Date(Day),
    Text(String),
    /// The first and last day of each.
    Events(Vec<(Option<Day>, Option<Day>)>),
}

#[derive(Clone, Copy)]
pub enum InspectedRows<'a> {
    People,
    /// Every day that could be an entry, whether or not it meets the criteria.
    Candidates(CohortId),
    Entries(CohortId),
    /// The entries that a sample drew from the cohort at this position of those stacked.
    Sample(&'a Sample, CohortId, usize),
}

pub struct Inspection<'a> {
    pub among: InspectedRows<'a>,
    pub nodes: &'a [NodeId],
    pub outcomes: &'a [FollowUpRequest],
}

impl Inspection<'_> {
    /// The nodes that it works out, which may be a small part of a study.
    fn roots(&self, extraction: &Extraction) -> Vec<NodeId> {
        let of_outcomes = self.outcomes.iter().flat_map(FollowUpRequest::roots);
        let nodes = self.nodes.iter().copied().chain(of_outcomes);
        let (InspectedRows::Candidates(id)
        | InspectedRows::Entries(id)
        | InspectedRows::Sample(_, id, _)) = self.among
        else {
            return nodes.collect();
        };
        let adapted = nodes.map(|node| extraction.cohorts[id.0].adapt(node));
        extraction.lineage(id).flat_map(Cohort::roots).chain(adapted).collect()
    }
}

#[derive(Debug)]
pub struct Inspected {
    pub person: usize,
    pub index: Option<Day>,
    pub exit: Option<Day>,
    /// Of a candidate, the criteria that it met before it failed one.
    pub criteria_met: usize,
    pub is_entry: bool,
    pub values: Vec<InspectedValue>,
    /// Absent where follow-up has no end.
    pub times: Vec<Option<InspectedTime>>,
}

#[derive(Debug, Clone)]
pub struct InspectedTime {
    pub whole: TimeAtRisk,
    /// Of an outcome that repeats, the parts of that which are at risk.
    pub intervals: Vec<TimeAtRisk>,
}

impl InspectedTime {
    /// The days of the repeated events that count.
    pub fn event_days(&self) -> impl Iterator<Item = i32> {
        let events = self.intervals.iter().filter(|interval| interval.ending == Ending::Event);
        events.map(|interval| interval.end)
    }

    /// Of an outcome that repeats.
    pub fn days_at_risk(&self) -> i32 {
        let at_risk = self.intervals.iter().filter(|interval| interval.is_at_risk());
        at_risk.map(|interval| interval.end - interval.start).sum()
    }
}

pub fn inspect(
    extraction: &Extraction,
    inputs: Inputs,
    inspection: &Inspection,
    people: Range<usize>,
) -> Result<Vec<Inspected>, Diagnostic> {
    let shared = Shared::new(extraction, inputs, inspection.roots(extraction).into_iter());
    let starts = Vec::from_iter(people.clone().step_by(PEOPLE_A_BATCH)).into_par_iter();
    let batches = starts.map(|start| start..people.end.min(start + PEOPLE_A_BATCH));
    let batches: Vec<_> = batches.map(|people| answer(&shared, inspection, people)).collect();
    Ok(batches.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// Assesses only the cohort and those above it.
fn eligibility(id: CohortId, everyone: &Domain) -> Result<Eligibility, Diagnostic> {
    let cohort = &everyone.shared.extraction.cohorts[id.0];
    let parent = cohort.parent.map(|parent| eligibility(parent, everyone)).transpose()?;
    cohorts::assess(cohort, parent.map(|parent| parent.entries()).as_ref(), everyone)
}

fn answer<'a>(
    shared: &'a Shared<'a>,
    inspection: &Inspection,
    people: Range<usize>,
) -> Result<Vec<Inspected>, Diagnostic> {
    let everyone = Domain::of_people(shared, people.clone());
    let mut verdicts = Vec::new();
    let (cohort, entries) = match inspection.among {
        InspectedRows::People => (None, Entries::default()),
        InspectedRows::Sample(sample, id, stacked) => {
            (Some(id), Entries::sampled(sample, stacked, &people))
        }
        InspectedRows::Entries(id) => (Some(id), eligibility(id, &everyone)?.entries()),
        InspectedRows::Candidates(id) => {
            let assessed = eligibility(id, &everyone)?;
            verdicts = assessed.criteria_met.into_iter().zip(assessed.is_entry).collect();
            (Some(id), assessed.candidates)
        }
    };
    let cohort = cohort.map(|id| &shared.extraction.cohorts[id.0]);
    let of_entries = cohort.map(|cohort| everyone.entries(&entries, cohort));
    let domain = of_entries.as_ref().unwrap_or(&everyone);
    let adapt = |node: NodeId| cohort.map_or(node, |cohort| cohort.adapt(node));
    let values = Vec::from_iter(inspection.nodes.iter().map(|node| domain.values(adapt(*node))));
    let has_ends = entries.exit.iter().all(Option::is_some);
    let times = Vec::from_iter(inspection.outcomes.iter().cloned().map(|mut outcome| {
        outcome.roots_mut().for_each(|node| *node = adapt(*node));
        has_ends.then(|| inspected_times(&outcome, &entries, domain))
    }));
    let answers = (0..domain.rows()).map(|row| {
        let (criteria_met, is_entry) = verdicts.get(row).copied().unwrap_or((0, true));
        Inspected {
            person: domain.people[row] as usize,
            index: entries.index.get(row).copied().flatten(),
            exit: entries.exit.get(row).copied().flatten(),
            criteria_met: criteria_met as usize,
            is_entry,
            values: values
                .iter()
                .map(|values| shown(values, row).unwrap_or(InspectedValue::Missing))
                .collect(),
            times: times.iter().map(|times| Some(times.as_ref()?[row].clone())).collect(),
        }
    });
    Ok(answers.collect())
}

fn inspected_times(
    outcome: &FollowUpRequest,
    entries: &Entries,
    domain: &Domain,
) -> Vec<InspectedTime> {
    let wholes = follow(outcome, &[], entries, domain);
    let intervals = match outcome.repeats {
        Some(repeats) => follow_repeats(repeats, &wholes, entries, domain),
        None => vec![Vec::new(); wholes.len()],
    };
    let times = wholes.into_iter().zip(intervals);
    times.map(|(whole, intervals)| InspectedTime { whole, intervals }).collect()
}

fn shown(values: &NodeValues, row: usize) -> Option<InspectedValue> {
    Some(match values {
        NodeValues::Events(events) => InspectedValue::Events(
            events.of(row).iter().map(|event| (event.day, event.known_end())).collect(),
        ),
        NodeValues::Dates(dates) => InspectedValue::Date(dates[row]?),
        NodeValues::Truths(truths) => InspectedValue::Truth(truths[row]?),
        NodeValues::Numbers(numbers) => InspectedValue::Number(numbers[row]?),
        NodeValues::Texts(texts) => InspectedValue::Text(texts[row].as_deref()?.to_owned()),
    })
}
