//! The upper tail of a sum of independent trials with unequal probabilities, as a logarithm.

use std::f64::consts::{LN_2, TAU};

use libm::{exp, expm1, log, log1p};

use super::lanes::{ln_1p_of_share, sum_of, sums_of_pairs};
use super::tails::ln_normal_two_sided;

/// Near the mean the saddlepoint formula is singular, and counts up to this are worked out exactly.
const MOST_EXACT: u64 = 32;

/// Groups of trials, each with its size and a probability strictly between 0 and 1.
pub struct Trials<'a> {
    pub sizes: &'a [f64],
    pub probabilities: &'a [f64],
}

fn ln_upper_normal(z: f64) -> f64 {
    let ln_tail = ln_normal_two_sided(z) - LN_2;
    if z >= 0.0 { ln_tail } else { log1p(-exp(ln_tail)) }
}

impl Trials<'_> {
    fn groups(&self) -> impl Iterator<Item = (f64, f64)> {
        self.sizes.iter().copied().zip(self.probabilities.iter().copied())
    }

    fn sum(&self, of_probability: impl Fn(f64) -> f64) -> f64 {
        self.groups().map(|(size, p)| size * of_probability(p)).sum()
    }

    /// The mean and the variance once every trial's odds are multiplied by e to the `tilt`.
    pub fn moments(&self, tilt: f64) -> (f64, f64) {
        let factor = exp(tilt);
        let sums = sums_of_pairs(
            self.sizes,
            self.probabilities,
            #[inline(always)]
            |size, p| {
                let scale = 1.0 / (1.0 - p + p * factor);
                let tilted = size * p * factor * scale;
                [tilted, tilted * (1.0 - p) * scale]
            },
        );
        sums.into()
    }

    /// K(t) = Σ ln(1 + p (eᵗ − 1)).
    fn cumulant_generating(&self, tilt: f64) -> f64 {
        let growth = expm1(tilt);
        let [sum, outside] = sums_of_pairs(
            self.sizes,
            self.probabilities,
            #[inline(always)]
            |size, p| {
                let x = p * growth;
                [size * ln_1p_of_share(x), f64::from(!(-0.5..=1.0).contains(&x))]
            },
        );
        if outside == 0.0 { sum } else { self.sum(|p| log1p(p * growth)) }
    }

    /// ln P(X ≥ observed), by Lugannani and Rice's saddlepoint with Daniels's lattice correction.
    pub fn ln_tail(&self, observed: u64) -> f64 {
        let count = observed as f64;
        let (mean, variance) = self.moments(0.0);
        match observed {
            0 => return 0.0,
            1 => return log(-expm1(self.sum(|p| log1p(-p)))),
            _ if count >= sum_of(self.sizes, |size| size) => return self.sum(log),
            _ if (count - mean).abs() >= 0.1 * variance.sqrt() => {}
            2..=MOST_EXACT => return log1p(-self.probability_below(observed as usize)),
            _ => return ln_upper_normal((count - 0.5 - mean) / variance.sqrt()),
        }
        let (tilt, curvature) = self.saddlepoint(count, mean);
        let rate = (tilt * count - self.cumulant_generating(tilt)).max(0.0);
        // P ≈ 1 − Φ(w) + φ(w) (1/u − 1/w), with w = ±√(2 (t x − K(t))) and u = (1 − e⁻ᵗ) √K″(t),
        // where t is the tilt and K the cumulant generating function.
        let w = (2.0 * rate).sqrt().copysign(tilt);
        let u = -expm1(-tilt) * curvature.sqrt();
        let ln_density = -rate - 0.5 * log(TAU);
        let ln_p = match w > 0.0 {
            true => ln_density + log(exp(ln_upper_normal(w) - ln_density) - 1.0 / w + 1.0 / u),
            false => log(exp(ln_upper_normal(w)) + exp(ln_density) * (1.0 / u - 1.0 / w)),
        };
        ln_p.min(0.0)
    }

    /// The tilt at which the mean is `count`, with the variance there. Newton's method, in a bracket.
    fn saddlepoint(&self, count: f64, mean: f64) -> (f64, f64) {
        let mut bracket = [-200.0, 200.0];
        let mut tilt = log(count / mean);
        let mut curvature = 0.0;
        for _ in 0..200 {
            let tilted;
            (tilted, curvature) = self.moments(tilt);
            let step = log(count / tilted) * tilted / curvature;
            if step.abs() < 1e-11 {
                break;
            }
            bracket[if step > 0.0 { 0 } else { 1 }] = tilt;
            let [low, high] = bracket;
            let next = tilt + step;
            tilt = if low < next && next < high { next } else { f64::midpoint(low, high) };
        }
        (tilt, curvature)
    }

    /// P(X < count), by convolving the groups' binomials.
    fn probability_below(&self, count: usize) -> f64 {
        let mut probabilities = vec![0.0; count];
        probabilities[0] = 1.0;
        for (size, p) in self.groups() {
            let mut ln_term = size * log1p(-p);
            let binomial = Vec::from_iter((0..count.min(size as usize + 1)).map(|successes| {
                let ways = (size - successes as f64).max(0.0) / (successes + 1) as f64;
                let next = ln_term + log(ways * p / (1.0 - p));
                exp(std::mem::replace(&mut ln_term, next))
            }));
            for total in (0..count).rev() {
                let terms = binomial.iter().zip(probabilities[..=total].iter().rev());
                probabilities[total] = terms.map(|(one, other)| one * other).sum();
            }
        }
        probabilities.iter().sum::<f64>().min(1.0)
    }
}

