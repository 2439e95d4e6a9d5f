//! Frequent itemsets by Eclat: each set keeps a bit for every basket that holds it.
//!
//! Items go from the rarest up, and each starts afresh with bits for its own baskets only, so the
//! bits stay dense however sparse the data are.

use rayon::prelude::*;

use super::found::{Last, Limits};

/// Sets of items, each of one entry. An entry's are together, and those of cases come first.
#[derive(Default)]
pub(super) struct Baskets {
    pub items: Vec<u32>,
    /// Each basket's entry, and where its items end.
    pub ends: Vec<(u32, usize)>,
}

impl Baskets {
    pub fn of(&self, basket: usize) -> &[u32] {
        &self.items
            [basket.checked_sub(1).map_or(0, |before| self.ends[before].1)..self.ends[basket].1]
    }

    /// With only the items that have a new number, and each basket sorted.
    pub fn renumbered(&self, numbers: &[Option<u32>]) -> Baskets {
        let of_chunk = |baskets: Vec<usize>| {
            let mut part = Baskets::default();
            for basket in baskets {
                let (start, own) = (part.items.len(), self.of(basket));
                part.items.resize(start + own.len(), 0);
                let mut end = start;
                for number in own.iter().map(|item| numbers[*item as usize]) {
                    // A branch on the number could not be predicted.
                    part.items[end] = number.unwrap_or_default();
                    end += usize::from(number.is_some());
                }
                part.items.truncate(end);
                part.items[start..].sort_unstable();
                part.ends.push((self.ends[basket].0, end));
            }
            part
        };
        let parts: Vec<Baskets> =
            (0..self.ends.len()).into_par_iter().chunks(1 << 12).map(of_chunk).collect();
        let mut all = Baskets::default();
        all.items.reserve(parts.iter().map(|part| part.items.len()).sum());
        for part in parts {
            all.ends.extend(part.ends.iter().map(|(entry, end)| (*entry, all.items.len() + end)));
            all.items.extend(part.items);
        }
        all
    }

    /// How many cases have each item among some baskets, in order.
    fn case_counts(
        &self,
        baskets: impl Iterator<Item = usize>,
        kinds: usize,
        cases: u32,
    ) -> Vec<u32> {
        let mut seen = vec![(u32::MAX, 0); kinds];
        for basket in baskets.take_while(|basket| self.ends[*basket].0 < cases) {
            for item in self.of(basket) {
                let (latest, count) = &mut seen[*item as usize];
                *count += u32::from(
                    std::mem::replace(latest, self.ends[basket].0) != self.ends[basket].0,
                );
            }
        }
        seen.into_iter().map(|(_, count)| count).collect()
    }
}

/// An item that can be added to the set at hand, with the baskets that then remain.
struct Branch {
    item: u32,
    counts: [u32; 2],
    bits: Vec<u64>,
}

/// The search below one first item.
struct Search<'a> {
    limits: &'a Limits,
    /// The words that hold the bits of cases.
    case_words: usize,
    /// Each bit's entry, where an entry can have several.
    owners: Option<Vec<u32>>,
}

/// Entries below `cases` are the cases. `None` if there are too many patterns.
pub(super) fn mine(
    baskets: &Baskets,
    kinds: usize,
    cases: u32,
    limits: &Limits,
) -> Option<Vec<Last>> {
    let counts = baskets.case_counts(0..baskets.ends.len(), kinds, cases);
    let mut frequent: Vec<u32> =
        (0..kinds as u32).filter(|item| counts[*item as usize] >= limits.least).collect();
    frequent.sort_by_key(|item| counts[*item as usize]);
    limits.spend(counts.iter().filter(|count| **count > 0).count(), frequent.len())?;
    let mut ranks = vec![None; kinds];
    frequent.iter().zip(0..).for_each(|(item, rank)| ranks[*item as usize] = Some(rank));

    // For each item its baskets, each with where the commoner items in it start.
    let ranked = baskets.renumbered(&ranks);
    let mut holders = vec![Vec::new(); frequent.len()];
    for basket in 0..ranked.ends.len() {
        for (rank, at) in ranked.of(basket).iter().zip(1..) {
            holders[*rank as usize].push((basket as u32, at));
        }
    }
    let below = |(rank, holders): (usize, Vec<(u32, u32)>)| {
        from_first(&ranked, rank, &holders, &frequent, cases, limits)
    };
    Some(
        holders
            .into_par_iter()
            .enumerate()
            .with_max_len(1)
            .map(below)
            .collect::<Option<Vec<_>>>()?
            .concat(),
    )
}

