//! The profile of a model's likelihood in one ratio, on a fixed grid, by which sites are pooled.

use std::ops::RangeInclusive;

use nalgebra::{DMatrix, DVector};

use super::design::DesignMatrix;
use super::likelihood::{Derivatives, Likelihood};
use super::maximum_likelihood::FullRankModel;
use super::newton::{self, Iterate, NewtonStep, Objective};
use crate::stats::matrix::inverse;
use crate::stats::ratio_grid::{GridCurve, POINTS, ln_ratios, maximum_within_grid};

/// The logarithm of a ratio at which the profile's slope has reached its limit.
const FAR: f64 = 16.0;

/// For a column of 0 and 1.
#[derive(Debug, Clone)]
pub struct RatioProfile {
    points: [ProfilePoint; POINTS],
    maximum: f64,
    /// The events that bear on the ratio, of the reference and of the exposed. They are the slopes
    /// at the ends. An event in a set that has only one arm left is not among them.
    pub events: [u64; 2],
}

/// With its derivatives in the ratio's logarithm.
#[derive(Debug, Clone, Copy, Default)]
struct ProfilePoint {
    ln_likelihood: f64,
    slope: f64,
    information: f64,
}

impl RatioProfile {
    /// `None` if a fit does not converge.
    pub fn new<L: Likelihood>(
        likelihood: &L,
        design: &DesignMatrix,
        column: usize,
    ) -> Option<RatioProfile> {
        let (FullRankModel { layout, places, aliased, .. }, at_start) =
            FullRankModel::new(likelihood, design);
        let position = places.iter().position(|place| *place == column + 1);
        let Some(position) = position.filter(|_| !aliased.contains(&(column + 1))) else {
            return Some(RatioProfile { points: Default::default(), maximum: 0.0, events: [0; 2] });
        };
        let scale = design.columns[column].scaling.scale;
        let model = HeldModel { likelihood, layout: &layout, held: Some(position) };
        let beta = likelihood.start(&layout);
        let start = Iterate { beta, value: at_start.ln_likelihood, state: at_start };
        let fits = model.along_grid(&start, scale)?;
        let points: Option<Vec<_>> = fits.iter().map(|fit| model.point(fit, scale)).collect();
        let points = points?;
        let slopes = [-points[POINTS + 1].slope, points[0].slope];
        let events = slopes.map(|slope| (slope - 0.05).ceil().max(0.0) as u64);
        let best = fits.into_iter().max_by(|one, other| one.value.total_cmp(&other.value))?;
        let maximum = match events.contains(&0) {
            true => best.value,
            false => HeldModel { held: None, ..model }.maximise(best)?.value,
        };
        Some(RatioProfile { points: points[1..=POINTS].try_into().ok()?, maximum, events })
    }

    /// ±√(2 (maximum − ℓ)) at each ratio, negative below the estimate. The deviance is first divided
    /// by the ratio of the robust variance to the model's (Rao and Scott's first-order correction).
    pub fn signed_roots(&self, design_effect: f64) -> [f64; POINTS] {
        self.points.map(|point| {
            let deviance = 2.0 * (self.maximum - point.ln_likelihood).max(0.0);
            (deviance / design_effect).sqrt().copysign(-point.slope)
        })
    }

    /// The same for the likelihood of grouped data: that one arm's events lie in a range, given the
    /// events of both. It does not depend on where in the range they lie.
    ///
    /// An arm's slope is its events less their expectation, and the information is their variance.
    /// Their distribution is taken to be the binomial with those moments, which it is in pairs.
    pub fn signed_roots_of_range(&self, arm: usize, range: RangeInclusive<u64>) -> [f64; POINTS] {
        let sign = if arm == 1 { 1.0 } else { -1.0 };
        let means = self.points.map(|point| self.events[arm] as f64 - sign * point.slope);
        let variances = self.points.map(|point| point.information);
        let [mean, variance] = [means, variances]
            .map(|moments| GridCurve::through(moments.map(|moment| libm::log(moment.max(1e-9)))));
        let ln_chance = |ln_ratio| {
            let moments = [&mean, &variance].map(|curve| libm::exp(curve.at(ln_ratio)));
            ln_binomial_chance(moments, range.clone())
        };
        // A range from 0 grows ever more likely as the arm's rate falls.
        let (peak, maximum) = match range.start() {
            0 => (-sign * FAR, 0.0),
            _ => {
                let peak = maximum_within_grid(ln_chance);
                (peak, ln_chance(peak))
            }
        };
        ln_ratios().map(|ln_ratio| {
            (2.0 * (maximum - ln_chance(ln_ratio)).max(0.0)).sqrt().copysign(ln_ratio - peak)
        })
    }
}

