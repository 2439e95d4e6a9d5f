//! What a report says of a Poisson model, besides what it says of any.

use crate::methods::regression::estimation::{Regression, Response};
use crate::methods::regression::exhibits::RegressionReport;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::methods::shared::settings::{REPEATS_NOTE, SPLIT_NOTE};
use crate::methods::shared::yes_or_no;
use crate::phrase;
use crate::results::{Draft, Phrase};

pub(super) fn measure(is_of_risks: bool) -> EffectMeasure {
    match is_of_risks {
        true => EffectMeasure::ratio("risk_ratio", "risk ratio", "RR"),
        false => EffectMeasure::ratio("rate_ratio", "rate ratio", "RR"),
    }
}

pub(super) fn present(input: &Input, regression: &Regression, draft: &mut Draft) {
    let is_of_risks = matches!(regression.data.response, Response::YesOrNo);
    let measure =
        EffectMeasure { error_factor: error_factor(input, regression), ..measure(is_of_risks) };
    let report = RegressionReport::new(input, regression, measure, draft);
    let dispersion = input.analysis.choice("dispersion");
    let family = match dispersion {
        Some("quasi") => "quasi-Poisson",
        Some("negative_binomial") => "negative binomial",
        _ if is_of_risks => "modified Poisson",
        _ => "Poisson",
    };
    let caveat =
        if is_of_risks { yes_or_no::time_caveat(input, &regression.rows.analysed) } else { "" };
    draft.show(report.summary(&report.model_name(family)).then(caveat));

    let cases = regression.data.all.by_outcome[1].rows as f64;
    report.set_intercept(1.0 / cases.sqrt(), draft);
    let mut notes = Vec::from_iter(dispersion_note(dispersion, regression, &report, draft));
    notes.extend(input.frame.has_repeated_events().then(|| REPEATS_NOTE.into()));
    notes.extend(input.frame.is_split.then(|| SPLIT_NOTE.into()));
    report.show(draft, notes);
}

/// Poisson's errors know nothing of a few very great counts, which digits to match would give away.
/// This is the root of Σ (y − rate × time)² / Σ y.
fn error_factor(input: &Input, regression: &Regression) -> f64 {
    let is_plain =
        input.analysis.choice("dispersion") == Some("none") && regression.rows.clusters().is_none();
    let (Response::Count { counts, person_years }, true) = (&regression.data.response, is_plain)
    else {
        return 1.0;
    };
    let rows = regression.rows.design_rows.iter().map(|row| {
        [
            counts.get(*row).unwrap_or(0.0),
            person_years.as_ref().and_then(|years| years.get(*row)).unwrap_or(1.0),
        ]
    });
    let [events, time] = [0, 1].map(|at| rows.clone().map(|row| row[at]).sum::<f64>());
    let residuals = rows.map(|[count, years]| count - years * events / time);
    (residuals.map(|residual| residual * residual).sum::<f64>() / events).sqrt().max(1.0)
}

/// Also sets the value `dispersion` or `theta`.
fn dispersion_note(
    choice: Option<&str>,
    regression: &Regression,
    report: &RegressionReport,
    draft: &mut Draft,
) -> Option<Phrase> {
    let value = regression.mean_of(|fitted| fitted.dispersion)?;
    // That of a variance, from a normal sample.
    let error = value * (2.0 / regression.data.people() as f64).sqrt();
    if choice == Some("quasi") {
        let cell = report.set_value("dispersion", Some(value), error, draft);
        return Some(phrase![
            "The dispersion, Pearson’s χ² over its degrees of freedom, is ",
            cell,
            "."
        ]);
    }
    let cell = report.set_value("theta", Some(value), error, draft);
    Some(match value.is_finite() {
        true => phrase![
            "The variance is μ + μ² / θ, with θ = ",
            cell,
            ", which the errors take as known."
        ],
        false => phrase![
            "The counts vary no more than Poisson’s, so θ is infinite and the model is Poisson’s."
        ],
    })
}