/// Bounds on [`Trials::ln_tail`] from the mean and the greatest probability alone. A Poisson count has the
/// heaviest tail that the mean allows, and a binomial at the greatest probability the lightest.
pub fn ln_tail_bounds(observed: u64, mean: f64, greatest: f64) -> [f64; 2] {
    let count = observed as f64;
    let trials = mean / greatest;
    if count <= mean {
        return [-2.0, 0.0];
    }
    let excess = count * log(count / mean);
    let lightest = match trials - count {
        left if left > 1.0 => -excess - left * log1p((mean - count) / (trials - mean)),
        _ => f64::NEG_INFINITY,
    };
    [lightest - 0.5 * log(TAU * count) - 1.0, (count - mean - excess + 0.1).min(0.0)]
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_10;

    use super::*;
    use crate::stats::dice::{mix, unit_interval};

    /// The values are of the same formula in SciPy. The exact tails are −6.7818, −12.5700, −145.8802
    /// and −39453.4703, where a normal tail gives −196, −44, −227 and −103738.
    #[test]
    fn tails_match_reference_values_down_to_ten_to_the_minus_39453() {
        for (scale, observed, expected) in
            [(2e-5, 3, -6.774005), (0.002, 15, -12.569370), (0.2, 400, -145.880178)]
        {
            let probabilities = &Vec::from_iter((1..=1000).map(|at| scale * f64::from(at) / 1e3));
            let found = Trials { sizes: &[1.0; 1000], probabilities }.ln_tail(observed) / LN_10;
            assert!((found - expected).abs() < 1e-6, "{found}");
        }
        let probabilities = &Vec::from_iter((1..=100).map(|at| f64::from(at) / 1e4));
        let found = Trials { sizes: &[16_000.0; 100], probabilities }.ln_tail(70_000) / LN_10;
        assert!((found + 39453.470317).abs() < 1e-6, "{found}");
    }

    #[test]
    fn random_tails_are_near_the_exact_ones_and_within_their_bounds() {
        for seed in 0..60 {
            let uniform = |at: u64| unit_interval(mix(mix(seed) ^ at));
            let probabilities =
                &Vec::from_iter((1..9).map(|at| uniform(at) * uniform(0) * uniform(0)));
            let trials = Trials { sizes: &[8.0; 8], probabilities };
            let mut exact = vec![1.0];
            for p in probabilities.repeat(8) {
                exact.push(0.0);
                for count in (1..exact.len()).rev() {
                    exact[count] = exact[count] * (1.0 - p) + exact[count - 1] * p;
                }
                exact[0] *= 1.0 - p;
            }
            let (mean, _) = trials.moments(0.0);
            let greatest = probabilities.iter().copied().fold(0.0, f64::max);
            for observed in (0..=64).filter(|count| exact[*count] > 1e-250) {
                let found = trials.ln_tail(observed as u64);
                let truth = log(exact[observed..].iter().sum());
                let case = format!("seed {seed}, {observed}: {found}");
                assert!((found - truth).abs() < 0.09, "{case} for {truth}");
                let [low, high] = ln_tail_bounds(observed as u64, mean, greatest);
                assert!(low <= found && found <= high, "{case} outside {low} to {high}");
            }
        }
    }
}
