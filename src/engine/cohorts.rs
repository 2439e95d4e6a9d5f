//! Selects a cohort's entries among a batch of people.

use std::ops::Range;

use super::attrition::{self, Counters};
use super::domain::Domain;
use super::event_sets::dated;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::frame::Sample;
use crate::plan::{Cohort, IndexRule, NodeId};

/// By person, then by index date.
#[derive(Clone, Default)]
pub(super) struct Entries {
    /// Each entry's person, as a row of the batch.
    pub owners: Vec<u32>,
    pub index: Vec<Option<Day>>,
    pub exit: Vec<Option<Day>>,
    /// Only for the entries of a sample.
    pub is_case: Vec<bool>,
}

impl Entries {
    /// The sample's entries of one stacked cohort, among a batch of people.
    pub fn sampled(sample: &Sample, stacked: usize, people: &Range<usize>) -> Entries {
        let [start, end] = [people.start, people.end].map(|person| {
            sample.entries.partition_point(|entry| {
                (entry.cohort, entry.person) < (stacked as u32, person as u32)
            })
        });
        let own = || sample.entries[start..end].iter();
        Entries {
            owners: own().map(|entry| entry.person - people.start as u32).collect(),
            index: own().map(|entry| entry.index).collect(),
            exit: own().map(|entry| entry.exit).collect(),
            is_case: own().map(|entry| entry.is_case).collect(),
        }
    }

    fn push(&mut self, from: &Entries, row: usize, index: Option<Day>) {
        self.owners.push(from.owners[row]);
        self.index.push(index);
        self.exit.push(from.exit[row]);
    }
}

/// Every day that could be an entry, with what became of it.
pub(super) struct Judged {
    pub candidates: Entries,
    pub criteria_met: Vec<u32>,
    pub is_entry: Vec<bool>,
    attrition: Counters,
}

pub(super) fn select<'a>(
    cohort: &'a Cohort,
    parent: Option<&Entries>,
    people: &Domain<'_, 'a>,
) -> Result<(Entries, Counters), Diagnostic> {
    let (Judged { candidates, is_entry, attrition, .. }, mut entries) =
        (judge(cohort, parent, people)?, Entries::default());
    for row in (0..is_entry.len()).filter(|row| is_entry[*row]) {
        entries.push(&candidates, row, candidates.index[row]);
    }
    Ok((entries, attrition))
}

pub(super) fn judge<'a>(
    cohort: &'a Cohort,
    parent: Option<&Entries>,
    people: &Domain<'_, 'a>,
) -> Result<Judged, Diagnostic> {
    let rows = people.rows();
    let everyone = || Entries {
        owners: (0..rows as u32).collect(),
        index: vec![None; rows],
        exit: vec![None; rows],
        is_case: Vec::new(),
    };
    let mut candidates = parent.cloned().unwrap_or_else(everyone);
    let mut attrition = vec![attrition::start(&people.people, &candidates.owners)];
    let by_person = cohort.index.is_some_and(|index| index.rule == IndexRule::FirstEligible);

    if let Some(index) = cohort.index {
        let days = on_each_day(index.events, &candidates, &people.entries(&candidates, cohort));
        let before = std::mem::replace(&mut candidates, days).owners;
        attrition.push(attrition::index(&people.people, &before, &candidates.owners, by_person));
    }
    let ends: Vec<_> = {
        let domain = people.entries(&candidates, cohort);
        cohort.ends.iter().map(|end| domain.dates(*end)).collect()
    };
    for (row, exit) in candidates.exit.iter_mut().enumerate() {
        *exit = ends.iter().filter_map(|end| end[row]).chain(*exit).min();
    }

    let domain = people.entries(&candidates, cohort);
    let mut is_in = vec![true; candidates.owners.len()];
    let mut criteria_met = vec![0; is_in.len()];
    for criterion in &cohort.criteria {
        if people.shared.extraction.graph[criterion.test].grain.exit {
            require_exits(
                cohort,
                candidates
                    .exit
                    .iter()
                    .zip(&is_in)
                    .filter(|(_, is_in)| **is_in)
                    .map(|(exit, _)| exit),
            )?;
        }
        let truths = domain.truths(criterion.test);
        attrition.push(attrition::apply(criterion, &domain.people, &truths, &mut is_in, by_person));
        criteria_met.iter_mut().zip(&is_in).for_each(|(met, is_in)| *met += u32::from(*is_in));
    }
    let mut latest = None;
    for (is_in, owner) in
        is_in.iter_mut().zip(&candidates.owners).filter(|(is_in, _)| by_person && **is_in)
    {
        *is_in = latest.replace(owner) != Some(owner);
    }
    drop(domain);
    Ok(Judged { candidates, criteria_met, is_entry: is_in, attrition })
}

fn on_each_day(events: NodeId, from: &Entries, domain: &Domain) -> Entries {
    let mut candidates = Entries::default();
    for (row, own) in domain.events(events).iter().enumerate() {
        for same_day in dated(own).chunk_by(|one, other| one.day == other.day) {
            candidates.push(from, row, same_day[0].day);
        }
    }
    candidates
}

/// A window up to a missing `exit` would be empty, and pass for "no event".
pub(super) fn require_exits<'e>(
    cohort: &Cohort,
    mut exits: impl Iterator<Item = &'e Option<Day>>,
) -> Result<(), Diagnostic> {
    if exits.all(Option::is_some) { Ok(()) } else { Err(without_exits(cohort)) }
}

pub fn without_exits(cohort: &Cohort) -> Diagnostic {
    let error = Diagnostic::error(format!("for some entries of `{}`, follow-up has no end", cohort.naming.name))
        .note("they are alive, no `until:` date is known for them, and no observation period of theirs has an end")
        .help("add a fixed date to `until:`, or set `data_end` in the data file");
    cohort.span.into_iter().fold(error, Diagnostic::at)
}
