//! Frequent itemsets by Eclat (Zaki 2000): each set keeps a bit for every basket that holds it.
//!
//! Items go from the rarest up, and each starts afresh with bits for its own baskets only, so the
//! bits stay dense however sparse the data are.

use rayon::prelude::*;

use super::baskets::Baskets;
use crate::methods::patterns::histories::positions;
use crate::methods::patterns::tree::{MiningLimits, PatternNode};

pub(super) struct Itemsets {
    pub nodes: Vec<PatternNode>,
    /// The rank of each frequent item, from the rarest.
    pub numbers: Vec<Option<u32>>,
    /// With those ranks for items.
    pub baskets: Baskets,
}

/// An item that can be added to the set at hand, with the baskets that then remain.
struct EclatBranch {
    item: u32,
    counts: [u32; 2],
    bits: Vec<u64>,
}

/// The search below one first item.
struct EclatSearch<'a> {
    limits: &'a MiningLimits,
    /// The words that hold the bits of cases.
    case_words: usize,
    /// Each bit's entry, where an entry can have several.
    owners: Option<Vec<u32>>,
}

/// Entries below `cases` are the cases. `None` if there are too many patterns.
pub(super) fn mine(
    baskets: Baskets,
    items: usize,
    cases: u32,
    limits: &MiningLimits,
) -> Option<Itemsets> {
    let counts = baskets.case_counts(items, cases);
    let mut frequent: Vec<u32> =
        (0..items as u32).filter(|item| counts[*item as usize] >= limits.min_count).collect();
    frequent.sort_by_key(|item| counts[*item as usize]);
    limits.record(counts.iter().filter(|count| **count > 0).count(), frequent.len())?;
    let numbers = positions(&frequent, items);
    let baskets = baskets.renumbered(&numbers);

    // For each item its baskets, each with where the commoner items in it start.
    let mut occurrences = vec![Vec::new(); frequent.len()];
    for basket in 0..baskets.ends.len() {
        for (rank, at) in baskets.of(basket).iter().zip(1..) {
            occurrences[*rank as usize].push((basket as u32, at));
        }
    }
    let parts =
        occurrences.into_par_iter().enumerate().with_max_len(1).map(|(rank, occurrences)| {
            from_first(&baskets, rank, &occurrences, &frequent, cases, limits)
        });
    Some(Itemsets { nodes: parts.collect::<Option<Vec<_>>>()?.concat(), numbers, baskets })
}

#[inline]
fn entry_of(baskets: &Baskets, (basket, _): &(u32, u32)) -> u32 {
    baskets.ends[*basket as usize].0
}

#[inline]
fn commoner_items<'b>(baskets: &'b Baskets, (basket, at): &(u32, u32)) -> &'b [u32] {
    &baskets.of(*basket as usize)[*at as usize..]
}

/// The sets whose rarest item has this rank.
fn from_first(
    baskets: &Baskets,
    rank: usize,
    occurrences: &[(u32, u32)],
    items: &[u32],
    cases: u32,
    limits: &MiningLimits,
) -> Option<Vec<PatternNode>> {
    let (of_cases, of_others) =
        occurrences.split_at(occurrences.partition_point(|at| entry_of(baskets, at) < cases));
    let counts = [of_cases, of_others].map(|side| {
        side.chunk_by(|one, other| entry_of(baskets, one) == entry_of(baskets, other)).count()
            as u32
    });
    let mut found = vec![PatternNode { item: items[rank], length: 1, is_tied: false, counts }];
    if limits.max_length < 2 {
        return Some(found);
    }
    let mut candidates = Vec::from_iter(rank + 1..items.len());
    let in_cases = of_cases.iter().map(|at| commoner_items(baskets, at));
    // Where baskets are full, bits for every item cost less than a pass to find the frequent ones.
    let is_sparse = in_cases.clone().map(<[u32]>::len).sum::<usize>()
        < candidates.len() * occurrences.len().div_ceil(64);
    let mut too_rare = 0;
    if is_sparse {
        let mut baskets_with = vec![0_u32; items.len()];
        in_cases.flatten().for_each(|other| baskets_with[*other as usize] += 1);
        too_rare =
            baskets_with.iter().filter(|count| (1..limits.min_count).contains(count)).count();
        candidates.retain(|other| baskets_with[*other] >= limits.min_count);
    }
    let case_words = of_cases.len().div_ceil(64);
    let words = case_words + of_others.len().div_ceil(64);

    // The last row takes the items that are no candidates, which saves a branch for each.
    let mut rows = vec![candidates.len() * words; items.len()];
    candidates.iter().enumerate().for_each(|(at, other)| rows[*other] = at * words);
    let mut bits = vec![0_u64; (candidates.len() + 1) * words];
    let mut owners = vec![0; 64 * words];
    for (bit, occurrence) in (0..).zip(of_cases).chain((64 * case_words..).zip(of_others)) {
        owners[bit] = entry_of(baskets, occurrence);
        for other in commoner_items(baskets, occurrence) {
            bits[rows[*other as usize] + bit / 64] |= 1 << (bit % 64);
        }
    }
    let has_repeats = (counts[0] + counts[1]) as usize != occurrences.len();
    let search = EclatSearch { limits, case_words, owners: has_repeats.then_some(owners) };
    let rows = candidates.iter().zip(bits.chunks(words));
    let examined =
        rows.clone().filter(|(_, bits)| bits[..case_words].iter().any(|word| *word != 0));
    let branches =
        Vec::from_iter(rows.filter_map(|(other, bits)| search.branch(items[*other], bits, bits)));
    limits.record(too_rare + examined.count(), branches.len())?;
    search.descend(branches, 2, &mut found)?;
    Some(found)
}

