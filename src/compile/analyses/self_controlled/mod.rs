//! What a case series and a case-crossover both ask of their variables.

mod case_series;
mod crossover;
mod variation;

use case_series::complete_case_series;
use crossover::complete_crossover;

use super::partial::PartialAnalysis;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;

/// Of `age_groups:` and of `controls:`.
const MOST_TIMES: usize = 100;

pub fn complete_self_controlled(
    builder: &mut PlanBuilder,
    method: &Signature,
    partial: &mut PartialAnalysis,
    given: &GivenSettings,
) -> Option<()> {
    let Some(design) = method.self_controlled else { return Some(()) };
    let fault = of_sample(method, partial, given)
        .or_else(|| of_terms(method, partial))
        .or_else(|| of_times(partial, given));
    if let Some(error) = fault {
        return builder.fail(error);
    }
    match design {
        SelfControlled::CaseSeries => complete_case_series(builder, partial, given),
        SelfControlled::Crossover => complete_crossover(builder, partial, given),
    }
}

fn of_sample(
    method: &Signature,
    partial: &PartialAnalysis,
    given: &GivenSettings,
) -> Option<Diagnostic> {
    partial.frame.sampled_by?;
    let error = error!(given["cohort"].values_span(), "`{}` cannot run on a sample", method.name)
        .note("each person is their own control, so there is nothing to match or to weight");
    Some(error.help("name the cohort that it was drawn from"))
}

fn of_terms(method: &Signature, partial: &PartialAnalysis) -> Option<Diagnostic> {
    partial.terms.iter().find_map(|term| {
        let (what, help) = if term.is_product() {
            ("a product", "use `subgroups:`, or a condition such as `A and B`")
        } else if term.is_spline() && term.group == "exposure" {
            ("a spline as its exposure", "cut it with `bands`")
        } else {
            return None;
        };
        Some(error!(term.span, "`{}` cannot take {what}", method.name).help(help))
    })
}

fn of_times(partial: &PartialAnalysis, given: &GivenSettings) -> Option<Diagnostic> {
    [AGE_GROUPS_SETTING, CONTROL_DAYS_SETTING].into_iter().find_map(|setting| {
        let OptionValue::Times(times) = partial.options.get(setting)? else { return None };
        let span = given[setting].values_span();
        if times.len() > MOST_TIMES {
            return Some(past_limit(span, "this lists more lengths of time", MOST_TIMES));
        }
        let days = [0].into_iter().chain(times.iter().map(|(_, step)| step.nominal_days()));
        (!days.is_sorted_by(|one, next| one < next)).then(|| {
            error!(span, "`{setting}:` takes different lengths of time, all above 0")
                .help("remove any that is 0, or that repeats another")
        })
    })
}
