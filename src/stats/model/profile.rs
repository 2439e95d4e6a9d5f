//! Limits and tests for Firth's estimates, from the profile of the penalised likelihood (Heinze and
//! Schemper, 2002), as in R's logistf.
//!
//! With clusters, twice the fall in the likelihood is divided by the ratio of the robust variance to
//! the model's (Rao and Scott's first-order correction), which is at least 1.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::DesignMatrix;
use super::fit::Fit;
use super::likelihood::{Derivatives, Likelihood};
use super::newton::{self, Iterate, NewtonStep, Objective};
use crate::stats::hypothesis::{ChiSquared, Z_95};
use crate::stats::matrix::{inverse, ln_determinant};

/// If the information changes by under a tenth for each standard error that the coefficients move,
/// the penalty is as good as straight, and its costly gradient is not taken again.
const STEADY_CHANGE: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub struct Profile {
    /// At 95%, on the scale of the column.
    pub limits: [f64; 2],
    pub ln_p: f64,
}

/// `None` unless `fit` is Firth's fit of this design, and has an estimate for the column.
pub fn limits_and_test<L: Likelihood>(
    likelihood: &L,
    design: &DesignMatrix,
    fit: &Fit,
    column: usize,
) -> Option<Profile> {
    FirthModel::new(likelihood, design, fit)?.profile(design, column)
}

/// [`limits_and_test`] for each column, with the work that they share done once.
pub fn of_all_columns<L: Likelihood>(
    likelihood: &L,
    design: &DesignMatrix,
    fit: &Fit,
) -> Vec<Option<Profile>> {
    let model = FirthModel::new(likelihood, design, fit);
    let columns = (0..design.columns.len()).into_par_iter();
    columns.map(|column| model.as_ref()?.profile(design, column)).collect()
}

/// The penalised likelihood-ratio test that some columns are 0. The penalty stays that of all columns.
pub fn test<L: Likelihood>(
    likelihood: &L,
    design: &DesignMatrix,
    fit: &Fit,
    columns: &[usize],
) -> Option<ChiSquared> {
    let model = FirthModel::new(likelihood, design, fit)?;
    model.test(&model.positions(columns)?)
}

struct FirthModel<'a, 'd, L: Likelihood> {
    likelihood: &'a L,
    layout: L::Layout<'d>,
    fit: &'a Fit,
    /// The place in `fit` of each coefficient that was fitted.
    places: Vec<usize>,
    estimate: Iterate<Gradient>,
    /// Without the penalty, at the estimate.
    plain: Derivatives,
    plain_covariance: DMatrix<f64>,
}

/// Of the penalised likelihood.
#[derive(Clone)]
struct Gradient {
    score: DVector<f64>,
    information: DMatrix<f64>,
    /// See [`STEADY_CHANGE`].
    is_steady: bool,
}

impl<'a, 'd, L: Likelihood> FirthModel<'a, 'd, L> {
    fn new(likelihood: &'a L, design: &DesignMatrix<'d>, fit: &'a Fit) -> Option<Self> {
        fit.is_firth.then_some(())?;
        let was_fitted = |place: &usize| fit.model_covariance[(*place, *place)] > 0.0;
        let places = Vec::from_iter((0..fit.beta.len()).filter(was_fitted));
        let layout = likelihood.lay_out(&design.of_places(&places));
        let beta = fit.beta.select_rows(&places);
        let plain = likelihood.derivatives(&layout, &beta);
        let value = plain.ln_likelihood + ln_determinant(&plain.information)? / 2.0;
        let state = Gradient {
            score: DVector::zeros(places.len()),
            information: inverse(&block(&fit.model_covariance, &places))?,
            is_steady: true,
        };
        let estimate = Iterate { beta, value, state };
        let plain_covariance = inverse(&plain.information)?;
        Some(FirthModel { likelihood, layout, fit, places, estimate, plain, plain_covariance })
    }

    /// Among the coefficients. A column that was dropped has none, and one that is aliased no test.
    fn positions(&self, columns: &[usize]) -> Option<Vec<usize>> {
        let all = 0..self.places.len();
        let found = Vec::from_iter(
            all.filter(|at| columns.iter().any(|column| column + 1 == self.places[*at])),
        );
        let is_sound = found.iter().all(|at| self.fit.failures[self.places[*at]].is_none());
        (is_sound && !found.is_empty()).then_some(found)
    }

