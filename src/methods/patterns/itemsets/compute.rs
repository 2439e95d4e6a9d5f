//! Mines the itemsets, and measures the interaction within pairs.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use rayon::prelude::*;

use super::baskets::Baskets;
use super::eclat::{self, Itemsets};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::mix;
use crate::methods::patterns::entries::{MinedEntries, too_many_patterns};
use crate::methods::patterns::histories::Histories;
use crate::methods::patterns::ranking::PatternRanking;
use crate::methods::patterns::support::SupportCounter;
use crate::methods::patterns::tree::{Pattern, PatternTree};
use crate::methods::shared::disproportion::measures::omega;
use crate::methods::shared::input::Input;

pub(super) struct ItemsetResults<'a> {
    pub entries: MinedEntries<'a>,
    pub ranking: PatternRanking,
    pub is_per_visit: bool,
    /// Whether records without a date were left out of visits.
    pub has_undated: bool,
    pub is_closed: bool,
    pub interactions: BTreeMap<Pattern, PairInteraction>,
}

pub(super) struct PairInteraction {
    /// The cases and the others among those with neither item, the first only, and the second only.
    pub strata: [[Members; 2]; 3],
    /// Ω and its lower bound.
    pub omega: Option<[f64; 2]>,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<ItemsetResults<'a>, Diagnostic> {
    let entries = MinedEntries::new(input)?;
    let is_per_visit = input.analysis.choice("per") == Some("visit");
    let occurrences = &entries.items.occurrences;
    let has_undated = is_per_visit && occurrences.iter().any(|(day, _)| day.is_none());
    if has_undated && occurrences.iter().all(|(day, _)| day.is_none()) {
        let error = Diagnostic::error("these items have no dates, so they form no visits");
        return Err(error.at(input.analysis.span_of("items")).help("add `per: person`"));
    }
    let limits = entries.limits(input);
    let baskets = Baskets::new(&entries, is_per_visit);
    let Itemsets { nodes, numbers, baskets } =
        eclat::mine(baskets, entries.items.items.len(), entries.cases as u32, &limits)
            .ok_or_else(|| too_many_patterns(input))?;
    let tree = PatternTree::new(nodes);
    let is_closed = input.analysis.choice("closed") == Some("true");
    let kept = if is_closed { closed(&tree) } else { (0..tree.nodes.len()).collect() };

    let starts = baskets.entry_starts(entries.order.len());
    let baskets_of = |entry: usize| (starts[entry]..starts[entry + 1]).map(|at| baskets.of(at));
    let counter = SupportCounter {
        entries: &entries,
        numbers: &numbers,
        max_gap: None,
        append_history: &|entry, histories| append_as_days(baskets_of(entry), histories),
    };
    let ranking = PatternRanking::new(input, &counter, (&tree, &kept), &limits, false);
    let on_any_days = SupportCounter {
        append_history: &|entry, histories| {
            let items = BTreeSet::from_iter(baskets_of(entry).flatten().copied());
            append_as_days([&Vec::from_iter(items)[..]].into_iter(), histories)
        },
        ..counter
    };
    let interactions =
        interactions(input, &ranking, if is_per_visit { &on_any_days } else { &counter });
    Ok(ItemsetResults { entries, ranking, is_per_visit, has_undated, is_closed, interactions })
}

/// A set is a sequence of one step, if each basket is a day of its own.
fn append_as_days<'b>(baskets: impl Iterator<Item = &'b [u32]>, histories: &mut Histories) {
    for (basket, day) in baskets.zip(0..) {
        histories.items.extend(basket);
        histories.days.resize(histories.items.len(), Day::since_1970(day));
    }
}

/// `counter` must count an entry that has both items of a pair, on whatever days.
fn interactions(
    input: &Input,
    ranking: &PatternRanking,
    counter: &SupportCounter,
) -> BTreeMap<Pattern, PairInteraction> {
    let pairs = Vec::from_iter(ranking.rows.iter().filter(|row| row.pattern[0].len() == 2));
    if pairs.is_empty() || !counter.entries.has_cases {
        return BTreeMap::new();
    }
    let singles = pairs.iter().flat_map(|row| &row.pattern[0]).map(|item| vec![vec![*item]]);
    let patterns = BTreeSet::from_iter(singles.chain(pairs.iter().map(|row| row.pattern.clone())));
    let supports =
        BTreeMap::from_iter(patterns.iter().zip(counter.count(&Vec::from_iter(&patterns))));
    let cases = input.frame.count(|row| counter.entries.rows.case_of(row) == Some(true));
    let everyone = [cases, ranking.others.clone()];
    BTreeMap::from_par_iter(pairs.into_par_iter().map(|row| {
        let [first, second] = [0, 1].map(|at| &supports[&vec![vec![row.pattern[0][at]]]].sides);
        let both = &supports[&row.pattern].sides;
        let second_only = without(second, both);
        let neither = without(&without(&everyone, first), &second_only);
        let strata = [neither, without(first, both), second_only];
        let counts = strata.each_ref().map(|sides| sides.each_ref().map(|side| side.rows));
        (
            row.pattern.clone(),
            PairInteraction { strata, omega: omega(counts, row.support.counts()) },
        )
    }))
}

fn without(whole: &[Members; 2], part: &[Members; 2]) -> [Members; 2] {
    [0, 1].map(|side| whole[side].without(&part[side]))
}

/// The sets that no set of one more item equals in both counts.
fn closed(tree: &PatternTree) -> Vec<usize> {
    let positions = 0..tree.nodes.len();
    let hashes: Vec<u128> =
        positions.clone().into_par_iter().map(|at| set_hash(tree, at)).collect();
    let mut closed: HashSet<u128> = hashes.iter().copied().collect();
    for (at, hash) in hashes.iter().enumerate() {
        for node in tree.path(at) {
            closed.remove(&(hash ^ item_hash(node.item)));
        }
    }
    positions.filter(|at| closed.contains(&hashes[*at])).collect()
}

/// Zobrist's hash of a set's items and counts, from which one item can be taken out again.
fn set_hash(tree: &PatternTree, at: usize) -> u128 {
    let [cases, others] = tree.counts(at);
    tree.path(at).fold(mix(mix(cases) ^ others).into(), |hash, node| hash ^ item_hash(node.item))
}

fn item_hash(item: u32) -> u128 {
    u128::from(mix(item.into())) << 64 | u128::from(mix(!u64::from(item)))
}
