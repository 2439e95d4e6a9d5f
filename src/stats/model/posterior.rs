//! The normal approximation to the posterior of a generalised linear model, whose coefficients have
//! independent normal priors. It exists even where the data are separated or the columns aliased.

use nalgebra::{Cholesky, DVector, Dyn};

use super::design::{DesignColumn, DesignMatrix};
use super::family::GlmFamily;
use super::glm::Glm;
use super::likelihood::Likelihood;
use super::newton::{self, Iterate, NewtonStep, Objective};

const INTERCEPT_PRECISION: f64 = 0.01;

/// Columns of about unit size, and the precisions of the priors, the intercept's first.
pub struct RidgeDesign<'a> {
    design: DesignMatrix<'a>,
    precisions: DVector<f64>,
}

pub struct Posterior {
    /// The intercept, and then a slope for each column.
    pub mode: DVector<f64>,
    /// −2 times the log posterior at the mode, which for a normal outcome is the sum of squares.
    pub deviance: f64,
    precision: Cholesky<f64, Dyn>,
}

impl<'a> RidgeDesign<'a> {
    pub fn new(rows: usize, columns: impl Iterator<Item = (DesignColumn<'a>, f64)>) -> Self {
        let (columns, precisions): (Vec<_>, Vec<_>) = columns.unzip();
        RidgeDesign {
            design: DesignMatrix::unscaled(rows, columns),
            precisions: DVector::from_vec(precisions).insert_row(0, INTERCEPT_PRECISION),
        }
    }

    pub fn predict(&self, beta: &DVector<f64>, offset: Option<&[f64]>) -> Vec<f64> {
        self.design.linear_predictors(beta.as_slice(), offset)
    }

    /// A `start` with the wrong number of coefficients is passed over.
    pub fn posterior<F: GlmFamily>(
        &self,
        glm: &Glm<F, f64>,
        start: Option<DVector<f64>>,
    ) -> Option<Posterior> {
        let layout = glm.lay_out(&self.design);
        let mut objective = LogPosterior { glm, layout: &layout, precisions: &self.precisions };
        let warm = start.filter(|start| start.len() == self.precisions.len());
        let first = (warm.and_then(|start| objective.evaluate(start)))
            .or_else(|| objective.evaluate(glm.start(&layout)))?;
        let (last, _) = newton::maximise(&mut objective, first);
        let Curvature { step, gain, precision } = last.state;
        Some(Posterior { mode: last.beta + step, deviance: -2.0 * last.value - gain, precision })
    }
}

impl Posterior {
    /// The coefficients that lie so many standard deviations from the mode, in each of as many
    /// independent directions.
    pub fn at(&self, mut deviates: DVector<f64>) -> DVector<f64> {
        self.precision.l_dirty().tr_solve_lower_triangular_mut(&mut deviates);
        deviates + &self.mode
    }
}

struct LogPosterior<'a, 'd, L: Likelihood> {
    glm: &'a L,
    layout: &'a L::Layout<'d>,
    precisions: &'a DVector<f64>,
}

struct Curvature {
    step: DVector<f64>,
    /// Twice what the step should add.
    gain: f64,
    precision: Cholesky<f64, Dyn>,
}

impl<L: Likelihood> Objective for LogPosterior<'_, '_, L> {
    type State = Curvature;

    fn most_steps(&self) -> usize {
        100
    }

    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Curvature>> {
        let mut derivatives = self.glm.derivatives(self.layout, &beta);
        let pull = self.precisions.component_mul(&beta);
        let value = derivatives.ln_likelihood - pull.dot(&beta) / 2.0;
        let score = derivatives.score - pull;
        derivatives
            .information
            .set_diagonal(&(derivatives.information.diagonal() + self.precisions));
        let precision = derivatives.information.cholesky()?;
        let step = precision.solve(&score);
        let gain = step.dot(&score);
        let state = Curvature { step, gain, precision };
        (value + gain).is_finite().then_some(Iterate { beta, value, state })
    }

    /// The error that a last step leaves is about its square, which is far less than a draw adds.
    fn step(&mut self, from: &Iterate<Curvature>, _: usize) -> NewtonStep {
        let Curvature { step, gain, .. } = &from.state;
        match step.amax() < 0.03 || *gain < 0.05 {
            true => NewtonStep::Last(step.clone()),
            false => NewtonStep::Next(newton::shortened(step.clone(), 5.0)),
        }
    }
}
