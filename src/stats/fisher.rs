//! Fisher's exact test: the total probability, given the margins, of the tables that are no
//! likelier than the one observed.

use std::collections::BTreeMap;

use libm::{exp, log};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Test;
use super::tails::ln_factorial;

const EXACT: &str = "Fisher’s exact";
/// R's allowance for rounding when two tables are equally likely.
const TIE: f64 = 1e-7;
/// The enumeration of a larger table gives way to simulation after this many steps.
const MOST_STEPS: usize = 10_000_000;

fn ln_choose(n: u64, k: u64) -> f64 {
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}

/// The number of marked things among `drawn` of `marked + others`.
#[derive(Clone, Copy)]
struct Hypergeometric {
    marked: u64,
    others: u64,
    drawn: u64,
}

impl Hypergeometric {
    fn ln_probability(self, k: u64) -> f64 {
        ln_choose(self.marked, k) + ln_choose(self.others, self.drawn - k)
            - ln_choose(self.marked + self.others, self.drawn)
    }

    fn mode(self) -> u64 {
        (u128::from(self.drawn + 1) * u128::from(self.marked + 1)
            / u128::from(self.marked + self.others + 2)) as u64
    }

    /// The same draw, counting the unmarked.
    fn mirrored(self) -> Self {
        Hypergeometric { marked: self.others, others: self.marked, ..self }
    }

    /// P(k + 1) / P(k), P(k + 2) / P(k), … to the end of the support.
    fn ratios_above(self, k: u64) -> impl Iterator<Item = f64> {
        (k..self.marked.min(self.drawn)).scan(1.0, move |ratio, k| {
            *ratio *= (self.marked - k) as f64 * (self.drawn - k) as f64
                / ((k + 1) as f64 * (self.others + k + 1 - self.drawn) as f64);
            Some(*ratio)
        })
    }

    /// ln P(k), but for a term that is the same for all k.
    fn ln_weight(self, k: u64) -> f64 {
        -ln_factorials(&[k, self.marked - k, self.drawn - k, self.others + k - self.drawn])
    }

    /// The probability of the values from the mode up whose weight is no more than `ln_limit`,
    /// as a multiple of that limit. They are looked for around `guess` first.
    fn upper_tail(self, ln_limit: f64, guess: u64) -> f64 {
        let mut low = self.mode();
        let mut high = self.marked.min(self.drawn) + 1;
        let mut guesses = [guess, guess.saturating_sub(1)].into_iter();
        while low < high {
            let middle = guesses.next().map_or(low.midpoint(high), |at| at.clamp(low, high - 1));
            (low, high) = if self.ln_weight(middle) <= ln_limit + TIE {
                (low, middle)
            } else {
                (middle + 1, high)
            };
        }
        if low > self.marked.min(self.drawn) {
            return 0.0;
        }
        exp(self.ln_weight(low) - ln_limit)
            * (1.0 + self.ratios_above(low).take_while(|ratio| *ratio > 1e-18).sum::<f64>())
    }

    /// Inverts the distribution, taking values outwards from the mode.
    fn sample(self, uniform: f64) -> u64 {
        let mode = self.mode();
        let mut left = uniform / exp(self.ln_probability(mode)) - 1.0;
        let mut above = self.ratios_above(mode).zip(mode + 1..);
        let mut below = self.mirrored().ratios_above(self.drawn - mode).zip((0..mode).rev());
        let mut value = mode;
        while left > 0.0 {
            let next = [above.next(), below.next()];
            if next.iter().all(Option::is_none) {
                break;
            }
            for (ratio, k) in next.into_iter().flatten() {
                if left > 0.0 {
                    (left, value) = (left - ratio, k);
                }
            }
        }
        value
    }
}

/// ln p, two-sided.
pub fn two_by_two(a: u64, b: u64, c: u64, d: u64) -> f64 {
    let draw = Hypergeometric { marked: a + b, others: c + d, drawn: a + c };
    let observed = draw.ln_weight(a);
    if draw.ln_weight(draw.mode()) <= observed + TIE {
        return 0.0;
    }
    let tails = draw.upper_tail(observed, a) + draw.mirrored().upper_tail(observed, c);
    (draw.ln_probability(a) + log(tails)).min(0.0)
}

