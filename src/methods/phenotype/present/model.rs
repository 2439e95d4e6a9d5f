//! The model, as a reader sees it and as another site applies it.

use crate::base::text::join;
use crate::frame::{ClassifierTerm, GRADES};
use crate::methods::phenotype::compute::{PhenotypeFit, PhenotypeModel, PhenotypeResults};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

const SLOPE: Format = Format::Decimals(3);

/// A term's key and its title.
fn names(model: &PhenotypeModel, term: &ClassifierTerm) -> (String, String) {
    let feature = model.features[term.feature];
    match &term.level {
        Some(level) => (format!("{}={level}", feature.name), format!("{}: {level}", feature.label)),
        None => (feature.name.clone(), feature.label.clone()),
    }
}

/// `“a”, “b” and “c”`.
pub fn quoted(labels: impl IntoIterator<Item: std::fmt::Display>) -> String {
    join(labels.into_iter().map(|label| format!("“{label}”")), "and")
}

fn titles(model: &PhenotypeModel, terms: &[ClassifierTerm]) -> String {
    quoted(terms.iter().map(|term| names(model, term).1))
}

pub fn cutoff_cell(grade: Option<u32>, draft: &mut Draft) -> CellId {
    match grade {
        Some(grade) => draft.plain_number(f64::from(grade) / GRADES, Format::Decimals(3)),
        None => draft.label("unattainable"),
    }
}

/// Gives the counts that the model's numbers give away.
pub fn present(input: &Input, results: &PhenotypeResults, draft: &mut Draft) -> Vec<CountId> {
    let screen = input.labels("screen").into_iter();
    let screen =
        String::from_iter(screen.map(|label| format!(", among those who pass the screen {label}")));
    let Some((model, summary)) = &results.model else {
        let rule = &input.labels("rule")[0];
        draft.show(phrase![format!("A case is whoever meets the rule {rule}{screen}.")]);
        return Vec::new();
    };
    let revealed = Vec::from_iter(summary.revealed.iter().map(|members| draft.count(members)));
    let basis = Basis::revealing(revealed.iter().copied());
    let intercept = applied_model(model, draft, &basis);
    let cutoff = cutoff_cell(results.training_cutoff, draft);
    draft.set_values(["intercept", "cutoff"], [intercept, cutoff]);
    match &model.fit {
        Some(fit) => {
            if summary.revealed.iter().any(|members| !input.policy.may_name(members.people)) {
                draft.show(caution("The model would tell a small count of charts, so its numbers are masked, and no other site can apply it."));
            }
            let size = draft.count(&summary.training[0]);
            let cases = draft.part_of(size, &summary.training[1]);
            draft.set_values(["n_training", "cases_training"], [size.into(), cases.into()]);
            let cohorts = quoted(results.charts.trained.iter().map(|at| &input.cohorts[*at].label));
            let filled = match &*titles(model, &summary.incomplete) {
                "" => String::new(),
                terms => format!(" The training mean stands in for missing values of {terms}."),
            };
            let start = phrase!["A logistic model with the adaptive lasso was fitted to ", size];
            let charts = format!(" reviewed charts of {cohorts}{screen} (cases: ");
            draft.show(phrase![start, charts, cases, format!("). BIC chose the penalty.{filled}")]);
            coefficients(model, fit, draft, &Basis { rests_on: vec![size], ..basis });
        }
        None => draft.show(phrase![format!(
            "A model that was fitted elsewhere is applied as it is{screen}. It uses {}.",
            titles(model, &model.classifier.terms)
        )]),
    }
    let constant = titles(model, &summary.constant);
    if !constant.is_empty() {
        draft.warn(format!("the model uses what is the same for everyone here: {constant}"));
        draft.show(caution(format!(
            "The model uses what is the same for everyone here: {constant}. The data may lack it."
        )));
    }
    revealed
}

