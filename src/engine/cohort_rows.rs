//! The entries of many cohorts, from one pass over the people.

use rayon::prelude::*;

use super::batches;
use super::cohorts::select_all;
use super::domain::Domain;
use super::entries::require_exits;
use super::shared::{Inputs, Shared};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::plan::{Cohort, CohortId, Extraction};

#[derive(Clone, Copy)]
pub struct CohortRow {
    /// A position in the store.
    pub person: u32,
    pub index: Option<Day>,
    pub exit: Option<Day>,
}

/// For each of the cohorts, by person and then by index. Every entry must have an exit.
pub fn entries_of(
    extraction: &Extraction,
    inputs: Inputs,
    cohorts: &[CohortId],
) -> Result<Vec<Vec<CohortRow>>, Diagnostic> {
    let shared = Shared::new(extraction, inputs, extraction.cohorts.iter().flat_map(Cohort::roots));
    let batches = batches::ranges(inputs.store).into_par_iter();
    let batches: Vec<_> =
        batches.map(|people| of_batch(&Domain::of_people(&shared, people), cohorts)).collect();
    let batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;
    let of_cohort = |at: usize| batches.iter().flat_map(|batch| &batch[at]).copied().collect();
    Ok((0..cohorts.len()).into_par_iter().map(of_cohort).collect())
}

fn of_batch(people: &Domain, cohorts: &[CohortId]) -> Result<Vec<Vec<CohortRow>>, Diagnostic> {
    let (all, _) = select_all(people)?;
    let rows = cohorts.iter().map(|id| {
        let entries = &all[id.0];
        require_exits(&people.shared.extraction.cohorts[id.0], entries.exit.iter())?;
        Ok(Vec::from_iter(entries.owners.iter().enumerate().map(|(row, owner)| CohortRow {
            person: people.people[*owner as usize],
            index: entries.index[row],
            exit: entries.exit[row],
        })))
    });
    rows.collect()
}
