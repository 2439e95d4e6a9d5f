//! What a miner finds: patterns as a tree of prefixes, so that each takes the room of one item.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Limits {
    /// The least number of cases.
    pub least: u32,
    pub longest: usize,
    most: usize,
    found: AtomicUsize,
    examined: AtomicUsize,
}

impl Limits {
    pub fn new(least: u32, longest: usize, most: usize) -> Limits {
        Limits { least, longest, most, found: 0.into(), examined: 0.into() }
    }

    /// Counts candidates and the patterns among them. `None` once there are too many.
    pub fn spend(&self, examined: usize, found: usize) -> Option<()> {
        self.examined.fetch_add(examined, Relaxed);
        (self.found.fetch_add(found, Relaxed) + found <= self.most).then_some(())
    }

    pub fn examined(&self) -> usize {
        self.examined.load(Relaxed)
    }
}

/// The last item of a pattern. In a list of these, its prefix is the last one before it that is shorter.
#[derive(Debug, Clone, Copy)]
pub(super) struct Last {
    pub item: u32,
    pub length: u32,
    /// Whether it is on the same day as the item before it. In an itemset all are.
    pub is_tied: bool,
    /// The entries that have the pattern: cases, and others.
    pub counts: [u32; 2],
}

/// Sets of items, each sorted, in their order in time.
pub(super) type Pattern = Vec<Vec<u32>>;

pub(super) struct Found {
    pub all: Vec<Last>,
    prefixes: Vec<u32>,
}

impl Found {
    pub fn new(all: Vec<Last>) -> Found {
        let mut path: Vec<u32> = Vec::new();
        let prefix = |(last, at): (&Last, u32)| {
            path.truncate(last.length as usize - 1);
            let prefix = path.last().copied().unwrap_or(u32::MAX);
            path.push(at);
            prefix
        };
        Found { prefixes: all.iter().zip(0..).map(prefix).collect(), all }
    }

    /// From the last item back to the first.
    pub fn items(&self, at: usize) -> impl Iterator<Item = &Last> {
        let positions = std::iter::successors(Some(at), |at| {
            Some(self.prefixes[*at]).filter(|own| *own != u32::MAX).map(|own| own as usize)
        });
        positions.map(|at| &self.all[at])
    }

    pub fn pattern(&self, at: usize) -> Pattern {
        let backwards: Vec<&Last> = self.items(at).collect();
        let mut pattern: Pattern = backwards
            .chunk_by(|later, _| later.is_tied)
            .map(|same| same.iter().map(|last| last.item).collect())
            .collect();
        pattern.reverse();
        pattern.iter_mut().for_each(|set| set.sort_unstable());
        pattern
    }
}

/// Whether all of `part` is within `whole`, in order.
pub(super) fn is_part_of(part: &Pattern, whole: &Pattern) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|set| rest.any(|own| set.iter().all(|item| own.contains(item))))
}
