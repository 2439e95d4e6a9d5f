//! Runs an [`Extraction`] on the [`Store`]: a node at a time, over batches of people in parallel.
//!
//! A batch can read any person through a link but changes none, so how they are batched changes no result.

mod attrition;
mod calls;
mod cohorts;
mod domain;
mod event_sets;
mod events;
pub mod fetched;
mod fitted;
mod follow_up;
mod frames;
mod groups;
mod inspect;
mod items;
mod links;
mod matches;
mod summaries;
mod windows;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::memory;
use crate::base::progress::Progress;
use crate::data::Store;
use crate::frame::{Classifiers, Frame, Frames, Sample};
use crate::plan::{CohortId, Extraction, FrameRequest, NodeId};
use attrition::Counters;
use cohorts::Entries;
use domain::Domain;
use frames::FramePart;
pub use groups::find_members;
pub use inspect::{Among, Answer, Question, Seen, inspect};
use items::Catalogue;
use matches::{Members, SETS_AT_ONCE};

const PEOPLE_A_BATCH: usize = 2048;
const EVENTS_A_BATCH: u32 = 1 << 16;

/// What an extraction reads. The data is loaded once, however many extractions follow.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub store: &'a Store,
    pub classifiers: &'a Classifiers,
    pub progress: &'a dyn Progress,
}

/// What all batches share.
struct Shared<'a> {
    extraction: &'a Extraction,
    store: &'a Store,
    classifiers: &'a Classifiers,
    /// In order, and then which events are in them, for so many at a time.
    scans: Vec<NodeId>,
    members: Vec<Members<'a>>,
}

struct BatchResult<'a> {
    attrition: Vec<Counters>,
    /// For each frame, a part for each of its cohorts.
    frames: Vec<Vec<FramePart<'a>>>,
}

/// Evaluation recurses to the depth of the graph, so rayon's threads need large stacks.
pub fn extract(
    extraction: &Extraction,
    inputs @ Inputs { store, progress, .. }: Inputs,
) -> Result<Frames, Diagnostic> {
    let shared = Shared::new(extraction, inputs, extraction.roots());
    let catalogues: Vec<_> =
        extraction.frames.iter().map(|request| shared.catalogues(request)).collect();

    progress.begin("Building cohorts", Some(store.people.count() as u64));
    // Each batch's counters are merged at once, since together they would take much memory.
    let totals = Mutex::new(vec![Counters::new(); extraction.cohorts.len()]);
    let run = |people: Range<usize>| {
        let result = run_batch(&shared, &catalogues, people.clone());
        progress.advance(people.len() as u64);
        let BatchResult { attrition, frames } = result?;
        let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
        totals.iter_mut().zip(&attrition).for_each(|(total, batch)| attrition::merge(total, batch));
        Ok(frames)
    };
    let results: Vec<_> = batches(store).into_par_iter().map(run).collect();
    let mut results = results.into_iter().collect::<Result<Vec<_>, Diagnostic>>()?;

    let totals = totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    let attrition = totals.into_iter().map(attrition::finish).collect();
    let assemble = |(position, catalogues): (usize, Vec<Catalogue>)| {
        let request = &extraction.frames[position];
        if request.sampled_by.is_some() {
            return Frame::default();
        }
        let mut parts = Vec::new();
        for cohort in 0..request.cohorts.len() {
            parts.extend(
                results.iter_mut().map(|frames| std::mem::take(&mut frames[position][cohort])),
            );
        }
        frames::assemble(request, parts, catalogues, &store.inventory)
    };
    let frames = catalogues.into_iter().enumerate().map(assemble).collect();
    memory::release(size_of::<u64>() * store.events.code.len());
    Ok(Frames { attrition, frames, matches: matches::count(&extraction.code_lists, store) })
}

