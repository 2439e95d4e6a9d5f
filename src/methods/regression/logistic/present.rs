//! What a report says of a logistic model, besides what it says of any.

use crate::methods::regression::estimation::Regression;
use crate::methods::regression::exhibits::RegressionReport;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::methods::shared::yes_or_no;
use crate::results::Draft;
use crate::stats::e_value::AsRiskRatio;

pub(super) fn measure(is_common: bool) -> EffectMeasure {
    EffectMeasure {
        as_risk_ratio: if is_common { AsRiskRatio::CommonOdds } else { AsRiskRatio::Itself },
        may_be_firth: true,
        ..EffectMeasure::ratio("odds_ratio", "odds ratio", "OR")
    }
}

pub(super) fn present(input: &Input, regression: &Regression, draft: &mut Draft) {
    // Among cases and their controls, the share of cases is not a risk.
    let is_common = regression.data.is_common() && !input.analysis.is_case_control;
    let report = RegressionReport::new(input, regression, measure(is_common), draft);
    let model = match &regression.rows.dependence.stratified_by {
        Some(strata) => format!("Conditional logistic regression, within each {strata},"),
        None => report.model_name("logistic"),
    };
    draft.show(
        report.summary(&model).then(yes_or_no::time_caveat(input, &regression.rows.analysed)),
    );

    // Woolf's error of the overall log odds.
    let variance: f64 =
        regression.data.all.by_outcome.iter().map(|entries| 1.0 / entries.rows as f64).sum();
    report.set_intercept(variance.sqrt(), draft);
    report.show(draft, Vec::new());
}
