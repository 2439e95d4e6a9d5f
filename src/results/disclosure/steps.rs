//! Chooses the step to which a number is rounded.

/// The first digits of the steps that read as round numbers.
pub(super) const ROUND: &[u8] = &[1, 2, 5];
/// For figures that would lose too much between those.
pub(super) const ANY: &[u8] = &[1, 2, 3, 4, 5, 6, 8];

/// From the first that is at least `least`, upwards.
pub(super) fn from(least: f64, digits: &'static [u8]) -> impl Iterator<Item = f64> {
    let least = least.clamp(1e-300, 1e250);
    let first = libm::log10(least).floor() as i32;
    let step = |digit: &u8, power: i32| format!("{digit}e{power}").parse().unwrap_or(f64::NAN);
    (first..first + 40)
        .flat_map(move |power| digits.iter().map(move |digit| step(digit, power)))
        .filter(move |step| *step >= least * (1.0 - 1e-12))
}

/// A half goes away from zero.
pub(super) fn round(value: f64, step: f64) -> f64 {
    twelve_digits((value / step * (1.0 + 1e-14)).round() * step)
}

/// To a multiple of the first round step from `least` up.
pub(in crate::results) fn round_down(value: f64, least: f64) -> f64 {
    let step = from(least, ROUND).next().unwrap_or(least);
    (value / step).floor() * step
}

/// Whether all that lies between two numbers rounds to the same.
pub(super) fn joins(step: f64, [low, high]: [f64; 2]) -> bool {
    round(low, step) == round(high, step)
}

/// Digits past the twelfth are rounding error, and would only make diffs noisy.
pub(super) fn twelve_digits(value: f64) -> f64 {
    format!("{value:.11e}").parse().unwrap_or(f64::NAN) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_round_numbers() {
        assert_eq!(Vec::from_iter(from(0.03, ROUND).take(4)), [0.05, 0.1, 0.2, 0.5]);
        assert_eq!(from(5.0, ROUND).next(), Some(5.0));
        assert_eq!([round(1.344, 0.05), round(10145.0, 10.0)], [1.35, 10150.0]);
        assert!(joins(10.0, [15.0, 24.0]) && !joins(10.0, [14.0, 15.0]));
    }
}
