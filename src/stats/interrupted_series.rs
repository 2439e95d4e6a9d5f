//! Segmented quasi-Poisson regression of a series of counts, with Newey and West's errors.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use libm::{cos, exp, log, pow, sin};
use nalgebra::{DMatrix, DVector};

use super::model::poisson::Poisson;
use super::model::{DesignMatrix, Glm, ModelError, fit};

/// The positions of the coefficients. The intercept comes before them, and the seasons after.
pub const TREND: usize = 1;
pub const STEP: usize = 2;
pub const SLOPE: usize = 3;

/// A period has the number that follows its predecessor's.
#[derive(Debug, Clone, Copy)]
pub struct PeriodCount {
    pub number: i32,
    pub events: f64,
    pub time: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct SegmentedModel {
    /// The number of the first period after the change.
    pub first_after: i32,
    pub has_slope: bool,
    /// The periods in a year: 12 or 4, or 1 for no seasons.
    pub cycle: i32,
}

pub struct SegmentedFit {
    pub coefficients: DVector<f64>,
    /// Poisson's, without the dispersion.
    covariance: DMatrix<f64>,
    /// Pearson's χ² over its degrees of freedom.
    pub dispersion: f64,
    pub degrees: usize,
    /// For each period: its number, its residual, and what one more event adds to the coefficients.
    pub influences: Vec<(i32, f64, DVector<f64>)>,
}

impl SegmentedModel {
    /// Time is 0 in the last period before the change, so the step is the lines' distance there.
    pub fn terms(&self, number: i32, is_changed: bool) -> DVector<f64> {
        let time = f64::from(number - self.first_after + 1);
        let step = f64::from(is_changed && number >= self.first_after);
        let mut terms = vec![1.0, time, step];
        terms.extend(self.has_slope.then_some(step * time));
        let angle = TAU * f64::from(number.rem_euclid(self.cycle)) / f64::from(self.cycle);
        // Four quarters leave room for three terms.
        let harmonics = [sin(angle), cos(angle), cos(2.0 * angle), sin(2.0 * angle)];
        terms.extend(harmonics.into_iter().take(self.cycle as usize - 1));
        DVector::from_vec(terms)
    }

    pub fn coefficient_count(&self) -> usize {
        self.terms(0, true).len()
    }

    /// There must be more periods than coefficients.
    pub fn fit(&self, periods: &[PeriodCount]) -> Result<SegmentedFit, ModelError> {
        let rows = Vec::from_iter(periods.iter().map(|period| self.terms(period.number, true)));
        let columns = (1..self.coefficient_count())
            .map(|column| Vec::from_iter(rows.iter().map(|row| row[column])));
        let columns = Vec::from_iter(columns);
        let columns = Vec::from_iter(columns.iter().map(Vec::as_slice));
        let counts = Vec::from_iter(periods.iter().map(|period| period.events));
        let offset = Vec::from_iter(periods.iter().map(|period| log(period.time)));
        let likelihood = Glm::new(Poisson, &counts[..], None, None).with_offset(&offset[..]);
        let fitted = fit(&likelihood, &DesignMatrix::dense(periods.len(), &columns))?;
        let mut coefficients = vec![fitted.contrast(1.0, &[])?.value];
        for coefficient in fitted.coefficients() {
            coefficients.push(coefficient?.value);
        }
        let coefficients = DVector::from_vec(coefficients);
        let covariance = fitted.covariance();
        let mut pearson = 0.0;
        let mut influences = Vec::new();
        for (period, row) in periods.iter().zip(&rows) {
            let mean = period.time * exp(row.dot(&coefficients));
            let residual = period.events - mean;
            pearson += residual * residual / mean;
            influences.push((period.number, residual, &covariance * row));
        }
        let degrees = periods.len() - coefficients.len();
        let dispersion = pearson / degrees as f64;
        if dispersion < 1e-8 {
            return Err(ModelError::ExactFit);
        }
        Ok(SegmentedFit { coefficients, covariance, dispersion, degrees, influences })
    }
}

impl SegmentedFit {
    pub fn quasi_variance(&self, coefficient: usize) -> f64 {
        self.dispersion * self.covariance[(coefficient, coefficient)]
    }
}

/// Newey and West's rule, ⌊4 (T / 100)^(2/9)⌋.
pub fn default_lags(periods: usize) -> u64 {
    (4.0 * pow(periods as f64 / 100.0, 2.0 / 9.0)) as u64
}

/// Of a sum of one coefficient over some fits, each with its sign, by Bartlett's weights. The fits'
/// scores are added within each period, which allows for what the series have in common.
pub fn newey_west_variance(fits: &[(f64, &SegmentedFit)], coefficient: usize, lags: u64) -> f64 {
    let mut scores = BTreeMap::<i32, f64>::new();
    for (sign, fit) in fits {
        for (number, residual, influence) in &fit.influences {
            *scores.entry(*number).or_default() += sign * residual * influence[coefficient];
        }
    }
    let mut variance = 0.0;
    for (number, score) in &scores {
        variance += score * score;
        for (later, other) in scores.range(number + 1..) {
            let weight = 1.0 - f64::from(later - number) / (lags as f64 + 1.0);
            if weight <= 0.0 {
                break;
            }
            variance += 2.0 * weight * score * other;
        }
    }
    variance
}
