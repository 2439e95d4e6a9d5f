//! DuMouchel's gamma-Poisson shrinker: the prior that all pairs share, and each pair's posterior.

use libm::{exp, expm1, lgamma, log, log1p};
use nalgebra::SVector;
use rayon::prelude::*;

use super::squash::Squashed;
use crate::stats::optimise::Climb;
use crate::stats::tails::{digamma, gamma_mixture_quantile, ln_factorial};

/// The logarithms of the shapes and rates, and the log odds of the first component.
type Point = SVector<f64, 5>;

/// Five parameters need more pairs than this.
pub const LEAST_PAIRS: usize = 20;
/// Each coordinate is held softly within this, and counts as at the boundary one short of it.
const EDGE: f64 = 9.0;
const COUNTS_A_TASK: usize = 64;
const STARTS: [[f64; 5]; 10] = [
    [0.2, 0.1, 2.0, 4.0, 1.0 / 3.0],
    [0.1, 0.1, 10.0, 10.0, 0.2],
    [0.3, 0.5, 6.0, 6.0, 0.5],
    [0.5, 0.3, 12.0, 12.0, 0.8],
    [3.0, 0.4, 2.0, 2.0, 0.06],
    [1.0, 0.1, 1.0, 1.0, 0.1],
    [1.0, 1.0, 50.0, 50.0, 0.3],
    [5.0, 1.0, 5.0, 5.0, 0.02],
    [0.05, 0.01, 1.0, 1.0, 0.5],
    [20.0, 10.0, 100.0, 100.0, 0.2],
];

/// α₁, β₁, α₂, β₂ and P: a mixture of two gamma distributions, with shapes α and rates β.
#[derive(Debug, Clone, Copy)]
pub struct Prior(pub [f64; 5]);

pub struct Fitted {
    pub prior: Prior,
    pub ln_likelihood: f64,
    /// The log-likelihood of another optimum that lies within 2 of this one.
    pub rival: Option<f64>,
    pub is_at_boundary: bool,
}

impl Prior {
    fn at(point: &Point) -> Prior {
        Prior(std::array::from_fn(|at| {
            if at < 4 { exp(point[at]) } else { 1.0 / (1.0 + exp(-point[at])) }
        }))
    }

    fn point(self) -> Point {
        Point::from_fn(|at, _| {
            log(if at < 4 { self.0[at] } else { self.0[at] / (1.0 - self.0[at]) })
        })
    }

    /// Each component's shape, rate and share.
    fn components(self) -> [(f64, f64, f64); 2] {
        let [shape_1, rate_1, shape_2, rate_2, share] = self.0;
        [(shape_1, rate_1, share), (shape_2, rate_2, 1.0 - share)]
    }

    /// Of counts that are known not to be 0, with its slope at the prior's point.
    fn ln_likelihood(self, pairs: &Squashed) -> (f64, Point) {
        let of_counts = pairs.0.par_iter().with_min_len(COUNTS_A_TASK);
        let parts: Vec<_> = of_counts.map(|(count, pairs)| self.of_count(count, pairs)).collect();
        parts.into_iter().fold((0.0, Point::zeros()), |sums, own| (sums.0 + own.0, sums.1 + own.1))
    }

    fn of_count(self, count: &u64, pairs: &[(f64, f64)]) -> (f64, Point) {
        let (mut total, mut slope, components) = (0.0, Point::zeros(), self.components());
        let n = *count as f64;
        let shared = components.map(|(shape, _, share)| {
            (
                log(share) + lgamma(shape + n) - lgamma(shape) - ln_factorial(*count),
                digamma(shape + n) - digamma(shape),
            )
        });
        for (expected, weight) in pairs {
            let [one, other] = [0, 1].map(|at| {
                let ((shape, rate, _), (constant, digammas)) = (components[at], shared[at]);
                let (spread, seen) = (log1p(expected / rate), expected / (rate + expected));
                let not_zero = -expm1(-shape * spread);
                let ln = constant - shape * spread + n * log(seen) - log(not_zero);
                (
                    ln,
                    shape * (digammas - spread / not_zero),
                    shape * seen / not_zero - n * (1.0 - seen),
                )
            });
            let first = 1.0 / (1.0 + exp(other.0 - one.0));
            total += weight * (one.0.max(other.0) + log1p(exp(-(one.0 - other.0).abs())));
            let own = [
                first * one.1,
                first * one.2,
                (1.0 - first) * other.1,
                (1.0 - first) * other.2,
                first - self.0[4],
            ];
            slope += Point::from(own) * *weight;
        }
        (total, slope)
    }

