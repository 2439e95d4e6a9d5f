//! Frequent sequences by PrefixSpan. A pattern keeps every place where a match of it ends, since
//! with a maximum gap, or a tie still to come, the earliest can fail where a later one succeeds.

use std::ops::Range;

use rayon::prelude::*;

use super::found::{Last, Limits};
use crate::base::day::{Day, Step};

/// The dated items of each entry, by day and then by item. Cases come first.
#[derive(Default)]
pub(super) struct Histories {
    pub items: Vec<u32>,
    pub days: Vec<Day>,
    /// Where each entry's items end.
    pub ends: Vec<u32>,
}

/// An entry, and the position of the item that a match ends on.
pub(super) type End = (u32, u32);

pub(super) struct Miner<'a> {
    pub histories: &'a Histories,
    /// The frequent items, which the histories hold by their position here.
    pub items: &'a [u32],
    pub cases: u32,
    pub max_gap: Option<Step>,
    pub limits: &'a Limits,
}

/// Below this many ends, sharing the work costs more than it saves.
const LEAST_SHARED: usize = 1 << 12;
const FETCHED_AT_ONCE: usize = 32;

impl Histories {
    /// Brings the items after some ends into the cache. Fetched together, they cost one wait.
    fn fetch(&self, ends: &[End]) {
        let touch = |(entry, at): &End| {
            let (at, last) = (*at as usize, self.ends[*entry as usize] as usize - 1);
            self.items[at]
                ^ self.items[at.midpoint(last)]
                ^ self.items[last]
                ^ self.days[at].number() as u32
        };
        std::hint::black_box(ends.iter().map(touch).fold(0, |all, own| all ^ own));
    }

    fn of(&self, entry: u32) -> Range<usize> {
        entry.checked_sub(1).map_or(0, |before| self.ends[before as usize] as usize)
            ..self.ends[entry as usize] as usize
    }

    /// Visits each run of items that can follow a match: with its entry, and 1 if they are ties.
    #[inline]
    pub fn runs(
        &self,
        ends: Option<&[End]>,
        max_gap: Option<Step>,
        mut visit: impl FnMut(u32, usize, Range<usize>),
    ) {
        let days = &self.days;
        let Some(ends) = ends else {
            return (0..self.ends.len() as u32).for_each(|entry| visit(entry, 0, self.of(entry)));
        };
        let mut visited = 0;
        for (end, (entry, at)) in ends.iter().map(|(entry, at)| (*entry, *at as usize)).enumerate()
        {
            if end % FETCHED_AT_ONCE == 0 {
                self.fetch(&ends[end..ends.len().min(end + FETCHED_AT_ONCE)]);
            }
            let (last, day) = (self.ends[entry as usize] as usize, days[at]);
            let next_day = (at + 1..last).find(|at| days[*at] != day).unwrap_or(last);
            visit(entry, 1, at + 1..next_day);
            let start = next_day.max(visited);
            visited = match max_gap.map(|gap| day.plus(gap)) {
                Some(limit) => (start..last).find(|at| days[*at] > limit).unwrap_or(last),
                None => last,
            };
            visit(entry, 0, start..visited);
        }
    }
}

impl Miner<'_> {
    /// `None` if there are too many patterns.
    pub fn mine(&self) -> Option<Vec<Last>> {
        let mut found = Vec::new();
        self.extend(None, 1, &mut found)?;
        Some(found)
    }

    fn extend(&self, ends: Option<&[End]>, length: u32, found: &mut Vec<Last>) -> Option<()> {
        let (items, kinds) = (&self.histories.items, self.items.len());
        // For each item as a later one and then as a tie: its latest entry, and its counts.
        let mut seen = vec![(u32::MAX, [0_u32; 2]); 2 * kinds];
        self.histories.runs(ends, self.max_gap, |entry, is_tied, run| {
            let (seen, side) = (&mut seen[is_tied * kinds..], usize::from(entry >= self.cases));
            for item in &items[run] {
                let (latest, counts) = &mut seen[*item as usize];
                counts[side] += u32::from(std::mem::replace(latest, entry) != entry);
            }
        });
        let frequent: Vec<usize> =
            (0..2 * kinds).filter(|at| seen[*at].1[0] >= self.limits.least).collect();
        self.limits
            .spend(seen.iter().filter(|(_, counts)| counts[0] > 0).count(), frequent.len())?;
        let last = |at: usize| Last {
            item: self.items[at % kinds],
            length,
            is_tied: at >= kinds,
            counts: seen[at].1,
        };
        if length as usize >= self.limits.longest || frequent.is_empty() {
            found.extend(frequent.into_iter().map(last));
            return Some(());
        }

        let mut places = vec![u32::MAX; 2 * kinds];
        frequent.iter().zip(0..).for_each(|(at, place)| places[*at] = place);
        let room = |at: &usize| Vec::with_capacity((seen[*at].1[0] + seen[*at].1[1]) as usize);
        let mut next: Vec<Vec<End>> = frequent.iter().map(room).collect();
        self.histories.runs(ends, self.max_gap, |entry, is_tied, run| {
            let places = &places[is_tied * kinds..];
            for (at, item) in run.clone().zip(&items[run]) {
                if let Some(ends) = next.get_mut(places[*item as usize] as usize) {
                    ends.push((entry, at as u32));
                }
            }
        });
        let below = |at: usize, ends: Vec<End>, found: &mut Vec<Last>| {
            found.push(last(at));
            self.extend(Some(&ends), length + 1, found)
        };
        if length > 2 || next.iter().map(Vec::len).sum::<usize>() < LEAST_SHARED {
            return frequent
                .into_iter()
                .zip(next)
                .try_for_each(|(at, ends)| below(at, ends, found));
        }
        let apart = |(at, ends): (usize, Vec<End>)| {
            let mut own = Vec::new();
            below(at, ends, &mut own).map(|()| own)
        };
        let parts: Vec<Vec<Last>> =
            frequent.into_par_iter().zip(next).with_max_len(1).map(apart).collect::<Option<_>>()?;
        found.extend(parts.into_iter().flatten());
        Some(())
    }
}
