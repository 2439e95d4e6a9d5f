//! The model, as a reader sees it and as another site applies it.

use super::accuracy::cutoff_cell;
use super::charts::{Charts, behind_screen};
use super::confusion::people;
use super::cutoffs::Verdicts;
use super::model::{Fit, Model, value};
use crate::base::text::join;
use crate::frame::Term;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;

const SLOPE: Format = Format::Decimals(3);

/// A term's key and its title.
fn names(model: &Model, term: &Term) -> (String, String) {
    let feature = model.features[term.feature];
    match &term.level {
        Some(level) => (format!("{}={level}", feature.name), format!("{}: {level}", feature.label)),
        None => (feature.name.clone(), feature.label.clone()),
    }
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    model: &Model,
    verdicts: &Verdicts,
    told: &[CountId],
) {
    let open = &Basis::default();
    let basis = &Basis::revealing(told.iter().copied());
    let fit = model.fit.as_ref();
    // A stored model has no uncertainties here, and was published where it was fitted.
    let number = |draft: &mut Draft, value: f64, uncertainty: Option<Uncertainty>| match uncertainty
    {
        Some(uncertainty) => draft.estimate(value, uncertainty, SLOPE, basis),
        None => draft.number(value, SLOPE, open),
    };
    let offered = fit.into_iter().flat_map(|fit| fit.terms.iter().zip(&fit.uncertainties));
    let mut kept = offered.filter(|(term, _)| term.slope != 0.0).map(|(_, pair)| *pair);
    for term in &model.classifier.terms {
        let uncertainties = kept.next();
        let level = term.level.as_ref().map(|level| ("level", draft.text(level, open)));
        let cells = [
            ("feature", draft.text(&model.features[term.feature].name, open)),
            ("mean", number(draft, term.mean, uncertainties.map(|[of_mean, _]| of_mean))),
            ("slope", number(draft, term.slope, uncertainties.map(|[_, of_slope]| of_slope))),
        ];
        draft.row("model", names(model, term).0, cells.into_iter().chain(level));
    }
    let intercept = number(draft, model.classifier.intercept, fit.map(|fit| fit.of_intercept));
    let cutoff = cutoff_cell(verdicts.common, draft);
    draft.value("intercept", intercept);
    draft.value("cutoff", cutoff);
    match fit {
        Some(fit) => {
            if told.iter().any(|cell| !input.policy.may_name(draft.members(*cell).people)) {
                draft.show(caution("The model would tell a small count of charts, so its numbers are masked, and no other site can apply it."));
            }
            let training = summarise(input, draft, charts, model);
            let basis = Basis { rests_on: vec![training], ..basis.clone() };
            tabulate(draft, model, fit, [intercept, cutoff], &basis);
        }
        None => {
            let titles = join(
                model.classifier.terms.iter().map(|term| format!("“{}”", names(model, term).1)),
                "and",
            );
            draft.show(phrase![format!(
                "A model that was fitted elsewhere is applied as it is{}. It uses {titles}.",
                behind_screen(input)
            )]);
        }
    }
    let passing = || {
        charts
            .applied
            .iter()
            .flat_map(|cohort| charts.rows[*cohort].clone())
            .filter(|row| charts.passes[*row])
    };
    let flat = model.classifier.terms.iter().filter(|term| {
        let mut values = passing().map(|row| value(&model.features, term, row));
        values.next().is_some_and(|first| values.all(|own| own == first))
    });
    let flat = join(flat.map(|term| format!("“{}”", names(model, term).1)), "and");
    if !flat.is_empty() {
        draft.warn(format!("the model uses what is the same for everyone here: {flat}"));
        draft.show(caution(format!(
            "The model uses what is the same for everyone here: {flat}. The data may lack it."
        )));
    }
}

