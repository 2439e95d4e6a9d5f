//! DuMouchel's gamma-Poisson shrinker: the prior that all pairs share, and each pair's posterior.

use libm::{exp, expm1, lgamma, log, log1p};
use nalgebra::SVector;
use rayon::prelude::*;

use super::squash::Squashed;
use crate::stats::optimise::Bfgs;
use crate::stats::tails::{digamma, gamma_mixture_quantile, ln_factorial};

/// The logarithms of the shapes and rates, and the log odds of the first component.
type Coordinates = SVector<f64, 5>;

/// Five parameters need more pairs than this.
pub const LEAST_PAIRS: usize = 20;
/// Each coordinate is held softly within this, and counts as at the boundary one short of it.
const BOUND: f64 = 9.0;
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

pub struct FittedPrior {
    pub prior: Prior,
    pub ln_likelihood: f64,
    /// The log-likelihood of another optimum that lies within 2 of this one.
    pub second_optimum: Option<f64>,
    pub is_at_boundary: bool,
}

impl Prior {
    fn at(point: &Coordinates) -> Prior {
        Prior(std::array::from_fn(|at| {
            if at < 4 { exp(point[at]) } else { 1.0 / (1.0 + exp(-point[at])) }
        }))
    }

    fn point(self) -> Coordinates {
        Coordinates::from_fn(|at, _| {
            log(if at < 4 { self.0[at] } else { self.0[at] / (1.0 - self.0[at]) })
        })
    }

    /// Each component's shape, rate and share.
    pub fn components(self) -> [(f64, f64, f64); 2] {
        let [shape_1, rate_1, shape_2, rate_2, share] = self.0;
        [(shape_1, rate_1, share), (shape_2, rate_2, 1.0 - share)]
    }

    /// Of counts that are known not to be 0, with its gradient in the prior's coordinates.
    fn ln_likelihood(self, pairs: &Squashed) -> (f64, Coordinates) {
        let of_counts = pairs.0.par_iter().with_min_len(COUNTS_A_TASK);
        let parts: Vec<_> = of_counts.map(|(count, pairs)| self.of_count(count, pairs)).collect();
        parts
            .into_iter()
            .fold((0.0, Coordinates::zeros()), |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }

    /// Under each component a count n with the expectation E is negative binomial, with the
    /// probability Γ(α + n) / (Γ(α) n!) × (1 + E / β)^−α × (E / (β + E))^n, here over that of n > 0.
    fn of_count(self, count: &u64, pairs: &[(f64, f64)]) -> (f64, Coordinates) {
        let components = self.components();
        let mut total = 0.0;
        let mut gradient = Coordinates::zeros();
        let n = *count as f64;
        let shared = components.map(|(shape, _, share)| {
            let constant = log(share) + lgamma(shape + n) - lgamma(shape) - ln_factorial(*count);
            (constant, digamma(shape + n) - digamma(shape))
        });
        for (expected, weight) in pairs {
            // Each component's log-probability, and its derivatives in ln α and ln β.
            let [one, other] = [0, 1].map(|at| {
                let (shape, rate, _) = components[at];
                let (constant, digammas) = shared[at];
                let ln_ratio = log1p(expected / rate);
                let p = expected / (rate + expected);
                let not_zero = -expm1(-shape * ln_ratio);
                let ln = constant - shape * ln_ratio + n * log(p) - log(not_zero);
                (ln, shape * (digammas - ln_ratio / not_zero), shape * p / not_zero - n * (1.0 - p))
            });
            // The posterior probabilities of the components.
            let first = 1.0 / (1.0 + exp(other.0 - one.0));
            let second = 1.0 - first;
            total += weight * (one.0.max(other.0) + log1p(exp(-(one.0 - other.0).abs())));
            let terms = [
                first * one.1,
                first * one.2,
                second * other.1,
                second * other.2,
                first - self.0[4],
            ];
            gradient += Coordinates::from(terms) * *weight;
        }
        (total, gradient)
    }

    pub fn assess(self, pairs: &Squashed) -> FittedPrior {
        let ln_likelihood = self.ln_likelihood(pairs).0;
        FittedPrior { prior: self, ln_likelihood, second_optimum: None, is_at_boundary: false }
    }

    /// The best of several starts. They run on coarse bins, and the best few then on fine ones.
    pub fn fit(pairs: &Squashed) -> Option<FittedPrior> {
        let starts = STARTS.map(|start| Bfgs::from(Prior(start).point())).into();
        let rough = best_optima(starts, &pairs.coarse(), 5.0 + 1e-4 * pairs.pairs() as f64);
        let fine = best_optima(rough, pairs, 2.0);
        let point = &fine.first()?.point;
        Some(FittedPrior {
            second_optimum: fine.get(1).map(|other| Prior::at(&other.point).ln_likelihood(pairs).0),
            is_at_boundary: point.amax() > BOUND - 1.0,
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

/// The three highest distinct optima from some starts, as far as they lie within `margin` of the best.
fn best_optima(starts: Vec<Bfgs<5>>, pairs: &Squashed, margin: f64) -> Vec<Bfgs<5>> {
    let found = starts.into_par_iter().filter_map(|start| {
        start.maximise(|point| {
            let (value, gradient) = Prior::at(point).ln_likelihood(pairs);
            // A quadratic penalty holds each coordinate near its bounds.
            let excess = point.map(|x| x - x.clamp(-BOUND, BOUND));
            (value - excess.norm_squared(), gradient - excess * 2.0)
        })
    });
    let mut found: Vec<_> = found.collect();
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    found.dedup_by(|next, kept| kept.0 - next.0 < 0.02);
    let least = found.first().map_or(0.0, |best| best.0 - margin);
    let near = found.into_iter().take_while(|(value, _)| *value >= least);
    near.take(3).map(|(_, optimum)| optimum).collect()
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
    fn the_gradient_is_that_of_the_likelihood() {
        let groups =
            Squashed::new(5, |at| [(1, 0.1), (1, 2.0), (3, 0.4), (12, 4.2), (40, 45.0)][at]);
        let point = Prior(STARTS[4]).point();
        let at = |point: Coordinates| Prior::at(&point).ln_likelihood(&groups);
        for axis in 0..5 {
            let step = Coordinates::from_fn(|row, _| if row == axis { 1e-6 } else { 0.0 });
            assert_close(at(point).1[axis], (at(point + step).0 - at(point - step).0) / 2e-6, 1e-5);
        }
    }
}
