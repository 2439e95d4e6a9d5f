//! Counts, for each item and each outcome, the people who have both.

use rayon::prelude::*;

use super::measures::TwoByTwo;
use crate::base::diagnostic::Diagnostic;
use crate::frame::Items;
use crate::methods::Input;
use crate::methods::dependence::STRATA;

const MOST_PAIRS: usize = 50_000_000;
const MOST_STRATA: usize = 1000;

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

    /// For each kind, its number in each stratum.
    fn by_stratum(&self, kinds: usize, strata: &[u32], count: usize) -> Vec<f64> {
        let mut totals = vec![0.0; kinds * count];
        for (person, stratum) in strata.iter().enumerate() {
            self.of(person)
                .iter()
                .for_each(|member| totals[*member as usize * count + *stratum as usize] += 1.0);
        }
        totals
    }
}

#[derive(Clone, Copy)]
pub(super) enum Against<'a> {
    /// One outcome: being a case.
    Cases(&'a [Option<bool>]),
    Items(&'a Items),
}

pub(super) struct Pairs {
    pub people: u64,
    /// People of whom it is unknown whether they are cases, or which stratum they are in.
    pub unknown: u64,
    /// How many pairs could have been seen.
    pub possible: f64,
    /// With cases, every item that anyone has. Otherwise the pairs that anyone has.
    pub seen: Vec<(u32, u32)>,
    pub tables: Vec<TwoByTwo>,
    pub cases: u64,
}

/// A person with several entries counts once: as a case if any entry is one, and then with the
/// items of those entries only, in the stratum of the first. In risk sets each entry is a day of its
/// own, and counts.
pub(super) fn count(input: &Input, items: &Items, against: Against) -> Result<Pairs, Diagnostic> {
    let frame = input.frame;
    let complete: Vec<usize> = (0..frame.rows()).filter(|row| input.is_complete(*row)).collect();
    let identities = input.identities(STRATA.name, &complete);
    let count = identities.iter().flatten().max().map_or(0, |last| *last as usize + 1);
    if count > MOST_STRATA {
        return Err(input.past_limit(
            STRATA.name,
            "strata",
            MOST_STRATA,
            "merge values with `bands`",
        ));
    }
    let mut stratum_of = vec![None; frame.rows()];
    complete.iter().enumerate().for_each(|(at, row)| {
        stratum_of[*row] = Some(identities.as_ref().map_or(0, |all| all[at]))
    });

    let (mut item_sets, mut outcome_sets, mut strata, mut unknown) =
        (Sets::default(), Sets::default(), Vec::new(), 0);
    let is_case =
        |row: usize| if let Against::Cases(truths) = against { truths[row] } else { None };
    let by_person = !input.is_of_risk_sets();
    for rows in frame
        .rows_by_person()
        .chunk_by(|one, other| by_person && frame.person[*one] == frame.person[*other])
    {
        let known = rows.iter().copied().filter(|row| stratum_of[*row].is_some());
        let status = known.clone().filter_map(is_case).max();
        let own = known.filter(|row| is_case(*row) == status);
        let Some(stratum) = own.clone().find_map(|row| stratum_of[row]) else {
            unknown += 1;
            continue;
        };
        strata.push(stratum);
        item_sets.push(own.clone().flat_map(|row| items.of(row)).map(|(_, item)| *item));
        match against {
            Against::Items(others) => {
                outcome_sets.push(own.flat_map(|row| others.of(row)).map(|(_, item)| *item))
            }
            Against::Cases(_) => outcome_sets.push((status == Some(true)).then_some(0).into_iter()),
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

    let strata = &strata[..if count > 0 { strata.len() } else { 0 }];
    let (items_within, outcomes_within) = (
        item_sets.by_stratum(items.items.len(), strata, count),
        outcome_sets.by_stratum(kinds, strata, count),
    );
    let mut sizes = vec![0.0; count];
    strata.iter().for_each(|stratum| sizes[*stratum as usize] += 1.0);
    let stratified = |table: TwoByTwo, item: usize, outcome: usize| {
        let margins = items_within[item * count..]
            .iter()
            .zip(&outcomes_within[outcome * count..])
            .zip(&sizes);
        let (expected, variance) = margins.filter(|(_, size)| **size > 0.0).fold(
            (0.0, 0.0),
            |sums, ((with, cases), size): ((&f64, &f64), &f64)| {
                let expected = with * cases / size;
                (
                    sums.0 + expected,
                    sums.1
                        + expected * (size - with) * (size - cases)
                            / (size * (size - 1.0).max(1.0)),
                )
            },
        );
        if count > 0 { TwoByTwo { expected, variance: Some(variance), ..table } } else { table }
    };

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
            (
                (item as u32, outcome),
                stratified(TwoByTwo::new(a, b, c, people - a - b - c), item, outcome as usize),
            )
        };
        let mut pairs: Vec<_> = outcomes.into_iter().map(pair).collect();
        pairs.retain(|((_, outcome), _)| !matches!(against, Against::Items(others) if others.items[*outcome as usize] == items.items[item]));
        (found.fetch_add(pairs.len(), std::sync::atomic::Ordering::Relaxed) + pairs.len()
            <= MOST_PAIRS)
            .then_some(pairs)
    };
    let seen: Vec<Vec<_>> = holders
        .par_iter()
        .enumerate()
        .map_init(|| vec![0; kinds], pairs_of)
        .collect::<Option<_>>()
        .ok_or_else(|| {
            input.past_limit(
                "items",
                "pairs",
                MOST_PAIRS,
                "cut codes with `length:`, or choose fewer",
            )
        })?;
    let (seen, tables) = seen.into_iter().flatten().unzip();
    let occurring =
        |totals: &[u64]| totals.iter().filter(|total| **total > 0).count().max(1) as f64;
    Ok(Pairs {
        cases: outcome_totals.iter().sum(),
        tables,
        people,
        unknown,
        possible: occurring(&item_totals) * occurring(&outcome_totals),
        seen,
    })
}
