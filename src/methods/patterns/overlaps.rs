//! The sums that hold among patterns by inclusion and exclusion: those with P and neither Q nor R
//! number n(P) − n(P, Q) − n(P, R) + n(P, Q, R). Disclosure control finds these itself only in short tables.

use std::collections::BTreeMap;

use super::tree::{Pattern, is_part_of};
use crate::base::count::Count;
use crate::results::{CountId, Draft, Policy};

/// A set of k items has up to 3ᵏ sums.
const MOST_ITEMS: usize = 7;

/// The patterns of one set of items, each with its count.
type Orders<'a> = Vec<(&'a Pattern, CountId)>;

/// `counts` lie within `everyone`, and no entry may have two orders of one set of items. Of the
/// many sums, only those that leave few are declared.
pub(super) fn declare(draft: &mut Draft, everyone: CountId, counts: Orders, policy: Policy) {
    let empty = Pattern::new();
    let mut by_items: BTreeMap<Vec<u32>, Orders> = BTreeMap::new();
    for (pattern, count) in counts.into_iter().chain([(&empty, everyone)]) {
        let mut items = pattern.concat();
        items.sort_unstable();
        by_items.entry(items).or_default().push((pattern, count));
    }
    for items in by_items.keys().filter(|items| items.len() <= MOST_ITEMS) {
        let subsets = Vec::from_iter((0..1_usize << items.len()).map(|bits| {
            let chosen = (0..items.len()).filter(|at| bits >> at & 1 == 1).map(|at| items[at]);
            by_items.get(&Vec::from_iter(chosen)).map_or(&[][..], Vec::as_slice)
        }));
        for (bits, orders) in subsets.iter().enumerate().take(subsets.len() - 1) {
            for (base, _) in *orders {
                if let Some(terms) = terms(base, bits, &subsets) {
                    declare_if_few_remain(draft, terms, policy);
                }
            }
        }
    }
}

/// The counts to add and to subtract, for those with `base` and no other item of the largest
/// subset. `None` if some are not published.
fn terms(
    base: &Pattern,
    base_bits: usize,
    subsets: &[&[(&Pattern, CountId)]],
) -> Option<[Vec<CountId>; 2]> {
    let mut terms = [Vec::new(), Vec::new()];
    for bits in (base_bits..subsets.len()).filter(|bits| bits & base_bits == base_bits) {
        let holding = subsets[bits].iter().filter(|(pattern, _)| is_part_of(base, pattern));
        let mut counts = holding.map(|(_, count)| *count).peekable();
        counts.peek()?;
        terms[(bits ^ base_bits).count_ones() as usize % 2].extend(counts);
    }
    Some(terms)
}

fn declare_if_few_remain(
    draft: &mut Draft,
    [added, subtracted]: [Vec<CountId>; 2],
    policy: Policy,
) {
    let [total, taken] = [&added, &subtracted]
        .map(|counts| counts.iter().map(|count| draft.rows(*count)).sum::<u64>());
    let remaining = total.saturating_sub(taken);
    if policy.is_small(remaining) {
        let [total, remaining] = [total, remaining].map(|rows| draft.count(Count::of_people(rows)));
        draft.sum(total, added);
        draft.sum(total, subtracted.into_iter().chain([remaining]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::publish;

    /// The counts know no people, so only a declared sum relates them.
    #[test]
    fn a_count_is_coarsened_only_if_few_have_the_first_item_alone() {
        const NAMES: &[&str] = &["p", "pq", "pr", "pqr"];
        let policy = Policy { min_cell: 5, round_to: 1 };
        let patterns = [vec![0], vec![0, 1], vec![0, 2], vec![0, 1, 2]].map(|set| vec![set]);
        for alone in 0..8 {
            let mut draft = Draft::new(NAMES, &[]);
            let everyone = draft.population(Count::of_people(500));
            let counts =
                [60 + alone, 40, 40, 20].map(|people| draft.count(Count::of_people(people)));
            NAMES.iter().zip(counts).for_each(|(name, count)| draft.value(name, count));
            declare(&mut draft, everyone, patterns.iter().zip(counts).collect(), policy);
            let published = publish(vec![draft], policy).remove(0);
            let mut cells = NAMES.iter().map(|name| published.cell(published.layout().value(name)));
            assert_eq!(
                cells.any(|cell| cell.is_coarse()),
                (1..5).contains(&alone),
                "{alone} alone"
            );
        }
    }
}
