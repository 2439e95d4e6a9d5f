//! Tail probabilities and quantiles. This is the only file that calls `statrs`, which has no
//! tails in log space, so those are written here.

use std::f64::consts::SQRT_2;

use libm::{erfc, exp, lgamma, log, log1p};
use statrs::function::gamma::checked_gamma_lr;

pub fn ln_factorial(n: u64) -> f64 {
    lgamma(n as f64 + 1.0)
}

/// ln P(|Z| ≥ |z|).
pub fn ln_normal_two_sided(z: f64) -> f64 {
    if z.abs() < 30.0 { log(erfc(z.abs() / SQRT_2)) } else { ln_chi_squared_tail(z * z, 1) }
}

/// ln p of the exact two-sided test that two counts are equally likely.
pub fn ln_sign_test(counts: [u32; 2]) -> f64 {
    let fewer = u64::from(counts[0].min(counts[1]));
    let all = u64::from(counts[0]) + u64::from(counts[1]);
    let ratios = (1..=fewer).rev().scan(1.0, |term, count| {
        *term *= count as f64 / (all - count + 1) as f64;
        (*term > 1e-17).then_some(*term)
    });
    let ln_ways = ln_factorial(all) - ln_factorial(fewer) - ln_factorial(all - fewer);
    (ln_ways + log1p(ratios.sum()) + (1.0 - all as f64) * std::f64::consts::LN_2).min(0.0)
}

