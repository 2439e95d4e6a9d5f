//! `itemsets`: items that often occur together, on one day or in one person.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;

use super::eclat::{self, Baskets};
use super::found::{Found, Pattern};
use super::table::{Mined, Table};
use super::{CASES, COLUMNS, MAX_PATTERNS, MIN_SUPPORT, RANK_BY, Subjects, VALUES, VARY, too_many};
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::methods::signals::measures::omega;
use crate::methods::{Input, KEEP, Method, TOP};
use crate::plan::{Role, Setting, Signature, Varied, Yields};
use crate::results::{Basis, Draft, Format};

pub static ITEMSETS: Method = Method {
    signature: Signature {
        name: "itemsets",
        summary: "Items that often occur together",
        technique: "mined frequent sets of items",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: false },
                meaning: "the items that sets are made of",
            },
            CASES,
            MIN_SUPPORT,
            Setting {
                name: "max_length",
                role: Role::Count { default: 5 },
                meaning: "the most items in a set",
            },
            Setting {
                name: "per",
                role: Role::Choice { words: &["visit", "person"], has_default: true },
                meaning: "whether a set must fall on one day",
            },
            Setting {
                name: "closed",
                role: Role::Choice { words: &["false", "true"], has_default: true },
                meaning: "whether to drop a set that a larger one equals in support",
            },
            super::ENTRIES,
            RANK_BY,
            MAX_PATTERNS,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields { values: VALUES, tables: &[("patterns", COLUMNS), VARY] },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "patterns", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    super::refuse_dependent_entries(input)?;
    let (subjects, per_visit) =
        (Subjects::new(input), input.analysis.choice("per") == Some("visit"));
    let occurrences = &subjects.items.occurrences;
    let has_undated = per_visit && occurrences.iter().any(|(day, _)| day.is_none());
    if has_undated && occurrences.iter().all(|(day, _)| day.is_none()) {
        let error = Diagnostic::error("these items have no dates, so they form no visits")
            .at(input.analysis.span_of("items"));
        return Err(error.help("add `per: person`"));
    }
    let (baskets, limits) = (baskets(&subjects, per_visit), subjects.limits(input));
    let found = eclat::mine(&baskets, subjects.items.items.len(), subjects.cases as u32, &limits);
    let found = Found::new(found.ok_or_else(|| too_many(input))?);
    let is_closed = input.analysis.choice("closed") == Some("true");
    let kept = if is_closed { closed(&found) } else { (0..found.all.len()).collect() };

    let noun = if is_closed { "closed itemsets" } else { "itemsets" };
    let rule = match (per_visit, has_undated) {
        (false, _) => "A set’s items may be from any days.",
        (true, false) => "A set’s items must fall on one day.",
        (true, true) => "A set’s items must fall on one day, so undated records are in none.",
    };
    let holders = |pattern: &Pattern| holders(&baskets, &pattern[0]);
    let mined = Mined {
        subjects: &subjects,
        found: &found,
        kept,
        limits: &limits,
        holders: &holders,
        noun,
        rule,
        demotes: false,
        has_one_order: false,
    };
    let mut table = Table::new(input, draft, mined);
    let pairs: Vec<&Pattern> = table
        .rows
        .iter()
        .map(|row| &row.pattern)
        .filter(|pattern| subjects.has_cases && pattern[0].len() == 2)
        .collect();
    let singles: std::collections::BTreeSet<u32> =
        pairs.iter().flat_map(|pair| pair[0].clone()).collect();
    let singles: BTreeMap<u32, Vec<u32>> =
        singles.into_par_iter().map(|item| (item, self::holders(&baskets, &[item]))).collect();
    let strata: BTreeMap<Pattern, [[u64; 2]; 3]> = pairs
        .into_par_iter()
        .map(|pair| {
            (pair.clone(), without_both(&singles[&pair[0][0]], &singles[&pair[0][1]], &subjects))
        })
        .collect();
    let omegas = |draft: &mut Draft, pattern: &Pattern, both: [u32; 2], basis: &Basis| {
        let strata = strata.get(pattern)?;
        let mut basis = basis.clone();
        basis
            .rests_on
            .extend(strata.iter().flatten().map(|count| draft.count(Count::of_people(*count))));
        let found = omega(*strata, both.map(u64::from));
        Some([0, 1].map(|at| draft.number(found.map(|own| own[at]), Format::Decimals(2), &basis)))
    };
    table.write(&omegas, &|_| Vec::new());
    Ok(())
}

