//! Which code lists each event is in, and what each list matched.

use rayon::prelude::*;

use crate::base::code::{CodeSet, SetIndex};
use crate::base::count::Count;
use crate::base::mention::{CONTEXT_COLUMN, MentionContext};
use crate::data::{Column, Store};
use crate::frame::Matches;
use crate::plan::CodeList;

/// So many sets share a pass over the events, with a bit each.
pub(super) const SETS_AT_ONCE: usize = 64;

pub(super) struct Membership<'a> {
    codes: &'a [u32],
    /// For each code of the store, the sets that contain it.
    pub of_codes: Vec<u64>,
    /// Where some mention lies within a longer phrase of a set: each event's context, and for each
    /// of those the sets in which it is such.
    hidden: Option<(&'a [u32], Vec<u64>)>,
}

impl<'a> Membership<'a> {
    pub fn new(sets: &[&CodeSet], store: &'a Store) -> Self {
        let hidden = match store.events.columns.get(CONTEXT_COLUMN) {
            Some(Column::Categories { levels, values }) => {
                let hiding = levels.iter().map(|level| {
                    let is_hidden =
                        sets.iter().rev().map(|set| MentionContext(level).is_hidden_in(set));
                    is_hidden.fold(0, |bits, is_hidden| bits << 1 | u64::from(is_hidden))
                });
                // A missing context has the number 0.
                let hiding = Vec::from_iter([0].into_iter().chain(hiding));
                hiding.iter().any(|sets| *sets != 0).then_some((&values[..], hiding))
            }
            _ => None,
        };
        let index = SetIndex::new(sets.iter().copied());
        let of_codes = store.inventory.codes.par_iter().with_min_len(256).map(|code| {
            let ancestors = store.inventory.terminology.ancestors(code);
            index
                .containing(&code.system, &code.code, &ancestors)
                .fold(0, |all, set| all | 1 << set)
        });
        Membership { codes: &store.events.code, of_codes: of_codes.collect(), hidden }
    }

    pub fn hides_any(&self) -> bool {
        self.hidden.is_some()
    }

    #[inline]
    pub fn of(&self, row: usize) -> u64 {
        let hidden =
            self.hidden.as_ref().map_or(0, |(contexts, sets)| sets[contexts[row] as usize]);
        self.of_codes[self.codes[row] as usize] & !hidden
    }
}

/// The positions of the bits that are set.
#[inline]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

pub fn count_matches(lists: &[CodeList], store: &Store) -> Vec<Matches> {
    let mut matches = Vec::new();
    for lists in lists.chunks(SETS_AT_ONCE) {
        let members = Membership::new(&Vec::from_iter(lists.iter().map(|list| &*list.set)), store);
        let people = people_in_each(&members, store);
        matches.extend((0..lists.len()).map(|set| matches_of(set, people[set], &members, store)));
    }
    matches
}

/// The dated records of a set that have no time, and those that have one, at their start or their end.
pub fn count_timed(set: &CodeSet, is_of_ends: bool, store: &Store) -> Vec<Count> {
    let members = Membership::new(&[set], store);
    let events = &store.events;
    let times = if is_of_ends { &events.end_time } else { &events.time };
    store.tally(2, |row| {
        let is_counted = members.of(row) == 1 && events.day[row].is_some();
        is_counted.then(|| times.get(row).is_some().into())
    })
}

fn matches_of(set: usize, people: u64, members: &Membership, store: &Store) -> Matches {
    let has_set = |sets: u64| sets >> set & 1 == 1;
    // The inventory's counts include hidden mentions, so a set that hides any counts again.
    let is_hiding = members.hidden.iter().flat_map(|(_, sets)| sets).copied().any(has_set);
    let visible = is_hiding.then(|| {
        let codes = store.inventory.codes.len();
        store.tally(codes, |row| has_set(members.of(row)).then(|| members.codes[row] as usize))
    });
    let counts = visible.as_ref().unwrap_or(&store.inventory.code_counts);
    let codes: Vec<_> = (store.inventory.codes.iter().zip(counts).zip(&members.of_codes))
        .filter(|((_, count), sets)| has_set(**sets) && count.rows > 0)
        .map(|((code, count), _)| (code.system.clone(), code.code.clone(), *count))
        .collect();
    let rows = codes.iter().map(|(.., count)| count.rows).sum();
    Matches { total: Count { rows, people }, codes }
}

fn people_in_each(members: &Membership, store: &Store) -> [u64; SETS_AT_ONCE] {
    let of_parts = store.parts_of_people().map(|people| {
        let mut counts = [0; SETS_AT_ONCE];
        for person in store.events.owners_among(people) {
            let sets = store.events.rows_of(person).fold(0, |sets, row| sets | members.of(row));
            ones(sets).for_each(|set| counts[set] += 1);
        }
        counts
    });
    of_parts.reduce(|| [0; _], |one, other| std::array::from_fn(|set| one[set] + other[set]))
}
