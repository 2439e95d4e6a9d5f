//! Chooses the step to which a number is rounded.

/// The first digits of the steps that read as round numbers.
pub(super) const ROUND: &[u8] = &[1, 2, 5];
/// For figures that would lose too much between those.
pub(super) const ANY: &[u8] = &[1, 2, 3, 4, 5, 6, 8];

/// From the first that is at least `least`, upwards.
pub(super) fn from(least: f64, digits: &'static [u8]) -> impl Iterator<Item = f64> {
    let least = least.clamp(1e-300, 1e250);
    let first = libm::log10(least).floor() as i32;
    (first..first + 40)
        .flat_map(move |power| digits.iter().map(move |digit| decimal(*digit, power)))
        .filter(move |step| *step >= least * (1.0 - 1e-12))
}

/// Parsing gives the number nearest to 0.3, where multiplying by a power of ten would not.
fn decimal(digit: u8, power: i32) -> f64 {
    format!("{digit}e{power}").parse().unwrap_or(f64::NAN)
}

/// A half goes away from zero.
pub(super) fn round(value: f64, step: f64) -> f64 {
    twelve_digits((value / step * (1.0 + 1e-14)).round() * step)
}

/// A step of one or two digits that joins a range, if possible to a number within it.
pub(super) fn centred_on(
    range: [f64; 2],
    least_unit: f64,
    is_allowed: impl Fn(f64) -> bool + Copy,
) -> Option<f64> {
    let width = (range[1] - range[0]).max(least_unit);
    let unit = from(width / 20.0, &[1]).next()?.max(least_unit);
    let first = (width / unit).ceil() as u32;
    let steps = (first..=8 * first).map(move |units| twelve_digits(f64::from(units) * unit));
    let mut joining = steps.filter(move |step| joins(*step, range) && is_allowed(*step));
    let within = range[0] - unit / 2.0..=range[1] + unit / 2.0;
    let mut near = joining.clone().take_while(|step| *step <= 3.0 * width);
    near.find(|step| within.contains(&round(range[0], *step))).or(joining.next())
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
        assert_eq!(centred_on([43.3, 53.6], 0.1, |_| true), Some(12.0));
        assert!(joins(10.0, [15.0, 24.0]) && !joins(10.0, [14.0, 15.0]));
    }
}
