//! Compact prediction trees: CPT (Gueniche et al. 2013) and CPT+ (Gueniche et al. 2015).
//!
//! Equal sequences share one entry, with their number. The tree and CPT+'s compression of it only
//! save memory and change no prediction, so the sequences are stored as they are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use foldhash::HashMap;

use super::examples::TrainingSet;
use crate::stats::bits::set_bits;

/// How many of the last items are kept of a training sequence, and of a query.
const LONGEST_SEQUENCE: usize = 10;
const LONGEST_QUERY: usize = 5;
/// CPT+ predicts only if the best score is this many times the next.
const LEAST_LEAD: f64 = 1.002;
/// The scores and counts that are remembered, before all are forgotten.
const MOST_REMEMBERED: usize = 1 << 21;

/// A part of a query, and the rest of it, each in rising order.
type QueryParts = [Vec<u32>; 2];

pub struct PredictionTree {
    /// Each distinct sequence from its end backwards, and how many there are of it.
    sequences: Vec<([u32; LONGEST_SEQUENCE], f64)>,
    /// For each item, a bit for each sequence that has it.
    index: Vec<Vec<u64>>,
    /// The same for each binary digit of the sequences' numbers.
    digits: Vec<Vec<u64>>,
    supports: Vec<u64>,
    /// Many histories end in the same items.
    remembered: HashMap<QueryParts, Rc<[Consequent]>>,
    remembered_size: usize,
}

/// An item that follows a part of a query, with what those sequences add to its score in each model.
struct Consequent {
    item: u32,
    share: f64,
    ln_factor: f64,
}

/// What stands before a short sequence.
const NO_ITEM: u32 = u32::MAX;

fn last(items: &[u32], most: usize) -> &[u32] {
    &items[items.len().saturating_sub(most)..]
}

fn without(query: &[u32], item: u32) -> Vec<u32> {
    query.iter().copied().filter(|other| *other != item).collect()
}

fn has_leader(scores: &[f64]) -> bool {
    let best = scores.iter().copied().fold(0.0, f64::max);
    // Scores that are equal but for rounding error all lead.
    let close = 1e-11..libm::log(LEAST_LEAD);
    best > 0.0 && !scores.iter().any(|score| *score > 0.0 && close.contains(&(best - score)))
}

impl PredictionTree {
    pub fn new(training: &TrainingSet) -> PredictionTree {
        let mut distinct: BTreeMap<&[u32], u32> = BTreeMap::new();
        for (_, items) in &training.sequences {
            *distinct.entry(last(items, LONGEST_SEQUENCE)).or_default() += 1;
        }
        let no_bits = vec![0; distinct.len().div_ceil(64)];
        let digits = distinct.values().max().map_or(0, |most| most.ilog2() as usize + 1);
        let mut tree = PredictionTree {
            sequences: Vec::new(),
            index: vec![no_bits.clone(); training.items],
            digits: vec![no_bits; digits],
            supports: vec![0; training.items],
            remembered: HashMap::default(),
            remembered_size: 0,
        };
        for (at, (items, count)) in distinct.into_iter().enumerate() {
            let mut backwards = [NO_ITEM; LONGEST_SEQUENCE];
            for (place, item) in backwards.iter_mut().zip(items.iter().rev()) {
                *place = *item;
                tree.index[*item as usize][at / 64] |= 1 << (at % 64);
                tree.supports[*item as usize] += u64::from(count);
            }
            set_bits(count.into()).for_each(|digit| tree.digits[digit][at / 64] |= 1 << (at % 64));
            tree.sequences.push((backwards, count.into()));
        }
        tree
    }

    /// The sequences that have all items of `part`, in any order, and none of `rest`. And how many
    /// have all of `part`, whatever else they have.
    fn matches(&self, part: &[u32], rest: &[u32]) -> (Vec<usize>, f64) {
        let Some((first, others)) = part.split_first() else { return (Vec::new(), 0.0) };
        let mut bits = self.index[*first as usize].clone();
        for item in others {
            bits.iter_mut().zip(&self.index[*item as usize]).for_each(|(bits, has)| *bits &= has);
        }
        let mut found = Vec::new();
        let mut count = 0;
        for (word, bits) in bits.into_iter().enumerate().filter(|(_, bits)| *bits != 0) {
            for (digit, ones) in self.digits.iter().enumerate() {
                count += u64::from((bits & ones[word]).count_ones()) << digit;
            }
            let left =
                rest.iter().fold(bits, |bits, item| bits & !self.index[*item as usize][word]);
            found.extend(set_bits(left).map(|bit| 64 * word + bit));
        }
        (found, count as f64)
    }