/// No margin may be 0.
pub(super) fn any_size(table: &[Vec<u64>], rows: Vec<u64>, columns: Vec<u64>, seed: u64) -> Test {
    if let ([first, second], 2) = (table, columns.len()) {
        let ln_p = two_by_two(first[0], first[1], second[0], second[1]);
        return Test { name: EXACT, statistic: None, ln_p };
    }
    // A table's probability is its weight, 1 / ∏ count!, over the sum of all weights.
    let observed = -table.iter().flatten().map(|count| ln_factorial(*count)).sum::<f64>();
    let (mut short, mut long) =
        if rows.len() <= columns.len() { (rows, columns) } else { (columns, rows) };
    short.sort_unstable();
    long.sort_unstable();
    let (name, ln_p) = match enumerated(&short, &long, observed) {
        Some(ln_p) => (EXACT, ln_p),
        None => ("Fisher’s, by simulation", simulated(&short, &long, observed, seed)),
    };
    Test { name, statistic: None, ln_p: ln_p.min(0.0) }
}

fn ln_factorials(counts: &[u64]) -> f64 {
    counts.iter().map(|count| ln_factorial(*count)).sum()
}

/// The sum of the weights of all tables with these margins.
fn all_weights(short: &[u64], long: &[u64]) -> f64 {
    ln_factorial(short.iter().sum()) - ln_factorials(short) - ln_factorials(long)
}

/// Fills the table one line of the long side at a time (Mehta and Patel's network). Partial tables
/// with the same weight and margins left go on as one, and are settled as soon as all their
/// completions fall on one side of the observed weight.
fn enumerated(short: &[u64], long: &[u64], observed: f64) -> Option<f64> {
    const GRID: f64 = 1e9;
    let mut bounds = CompletionBounds { steps: 0, extremes: BTreeMap::new() };
    // For each set of margins left: the weights so far, and the number of ways to each.
    let mut partial = BTreeMap::from([(short.to_vec(), BTreeMap::from([(0_i64, (0.0, 1.0))]))]);
    // In multiples of the observed weight.
    let mut tail = 0.0;
    for (stage, size) in long[..long.len() - 1].iter().enumerate() {
        let mut next: BTreeMap<Vec<u64>, BTreeMap<i64, (f64, f64)>> = BTreeMap::new();
        let later = &long[stage + 1..];
        for (margins, pasts) in &partial {
            each_line(margins, *size, &mut Vec::new(), &mut |line| {
                let left = margins_left(margins, line);
                let weight = -ln_factorials(line);
                let (least, most) = bounds.extremes(&left, later)?;
                let all = all_weights(&left, later);
                for (past, ways) in pasts.values().map(|(past, ways)| (past + weight, ways)) {
                    if past + most <= observed + TIE {
                        tail += ways * exp(past + all - observed);
                    } else if past + least <= observed + TIE {
                        let merged = next.entry(left.clone()).or_default();
                        merged.entry((past * GRID).round() as i64).or_insert((past, 0.0)).1 += ways;
                    }
                }
                bounds.spend(pasts.len())
            })?;
        }
        partial = next;
    }
    Some(observed + log(tail) - all_weights(short, long)).filter(|ln_p| ln_p.is_finite())
}

/// The extreme weights with which margins can be completed, as far as they are known.
struct CompletionBounds {
    steps: usize,
    extremes: BTreeMap<Vec<u64>, (f64, f64)>,
}

impl CompletionBounds {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= MOST_STEPS).then_some(())
    }

    /// The least and the greatest weight of a table with these margins.
    fn extremes(&mut self, margins: &[u64], lines: &[u64]) -> Option<(f64, f64)> {
        self.spend(margins.len())?;
        let [size, later @ ..] = lines else { return None };
        if later.is_empty() {
            return Some((-ln_factorials(margins), -ln_factorials(margins)));
        } else if let Some(known) = self.extremes.get(margins) {
            return Some(*known);
        }
        let mut least = f64::INFINITY;
        let mut most = f64::NEG_INFINITY;
        each_line(margins, *size, &mut Vec::new(), &mut |line| {
            let rest = self.extremes(&margins_left(margins, line), later)?;
            let weight = -ln_factorials(line);
            least = least.min(weight + rest.0);
            most = most.max(weight + rest.1);
            Some(())
        })?;
        self.extremes.insert(margins.to_vec(), (least, most));
        Some((least, most))
    }
}

