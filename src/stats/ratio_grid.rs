//! The ratios at which a likelihood is published, and smooth curves through values at them.

use nalgebra::{DMatrix, DVector};

use super::line_search::maximum_among;
use super::spline;

pub const POINTS: usize = 9;
/// The same for all data, so that the grid itself tells nothing.
pub const RATIOS: [f64; POINTS] = [0.02, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 50.0];

pub fn ln_ratios() -> [f64; POINTS] {
    RATIOS.map(libm::log)
}

/// The logarithm of the ratio, within the grid, at which a function of that is greatest.
pub fn maximum_within_grid(function: impl Fn(f64) -> f64) -> f64 {
    let end = ln_ratios()[POINTS - 1];
    let candidates = (-40..=40).map(|step| end * f64::from(step) / 40.0);
    maximum_among(&Vec::from_iter(candidates), function)
}

/// The natural cubic spline, in the ratio's logarithm, through a value at each ratio.
#[derive(Debug, Clone)]
pub struct GridCurve {
    knots: [f64; POINTS],
    coefficients: DVector<f64>,
}

fn basis(ln_ratio: f64, knots: &[f64; POINTS]) -> [f64; POINTS] {
    let mut terms = [1.0; POINTS];
    spline::basis(ln_ratio, knots, &mut terms[1..]);
    terms
}

impl GridCurve {
    pub fn through(values: [f64; POINTS]) -> GridCurve {
        let knots = ln_ratios();
        let rows = knots.map(|knot| basis(knot, &knots));
        let system = DMatrix::from_fn(POINTS, POINTS, |row, column| rows[row][column]);
        let coefficients = system.lu().solve(&DVector::from_row_slice(&values));
        GridCurve { knots, coefficients: coefficients.expect("the knots differ") }
    }

    pub fn at(&self, ln_ratio: f64) -> f64 {
        let terms = basis(ln_ratio, &self.knots);
        terms.iter().zip(&self.coefficients).map(|(term, coefficient)| term * coefficient).sum()
    }
}
