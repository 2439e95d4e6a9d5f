//! Selects a cohort's entries among a batch of people.

use super::attrition::{self, Counters};
use super::domain::Domain;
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
    attrition: Counters,
}

/// The entries and the attrition of every cohort.
pub(super) fn select_all(people: &Domain) -> Result<(Vec<Entries>, Vec<Counters>), Diagnostic> {
    let mut entries = Vec::<Entries>::new();
    let mut attrition = Vec::new();
    for cohort in &people.shared.extraction.cohorts {
        let assessed = assess(cohort, cohort.parent.map(|parent| &entries[parent.0]), people)?;
        entries.push(assessed.entries());
        attrition.push(assessed.attrition);
    }
    Ok((entries, attrition))
}

impl Eligibility {
    pub fn entries(&self) -> Entries {
        let rows = positions_where(&self.is_entry, |is_entry| *is_entry);
        let mut entries = Entries::with_capacity(rows.len());
        for row in rows.into_iter().map(|row| row as usize) {
            entries.push(&self.candidates, row, self.candidates.index[row]);
        }
        entries
    }
}

pub(super) fn assess<'a>(
    cohort: &'a Cohort,
    parent: Option<&Entries>,
    people: &Domain<'_, 'a>,
) -> Result<Eligibility, Diagnostic> {
    let mut candidates = parent.cloned().unwrap_or_else(|| Entries::everyone(people.rows()));
    let mut attrition = vec![attrition::start(&people.people, &candidates.owners)];
    let by_person = cohort.picks_eligible_day();

    if let Some(index) = cohort.index {
        let days = on_each_day(index.events, &candidates, &people.entries(&candidates, cohort));
        let before = std::mem::replace(&mut candidates, days).owners;
        attrition.push(attrition::index(&people.people, &before, &candidates.owners, by_person));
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
    for criterion in &cohort.criteria {
        if people.shared.extraction.graph[criterion.test].grain.exit {
            let remaining = candidates.exit.iter().zip(&is_in).filter(|(_, is_in)| **is_in);
            require_exits(cohort, remaining.map(|(exit, _)| exit))?;
        }
        let truths = domain.truths(criterion.test);
        attrition.push(attrition::apply(criterion, &domain.people, &truths, &mut is_in, by_person));
        criteria_met.iter_mut().zip(&is_in).for_each(|(met, is_in)| *met += u32::from(*is_in));
    }
    let days = is_in.iter_mut().zip(&candidates.owners);
    match cohort.index.map(|index| index.rule) {
        Some(IndexRule::FirstEligible) => keep_one_each(days),
        Some(IndexRule::LastEligible) => keep_one_each(days.rev()),
        _ => {}
    }
    drop(domain);
    Ok(Eligibility { candidates, criteria_met, is_entry: is_in, attrition })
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
