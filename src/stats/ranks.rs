//! Tests of numbers between groups, as R's `wilcox.test` and `kruskal.test` do them.

use super::Test;
use super::summary::{mean, variance};
use super::tails::{ln_chi_squared_tail, ln_normal_two_sided};

/// Below this many in both groups, and without ties, Mann–Whitney is exact.
const EXACT_BELOW: usize = 50;

/// Mann–Whitney for two groups and Kruskal–Wallis for more. No group may be empty.
/// `None` if there is nothing to compare.
pub fn compare(groups: &[&[f64]]) -> Option<Test> {
    let mut all = Vec::new();
    for (group, values) in groups.iter().enumerate() {
        all.extend(values.iter().map(|value| (*value, group)));
    }
    all.sort_by(|one, other| one.0.total_cmp(&other.0));
    if groups.len() < 2 || all.first()?.0 == all.last()?.0 {
        return None;
    }
    let mut rank_sums = vec![0.0; groups.len()];
    let mut ties = 0.0;
    let mut total = 0.0;
    for tied in all.chunk_by(|one, other| one.0 == other.0) {
        let size = tied.len() as f64;
        tied.iter().for_each(|(_, group)| rank_sums[*group] += total + (size + 1.0) / 2.0);
        ties += size * size * size - size;
        total += size;
    }
    let tie_correction = 1.0 - ties / (total * total * total - total);
    let [first, second] = groups else {
        // H = 12 Σ n (mean rank − (N + 1) / 2)² / (N (N + 1))
        let squares = groups.iter().zip(&rank_sums).map(|(group, sum)| {
            let excess = sum / group.len() as f64 - (total + 1.0) / 2.0;
            group.len() as f64 * excess * excess
        });
        let statistic = 12.0 * squares.sum::<f64>() / (total * (total + 1.0)) / tie_correction;
        let ln_p = ln_chi_squared_tail(statistic, groups.len() - 1);
        return Some(Test { name: "Kruskal–Wallis", statistic: Some(statistic), ln_p });
    };
    let [m, n] = [first, second].map(|group| group.len() as f64);
    let statistic = rank_sums[0] - m * (m + 1.0) / 2.0;
    let ln_p = if first.len().max(second.len()) < EXACT_BELOW && ties == 0.0 {
        let smaller = statistic.min(m * n - statistic) as usize;
        libm::log((2.0 * exact_lower_tail(first.len(), second.len(), smaller)).min(1.0))
    } else {
        // W has the mean mn / 2 and the variance mn (N + 1) / 12; ½ corrects for continuity.
        let distance = ((statistic - m * n / 2.0).abs() - 0.5).max(0.0);
        ln_normal_two_sided(distance / (m * n * (total + 1.0) * tie_correction / 12.0).sqrt())
    };
    Some(Test { name: "Mann–Whitney", statistic: Some(statistic), ln_p })
}

/// P(W ≤ statistic). The counts of W are the coefficients of a Gaussian binomial, and under
/// [`EXACT_BELOW`] they fit 128 bits.
fn exact_lower_tail(m: usize, n: usize, statistic: usize) -> f64 {
    let mut ways = vec![0_i128; m * n + 1];
    ways[0] = 1;
    for size in 1..=m {
        (n + size..ways.len()).rev().for_each(|w| ways[w] -= ways[w - n - size]);
        (size..ways.len()).for_each(|w| ways[w] += ways[w - size]);
    }
    ways[..=statistic].iter().sum::<i128>() as f64 / ways.iter().sum::<i128>() as f64
}

/// The probability that a case scores above a non-case, with ties as half, and DeLong's variance of it.
pub fn area_under_curve(mut scored: Vec<(f64, bool)>) -> Option<(f64, f64)> {
    scored.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    // For non-cases and for cases: how many are passed, and how many of the others lie below each.
    let mut below = [0.0; 2];
    let mut placements = [Vec::new(), Vec::new()];
    for tied in scored.chunk_by(|one, other| one.0 == other.0) {
        let counts = [false, true].map(|side| tied.iter().filter(|row| row.1 == side).count());
        for side in 0..2 {
            let placement = below[1 - side] + counts[1 - side] as f64 / 2.0;
            placements[side].extend(std::iter::repeat_n(placement, counts[side]));
        }
        below = [0, 1].map(|side| below[side] + counts[side] as f64);
    }
    let [of_others, of_cases] = [0, 1].map(|side| {
        let others = below[1 - side];
        variance(&placements[side]).unwrap_or(0.0) / (others * others * below[side])
    });
    (below[0] > 0.0).then_some((mean(&placements[1])? / below[0], of_others + of_cases))
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    fn check(groups: &[&[f64]], statistic: f64, p: f64) {
        let test = compare(groups).unwrap();
        assert_close(test.statistic.unwrap(), statistic, 1e-6);
        assert_close(libm::exp(test.ln_p), p, 1e-5);
    }

    #[test]
    fn matches_wilcox_test_and_kruskal_test_of_r_4_5() {
        let first = [1.0, 2.0, 2.0, 5.0, 7.0];
        let second = [2.0, 3.0, 6.0, 8.0, 9.0, 9.0];
        check(&[&first, &second], 6.0, 0.116457);
        check(&[&first, &second, &[4.0, 4.0, 10.0]], 2.818114, 0.244374);
        check(
            &[&[1.1, 2.2, 3.3, 7.7, 9.9], &[4.4, 5.5, 8.8, 10.1, 11.0, 12.0]],
            5.0,
            0.0822510822510823,
        );
    }

    #[test]
    fn equal_values_give_no_test() {
        assert!(compare(&[&[3.0, 3.0], &[3.0]]).is_none());
    }
}
