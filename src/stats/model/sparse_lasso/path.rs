//! The lasso of some rows at one penalty after another, each from the solution before.
//!
//! Proximal Newton steps read only a working set: the indicators that are in the model, and those
//! whose gradient is near the penalty. One pass over the others then shows whether it was enough.

use nalgebra::DVector;
use rayon::prelude::*;

use super::design::{LassoColumn, LassoDesign};
use super::quadratic::CentredQuadratic;
use crate::stats::model::coordinate_descent::{Descent, Penalty};
use crate::stats::model::glm::Glm;
use crate::stats::model::logistic::Logistic;
use crate::stats::model::newton::{self, Iterate, NewtonStep, Objective};

/// An indicator joins the working set at this share of the penalty, since its gradient may yet grow.
/// That is the strong rule of Tibshirani et al. (2012), for penalties that fall by a fifth.
const NEAR_PENALTY: f64 = 0.75;

/// When a solution is near enough. All are on the scale of the mean log-likelihood.
pub(super) struct LassoTolerance {
    descent: Descent,
    /// No Newton step follows one that gained less.
    least_gain: f64,
    /// The share of the penalty by which a gradient outside the working set may exceed it.
    slack: f64,
}

/// About glmnet's default, which is enough to compare penalties.
pub(super) const FOR_FOLDS: LassoTolerance = LassoTolerance {
    descent: descent(|change, curvature| curvature * change * change >= 1e-7),
    least_gain: 1e-4,
    slack: 0.05,
};

pub(super) const FOR_RESULT: LassoTolerance = LassoTolerance {
    descent: descent(|change, curvature| curvature * change * change >= 1e-12),
    least_gain: 1e-10,
    slack: 1e-6,
};

const fn descent(is_large: fn(f64, f64) -> bool) -> Descent {
    Descent { most_sweeps: 200, longest_step: 4.0, is_large, uses_active_set: true }
}

#[derive(Clone)]
pub(super) struct LassoCoefficients {
    /// The intercept, and those of the free columns.
    pub free: Vec<f64>,
    pub slopes: Vec<f64>,
}

pub(super) struct LassoPath<'a> {
    design: &'a LassoDesign<'a>,
    /// Its weights add up to 1, and are 0 in the rows that are held out.
    glm: Glm<'a, Logistic, bool>,
    pub coefficients: LassoCoefficients,
    /// For every row, once it has been solved.
    pub log_odds: Vec<f64>,
    /// The size of the gradient of each indicator that is not in the model.
    pub gradients: Vec<f64>,
}

impl<'a> LassoPath<'a> {
    pub fn new(
        design: &'a LassoDesign<'a>,
        outcome: &'a [bool],
        weights: &'a [f64],
        start: LassoCoefficients,
    ) -> Self {
        LassoPath {
            design,
            glm: Glm::new(Logistic, outcome, Some(weights), None),
            coefficients: start,
            log_odds: Vec::new(),
            gradients: vec![0.0; design.indicators.len()],
        }
    }

    pub fn solve(&mut self, penalty: f64, tolerance: &LassoTolerance) {
        let mut is_working = vec![false; self.gradients.len()];
        loop {
            let candidates = self.coefficients.slopes.iter().zip(&self.gradients);
            for (is_working, (slope, gradient)) in is_working.iter_mut().zip(candidates) {
                *is_working |= *slope != 0.0 || *gradient > NEAR_PENALTY * penalty;
            }
            let working = Vec::from_iter((0..is_working.len()).filter(|at| is_working[*at]));
            self.maximise(&working, penalty, tolerance);
            self.update_gradients();
            let limit = penalty * (1.0 + tolerance.slack);
            if (0..is_working.len()).all(|at| is_working[at] || self.gradients[at] <= limit) {
                return;
            }
        }
    }

    fn maximise(&mut self, working: &[usize], penalty: f64, tolerance: &LassoTolerance) {
        let LassoCoefficients { free, slopes } = &mut self.coefficients;
        let mut penalties = vec![0.0; self.design.free.len()];
        penalties.extend(working.iter().map(|_| penalty));
        let mut objective = WorkingModel {
            glm: &self.glm,
            rows: self.design.rows,
            columns: self.design.columns(working),
            penalties,
            tolerance,
            previous: f64::NEG_INFINITY,
        };
        let start = free.iter().copied().chain(working.iter().map(|at| slopes[*at]));
        let start = Vec::from_iter(start).into();
        let start = match std::mem::take(&mut self.log_odds) {
            log_odds if log_odds.is_empty() => objective.at(start),
            log_odds => objective.iterate(start, log_odds),
        };
        let (best, _) = newton::maximise(&mut objective, start);
        let (of_free, of_working) = best.beta.as_slice().split_at(free.len());
        free.copy_from_slice(of_free);
        working.iter().zip(of_working).for_each(|(at, slope)| slopes[*at] = *slope);
        self.log_odds = best.state;
    }

    fn update_gradients(&mut self) {
        let (of_rows, _) = self.glm.rows().row_derivatives(&self.log_odds);
        let indicators = self.design.indicators.par_iter().zip(&self.coefficients.slopes);
        let sizes = indicators.map(|(rows, slope)| match *slope == 0.0 {
            true => LassoColumn::Indicator(rows).dot(&of_rows).abs(),
            false => 0.0,
        });
        sizes.collect_into_vec(&mut self.gradients);
    }
}

struct WorkingModel<'a> {
    glm: &'a Glm<'a, Logistic, bool>,
    rows: usize,
    columns: Vec<LassoColumn<'a>>,
    /// One for each column.
    penalties: Vec<f64>,
    tolerance: &'a LassoTolerance,
    /// The value before the latest step.
    previous: f64,
}

impl WorkingModel<'_> {
    fn at(&self, beta: DVector<f64>) -> Iterate<Vec<f64>> {
        let mut log_odds = vec![beta[0]; self.rows];
        for (column, slope) in self.columns.iter().zip(beta.iter().skip(1)) {
            if *slope != 0.0 {
                column.add(*slope, &mut log_odds);
            }
        }
        self.iterate(beta, log_odds)
    }

    fn iterate(&self, beta: DVector<f64>, log_odds: Vec<f64>) -> Iterate<Vec<f64>> {
        let slopes = self.penalties.iter().zip(beta.iter().skip(1));
        let penalty: f64 = slopes.map(|(penalty, slope)| penalty * slope.abs()).sum();
        Iterate { value: self.glm.rows().ln_likelihood(&log_odds) - penalty, beta, state: log_odds }
    }
}

impl Objective for WorkingModel<'_> {
    /// The log odds.
    type State = Vec<f64>;

    fn most_steps(&self) -> usize {
        50
    }

    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Vec<f64>>> {
        Some(self.at(beta))
    }

    fn step(&mut self, from: &Iterate<Vec<f64>>, _: usize) -> NewtonStep {
        let gain = from.value - std::mem::replace(&mut self.previous, from.value);
        if gain < self.tolerance.least_gain {
            return NewtonStep::Stop;
        }
        let (gradients, curvatures) = self.glm.rows().row_derivatives(&from.state);
        let mut quadratic = CentredQuadratic::new(&self.columns, gradients, curvatures);
        let penalty = Penalty { lasso: &self.penalties, ridge: 0.0 };
        let mut step = self.tolerance.descent.run(&mut quadratic, &from.beta, penalty) - &from.beta;
        step[0] = quadratic.intercept_change();
        NewtonStep::Next(step)
    }
}
