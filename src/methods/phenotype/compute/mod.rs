//! Classifies everyone by the model or the rule, and measures that against the reviewed charts.

mod accuracy;
mod charts;
pub mod confusion;
mod cutoffs;
mod fit;
mod model;
mod summary;

pub use accuracy::{AccuracyEstimate, CohortAccuracy, ShareOfCharts};
pub use charts::FOLDS;
pub use cutoffs::{Cutoff, LEAST_CHARTS, target};
pub use fit::PhenotypeFit;
pub use model::PhenotypeModel;
pub use summary::ModelSummary;

use crate::base::diagnostic::Diagnostic;
use crate::frame::Classifier;
use crate::methods::shared::input::Input;
use charts::ChartLabels;
use cutoffs::Classification;

const LABELS_HELP: &str = "`label:` must be true for reviewed cases, false for reviewed non-cases, and unknown for everyone else";

pub struct PhenotypeResults<'a> {
    pub charts: ChartLabels,
    /// Absent for a rule.
    pub model: Option<(PhenotypeModel<'a>, ModelSummary)>,
    pub training_cutoff: Option<u32>,
    /// For each cohort of `apply:`.
    pub cohorts: Vec<CohortAccuracy>,
}

pub fn compute<'a>(input: &Input<'a>) -> model::FitAttempt<PhenotypeResults<'a>> {
    let charts = ChartLabels::new(input)?;
    let model = match input.frame.variables("rule").next() {
        Some(_) => Ok(None),
        None => PhenotypeModel::new(input, &charts)?.map(Some),
    };
    Ok(model.map(|model| {
        let classes = match &model {
            Some(model) => Classification::by_model(input, &charts, model),
            None => Classification::by_rule(input, &charts),
        };
        let cohorts = charts.applied.iter().map(|at| CohortAccuracy::new(input, &classes, *at));
        let cohorts = cohorts.collect();
        let training_cutoff = classes.training_cutoff;
        let summary = model.as_ref().map(|model| ModelSummary::new(input, &charts, model));
        PhenotypeResults { charts, model: model.zip(summary), training_cutoff, cohorts }
    }))
}

/// The model that `NAME.case` applies, which is the one that [`compute`] gives.
pub fn classifier(input: &Input) -> Result<Classifier, Diagnostic> {
    let charts = ChartLabels::new(input)?;
    let model = PhenotypeModel::new(input, &charts)?.map_err(|obstacle| {
        let error = Diagnostic::error(format!(
            "the study uses the cases of `{}`, but it has no model: {obstacle}",
            input.analysis.naming.name
        ));
        error.at(input.analysis.span_of("label")).help(LABELS_HELP)
    })?;
    Ok(Classification::by_model(input, &charts, &model).complete(input, model.classifier))
}