    fn profile(&self, design: &DesignMatrix, column: usize) -> Option<Profile> {
        let position = self.positions(&[column])?[0];
        let scale = design.columns[column].scaling.scale;
        let limits = [self.limit(position, -1.0)? * scale, self.limit(position, 1.0)? * scale];
        Some(Profile { limits, ln_p: self.test(&[position])?.ln_p() })
    }

    fn design_effect(&self, positions: &[usize]) -> Option<f64> {
        let places = Vec::from_iter(positions.iter().map(|at| self.places[*at]));
        let precision = inverse(&block(&self.fit.model_covariance, &places))?;
        let sum = precision.dot(&block(&self.fit.covariance, &places));
        Some((sum / places.len() as f64).max(1.0))
    }

    fn test(&self, positions: &[usize]) -> Option<ChiSquared> {
        let mut restricted = RestrictedModel::new(self, positions);
        let (_, maximum) = restricted.maximise(&self.estimate, &DVector::zeros(positions.len()))?;
        let statistic = 2.0 * (self.estimate.value - maximum.value).max(0.0);
        let degrees = positions.len();
        Some(ChiSquared { statistic: statistic / self.design_effect(positions)?, degrees })
    }

    /// Newton's method on the root of the statistic, which is nearly straight, within a bracket.
    fn limit(&self, position: usize, sign: f64) -> Option<f64> {
        let place = self.places[position];
        let standard_error = self.fit.model_covariance[(place, place)].sqrt();
        let target = Z_95 * self.design_effect(&[position])?.sqrt();
        let at_errors = |errors: f64| self.estimate.beta[position] + sign * errors * standard_error;
        let positions = [position];
        let mut restricted = RestrictedModel::new(self, &positions);
        let mut point = self.estimate.clone();
        // These three are distances from the estimate, in standard errors.
        let mut inside = 0.0;
        let mut distance = target;
        let mut outside = f64::INFINITY;
        for _ in 0..100 {
            let held = DVector::from_element(1, at_errors(distance));
            let Some((next, maximum)) = restricted.maximise(&point, &held) else {
                distance = (inside + distance) / 2.0;
                continue;
            };
            point = next;
            let root = (2.0 * (self.estimate.value - maximum.value).max(0.0)).sqrt();
            let slope = -sign * maximum.slopes[0] * standard_error / root;
            let step = (target - root) / slope;
            if slope > 0.0 && step.abs() < if point.state.is_steady { 0.03 } else { 1e-4 } {
                return Some(at_errors(distance + step));
            }
            *(if root < target { &mut inside } else { &mut outside }) = distance;
            let farthest = outside.min(3.0 * distance);
            distance = match distance + step {
                next if inside < next && next < farthest => next,
                _ => (inside + farthest) / 2.0,
            };
        }
        None
    }

    /// The value is exact either way. At a maximum, an error in the gradient counts only squared.
    fn evaluate_if_steady(&self, beta: &DVector<f64>) -> Option<(f64, Gradient)> {
        let plain = self.likelihood.derivatives(&self.layout, beta);
        let moved = beta - &self.estimate.beta;
        let change = plain.information.clone() - &self.plain.information;
        let relative = &self.plain_covariance * &change;
        let squared_errors = moved.dot(&(&self.plain.information * &moved));
        (relative.tr_dot(&relative) <= STEADY_CHANGE * STEADY_CHANGE * squared_errors)
            .then_some(())?;
        let gradient = Gradient {
            score: plain.score - &self.plain.score,
            information: change + &self.estimate.state.information,
            is_steady: true,
        };
        Some((plain.ln_likelihood + ln_determinant(&plain.information)? / 2.0, gradient))
    }

    fn evaluate(&self, beta: &DVector<f64>) -> Option<(f64, Gradient)> {
        let Derivatives { ln_likelihood, score, information } =
            self.likelihood.firth_derivatives(&self.layout, beta)?;
        Some((ln_likelihood, Gradient { score, information, is_steady: false }))
    }
}

