//! Patterns that say no more than a shorter one within them. A true signal has many such
//! extensions, and by chance one of them would often outrank it.

use rayon::prelude::*;

use super::found::{Pattern, is_part_of};
use crate::stats::fisher;

const LEVEL: f64 = 0.05;
/// Every two patterns are compared, so only the first so many take part.
pub(super) const MOST_COMPARED: usize = 1000;

fn length(pattern: &Pattern) -> usize {
    pattern.iter().map(Vec::len).sum()
}

/// Each pattern comes with its cases and others. For each, the first shorter one, of two items or
/// more, whose other holders are cases about as often: by Fisher's test, with Bonferroni's allowance
/// for all that extend it.
pub(super) fn explainers(patterns: &[(&Pattern, [u64; 2])]) -> Vec<Option<usize>> {
    let explained_by = |(part, [cases, others]): &(&Pattern, [u64; 2])| {
        let extends = |at: &usize| {
            (2..length(patterns[*at].0)).contains(&length(part))
                && is_part_of(part, patterns[*at].0)
        };
        let mut longer: Vec<usize> = (0..patterns.len()).filter(extends).collect();
        let least = libm::log(LEVEL / longer.len() as f64);
        // With a maximum gap, a longer sequence can have holders whom a shorter one lacks.
        longer.retain(|at| {
            let [a, b] = patterns[*at].1;
            a <= *cases && b <= *others && fisher::two_by_two(a, b, cases - a, others - b) >= least
        });
        longer
    };
    let mut explainers = vec![None; patterns.len()];
    for (part, longer) in
        patterns.par_iter().map(explained_by).collect::<Vec<_>>().into_iter().enumerate().rev()
    {
        longer.into_iter().for_each(|at| explainers[at] = Some(part));
    }
    explainers
}

/// Keys to sort by, so that no pattern stands before the one that explains it.
pub(super) fn places(explainers: &[Option<usize>]) -> Vec<(usize, usize)> {
    let place = |at: usize| {
        let chain = std::iter::successors(Some(at), |own| explainers[*own]);
        chain.zip(0..).max().unwrap_or_default()
    };
    (0..explainers.len()).map(place).collect()
}
