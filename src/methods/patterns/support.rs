//! Who has each of some patterns. The miners only count, so the people of the few patterns that are
//! published are found again, by a search that patterns with one prefix share.

use super::entries::MinedEntries;
use super::histories::{Histories, MatchEnd};
use super::tree::Pattern;
use crate::base::count::Count;
use crate::base::day::Step;
use crate::base::members::{Members, tally_by_bucket};

/// The entries that have a pattern.
pub(super) struct Support {
    /// Cases, and others.
    pub sides: [Members; 2],
    /// Each of the cases' people once, if some have several entries.
    pub people: Option<Members>,
}

impl Support {
    pub fn of_counts(counts: [u64; 2]) -> Support {
        Support { sides: counts.map(|count| Count::of_people(count).into()), people: None }
    }

    pub fn counts(&self) -> [u64; 2] {
        self.sides.each_ref().map(|side| side.rows)
    }
}

pub(super) struct SupportCounter<'a> {
    pub entries: &'a MinedEntries<'a>,
    /// The number that each frequent item has in the histories.
    pub numbers: &'a [Option<u32>],
    pub max_gap: Option<Step>,
    /// Appends an entry's items and their days.
    pub append_history: &'a (dyn Fn(usize, &mut Histories) + Sync),
}

/// A trie of patterns. A step is an item's number, plus the number of items if it is on the same
/// day as the item before.
struct Prefix {
    step: usize,
    /// The positions of the patterns that end here.
    patterns: Vec<usize>,
    extensions: Vec<Prefix>,
}

/// The search of one bucket's histories.
struct PrefixSearch {
    items: usize,
    max_gap: Option<Step>,
    /// For each step, the latest owner who took it, and how many did.
    owners_of_step: Vec<(u32, u32)>,
    /// For each step, its position among the prefixes whose matches are being collected.
    slot_of_step: Vec<u32>,
}

impl SupportCounter<'_> {
    pub fn count(&self, patterns: &[&Pattern]) -> Vec<Support> {
        if patterns.is_empty() {
            return Vec::new();
        }
        let items = self.numbers.iter().flatten().count();
        let steps = patterns.iter().map(|pattern| self.steps(pattern, items));
        let mut steps = Vec::from_iter(steps.zip(0..));
        steps.sort_unstable();
        let trie = Prefix::extensions(&steps, 0);
        let [cases, others] = [0..self.entries.cases, self.entries.cases..self.entries.order.len()]
            .map(|side| self.count_side(side, &trie, items, patterns.len()));
        let supports =
            cases.into_iter().zip(others).map(|([cases, people], [others, _])| Support {
                people: (cases.rows > cases.people).then_some(people),
                sides: [cases, others],
            });
        supports.collect()
    }

    fn steps(&self, pattern: &Pattern, items: usize) -> Vec<usize> {
        let mut steps = Vec::new();
        for set in pattern {
            let mut numbers =
                Vec::from_iter(set.iter().flat_map(|item| self.numbers[*item as usize]));
            numbers.sort_unstable();
            let tied = numbers[1..].iter().map(|number| items + *number as usize);
            steps.extend([numbers[0] as usize].into_iter().chain(tied));
        }
        steps
    }

    /// For each pattern, its entries on one side and, if anyone has several, their people.
    fn count_side(
        &self,
        side: std::ops::Range<usize>,
        trie: &[Prefix],
        items: usize,
        patterns: usize,
    ) -> Vec<[Members; 2]> {
        let people = &self.entries.people[side.clone()];
        let new_search = || PrefixSearch {
            items,
            max_gap: self.max_gap,
            owners_of_step: vec![(0, 0); 2 * items],
            slot_of_step: vec![u32::MAX; 2 * items],
        };
        let mut members = tally_by_bucket(people, 2 * patterns, new_search, |search, rows| {
            let mut histories = Histories::default();
            for row in rows {
                (self.append_history)(side.start + *row as usize, &mut histories);
                histories.ends.push(histories.items.len() as u32);
            }
            let of_entries = search.count(trie, &histories, rows);
            if !self.entries.has_repeats {
                return of_entries
                    .into_iter()
                    .map(|(at, rows)| (2 * at, Count::of_people(rows)))
                    .collect();
            }
            let people = Vec::from_iter(rows.iter().map(|row| people[*row as usize]));
            let both = of_entries.into_iter().zip(search.count(trie, &histories, &people));
            Vec::from_iter(both.flat_map(|((at, rows), (_, people))| {
                [(2 * at, Count { rows, people }), (2 * at + 1, Count::of_people(people))]
            }))
        })
        .into_iter();
        std::iter::from_fn(|| Some([members.next()?, members.next()?])).collect()
    }
}

