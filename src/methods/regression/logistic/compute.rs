//! From a frame to odds ratios.

use crate::base::diagnostic::Diagnostic;
use crate::methods::regression::compute::{ModelData, ModelFits, Regression, crude_fits};
use crate::methods::regression::settings::{ADJUST, EXPOSURE, SCREEN};
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::estimates::Estimate;
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::{Predictor, design_matrix, predictors};
use crate::methods::shared::yes_or_no;
use crate::results::Scale;
use crate::stats::model::conditional::ConditionalLogistic;
use crate::stats::model::logistic::Logistic;
use crate::stats::model::{self, Fit, Glm, Likelihood};

pub(super) struct LogisticResults<'a> {
    pub regression: Regression<'a>,
    /// That of the adjusted model, if all its terms have estimates.
    pub intercept: Option<f64>,
    /// Woolf's error of the overall log odds, which no intercept's is under.
    pub least_intercept_error: f64,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<LogisticResults<'a>, Diagnostic> {
    let (outcome, rows) = yes_or_no::classify(input)?;
    let data = ModelData::new(input, outcome, rows);
    let predictors = predictors(input, &[EXPOSURE.name, ADJUST.name], &data.rows)?;
    if data.dependence.weights.is_some() && data.dependence.strata.is_some() {
        return Err(Diagnostic::error("a conditional logistic model cannot take weights")
            .at(input.analysis.span_of(STRATA.name))
            .help("move these variables to `adjust:`, or to the weighting's `on:`"));
    }
    let fits = fit_models(input, &data, &predictors);
    let intercept = (fits.iter().flat_map(|fits| &fits.adjusted))
        .find(|fit| fit.coefficients().all(|coefficient| coefficient.is_ok()))
        .and_then(Fit::intercept);
    Ok(LogisticResults {
        intercept,
        least_intercept_error: (1.0 / data.others.rows as f64 + 1.0 / data.events.rows as f64)
            .sqrt(),
        regression: Regression::new(input, data, predictors, fits, Scale::Ratio),
    })
}

/// Conditional models where there are strata. The error is why none can be fitted.
fn fit_models(
    input: &Input,
    data: &ModelData,
    predictors: &[Predictor],
) -> Result<ModelFits, &'static str> {
    data.obstacle(input).map_or(Ok(()), Err)?;
    if data.others.rows == 0 {
        return Err("everyone has the outcome");
    }
    let is_case = Vec::from_iter(data.rows.used.iter().filter_map(|row| data.rows.case_of(*row)));
    let clusters = data.dependence.clusters.as_deref();
    let screen = input.analysis.number(SCREEN.name);
    let Some(strata) = &data.dependence.strata else {
        let glm = Glm::new(Logistic, &is_case, data.dependence.weights.as_deref(), clusters);
        return Ok(screened_fits(&glm, is_case.len(), predictors, screen));
    };
    let conditional = ConditionalLogistic::new(&is_case, strata, clusters);
    if conditional.is_empty() {
        return Err("no stratum has both a case and a non-case");
    }
    Ok(screened_fits(&conditional, is_case.len(), predictors, screen))
}

/// A variable is entered if its crude p is under any `screen`; a category, if any level's is.
fn screened_fits(
    likelihood: &impl Likelihood,
    rows: usize,
    predictors: &[Predictor],
    screen: Option<f64>,
) -> ModelFits {
    let design = design_matrix(rows, predictors);
    let crude = crude_fits(likelihood, &design, predictors.len());
    let is_entered = Vec::from_iter(crude.iter().map(|fit| {
        let coefficients = fit.iter().flat_map(Fit::coefficients).flatten();
        let mut ln_p = coefficients.map(|found| Estimate::wald(found, Scale::Ratio, false).ln_p);
        screen.is_none_or(|screen| ln_p.any(|ln_p| ln_p < libm::log(screen)))
    }));
    let adjusted = model::fit(likelihood, &design.of_variables(|variable| is_entered[variable]));
    ModelFits { crude, is_entered, adjusted }
}
