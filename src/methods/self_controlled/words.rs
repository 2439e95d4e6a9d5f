//! What the Methods section says of a self-controlled design.

use super::settings::*;
use crate::base::text::join;
use crate::plan::*;

pub fn is_in_design_sentences(method: &Signature, setting: &str) -> bool {
    let settings = [AGE_GROUPS, SEASON, CONTROL_DAYS, TIME_CONTROLS, SUBGROUPS];
    method.self_controlled.is_some() && settings.iter().any(|known| known.name == setting)
}

/// Each with a space in front.
pub fn design_sentences(analysis: &Analysis, extraction: &Extraction) -> String {
    let request = &extraction.frames[analysis.frame];
    let mut sentences = match analysis.method.self_controlled {
        Some(SelfControlled::CaseSeries) => of_case_series(analysis),
        Some(SelfControlled::Crossover) => of_crossover(analysis, request, extraction),
        None => return String::new(),
    };
    let subgroups = request.columns.iter().filter(|column| column.group == SUBGROUPS.name);
    let subgroups = join(subgroups.map(|column| format!("“{}”", column.naming.label)), "and");
    sentences.extend((!subgroups.is_empty()).then(|| {
        format!("We let the effect differ by {subgroups}, and tested for that by Wald’s test.")
    }));
    sentences.iter().map(|sentence| format!(" {sentence}")).collect()
}

fn listed(analysis: &Analysis, setting: &Setting) -> String {
    join(times(analysis, setting).iter().map(|(written, _)| written), "and")
}

fn of_case_series(analysis: &Analysis) -> Vec<String> {
    let counted = if counts_all_events(analysis) { "Every event" } else { "The first event" };
    let mut sentences = vec![format!(
        "{counted} in follow-up counted, and observation went on after it. Each case’s time was cut wherever a variable changed, and the Poisson model was conditional on the case’s number of events."
    )];
    let ages = listed(analysis, &AGE_GROUPS);
    sentences.extend((!ages.is_empty()).then(|| format!("New age groups started at {ages}.")));
    sentences
        .extend(has_season(analysis).then(|| "Each month of the year had its own rate.".into()));
    sentences.push("To check that events neither ended observation nor changed later exposure, we compared the events observed with those expected just before the end of observation, and just before exposure.".to_owned());
    sentences
}

fn of_crossover(
    analysis: &Analysis,
    request: &FrameRequest,
    extraction: &Extraction,
) -> Vec<String> {
    let mut sentences = vec![format!(
        "Each case’s variables at index were compared with the same variables {} earlier, by conditional logistic regression.",
        listed(analysis, &CONTROL_DAYS)
    )];
    if request.columns.iter().any(|column| column.group == WINDOWS_OBSERVED) {
        sentences.push("Those not observed throughout all windows were left out.".to_owned());
    }
    let controls = time_controls(analysis).iter().map(|at| request.cohorts[*at]);
    let controls = controls.map(|id| format!("“{}”", extraction.cohorts[id.0].naming.label));
    let controls = join(controls, "and");
    sentences.extend((!controls.is_empty()).then(|| format!(
        "To correct for a trend in exposure, the odds ratio of the cases was divided by that of the time controls, {controls} (the case-time-control design; Suissa, 1995)."
    )));
    sentences
}
