//! Logistic regression with the adaptive lasso (Zou 2006), its penalty chosen by BIC.

use libm::{exp, log};
use nalgebra::DVector;

use super::design::DesignMatrix;
use super::glm::Glm;
use super::likelihood::Likelihood;
use super::logistic::Logistic;
use super::penalised::{self, Penalty};
use super::robust::sandwich;
use crate::stats::matrix::inverse;

const PENALTIES: usize = 100;
/// The last penalty, as a share of the first.
const LEAST_PENALTY: f64 = 1e-3;
const WEIGHTS: (f64, f64) = (1e-4, 1e4);

/// Columns with a mean of 0 and a mean square of 1, and outcomes of both kinds.
pub struct AdaptiveLasso<'a> {
    pub columns: &'a [Vec<f64>],
    pub outcomes: &'a [bool],
}

#[derive(Debug, Clone)]
pub struct PathPoint {
    pub penalty: f64,
    pub intercept: f64,
    pub slopes: Vec<f64>,
    pub bic: f64,
}

impl AdaptiveLasso<'_> {
    /// The point of least BIC, and each column's weight in the penalty.
    pub fn choose(&self) -> (PathPoint, Vec<f64>) {
        let weights = self.weights();
        let best =
            self.path(&weights).into_iter().min_by(|one, other| one.bic.total_cmp(&other.bic));
        (best.expect("a path starts with the null model"), weights)
    }

    fn size(&self) -> f64 {
        self.outcomes.len() as f64
    }

    fn model(&self) -> (Glm<'_, Logistic, bool>, DesignMatrix<'_>) {
        let design = DesignMatrix::of_standardised(self.outcomes.len(), self.columns);
        (Glm::new(Logistic, self.outcomes, None, None), design)
    }

    fn null_model(&self) -> DVector<f64> {
        let cases = self.outcomes.iter().filter(|is_case| **is_case).count() as f64;
        DVector::zeros(self.columns.len()).insert_row(0, log(cases / (self.size() - cases)))
    }

    /// 1 / |β| from a ridge fit, which exists even where cases are separated or the columns
    /// outnumber them.
    fn weights(&self) -> Vec<f64> {
        let (glm, design) = self.model();
        let ridge = self.columns.len() as f64 / self.size();
        let penalty = Penalty { lasso: &vec![0.0; self.columns.len()], ridge };
        let beta = penalised::maximise(&glm, &design, penalty, self.null_model());
        beta.iter().skip(1).map(|slope| (1.0 / slope.abs()).clamp(WEIGHTS.0, WEIGHTS.1)).collect()
    }

    /// It ends early where the number of slopes alone costs more than the null model.
    pub fn path(&self, weights: &[f64]) -> Vec<PathPoint> {
        let (glm, design) = self.model();
        let mut beta = self.null_model();
        // The least penalty that keeps every slope at 0.
        let (gradients, _) = glm.rows().row_derivatives(&glm.predictors(&design, &beta));
        let first = (design.columns.iter().zip(weights))
            .map(|(column, weight)| column.dot(&gradients).abs() / (self.size() * weight))
            .fold(0.0, f64::max);
        let mut path: Vec<PathPoint> = Vec::new();
        for step in 0..PENALTIES {
            let penalty = first * exp(log(LEAST_PENALTY) * step as f64 / (PENALTIES - 1) as f64);
            if step > 0 {
                let lasso = &Vec::from_iter(weights.iter().map(|weight| weight * penalty));
                beta = penalised::maximise(&glm, &design, Penalty { lasso, ridge: 0.0 }, beta);
            }
            let slopes = beta.as_slice()[1..].to_vec();
            let parameters = 1 + slopes.iter().filter(|slope| **slope != 0.0).count();
            let complexity = log(self.size()) * parameters as f64;
            let bic = complexity - 2.0 * glm.rows().ln_likelihood(&glm.predictors(&design, &beta));
            path.push(PathPoint { penalty, intercept: beta[0], slopes, bic });
            if complexity > path[0].bic {
                break;
            }
        }
        path
    }

    /// Zou's sandwich (his section 3.6), in which the penalty on β acts as a ridge of λw / |β|.
    /// A slope of 0 has none.
    pub fn standard_errors(&self, point: &PathPoint, weights: &[f64]) -> Vec<Option<f64>> {
        let (glm, design) = self.model();
        let active = Vec::from_iter((0..weights.len()).filter(|at| point.slopes[*at] != 0.0));
        let design = design.of_terms(|at| point.slopes[at] != 0.0);
        let slopes =
            DVector::from_iterator(active.len(), active.iter().map(|at| point.slopes[*at]));
        let information = glm
            .derivatives(&glm.lay_out(&design), &slopes.insert_row(0, point.intercept))
            .information;
        let mut with_ridge = information.clone();
        for (place, at) in (1..).zip(&active) {
            with_ridge[(place, place)] +=
                self.size() * point.penalty * weights[*at] / point.slopes[*at].abs();
        }
        let covariance = inverse(&with_ridge).map(|bread| sandwich(&bread, &information, false));
        let mut errors = vec![None; weights.len()];
        for (place, at) in (1..).zip(active) {
            errors[at] = covariance.as_ref().map(|covariance| covariance[(place, place)].sqrt());
        }
        errors
    }
}