/// The number of trials, mean / p, need not be whole. As p goes to 0 the count is Poisson.
fn ln_binomial_chance([mean, variance]: [f64; 2], range: RangeInclusive<u64>) -> f64 {
    let p = (1.0 - variance / mean).clamp(1e-9, 1.0 - 1e-9);
    let ln_none = mean / p * libm::log1p(-p);
    // Each count's chance, as a multiple of that of none.
    let mut relative = 1.0;
    let mut sum = 0.0;
    for count in 0..=*range.end() {
        sum += if range.contains(&count) { relative } else { 0.0 };
        relative *= (mean - count as f64 * p).max(0.0) / ((count + 1) as f64 * (1.0 - p));
    }
    (ln_none + libm::log(sum.min(f64::MAX))).min(0.0)
}

/// A likelihood as a function of all coefficients but one.
struct HeldModel<'m, 'd, L: Likelihood> {
    likelihood: &'m L,
    layout: &'m L::Layout<'d>,
    held: Option<usize>,
}

impl<L: Likelihood> HeldModel<'_, '_, L> {
    /// The fits at each ratio, and at a far one before and after. Each starts from its neighbour.
    fn along_grid(
        &self,
        start: &Iterate<Derivatives>,
        scale: f64,
    ) -> Option<Vec<Iterate<Derivatives>>> {
        let ln_ratios = ln_ratios();
        let (below, above) = ln_ratios.split_at(POINTS / 2);
        let mut fits = vec![self.maximise(start.clone())?];
        for ln_ratio in above[1..].iter().chain([&FAR]) {
            fits.push(self.fit_at(ln_ratio / scale, fits.last()?)?);
        }
        for ln_ratio in below.iter().rev().chain([&-FAR]) {
            fits.insert(0, self.fit_at(ln_ratio / scale, &fits[0])?);
        }
        Some(fits)
    }

    fn fit_at(&self, value: f64, near: &Iterate<Derivatives>) -> Option<Iterate<Derivatives>> {
        let mut moved = near.beta.clone();
        moved[self.held?] = value;
        let there = near.state.of_quadratic_after(&(&moved - &near.beta));
        let predicted = &moved + self.solve(&there.information, &there.score)?;
        [predicted, moved].into_iter().find_map(|beta| self.maximise(self.evaluate(beta)?))
    }

    /// The last step is taken in the quadratic approximation, which saves an evaluation.
    fn maximise(&self, start: Iterate<Derivatives>) -> Option<Iterate<Derivatives>> {
        let (last, step) = newton::maximise(&mut HeldModel { ..*self }, start);
        let step = step?;
        let state = last.state.of_quadratic_after(&step);
        Some(Iterate { beta: last.beta + step, value: state.ln_likelihood, state })
    }

    /// I⁻¹v among the free coefficients, with 0 for the held one. A slight ridge lets another
    /// coefficient go towards infinity, as that of a group without events does.
    fn solve(&self, information: &DMatrix<f64>, vector: &DVector<f64>) -> Option<DVector<f64>> {
        let mut information = information.clone();
        let mut vector = vector.clone();
        information.set_diagonal(&information.diagonal().map(|own| own + 1e-10 * (1.0 + own)));
        if let Some(held) = self.held {
            information.fill_row(held, 0.0);
            information.fill_column(held, 0.0);
            information[(held, held)] = 1.0;
            vector[held] = 0.0;
        }
        Some(inverse(&information)? * vector)
    }

    fn point(&self, fit: &Iterate<Derivatives>, scale: f64) -> Option<ProfilePoint> {
        let held = self.held?;
        let Derivatives { ln_likelihood, score, information } = &fit.state;
        let shared = information.column(held).into_owned();
        let explained = shared.dot(&self.solve(information, &shared)?);
        Some(ProfilePoint {
            ln_likelihood: *ln_likelihood,
            slope: score[held] / scale,
            information: (shared[held] - explained) / (scale * scale),
        })
    }
}

impl<L: Likelihood> Objective for HeldModel<'_, '_, L> {
    type State = Derivatives;

    fn most_steps(&self) -> usize {
        100
    }

    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Derivatives>> {
        let state = self.likelihood.derivatives(self.layout, &beta);
        let value = state.ln_likelihood;
        value.is_finite().then_some(Iterate { beta, value, state })
    }

    fn step(&mut self, from: &Iterate<Derivatives>, _: usize) -> NewtonStep {
        let Derivatives { score, information, .. } = &from.state;
        match self.solve(information, score) {
            Some(step) if step.dot(score) < 1e-4 => NewtonStep::Last(step),
            Some(step) => NewtonStep::Next(newton::shortened(step, 5.0)),
            None => NewtonStep::Stop,
        }
    }
}

#[cfg(test)]
mod tests;
