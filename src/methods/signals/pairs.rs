//! Counts, for each item and each outcome, the people who have both.

use rayon::prelude::*;

use super::measures::TwoByTwo;
use crate::frame::{Frame, Items};

/// The sets that each person has, one after another.
#[derive(Default)]
struct Sets {
    ends: Vec<usize>,
    members: Vec<u32>,
}

impl Sets {
    fn push(&mut self, members: impl Iterator<Item = u32>) {
        let mut own: Vec<u32> = members.collect();
        own.sort_unstable();
        own.dedup();
        self.members.extend(own);
        self.ends.push(self.members.len());
    }

    fn of(&self, person: usize) -> &[u32] {
        &self.members
            [person.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[person]]
    }

    fn totals(&self, kinds: usize) -> Vec<u64> {
        let mut totals = vec![0; kinds];
        self.members.iter().for_each(|member| totals[*member as usize] += 1);
        totals
    }
}

#[derive(Clone, Copy)]
pub(super) enum Against<'a> {
    /// One outcome: being a case.
    Cases(&'a [Option<bool>]),
    Items(&'a Items),
}

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub item: u32,
    pub outcome: u32,
    pub table: TwoByTwo,
}

pub(super) struct Pairs {
    pub people: u64,
    /// People of whom it is unknown whether they are cases.
    pub unknown: u64,
    /// How many pairs could have been seen.
    pub possible: f64,
    /// With cases, every item that anyone has. Otherwise the pairs that anyone has.
    pub seen: Vec<Pair>,
}

/// A person with several entries counts once: as a case if any entry is one, and then with the
/// items of those entries only. `None` if more than `most` pairs occur.
pub(super) fn count(frame: &Frame, items: &Items, against: Against, most: usize) -> Option<Pairs> {
    let (mut item_sets, mut outcome_sets, mut unknown) = (Sets::default(), Sets::default(), 0);
    let members = |items: &'_ Items, row: usize| {
        items.of(row).iter().map(|(_, item)| *item).collect::<Vec<u32>>()
    };
    for rows in
        frame.rows_by_person().chunk_by(|one, other| frame.person[*one] == frame.person[*other])
    {
        let rows = rows.iter().copied();
        match against {
            Against::Items(others) => {
                item_sets.push(rows.clone().flat_map(|row| members(items, row)));
                outcome_sets.push(rows.flat_map(|row| members(others, row)));
            }
            Against::Cases(truths) => match rows.clone().filter_map(|row| truths[row]).max() {
                Some(is_case) => {
                    item_sets.push(
                        rows.filter(|row| truths[*row] == Some(is_case))
                            .flat_map(|row| members(items, row)),
                    );
                    outcome_sets.push(is_case.then_some(0).into_iter());
                }
                None => unknown += 1,
            },
        }
    }
    let people = item_sets.ends.len() as u64;
    let kinds = if let Against::Items(others) = against { others.items.len() } else { 1 };
    let (item_totals, outcome_totals) =
        (item_sets.totals(items.items.len()), outcome_sets.totals(kinds));
    let mut holders: Vec<Vec<u32>> =
        item_totals.iter().map(|total| Vec::with_capacity(*total as usize)).collect();
    for person in 0..people as u32 {
        item_sets.of(person as usize).iter().for_each(|item| holders[*item as usize].push(person));
    }

    let found = std::sync::atomic::AtomicUsize::new(0);
    let pairs_of = |both: &mut Vec<u64>, (item, holders): (usize, &Vec<u32>)| {
        let mut outcomes = Vec::new();
        for outcome in holders.iter().flat_map(|person| outcome_sets.of(*person as usize)) {
            outcomes.extend((both[*outcome as usize] == 0).then_some(*outcome));
            both[*outcome as usize] += 1;
        }
        outcomes.sort_unstable();
        if matches!(against, Against::Cases(_)) && !holders.is_empty() {
            outcomes = vec![0];
        }
        let pair = |outcome: u32| {
            let a = std::mem::take(&mut both[outcome as usize]);
            let (b, c) = (item_totals[item] - a, outcome_totals[outcome as usize] - a);
            Pair { item: item as u32, outcome, table: TwoByTwo { a, b, c, d: people - a - b - c } }
        };
        let mut pairs: Vec<Pair> = outcomes.into_iter().map(pair).collect();
        pairs.retain(|pair| !matches!(against, Against::Items(others) if others.items[pair.outcome as usize] == items.items[item]));
        (found.fetch_add(pairs.len(), std::sync::atomic::Ordering::Relaxed) + pairs.len() <= most)
            .then_some(pairs)
    };
    let seen: Vec<Vec<Pair>> = holders
        .par_iter()
        .enumerate()
        .map_init(|| vec![0; kinds], pairs_of)
        .collect::<Option<_>>()?;
    let occurring =
        |totals: &[u64]| totals.iter().filter(|total| **total > 0).count().max(1) as f64;
    Some(Pairs {
        people,
        unknown,
        possible: occurring(&item_totals) * occurring(&outcome_totals),
        seen: seen.concat(),
    })
}
