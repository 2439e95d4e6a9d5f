//! The sets of items that are mined: those of a visit, or of a whole entry.

use rayon::prelude::*;

use crate::methods::patterns::entries::MinedEntries;

const CHUNK: usize = 1 << 13;

/// An entry's baskets are together, and those of cases come first.
#[derive(Default)]
pub(super) struct Baskets {
    pub items: Vec<u32>,
    /// Each basket's entry, and where its items end.
    pub ends: Vec<(u32, usize)>,
}

impl Baskets {
    pub fn new(entries: &MinedEntries, is_per_visit: bool) -> Baskets {
        let parts = entries.order.par_chunks(CHUNK).enumerate().map(|(chunk, rows)| {
            let mut part = Baskets::default();
            let mut latest = vec![u32::MAX; entries.items.items.len()];
            for (row, entry) in rows.iter().zip((chunk * CHUNK) as u32..) {
                let occurrences = entries.items.of(*row);
                if is_per_visit {
                    let days = occurrences.chunk_by(|one, other| one.0 == other.0);
                    for visit in days.filter(|visit| visit[0].0.is_some()) {
                        part.push(entry, visit.iter().map(|(_, item)| *item));
                    }
                } else {
                    let items = occurrences.iter().map(|(_, item)| *item);
                    let new = items.filter(|item| {
                        std::mem::replace(&mut latest[*item as usize], entry) != entry
                    });
                    part.push(entry, new);
                }
            }
            part
        });
        Baskets::concat(parts.collect())
    }

    fn push(&mut self, entry: u32, items: impl Iterator<Item = u32>) {
        self.items.extend(items);
        self.ends.push((entry, self.items.len()));
    }

    fn concat(parts: Vec<Baskets>) -> Baskets {
        let mut all = Baskets::default();
        all.items.reserve(parts.iter().map(|part| part.items.len()).sum());
        for part in parts {
            all.ends.extend(part.ends.iter().map(|(entry, end)| (*entry, all.items.len() + end)));
            all.items.extend(part.items);
        }
        all
    }

    #[inline]
    pub fn of(&self, basket: usize) -> &[u32] {
        &self.items
            [basket.checked_sub(1).map_or(0, |before| self.ends[before].1)..self.ends[basket].1]
    }

    /// The first basket of each of so many entries, and then the number of baskets.
    pub fn entry_starts(&self, entries: usize) -> Vec<usize> {
        let mut starts = Vec::with_capacity(entries + 1);
        for (basket, (entry, _)) in self.ends.iter().enumerate() {
            starts.resize(*entry as usize + 1, basket);
        }
        starts.resize(entries + 1, self.ends.len());
        starts
    }

    /// With only the items that have a new number, and each basket sorted.
    pub fn renumbered(self, numbers: &[Option<u32>]) -> Baskets {
        let parts = (0..self.ends.len()).into_par_iter().chunks(CHUNK).map(|baskets| {
            let mut part = Baskets::default();
            for basket in baskets {
                let items = self.of(basket);
                let start = part.items.len();
                part.items.resize(start + items.len(), 0);
                let mut end = start;
                for number in items.iter().map(|item| numbers[*item as usize]) {
                    // A branch on the number could not be predicted.
                    part.items[end] = number.unwrap_or_default();
                    end += usize::from(number.is_some());
                }
                part.items.truncate(end);
                part.items[start..].sort_unstable();
                part.ends.push((self.ends[basket].0, end));
            }
            part
        });
        Baskets::concat(parts.collect())
    }

    /// How many of the entries below `cases` have each of so many items.
    pub fn case_counts(&self, items: usize, cases: u32) -> Vec<u32> {
        let mut seen = vec![(u32::MAX, 0); items];
        let entries = self.ends.iter().map(|(entry, _)| *entry).take_while(|entry| *entry < cases);
        for (basket, entry) in entries.enumerate() {
            for item in self.of(basket) {
                let (latest, count) = &mut seen[*item as usize];
                *count += u32::from(std::mem::replace(latest, entry) != entry);
            }
        }
        seen.into_iter().map(|(_, count)| count).collect()
    }
}
