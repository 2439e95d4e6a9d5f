//! Finds the sets of not many people that a count, or the difference of two, gives exactly.
//!
//! If a model leaves out 9 people and 5 of the cases, then it leaves out 4 others. A regression on all
//! counts can miss that, since any 4 of so narrow a set fit nearly as well.

use super::equations::Equation;
use crate::base::members::{Histogram, Members};
use crate::results::Policy;

/// A narrow set has up to so many times `min_cell` people.
const MOST_CELLS: u64 = 4;
const MOST_COUNTS: usize = 600;
const MOST_SETS: usize = 1500;

pub(super) struct NarrowSet {
    pub terms: Equation,
    pub people: Members,
}

impl NarrowSet {
    pub fn histogram(&self) -> &Histogram {
        self.people.histogram().unwrap_or_default()
    }

    pub fn shares_count_with(&self, other: &NarrowSet) -> bool {
        self.terms.iter().any(|(count, _)| other.terms.iter().any(|(same, _)| same == count))
    }

    /// This set less the other, as a sum of counts.
    pub fn less(&self, other: &NarrowSet) -> Equation {
        let negated = other.terms.iter().map(|(count, weight)| (*count, -weight));
        self.terms.iter().copied().chain(negated).collect()
    }
}

/// `large` has a count for each set of people that is not small, the most important first.
pub(super) fn find(counts: &[&Members], large: &[usize], policy: Policy) -> Vec<NarrowSet> {
    let sizes = policy.min_cell..=MOST_CELLS * policy.min_cell;
    let mut sets = Vec::new();
    for (place, count) in large.iter().copied().enumerate().take(MOST_COUNTS) {
        if sizes.contains(&counts[count].people) {
            sets.push(NarrowSet { terms: vec![(count, 1.0)], people: counts[count].clone() });
        }
        let pairs = large[..place].iter().flat_map(|other| [[count, *other], [*other, count]]);
        for [outer, inner] in pairs {
            if sizes.contains(&counts[outer].people.saturating_sub(counts[inner].people))
                && counts[outer].contains(counts[inner])
            {
                let terms = vec![(outer, 1.0), (inner, -1.0)];
                sets.push(NarrowSet { terms, people: counts[outer].without(counts[inner]) });
            }
        }
        if sets.len() >= MOST_SETS {
            break;
        }
    }
    sets
}
