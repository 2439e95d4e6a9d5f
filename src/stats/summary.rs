//! Means, quantiles and standardised differences.

use nalgebra::{DMatrix, DVector};

use super::lanes::sum_of;

pub fn mean(values: &[f64]) -> Option<f64> {
    let rough =
        (!values.is_empty()).then(|| sum_of(values, |value| value) / values.len() as f64)?;
    // A second pass takes up the rounding error of the first.
    Some(rough + sum_of(values, |value| value - rough) / values.len() as f64)
}

/// With the divisor n − 1.
pub fn variance(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares = sum_of(values, |value| (value - mean) * (value - mean));
    Some(squares / (values.len() - 1) as f64)
}

/// Wilson's 95% interval for x of n: (x + z²/2 ± z √(x (n − x) / n + z²/4)) / (n + z²).
pub fn wilson(events: u64, all: u64) -> Option<[f64; 2]> {
    effective_wilson(events as f64, all as f64)
}

/// The same for effective numbers, which need not be whole.
pub fn effective_wilson(events: f64, all: f64) -> Option<[f64; 2]> {
    let square = super::Z_95 * super::Z_95;
    let half = super::Z_95 * (events * (all - events) / all + square / 4.0).sqrt();
    (all > 0.0).then(|| {
        [-half, half].map(|half| ((events + square / 2.0 + half) / (all + square)).clamp(0.0, 1.0))
    })
}

/// R's type 7.
pub fn quantile(sorted: &[f64], probability: f64) -> Option<f64> {
    let position = sorted.len().checked_sub(1)? as f64 * probability;
    let [below, above] = [position.floor(), position.ceil()].map(|at| sorted[at as usize]);
    Some(below + position.fract() * (above - below))
}

/// The absolute standardised mean difference, averaged over all pairs of groups, from each
/// group's mean and variance.
pub fn smd_of_moments(groups: impl IntoIterator<Item = Option<(f64, f64)>>) -> Option<f64> {
    let moments: Vec<(f64, f64)> = groups.into_iter().collect::<Option<_>>()?;
    mean_over_pairs(&moments, |one, other| {
        Some(difference(one.0, other.0).abs() / ((one.1 + other.1) / 2.0).sqrt())
    })
}

/// The same for totals by level, as the Mahalanobis distance between the groups' proportions
/// (Yang and Dalton's).
pub fn smd_of_levels(groups: &[Vec<f64>]) -> Option<f64> {
    mean_over_pairs(groups, |one, other| {
        // The first level that occurs is implied by the rest.
        let levels: Vec<usize> =
            (0..one.len()).filter(|level| one[*level] + other[*level] > 0.0).skip(1).collect();
        let [one, other] = [one, other].map(|counts| {
            let total = counts.iter().sum::<f64>();
            DVector::from_iterator(levels.len(), levels.iter().map(|level| counts[*level] / total))
        });
        let [of_one, of_other] =
            [&one, &other].map(|p| DMatrix::from_diagonal(p) - p * p.transpose());
        let inverse = super::matrix::inverse(&((of_one + of_other) / 2.0))?;
        let differences = one.zip_map(&other, difference);
        Some(differences.dot(&(inverse * &differences)).sqrt())
    })
}

/// Weighted means that are equal by design differ by rounding error.
fn difference(one: f64, other: f64) -> f64 {
    if (one - other).abs() < 1e-12 * one.abs() { 0.0 } else { one - other }
}

fn mean_over_pairs<T>(groups: &[T], distance: impl Fn(&T, &T) -> Option<f64>) -> Option<f64> {
    let pairs = (0..groups.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let distances: Vec<f64> = pairs
        .map(|(first, second)| distance(&groups[first], &groups[second]))
        .collect::<Option<_>>()?;
    mean(&distances).filter(|mean| mean.is_finite())
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    #[test]
    fn quartiles_match_r() {
        // R 4.5.3: quantile(c(1, 2, 4, 7, 11, 16))
        let sorted = [1.0, 2.0, 4.0, 7.0, 11.0, 16.0];
        assert_eq!([0.25, 0.5, 0.75].map(|p| quantile(&sorted, p).unwrap()), [2.5, 5.5, 10.0]);
    }

    #[test]
    fn standardised_differences_match_derivations_by_hand() {
        // Means 2 and 6, variances 1 and 4.
        assert_close(
            smd_of_moments([Some((2.0, 1.0)), Some((6.0, 4.0))]).unwrap(),
            4.0 / 2.5_f64.sqrt(),
            1e-12,
        );
        // Shares 0.2 and 0.5, variances 0.16 and 0.25.
        assert_close(
            smd_of_levels(&[vec![8.0, 2.0], vec![5.0, 5.0]]).unwrap(),
            0.3 / 0.205_f64.sqrt(),
            1e-12,
        );
        // Shares (1/2, 1/4, 1/4) and (1/4, 1/2, 1/4): the squared distance is 4/11.
        assert_close(
            smd_of_levels(&[vec![2.0, 1.0, 1.0], vec![1.0, 2.0, 1.0]]).unwrap(),
            (4.0_f64 / 11.0).sqrt(),
            1e-12,
        );
    }
}
