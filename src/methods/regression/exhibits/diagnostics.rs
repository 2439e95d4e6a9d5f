//! A regression's negative controls, its calibrated estimate and its table of diagnostics.

use super::model_cells::ModelCells;
use crate::methods::regression::estimation::{ControlFits, Regression, Response, VariableCounts};
use crate::methods::regression::settings::EXPOSURE;
use crate::methods::shared::controls::{Calibration, record_controls, show_controls};
use crate::methods::shared::diagnostics::{DetectableEffect, record_diagnostics};
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::results::{Basis, CellId, Draft, Format, Uncertainty};
use crate::stats::calibration::least_detectable_ratio;

use super::count_cells::CountCells;
use super::main_table::TermCounts;

/// They are of all groups together.
const TOTALS: [&str; 7] =
    ["n", "n_incomplete", "n_imputed", "n_censored", "n_not_at_risk", "events", "person_years"];

/// The results of the hidden analysis of the negative controls.
pub fn present_controls(
    input: &Input,
    fits: &ControlFits,
    measure: EffectMeasure,
    draft: &mut Draft,
) {
    let all = draft.population(&fits.size);
    let groups = fits.groups.iter().map(|(title, size)| (title.clone(), draft.part_of(all, size)));
    let groups = Vec::from_iter(groups);
    record_controls(input, &fits.controls, &groups, measure, draft);
}

/// Adds nothing unless the model has one exposure.
pub(super) fn show_diagnostics(model: ModelCells, counts: &TermCounts, draft: &mut Draft) {
    let ModelCells { input, regression, measure, .. } = model;
    let exposures = regression.terms.iter().enumerate();
    let exposures = exposures.filter(|(_, term)| term.written.group == EXPOSURE.name);
    let [(at, term)] = Vec::from_iter(exposures)[..] else { return };
    let exposure = &regression.variables[&term.variable()];
    let groups = counts.of_term(at, term);
    let outcome = &regression.data.outcome;
    let calibration = Calibration::of(input);
    if let Some(calibration) = calibration {
        calibration.quote(draft);
        let predictor = &exposure.predictor;
        if let Some(title) = predictor.classes.get(1).and_then(|_| predictor.title(1)) {
            calibration.show(input, (&predictor.key(1), &title), outcome, measure, draft);
        }
    }
    let has_groups = exposure.predictor.is_discrete
        && !term.written.is_product()
        && groups.iter().filter(|group| group.people > 0).count() > 1;
    if has_groups {
        let totals = Vec::from_iter(TOTALS.iter().filter_map(|name| draft.layout().value(name)));
        draft.exempt_from_blinding(totals);
    }
    let detectable = model.all.events.filter(|_| has_groups).map(|events| {
        let ratio = record_mdrr(model, exposure, groups, draft);
        DetectableEffect { measure: measure.name, ratio, events }
    });
    let sizes = Basis::resting_on(groups.iter().map(|group| group.size));
    if let Some(grid) = record_diagnostics(input, outcome, &sizes, detectable, draft) {
        match input.sample.is_some() || calibration.is_some() {
            true => draft.show_diagnostic(grid),
            false => draft.show_only_if_blind(grid),
        }
    }
    // Those of a list of outcomes are shown once, by the list.
    if let Some(calibration) = calibration.filter(|_| !input.analysis.is_hidden) {
        show_controls(calibration.source, "adjusted", |_| Some(outcome.clone()), draft);
    }
}

/// Sets the value `mdrr`, which is made from the events of all groups together.
fn record_mdrr(
    model: ModelCells,
    exposure: &VariableCounts,
    groups: &[CountCells],
    draft: &mut Draft,
) -> CellId {
    let events = all_events(model.regression);
    let variance = variance_without_effect(model, exposure, events);
    let ratio = variance.map(least_detectable_ratio).filter(|ratio| ratio.is_finite());
    // Its logarithm goes as one over the root of the events.
    let se = ratio.map_or(0.0, |ratio| ratio * libm::log(ratio) / (2.0 * events.sqrt()));
    let mut basis = Basis::of_test([model.all.repeated_events.unwrap_or(model.all.by_outcome[1])]);
    basis.rests_on.extend(groups.iter().map(|group| group.size).chain(model.all.by_outcome));
    let uncertainty = Uncertainty { se, people: model.people() };
    let cell = draft.estimate(ratio, uncertainty, Format::Ratio, &basis);
    draft.value("mdrr", cell);
    cell
}

fn all_events(regression: &Regression) -> f64 {
    let all = &regression.data.all;
    let cases = all.repeated_events.as_ref().unwrap_or(&all.by_outcome[1]);
    all.total.as_ref().map_or(cases.rows as f64, |total| total.sum)
}

/// The greatest, over the levels, of the variance of the log ratio if events fell on all groups
/// alike. For two groups without weights that is Schoenfeld's 1 / (events × p × (1 − p)).
fn variance_without_effect(
    model: ModelCells,
    exposure: &VariableCounts,
    events: f64,
) -> Option<f64> {
    let ModelCells { input, regression, measure, .. } = model;
    // For each group Σ s, Σ w s and Σ w² s, where s is a row's size and w its weight.
    let mut sums = vec![[0.0; 3]; exposure.predictor.classes.len()];
    for row in regression.rows.analysed.used.iter().copied() {
        let Some(class) = exposure.predictor.class_of(row) else { continue };
        let size = size_of_row(input, &regression.data.response, row);
        let weight = regression.rows.weights().map_or(1.0, |_| input.frame.weight(row));
        let terms = [size, weight * size, weight * weight * size];
        sums[class].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    let rate = events / sums.iter().map(|[size, ..]| size).sum::<f64>();
    let of_one = match (&regression.data.response, measure.may_be_firth) {
        (Response::YesOrNo, true) => 1.0 / (rate * (1.0 - rate)),
        (Response::YesOrNo, false) => (1.0 - rate) / rate,
        _ => 1.0 / rate,
    };
    let mut inverse_sizes = sums.iter().map(|[_, sum, squares]| squares / (sum * sum));
    let of_reference = inverse_sizes.next()?;
    let of_smallest = inverse_sizes.filter(|inverse| inverse.is_finite()).reduce(f64::max)?;
    Some(of_one * (of_reference + of_smallest))
}

/// Its time where entries have pieces or are groups of people, and otherwise 1.
fn size_of_row(input: &Input, response: &Response, row: usize) -> f64 {
    match response {
        Response::TimeToEvent if input.frame.has_pieces() => {
            let time = input.follow_up().entries[row];
            f64::from(time.end - time.start)
        }
        Response::Count { person_years: Some(years), .. } => years.get(row).unwrap_or(0.0),
        _ => 1.0,
    }
}
