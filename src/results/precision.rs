//! How many digits a number may have, by what kind of number it is.

use std::sync::Arc;

use super::{Basis, Format, Policy};

/// How far an estimate would vary between samples.
#[derive(Debug, Clone, Copy)]
pub struct Uncertainty {
    /// On the scale of the estimate itself.
    pub se: f64,
    /// How many people it is made from.
    pub people: u64,
}

impl Uncertainty {
    pub fn of_mean(sd: f64, people: u64) -> Uncertainty {
        Uncertainty { se: sd / (people as f64).sqrt(), people }
    }

    /// For a share from 0 to 1.
    pub fn of_share(share: f64, people: u64) -> Uncertainty {
        Uncertainty::of_mean((share * (1.0 - share)).sqrt(), people)
    }

    /// `sd` is that of one person's contribution.
    pub fn of_total(sd: f64, people: u64) -> Uncertainty {
        Uncertainty { se: sd * (people as f64).sqrt(), people }
    }

    /// For a chi-squared statistic or its like, whose root has an error of about 1.
    pub fn of_statistic(statistic: Option<f64>, people: u64) -> Uncertainty {
        Uncertainty { se: 1.0 + 2.0 * statistic.unwrap_or(0.0).abs().sqrt(), people }
    }

    /// To which masking rounds an estimate. For a mean it is a tenth of its error, or 3 SD / n.
    pub fn least_step(self) -> f64 {
        self.se * f64::max(0.1, 3.0 / (self.people as f64).sqrt())
    }

    pub fn scaled(self, factor: f64) -> Uncertainty {
        Uncertainty { se: self.se * factor.abs(), ..self }
    }
}

#[derive(Debug, Clone)]
pub(super) enum NumberPrecision {
    /// The digits that a report prints, or all if it is made from no count.
    Printed,
    Estimate(Uncertainty),
    /// An estimate, with how far one person of a small count that it is made of moves it.
    Stratified(Uncertainty, f64),
    Total(Uncertainty),
    /// A p-value or its logarithm, with what a change of 1 in z would add to it.
    Tail(f64),
    /// One of several, by its position.
    Quantile(Arc<[Neighbours]>, usize),
}

/// The values next to a quantile.
#[derive(Debug, Clone)]
pub(super) struct Neighbours {
    quantile: f64,
    /// Sorted. Only those near the quantile are kept.
    values: Vec<f64>,
    /// Of the first of them that is not under the quantile.
    position: usize,
    /// How many people lie on its shorter side, if there were no ties.
    beyond: f64,
    se: f64,
}

const MOST_NEIGHBOURS: usize = 256;

impl Neighbours {
    pub fn new(sorted: &[f64], quantile: f64, probability: f64, people: u64) -> Neighbours {
        let size = sorted.len() as f64;
        let first = sorted.partition_point(|value| *value < quantile);
        // The rank of a quantile has a binomial error.
        let rank_error = (size * probability * (1.0 - probability)).sqrt();
        let ranks = [first as f64 - rank_error, first as f64 + rank_error];
        let [low, high] = ranks.map(|rank| sorted[(rank.max(0.0) as usize).min(sorted.len() - 1)]);
        let se = (high - low) / 2.0;
        // Where people have several rows, every so many rows stand for one.
        let rows_each = sorted.len().div_ceil(people.max(1) as usize);
        let below = sorted[..first].iter().rev().step_by(rows_each).take(MOST_NEIGHBOURS);
        let mut values = Vec::from_iter(below.copied());
        values.reverse();
        let position = values.len();
        values.extend(sorted[first..].iter().step_by(rows_each).take(MOST_NEIGHBOURS));
        let beyond = people as f64 * probability.min(1.0 - probability);
        Neighbours { quantile, values, position, beyond, se }
    }

    /// 0 if enough people have the very value. None if it marks off too few.
    fn least_step(&self, min_cell: usize) -> Option<f64> {
        let sharing = self.values.iter().filter(|value| **value == self.quantile).count();
        if sharing >= min_cell {
            return Some(0.0);
        } else if self.beyond < min_cell as f64 {
            return None;
        }
        let reach = min_cell / 2;
        let low = self.values[self.position.saturating_sub(reach)];
        let high = self.values[(self.position + reach).min(self.values.len() - 1)];
        Some((high - low).max(self.se / 10.0))
    }
}

/// Quantiles so close that rounding might change their order share the greatest of their steps.
fn step_of_quantile(all: &[Neighbours], at: usize, min_cell: usize) -> Option<f64> {
    let step = all[at].least_step(min_cell)?;
    let greatest = all.iter().filter_map(|near| near.least_step(min_cell)).fold(0.0, f64::max);
    let may_cross = (1..all.len()).any(|at| {
        all[..at].iter().any(|near| (near.quantile - all[at].quantile).abs() < 2.5 * greatest)
    });
    Some(if may_cross { greatest } else { step })
}

impl NumberPrecision {
    pub fn is_of_estimate(&self) -> bool {
        matches!(self, NumberPrecision::Estimate(_) | NumberPrecision::Stratified(..))
    }

    pub fn shift_of_small_count(&self) -> Option<f64> {
        if let NumberPrecision::Stratified(_, shift) = self { Some(*shift) } else { None }
    }

    pub fn stratified_error(&self) -> Option<f64> {
        if let NumberPrecision::Stratified(uncertainty, _) = self {
            Some(uncertainty.se)
        } else {
            None
        }
    }

    /// 0 for a number that may have all its digits, and none for one that is about too few people.
    pub fn least_step(
        &self,
        value: f64,
        format: Format,
        basis: &Basis,
        policy: Policy,
    ) -> Option<f64> {
        Some(match self {
            NumberPrecision::Quantile(all, at) => {
                step_of_quantile(all, *at, policy.min_cell as usize)?
            }
            NumberPrecision::Estimate(uncertainty)
            | NumberPrecision::Stratified(uncertainty, _)
            | NumberPrecision::Total(uncertainty)
                if uncertainty.se > 0.0 && uncertainty.se.is_finite() =>
            {
                uncertainty.least_step()
            }
            NumberPrecision::Printed if basis.is_empty() => 0.0,
            _ if value == 0.0 || format == Format::Whole && value.fract() == 0.0 => 0.0,
            _ => format.last_digit(value),
        })
    }

    /// About how far the number moves if a count of this size changes by one.
    pub fn shift_by_one_person(&self, value: f64, count: f64) -> f64 {
        match self {
            // The count itself has an error of about its root.
            NumberPrecision::Estimate(Uncertainty { se, .. })
            | NumberPrecision::Stratified(Uncertainty { se, .. }, _)
            | NumberPrecision::Tail(se)
                if *se > 0.0 && se.is_finite() =>
            {
                se / count.sqrt()
            }
            NumberPrecision::Total(Uncertainty { people, .. }) => value.abs() / *people as f64,
            NumberPrecision::Quantile(..) => 0.0,
            _ => value.abs() / count,
        }
    }
}
