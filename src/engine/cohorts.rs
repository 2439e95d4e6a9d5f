//! Selects a cohort's entries among a batch of people.

use super::attrition::{self, Counters};
use super::domain::{Domain, PerRow};
use super::entries::{Entries, require_exits};
use super::event_sets::dated;
use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::positions_where;
use crate::plan::{Cohort, IndexRule, NodeId};

/// Every day that could be an entry, with what became of it.
pub(super) struct Eligibility {
    pub candidates: Entries,
    pub criteria_met: Vec<u32>,
    pub is_entry: Vec<bool>,
    /// For each criterion, its truth for each candidate.
    truths: Vec<PerRow<bool>>,
}

/// The entries and the attrition of every cohort.
pub(super) fn select_all(people: &Domain) -> Result<(Vec<Entries>, Vec<Counters>), Diagnostic> {
    let mut entries = Vec::<Entries>::new();
    let mut attrition = Vec::new();
    for cohort in &people.shared.extraction.cohorts {
        let parent = cohort.parent.map(|parent| &entries[parent.0]);
        let assessed = assess(cohort, parent, people)?;
        attrition.push(assessed.attrition(cohort, parent, &people.people));
        entries.push(assessed.entries());
    }
    Ok((entries, attrition))
}

impl Eligibility {
    pub fn entries(&self) -> Entries {
        self.candidates.gathered(&positions_where(&self.is_entry, |is_entry| *is_entry))
    }

    fn attrition(&self, cohort: &Cohort, parent: Option<&Entries>, people: &[u32]) -> Counters {
        let everyone = Vec::from_iter(0..people.len() as u32);
        let before = parent.map_or(&everyone, |parent| &parent.owners);
        let owners = &self.candidates.owners;
        let by_person = cohort.picks_eligible_day();
        let mut steps = vec![attrition::start(people, before)];
        steps.extend(cohort.index.map(|_| attrition::index(people, before, owners, by_person)));
        let people = Vec::from_iter(owners.iter().map(|owner| people[*owner as usize]));
        let mut is_in = vec![true; owners.len()];
        for (criterion, truths) in cohort.criteria.iter().zip(&self.truths) {
            steps.push(attrition::apply(criterion, &people, truths, &mut is_in, by_person));
        }
        steps
    }
}

pub(super) fn assess<'a>(
    cohort: &'a Cohort,
    parent: Option<&Entries>,
    people: &Domain<'_, 'a>,
) -> Result<Eligibility, Diagnostic> {
    let mut candidates = parent.cloned().unwrap_or_else(|| Entries::everyone(people.rows()));
    if let Some(index) = cohort.index {
        candidates = on_each_day(index.events, &candidates, &people.entries(&candidates, cohort));
    }
    let ends: Vec<_> = {
        let domain = people.entries(&candidates, cohort);
        cohort.ends.iter().map(|end| domain.dates(*end)).collect()
    };
    for days in &ends {
        for (exit, day) in candidates.exit.iter_mut().zip(days.iter()) {
            *exit = (*exit).min(*day).or((*exit).max(*day));
        }
    }

    let domain = people.entries(&candidates, cohort);
    let mut is_in = vec![true; candidates.owners.len()];
    let mut criteria_met = vec![0; is_in.len()];
    let mut truths = Vec::new();
    for criterion in &cohort.criteria {
        if people.shared.extraction.graph[criterion.test].grain.exit {
            let remaining = candidates.exit.iter().zip(&is_in).filter(|(_, is_in)| **is_in);
            require_exits(cohort, remaining.map(|(exit, _)| exit))?;
        }
        let of_criterion = domain.truths(criterion.test);
        for ((is_in, met), truth) in is_in.iter_mut().zip(&mut criteria_met).zip(&*of_criterion) {
            *is_in &= attrition::passes(criterion, *truth);
            *met += u32::from(*is_in);
        }
        truths.push(of_criterion);
    }
    let days = is_in.iter_mut().zip(&candidates.owners);
    match cohort.index.map(|index| index.rule) {
        Some(IndexRule::FirstEligible) => keep_one_each(days),
        Some(IndexRule::LastEligible) => keep_one_each(days.rev()),
        _ => {}
    }
    drop(domain);
    Ok(Eligibility { candidates, criteria_met, is_entry: is_in, truths })
}

/// Of each person's eligible days, only the one that comes first here stays.
fn keep_one_each<'d>(days: impl Iterator<Item = (&'d mut bool, &'d u32)>) {
    let mut latest = None;
    for (is_in, owner) in days {
        *is_in = *is_in && latest.replace(owner) != Some(owner);
    }
}

fn on_each_day(events: NodeId, from: &Entries, domain: &Domain) -> Entries {
    let mut candidates = Entries::with_capacity(from.owners.len());
    for (row, of_row) in domain.events(events).iter().enumerate() {
        for same_day in dated(of_row).chunk_by(|one, other| one.day == other.day) {
            candidates.push(from, row, same_day[0].day);
        }
    }
    candidates
}
