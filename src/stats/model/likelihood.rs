//! What a model must give in order to be fitted.

use nalgebra::{DMatrix, DVector};

use super::design::DesignMatrix;
use super::error::ModelError;

/// A log-likelihood with its gradient and the negative of its Hessian.
#[derive(Clone)]
pub struct Derivatives {
    pub ln_likelihood: f64,
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
}

impl Derivatives {
    pub(super) fn zeros(width: usize) -> Derivatives {
        let information = DMatrix::zeros(width, width);
        Derivatives { ln_likelihood: 0.0, score: DVector::zeros(width), information }
    }

    /// ℓ + sᵀd − ½ dᵀId and s − Id, after the step d.
    pub(super) fn of_quadratic_after(&self, step: &DVector<f64>) -> Derivatives {
        let score = &self.score - &self.information * step;
        let ln_likelihood = self.ln_likelihood + (&self.score + &score).dot(step) / 2.0;
        Derivatives { ln_likelihood, score, information: self.information.clone() }
    }

    /// Adds up parts in their order, where each has only the upper triangle of its information.
    pub(super) fn of_upper_triangles(width: usize, parts: Vec<Derivatives>) -> Derivatives {
        let mut total = Derivatives::zeros(width);
        for part in parts {
            total.ln_likelihood += part.ln_likelihood;
            total.score += part.score;
            total.information += part.information;
        }
        total.information.fill_lower_triangle_with_upper_triangle();
        total
    }
}

/// The outcome of each row with any weights, offset, strata and clusters, ready for many designs.
pub trait Likelihood: Sync {
    /// A design matrix in the form that this likelihood reads fastest.
    type Layout<'d>: Sync;
    const HAS_INTERCEPT: bool = false;
    /// Whether separated data get Firth's estimates, in place of infinite ones.
    const USES_FIRTH: bool = false;

    fn lay_out<'d>(&self, design: &DesignMatrix<'d>) -> Self::Layout<'d>;

    /// The coefficients from which Newton's method starts.
    fn start(&self, layout: &Self::Layout<'_>) -> DVector<f64>;

    fn derivatives(&self, layout: &Self::Layout<'_>, beta: &DVector<f64>) -> Derivatives;

    /// The variance of the score between clusters. Without clusters, errors are the model's.
    fn score_variance(
        &self,
        layout: &Self::Layout<'_>,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>>;

    /// Information up to this is rounding error, such as a column has that is constant within strata.
    fn negligible_information(&self) -> f64 {
        0.0
    }

    /// The design, if convergence is to be judged by its rows and not by the coefficients.
    fn rows_to_settle<'l>(_: &'l Self::Layout<'_>) -> Option<&'l DesignMatrix<'l>> {
        None
    }

    /// With Firth's (1993) penalty, ½ ln det I. Only a likelihood that uses it has them.
    fn firth_derivatives(&self, _: &Self::Layout<'_>, _: &DVector<f64>) -> Option<Derivatives> {
        None
    }
}