    /// What a match has after all of the query's items, from its end backwards.
    fn after(&self, sequence: usize, query: &[u32]) -> &[u32] {
        let (items, _) = &self.sequences[sequence];
        &items[..items.iter().take_while(|item| !query.contains(item)).count()]
    }

    /// Of the sequences that have exactly this part of a query. Each adds 1 / matches to an item's
    /// score in CPT, and in CPT+ multiplies it by 1 + 1 / matches + 0.0001 / distance.
    fn consequents(&mut self, part: &[u32], query: &[u32]) -> Rc<[Consequent]> {
        let mut sorted = query.to_vec();
        sorted.sort_unstable();
        let key = <QueryParts>::from(sorted.into_iter().partition(|item| part.contains(item)));
        if let Some(known) = self.remembered.get(&key) {
            return known.clone();
        }
        let (matches, count) = self.matches(&key[0], &key[1]);
        let mut found = Vec::new();
        if !matches.is_empty() {
            let factors: [f64; LONGEST_SEQUENCE] =
                std::array::from_fn(|gap| libm::log1p(1.0 / count + 0.0001 / (gap + 1) as f64));
            let mut sums = vec![[0.0; 2]; self.index.len()];
            for at in matches {
                let copies = self.sequences[at].1;
                for (item, factor) in self.after(at, part).iter().rev().zip(factors) {
                    sums[*item as usize][0] += copies;
                    sums[*item as usize][1] += copies * factor;
                }
            }
            let scored = sums.into_iter().zip(0..).filter(|([copies, _], _)| *copies > 0.0);
            found.extend(scored.map(|([copies, ln_factor], item)| Consequent {
                item,
                share: copies / count,
                ln_factor,
            }));
        }
        if self.remembered_size > MOST_REMEMBERED {
            self.remembered.clear();
            self.remembered_size = 0;
        }
        self.remembered_size += found.len() + 2 * LONGEST_QUERY;
        self.remembered.entry(key).or_insert(found.into()).clone()
    }

    /// The query of a history, and for each item whether it can still come.
    fn query_of(&self, history: &[u32]) -> (Vec<u32>, Vec<bool>) {
        let known = history.iter().copied().filter(|item| self.supports[*item as usize] > 0);
        let mut is_new = vec![true; self.index.len()];
        history.iter().for_each(|item| is_new[*item as usize] = false);
        (last(&Vec::from_iter(known), LONGEST_QUERY).to_vec(), is_new)
    }

    /// Drops ever more of the query's items until some sequence goes on from the rest. Gives the
    /// scores, and whether it abstains.
    pub fn cpt(&mut self, history: &[u32]) -> (Vec<f64>, bool) {
        let (query, is_new) = self.query_of(history);
        let mut scores = vec![0.0; is_new.len()];
        let whole = self.consequents(&query, &query);
        for found in whole.iter().filter(|found| is_new[found.item as usize]) {
            scores[found.item as usize] = found.share;
        }
        let is_empty = |scores: &[f64]| scores.iter().all(|score| *score == 0.0);
        for level in 2..query.len() {
            if !is_empty(&scores) {
                break;
            }
            let mut waiting = vec![query.clone()];
            let mut visited = BTreeSet::new();
            let mut used = BTreeSet::new();
            while let Some(part) = waiting.pop() {
                if part.len() + level > query.len() && visited.insert(part.clone()) {
                    // The longer parts have been tried, and had nothing to add.
                    if part.len() + level == query.len() + 1 {
                        let weight = part.len() as f64 / query.len() as f64;
                        self.add_unused(&part, weight, &is_new, &mut used, &mut scores);
                    }
                    waiting.extend(part.iter().rev().map(|item| without(&part, *item)));
                }
            }
        }
        let abstains = is_empty(&scores);
        (scores, abstains)
    }

    /// CPT's update. A match is used up only if it has something to add.
    fn add_unused(
        &self,
        part: &[u32],
        weight: f64,
        is_new: &[bool],
        used: &mut BTreeSet<usize>,
        scores: &mut [f64],
    ) {
        let (matches, count) = self.matches(part, &[]);
        for at in matches {
            let items = self.after(at, part).iter().filter(|item| is_new[**item as usize]);
            if items.clone().next().is_some() && used.insert(at) {
                items.for_each(|item| {
                    scores[*item as usize] += self.sequences[at].1 * weight / count
                });
            }
        }
    }

