//! Extracts frames a few at a time, in passes over the people.
//!
//! The first pass selects the cohorts. Each hands on the entries, and the columns that later frames
//! need too, so that no cohort and no column is evaluated twice.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::attrition::{self, Counters};
use super::batches::{self, BatchOfEntries};
use super::cohorts::select_all;
use super::columns::ColumnCache;
use super::domain::Domain;
use super::entries::{Entries, require_exits};
use super::frames::{FramePart, FrameReader};
use super::matches::count_matches;
use super::shared::{Inputs, Shared};
use crate::base::diagnostic::Diagnostic;
use crate::base::memory;
use crate::data::Store;
use crate::frame::{Attrition, Frame, Frames, Sample};
use crate::plan::{Cohort, CohortId, Extraction, FrameRequest};

#[derive(Clone, Copy)]
pub struct FramePass<'p, 'a> {
    pub extraction: &'a Extraction,
    pub inputs: Inputs<'p>,
    /// The frames to give.
    pub requests: &'p [&'a FrameRequest],
    /// Those of all later passes over the same entries.
    pub later: &'p [&'a FrameRequest],
}

/// What one pass hands on to the next.
#[derive(Clone, Default)]
pub struct Retained<'a> {
    batches: Arc<[BatchOfEntries]>,
    columns: ColumnCache<'a>,
}

impl Retained<'_> {
    /// The start of the passes over a sample of these stacked cohorts.
    pub fn of_sample(sample: &Sample, cohorts: &[CohortId], store: &Store) -> Self {
        let batches = batches::ranges(store).into_par_iter().map(|people| {
            let stacked = cohorts.iter().enumerate();
            let entries = stacked.map(|(at, id)| (*id, Entries::sampled(sample, at, &people)));
            BatchOfEntries::new(people.clone(), entries.collect())
        });
        Retained { batches: batches.collect::<Vec<_>>().into(), columns: ColumnCache::default() }
    }

    fn check(&self, extraction: &Extraction, request: &FrameRequest) -> Result<(), Diagnostic> {
        request.cohorts.iter().filter(|_| extraction.reads_exit(request)).try_for_each(|id| {
            let exits = self.batches.iter().flat_map(|batch| &batch.entries[id].exit);
            require_exits(&extraction.cohorts[id.0], exits)
        })
    }
}

/// For each table, a part for each of its cohorts.
type BatchParts<'a> = Vec<Vec<FramePart<'a>>>;

impl<'p, 'a: 'p> FramePass<'p, 'a> {
    /// Selects the cohorts, and reads the frames while the nodes that they share are at hand.
    pub fn first(self) -> Result<(Vec<Attrition>, Vec<Frame>, Retained<'a>), Diagnostic> {
        let FramePass { extraction, inputs: Inputs { store, progress, .. }, .. } = self;
        let mut columns = ColumnCache::default();
        let readers = self.readers(&columns);
        let roots = readers.iter().flat_map(|reader| reader.request.roots());
        let roots = roots.chain(extraction.cohorts.iter().flat_map(Cohort::roots));
        let shared = Shared::new(extraction, self.inputs, roots);
        let all = self.requests.iter().chain(self.later);
        let framed = BTreeSet::from_iter(all.clone().flat_map(|frame| &frame.cohorts).copied());
        // Later frames are checked too, so that the error comes before any analysis.
        let with_exits = all.filter(|frame| extraction.reads_exit(frame));
        let with_exits = Vec::from_iter(with_exits.flat_map(|frame| &frame.cohorts).copied());

        // Each batch's counters are merged at once, since together they would take much memory.
        let totals = Mutex::new(vec![Counters::new(); extraction.cohorts.len()]);
        let results = batches::ranges(store).into_par_iter().map(|people| {
            let everyone = Domain::of_people(&shared, people.clone());
            let (batch, counters) = select(&everyone, people.clone(), &framed, &with_exits)?;
            let is_whole = batch.people.len() == people.len();
            let parts = read(&shared, &readers, &batch, is_whole.then_some(everyone));
            progress.advance(people.len() as u64);
            let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
            for (total, counters) in totals.iter_mut().zip(&counters) {
                attrition::merge(total, counters);
            }
            Ok((parts, (!self.later.is_empty()).then_some(batch)))
        });
        // The error is that of the first batch with one, at any number of threads.
        let results: Vec<Result<_, Diagnostic>> = results.collect();
        let (parts, batches): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_, _>>()?;

        let frames = self.finish(readers, parts, &mut columns);
        memory::release(size_of::<u64>() * store.events.code.len());
        let totals = totals.into_inner().unwrap_or_else(PoisonError::into_inner);
        let retained = Retained { batches: batches.into_iter().flatten().collect(), columns };
        Ok((totals.into_iter().map(attrition::finish).collect(), frames, retained))
    }

    /// Evaluates only the columns that no earlier pass has. A frame can fail only if it is of a sample.
    pub fn resume(
        self,
        mut retained: Retained<'a>,
    ) -> (Vec<Result<Frame, Diagnostic>>, Retained<'a>) {
        let checks = self.requests.iter().map(|request| retained.check(self.extraction, request));
        let checks = Vec::from_iter(checks);
        let sound = self.requests.iter().zip(&checks).filter(|(_, check)| check.is_ok());
        let sound = Vec::from_iter(sound.map(|(request, _)| *request));
        let pass = FramePass { requests: &sound, ..self };

        let readers = pass.readers(&retained.columns);
        let roots = readers.iter().flat_map(|reader| reader.request.roots());
        let shared = Shared::new(self.extraction, self.inputs, roots);
        let batches = if readers.is_empty() { &[] } else { &retained.batches[..] };
        let parts = batches.par_iter().map(|batch| read(&shared, &readers, batch, None)).collect();
        let mut frames = pass.finish(readers, parts, &mut retained.columns).into_iter();
        let frames =
            checks.into_iter().map(|check| check.map(|()| frames.next().unwrap_or_default()));
        (frames.collect(), retained)
    }

    fn readers(self, columns: &ColumnCache<'a>) -> Vec<FrameReader<'a>> {
        let inventory = &self.inputs.store.inventory;
        let tables = columns.missing(self.requests).into_iter();
        tables.map(|table| FrameReader::new(table, self.extraction, inventory)).collect()
    }

    fn finish(
        self,
        readers: Vec<FrameReader<'a>>,
        mut batches: Vec<BatchParts>,
        columns: &mut ColumnCache<'a>,
    ) -> Vec<Frame> {
        for (table, reader) in readers.into_iter().enumerate() {
            let mut parts =
                Vec::from_iter(batches.iter_mut().flat_map(|batch| batch[table].drain(..)));
            parts.sort_by_key(|part| part.cohort);
            let request = reader.request.clone();
            columns.insert(&request, reader.assemble(parts, &self.inputs.store.inventory));
        }
        let frames = self.requests.iter().map(|request| columns.frame(request)).collect();
        columns.retain(self.later);
        frames
    }
}

