//! Compact prediction trees: CPT (Gueniche et al. 2013) and CPT+ (Gueniche et al. 2015).
//!
//! Equal sequences share one entry, with their number. CPT+'s compression of the tree changes no
//! prediction, and is left out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::examples::TrainingSet;
use crate::stats::bits::set_bits;

/// How many of the last items are kept of a training sequence, and of a query.
const LONGEST_SEQUENCE: usize = 10;
const LONGEST_QUERY: usize = 5;
/// CPT+ predicts only if the best score is this many times the next.
const LEAST_LEAD: f64 = 1.002;

pub struct PredictionTree {
    /// Each node's item and parent. The root comes first.
    nodes: Vec<(u32, usize)>,
    /// Each distinct sequence's last node, and how many there are of it.
    sequences: Vec<(usize, f64)>,
    /// For each item, a bit for each sequence that has it.
    index: Vec<Vec<u64>>,
    supports: Vec<u64>,
}

/// The scores for one history so far, and the sequences that they came from.
struct CountTable<'a> {
    tree: &'a PredictionTree,
    history: &'a [u32],
    scores: Vec<f64>,
    is_used: Vec<bool>,
}

fn last(items: &[u32], most: usize) -> &[u32] {
    &items[items.len().saturating_sub(most)..]
}

fn without(query: &[u32], item: u32) -> Vec<u32> {
    query.iter().copied().filter(|other| *other != item).collect()
}

impl PredictionTree {
    pub fn new(training: &TrainingSet) -> PredictionTree {
        let mut distinct: BTreeMap<&[u32], u32> = BTreeMap::new();
        for (_, items) in &training.sequences {
            *distinct.entry(last(items, LONGEST_SEQUENCE)).or_default() += 1;
        }
        let mut tree = PredictionTree {
            nodes: vec![(u32::MAX, 0)],
            sequences: Vec::new(),
            index: vec![vec![0; distinct.len().div_ceil(64)]; training.items],
            supports: vec![0; training.items],
        };
        let mut children = BTreeMap::new();
        for (at, (items, count)) in distinct.into_iter().enumerate() {
            let mut node = 0;
            for item in items {
                node = *children.entry((node, *item)).or_insert_with(|| {
                    tree.nodes.push((*item, node));
                    tree.nodes.len() - 1
                });
                tree.index[*item as usize][at / 64] |= 1 << (at % 64);
                tree.supports[*item as usize] += u64::from(count);
            }
            tree.sequences.push((node, count.into()));
        }
        tree
    }

    /// The sequences that have all of the query's items, in any order, and how many they stand for.
    fn matches(&self, query: &[u32]) -> (Vec<usize>, f64) {
        let mut found = Vec::new();
        for word in 0..self.sequences.len().div_ceil(64) {
            let rows = query.iter().map(|item| self.index[*item as usize][word]);
            let bits = rows.reduce(|one, other| one & other).unwrap_or(0);
            found.extend(set_bits(bits).map(|bit| 64 * word + bit));
        }
        let count = found.iter().map(|at| self.sequences[*at].1).sum();
        (found, count)
    }

    /// What a match has after all of the query's items, from its end backwards.
    fn consequent(&self, sequence: usize, query: &[u32]) -> impl Iterator<Item = u32> + Clone {
        let (last, _) = self.sequences[sequence];
        let path = std::iter::successors(Some(last), |node| Some(self.nodes[*node].1));
        path.map(|node| self.nodes[node].0).take_while(move |item| !query.contains(item))
    }

    fn start<'a>(&'a self, history: &'a [u32]) -> (Vec<u32>, CountTable<'a>) {
        let known = history.iter().copied().filter(|item| self.supports[*item as usize] > 0);
        let query = last(&Vec::from_iter(known), LONGEST_QUERY).to_vec();
        let scores = vec![0.0; self.index.len()];
        let is_used = vec![false; self.sequences.len()];
        (query, CountTable { tree: self, history, scores, is_used })
    }

    /// Drops ever more of the query's items until some sequence goes on from the rest. Gives the
    /// scores, and whether it abstains.
    pub fn cpt(&self, history: &[u32]) -> (Vec<f64>, bool) {
        let (query, mut table) = self.start(history);
        for level in 1..query.len().max(2) {
            let mut waiting = vec![query.clone()];
            let mut visited = BTreeSet::new();
            while let Some(part) = waiting.pop() {
                if part.len() + level > query.len() && visited.insert(part.clone()) {
                    table.add(&part, part.len() as f64 / query.len() as f64);
                    waiting.extend(part.iter().rev().map(|item| without(&part, *item)));
                }
            }
            if table.is_used.contains(&true) {
                return (table.scores, false);
            }
        }
        (table.scores, true)
    }

    /// Drops one item at a time as noise, until enough queries have agreed on some prediction.
    /// Scores are logarithms.
    pub fn cpt_plus(&self, history: &[u32]) -> (Vec<f64>, bool) {
        let (query, mut table) = self.start(history);
        table.multiply(&query);
        let needed = 1 + 2 * query.len();
        let mut count = usize::from(table.has_leader());
        let mut waiting = VecDeque::from([query]);
        let mut visited = BTreeSet::new();
        while let Some(part) = waiting.pop_front().filter(|_| count < needed) {
            let mut noise = if visited.insert(part.clone()) { part.clone() } else { Vec::new() };
            noise.sort_by_key(|item| Reverse(self.supports[*item as usize]));
            for rest in noise.into_iter().map(|item| without(&part, item)) {
                count += usize::from(table.multiply(&rest) && table.has_leader());
                waiting.extend((rest.len() > 1).then_some(rest));
            }
        }
        let abstains = !table.has_leader();
        (table.scores, abstains)
    }
}

impl CountTable<'_> {
    /// CPT's update. A match is used up only if it has something to add.
    fn add(&mut self, query: &[u32], weight: f64) {
        let (mut matches, count) = self.tree.matches(query);
        matches.retain(|at| !self.is_used[*at]);
        for at in matches {
            let items = self.tree.consequent(at, query);
            for item in items.filter(|item| !self.history.contains(item)) {
                self.scores[item as usize] += self.tree.sequences[at].1 * weight / count;
                self.is_used[at] = true;
            }
        }
    }

    /// CPT+'s update: a match multiplies an item's score by 1 + 1 / matches + 0.0001 / distance.
    /// Whether it scored anything.
    fn multiply(&mut self, query: &[u32]) -> bool {
        let (matches, count) = self.tree.matches(query);
        let mut has_scored = false;
        let factors: [f64; LONGEST_SEQUENCE] =
            std::array::from_fn(|gap| libm::log1p(1.0 / count + 0.0001 / (gap + 1) as f64));
        for at in matches {
            if !std::mem::replace(&mut self.is_used[at], true) {
                let items = self.tree.consequent(at, query);
                for (factor, item) in factors[..items.clone().count()].iter().rev().zip(items) {
                    if !self.history.contains(&item) {
                        self.scores[item as usize] += self.tree.sequences[at].1 * factor;
                        has_scored = true;
                    }
                }
            }
        }
        has_scored
    }

    fn has_leader(&self) -> bool {
        let best = self.scores.iter().copied().fold(0.0, f64::max);
        // Scores that are equal but for rounding error all lead.
        let close = 1e-11..libm::log(LEAST_LEAD);
        best > 0.0
            && !self.scores.iter().any(|score| *score > 0.0 && close.contains(&(best - score)))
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
