//! Arithmetic in which numbers behave as the decimals they were written as: 1.1 + 0.3 is 1.4.

use std::cmp::Ordering;

/// Each is exact in an `f64`, so dividing by one rounds correctly.
const POWERS_OF_TEN: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// The sum, rounded to 15 significant digits of the greater operand.
///
/// The operands set the grid, so that a difference which should be 0 is 0.
pub fn add(left: f64, right: f64) -> f64 {
    let sum = left + right;
    let size = left.abs().max(right.abs());
    if left == 0.0 || right == 0.0 || size < 1e-8 {
        return sum;
    }
    let usable = POWERS_OF_TEN.partition_point(|power| size * power < 1e15);
    match usable.checked_sub(1) {
        // Adding zero makes 0 of -0.
        Some(exponent) => (sum * POWERS_OF_TEN[exponent]).round() / POWERS_OF_TEN[exponent] + 0.0,
        None => sum,
    }
}

/// Numbers that agree to 13 significant digits are equal, unless both are whole.
pub fn compare(left: f64, right: f64) -> Ordering {
    let distance = (left - right).abs();
    let close = distance.is_finite() && distance <= 1e-13 * left.abs().max(right.abs());
    if left == right || (close && (left.fract() != 0.0 || right.fract() != 0.0)) {
        Ordering::Equal
    } else {
        left.total_cmp(&right)
    }
}

/// A 32-bit number as the shortest decimal that it stands for: 6.4, not 6.400000095.
pub fn widen(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

/// The number without the noise of its last binary digits: `0.3`, `40`.
pub fn show(number: f64) -> String {
    let rounded = if number.fract() == 0.0 { None } else { format!("{number:.12e}").parse().ok() };
    (rounded.unwrap_or(number) + 0.0).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_hundredths_are_the_decimals_they_should_be() {
        for left in (-2000..200_000).step_by(997) {
            for right in (-200_000..2000).step_by(991) {
                let sum = add(f64::from(left) / 100.0, f64::from(right) / 100.0);
                assert_eq!(sum, f64::from(left + right) / 100.0);
            }
        }
    }

    #[test]
    fn products_compare_as_decimals_and_whole_numbers_exactly() {
        assert_eq!(compare(1.5 * 1.1, 1.65), Ordering::Equal);
        assert_eq!(compare(1.650_000_1, 1.65), Ordering::Greater);
        assert_eq!(compare(1e15, 1e15 + 1.0), Ordering::Less);
        assert_eq!(widen(6.4), 6.4);
        assert_eq!(show(0.1 * 3.0), "0.3");
    }
}
