//! Coordinate descent on a quadratic with a lasso penalty (Friedman, Hastie and Tibshirani 2010).
//!
//! In turn, each coefficient β with the gradient g and the curvature c becomes
//! S(g + cβ, λ) / (c + ridge), where the soft threshold S moves its argument towards 0 by λ.

use nalgebra::DVector;

use super::design::DesignMatrix;
use super::likelihood::Derivatives;

/// Σ λⱼ|βⱼ| + ridge·‖β‖² / 2, over the columns. The intercept is free.
#[derive(Clone, Copy)]
pub struct Penalty<'a> {
    /// Each column's λ.
    pub lasso: &'a [f64],
    pub ridge: f64,
}

/// The quadratic approximation of a log-likelihood. Coefficient 0 is the intercept.
pub(super) trait Quadratic {
    fn gradient(&self, at: usize) -> f64;
    fn curvature(&mut self, at: usize) -> f64;
    /// Brings the gradients up to date after a coefficient has changed.
    fn shift(&mut self, at: usize, change: f64);
}

pub(super) struct Descent {
    pub most_sweeps: usize,
    /// How far a coefficient may go from its start.
    pub longest_step: f64,
    /// Whether a change, at some curvature, calls for another sweep.
    pub is_large: fn(f64, f64) -> bool,
    /// Whether it settles the coefficients that are not 0 between sweeps of all.
    pub uses_active_set: bool,
}

impl Descent {
    pub fn run(
        &self,
        mut quadratic: impl Quadratic,
        start: &DVector<f64>,
        penalty: Penalty,
    ) -> DVector<f64> {
        let mut beta = start.clone();
        let mut is_full = true;
        for _ in 0..self.most_sweeps {
            let mut is_settled = true;
            for (at, coefficient) in beta.as_mut_slice().iter_mut().enumerate() {
                let is_out = at > 0 && *coefficient == 0.0;
                if is_out && !is_full {
                    continue;
                }
                let (threshold, ridge) =
                    if at == 0 { (0.0, 0.0) } else { (penalty.lasso[at - 1], penalty.ridge) };
                let gradient = quadratic.gradient(at);
                if is_out && gradient.abs() <= threshold {
                    continue;
                }
                let curvature = quadratic.curvature(at);
                let target = gradient + curvature * *coefficient;
                let next =
                    (target.abs() - threshold).max(0.0).copysign(target) / (curvature + ridge);
                let next = next.clamp(start[at] - self.longest_step, start[at] + self.longest_step);
                let change = next - std::mem::replace(coefficient, next);
                quadratic.shift(at, change);
                is_settled &= !(self.is_large)(change, curvature);
            }
            if is_full && is_settled {
                break;
            }
            is_full = is_settled || !self.uses_active_set;
        }
        beta
    }
}

/// Updates through the information, which suit few columns: a sweep reads no row.
impl Quadratic for Derivatives {
    fn gradient(&self, at: usize) -> f64 {
        self.score[at]
    }

    fn curvature(&mut self, at: usize) -> f64 {
        self.information[(at, at)]
    }

    fn shift(&mut self, at: usize, change: f64) {
        self.score.axpy(-change, &self.information.column(at), 1.0);
    }
}

/// Updates through each row's gradient, which suit many or sparse columns: no matrix is formed.
pub(super) struct RowQuadratic<'a> {
    pub design: &'a DesignMatrix<'a>,
    pub gradients: Vec<f64>,
    pub curvatures: Vec<f64>,
    /// The curvature of each coefficient that has been asked for.
    pub known: Vec<Option<f64>>,
}

impl Quadratic for RowQuadratic<'_> {
    fn gradient(&self, at: usize) -> f64 {
        match at {
            0 => self.gradients.iter().sum(),
            _ => self.design.columns[at - 1].dot(&self.gradients),
        }
    }

    fn curvature(&mut self, at: usize) -> f64 {
        *self.known[at].get_or_insert_with(|| match at {
            0 => self.curvatures.iter().sum(),
            _ => self.design.columns[at - 1].sum(&self.curvatures, |weight, x| weight * x * x),
        })
    }

    fn shift(&mut self, at: usize, change: f64) {
        let RowQuadratic { design, gradients, curvatures, .. } = self;
        match at {
            0 => crate::stats::lanes::add_scaled(gradients, -change, curvatures),
            _ => design.columns[at - 1].add_weighted(-change, curvatures, gradients),
        }
    }
}