impl EclatSearch<'_> {
    /// The entries of the bits that both have, where the first word is `first_word` of all.
    fn entries(&self, one: &[u64], other: &[u64], first_word: usize) -> u32 {
        let Some(owners) = &self.owners else { return common_bits(one, other) };
        let mut count = 0;
        let mut latest = u32::MAX;
        for (word, (one, other)) in (first_word..).zip(one.iter().zip(other)) {
            let mut bits = one & other;
            while bits != 0 {
                let owner = owners[64 * word + bits.trailing_zeros() as usize];
                count += u32::from(std::mem::replace(&mut latest, owner) != owner);
                bits &= bits - 1;
            }
        }
        count
    }

    fn branch(&self, item: u32, one: &[u64], other: &[u64]) -> Option<EclatBranch> {
        let one_side = one.split_at(self.case_words);
        let other_side = other.split_at(self.case_words);
        let cases = Some(self.entries(one_side.0, other_side.0, 0))
            .filter(|cases| *cases >= self.limits.min_count)?;
        let counts = [cases, self.entries(one_side.1, other_side.1, self.case_words)];
        Some(EclatBranch {
            item,
            counts,
            bits: one.iter().zip(other).map(|(one, other)| one & other).collect(),
        })
    }

    fn descend(
        &self,
        mut branches: Vec<EclatBranch>,
        length: u32,
        found: &mut Vec<PatternNode>,
    ) -> Option<()> {
        branches.sort_by_key(|branch| branch.counts[0]);
        if length > 2 {
            return (0..branches.len())
                .try_for_each(|at| self.extend(&branches[at..], length, found));
        }
        let parts = (0..branches.len()).into_par_iter().with_max_len(1).map(|at| {
            let mut part = Vec::new();
            self.extend(&branches[at..], length, &mut part).map(|()| part)
        });
        found.extend(parts.collect::<Option<Vec<_>>>()?.into_iter().flatten());
        Some(())
    }

    /// Adds the set of the first branch, and those that also have items of the others.
    fn extend(
        &self,
        branches: &[EclatBranch],
        length: u32,
        found: &mut Vec<PatternNode>,
    ) -> Option<()> {
        let (EclatBranch { item, counts, bits }, rest) = branches.split_first()?;
        found.push(PatternNode { item: *item, length, is_tied: true, counts: *counts });
        if length as usize >= self.limits.max_length || rest.is_empty() {
            return Some(());
        }
        let next = Vec::from_iter(
            rest.iter().filter_map(|other| self.branch(other.item, bits, &other.bits)),
        );
        self.limits.record(rest.len(), next.len())?;
        self.descend(next, length + 1, found)
    }
}

/// Words side by side, which makes vector code on any processor.
type WordPair = [u64; 2];

/// Adds two bits to `digit` in each place, and gives the carries.
#[inline]
fn add(digit: &mut WordPair, one: WordPair, other: WordPair) -> WordPair {
    std::array::from_fn(|lane| {
        let odd = one[lane] ^ other[lane];
        let carry = one[lane] & other[lane] | odd & digit[lane];
        digit[lane] ^= odd;
        carry
    })
}

#[inline]
fn count(lanes: WordPair) -> u32 {
    lanes.iter().map(|word| word.count_ones()).sum()
}

/// Keeps a binary counter for each place in a word, and counts only the bits that overflow it
/// (Harley and Seal). Portable builds have no instruction that counts bits.
#[inline(never)]
fn common_bits(one: &[u64], other: &[u64]) -> u32 {
    let (blocks, rest) = one.as_chunks::<16>();
    let (other_blocks, other_rest) = other.as_chunks::<16>();
    let [mut ones, mut twos, mut fours] = [[0; 2]; 3];
    let mut eights = 0;
    for (one, other) in blocks.iter().zip(other_blocks) {
        let both =
            |at: usize| std::array::from_fn(|lane| one[2 * at + lane] & other[2 * at + lane]);
        let mut of_two = |at: usize| add(&mut ones, both(at), both(at + 1));
        let mut of_four = |at: usize| add(&mut twos, of_two(at), of_two(at + 2));
        eights += count(add(&mut fours, of_four(0), of_four(4)));
    }
    let in_rest = rest.iter().zip(other_rest).map(|(one, other)| (one & other).count_ones());
    8 * eights + 4 * count(fours) + 2 * count(twos) + count(ones) + in_rest.sum::<u32>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn common_bits_are_counted_at_any_length() {
        let words = Vec::from_iter((0..70).map(mix));
        for length in 0..words.len() {
            let one = &words[..length];
            let other = &words[1..=length];
            let plain = one.iter().zip(other).map(|(one, other)| (one & other).count_ones());
            assert_eq!(common_bits(one, other), plain.sum::<u32>());
            let full = vec![u64::MAX; length];
            assert_eq!(common_bits(&full, &full) as usize, 64 * length);
        }
    }
}
