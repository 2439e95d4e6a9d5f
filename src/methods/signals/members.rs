//! The people of the 2×2 tables that are published.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::crossing::PairCount;
use super::pairs::Pairs;
use super::subjects::SubjectBatch;
use crate::base::count::Count;
use crate::base::members::{Members, PREFETCHED_PEOPLE, PersonTally, prefetch, tally_by_bucket};

/// For some items or outcomes, those with each and those without.
type Halves = BTreeMap<u32, [Members; 2]>;

pub(super) struct PairMembers {
    pub items: Halves,
    pub outcomes: Halves,
    /// For each pair, its cells a, b, c and d.
    pub cells: Vec<[Members; 4]>,
}

/// With `has_cases`, the cases are counted even if no pair is chosen.
pub(super) fn count(
    pairs: &Pairs,
    chosen: &[PairCount],
    has_cases: bool,
    is_masking: bool,
) -> PairMembers {
    let items = BTreeSet::from_iter(chosen.iter().map(|pair| pair.item));
    let outcomes = chosen.iter().map(|pair| pair.outcome).chain(has_cases.then_some(0));
    let outcomes = BTreeSet::from_iter(outcomes);
    // One list of classes: every item, then every outcome, then the chosen pairs.
    let totals = pairs.totals();
    let first_outcome = totals[0].len();
    let first_pair = first_outcome + totals[1].len();
    let mut wanted = Vec::from_iter(items.iter().map(|item| *item as usize));
    wanted.extend(outcomes.iter().map(|outcome| first_outcome + *outcome as usize));
    wanted.extend(first_pair..first_pair + chosen.len());
    let members = match pairs.subjects.as_ref().filter(|_| is_masking) {
        Some(batches) => tally(batches, chosen, [first_outcome, first_pair], &wanted),
        None => {
            let mut counts = totals.concat();
            counts.extend(chosen.iter().map(|pair| u64::from(pair.both)));
            wanted.iter().map(|class| Count::of_people(counts[*class]).into()).collect()
        }
    };
    PairMembers::new([items, outcomes], chosen, members, &pairs.everyone)
}

impl PairMembers {
    /// `members` are those of each item, then of each outcome, and then of each pair.
    pub fn new(
        [items, outcomes]: [BTreeSet<u32>; 2],
        pairs: &[PairCount],
        mut members: Vec<Members>,
        everyone: &Members,
    ) -> PairMembers {
        let with_both = members.split_off(items.len() + outcomes.len());
        let outcomes = halves(outcomes, members.split_off(items.len()), everyone);
        let items = halves(items, members, everyone);
        let cells = pairs.par_iter().zip(with_both).map(|(pair, a)| {
            let [with_item, without_item] = &items[&pair.item];
            let b = with_item.without(&a);
            let c = outcomes[&pair.outcome][0].without(&a);
            let d = without_item.without(&c);
            [a, b, c, d]
        });
        PairMembers { cells: cells.collect(), items, outcomes }
    }
}

fn halves(kinds: BTreeSet<u32>, having: Vec<Members>, everyone: &Members) -> Halves {
    let halves = having.into_par_iter().map(|with| [with.clone(), everyone.without(&with)]);
    Vec::from_iter(kinds).into_par_iter().zip(halves).collect()
}

/// The people of each of the `wanted` classes.
fn tally(
    batches: &[SubjectBatch],
    chosen: &[PairCount],
    [first_outcome, first_pair]: [usize; 2],
    wanted: &[usize],
) -> Vec<Members> {
    let mut pairs_of_item = vec![Vec::new(); first_outcome];
    for (pair, class) in chosen.iter().zip(first_pair..) {
        pairs_of_item[pair.item as usize].push((pair.outcome as usize, class));
    }
    let people = Vec::from_iter(batches.iter().flat_map(|batch| &batch.people).copied());
    let subjects =
        batches.iter().flat_map(|batch| (0..batch.people.len()).map(move |at| (batch, at)));
    let subjects = Vec::from_iter(subjects);
    let new_scratch = || {
        (
            vec![PersonTally::default(); first_pair + chosen.len()],
            vec![u32::MAX; first_pair - first_outcome],
        )
    };
    tally_by_bucket(&people, wanted.len(), new_scratch, |(counts, latest_with_outcome), rows| {
        let groups = rows.chunks(PREFETCHED_PEOPLE).inspect(|rows| {
            for (batch, subject) in rows.iter().map(|row| subjects[*row as usize]) {
                prefetch(batch.items.of(subject));
                prefetch(batch.outcomes.of(subject));
            }
        });
        for row in groups.flatten() {
            let (batch, subject) = subjects[*row as usize];
            let items = batch.items.of(subject);
            let outcomes = batch.outcomes.of(subject);
            let person = people[*row as usize];
            items.iter().for_each(|item| counts[*item as usize].add(person));
            for outcome in outcomes {
                counts[first_outcome + *outcome as usize].add(person);
                latest_with_outcome[*outcome as usize] = *row;
            }
            for item in items.iter().take_while(|_| !outcomes.is_empty()) {
                for (outcome, class) in &pairs_of_item[*item as usize] {
                    if latest_with_outcome[*outcome] == *row {
                        counts[*class].add(person);
                    }
                }
            }
        }
        let counts = wanted.iter().map(|class| std::mem::take(&mut counts[*class]).count());
        counts.enumerate().filter(|(_, count)| count.rows > 0).collect()
    })
}
