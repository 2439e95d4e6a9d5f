//! Weibull's distribution, fitted to uncensored times by maximum likelihood.

use libm::{exp, log};

use super::Z_95;
use super::line_search::boundary;

/// The logarithm of the shape is sought no further from 0.
const FURTHEST_LN_SHAPE: f64 = 12.0;

/// The share with a time up to t is 1 − exp(−(t / scale)^shape). Each parameter comes with its 95%
/// limits, which are Wald's for its logarithm.
pub struct WeibullFit {
    pub scale: [f64; 3],
    pub shape: [f64; 3],
}

/// The times are positive and sorted. `None` unless two of them differ.
pub fn fit(sorted: &[f64]) -> Option<WeibullFit> {
    let longest = *sorted.last().filter(|longest| sorted[0] < **longest && longest.is_finite())?;
    // Each distinct time's logarithm, less that of the longest so that no power overflows, with its count.
    let times = Vec::from_iter(
        sorted.chunk_by(f64::eq).map(|same| (log(same[0] / longest), same.len() as f64)),
    );
    let total = sorted.len() as f64;
    let mean_ln_time = mean_of(&times, total, |ln_time| ln_time);
    let mean_power = |shape: f64| mean_of(&times, total, |ln_time| exp(shape * ln_time));
    // The profile's score is 1 / k + mean(ln t) − mean(t^k ln t) / mean(t^k), and falls as k rises.
    let shape = exp(boundary(-FURTHEST_LN_SHAPE, FURTHEST_LN_SHAPE, |ln_shape| {
        let shape = exp(ln_shape);
        let weighted = mean_of(&times, total, |ln_time| exp(shape * ln_time) * ln_time);
        1.0 / shape + mean_ln_time > weighted / mean_power(shape)
    }));
    let ln_scale = log(mean_power(shape)) / shape;

    // The observed information of k ln(scale) and −ln k is n [1, c; c, d], with z = k ln(t / scale).
    let standardised = |ln_time: f64| shape * (ln_time - ln_scale);
    let cross =
        mean_of(&times, total, |ln_time| standardised(ln_time) * exp(standardised(ln_time)));
    let of_shape = 1.0
        + mean_of(&times, total, |ln_time| {
            let z = standardised(ln_time);
            z * z * exp(z)
        });
    let determinant = total * (of_shape - cross * cross);
    Some(WeibullFit {
        scale: with_limits(longest * exp(ln_scale), (of_shape / determinant).sqrt() / shape),
        shape: with_limits(shape, (1.0 / determinant).sqrt()),
    })
}

fn mean_of(times: &[(f64, f64)], total: f64, function: impl Fn(f64) -> f64) -> f64 {
    times.iter().map(|(ln_time, count)| count * function(*ln_time)).sum::<f64>() / total
}

fn with_limits(estimate: f64, se_of_log: f64) -> [f64; 3] {
    [estimate, estimate * exp(-Z_95 * se_of_log), estimate * exp(Z_95 * se_of_log)]
}
