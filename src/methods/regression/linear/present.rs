//! What a report says of a linear model, besides what it says of any.

use super::compute::LinearResults;
use crate::methods::regression::exhibits::RegressionReport;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::results::{Draft, Scale};
use crate::stats::e_value::AsRiskRatio;

pub(super) fn present(
    input: &Input,
    LinearResults { regression, sd }: &LinearResults,
    draft: &mut Draft,
) {
    let measure = EffectMeasure {
        column: "coefficient",
        name: "mean difference",
        letters: "MD",
        scale: Scale::Difference,
        fitted_by: "least squares",
        may_be_firth: false,
        error_factor: 1.0,
        as_risk_ratio: AsRiskRatio::Difference(*sd),
    };
    let report = RegressionReport::new(input, regression, measure, draft);
    draft.show(report.summary(&report.model_name("linear")));
    report.set_intercept(sd / (regression.data.people() as f64).sqrt(), draft);
    report.show(draft, Vec::new());
}
