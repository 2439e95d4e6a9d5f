//! The people of the 2×2 tables that are published.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::pairs::{Pairs, Seen};
use super::subjects::{Sets, Subjects};
use crate::base::count::Count;
use crate::base::members::{MemberCounter, Members};
use crate::results::Policy;

/// For some items or outcomes, those with each and those without.
pub(super) type Halves = BTreeMap<u32, [Members; 2]>;

pub(super) struct Counted {
    pub items: Halves,
    pub outcomes: Halves,
    /// For each pair, its cells a, b, c and d.
    pub cells: Vec<[Members; 4]>,
}

/// With `has_cases`, the cases are counted even if no pair is chosen.
pub(super) fn count(pairs: &Pairs, chosen: &[Seen], has_cases: bool, policy: Policy) -> Counted {
    let [item_totals, outcome_totals] = pairs.totals();
    let halves = |wanted: BTreeSet<u32>, totals: &[u64], sets: fn(&Subjects) -> &Sets| -> Halves {
        let having = match policy.is_masking() {
            true => holders(&pairs.subjects, sets, &wanted, totals.len()),
            false => wanted.iter().map(|kind| bare(totals[*kind as usize])).collect(),
        };
        let split = |(kind, with): (u32, Members)| {
            let without = pairs.everyone.without(&with);
            (kind, [with, without])
        };
        Vec::from_iter(wanted).into_par_iter().zip(having).map(split).collect()
    };
    let margins = || {
        let items = chosen.iter().map(|pair| pair.item).collect();
        let outcomes =
            chosen.iter().map(|pair| pair.outcome).chain(has_cases.then_some(0)).collect();
        rayon::join(
            || halves(items, item_totals, |part| &part.items),
            || halves(outcomes, outcome_totals, |part| &part.outcomes),
        )
    };
    let with_both = || match policy.is_masking() {
        true => holders_of_both(pairs, chosen),
        false => chosen.iter().map(|pair| bare(pair.both.into())).collect(),
    };
    let ((items, outcomes), with_both) = rayon::join(margins, with_both);
    let table = |(pair, a): (&Seen, Members)| {
        let [with_item, without_item] = &items[&pair.item];
        let b = with_item.without(&a);
        let c = outcomes[&pair.outcome][0].without(&a);
        let d = without_item.without(&c);
        [a, b, c, d]
    };
    let cells = chosen.par_iter().zip(with_both).map(table).collect();
    Counted { items, outcomes, cells }
}

fn bare(people: u64) -> Members {
    Count::of_people(people).into()
}

fn holders(
    parts: &[Subjects],
    sets: fn(&Subjects) -> &Sets,
    wanted: &BTreeSet<u32>,
    kinds: usize,
) -> Vec<Members> {
    let mut places = vec![usize::MAX; kinds];
    wanted.iter().enumerate().for_each(|(place, kind)| places[*kind as usize] = place);
    let mut counters = vec![MemberCounter::default(); wanted.len()];
    for part in parts {
        for (subject, person) in part.people.iter().enumerate() {
            for kind in sets(part).of(subject) {
                if let Some(counter) = counters.get_mut(places[*kind as usize]) {
                    counter.add(*person);
                }
            }
        }
    }
    counters.into_iter().map(MemberCounter::finish).collect()
}

fn holders_of_both(pairs: &Pairs, chosen: &[Seen]) -> Vec<Members> {
    let [items, outcomes] = pairs.totals().map(<[u64]>::len);
    let mut rows_of_item = vec![Vec::new(); items];
    for (row, pair) in chosen.iter().enumerate() {
        rows_of_item[pair.item as usize].push((pair.outcome as usize, row));
    }
    let mut counters = vec![MemberCounter::default(); chosen.len()];
    let mut has_outcome = vec![false; outcomes];
    for part in &pairs.subjects {
        for (subject, person) in part.people.iter().enumerate() {
            let outcomes = part.outcomes.of(subject);
            outcomes.iter().for_each(|outcome| has_outcome[*outcome as usize] = true);
            for item in part.items.of(subject).iter().take_while(|_| !outcomes.is_empty()) {
                let rows = rows_of_item[*item as usize].iter();
                rows.filter(|(outcome, _)| has_outcome[*outcome])
                    .for_each(|(_, row)| counters[*row].add(*person));
            }
            outcomes.iter().for_each(|outcome| has_outcome[*outcome as usize] = false);
        }
    }
    counters.into_iter().map(MemberCounter::finish).collect()
}