/// Gives the count of the training charts.
fn summarise(input: &Input, draft: &mut Draft, charts: &Charts, model: &Model) -> CountId {
    let rows = charts.training.iter().copied();
    let size = draft.count(people(input, rows.clone()));
    let cases = draft.part_of(size, people(input, rows.filter(|row| charts.is_case(*row))));
    draft.value("n_training", size);
    draft.value("cases_training", cases);
    let cohorts = join(
        charts.trained.iter().map(|cohort| format!("“{}”", input.cohorts[*cohort].label)),
        "and",
    );
    let is_incomplete = |term: &&Term| {
        (0..charts.passes.len())
            .any(|row| charts.passes[row] && value(&model.features, term, row).is_none())
    };
    let incomplete = join(
        model
            .classifier
            .terms
            .iter()
            .filter(is_incomplete)
            .map(|term| format!("“{}”", names(model, term).1)),
        "and",
    );
    let filled = if incomplete.is_empty() {
        incomplete
    } else {
        format!(" The training mean stands in for missing values of {incomplete}.")
    };
    draft.show(phrase![
        "A logistic model with the adaptive lasso was fitted to ",
        size,
        format!(" reviewed charts of {cohorts}{} (cases: ", behind_screen(input)),
        cases,
        format!("). BIC chose the penalty.{filled}")
    ]);
    if model.classifier.terms.is_empty() {
        draft.show(caution(
            "No feature earned a place in the model, so it gives everyone the same chance.",
        ));
    }
    size
}

fn tabulate(
    draft: &mut Draft,
    model: &Model,
    fit: &Fit,
    [intercept, cutoff]: [CellId; 2],
    basis: &Basis,
) {
    let people = fit.of_intercept.people;
    let lambda = draft.number(fit.point.penalty, Format::Ratio, basis);
    let uncertainty = Uncertainty::of_statistic(Some(fit.point.bic), people);
    let bic = draft.estimate(fit.point.bic, uncertainty, Format::Ratio, basis);
    draft.value("lambda", lambda);
    draft.value("bic", bic);
    let mut grid = Grid::new(
        "The features that the model kept, the strongest first.",
        ["Feature", "Standardised coefficient", "SE", "Per unit"],
    );
    let (mut order, mut dropped) = (Vec::from_iter(0..fit.terms.len()), Vec::new());
    order.sort_by(|one, other| {
        fit.point.slopes[*other].abs().total_cmp(&fit.point.slopes[*one].abs())
    });
    for at in order {
        let ((key, title), slope, error) =
            (names(model, &fit.terms[at]), fit.point.slopes[at], fit.errors[at]);
        let values = [
            Some(slope),
            error,
            error.map(|error| slope - Z_95 * error),
            error.map(|error| slope + Z_95 * error),
        ];
        let uncertainty = Uncertainty { se: error.unwrap_or(0.0), people };
        let cells = values.map(|value| draft.estimate(value, uncertainty, SLOPE, basis));
        draft.row(
            "coefficients",
            &key,
            ["coefficient", "se", "lower", "upper"].into_iter().zip(cells),
        );
        if slope == 0.0 {
            dropped.push(format!("“{title}”"));
        } else {
            let per_unit = draft.layout().cell("model", &key, "slope");
            grid.row(title, cells[..2].iter().copied().chain(per_unit).map(Phrase::from));
        }
    }
    grid.row("Intercept", ["".into(), "".into(), intercept.into()]);
    grid.note(phrase!["Coefficients are log odds for one standard deviation. SE, Zou’s standard error, which takes the choice of features as given. The training charts’ own cut-off is ", cutoff, "."]);
    grid.notes.extend(
        (!dropped.is_empty()).then(|| phrase![format!("Shrunk to 0: {}.", join(dropped, "and"))]),
    );
    let unoffered = model
        .features
        .iter()
        .enumerate()
        .filter(|(at, _)| fit.terms.iter().all(|term| term.feature != *at));
    let unoffered = join(unoffered.map(|(_, feature)| format!("“{}”", feature.label)), "and");
    grid.notes
        .extend((!unoffered.is_empty()).then(|| {
            phrase![format!("Left out, since too few charts differ in it: {unoffered}.")]
        }));
    draft.show(grid);
}