/// Fills the table `model`, and gives the intercept.
fn applied_model(model: &PhenotypeModel, draft: &mut Draft, basis: &Basis) -> CellId {
    let offered = model.fit.iter().flat_map(|fit| fit.terms.iter().zip(&fit.uncertainties));
    let mut kept = offered.filter(|(term, _)| term.slope != 0.0).map(|(_, pair)| pair.map(Some));
    for term in &model.classifier.terms {
        let [of_mean, of_slope] = kept.next().unwrap_or_default();
        let level = term.level.as_ref().map(|level| ("level", draft.label(level)));
        let cells = [
            ("feature", draft.label(&model.features[term.feature].name)),
            ("mean", parameter(term.mean, of_mean, draft, basis)),
            ("slope", parameter(term.slope, of_slope, draft, basis)),
        ];
        draft.row("model", names(model, term).0, cells.into_iter().chain(level));
    }
    let of_intercept = model.fit.as_ref().map(|fit| fit.of_intercept);
    parameter(model.classifier.intercept, of_intercept, draft, basis)
}

/// A stored model has no uncertainties here, and was published where it was fitted.
fn parameter(value: f64, error: Option<Uncertainty>, draft: &mut Draft, basis: &Basis) -> CellId {
    match error {
        Some(uncertainty) => draft.estimate(value, uncertainty, SLOPE, basis),
        None => draft.plain_number(value, SLOPE),
    }
}

fn coefficients(model: &PhenotypeModel, fit: &PhenotypeFit, draft: &mut Draft, basis: &Basis) {
    if model.classifier.terms.is_empty() {
        let text = "No feature earned a place in the model, so it gives everyone the same chance.";
        draft.show(caution(text));
    }
    let [intercept, cutoff] =
        ["intercept", "cutoff"].map(|name| draft.layout().value(name).expect("it has been set"));
    let people = fit.of_intercept.people;
    let lambda = draft.number(fit.point.penalty, Format::Ratio, basis);
    let uncertainty = Uncertainty::of_statistic(Some(fit.point.bic), people);
    let bic = draft.estimate(fit.point.bic, uncertainty, Format::Ratio, basis);
    draft.set_values(["lambda", "bic"], [lambda, bic]);
    let mut grid = Grid::new(
        "The features that the model kept, the strongest first.",
        ["Feature", "Standardised coefficient", "SE", "Per unit"],
    );
    let slopes = &fit.point.slopes;
    let mut order = Vec::from_iter(0..slopes.len());
    order.sort_by(|one, other| slopes[*other].abs().total_cmp(&slopes[*one].abs()));
    let mut dropped = Vec::new();
    for at in order {
        let (key, title) = names(model, &fit.terms[at]);
        let values = fit.coefficients[at];
        let uncertainty = Uncertainty { se: values[1].unwrap_or(0.0), people };
        let cells = values.map(|value| draft.estimate(value, uncertainty, SLOPE, basis));
        let columns = ["coefficient", "se", "lower", "upper"];
        draft.row("coefficients", &key, columns.into_iter().zip(cells));
        if slopes[at] == 0.0 {
            dropped.push(title);
        } else {
            let per_unit = draft.layout().cell("model", &key, "slope");
            grid.row(title, cells[..2].iter().copied().chain(per_unit).map(Phrase::from));
        }
    }
    grid.row("Intercept", ["".into(), "".into(), intercept.into()]);
    grid.note(phrase!["Coefficients are log odds for one standard deviation. SE, Zou’s standard error, which takes the choice of features as given. The training charts’ own cut-off is ", cutoff, "."]);
    if !dropped.is_empty() {
        grid.note(format!("Shrunk to 0: {}.", quoted(dropped)));
    }
    let left_out =
        (0..model.features.len()).filter(|at| fit.terms.iter().all(|term| term.feature != *at));
    let left_out = quoted(left_out.map(|at| &model.features[at].label));
    if !left_out.is_empty() {
        grid.note(format!("Left out, since too few charts differ in it: {left_out}."));
    }
    draft.show(grid);
}
