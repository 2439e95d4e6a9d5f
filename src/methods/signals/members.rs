//! The people of the 2×2 tables that are published.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::crossing::PairCount;
use super::pairs::Pairs;
use super::subjects::{ItemLists, SubjectBatch};
use crate::base::count::Count;
use crate::base::members::{MemberCounter, Members};

/// For some items or outcomes, those with each and those without.
type Halves = BTreeMap<u32, [Members; 2]>;

pub(super) struct PairMembers {
    pub items: Halves,
    pub outcomes: Halves,
    /// For each pair, its cells a, b, c and d.
    pub cells: Vec<[Members; 4]>,
}

/// With `has_cases`, the cases are counted even if no pair is chosen.
pub(super) fn count(pairs: &Pairs, chosen: &[PairCount], has_cases: bool) -> PairMembers {
    let [item_totals, outcome_totals] = pairs.totals();
    let items = chosen.iter().map(|pair| pair.item).collect();
    let outcomes = chosen.iter().map(|pair| pair.outcome).chain(has_cases.then_some(0)).collect();
    let ((items, outcomes), with_both) = rayon::join(
        || {
            rayon::join(
                || halves(pairs, |batch| &batch.items, items, item_totals),
                || halves(pairs, |batch| &batch.outcomes, outcomes, outcome_totals),
            )
        },
        || match &pairs.subjects {
            Some(batches) => holders_of_both(batches, chosen, pairs.totals().map(<[u64]>::len)),
            None => chosen.iter().map(|pair| bare(pair.both.into())).collect(),
        },
    );
    let cells = chosen.par_iter().zip(with_both).map(|(pair, a)| {
        let [with_item, without_item] = &items[&pair.item];
        let b = with_item.without(&a);
        let c = outcomes[&pair.outcome][0].without(&a);
        let d = without_item.without(&c);
        [a, b, c, d]
    });
    PairMembers { cells: cells.collect(), items, outcomes }
}

fn halves(
    pairs: &Pairs,
    sets: fn(&SubjectBatch) -> &ItemLists,
    wanted: BTreeSet<u32>,
    totals: &[u64],
) -> Halves {
    let having = match &pairs.subjects {
        Some(batches) => holders(batches, sets, &wanted, totals.len()),
        None => wanted.iter().map(|kind| bare(totals[*kind as usize])).collect(),
    };
    let halves = having.into_par_iter().map(|with| [with.clone(), pairs.everyone.without(&with)]);
    Vec::from_iter(wanted).into_par_iter().zip(halves).collect()
}

fn bare(people: u64) -> Members {
    Count::of_people(people).into()
}

fn holders(
    batches: &[SubjectBatch],
    sets: fn(&SubjectBatch) -> &ItemLists,
    wanted: &BTreeSet<u32>,
    kinds: usize,
) -> Vec<Members> {
    let mut places = vec![usize::MAX; kinds];
    wanted.iter().enumerate().for_each(|(place, kind)| places[*kind as usize] = place);
    let mut counters = vec![MemberCounter::default(); wanted.len()];
    for batch in batches {
        for (subject, person) in batch.people.iter().enumerate() {
            for kind in sets(batch).of(subject) {
                if let Some(counter) = counters.get_mut(places[*kind as usize]) {
                    counter.add(*person);
                }
            }
        }
    }
    counters.into_iter().map(MemberCounter::finish).collect()
}

/// `kinds` are the numbers of items and of outcomes.
fn holders_of_both(
    batches: &[SubjectBatch],
    chosen: &[PairCount],
    kinds: [usize; 2],
) -> Vec<Members> {
    let [items, outcomes] = kinds;
    let mut rows_of_item = vec![Vec::new(); items];
    for (row, pair) in chosen.iter().enumerate() {
        rows_of_item[pair.item as usize].push((pair.outcome as usize, row));
    }
    let mut counters = vec![MemberCounter::default(); chosen.len()];
    let mut has_outcome = vec![false; outcomes];
    for batch in batches {
        for (subject, person) in batch.people.iter().enumerate() {
            let outcomes = batch.outcomes.of(subject);
            outcomes.iter().for_each(|outcome| has_outcome[*outcome as usize] = true);
            for item in batch.items.of(subject).iter().take_while(|_| !outcomes.is_empty()) {
                let rows = rows_of_item[*item as usize].iter();
                rows.filter(|(outcome, _)| has_outcome[*outcome])
                    .for_each(|(_, row)| counters[*row].add(*person));
            }
            outcomes.iter().for_each(|outcome| has_outcome[*outcome as usize] = false);
        }
    }
    counters.into_iter().map(MemberCounter::finish).collect()
}