/// One frame, ahead of the others.
pub fn extract_frame(
    extraction: &Extraction,
    request: &FrameRequest,
    inputs: Inputs,
) -> Result<Frame, Diagnostic> {
    let shared = Shared::new(extraction, inputs, extraction.roots());
    let catalogues = shared.catalogues(request);
    let parts = |people: Range<usize>| {
        let everyone = Domain::of_people(&shared, people);
        let (entries, _) = select_all(&everyone)?;
        let part = |(stacked, id): (usize, &CohortId)| {
            let domain = everyone.entries(&entries[id.0], &extraction.cohorts[id.0]);
            Ok((stacked, FramePart::new(request, &catalogues, stacked, &entries[id.0], &domain)?))
        };
        request.cohorts.iter().enumerate().map(part).collect()
    };
    let parts: Vec<Result<Vec<_>, Diagnostic>> =
        batches(inputs.store).into_par_iter().map(parts).collect();
    let mut parts =
        Vec::from_iter(parts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
    parts.sort_by_key(|(stacked, _)| *stacked);
    Ok(frames::assemble(
        request,
        parts.into_iter().map(|(_, part)| part).collect(),
        catalogues,
        &inputs.store.inventory,
    ))
}

/// The frame of a request whose entries another analysis has drawn.
pub fn extract_sample(
    extraction: &Extraction,
    request: &FrameRequest,
    sample: &Sample,
    inputs @ Inputs { store, .. }: Inputs,
) -> Result<Frame, Diagnostic> {
    let shared = Shared::new(extraction, inputs, request.roots());
    let catalogues = shared.catalogues(request);
    let part = |(stacked, people): (usize, Range<usize>)| {
        let entries = Entries::sampled(sample, stacked, &people);
        let everyone = Domain::of_people(&shared, people);
        let domain = everyone.entries(&entries, &extraction.cohorts[request.cohorts[stacked].0]);
        FramePart::new(request, &catalogues, stacked, &entries, &domain)
    };
    let of_cohort =
        |stacked: usize| batches(store).into_iter().map(move |people| (stacked, people));
    let work: Vec<_> = (0..request.cohorts.len()).flat_map(of_cohort).collect();
    let parts: Vec<_> = work.into_par_iter().map(part).collect();
    Ok(frames::assemble(
        request,
        parts.into_iter().collect::<Result<_, _>>()?,
        catalogues,
        &store.inventory,
    ))
}

impl<'a> Shared<'a> {
    fn new(
        extraction: &'a Extraction,
        Inputs { store, classifiers, .. }: Inputs<'a>,
        roots: impl Iterator<Item = NodeId>,
    ) -> Self {
        let (scans, sets): (Vec<_>, Vec<_>) =
            extraction.graph.scans(roots).into_iter().map(|(id, set)| (id, &**set)).unzip();
        let members = sets.chunks(SETS_AT_ONCE).map(|sets| Members::new(sets, store)).collect();
        Shared { extraction, store, classifiers, scans, members }
    }

    /// Which of `members` has a scan, and its bit there.
    fn place_of(&self, scan: NodeId) -> (usize, usize) {
        let position = self.scans.partition_point(|other| *other < scan);
        (position / SETS_AT_ONCE, position % SETS_AT_ONCE)
    }

    fn catalogues(&self, request: &FrameRequest) -> Vec<Catalogue> {
        request
            .items
            .iter()
            .map(|items| Catalogue::new(items, self.extraction, &self.store.inventory))
            .collect()
    }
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

fn select_all(everyone: &Domain) -> Result<(Vec<Entries>, Vec<Counters>), Diagnostic> {
    let (mut entries, mut attrition) = (Vec::<Entries>::new(), Vec::new());
    for cohort in &everyone.shared.extraction.cohorts {
        let (own, steps) =
            cohorts::select(cohort, cohort.parent.map(|parent| &entries[parent.0]), everyone)?;
        entries.push(own);
        attrition.push(steps);
    }
    Ok((entries, attrition))
}

/// Where most of a batch is in no frame, the rest get a domain of their own, so that no rule is
/// worked out in vain. The entries of other cohorts are dropped.
fn narrowed<'p, 'a>(everyone: Domain<'p, 'a>, entries: &mut [Entries]) -> Domain<'p, 'a> {
    let frames = &everyone.shared.extraction.frames;
    let framed = BTreeSet::from_iter(frames.iter().flat_map(|own| &own.cohorts).map(|id| id.0));
    let mut owners = Vec::from_iter(framed.iter().flat_map(|id| &entries[*id].owners).copied());
    owners.sort();
    owners.dedup();
    if 2 * owners.len() > everyone.rows() {
        return everyone;
    }
    for (id, entries) in entries.iter_mut().enumerate() {
        if !framed.contains(&id) {
            *entries = Entries::default();
        }
        for owner in &mut entries.owners {
            *owner = owners.partition_point(|other| other < owner) as u32;
        }
    }
    let people = owners.iter().map(|owner| everyone.people[*owner as usize] as usize);
    Domain::of_people(everyone.shared, people)
}

fn run_batch<'a>(
    shared: &'a Shared<'a>,
    catalogues: &[Vec<Catalogue>],
    people: Range<usize>,
) -> Result<BatchResult<'a>, Diagnostic> {
    let extraction = shared.extraction;
    let everyone = Domain::of_people(shared, people);
    let (mut entries, attrition) = select_all(&everyone)?;
    let everyone = narrowed(everyone, &mut entries);
    let domains: Vec<Domain> = entries
        .iter()
        .zip(&extraction.cohorts)
        .map(|(entries, cohort)| everyone.entries(entries, cohort))
        .collect();
    let frames = extraction.frames.iter().zip(catalogues).map(|(request, catalogues)| {
        let part = |(stacked, id): (usize, &CohortId)| {
            FramePart::new(request, catalogues, stacked, &entries[id.0], &domains[id.0])
        };
        request
            .cohorts
            .iter()
            .enumerate()
            .filter(|_| request.sampled_by.is_none())
            .map(part)
            .collect()
    });
    Ok(BatchResult { attrition, frames: frames.collect::<Result<_, _>>()? })
}