    /// Drops one item at a time as noise, until enough queries have agreed on some prediction.
    /// Scores are logarithms.
    ///
    /// A match is used once, and longer parts come first. So it counts for exactly the part that it has.
    pub fn cpt_plus(&mut self, history: &[u32]) -> (Vec<f64>, bool) {
        let (query, is_new) = self.query_of(history);
        let mut scores = vec![0.0; is_new.len()];
        let needed = 1 + 2 * query.len();
        let mut count = usize::from(self.multiply(&query, &query, &is_new, &mut scores));
        let mut waiting = VecDeque::from([query.clone()]);
        let mut visited = BTreeSet::new();
        while let Some(part) = waiting.pop_front().filter(|_| count < needed) {
            let mut noise = part.clone();
            noise.sort_by_key(|item| Reverse(self.supports[*item as usize]));
            for rest in noise.into_iter().map(|item| without(&part, item)) {
                if visited.insert(rest.clone()) {
                    count += usize::from(self.multiply(&rest, &query, &is_new, &mut scores));
                    waiting.extend((rest.len() > 1).then_some(rest));
                }
            }
        }
        let abstains = !has_leader(&scores);
        (scores, abstains)
    }

    /// CPT+'s update. Whether it scored anything, and left a leader.
    fn multiply(
        &mut self,
        part: &[u32],
        query: &[u32],
        is_new: &[bool],
        scores: &mut [f64],
    ) -> bool {
        let mut has_scored = false;
        for found in self.consequents(part, query).iter().filter(|it| is_new[it.item as usize]) {
            scores[found.item as usize] += found.ln_factor;
            has_scored = true;
        }
        has_scored && has_leader(scores)
    }
}

#[cfg(test)]
mod tests {
    use libm::log;

    use super::*;

    const A: u32 = 0;
    const B: u32 = 1;
    const C: u32 = 2;
    const D: u32 = 3;
    const E: u32 = 4;
    const UNSEEN: u32 = 5;

    fn tree() -> PredictionTree {
        PredictionTree::new(&TrainingSet::of(
            &[&[A, B, C], &[A, B], &[A, B, D, C], &[B, C], &[E, A, B, D], &[A, B, C]],
            6,
        ))
    }

    #[track_caller]
    fn check(found: (Vec<f64>, bool), expected: [f64; 6], abstains: bool) {
        let is_near = found.0.iter().zip(expected).all(|(one, other)| (one - other).abs() < 1e-12);
        assert!(is_near && found.1 == abstains, "{found:?}");
    }

    /// All cases here are worked by hand. Five sequences have A and B; three go on to C, and two to D.
    #[test]
    fn cpt_scores_what_follows_the_query_in_any_order_and_without_unseen_items() {
        for query in [&[A, B][..], &[B, A], &[A, UNSEEN, B]] {
            check(tree().cpt(query), [0.0, 0.0, 3.0 / 5.0, 2.0 / 5.0, 0.0, 0.0], false);
        }
        check(tree().cpt(&[E]), [1.0, 1.0, 0.0, 1.0, 0.0, 0.0], false);
    }

    /// No sequence has all of E, A and C. Of the pairs, A C has three matches that end there, E C has
    /// none, and E A has one, which goes on to B and D with a weight of 2/3.
    #[test]
    fn cpt_drops_items_until_something_follows_or_else_abstains() {
        check(tree().cpt(&[E, A, C]), [0.0, 2.0 / 3.0, 0.0, 2.0 / 3.0, 0.0, 0.0], false);
        check(tree().cpt(&[C]), [0.0; 6], true);
        check(tree().cpt(&[UNSEEN]), [0.0; 6], true);
    }

    /// A B has five matches. Dropping B, the commoner, leaves A with no new match; dropping A leaves
    /// B with six, of which B C is new.
    #[test]
    fn cpt_plus_multiplies_by_distance_and_goes_on_to_queries_without_noise() {
        let [near, far] = [0.0001, 0.00005].map(|bonus| log(1.2 + bonus));
        let of_c = 2.0 * near + far + log(1.0 + 1.0 / 6.0 + 0.0001);
        check(tree().cpt_plus(&[A, B]), [0.0, 0.0, of_c, 2.0 * near, 0.0, 0.0], false);
    }

    /// The one match of E goes on to A, B and D, whose scores differ by less than 0.2%.
    #[test]
    fn cpt_plus_abstains_without_a_clear_leader() {
        let expected = [log(2.0001), log(2.00005), 0.0, log(2.0 + 0.0001 / 3.0), 0.0, 0.0];
        check(tree().cpt_plus(&[E]), expected, true);
    }
}