fn from_first(
    ranked: &Baskets,
    rank: usize,
    holders: &[(u32, u32)],
    items: &[u32],
    cases: u32,
    limits: &Limits,
) -> Option<Vec<Last>> {
    let owner = |(basket, _): &(u32, u32)| ranked.ends[*basket as usize].0;
    let later = |(basket, at): &(u32, u32)| &ranked.of(*basket as usize)[*at as usize..];
    let (of_cases, of_others) =
        holders.split_at(holders.partition_point(|holder| owner(holder) < cases));
    let counts = [of_cases, of_others]
        .map(|own| own.chunk_by(|one, other| owner(one) == owner(other)).count() as u32);
    let mut found = vec![Last { item: items[rank], length: 1, is_tied: false, counts }];
    if limits.longest < 2 {
        return Some(found);
    }
    let (mut candidates, case_words) =
        (Vec::from_iter(rank + 1..items.len()), of_cases.len().div_ceil(64));
    // Where baskets are full, bits for every item cost less than a pass to find the frequent ones.
    let is_sparse = of_cases.iter().map(|holder| later(holder).len()).sum::<usize>()
        < candidates.len() * holders.len().div_ceil(64);
    let mut too_rare = 0;
    if is_sparse {
        let mut baskets_with = vec![0_u32; items.len()];
        of_cases.iter().flat_map(later).for_each(|other| baskets_with[*other as usize] += 1);
        too_rare = baskets_with.iter().filter(|count| (1..limits.least).contains(count)).count();
        candidates.retain(|other| baskets_with[*other] >= limits.least);
    }
    let words = case_words + of_others.len().div_ceil(64);

    // The last row takes the items that are no candidates, which saves a branch for each.
    let mut rows = vec![candidates.len() * words; items.len()];
    candidates.iter().enumerate().for_each(|(at, other)| rows[*other] = at * words);
    let (mut bits, mut owners) = (vec![0_u64; (candidates.len() + 1) * words], vec![0; 64 * words]);
    for (bit, holder) in (0..).zip(of_cases).chain((64 * case_words..).zip(of_others)) {
        owners[bit] = owner(holder);
        later(holder)
            .iter()
            .for_each(|other| bits[rows[*other as usize] + bit / 64] |= 1 << (bit % 64));
    }
    let has_repeats = (counts[0] + counts[1]) as usize != holders.len();
    let search = Search { limits, case_words, owners: has_repeats.then_some(owners) };
    let branch = |(other, bits): (&usize, &[u64])| search.branch(items[*other], bits, bits);
    let branches: Vec<Branch> =
        candidates.iter().zip(bits.chunks(words)).filter_map(branch).collect();
    let is_met = |bits: &&[u64]| bits[..case_words].iter().any(|word| *word != 0);
    let met = bits.chunks(words).take(candidates.len()).filter(is_met).count();
    limits.spend(too_rare + met, branches.len())?;
    search.descend(branches, 2, &mut found)?;
    Some(found)
}

impl Search<'_> {
    /// The entries of the bits that both have, where the first word is `first_word` of all.
    fn entries(&self, one: &[u64], other: &[u64], first_word: usize) -> u32 {
        let Some(owners) = &self.owners else { return common_bits(one, other) };
        let (mut count, mut latest) = (0, u32::MAX);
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

    fn branch(&self, item: u32, one: &[u64], other: &[u64]) -> Option<Branch> {
        let (one_side, other_side) =
            (one.split_at(self.case_words), other.split_at(self.case_words));
        let cases = Some(self.entries(one_side.0, other_side.0, 0))
            .filter(|cases| *cases >= self.limits.least)?;
        let counts = [cases, self.entries(one_side.1, other_side.1, self.case_words)];
        Some(Branch {
            item,
            counts,
            bits: one.iter().zip(other).map(|(one, other)| one & other).collect(),
        })
    }

    fn descend(&self, mut branches: Vec<Branch>, length: u32, found: &mut Vec<Last>) -> Option<()> {
        branches.sort_by_key(|branch| branch.counts[0]);
        let below = |at: usize, found: &mut Vec<Last>| {
            let (Branch { item, counts, bits }, rest) = (&branches[at], &branches[at + 1..]);
            found.push(Last { item: *item, length, is_tied: true, counts: *counts });
            if length as usize >= self.limits.longest || rest.is_empty() {
                return Some(());
            }
            let next: Vec<Branch> = rest
                .iter()
                .filter_map(|other| self.branch(other.item, bits, &other.bits))
                .collect();
            self.limits.spend(rest.len(), next.len())?;
            self.descend(next, length + 1, found)
        };
        if length > 2 {
            return (0..branches.len()).try_for_each(|at| below(at, found));
        }
        let apart = |at: usize| {
            let mut own = Vec::new();
            below(at, &mut own).map(|()| own)
        };
        let parts: Vec<Vec<Last>> = (0..branches.len())
            .into_par_iter()
            .with_max_len(1)
            .map(apart)
            .collect::<Option<_>>()?;
        found.extend(parts.into_iter().flatten());
        Some(())
    }
}

/// Words side by side, which makes vector code on any processor.
type Lanes = [u64; 2];

/// Adds two bits to `digit` in each place, and gives the carries.
#[inline]
fn add(digit: &mut Lanes, one: Lanes, other: Lanes) -> Lanes {
    std::array::from_fn(|lane| {
        let odd = one[lane] ^ other[lane];
        let carry = one[lane] & other[lane] | odd & digit[lane];
        digit[lane] ^= odd;
        carry
    })
}

/// Keeps a binary counter for each place in a word, and counts only the bits that overflow it
/// (Harley and Seal). Portable builds have no instruction that counts bits.
#[inline(never)]
fn common_bits(one: &[u64], other: &[u64]) -> u32 {
    let count = |lanes: Lanes| lanes.iter().map(|word| word.count_ones()).sum::<u32>();
    let ((blocks, rest), (other_blocks, other_rest)) =
        (one.as_chunks::<16>(), other.as_chunks::<16>());
    let ([mut ones, mut twos, mut fours], mut eights) = ([[0; 2]; 3], 0);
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
            let (one, other) = (&words[..length], &words[1..=length]);
            let plain = one.iter().zip(other).map(|(one, other)| (one & other).count_ones());
            assert_eq!(common_bits(one, other), plain.sum::<u32>());
            let full = vec![u64::MAX; length];
            assert_eq!(common_bits(&full, &full) as usize, 64 * length);
        }
    }
}
