//! Counts the people with each pair of an item and another item.

use std::borrow::Borrow;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::subjects::SubjectBatch;
use crate::frame::Items;

pub(super) const MOST_PAIRS: usize = 50_000_000;
const HOLDERS_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct PairCount {
    pub item: u32,
    pub outcome: u32,
    /// The people who have both.
    pub both: u32,
}

impl PairCount {
    pub fn key(self) -> (u32, u32) {
        (self.item, self.outcome)
    }
}

/// Each person's outcomes after their number, so that one read of memory finds both.
struct PackedOutcomes(Vec<u32>);

impl PackedOutcomes {
    /// A copy of this fixed length needs no branch on that of a short set.
    const SHORT: usize = 11;

    fn new(batches: &[SubjectBatch]) -> PackedOutcomes {
        let size = batches.iter().map(|batch| batch.strata.len() + batch.outcomes.members().len());
        let mut all = Vec::with_capacity(size.sum::<usize>() + Self::SHORT);
        for (_, outcomes) in people(batches) {
            all.push(outcomes.len() as u32);
            all.extend(outcomes);
        }
        all.extend([0; Self::SHORT]);
        PackedOutcomes(all)
    }

    /// Hands over the outcomes of the people who start at these places, some at a time.
    fn read(&self, starts: &[u32], mut take: impl FnMut(&[u32])) {
        let mut found = [0; HOLDERS_AT_ONCE * Self::SHORT];
        for some in starts.chunks(HOLDERS_AT_ONCE) {
            let mut length = 0;
            for start in some.iter().map(|start| *start as usize) {
                let count = self.0[start] as usize;
                let outcomes = &self.0[start + 1..];
                found[length..length + Self::SHORT].copy_from_slice(&outcomes[..Self::SHORT]);
                length += count.min(Self::SHORT);
                if count > Self::SHORT {
                    take(&outcomes[Self::SHORT..count]);
                }
            }
            take(&found[..length]);
        }
    }

    /// `itself` is the item as an outcome. `counts` has a 0 for each outcome, before and after.
    fn pairs_of(
        &self,
        item: u32,
        occurrences: &[u32],
        itself: Option<usize>,
        counts: &mut [u32],
    ) -> Vec<PairCount> {
        // For a rare item it is quicker to list the outcomes met than to scan all counts.
        let is_sparse = 64 * occurrences.len() < counts.len();
        let mut candidates = Vec::new();
        self.read(occurrences, |some| {
            candidates.extend_from_slice(if is_sparse { some } else { &[] });
            some.iter().for_each(|outcome| counts[*outcome as usize] += 1);
        });
        if let Some(itself) = itself {
            counts[itself] = 0;
        }
        let all = 0..if is_sparse { 0 } else { counts.len() as u32 };
        let mut pairs = Vec::new();
        candidates.into_iter().chain(all).for_each(|outcome| {
            let both = std::mem::take(&mut counts[outcome as usize]);
            pairs.extend((both > 0).then_some(PairCount { item, outcome, both }));
        });
        pairs.sort_unstable_by_key(|pair| pair.outcome);
        pairs
    }
}

/// Each one's items and outcomes.
fn people(batches: &[SubjectBatch]) -> impl Iterator<Item = (&[u32], &[u32])> {
    batches.iter().flat_map(|batch| {
        (0..batch.strata.len()).map(|person| (batch.items.of(person), batch.outcomes.of(person)))
    })
}

/// For each item, where those who have it start in [`PackedOutcomes`]. `None` if a place needs over 32 bits.
fn occurrences(batches: &[SubjectBatch], totals: &[u64]) -> Option<Vec<Vec<u32>>> {
    let mut occurrences =
        Vec::from_iter(totals.iter().map(|total| Vec::with_capacity(*total as usize)));
    let mut start = 0_u32;
    for (items, outcomes) in people(batches) {
        items.iter().for_each(|item| occurrences[*item as usize].push(start));
        start = start.checked_add(1 + outcomes.len() as u32)?;
    }
    Some(occurrences)
}

/// An item at a time, so that its counts stay in the cache. `None` past the limit.
pub(super) fn with_others(
    batches: impl Borrow<[SubjectBatch]>,
    totals: &[u64],
    [items, others]: [&Items; 2],
) -> Option<Vec<PairCount>> {
    let subjects = batches.borrow();
    let (outcomes, occurrences) =
        rayon::join(|| PackedOutcomes::new(subjects), || occurrences(subjects, totals));
    let occurrences = occurrences?;
    drop(batches);
    let found = AtomicUsize::new(0);
    let of_items = occurrences.par_iter().enumerate().map_init(
        || vec![0; others.items.len()],
        |counts, (item, occurrences)| {
            let itself = others.items.binary_search(&items.items[item]).ok();
            let pairs = outcomes.pairs_of(item as u32, occurrences, itself, counts);
            let total = found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len();
            (total <= MOST_PAIRS).then_some(pairs)
        },
    );
    Some(of_items.collect::<Option<Vec<_>>>()?.concat())
}
