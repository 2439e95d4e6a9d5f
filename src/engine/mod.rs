//! Runs an [`Extraction`] on the [`Store`]: a node at a time, over batches of people in parallel.
//!
//! People do not affect one another, so how they are batched changes no result.

mod calls;
mod cohorts;
mod domain;
mod event_sets;
mod events;
mod frames;
mod items;
mod matches;
mod windows;

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::Store;
use crate::frame::{Attrition, Frames, Step};
use crate::plan::{Extraction, NodeId};
use cohorts::Entries;
use domain::Domain;
use frames::FramePart;
use items::Catalogue;

const PEOPLE_A_BATCH: usize = 2048;
const EVENTS_A_BATCH: u32 = 1 << 16;

/// What an extraction reads. The data is loaded once, however many extractions follow.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
}

/// What all batches share.
struct Shared<'a> {
    extraction: &'a Extraction,
    store: &'a Store,
    /// For each scan, whether it wants each code of the store.
    scans: BTreeMap<NodeId, Vec<bool>>,
}

struct BatchResult<'a> {
    attrition: Vec<Attrition>,
    /// For each frame, a part for each of its cohorts.
    frames: Vec<Vec<FramePart<'a>>>,
}

/// Evaluation recurses to the depth of the graph, so rayon's threads need large stacks.
pub fn extract(
    extraction: &Extraction,
    Inputs { store, progress }: Inputs,
) -> Result<Frames, Diagnostic> {
    let scans = extraction.graph.scans(extraction.roots());
    let scans = scans.into_par_iter().map(|(id, set)| (id, matches::members(set, store))).collect();
    let shared = Shared { extraction, store, scans };
    let catalogues: Vec<Vec<Catalogue>> = (extraction.frames.iter())
        .map(|request| request.items.iter().map(|items| Catalogue::new(items, &shared)).collect())
        .collect();

    progress.begin("Building cohorts", Some(store.people.count() as u64));
    let run = |people: Range<usize>| {
        let result = run_batch(&shared, &catalogues, people.clone());
        progress.advance(people.len() as u64);
        result
    };
    let results: Vec<_> = batches(store).into_par_iter().map(run).collect();
    let mut results = results.into_iter().collect::<Result<Vec<BatchResult>, _>>()?;

    let mut attrition: Vec<Attrition> =
        results[0].attrition.iter().map(|steps| vec![Step::default(); steps.len()]).collect();
    for result in &results {
        for (total, step) in attrition.iter_mut().flatten().zip(result.attrition.iter().flatten()) {
            total.remaining += step.remaining;
            total.removed += step.removed;
            total.unknown += step.unknown;
            total.known_false += step.known_false;
        }
    }
    let assemble = |(position, catalogues): (usize, Vec<Catalogue>)| {
        let request = &extraction.frames[position];
        let mut parts = Vec::new();
        for cohort in 0..request.cohorts.len() {
            parts.extend(
                results
                    .iter_mut()
                    .map(|result| std::mem::take(&mut result.frames[position][cohort])),
            );
        }
        frames::assemble(request, parts, catalogues)
    };
    let frames = catalogues.into_iter().enumerate().map(assemble).collect();
    Ok(Frames { attrition, frames, matches: matches::count(&extraction.code_lists, store) })
}

/// At least one, so that data without people still gives every table.
fn batches(store: &Store) -> Vec<Range<usize>> {
    let (offsets, people) = (&store.events.offsets, store.people.count());
    let mut batches = Vec::new();
    let mut start = 0;
    while start < people || batches.is_empty() {
        let fitting =
            offsets[start..].partition_point(|offset| offset - offsets[start] < EVENTS_A_BATCH);
        let end = people.min(start + fitting.min(PEOPLE_A_BATCH));
        batches.push(start..end);
        start = end;
    }
    batches
}

fn run_batch<'a>(
    shared: &'a Shared<'a>,
    catalogues: &[Vec<Catalogue>],
    people: Range<usize>,
) -> Result<BatchResult<'a>, Diagnostic> {
    let extraction = shared.extraction;
    let everyone = Domain::of_people(shared, people);
    let mut attrition = Vec::new();
    let mut entries: Vec<Entries> = Vec::new();
    for cohort in &extraction.cohorts {
        let (own, steps) =
            cohorts::select(cohort, cohort.parent.map(|parent| &entries[parent.0]), &everyone)?;
        entries.push(own);
        attrition.push(steps);
    }
    let domains: Vec<Domain> = entries
        .iter()
        .zip(&extraction.cohorts)
        .map(|(entries, cohort)| everyone.entries(entries, cohort))
        .collect();
    let frames = extraction.frames.iter().zip(catalogues).map(|(request, catalogues)| {
        let part = |id: &crate::plan::CohortId| {
            FramePart::new(request, catalogues, *id, &entries[id.0], &domains[id.0])
        };
        request.cohorts.iter().map(part).collect()
    });
    Ok(BatchResult { attrition, frames: frames.collect::<Result<_, _>>()? })
}
