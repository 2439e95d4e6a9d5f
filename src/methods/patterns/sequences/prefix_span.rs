//! Frequent sequences by PrefixSpan (Pei et al. 2001). A pattern keeps every place where a match of it
//! ends, since with a maximum gap, or a tie still to come, the earliest can fail where a later one succeeds.

use rayon::prelude::*;

use crate::base::day::Step;
use crate::methods::patterns::histories::{Histories, MatchEnd};
use crate::methods::patterns::tree::{MiningLimits, PatternNode};

pub(super) struct PrefixSpan<'a> {
    /// Cases come first.
    pub histories: &'a Histories,
    /// The frequent items, which the histories hold by their position here.
    pub items: &'a [u32],
    pub cases: u32,
    pub max_gap: Option<Step>,
    pub limits: &'a MiningLimits,
}

/// Below this many ends, sharing the work costs more than it saves.
const LEAST_SHARED: usize = 1 << 12;

impl PrefixSpan<'_> {
    /// `None` if there are too many patterns.
    pub fn mine(&self) -> Option<Vec<PatternNode>> {
        let mut found = Vec::new();
        self.extend(None, 1, &mut found)?;
        Some(found)
    }

    /// Adds the patterns that extend one whose matches have these ends. A step is an item's position,
    /// plus the number of items if it is on the same day as the item before.
    fn extend(
        &self,
        ends: Option<&[MatchEnd]>,
        length: u32,
        found: &mut Vec<PatternNode>,
    ) -> Option<()> {
        let items = self.items.len();
        let counts = self.count_steps(ends);
        let frequent = (0..2 * items).filter(|step| counts[*step].1[0] >= self.limits.min_count);
        let frequent = Vec::from_iter(frequent);
        let examined = counts.iter().filter(|(_, counts)| counts[0] > 0).count();
        self.limits.record(examined, frequent.len())?;
        let nodes = frequent.iter().map(|step| PatternNode {
            item: self.items[step % items],
            length,
            is_tied: *step >= items,
            counts: counts[*step].1,
        });
        if length as usize >= self.limits.max_length || frequent.is_empty() {
            found.extend(nodes);
            return Some(());
        }
        let nodes = Vec::from_iter(nodes);
        let next = self.match_ends(ends, &frequent, &nodes);
        if length > 2 || next.iter().map(Vec::len).sum::<usize>() < LEAST_SHARED {
            return nodes.into_iter().zip(next).try_for_each(|(node, ends)| {
                found.push(node);
                self.extend(Some(&ends), length + 1, found)
            });
        }
        let parts = nodes.into_par_iter().zip(next).with_max_len(1).map(|(node, ends)| {
            let mut part = vec![node];
            self.extend(Some(&ends), length + 1, &mut part).map(|()| part)
        });
        found.extend(parts.collect::<Option<Vec<_>>>()?.into_iter().flatten());
        Some(())
    }

    /// For each step, the latest entry that takes it, and the cases and others that do.
    fn count_steps(&self, ends: Option<&[MatchEnd]>) -> Vec<(u32, [u32; 2])> {
        let mut steps = vec![(u32::MAX, [0; 2]); 2 * self.items.len()];
        self.histories.runs(ends, self.max_gap, |entry, is_tied, run| {
            let steps = &mut steps[is_tied * self.items.len()..];
            let side = usize::from(entry >= self.cases);
            for item in &self.histories.items[run] {
                let (latest, counts) = &mut steps[*item as usize];
                counts[side] += u32::from(std::mem::replace(latest, entry) != entry);
            }
        });
        steps
    }

    fn match_ends(
        &self,
        ends: Option<&[MatchEnd]>,
        steps: &[usize],
        nodes: &[PatternNode],
    ) -> Vec<Vec<MatchEnd>> {
        let mut slots = vec![u32::MAX; 2 * self.items.len()];
        steps.iter().zip(0..).for_each(|(step, slot)| slots[*step] = slot);
        let sizes = nodes.iter().map(|node| (node.counts[0] + node.counts[1]) as usize);
        let mut next = Vec::from_iter(sizes.map(Vec::with_capacity));
        self.histories.collect_ends(ends, self.max_gap, &slots, &mut next);
        next
    }
}