    pub fn assess(self, pairs: &Squashed) -> Fitted {
        let ln_likelihood = self.ln_likelihood(pairs).0;
        Fitted { prior: self, ln_likelihood, rival: None, is_at_boundary: false }
    }

    /// The best of several starts. They run on coarse bins, and the best few then on fine ones.
    pub fn fit(pairs: &Squashed) -> Option<Fitted> {
        let best = |starts: Vec<Climb<5>>, pairs: &Squashed, margin: f64| {
            let height = |point: &Point| {
                let (value, slope) = Prior::at(point).ln_likelihood(pairs);
                let excess = point.map(|own| own - own.clamp(-EDGE, EDGE));
                (value - excess.norm_squared(), slope - excess * 2.0)
            };
            let mut found: Vec<(f64, Climb<5>)> =
                starts.into_par_iter().filter_map(|start| start.maximise(height)).collect();
            found.sort_by(|one, other| other.0.total_cmp(&one.0));
            found.dedup_by(|next, kept| kept.0 - next.0 < 0.02);
            let least = found.first().map_or(0.0, |best| best.0 - margin);
            let near = found.into_iter().take_while(|(value, _)| *value >= least);
            Vec::from_iter(near.take(3).map(|(_, climb)| climb))
        };
        let starts = STARTS.map(|start| Climb::from(Prior(start).point())).into();
        let rough = best(starts, &pairs.coarse(), 5.0 + 1e-4 * pairs.pairs() as f64);
        let fine = best(rough, pairs, 2.0);
        let point = &fine.first()?.point;
        Some(Fitted {
            rival: fine.get(1).map(|other| Prior::at(&other.point).ln_likelihood(pairs).0),
            is_at_boundary: point.amax() > EDGE - 1.0,
            ..Prior::at(point).assess(pairs)
        })
    }

    /// Each component's shape, rate and share, given a pair's counts.
    fn posterior(self, count: u64, expected: f64) -> [(f64, f64, f64); 2] {
        let n = count as f64;
        let [one, other] = self.components().map(|(shape, rate, share)| {
            let ln = log(share) + lgamma(shape + n) - lgamma(shape) + shape * log(rate)
                - (shape + n) * log(rate + expected);
            (shape + n, rate + expected, ln)
        });
        let first = 1.0 / (1.0 + exp(other.2 - one.2));
        [(one.0, one.1, first), (other.0, other.1, 1.0 - first)]
    }

    /// Of the posterior. By Markov's inequality no quantile up to 5% is above this over 0.95.
    pub fn mean(self, count: u64, expected: f64) -> f64 {
        self.posterior(count, expected)
            .iter()
            .map(|(shape, rate, share)| share * shape / rate)
            .sum()
    }

    pub fn ebgm(self, count: u64, expected: f64) -> f64 {
        exp(self
            .posterior(count, expected)
            .iter()
            .map(|(shape, rate, share)| share * (digamma(*shape) - log(*rate)))
            .sum())
    }

    pub fn quantile(self, count: u64, expected: f64, probability: f64) -> f64 {
        gamma_mixture_quantile(&self.posterior(count, expected), probability)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn matches_the_r_package_open_ebgm() {
        let prior = Prior(STARTS[0]);
        assert_close(prior.ebgm(12, 4.2), 2.510585, 1e-6);
        assert_close(prior.quantile(12, 4.2, 0.05), 1.362812, 1e-6);
    }

    #[test]
    fn the_slope_is_that_of_the_likelihood() {
        let groups =
            Squashed::new(5, |at| [(1, 0.1), (1, 2.0), (3, 0.4), (12, 4.2), (40, 45.0)][at]);
        let (point, at) =
            (Prior(STARTS[4]).point(), |point: Point| Prior::at(&point).ln_likelihood(&groups));
        for axis in 0..5 {
            let step = Point::from_fn(|own, _| if own == axis { 1e-6 } else { 0.0 });
            assert_close(at(point).1[axis], (at(point + step).0 - at(point - step).0) / 2e-6, 1e-5);
        }
    }
}
