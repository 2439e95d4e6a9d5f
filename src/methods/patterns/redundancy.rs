//! Patterns that say no more than a shorter one within them. A true signal has many such
//! extensions, and by chance one of them would often outrank it.

use rayon::prelude::*;

use super::tree::{Pattern, is_part_of, length};
use crate::stats::fisher;

const LEVEL: f64 = 0.05;
/// Every two patterns are compared, so only the first so many take part.
pub(super) const MOST_COMPARED: usize = 1000;

/// Each pattern comes with its cases and others. For each, the first shorter one, of two items or
/// more, whose other entries are cases about as often: by Fisher's test, with Bonferroni's allowance
/// for all that extend it.
pub(super) fn explainers(patterns: &[(&Pattern, [u64; 2])]) -> Vec<Option<usize>> {
    let explained: Vec<_> = patterns.par_iter().map(|part| explained_by(part, patterns)).collect();
    let mut explainers = vec![None; patterns.len()];
    for (part, longer) in explained.into_iter().enumerate().rev() {
        longer.into_iter().for_each(|at| explainers[at] = Some(part));
    }
    explainers
}

fn explained_by(
    &(part, [cases, others]): &(&Pattern, [u64; 2]),
    patterns: &[(&Pattern, [u64; 2])],
) -> Vec<usize> {
    let mut longer = Vec::from_iter((0..patterns.len()).filter(|at| {
        (2..length(patterns[*at].0)).contains(&length(part)) && is_part_of(part, patterns[*at].0)
    }));
    let ln_threshold = libm::log(LEVEL / longer.len() as f64);
    // With a maximum gap, a longer sequence can occur in entries that a shorter one does not.
    longer.retain(|at| {
        let [a, b] = patterns[*at].1;
        a <= cases && b <= others && fisher::two_by_two(a, b, cases - a, others - b) >= ln_threshold
    });
    longer
}

/// Keys to sort by, so that no pattern stands before the one that explains it.
pub(super) fn places(explainers: &[Option<usize>]) -> Vec<(usize, usize)> {
    let places = (0..explainers.len()).map(|at| {
        let chain = std::iter::successors(Some(at), |longer| explainers[*longer]);
        chain.zip(0..).max().unwrap_or_default()
    });
    places.collect()
}
