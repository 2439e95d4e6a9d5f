//! Lets a few weighted pairs stand for millions, in the likelihood of a prior.
//!
//! Pairs with one count and about the same expected count become two. Those have the same mean,
//! variance and skewness, so the error falls with the fourth power of a bin's width.

use foldhash::HashMap;
use rayon::prelude::*;

/// Fixed, so that threads cannot change the order of additions.
const PARTS: usize = 8;

/// Pairs of one observed count, as expected counts with how many pairs each stands for.
pub struct Squashed(pub Vec<(u64, Vec<(f64, f64)>)>);

/// For a count and the lower edge of a bin, the sums of powers 0 to 3 of the relative excess.
type Bins = HashMap<(u64, u64), [f64; 4]>;

impl Squashed {
    /// Of those pairs, each an observed and an expected count, that were seen. Bins are 2 to 3% wide.
    pub fn new(pairs: usize, pair: impl Fn(usize) -> (u64, f64) + Sync) -> Squashed {
        let parts = (0..PARTS).into_par_iter().map(|part| {
            let seen = (part * pairs / PARTS..(part + 1) * pairs / PARTS).map(&pair);
            binned(seen.filter(|(count, _)| *count > 0).map(|(n, expected)| (n, expected, 1.0)), 5)
        });
        Squashed::of(parts.collect())
    }

    /// Good enough to tell where the optima are: counts keep three binary digits, and bins double.
    pub fn coarse(&self) -> Squashed {
        let pairs = self.0.iter().flat_map(|(count, pairs)| {
            let dropped = count.ilog2().saturating_sub(2);
            let near = (count + (1 << dropped) / 2) >> dropped << dropped;
            let factor = near as f64 / *count as f64;
            pairs.iter().map(move |(expected, weight)| (near, expected * factor, *weight))
        });
        Squashed::of(vec![binned(pairs, 0)])
    }

    pub fn pairs(&self) -> usize {
        let weights = self.0.iter().flat_map(|(_, pairs)| pairs).map(|(_, weight)| weight);
        weights.sum::<f64>().round() as usize
    }

    fn of(parts: Vec<Bins>) -> Squashed {
        let mut bins = Vec::from_iter(parts.into_iter().flatten());
        bins.par_sort_by_key(|(key, _)| *key);
        bins.dedup_by(|(key, sums), (same, totals)| {
            (key == same).then(|| (0..4).for_each(|at| totals[at] += sums[at])).is_some()
        });
        let groups = bins.chunk_by(|one, other| one.0.0 == other.0.0).map(|same| {
            let pairs = same.iter().flat_map(|((_, edge), sums)| {
                two_points(*sums)
                    .map(|(excess, weight)| (f64::from_bits(*edge) * (1.0 + excess), weight))
            });
            (same[0].0.0, pairs.filter(|(_, weight)| *weight > 0.0).collect())
        });
        Squashed(groups.collect())
    }
}

/// The expected counts of a bin share so many binary digits after the first.
fn binned(pairs: impl Iterator<Item = (u64, f64, f64)>, digits: u32) -> Bins {
    let mut bins = Bins::default();
    for (count, expected, weight) in pairs {
        let edge = expected.to_bits() >> (52 - digits) << (52 - digits);
        let sums = bins.entry((count, edge)).or_default();
        let excess = expected / f64::from_bits(edge) - 1.0;
        let powers = [1.0, excess, excess * excess, excess * excess * excess];
        (0..4).for_each(|at| sums[at] += weight * powers[at]);
    }
    bins
}

/// The two weighted points with these moments: the nodes of Gaussian quadrature.
fn two_points([weight, first, second, third]: [f64; 4]) -> [(f64, f64); 2] {
    let mean = first / weight;
    let variance = second / weight - mean * mean;
    if variance < 1e-10 {
        return [(mean, weight), (mean, 0.0)];
    }
    let shift = (third / weight - mean * (3.0 * variance + mean * mean)) / variance / 2.0;
    let radius = (shift * shift + variance).sqrt();
    let of_lower = (1.0 + shift / radius) / 2.0;
    [(mean + shift - radius, weight * of_lower), (mean + shift + radius, weight * (1.0 - of_lower))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{mix, unit_interval};
    use crate::stats::assert_close;

    fn pair(at: usize) -> (u64, f64) {
        (at as u64 % 4, libm::exp(6.0 * unit_interval(mix(at as u64)) - 4.0))
    }

    fn term(count: u64, expected: f64) -> f64 {
        count as f64 * libm::log1p(2.0 / expected)
    }

    #[test]
    fn a_smooth_sum_over_the_squashed_pairs_is_that_over_all() {
        let squashed = Squashed::new(100_000, pair);
        let terms = squashed.0.iter().flat_map(|(count, pairs)| {
            pairs.iter().map(|(expected, weight)| weight * term(*count, *expected))
        });
        assert!(terms.clone().count() < 2000 && squashed.pairs() == 75_000);
        let whole = (0..100_000).map(pair).map(|(count, expected)| term(count, expected)).sum();
        assert_close(terms.sum(), whole, 1e-9);
    }
}
