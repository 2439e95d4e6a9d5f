//! Poisson's likelihood given each stratum's number of events (Farrington 1995).
//!
//! An event falls in one of its stratum's periods with the chance p = t·e^η / Σ t·e^η. With one event
//! and equal times this is the conditional logistic likelihood. Periods share the rows of the design,
//! so that e^η and xxᵀ are worked out once for each distinct row.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::by_row::{DesignRows, add_scaled, dot};
use super::design::DesignMatrix;
use super::error::ModelError;
use super::likelihood::{Derivatives, Likelihood};
use super::robust::Clusters;

/// Strata are summed in chunks of this size, so that threads cannot change their order.
const STRATA_A_CHUNK: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct StratumPeriod {
    /// A row of the design.
    pub row: u32,
    pub length: u32,
    pub events: u32,
}

pub struct ConditionalPoisson<'p> {
    periods: &'p [StratumPeriod],
    /// Each one's periods, and its number of events.
    strata: Vec<(Range<usize>, f64)>,
    /// For each row of the design.
    events: Vec<f64>,
    clusters: Option<Clusters>,
}

impl<'p> ConditionalPoisson<'p> {
    /// For a design of so many `rows`. `clusters` has one for each stratum.
    pub fn new(
        periods: &'p [StratumPeriod],
        strata: impl Iterator<Item = Range<usize>>,
        rows: usize,
        clusters: Option<&[u32]>,
    ) -> Self {
        let mut events = vec![0.0; rows];
        let strata = Vec::from_iter(strata.map(|stratum| {
            let mut total = 0;
            for period in &periods[stratum.clone()] {
                events[period.row as usize] += f64::from(period.events);
                total += period.events;
            }
            (stratum, f64::from(total))
        }));
        ConditionalPoisson { periods, strata, events, clusters: clusters.map(Clusters::new) }
    }

    /// Each row's η less the greatest, which changes no chance, and e to that power.
    fn relative_rates(&self, design: &DesignRows, beta: &DVector<f64>) -> [Vec<f64>; 2] {
        let predictors: Vec<f64> = design.rows().map(|row| dot(row, beta.as_slice())).collect();
        let greatest = predictors.iter().copied().fold(f64::MIN, f64::max);
        let shifted = Vec::from_iter(predictors.iter().map(|eta| eta - greatest));
        let rates = shifted.iter().copied().map(libm::exp).collect();
        [shifted, rates]
    }

    /// Sets `sum` to Σ t·e^η·x over some periods, and gives Σ t·e^η.
    #[inline(always)]
    fn weighted_sum(
        &self,
        design: &DesignRows,
        rates: &[f64],
        periods: &Range<usize>,
        sum: &mut [f64],
    ) -> f64 {
        sum.fill(0.0);
        let mut total = 0.0;
        for period in &self.periods[periods.clone()] {
            let weight = f64::from(period.length) * rates[period.row as usize];
            add_scaled(sum, weight, design.row(period.row as usize));
            total += weight;
        }
        total
    }

    /// For strata with n events, D = Σ t·e^η and the mean m = Σ p·x: −Σ n ln D, the upper triangle of
    /// −Σ n·mmᵀ, and each n / D.
    fn within_strata(
        &self,
        design: &DesignRows,
        rates: &[f64],
        strata: &[(Range<usize>, f64)],
    ) -> (Derivatives, Vec<f64>) {
        let mut part = Derivatives::zeros(design.width);
        let mut sum = vec![0.0; design.width];
        let factors = Vec::from_iter(strata.iter().map(|(periods, events)| {
            let total = self.weighted_sum(design, rates, periods, &mut sum);
            sum.iter_mut().for_each(|value| *value /= total);
            part.ln_likelihood -= events * libm::log(total);
            let columns = part.information.as_mut_slice().chunks_exact_mut(design.width);
            for (at, column) in columns.enumerate().filter(|(at, _)| sum[*at] != 0.0) {
                add_scaled(&mut column[..=at], -events * sum[at], &sum[..=at]);
            }
            events / total
        }));
        (part, factors)
    }
}

impl Likelihood for ConditionalPoisson<'_> {
    type Layout<'d> = DesignRows;

    fn lay_out(&self, design: &DesignMatrix) -> DesignRows {
        DesignRows::new(design, &Vec::from_iter(0..self.events.len() as u32))
    }

    fn start(&self, design: &DesignRows) -> DVector<f64> {
        DVector::zeros(design.width)
    }

    /// With a row's events y and expected events μ, the score is Σ (y − μ)x, and the information
    /// Σ μ·xxᵀ − Σ n·mmᵀ.
    fn derivatives(&self, design: &DesignRows, beta: &DVector<f64>) -> Derivatives {
        let [predictors, rates] = self.relative_rates(design, beta);
        let chunks = self.strata.par_chunks(STRATA_A_CHUNK);
        let (parts, factors): (Vec<_>, Vec<_>) =
            chunks.map(|strata| self.within_strata(design, &rates, strata)).unzip();
        let mut times = vec![0.0; rates.len()];
        for ((periods, _), factor) in self.strata.iter().zip(factors.iter().flatten()) {
            for period in &self.periods[periods.clone()] {
                times[period.row as usize] += factor * f64::from(period.length);
            }
        }
        let (score, information) = design.cross_products(|row| {
            let expected = times[row] * rates[row];
            (self.events[row] - expected, expected)
        });
        let within = Derivatives::of_upper_triangles(design.width, parts);
        Derivatives {
            ln_likelihood: dot(&self.events, &predictors) + within.ln_likelihood,
            score,
            information: information + within.information,
        }
    }

    /// A stratum's part is Σ y·x − n·m. It has the factor G / (G − 1) for G clusters.
    fn score_variance(
        &self,
        design: &DesignRows,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        let clusters = self.clusters.as_ref()?;
        let [_, rates] = self.relative_rates(design, beta);
        let variance = clusters.score_variance(design.width, |stratum, score| {
            let (periods, events) = &self.strata[stratum];
            let mut sum = vec![0.0; design.width];
            let total = self.weighted_sum(design, &rates, periods, &mut sum);
            add_scaled(score, -events / total, &sum);
            for period in &self.periods[periods.clone()] {
                add_scaled(score, f64::from(period.events), design.row(period.row as usize));
            }
        });
        Some(variance.map(|(variance, count)| variance * (count / (count - 1.0))))
    }

    fn negligible_information(&self) -> f64 {
        1e-10 * self.events.iter().sum::<f64>()
    }
}
