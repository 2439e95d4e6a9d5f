//! What a miner finds: patterns as a tree of prefixes, so that each takes the room of one item.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct MiningLimits {
    /// The least number of cases that have a pattern.
    pub min_count: u32,
    pub max_length: usize,
    max_patterns: usize,
    found: AtomicUsize,
    examined: AtomicUsize,
}

impl MiningLimits {
    pub fn new(min_count: u32, max_length: usize, max_patterns: usize) -> MiningLimits {
        MiningLimits { min_count, max_length, max_patterns, found: 0.into(), examined: 0.into() }
    }

    /// Counts candidates and the patterns among them. `None` once there are too many.
    pub fn record(&self, examined: usize, found: usize) -> Option<()> {
        self.examined.fetch_add(examined, Relaxed);
        (self.found.fetch_add(found, Relaxed) + found <= self.max_patterns).then_some(())
    }

    pub fn examined(&self) -> usize {
        self.examined.load(Relaxed)
    }
}

/// The last item of a pattern. In a list of these, its prefix is the last one before it that is shorter.
#[derive(Debug, Clone, Copy)]
pub(super) struct PatternNode {
    pub item: u32,
    pub length: u32,
    /// Whether it is on the same day as the item before it. In an itemset all are.
    pub is_tied: bool,
    /// The entries that have the pattern: cases, and others.
    pub counts: [u32; 2],
}

/// Sets of items, each sorted, in their order in time.
pub(super) type Pattern = Vec<Vec<u32>>;

pub(super) struct PatternTree {
    pub nodes: Vec<PatternNode>,
    prefixes: Vec<u32>,
}

impl PatternTree {
    pub fn new(nodes: Vec<PatternNode>) -> PatternTree {
        let mut path: Vec<u32> = Vec::new();
        let prefixes = nodes.iter().zip(0..).map(|(node, at)| {
            path.truncate(node.length as usize - 1);
            let prefix = path.last().copied().unwrap_or(u32::MAX);
            path.push(at);
            prefix
        });
        PatternTree { prefixes: prefixes.collect(), nodes }
    }

    pub fn counts(&self, at: usize) -> [u64; 2] {
        self.nodes[at].counts.map(u64::from)
    }

    /// From a pattern's last item back to its first.
    pub fn path(&self, at: usize) -> impl Iterator<Item = &PatternNode> {
        let positions = std::iter::successors(Some(at), |at| {
            let prefix = self.prefixes[*at];
            (prefix != u32::MAX).then_some(prefix as usize)
        });
        positions.map(|at| &self.nodes[at])
    }

    pub fn pattern(&self, at: usize) -> Pattern {
        let backwards: Vec<&PatternNode> = self.path(at).collect();
        let mut pattern: Pattern = backwards
            .chunk_by(|later, _| later.is_tied)
            .map(|same| same.iter().map(|node| node.item).collect())
            .collect();
        pattern.reverse();
        pattern.iter_mut().for_each(|set| set.sort_unstable());
        pattern
    }
}

pub(super) fn length(pattern: &Pattern) -> usize {
    pattern.iter().map(Vec::len).sum()
}

/// Whether all of `part` is within `whole`, in order.
pub(super) fn is_part_of(part: &Pattern, whole: &Pattern) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|set| rest.any(|later| set.iter().all(|item| later.contains(item))))
}
