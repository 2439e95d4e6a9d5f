//! From a frame to differences in means.

use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::Numbers;
use crate::methods::regression::estimation::*;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::results::Scale;
use crate::stats::model::gaussian::Gaussian;
use crate::stats::model::within_strata::WithinStrata;
use crate::stats::model::{self, DesignMatrix, Glm, ModelError};
use crate::stats::summary::{mean, variance};

pub(super) struct LinearResults<'a> {
    pub regression: Regression<'a>,
    /// Of the outcome.
    pub sd: f64,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<LinearResults<'a>, Diagnostic> {
    let regression = regress(input, &LinearFamily)?;
    let sd = variance(&outcomes(input, &regression.rows)).unwrap_or(0.0).sqrt();
    Ok(LinearResults { regression, sd })
}

struct LinearFamily;

struct LinearModel<'r> {
    rows: &'r ModelRows,
    /// Of the outcomes less their mean, over their standard deviation.
    glm: Glm<'r, Gaussian, f64>,
    mean: f64,
    sd: f64,
    stratified: Option<WithinStrata<Gaussian>>,
}

fn outcomes(input: &Input, rows: &ModelRows) -> Vec<f64> {
    let numbers = input.numbers("outcome").expect("the signature asks for a number");
    Arc::unwrap_or_clone(numbers.known_among(&rows.design_rows)).into_floats()
}

impl ModelFamily for LinearFamily {
    fn scale(&self) -> Scale {
        Scale::Difference
    }

    fn select_rows(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic> {
        let numbers = input.numbers("outcome").expect("the signature asks for a number");
        let usual = match numbers.count_missing() {
            0 => numbers.majority(),
            _ => Numbers::from(Vec::from_iter(numbers.iter().flatten())).majority(),
        };
        let is_complete = input.frame.complete_rows();
        let statuses = numbers.iter().enumerate().map(|(row, number)| match is_complete[row] {
            true => RowStatus::Used { is_case: number != usual, is_cut_short: false },
            false => RowStatus::Incomplete,
        });
        Ok((Response::Measurement, AnalysisRows::new(statuses.collect())))
    }

    fn model<'r>(
        &self,
        input: &Input,
        rows: &'r ModelRows,
    ) -> Result<Box<dyn Model + 'r>, &'static str> {
        let mut outcomes = outcomes(input, rows);
        if outcomes.iter().all(|outcome| *outcome == outcomes[0]) {
            return Err("the outcome is the same for everyone");
        }
        let mean = mean(&outcomes).unwrap_or(0.0);
        let sd = variance(&outcomes).unwrap_or(0.0).sqrt();
        outcomes.iter_mut().for_each(|outcome| *outcome = (*outcome - mean) / sd);
        let stratified = (rows.dependence.strata.as_ref()).map(|strata| {
            WithinStrata::new(Gaussian, &outcomes, strata, rows.weights(), rows.clusters())
        });
        if stratified.as_ref().is_some_and(|stratified| stratified.free_rows() == 0) {
            return Err("no stratum has two rows to compare");
        }
        let glm = Glm::new(Gaussian, outcomes, rows.weights(), rows.clusters());
        Ok(Box::new(LinearModel { rows, glm, mean, sd, stratified }))
    }
}

impl Model for LinearModel<'_> {
    fn fit(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let (fit, size) = match &self.stratified {
            Some(stratified) => (model::fit(stratified, design)?, stratified.free_rows()),
            None => (model::fit(&self.glm, design)?, self.rows.design_rows.len()),
        };
        let mut fitted = FittedModel::new(fit, size, self.rows);
        let residual_variance = -2.0 * fitted.fit.ln_likelihood / fitted.residual_degrees;
        if fitted.residual_degrees < 1.0 || residual_variance < 1e-16 {
            return Err(ModelError::ExactFit);
        }
        // A sandwich has its scale from the residuals already.
        fitted.is_student = self.rows.clusters().is_none();
        if fitted.is_student {
            fitted.fit.inflate_variance(residual_variance);
        }
        fitted.fit.unscale(self.mean, self.sd);
        Ok(FittedModel { has_likelihood: false, ..fitted })
    }

    fn outcomes_for_imputation(&self, _: &Input) -> RowOutcomes {
        (self.glm.outcomes().to_vec(), None)
    }

    fn prediction(&self) -> Option<Prediction<'_>> {
        Some(Prediction { inverse_link: |mean| [mean, 1.0], person_years: None })
    }
}
