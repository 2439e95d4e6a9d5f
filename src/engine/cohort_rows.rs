//! The entries of many cohorts, from one pass over the people.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::batches;
use super::cohorts::assess;
use super::domain::Domain;
use super::entries::{Entries, require_exits};
use super::event_sets::EventSets;
use super::shared::{Inputs, Shared};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::positions_where;
use crate::plan::*;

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
    let batches = batches::wide_ranges(inputs.store).into_par_iter();
    let batches: Vec<_> =
        batches.map(|people| of_batch(&Domain::of_people(&shared, people), cohorts)).collect();
    let batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;
    let joined = |at: usize| Vec::from_iter(batches.iter().map(|batch| &batch[at][..])).concat();
    Ok((0..cohorts.len()).into_par_iter().map(joined).collect())
}

fn of_batch(people: &Domain, cohorts: &[CohortId]) -> Result<Vec<Vec<CohortRow>>, Diagnostic> {
    cohorts.iter().map(|id| of_cohort(people, *id)).collect()
}

fn of_cohort(batch: &Domain, id: CohortId) -> Result<Vec<CohortRow>, Diagnostic> {
    let extraction = batch.shared.extraction;
    let lineage = Vec::from_iter(extraction.lineage(id));
    // Most cohorts have few of the people, and no attrition is asked for.
    let candidates = may_enter(batch, lineage.last().and_then(|root| root.index));
    let people = batch.some_people(&candidates);
    let mut entries = Entries::everyone(people.rows());
    for cohort in lineage.into_iter().rev() {
        entries = match cohort.merging.filter(|_| cohort.parent.is_none()) {
            Some(merging) => entries_of_eras(&people.events(merging.eras)),
            None => assess(cohort, Some(&entries), &people)?.entries(),
        };
    }
    require_exits(&extraction.cohorts[id.0], entries.exit.iter())?;
    Ok(Vec::from_iter(entries.owners.iter().enumerate().map(|(row, owner)| CohortRow {
        person: people.people[*owner as usize],
        index: entries.index[row],
        exit: entries.exit[row],
    })))
}

/// A merged cohort's eras have passed its criteria already, which only its attrition needs again.
fn entries_of_eras(eras: &EventSets) -> Entries {
    let mut entries = Entries::with_capacity(eras.total());
    for (of_person, owner) in eras.iter().zip(0..) {
        for era in of_person {
            entries.owners.push(owner);
            entries.index.push(era.day);
            entries.exit.push(era.known_end());
        }
    }
    entries
}

/// The rows of at least those people who have the index.
fn may_enter(people: &Domain, index: Option<Index>) -> Vec<u32> {
    let graph = &people.shared.extraction.graph;
    let Some(scans) = index.and_then(|index| scans_behind(graph, index.events)) else {
        return (0..people.rows() as u32).collect();
    };
    let mut has_record = vec![false; people.rows()];
    for scan in scans {
        people.scanned(scan).iter().for_each(|record| has_record[record.owner as usize] = true);
    }
    positions_where(&has_record, |has| *has)
}

/// Scans of which one must find a record for there to be any of the events, if there are such.
fn scans_behind(graph: &Graph, events: NodeId) -> Option<Vec<NodeId>> {
    let mut scans = Vec::new();
    let mut waiting = BTreeSet::from([events]);
    // Inputs come before what is made of them, so each node is met once.
    while let Some(id) = waiting.pop_last() {
        match &graph[id].op {
            Op::Scan(_) => scans.push(id),
            Op::Union(members) => waiting.extend(members),
            Op::Window { events, .. }
            | Op::Filter { events, .. }
            | Op::Move { events, .. }
            | Op::Redate { events, .. }
            | Op::Episodes { events, .. }
            | Op::Pick { events, .. } => _ = waiting.insert(*events),
            _ => return None,
        }
    }
    Some(scans)
}
