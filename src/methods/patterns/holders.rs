//! Finds the entries that have each of some patterns. Those with one prefix share its search.

use rayon::prelude::*;

use super::found::Pattern;
use super::prefix_span::{End, Histories};
use crate::base::day::Step;

pub(super) struct Finder {
    pub histories: Histories,
    /// The frequent items in order, which the histories hold by their position here.
    pub items: Vec<u32>,
    pub max_gap: Option<Step>,
}

/// A pattern's items as positions among the frequent ones, past all of those if tied with the one
/// before; and its own position among the patterns.
type Wanted = (Vec<usize>, usize);

impl Finder {
    /// For each pattern, a summary of its entries, which come in order.
    pub fn holders<T: Send>(
        &self,
        patterns: &[&Pattern],
        summarise: impl Fn(&[u32]) -> T + Sync,
    ) -> Vec<T> {
        let step = |(at, item): (usize, &u32)| {
            let place = self.items.partition_point(|frequent| frequent < item);
            place + usize::from(at > 0) * self.items.len()
        };
        let steps = |pattern: &&Pattern| {
            pattern.iter().flat_map(|set| set.iter().enumerate().map(step)).collect()
        };
        let mut wanted: Vec<Wanted> = patterns.iter().map(steps).zip(0..).collect();
        wanted.sort_unstable();
        let mut found = self.extend(None, &wanted, 0, &summarise);
        found.sort_by_key(|(position, _)| *position);
        found.into_iter().map(|(_, summary)| summary).collect()
    }

    /// All that are `wanted` share a shorter prefix of this `length`, whose matches have these `ends`.
    fn extend<T: Send>(
        &self,
        ends: Option<&[End]>,
        wanted: &[Wanted],
        length: usize,
        summarise: &(impl Fn(&[u32]) -> T + Sync),
    ) -> Vec<(usize, T)> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let kinds = self.items.len();
        let branches =
            Vec::from_iter(wanted.chunk_by(|one, other| one.0[length] == other.0[length]));
        let mut branch_of = vec![usize::MAX; 2 * kinds];
        let mut is_needed = [false; 2];
        for (at, branch) in branches.iter().enumerate() {
            branch_of[branch[0].0[length]] = at;
            is_needed[branch[0].0[length] / kinds] = true;
        }
        let mut next = vec![Vec::new(); branches.len()];
        self.histories.runs(ends, self.max_gap, |entry, is_tied, run| {
            for at in run.take_while(|_| is_needed[is_tied]) {
                let step = is_tied * kinds + self.histories.items[at] as usize;
                if let Some(ends) = next.get_mut(branch_of[step]) {
                    ends.push((entry, at as u32));
                }
            }
        });
        let below = |(branch, ends): (&[Wanted], Vec<End>)| {
            let (complete, longer) =
                branch.split_at(branch.partition_point(|(steps, _)| steps.len() == length + 1));
            let mut found = self.extend(Some(&ends), longer, length + 1, summarise);
            let mut entries = Vec::from_iter(ends.into_iter().map(|(entry, _)| entry));
            entries.dedup();
            found.extend(complete.iter().map(|(_, position)| (*position, summarise(&entries))));
            found
        };
        branches.into_par_iter().zip(next).with_max_len(1).flat_map_iter(below).collect()
    }
}