/// Keeps the entries of the cohorts that are `framed`.
fn select(
    everyone: &Domain,
    people: Range<usize>,
    framed: &BTreeSet<CohortId>,
    with_exits: &[CohortId],
) -> Result<(BatchOfEntries, Vec<Counters>), Diagnostic> {
    let (mut entries, counters) = select_all(everyone)?;
    for id in with_exits {
        require_exits(&everyone.shared.extraction.cohorts[id.0], entries[id.0].exit.iter())?;
    }
    let entries = framed.iter().map(|id| (*id, std::mem::take(&mut entries[id.0])));
    Ok((BatchOfEntries::new(people, entries.collect()), counters))
}

/// `everyone` is the domain of the batch's people, if there is one already.
fn read<'a>(
    shared: &'a Shared<'a>,
    readers: &[FrameReader],
    batch: &BatchOfEntries,
    everyone: Option<Domain<'_, 'a>>,
) -> BatchParts<'a> {
    let everyone =
        everyone.unwrap_or_else(|| Domain::of_people(shared, batch.people.iter().copied()));
    let domains =
        BTreeMap::from_iter(batch.entries.iter().map(|(id, entries)| {
            (*id, everyone.entries(entries, &shared.extraction.cohorts[id.0]))
        }));
    let tables = readers.iter().map(|reader| {
        let stacked = reader.request.rows.cohorts.iter().enumerate();
        stacked.map(|(at, id)| reader.read(at, &batch.entries[id], &domains[id])).collect()
    });
    tables.collect()
}

/// All frames in one pass, as a warehouse gives them.
pub fn extract(extraction: &Extraction, inputs: Inputs) -> Result<Frames, Diagnostic> {
    let requests =
        Vec::from_iter(extraction.frames.iter().filter(|frame| frame.sampled_by.is_none()));
    let (attrition, frames, _) =
        FramePass { extraction, inputs, requests: &requests, later: &[] }.first()?;
    let mut frames = frames.into_iter();
    let frames = (extraction.frames.iter())
        .map(|request| request.sampled_by.is_none().then(|| frames.next()).flatten())
        .map(Option::unwrap_or_default);
    let matches = count_matches(&extraction.code_lists, inputs.store);
    Ok(Frames { attrition, frames: frames.collect(), matches })
}

/// One frame of the entries that an analysis has drawn.
pub fn extract_sample(
    extraction: &Extraction,
    request: &FrameRequest,
    sample: &Sample,
    inputs: Inputs,
) -> Result<Frame, Diagnostic> {
    let pass = FramePass { extraction, inputs, requests: &[request], later: &[] };
    pass.resume(Retained::of_sample(sample, &request.cohorts, inputs.store)).0.swap_remove(0)
}