impl Prefix {
    /// `patterns` are sorted, share their first `length` steps, and have more.
    fn extensions(patterns: &[(Vec<usize>, usize)], length: usize) -> Vec<Prefix> {
        let branches = patterns.chunk_by(|one, other| one.0[length] == other.0[length]);
        Vec::from_iter(branches.map(|branch| {
            let (complete, longer) =
                branch.split_at(branch.partition_point(|(steps, _)| steps.len() == length + 1));
            Prefix {
                step: branch[0].0[length],
                patterns: complete.iter().map(|(_, position)| *position).collect(),
                extensions: Prefix::extensions(longer, length + 1),
            }
        }))
    }
}

impl PrefixSearch {
    /// The patterns that occur, each with its number of owners. An owner's entries stand together.
    fn count(
        &mut self,
        trie: &[Prefix],
        histories: &Histories,
        owners: &[u32],
    ) -> Vec<(usize, u64)> {
        let mut counts = Vec::new();
        self.extend(trie, None, histories, owners, &mut counts);
        counts
    }

    fn extend(
        &mut self,
        prefixes: &[Prefix],
        ends: Option<&[MatchEnd]>,
        histories: &Histories,
        owners: &[u32],
        counts: &mut Vec<(usize, u64)>,
    ) {
        let mut is_wanted = [false; 2];
        for prefix in prefixes {
            self.owners_of_step[prefix.step] = (u32::MAX, 0);
            is_wanted[usize::from(prefix.step >= self.items)] = true;
        }
        // Counting every step costs less than a branch on whether it is wanted.
        histories.runs(ends, self.max_gap, |entry, is_tied, run| {
            if is_wanted[is_tied] {
                let owner = owners[entry as usize];
                let steps = &mut self.owners_of_step[is_tied * self.items..];
                for item in &histories.items[run] {
                    let (latest, count) = &mut steps[*item as usize];
                    *count =
                        count.wrapping_add(u32::from(std::mem::replace(latest, owner) != owner));
                }
            }
        });
        let mut extended = Vec::new();
        for prefix in prefixes {
            let count = self.owners_of_step[prefix.step].1;
            if count > 0 {
                counts.extend(prefix.patterns.iter().map(|pattern| (*pattern, count.into())));
                extended.extend((!prefix.extensions.is_empty()).then_some(prefix));
            }
        }
        for (prefix, ends) in extended.iter().zip(self.match_ends(&extended, ends, histories)) {
            self.extend(&prefix.extensions, Some(&ends), histories, owners, counts);
        }
    }

    fn match_ends(
        &mut self,
        prefixes: &[&Prefix],
        ends: Option<&[MatchEnd]>,
        histories: &Histories,
    ) -> Vec<Vec<MatchEnd>> {
        if prefixes.is_empty() {
            return Vec::new();
        }
        let mut next = Vec::new();
        for (prefix, slot) in prefixes.iter().zip(0..) {
            self.slot_of_step[prefix.step] = slot;
            next.push(Vec::with_capacity(self.owners_of_step[prefix.step].1 as usize));
        }
        histories.collect_ends(ends, self.max_gap, &self.slot_of_step, &mut next);
        prefixes.iter().for_each(|prefix| self.slot_of_step[prefix.step] = u32::MAX);
        next
    }
}