/// The penalised likelihood as a function of all but some coefficients, which are held.
struct RestrictedModel<'m, 'a, 'd, L: Likelihood> {
    model: &'m FirthModel<'a, 'd, L>,
    held: &'m [usize],
    free: Vec<usize>,
    /// Whether every point so far was.
    is_steady: bool,
}

struct RestrictedMaximum {
    value: f64,
    /// Its derivatives in the coefficients that are held.
    slopes: DVector<f64>,
}

impl<'m, 'a, 'd, L: Likelihood> RestrictedModel<'m, 'a, 'd, L> {
    fn new(model: &'m FirthModel<'a, 'd, L>, held: &'m [usize]) -> Self {
        let free = (0..model.places.len()).filter(|at| !held.contains(at)).collect();
        RestrictedModel { model, held, free, is_steady: true }
    }

    /// Newton's step in the free coefficients.
    fn free_step(&self, score: &DVector<f64>, information: &DMatrix<f64>) -> Option<DVector<f64>> {
        let covariance = inverse(&block(information, &self.free))?;
        let mut step = DVector::zeros(score.len());
        let moves = covariance * score.select_rows(&self.free);
        self.free.iter().zip(&moves).for_each(|(at, by)| step[*at] = *by);
        Some(step)
    }

    /// With the held coefficients at `values`. Also gives the last point that was evaluated.
    fn maximise(
        &mut self,
        from: &Iterate<Gradient>,
        values: &DVector<f64>,
    ) -> Option<(Iterate<Gradient>, RestrictedMaximum)> {
        let start = self.start(from, values)?;
        self.is_steady = start.state.is_steady;
        let (last, step) = newton::maximise(self, start);
        let step = step?;
        let Gradient { score, information, .. } = &last.state;
        let value = last.value + step.dot(score) / 2.0;
        let slopes = (score - information * step).select_rows(self.held);
        Some((last, RestrictedMaximum { value, slopes }))
    }

    /// The maximum of the quadratic approximation at `from`, unless that is far off.
    fn start(&self, from: &Iterate<Gradient>, values: &DVector<f64>) -> Option<Iterate<Gradient>> {
        let Gradient { score, information, .. } = &from.state;
        let mut moved = from.beta.clone();
        self.held.iter().zip(values).for_each(|(at, value)| moved[*at] = *value);
        let score_there = score - information * (&moved - &from.beta);
        let predicted = self.evaluate(&moved + self.free_step(&score_there, information)?);
        if predicted.as_ref().is_some_and(|point| point.value > from.value - 4.0) {
            return predicted;
        }
        let mut first = self.model.likelihood.start(&self.model.layout);
        self.held.iter().zip(values).for_each(|(at, value)| first[*at] = *value);
        let is_steady = predicted.as_ref().is_some_and(|point| point.state.is_steady);
        let others = [moved, first].into_iter().filter(|_| !is_steady);
        let points = predicted.into_iter().chain(others.filter_map(|beta| self.evaluate(beta)));
        points.max_by(|one, other| one.value.total_cmp(&other.value))
    }
}

impl<L: Likelihood> Objective for RestrictedModel<'_, '_, '_, L> {
    type State = Gradient;

    fn most_steps(&self) -> usize {
        1000
    }

    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Gradient>> {
        let steady = self.is_steady.then(|| self.model.evaluate_if_steady(&beta)).flatten();
        let (value, state) = steady.or_else(|| self.model.evaluate(&beta))?;
        value.is_finite().then_some(Iterate { beta, value, state })
    }

    fn step(&mut self, from: &Iterate<Gradient>, round: usize) -> NewtonStep {
        let Gradient { score, information, is_steady } = &from.state;
        // A gradient that is not exact could keep the search from ending.
        self.is_steady = *is_steady && round < 4;
        let Some(step) = self.free_step(score, information) else { return NewtonStep::Stop };
        // Half of this gain is added to the value, and is wrong only as far as the curvature is.
        match step.dot(score) < if *is_steady { 3e-3 } else { 1e-7 } {
            true => NewtonStep::Last(step),
            false => NewtonStep::Next(newton::shortened(step, 5.0)),
        }
    }
}

fn block(matrix: &DMatrix<f64>, positions: &[usize]) -> DMatrix<f64> {
    matrix.select_rows(positions).select_columns(positions)
}

#[cfg(test)]
mod tests;
