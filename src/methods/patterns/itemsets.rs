//! `itemsets`: items that often occur together, on one day or in one person.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use rayon::prelude::*;

use super::eclat::{self, Baskets};
use super::found::{Found, Pattern};
use super::holders::Finder;
use super::prefix_span::Histories;
use super::table::{Mined, Table};
use super::{CASES, COLUMNS, MAX_PATTERNS, MIN_SUPPORT, RANK_BY, Subjects, VALUES, VARY, too_many};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::mix;
use crate::methods::shared::disproportion::measures::omega;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::{Basis, Draft, Format, Uncertainty};
use crate::stats::Z_95;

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
                role: Role::Option(OptionType::Count { default: 5 }),
                meaning: "the most items in a set",
            },
            Setting {
                name: "per",
                role: Role::Option(OptionType::Choice {
                    words: &["visit", "person"],
                    has_default: true,
                }),
                meaning: "whether a set must fall on one day",
            },
            Setting {
                name: "closed",
                role: Role::Option(OptionType::Choice {
                    words: &["false", "true"],
                    has_default: true,
                }),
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
    let made = OnceCell::new();
    let finder = || made.get_or_init(|| finder(&baskets, &found, &subjects));
    let mined = Mined {
        subjects: &subjects,
        found: &found,
        kept,
        limits: &limits,
        finder: &finder,
        noun,
        rule,
        demotes: false,
        has_one_order: false,
    };
    let mut table = Table::new(input, draft, mined);
    let is_pair = |pattern: &&Pattern| subjects.has_cases && pattern[0].len() == 2;
    let pairs =
        Vec::from_iter(table.counts.keys().filter(is_pair).map(|pair| [pair[0][0], pair[0][1]]));
    let strata =
        if pairs.is_empty() { BTreeMap::new() } else { without_both(pairs, finder(), &subjects) };
    let singles = table.counts.iter().filter(|(pattern, _)| pattern[0].len() == 1);
    let singles =
        BTreeMap::from_iter(singles.map(|(single, counts)| (single[0][0], counts.with.clone())));
    let omegas = |draft: &mut Draft, pattern: &Pattern, both: [u64; 2], basis: &Basis| {
        let strata = strata.get(&pattern[0][..])?;
        let mut basis = basis.clone();
        basis.rests_on.extend(strata.iter().flatten().map(|members| draft.count(members)));
        basis.blurs.extend(pattern[0].iter().filter_map(|item| singles.get(item)).flatten());
        let found =
            omega(strata.each_ref().map(|sides| sides.each_ref().map(|side| side.rows)), both);
        let se = found.map_or(0.0, |[omega, lower]| (omega - lower) / Z_95);
        let uncertainty = Uncertainty { se, people: subjects.order.len() as u64 };
        Some([0, 1].map(|at| {
            draft.estimate(found.map(|values| values[at]), uncertainty, Format::Decimals(2), &basis)
        }))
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

/// A set is a sequence of one step, if each basket is a day of its own.
fn finder(baskets: &Baskets, found: &Found, subjects: &Subjects) -> Finder {
    let singles = found.all.iter().filter(|last| last.length == 1);
    let mut items = Vec::from_iter(singles.map(|last| last.item));
    items.sort_unstable();
    let mut places = vec![None; subjects.items.items.len()];
    items.iter().zip(0..).for_each(|(item, place)| places[*item as usize] = Some(place));
    let baskets = baskets.renumbered(&places);
    let mut days = Vec::with_capacity(baskets.items.len());
    let mut ends = Vec::with_capacity(subjects.order.len());
    for of_entry in baskets.ends.chunk_by(|one, other| one.0 == other.0) {
        ends.resize(of_entry[0].0 as usize, days.len() as u32);
        of_entry
            .iter()
            .zip(0..)
            .for_each(|((_, end), day)| days.resize(*end, Day::since_1970(day)));
    }
    ends.resize(subjects.order.len(), days.len() as u32);
    Finder { histories: Histories { items: baskets.items, days, ends }, items, max_gap: None }
}

/// For each pair, the cases and the others among those with neither item, with the first only, and
/// with the second only.
fn without_both(
    pairs: Vec<[u32; 2]>,
    finder: &Finder,
    subjects: &Subjects,
) -> BTreeMap<Vec<u32>, [[Members; 2]; 3]> {
    let items = BTreeSet::from_iter(pairs.iter().flatten().copied());
    let singles = Vec::from_iter(items.iter().map(|item| vec![vec![*item]]));
    let summarise = |entries: &[u32]| (entries.to_vec(), subjects.holders(entries).sides);
    let singles = finder.holders(&Vec::from_iter(&singles), summarise);
    let singles = BTreeMap::from_iter(items.into_iter().zip(singles));
    let everyone = subjects.holders(&Vec::from_iter(0..subjects.order.len() as u32)).sides;
    let less = |whole: &[Members; 2], part: &[Members; 2]| {
        [0, 1].map(|side| whole[side].without(&part[side]))
    };
    let strata = |pair: [u32; 2]| {
        let [(first_entries, first), (second_entries, second)] = pair.map(|item| &singles[&item]);
        let common =
            first_entries.iter().filter(|entry| second_entries.binary_search(entry).is_ok());
        let both = subjects.holders(&Vec::from_iter(common.copied())).sides;
        let second_only = less(second, &both);
        let neither = less(&less(&everyone, first), &second_only);
        (pair.to_vec(), [neither, less(first, &both), second_only])
    };
    pairs.into_par_iter().map(strata).collect()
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
