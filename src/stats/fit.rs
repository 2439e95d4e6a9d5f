//! What the models share: their results, and Newton's method.

use nalgebra::{DMatrix, DVector};

use super::design::Design;
use super::matrix::{independent_columns, inverse};

#[derive(Debug, Clone, Copy)]
pub struct Coefficient {
    pub estimate: f64,
    pub se: f64,
}

impl Coefficient {
    pub(super) fn checked(self) -> Result<Coefficient, Gap> {
        if self.se.is_nan() { Err(Gap::WithoutError) } else { Ok(self) }
    }
}

/// Why a column of a fitted model has no coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// It is constant wherever rows are compared, or others add up to it.
    Aliased,
    Infinite,
    /// Its robust error has collapsed.
    WithoutError,
}

/// Why a model has no fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    NoConvergence,
    TooFewClusters,
}

#[derive(Debug)]
pub struct Fit {
    pub intercept: Option<f64>,
    pub coefficients: Vec<Result<Coefficient, Gap>>,
    pub is_firth: bool,
}

pub(super) struct Sums {
    pub ln_likelihood: f64,
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
}

/// The columns of a model without an intercept that it can tell apart.
pub(super) struct Identified {
    pub design: Design,
    /// Where the design's columns stand among those given.
    pub kept: Vec<usize>,
    is_identified: Vec<bool>,
}

pub(super) struct Optimum {
    pub beta: DVector<f64>,
    pub covariance: DMatrix<f64>,
    pub is_infinite: Vec<bool>,
}

impl Fit {
    pub(super) fn all_aliased(columns: usize) -> Fit {
        Fit { intercept: None, coefficients: vec![Err(Gap::Aliased); columns], is_firth: false }
    }
}

impl Identified {
    /// Gives the sums at zero too, or `None` if no column is left. `events` is their total weight.
    pub fn new(
        columns: &[&[f64]],
        rows: &[u32],
        events: f64,
        sums: impl Fn(&Design, &DVector<f64>) -> Sums,
    ) -> Option<(Identified, Sums)> {
        columns.first()?;
        let mut design = Design::new(columns, rows);
        let mut at_zero = sums(&design, &DVector::zeros(design.width));
        let mut information = at_zero.information.clone();
        for column in 0..design.width {
            // A column that is constant within strata is left with rounding error only.
            if information[(column, column)] < 1e-10 * events {
                information.fill_row(column, 0.0);
                information.fill_column(column, 0.0);
            }
        }
        let (kept, is_identified) = independent_columns(&information);
        kept.first()?;
        if kept.len() < columns.len() {
            design = Design::new(&Vec::from_iter(kept.iter().map(|at| columns[*at])), rows);
            at_zero = sums(&design, &DVector::zeros(design.width));
        }
        Some((Identified { design, kept, is_identified }, at_zero))
    }

    pub fn fit(&self, optimum: &Optimum, variances: &DVector<f64>, is_firth: bool) -> Fit {
        let mut fit = Fit { is_firth, ..Fit::all_aliased(self.is_identified.len()) };
        for (at, column) in self.kept.iter().enumerate() {
            let spread = self.design.spreads[at];
            let (estimate, se) = (optimum.beta[at] / spread, variances[at].sqrt() / spread);
            fit.coefficients[*column] = match (self.is_identified[*column], optimum.is_infinite[at])
            {
                (false, _) => Err(Gap::Aliased),
                (_, true) => Err(Gap::Infinite),
                _ => Coefficient { estimate, se }.checked(),
            };
        }
        fit
    }
}

/// Newton's method from zero, for standardised columns.
///
/// Where the likelihood levels off while some coefficients keep moving, those are infinite, and
/// the rest have reached their limits. A penalised likelihood `is_bounded`, and has none such.
pub(super) fn maximise(
    mut current: Sums,
    is_bounded: bool,
    mut sums: impl FnMut(&DVector<f64>) -> Sums,
) -> Option<Optimum> {
    let mut beta = DVector::zeros(current.score.len());
    let mut was_level = false;
    for _ in 0..if is_bounded { 2000 } else { 200 } {
        let covariance = inverse(&current.information)?;
        let mut step = &covariance * &current.score;
        let gain = step.dot(&current.score);
        let is_level = gain < 1e-9 && !is_bounded;
        let diverges = was_level && is_level && step.amax() > 1e-4;
        if step.amax() < 1e-8 || diverges || is_bounded && gain < 1e-14 {
            // One that is compared only with infinite ones stands still, but nothing is known of it.
            let is_lost =
                |at: usize| diverges && (step[at].abs() > 1e-4 || covariance[(at, at)] > 1e4);
            let is_infinite = (0..step.len()).map(is_lost).collect();
            return Some(Optimum { beta: beta + step, covariance, is_infinite });
        }
        was_level = is_level;
        step *= (5.0 / step.amax()).min(1.0);
        let floor = current.ln_likelihood - 1e-11 * (1.0 + current.ln_likelihood.abs());
        (beta, current) = (0..40).find_map(|_| {
            let tried = &beta + &step;
            step /= 2.0;
            let found = sums(&tried);
            let is_sound = found.ln_likelihood.is_finite() && inverse(&found.information).is_some();
            (is_sound && found.ln_likelihood >= floor).then_some((tried, found))
        })?;
    }
    None
}
