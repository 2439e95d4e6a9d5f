//! All that is published of a pair: its strength, and its order in time.

use rayon::prelude::*;

use super::pairs::{PairTest, TermPair, TestedPair};
use crate::base::count::Count;
use crate::base::members::{MemberCounter, Members};
use crate::stats::tails::ln_sign_test;

pub struct Association {
    pub terms: [usize; 2],
    pub both: Members,
    /// Those with the one term first, with the other first, and with no order.
    pub by_order: [Members; 3],
    /// Each with a rough standard error.
    pub expected: (f64, f64),
    pub ratio: (f64, f64),
    pub z: (f64, f64),
    pub ln_p: f64,
    pub is_significant: bool,
    pub order_ln_p: f64,
    /// Which of the two tends to come first, if the pair and its order are significant.
    pub leader: Option<usize>,
}

impl Association {
    /// The terms, with the leader first.
    pub fn in_order(&self) -> [usize; 2] {
        let first = self.leader.unwrap_or(0);
        [self.terms[first], self.terms[1 - first]]
    }
}

/// A sign test of which term came first, with Bonferroni's correction over the significant pairs.
pub struct OrderTest<'a> {
    pub pairs: &'a PairTest<'a>,
    ln_alpha: f64,
}

impl<'a> OrderTest<'a> {
    pub fn new(pairs: &'a PairTest<'a>, significant: usize) -> Self {
        OrderTest { pairs, ln_alpha: libm::log(0.05 / significant as f64) }
    }

    pub fn leader(&self, pair: &TermPair) -> Option<usize> {
        let leader = usize::from(pair.firsts[1] > pair.firsts[0]);
        (ln_sign_test(pair.firsts) < self.ln_alpha).then_some(leader)
    }

    pub fn describe(&self, tested: Vec<TestedPair>) -> Vec<Association> {
        tested.into_par_iter().map(|tested| self.association(tested)).collect()
    }

    fn association(&self, TestedPair { pair, ln_p, variance }: TestedPair) -> Association {
        let observed = f64::from(pair.observed);
        let ratio = observed / pair.expected;
        // The expected count is a product of two margins, whose relative variances add.
        let [one, other] =
            pair.members().map(|term| self.pairs.terms.occurrences[term].len() as f64);
        let by_order = self.by_order(&pair);
        let is_significant = self.pairs.is_significant(&pair);
        Association {
            terms: pair.members(),
            both: by_order[0].with(&by_order[1]).with(&by_order[2]),
            by_order,
            expected: (pair.expected, pair.expected * (1.0 / one + 1.0 / other).sqrt()),
            ratio: (ratio, ratio / observed.sqrt()),
            z: ((observed - pair.expected) / variance.sqrt(), ratio.max(1.0).sqrt()),
            ln_p,
            is_significant,
            order_ln_p: ln_sign_test(pair.firsts),
            leader: self.leader(&pair).filter(|_| is_significant),
        }
    }

    fn by_order(&self, pair: &TermPair) -> [Members; 3] {
        let PairTest { input, terms, gap, .. } = self.pairs;
        let [before, after] = pair.firsts;
        if !input.policy.is_masking() {
            return [before, after, pair.observed - before - after]
                .map(|people| Count::of_people(people.into()).into());
        }
        let [one, other] = pair.members().map(|term| &terms.occurrences[term]);
        let mut other = other.iter().peekable();
        let mut counters: [MemberCounter; 3] = Default::default();
        // Both lists of rows are sorted, so one pass merges them.
        for (row, place) in one {
            while other.next_if(|(other_row, _)| other_row < row).is_some() {}
            if let Some((_, other_place)) = other.next_if(|(other_row, _)| other_row == row) {
                let days = [place, other_place]
                    .map(|place| terms.of_rows[*row as usize][*place as usize].1);
                let order = match days {
                    [Some(first), Some(second)] if first.plus(*gap) < second => 0,
                    [Some(first), Some(second)] if second.plus(*gap) < first => 1,
                    _ => 2,
                };
                counters[order].add(input.frame.person[*row as usize]);
            }
        }
        counters.map(MemberCounter::finish)
    }
}
