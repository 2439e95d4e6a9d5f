//! Values for single people, as `explain`, `test` and `export` show them.

use std::ops::Range;

use rayon::prelude::*;

use super::cohorts::{self, Entries};
use super::domain::{Domain, Values};
use super::follow_up::follow;
use super::{Inputs, PEOPLE_A_BATCH, Shared};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Sample, TimeAtRisk};
use crate::plan::{Cohort, CohortId, Extraction, FollowUpRequest, NodeId};

#[derive(Debug, Clone, PartialEq)]
pub enum Seen {
    Missing,
    Truth(bool),
    Number(f64),
    Date(Day),
    Text(String),
    /// The first and last day of each.
    Events(Vec<(Option<Day>, Option<Day>)>),
}

#[derive(Clone, Copy)]
pub enum Among<'a> {
    People,
    /// Every day that could be an entry, whether or not it meets the criteria.
    Candidates(CohortId),
    Entries(CohortId),
    /// The entries that a sample drew from the cohort at this position of those stacked.
    Sample(&'a Sample, CohortId, usize),
}

pub struct Question<'a> {
    pub among: Among<'a>,
    pub nodes: &'a [NodeId],
    pub outcomes: &'a [FollowUpRequest],
}

#[derive(Debug)]
pub struct Answer {
    pub person: usize,
    pub index: Option<Day>,
    pub exit: Option<Day>,
    /// Of a candidate, the criteria that it met before it failed one.
    pub criteria_met: usize,
    pub is_entry: bool,
    pub values: Vec<Seen>,
    /// Absent where follow-up has no end.
    pub times: Vec<Option<TimeAtRisk>>,
}

pub fn inspect(
    extraction: &Extraction,
    inputs: Inputs,
    question: &Question,
    people: Range<usize>,
) -> Result<Vec<Answer>, Diagnostic> {
    let of_outcomes =
        question.outcomes.iter().flat_map(|own| [Some(own.event), own.competing]).flatten();
    let shared = Shared::new(
        extraction,
        inputs,
        extraction.roots().chain(question.nodes.iter().copied()).chain(of_outcomes),
    );
    let starts = Vec::from_iter(people.clone().step_by(PEOPLE_A_BATCH));
    let batch =
        |start: usize| answer(&shared, question, start..people.end.min(start + PEOPLE_A_BATCH));
    let batches: Vec<_> = starts.into_par_iter().map(batch).collect();
    Ok(batches.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn entries_of<'a>(cohort: &'a Cohort, everyone: &Domain<'_, 'a>) -> Result<Entries, Diagnostic> {
    Ok(cohorts::select(cohort, parents_of(cohort, everyone)?.as_ref(), everyone)?.0)
}

fn parents_of<'a>(
    cohort: &Cohort,
    everyone: &Domain<'_, 'a>,
) -> Result<Option<Entries>, Diagnostic> {
    cohort
        .parent
        .map(|parent| entries_of(&everyone.shared.extraction.cohorts[parent.0], everyone))
        .transpose()
}

fn answer<'a>(
    shared: &'a Shared<'a>,
    question: &Question,
    people: Range<usize>,
) -> Result<Vec<Answer>, Diagnostic> {
    let (everyone, cohorts) =
        (Domain::of_people(shared, people.clone()), &shared.extraction.cohorts);
    let (mut verdicts, entries, of_entries);
    verdicts = Vec::new();
    let cohort = match question.among {
        Among::People => None,
        Among::Candidates(id) | Among::Entries(id) | Among::Sample(_, id, _) => {
            Some(&cohorts[id.0])
        }
    };
    entries = match (question.among, cohort) {
        (Among::Sample(sample, _, stacked), _) => Entries::sampled(sample, stacked, &people),
        (Among::Entries(_), Some(cohort)) => entries_of(cohort, &everyone)?,
        (_, Some(cohort)) => {
            let judged =
                cohorts::judge(cohort, parents_of(cohort, &everyone)?.as_ref(), &everyone)?;
            verdicts = judged.criteria_met.into_iter().zip(judged.is_entry).collect();
            judged.candidates
        }
        (_, None) => Entries::default(),
    };
    of_entries = cohort.map(|cohort| everyone.entries(&entries, cohort));
    let domain = of_entries.as_ref().unwrap_or(&everyone);
    let adapt = |node: NodeId| cohort.map_or(node, |cohort| cohort.adapt(node));
    let values = Vec::from_iter(question.nodes.iter().map(|node| domain.values(adapt(*node))));
    let has_ends = entries.exit.iter().all(Option::is_some);
    let times = Vec::from_iter(question.outcomes.iter().cloned().map(|mut outcome| {
        outcome.roots_mut().for_each(|node| *node = adapt(*node));
        has_ends.then(|| follow(&outcome, &[], &entries, domain))
    }));
    let answer = |row: usize| {
        let (criteria_met, is_entry) = verdicts.get(row).copied().unwrap_or((0, true));
        Answer {
            person: domain.people[row] as usize,
            index: entries.index.get(row).copied().flatten(),
            exit: entries.exit.get(row).copied().flatten(),
            criteria_met: criteria_met as usize,
            is_entry,
            values: values
                .iter()
                .map(|values| seen(values, row).unwrap_or(Seen::Missing))
                .collect(),
            times: times.iter().map(|own| Some(own.as_ref()?[row])).collect(),
        }
    };
    Ok((0..domain.rows()).map(answer).collect())
}

fn seen(values: &Values, row: usize) -> Option<Seen> {
    Some(match values {
        Values::Events(events) => Seen::Events(
            events.of(row).iter().map(|event| (event.day, event.known_end())).collect(),
        ),
        Values::Dates(dates) => Seen::Date(dates[row]?),
        Values::Truths(truths) => Seen::Truth(truths[row]?),
        Values::Numbers(numbers) => Seen::Number(numbers[row]?),
        Values::Texts(texts) => Seen::Text(texts[row].as_deref()?.to_owned()),
    })
}
