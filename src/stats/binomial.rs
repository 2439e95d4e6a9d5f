//! Exact limits and tests for the odds of a binomial outcome.

use libm::{exp, log};

use super::tails::ln_f_tail;

/// ln P(at least so many successes), where a success has these odds.
fn ln_upper_tail([successes, failures]: [u64; 2], odds: f64) -> f64 {
    if successes == 0 {
        return 0.0;
    }
    let [shape, other_shape] = [successes as f64, failures as f64 + 1.0];
    ln_f_tail(shape / (other_shape * odds), 2.0 * other_shape, 2.0 * shape)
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
    let mut ln_odds = [-32.0_f64, 32.0];
    while ln_odds[1] - ln_odds[0] > 1e-11 {
        let middle = ln_odds[0].midpoint(ln_odds[1]);
        ln_odds[usize::from(ln_upper_tail(counts, exp(middle)) > log(0.025))] = middle;
    }
    exp(ln_odds[0].midpoint(ln_odds[1]))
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
