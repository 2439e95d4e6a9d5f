//! A fitted model, and what can be asked of it.

use nalgebra::{DMatrix, DVector};

use super::design::{DesignColumn, DesignMatrix, Scaling};
use super::error::ModelError;

/// A robust variance under this share of the model's own is rounding error.
const LEAST_VARIANCE_RATIO: f64 = 1e-6;

/// Its methods answer on the columns' original scale. It keeps the standardised one, on which
/// columns far from 0 lose no digits.
#[derive(Debug)]
pub struct Fit {
    /// With Firth's penalty, if it has that.
    pub ln_likelihood: f64,
    pub is_firth: bool,
    /// Whether any coefficient is, even one that is aliased too.
    pub(super) is_infinite: bool,
    has_intercept: bool,
    /// These two have one for each column.
    pub(super) terms: Vec<usize>,
    scalings: Vec<Scaling>,
    /// These four have a place for the intercept, even if there is none, and then one for each column.
    pub(super) beta: DVector<f64>,
    pub(super) failures: Vec<Option<ModelError>>,
    /// The sandwich where there are clusters, or else the same as the next.
    pub(super) covariance: DMatrix<f64>,
    /// The inverse of the information.
    pub(super) model_covariance: DMatrix<f64>,
}

/// A linear combination of coefficients.
#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    pub value: f64,
    pub standard_error: f64,
}

impl Fit {
    pub(super) fn zeros(design: &DesignMatrix, has_intercept: bool, ln_likelihood: f64) -> Fit {
        let places = design.columns.len() + 1;
        Fit {
            ln_likelihood,
            is_firth: false,
            is_infinite: false,
            has_intercept,
            terms: design.columns.iter().map(|column| column.term).collect(),
            scalings: design.columns.iter().map(|column| column.scaling).collect(),
            beta: DVector::zeros(places),
            failures: vec![None; places],
            covariance: DMatrix::zeros(places, places),
            model_covariance: DMatrix::zeros(places, places),
        }
    }

    pub fn has_aliased_column(&self) -> bool {
        self.failures.contains(&Some(ModelError::Aliased))
    }

    /// The positions of a term's columns.
    pub fn columns_of(&self, term: usize) -> impl Iterator<Item = usize> {
        (0..self.terms.len()).filter(move |column| self.terms[*column] == term)
    }

    pub fn coefficient(&self, column: usize) -> Result<Contrast, ModelError> {
        self.contrast(0.0, &[(column, 1.0)])
    }

    pub fn coefficients(&self) -> impl Iterator<Item = Result<Contrast, ModelError>> {
        (0..self.terms.len()).map(|column| self.coefficient(column))
    }

    pub fn intercept(&self) -> Option<f64> {
        let factors = self.standardised(1.0, &[]).ok().filter(|_| self.has_intercept)?;
        Some(self.value(&factors))
    }

    /// cᵀβ with the standard error √(cᵀVc), where c has a factor for the intercept and for some columns.
    ///
    /// With 1 and a row's values it is that row's linear predictor. A model without an intercept
    /// then compares the row with one at the means of the dense columns.
    pub fn contrast(
        &self,
        intercept: f64,
        columns: &[(usize, f64)],
    ) -> Result<Contrast, ModelError> {
        let factors = self.standardised(intercept, columns)?;
        let variance = bilinear(&factors, &self.covariance, &factors);
        let value = self.value(&factors);
        (variance > LEAST_VARIANCE_RATIO * bilinear(&factors, &self.model_covariance, &factors))
            .then(|| Contrast { value, standard_error: variance.sqrt() })
            .ok_or(ModelError::NoVariance)
    }

    /// The standard error of a smooth function with this gradient, by the delta method. Columns that
    /// have no estimate of their own may have a part in it, as they have in a prediction.
    pub fn delta_error(&self, intercept: f64, columns: &[(usize, f64)]) -> f64 {
        let factors = self.factors(intercept, columns);
        bilinear(&factors, &self.covariance, &factors).sqrt()
    }

    /// A coefficient's robust variance over the model's, but at least 1. Without an estimate it is 1.
    pub fn design_effect(&self, column: usize) -> f64 {
        let place = (column + 1, column + 1);
        let ratio = self.covariance[place] / self.model_covariance[place];
        if self.failures[column + 1].is_none() { ratio.max(1.0) } else { 1.0 }
    }

    /// The number of coefficients that were fitted, with any intercept.
    pub fn rank(&self) -> usize {
        self.model_covariance.diagonal().iter().filter(|variance| **variance > 0.0).count()
    }

