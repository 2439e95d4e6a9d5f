//! From odds ratios to a summary, tables and a forest plot.

use super::compute::LogisticResults;
use crate::base::decimal::show;
use crate::methods::regression::compute::ModelData;
use crate::methods::regression::present::{ModelTotals, RegressionTable};
use crate::methods::regression::settings::SCREEN;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::methods::shared::yes_or_no;
use crate::phrase;
use crate::results::{Basis, Draft, Format, Phrase, Scale, Uncertainty};

const ODDS_RATIO: EffectMeasure =
    EffectMeasure { column: "odds_ratio", name: "odds ratio", letters: "OR", scale: Scale::Ratio };

pub(super) fn present(input: &Input, results: &LogisticResults, draft: &mut Draft) {
    let regression = &results.regression;
    let totals = ModelTotals::write(input, &regression.data, draft);
    draft.show(summary(input, &regression.data, &totals));
    let table = RegressionTable::write(regression, &totals, ODDS_RATIO, draft);

    let basis =
        Basis::of_test(table.counts.concat().into_iter().chain([totals.others, totals.events]));
    let people = regression.data.size.people;
    let uncertainty = Uncertainty { se: results.least_intercept_error, people };
    let intercept = draft.estimate(results.intercept, uncertainty, Format::Decimals(3), &basis);
    draft.value("intercept", intercept);

    let note = input.analysis.number(SCREEN.name).map(|screen| phrase![format!(
        "Only variables with a crude p under {} were adjusted for one another. Choosing them by the data makes their ratios too far from 1 and their intervals too narrow.",
        show(screen)
    )]);
    table.show(draft, Vec::from_iter(note));
}

fn summary(input: &Input, data: &ModelData, totals: &ModelTotals) -> Phrase {
    let kind = match (&data.dependence.stratified_by, &data.dependence.weights) {
        (Some(strata), _) => format!("Conditional logistic regression, within each {strata},"),
        (None, Some(_)) => "Weighted logistic regression".to_owned(),
        (None, None) => "Logistic regression".to_owned(),
    };
    let model = phrase![format!("{kind} of “{}” among ", data.outcome), totals.population.clone()];
    let cases = phrase![", with ", totals.events, " cases."];
    phrase![model, cases, totals.left_out.clone(), yes_or_no::time_caveat(input, &data.rows)]
}
