//! Exact limits and tests for the odds of a binomial outcome.

use libm::{exp, log, log1p};

use super::tails::ln_factorial;

/// P(at least so many successes) over P(just so many), where a success has these odds. The odds must
/// be no greater than those observed, so that the terms fall.
fn tail_over_point([successes, failures]: [u64; 2], odds: f64) -> f64 {
    let mut term = 1.0;
    let mut sum = 1.0;
    for further in 0..failures {
        term *= odds * (failures - further) as f64 / (successes + further + 1) as f64;
        sum += term;
        if term < 1e-17 {
            break;
        }
    }
    sum
}

/// ln P(just so many successes).
fn ln_point([successes, failures]: [u64; 2], odds: f64) -> f64 {
    let all = successes + failures;
    let ln_ways = ln_factorial(all) - ln_factorial(successes) - ln_factorial(failures);
    ln_ways + successes as f64 * log(odds) - all as f64 * log1p(odds)
}

fn ln_upper_tail(counts: [u64; 2], odds: f64) -> f64 {
    ln_point(counts, odds) + log(tail_over_point(counts, odds))
}

/// Twice the smaller tail, so that p is under 0.05 just where the 95% limits leave out these odds.
pub fn ln_two_sided([successes, failures]: [u64; 2], odds: f64) -> f64 {
    let smaller = match successes as f64 > odds * failures as f64 {
        true => ln_upper_tail([successes, failures], odds),
        false => ln_upper_tail([failures, successes], 1.0 / odds),
    };
    (smaller + std::f64::consts::LN_2).min(0.0)
}

/// Clopper and Pearson's lower 95% limit, as odds.
pub fn lower_odds(counts: [u64; 2]) -> f64 {
    if counts[0] == 0 {
        return 0.0;
    }
    // The tail's logarithm is concave in that of the odds, so Newton's method cannot diverge.
    let mut odds = bound_on_lower_odds(counts);
    for _ in 0..100 {
        let slope = counts[0] as f64 / ((1.0 + odds) * tail_over_point(counts, odds));
        let step = (log(0.025) - ln_upper_tail(counts, odds)) / slope;
        odds *= exp(step);
        if step.abs() < 1e-9 {
            break;
        }
    }
    odds
}

/// It is infinite without failures.
pub fn upper_odds([successes, failures]: [u64; 2]) -> f64 {
    1.0 / lower_odds([failures, successes])
}

/// No less than [`lower_odds`], and much quicker: Wilson's limit at a z well under 1.96.
pub fn bound_on_lower_odds(counts: [u64; 2]) -> f64 {
    const Z: f64 = 1.7;
    let [successes, failures] = counts.map(|count| count as f64);
    if counts[0] == 0 {
        return 0.0;
    }
    let margin = Z * (successes * failures / (successes + failures) + Z * Z / 4.0).sqrt();
    (successes + Z * Z / 2.0 - margin) / (failures + Z * Z / 2.0 + margin)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn limits_and_tests_are_those_of_r() {
        // R 4.5.3: qbeta(0.025, s, f + 1) as odds, and ln of twice the smaller tail of pbinom at odds of 0.8.
        for (counts, lower, ln_p) in [
            ([1, 0], 2.56410256410e-02, -1.17783035656e-01),
            ([7, 0], 1.44130851884e+00, -4.98336433295e+00),
            ([0, 9], 0.00000000000e+00, -4.59693280356e+00),
            ([1, 5000], 5.06256190176e-06, -2.93053346446e+03),
            ([12, 30], 1.86509106834e-01, -2.95391057430e+00),
            ([900, 3], 1.02326179724e+02, -7.12282659665e+02),
            ([40000, 50500], 7.81736422941e-01, -1.98072049841e+00),
        ] {
            assert_close(lower_odds(counts), lower, 1e-9);
            assert_close(ln_two_sided(counts, 0.8), ln_p, 1e-8);
        }
    }
}