    /// What Wald's test of these columns needs: the coefficients of those that add to the columns
    /// before them, and their covariance. `None` without any, or if one is infinite.
    pub fn tested(&self, columns: &[usize]) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let mut places = Vec::from_iter(columns.iter().map(|column| column + 1));
        places.retain(|place| self.model_covariance[(*place, *place)] > 0.0);
        if places.is_empty()
            || places.iter().any(|at| self.failures[*at] == Some(ModelError::Infinite))
        {
            return None;
        }
        let scales = places.iter().map(|place| self.scalings[place - 1].scale);
        let scales = DMatrix::from_diagonal(&DVector::from_iterator(places.len(), scales));
        let covariance = self.covariance.select_rows(&places).select_columns(&places);
        Some((&scales * self.beta.select_rows(&places), &scales * covariance * &scales))
    }

    /// As [`Fit::tested`], for the difference within each pair of columns. `None` unless all have estimates.
    pub fn differences(&self, pairs: &[[usize; 2]]) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let each = pairs
            .iter()
            .map(|[one, other]| self.standardised(0.0, &[(*one, 1.0), (*other, -1.0)]).ok());
        let each = each.collect::<Option<Vec<_>>>().filter(|each| !each.is_empty())?;
        let values =
            DVector::from_iterator(each.len(), each.iter().map(|factors| self.value(factors)));
        let covariance = DMatrix::from_fn(each.len(), each.len(), |row, column| {
            bilinear(&each[row], &self.covariance, &each[column])
        });
        Some((values, covariance))
    }

    fn value(&self, factors: &[(usize, f64)]) -> f64 {
        factors.iter().map(|(place, factor)| factor * self.beta[*place]).sum()
    }

    /// For a model that was fitted to (y − shift) / scale, that of y.
    pub fn unscale(&mut self, shift: f64, scale: f64) {
        self.beta *= scale;
        self.beta[0] += shift;
        self.inflate_variance(scale * scale);
    }

    pub fn inflate_variance(&mut self, dispersion: f64) {
        self.covariance *= dispersion;
        self.model_covariance *= dispersion;
    }

    /// Of any intercept and then the columns; robust if the likelihood has clusters. It is NaN for a
    /// coefficient that is aliased or infinite.
    pub fn covariance(&self) -> DMatrix<f64> {
        let intercept = self.has_intercept.then(|| self.standardised(1.0, &[]));
        let columns = (0..self.terms.len()).map(|column| self.standardised(0.0, &[(column, 1.0)]));
        let all = Vec::from_iter(intercept.into_iter().chain(columns));
        DMatrix::from_fn(all.len(), all.len(), |row, column| match (&all[row], &all[column]) {
            (Ok(one), Ok(other)) => bilinear(one, &self.covariance, other),
            _ => f64::NAN,
        })
    }

    /// The linear predictor of each row of a design with the same columns, which may hold other data.
    pub fn predict(&self, design: &DesignMatrix, offset: Option<&[f64]>) -> Vec<f64> {
        assert_eq!(design.columns.len(), self.scalings.len(), "the design is of another model");
        let mut design = design.clone();
        let mut beta = self.beta.clone();
        for (place, (column, scaling)) in (1..).zip(design.columns.iter_mut().zip(&self.scalings)) {
            column.scaling = *scaling;
            // A sparse column cannot be centred, so the intercept takes that over.
            if let DesignColumn::Sparse(..) = column.values {
                beta[0] += self.beta[place] * scaling.apply(0.0);
                column.scaling.centre = 0.0;
            }
        }
        design.linear_predictors(beta.as_slice(), offset)
    }

    /// The same as [`Fit::factors`], for a contrast whose coefficients all have estimates.
    fn standardised(
        &self,
        intercept: f64,
        columns: &[(usize, f64)],
    ) -> Result<Vec<(usize, f64)>, ModelError> {
        let factors = self.factors(intercept, columns);
        factors.iter().find_map(|(place, _)| self.failures[*place]).map_or(Ok(factors), Err)
    }

    /// A contrast's factors on the standardised coefficients, each after its place, without zeros.
    fn factors(&self, intercept: f64, columns: &[(usize, f64)]) -> Vec<(usize, f64)> {
        let mut given = vec![0.0; self.scalings.len()];
        columns.iter().for_each(|(column, factor)| given[*column] += factor);
        let mut factors = Vec::from_iter((intercept != 0.0).then_some((0, intercept)));
        for (place, (factor, scaling)) in (1..).zip(given.into_iter().zip(&self.scalings)) {
            if factor != 0.0 || intercept * scaling.centre != 0.0 {
                factors.push((place, (factor - intercept * scaling.centre) * scaling.scale));
            }
        }
        factors
    }
}

/// aᵀMb.
fn bilinear(one: &[(usize, f64)], matrix: &DMatrix<f64>, other: &[(usize, f64)]) -> f64 {
    let pairs = one.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
    pairs.map(|((row, a), (column, b))| a * matrix[(*row, *column)] * b).sum()
}
