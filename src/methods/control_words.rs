//! What the Methods section says of negative controls and diagnostics.

use crate::base::text::{join, plural};
use crate::methods::shared::diagnostics::DIAGNOSTICS_TABLE;
use crate::plan::{Analysis, ItemSource, Plan, Words};
use crate::stats::calibration::LEAST_CONTROLS;

/// With a space in front.
pub(super) fn controls_sentences(analysis: &Analysis, plan: &Plan) -> Option<String> {
    let name = analysis.controls().first()?;
    let hidden = plan.analyses.iter().find(|other| other.naming.name == *name)?;
    let sources = &plan.extraction.frames[hidden.frame].items.first()?.sources;
    let named = sources.iter().filter(|source| matches!(source, ItemSource::Named { .. })).count();
    let coded = sources.iter().filter(|source| matches!(source, ItemSource::CodesOf { .. }));
    let coded = coded.map(|source| {
        format!(
            "each code in {}",
            Words::for_methods(&plan.extraction).of_events(source.events(), "every")
        )
    });
    let named = (named > 0).then(|| plural(named as u64, "outcome"));
    let controls = join(named.into_iter().chain(coded), "and");
    Some(format!(
        " As negative controls we fitted the same model to {controls}, each in those who had not had it. If at least {LEAST_CONTROLS} had an estimate, a normal distribution of systematic error was fitted to them by maximum likelihood, and used to calibrate the estimate, its interval and its p-value (Schuemie et al., 2014 and 2018)."
    ))
}

/// If the report prints a table of them.
pub(super) fn diagnostics_sentence(analyses: &[&Analysis], plan: &Plan) -> Option<String> {
    let mut compared = analyses.iter().filter(|analysis| {
        let exposures = analysis.terms.iter().filter(|term| term.group == "exposure");
        analysis.method.yields.columns(DIAGNOSTICS_TABLE.0).is_some() && exposures.count() == 1
    });
    let has_table = compared.any(|analysis| {
        plan.extraction.frames[analysis.frame].sampled_by.is_some()
            || !analysis.controls().is_empty()
    });
    has_table.then(|| "Where they applied, we checked each comparison against these thresholds: no standardised mean difference over 0.1, at least 20% of people with a preference score of 0.3 to 0.7, a least detectable ratio of at most 10 (with 80% power, at a two-sided 5%), and an expected absolute systematic error of at most 0.25.".to_owned())
}