fn margins_left(margins: &[u64], line: &[u64]) -> Vec<u64> {
    let mut left: Vec<u64> =
        margins.iter().zip(line).map(|(margin, taken)| margin - taken).collect();
    left.sort_unstable();
    left
}

/// Visits each way to take `size` from the margins, until `visit` gives up.
fn each_line(
    margins: &[u64],
    size: u64,
    line: &mut Vec<u64>,
    visit: &mut impl FnMut(&[u64]) -> Option<()>,
) -> Option<()> {
    let Some((first, rest)) = margins.split_first() else { return visit(line) };
    for taken in size.saturating_sub(rest.iter().sum())..=size.min(*first) {
        line.push(taken);
        each_line(rest, size - taken, line, visit)?;
        line.pop();
    }
    Some(())
}

/// The share of random tables with these margins that are no likelier, counting the observed one.
fn simulated(short: &[u64], long: &[u64], observed: f64, seed: u64) -> f64 {
    let tables = (1_000_000 / (short.len() * long.len())).clamp(2000, 100_000);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let weights = (0..tables).map(|_| random_table(short, long, &mut random));
    let as_unlikely = weights.filter(|weight| *weight <= observed + TIE).count();
    log((1 + as_unlikely) as f64 / (1 + tables) as f64)
}

/// The weight of a table whose cells are drawn one by one from what the margins leave (Patefield).
fn random_table(short: &[u64], long: &[u64], random: &mut ChaCha8Rng) -> f64 {
    let mut margins = short.to_vec();
    let mut weight = 0.0;
    for mut drawn in long.iter().copied() {
        let mut others = margins.iter().sum::<u64>();
        for margin in &mut margins {
            others -= *margin;
            let uniform = (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64;
            let count = Hypergeometric { marked: *margin, others, drawn }.sample(uniform);
            *margin -= count;
            drawn -= count;
            weight -= ln_factorial(count);
        }
    }
    weight
}

#[cfg(test)]
mod tests {
    use super::super::{assert_close, contingency};
    use super::*;

    #[test]
    fn two_by_two_tables_match_fisher_test_of_r_4_5() {
        let cases = [
            ([12, 88, 30, 870], 0.00044756383956002),
            ([3000, 3100, 3200, 3050], 0.0256269238861073),
            ([3, 1, 1, 3], 0.485714285714286),
            ([0, 10, 7, 3], 0.00309597523219815),
            ([5, 5, 5, 5], 1.0),
            ([0, 0, 3, 4], 1.0),
        ];
        for ([a, b, c, d], p) in cases {
            assert_close(exp(two_by_two(a, b, c, d)), p, 1e-9);
        }
    }

    #[test]
    fn a_tail_too_small_for_a_float_matches_a_derivation_by_hand() {
        // Only the two perfect splits are as unlikely, and each has probability 1 / C(4000, 2000).
        assert_close(two_by_two(2000, 0, 0, 2000), log(2.0) - ln_choose(4000, 2000), 1e-12);
    }

    #[test]
    fn larger_tables_match_fisher_test_of_r_4_5() {
        let p = |table: &[Vec<u64>]| exp(contingency::compare(table, 1).unwrap().ln_p);
        assert_close(
            p(&[vec![1, 3, 10, 6], vec![2, 3, 10, 7], vec![1, 6, 14, 12], vec![0, 1, 9, 11]]),
            0.782684938965639,
            1e-8,
        );
        assert_close(p(&[vec![1, 400, 600], vec![3, 350, 700]]), 0.0025109669106147, 1e-7);
    }

    #[test]
    fn simulation_agrees_with_enumeration() {
        let short = [19, 21];
        let long = [6, 14, 20];
        let observed = -[1, 5, 9, 5, 9, 11].map(ln_factorial).iter().sum::<f64>();
        assert_close(
            exp(simulated(&short, &long, observed, 1)),
            exp(enumerated(&short, &long, observed).unwrap()),
            0.03,
        );
    }
}
