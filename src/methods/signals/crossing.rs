//! Counts the people with each pair of an item and another item.

use std::borrow::Borrow;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::pairs::Seen;
use super::subjects::Subjects;
use crate::frame::Items;

pub(super) const MOST_PAIRS: usize = 50_000_000;
const HOLDERS_AT_ONCE: usize = 256;

/// Each person's outcomes after their number, so that one read of memory finds both.
struct Packed(Vec<u32>);

impl Packed {
    /// A copy of this fixed length needs no branch on that of a short set.
    const SHORT: usize = 11;

    fn new(parts: &[Subjects]) -> Packed {
        let size = parts.iter().map(|part| part.strata.len() + part.outcomes.members().len());
        let mut all = Vec::with_capacity(size.sum::<usize>() + Packed::SHORT);
        for (_, outcomes) in people(parts) {
            all.push(outcomes.len() as u32);
            all.extend(outcomes);
        }
        all.extend([0; Packed::SHORT]);
        Packed(all)
    }

    /// Hands over the outcomes of the people who start at these places, some at a time.
    fn read(&self, starts: &[u32], mut take: impl FnMut(&[u32])) {
        let mut found = [0; HOLDERS_AT_ONCE * Packed::SHORT];
        for some in starts.chunks(HOLDERS_AT_ONCE) {
            let mut length = 0;
            for start in some.iter().map(|start| *start as usize) {
                let (count, own) = (self.0[start] as usize, &self.0[start + 1..]);
                found[length..length + Packed::SHORT].copy_from_slice(&own[..Packed::SHORT]);
                length += count.min(Packed::SHORT);
                if count > Packed::SHORT {
                    take(&own[Packed::SHORT..count]);
                }
            }
            take(&found[..length]);
        }
    }
}

/// Each one's items and outcomes.
fn people(parts: &[Subjects]) -> impl Iterator<Item = (&[u32], &[u32])> {
    parts.iter().flat_map(|part| {
        (0..part.strata.len()).map(|person| (part.items.of(person), part.outcomes.of(person)))
    })
}

/// For each item, where those who have it start in [`Packed`]. `None` if a place needs over 32 bits.
fn holders(parts: &[Subjects], totals: &[u64]) -> Option<Vec<Vec<u32>>> {
    let mut holders = Vec::from_iter(totals.iter().map(|own| Vec::with_capacity(*own as usize)));
    let mut start = 0_u32;
    for (items, outcomes) in people(parts) {
        items.iter().for_each(|item| holders[*item as usize].push(start));
        start = start.checked_add(1 + outcomes.len() as u32)?;
    }
    Some(holders)
}

/// An item at a time, so that its counts stay in the cache. `None` past the limit.
pub(super) fn with_others(
    parts: impl Borrow<[Subjects]>,
    totals: &[u64],
    [items, others]: [&Items; 2],
) -> Option<Vec<Seen>> {
    let subjects = parts.borrow();
    let (outcomes, holders) = rayon::join(|| Packed::new(subjects), || holders(subjects, totals));
    let holders = holders?;
    drop(parts);
    let found = AtomicUsize::new(0);
    let pairs_of = |counts: &mut Vec<u32>, (item, holders): (usize, &Vec<u32>)| {
        let mut all = Vec::new();
        let is_sparse = 64 * holders.len() < counts.len();
        outcomes.read(holders, |some| {
            all.extend_from_slice(if is_sparse { some } else { &[] });
            some.iter().for_each(|outcome| counts[*outcome as usize] += 1);
        });
        if let Ok(itself) = others.items.binary_search(&items.items[item]) {
            counts[itself] = 0;
        }
        let pair = |outcome: u32| {
            let both = std::mem::take(&mut counts[outcome as usize]);
            (both > 0).then_some(Seen { item: item as u32, outcome, both })
        };
        let mut pairs: Vec<Seen> = match is_sparse {
            true => all.into_iter().filter_map(pair).collect(),
            false => (0..others.items.len() as u32).filter_map(pair).collect(),
        };
        pairs.sort_unstable_by_key(|own| own.outcome);
        (found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len() <= MOST_PAIRS)
            .then_some(pairs)
    };
    let of_items =
        holders.par_iter().enumerate().map_init(|| vec![0; others.items.len()], pairs_of);
    Some(of_items.collect::<Option<Vec<_>>>()?.concat())
}
