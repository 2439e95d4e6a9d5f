//! The quadratic approximation with the intercept profiled out.
//!
//! A common indicator is much like the intercept, and descent would zigzag between the two. So each
//! column counts as centred at its weighted mean, though it is stored as it is and stays sparse.

use super::design::LassoColumn;
use crate::stats::model::coordinate_descent::Quadratic;

/// A free column can be constant in the rows of one fold.
const LEAST_CURVATURE: f64 = 1e-12;

pub(super) struct CentredQuadratic<'a> {
    columns: &'a [LassoColumn<'a>],
    gradients: Vec<f64>,
    curvatures: Vec<f64>,
    total_gradient: f64,
    total_curvature: f64,
    /// For each column, Σ curvature·x and Σ curvature·x².
    moments: Vec<[f64; 2]>,
}

impl<'a> CentredQuadratic<'a> {
    /// From the derivatives of each row.
    pub fn new(columns: &'a [LassoColumn<'a>], gradients: Vec<f64>, curvatures: Vec<f64>) -> Self {
        CentredQuadratic {
            total_gradient: gradients.iter().sum(),
            total_curvature: curvatures.iter().sum::<f64>().max(LEAST_CURVATURE),
            moments: columns.iter().map(|column| column.moments(&curvatures)).collect(),
            columns,
            gradients,
            curvatures,
        }
    }

    /// The best change of the intercept, after the shifts so far.
    pub fn intercept_change(&self) -> f64 {
        self.total_gradient / self.total_curvature
    }
}

impl Quadratic for &mut CentredQuadratic<'_> {
    fn gradient(&self, at: usize) -> f64 {
        let Some(at) = at.checked_sub(1) else { return 0.0 };
        self.columns[at].dot(&self.gradients) - self.moments[at][0] * self.intercept_change()
    }

    fn curvature(&mut self, at: usize) -> f64 {
        let Some(at) = at.checked_sub(1) else { return self.total_curvature };
        let [first, second] = self.moments[at];
        (second - first * first / self.total_curvature).max(LEAST_CURVATURE)
    }

    fn shift(&mut self, at: usize, change: f64) {
        if at > 0 && change != 0.0 {
            self.columns[at - 1].add_weighted(-change, &self.curvatures, &mut self.gradients);
            self.total_gradient -= change * self.moments[at - 1][0];
        }
    }
}
