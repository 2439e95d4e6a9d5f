//! Disclosure control of a calculator's tables, which are too many to compare with the other counts.
//!
//! Rounding alone would not do: beside exact margins, the rounded cells of a table often leave one
//! solution. So every count is first moved by noise that has no bound.

use super::{Calculator, Policy};
use crate::base::random::{mix, unit_interval};

impl Calculator {
    /// Makes a table's counts safe to publish. Each row has a count for each of `states`.
    /// `key` sets the noise, and must not follow from anything that is published.
    ///
    /// Gives the number of people that each row's shares stand for: the sum of its safe counts, or for
    /// a row that was pooled, what any small count is taken as.
    pub fn protect(counts: &mut [f64], states: usize, key: u64, policy: Policy) -> Vec<f64> {
        if !policy.is_masking() && policy.round_to == 1 {
            return counts.chunks(states).map(|row| row.iter().sum()).collect();
        }
        let mut draws = (0..).map(|draw| mix(key ^ mix(draw)));
        let mut overall =
            Vec::from_iter((0..states).map(|state| counts[state..].iter().step_by(states).sum()));
        perturb(&mut overall, &mut draws, policy);
        let least = policy.min_cell as f64;
        let mut sizes = Vec::new();
        for row in counts.chunks_mut(states) {
            if row.iter().sum::<f64>() < least {
                row.copy_from_slice(&overall);
                sizes.push(least / 2.0);
            } else {
                perturb(row, &mut draws, policy);
                sizes.push(row.iter().sum());
            }
        }
        sizes
    }

    /// The standard deviation of what [`Calculator::protect`] adds to a count, by noise and rounding.
    pub fn count_error(policy: Policy) -> f64 {
        let noise = if policy.is_masking() { policy.min_cell as f64 / 2.0 } else { 0.0 };
        let step = policy.min_cell.max(policy.round_to) as f64;
        (noise * noise + (step * step - 1.0) / 12.0).sqrt()
    }

    /// What [`Calculator::protect`] does, in words.
    pub fn note(policy: Policy) -> String {
        let Policy { min_cell, round_to } = policy;
        match (policy.is_masking(), round_to) {
            (false, 1) => "Masking is off, so the calculator’s tables are not smoothed.".to_owned(),
            (false, _) => format!(
                "The counts in the calculator’s tables are rounded to a multiple of {round_to}, so its risks differ from the report’s."
            ),
            (true, _) => format!(
                "So that no count of fewer than {min_cell} people follows from it, the calculator’s tables are smoothed: a row of fewer people is pooled with all rows, \
                 any other such count is taken as {}, and the rest are moved at random by a few people and rounded to a multiple of {}. \
                 Its risks therefore differ from the report’s, most of all for rare combinations.",
                min_cell as f64 / 2.0,
                min_cell.max(round_to)
            ),
        }
    }
}

fn perturb(row: &mut [f64], draws: &mut impl Iterator<Item = u64>, policy: Policy) {
    row.iter_mut().zip(draws).for_each(|(count, draw)| *count = perturbed(*count, draw, policy));
}

fn perturbed(count: f64, draw: u64, policy: Policy) -> f64 {
    let least = policy.min_cell as f64;
    if count < least {
        return if count == 0.0 { 0.0 } else { least / 2.0 };
    }
    // The logistic distribution with a scale of √3 / π has a standard deviation of 1.
    let uniform = unit_interval(draw).max(f64::EPSILON);
    let standard = libm::log(uniform / (1.0 - uniform)) * 3.0_f64.sqrt() / std::f64::consts::PI;
    let noise = if policy.is_masking() { standard * least / 2.0 } else { 0.0 };
    let step = least.max(policy.round_to as f64);
    ((count + noise) / step).round().max(1.0) * step
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The counts, and then the sizes of the rows.
    fn protected<const N: usize>(mut counts: [f64; N], key: u64) -> Vec<f64> {
        let sizes =
            Calculator::protect(&mut counts, 2, mix(key), Policy { min_cell: 5, round_to: 1 });
        [counts.to_vec(), sizes].concat()
    }

    #[test]
    fn small_counts_and_small_rows_read_the_same_whatever_they_are() {
        let one = protected([300.0, 1.0, 20.0, 50.0, 1.0, 3.0], 0);
        assert_eq!(one, protected([300.0, 4.0, 20.0, 50.0, 1.0, 0.0], 0));
        assert_eq!(one[1], 2.5);
    }

    #[test]
    fn a_count_is_right_on_average_and_what_it_becomes_does_not_bound_it() {
        let shown = Vec::from_iter((0..4000).map(|key| protected([42.0, 100.0], key)[0]));
        // The standard error of this mean is √(2.5² + 5² / 12) / √4000 = 0.046.
        assert!((shown.iter().sum::<f64>() / 4000.0 - 42.0).abs() < 0.2);
        let distinct = BTreeSet::from_iter(shown.iter().map(|count| *count as u64));
        assert!(distinct.is_superset(&[35, 40, 45, 50].into()));
    }
}
