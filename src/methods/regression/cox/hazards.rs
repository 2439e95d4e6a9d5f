//! Which hazard a model is of, and on which scale of time: its partial likelihood, and its words.

use crate::methods::shared::dependence::{Dependence, is_subdistribution};
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::settings::{REPEATS_NOTE, SPLIT_NOTE};
pub(super) use crate::methods::shared::time_scale::TIME;
use crate::methods::shared::time_scale::{TimeScale, spells_on_scale};
use crate::plan::Setting;
use crate::results::Phrase;
use crate::stats::e_value::AsRiskRatio;
use crate::stats::model::cox::PartialLikelihood;

pub(super) const HAZARD: Setting = Setting::choice(
    "hazard",
    &["cause_specific", "subdistribution"],
    "which hazard is modelled where events compete; the subdistribution’s is Fine and Gray’s",
);

/// For the rows in use, ready for any number of designs.
pub(super) fn partial_likelihood(
    input: &Input,
    rows: &AnalysisRows,
    dependence: &Dependence,
) -> PartialLikelihood {
    let spells = spells_on_scale(input, rows, dependence.weights.as_deref());
    let strata = dependence.strata.as_deref();
    let clusters = dependence.clusters.as_deref();
    match is_subdistribution(input.analysis) {
        true => PartialLikelihood::of_subdistribution(&spells, strata, clusters),
        false => PartialLikelihood::new(&spells, strata, clusters)
            .with_residual_scales(dependence.residual_scales.as_deref()),
    }
}

pub(super) fn measure(input: &Input, is_common: bool) -> EffectMeasure {
    let (name, letters) = match is_subdistribution(input.analysis) {
        true => ("subdistribution hazard ratio", "SHR"),
        false => ("hazard ratio", "HR"),
    };
    let as_risk_ratio = if is_common { AsRiskRatio::CommonHazard } else { AsRiskRatio::Itself };
    EffectMeasure { as_risk_ratio, ..EffectMeasure::ratio("hazard_ratio", name, letters) }
}

/// What stands before “regression”.
pub(super) fn model_name(input: &Input) -> &'static str {
    if is_subdistribution(input.analysis) {
        "Fine–Gray"
    } else if input.follow_up().repeats {
        "Andersen–Gill"
    } else {
        "Cox"
    }
}

/// For the table of estimates.
pub(super) fn notes(input: &Input) -> Vec<Phrase> {
    let outcome = input.follow_up();
    let competing = match is_subdistribution(input.analysis) {
        true => {
            "Those with a competing event stay in the risk set, weighted by their chance of being still followed, so a ratio over 1 means a higher cumulative risk."
        }
        false => "A competing event ends follow-up, so the hazards are cause-specific.",
    };
    let mut notes = Vec::from_iter(TimeScale::of(input).note().map(Phrase::from));
    notes.push("Tied events follow Efron’s method.".into());
    notes.extend(outcome.repeats.then(|| REPEATS_NOTE.into()));
    notes.extend(outcome.has_competitor.then(|| competing.into()));
    notes.extend(input.frame.is_split.then(|| SPLIT_NOTE.into()));
    notes
}