/// ln P(χ² ≥ statistic).
pub fn ln_chi_squared_tail(statistic: f64, degrees: usize) -> f64 {
    let shape = degrees as f64 / 2.0;
    let x = statistic / 2.0;
    if x.is_nan() || x <= 0.0 {
        return 0.0;
    } else if x.is_infinite() {
        return f64::NEG_INFINITY;
    }
    let ln_factor = shape * log(x) - x - lgamma(shape);
    if x < shape + 1.0 {
        // The series of the lower incomplete gamma function.
        let mut term = 1.0 / shape;
        let mut sum = term;
        let mut k = shape;
        while term > sum * 1e-17 {
            k += 1.0;
            term *= x / k;
            sum += term;
        }
        return log1p(-exp(ln_factor) * sum);
    }
    // Legendre's continued fraction of the upper one, by Lentz's method.
    let mut b = x + 1.0 - shape;
    let mut c = f64::INFINITY;
    let mut d = 1.0 / b;
    let mut fraction = d;
    for step in (1..100_000).map(f64::from) {
        let a = -step * (step - shape);
        b += 2.0;
        (c, d) = (b + a / c, 1.0 / (b + a * d));
        fraction *= c * d;
        if (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    ln_factor + log(fraction)
}

/// ln P(F ≥ statistic).
pub fn ln_f_tail(statistic: f64, degrees: f64, residual_degrees: f64) -> f64 {
    let odds = degrees * statistic / residual_degrees;
    if odds.is_nan() || odds <= 0.0 {
        return 0.0;
    }
    let a = residual_degrees / 2.0;
    let b = degrees / 2.0;
    if odds > (b + 1.0) / (a + 1.0) {
        ln_incomplete_beta(a, b, odds)
    } else {
        log1p(-exp(ln_incomplete_beta(b, a, 1.0 / odds)))
    }
}

/// The 97.5th percentile of Student's t, to about twelve digits.
pub fn t_quantile_975(degrees: f64) -> f64 {
    let mut low = 1.9;
    let mut high = 2.0;
    while high < 1e100 && ln_f_tail(high * high, 1.0, degrees) > log(0.05) {
        (low, high) = (high, 2.0 * high);
    }
    while high - low > 1e-12 * high {
        let middle = (low + high) / 2.0;
        let is_below = ln_f_tail(middle * middle, 1.0, degrees) > log(0.05);
        (low, high) = if is_below { (middle, high) } else { (low, middle) };
    }
    (low + high) / 2.0
}

/// The regularised function at x = 1 / (1 + odds), by Lentz's method for its continued fraction,
/// which converges quickly for x < (a + 1) / (a + b + 2).
fn ln_incomplete_beta(a: f64, b: f64, odds: f64) -> f64 {
    let x = 1.0 / (1.0 + odds);
    let mut c = 1.0;
    let mut d = 1.0 / (1.0 - (a + b) * x / (a + 1.0));
    let mut fraction = d;
    for m in (1..100_000).map(f64::from) {
        let even = m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m));
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        for term in [even, odd] {
            (c, d) = (1.0 + term / c, 1.0 / (1.0 + term * d));
            fraction *= c * d;
        }
        if (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    let ln_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    log(fraction / a) - a * log1p(odds) - b * log1p(1.0 / odds) - ln_beta
}

/// ln of twice the smaller tail of a Poisson count.
pub fn ln_poisson_two_sided(count: u64, mean: f64) -> f64 {
    let n = count as f64;
    let ln_tail = if n <= mean {
        ln_chi_squared_tail(2.0 * mean, 2 * (count as usize + 1))
    } else {
        let terms = (1..).scan(1.0, |term, step| {
            *term *= mean / (n + f64::from(step));
            Some(*term).filter(|term| *term > 1e-17)
        });
        n * log(mean) - mean - ln_factorial(count) + log1p(terms.sum())
    };
    (ln_tail + std::f64::consts::LN_2).min(0.0)
}

/// By its asymptotic series, after stepping up to where that is exact to 13 digits.
pub fn digamma(mut x: f64) -> f64 {
    let mut stepped = 0.0;
    while x < 12.0 {
        (stepped, x) = (stepped + 1.0 / x, x + 1.0);
    }
    let series = [1.0 / 132.0, 1.0 / 240.0, 1.0 / 252.0, 1.0 / 120.0, 1.0 / 12.0];
    log(x) - 0.5 / x - series.iter().fold(0.0, |rest, term| (term - rest) / (x * x)) - stepped
}

/// A quantile of the gamma distribution with rate 1, to about nine digits.
///
/// `statrs` uses the platform's `exp` and `log`. The bisection stops well short of the last bits,
/// in which those differ, so that its steps are the same everywhere.
pub fn gamma_quantile(shape: f64, probability: f64) -> f64 {
    gamma_mixture_quantile(&[(shape, 1.0, 1.0)], probability)
}

/// The same for a mixture, each of whose parts has a shape, a rate and a share.
pub fn gamma_mixture_quantile(parts: &[(f64, f64, f64)], probability: f64) -> f64 {
    let beyond = parts.iter().map(|(shape, rate, _)| (shape + 10.0 * shape.sqrt() + 20.0) / rate);
    let mut low = 0.0;
    let mut high = beyond.fold(0.0, f64::max);
    while high - low > 1e-9 * high {
        // With a tiny shape, the halving would go on among the last numbers above 0, and never end.
        if high < 1e-30 {
            return 0.0;
        }
        let middle = (low + high) / 2.0;
        let below =
            parts.iter().map(|(shape, rate, share)| share * gamma_below(*shape, rate * middle));
        (low, high) = if below.sum::<f64>() < probability { (middle, high) } else { (low, middle) };
    }
    (low + high) / 2.0
}

/// The series takes steps in proportion to the root of the shape, and a fitted prior can have any
/// shape. Above a million, Wilson and Hilferty's cube root is right to eight decimals.
fn gamma_below(shape: f64, value: f64) -> f64 {
    if shape <= 1e6 {
        return checked_gamma_lr(shape, value).unwrap_or(1.0);
    }
    let variance = 1.0 / (9.0 * shape);
    let z = (libm::cbrt(value / shape) - 1.0 + variance) / variance.sqrt();
    erfc(-z / SQRT_2) / 2.0
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    /// For a tiny shape a, P(X < x) is about xᵃ, so this quantile is about 1e-320.
    #[test]
    fn a_quantile_that_underflows_is_zero() {
        assert_eq!(gamma_quantile(1e-4, exp(-320e-4 * log(10.0))), 0.0);
    }

    #[test]
    fn the_sign_test_matches_a_sum_by_hand() {
        assert!((exp(ln_sign_test([8, 2])) - 2.0 * (1.0 + 10.0 + 45.0) / 1024.0).abs() < 1e-12);
        assert_eq!([[0, 0], [7, 7]].map(ln_sign_test), [0.0; 2]);
    }

    #[test]
    fn normal_tails_match_r_far_past_underflow() {
        // R 4.5.3: pnorm(-z, log.p = TRUE)
        let cases = [
            (1.0, -1.84102164500926),
            (5.0, -15.0649983939887),
            (40.0, -804.608442013754),
            (1e3, -500007.826694812),
        ];
        for (z, one_sided) in cases {
            assert_close(ln_normal_two_sided(z), one_sided + log(2.0), 1e-12);
        }
    }

    #[test]
    fn chi_squared_tails_match_r() {
        // R 4.5.3: pchisq(x, df, lower = FALSE, log.p = TRUE)
        let cases = [
            (0.5, 1, -0.735011129837084),
            (3.0, 4, -0.583709268125845),
            (30.0, 7, -9.26205770276665),
            (5000.0, 3, -2495.9669948169),
            (142840.0, 1, -71426.1605385542),
            (1000.0, 1000, -0.705112775960238),
        ];
        for (statistic, degrees, expected) in cases {
            assert_close(ln_chi_squared_tail(statistic, degrees), expected, 1e-11);
        }
    }

    #[test]
    fn f_tails_match_closed_forms() {
        // With 2 and d degrees the tail is (1 + 2F / d)^(−d / 2), and with 1 and 1 it is Cauchy's.
        for (statistic, degrees) in [(0.01, 7.0), (1.3, 40.5), (9.0, 300.0), (5000.0, 1e5)] {
            let expected = -degrees / 2.0 * log1p(2.0 * statistic / degrees);
            assert_close(ln_f_tail(statistic, 2.0, degrees), expected, 1e-9);
        }
        assert_close(exp(ln_f_tail(3.0, 1.0, 1.0)), 1.0 / 3.0, 1e-12);
    }

    #[test]
    fn digamma_and_poisson_tails_match_closed_forms() {
        // Euler's constant, and sums of a Poisson distribution's first terms.
        assert_close(digamma(1.0), -0.577_215_664_901_532_9, 1e-12);
        assert_close(exp(ln_poisson_two_sided(3, 0.5)), 2.0 * (1.0 - exp(-0.5) * 1.625), 1e-12);
        assert_close(exp(ln_poisson_two_sided(1, 6.0)), 14.0 * exp(-6.0), 1e-12);
    }

    #[test]
    fn gamma_quantiles_of_huge_shapes_are_nearly_normal() {
        for shape in [1e6, 1.1e6, 1e18_f64] {
            let expected = shape - 1.644_853_627 * shape.sqrt() + 0.568_5;
            assert!((gamma_quantile(shape, 0.05) / expected - 1.0).abs() < 1e-8);
        }
    }

    #[test]
    fn gamma_quantiles_match_r() {
        // R 4.5.3: qgamma(p, shape)
        let cases = [
            (0.5, 0.025, 4.91034558587628e-4),
            (3.5, 0.025, 0.844934590338677),
            (1e6 + 0.5, 0.025, 998041.482850303),
            (12.5, 0.975, 20.3232345601376),
        ];
        for (shape, probability, expected) in cases {
            assert_close(gamma_quantile(shape, probability), expected, 1e-8);
        }
    }
}