fn baskets(subjects: &Subjects, per_visit: bool) -> Baskets {
    let of_chunk = |(chunk, rows): (usize, &[usize])| {
        let (mut baskets, mut latest) =
            (Baskets::default(), vec![u32::MAX; subjects.items.items.len()]);
        for (row, entry) in rows.iter().zip((chunk << 13) as u32..) {
            let own = subjects.items.of(*row);
            if per_visit {
                for visit in
                    own.chunk_by(|one, other| one.0 == other.0).filter(|visit| visit[0].0.is_some())
                {
                    baskets.items.extend(visit.iter().map(|(_, item)| item));
                    baskets.ends.push((entry, baskets.items.len()));
                }
            } else {
                let is_new =
                    |item: &u32| std::mem::replace(&mut latest[*item as usize], entry) != entry;
                baskets.items.extend(own.iter().map(|(_, item)| *item).filter(is_new));
                baskets.ends.push((entry, baskets.items.len()));
            }
        }
        baskets
    };
    let parts: Vec<Baskets> =
        subjects.order.par_chunks(1 << 13).enumerate().map(of_chunk).collect();
    parts.into_iter().fold(Baskets::default(), |mut all, part| {
        let earlier = all.items.len();
        all.ends.extend(part.ends.iter().map(|(entry, end)| (*entry, earlier + end)));
        all.items.extend(part.items);
        all
    })
}

fn holders(baskets: &Baskets, set: &[u32]) -> Vec<u32> {
    let holding = (0..baskets.ends.len())
        .filter(|basket| set.iter().all(|item| baskets.of(*basket).contains(item)));
    let mut entries: Vec<u32> = holding.map(|basket| baskets.ends[basket].0).collect();
    entries.dedup();
    entries
}

/// The cases and the others among those with neither item, with the first only, and with the second only.
fn without_both(first: &[u32], second: &[u32], subjects: &Subjects) -> [[u64; 2]; 3] {
    let mut strata = [
        [subjects.cases, subjects.order.len() - subjects.cases].map(|count| count as u64),
        [0; 2],
        [0; 2],
    ];
    for (stratum, own, other) in [(1, first, second), (2, second, first)] {
        for entry in own {
            let (side, is_alone) = (
                usize::from(*entry as usize >= subjects.cases),
                other.binary_search(entry).is_err(),
            );
            strata[stratum][side] += u64::from(is_alone);
            strata[0][side] -= u64::from(is_alone || stratum == 1);
        }
    }
    strata
}

/// The sets that no set of one more item equals in both counts. A set is known by a 128-bit hash.
fn closed(found: &Found) -> Vec<usize> {
    let of_item =
        |item: u32| u128::from(mix(item.into())) << 64 | u128::from(mix(!u64::from(item)));
    let of_set = |at: usize| {
        let [cases, others] = found.all[at].counts.map(u64::from);
        found
            .items(at)
            .fold(u128::from(mix(mix(cases) ^ others)), |hash, last| hash ^ of_item(last.item))
    };
    let hashes: Vec<u128> = (0..found.all.len()).into_par_iter().map(of_set).collect();
    let mut closed: HashSet<u128> = hashes.iter().copied().collect();
    for (at, hash) in hashes.iter().enumerate() {
        for last in found.items(at) {
            closed.remove(&(hash ^ of_item(last.item)));
        }
    }
    (0..hashes.len()).filter(|at| closed.contains(&hashes[*at])).collect()
}
