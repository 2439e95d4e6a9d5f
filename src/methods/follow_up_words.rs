//! What the Methods section says of time scales, repeated and competing events, and their estimands.

use crate::methods::shared::dependence::{CLUSTER, is_subdistribution};
use crate::methods::shared::settings::BY;
use crate::methods::shared::time_scale::{TIME, TimeScale};
use crate::plan::{Analysis, FrameRequest};

/// What follows “we”, where that is not the method's usual technique.
pub(super) fn technique(analysis: &Analysis, request: &FrameRequest) -> Option<&'static str> {
    if is_subdistribution(analysis) {
        return Some("estimated subdistribution hazard ratios by Fine and Gray’s model");
    }
    let has_competitor =
        request.follow_up.as_ref().is_some_and(|outcome| outcome.competing.is_some());
    Some(match analysis.method.name {
        "cox" if request.repeats().is_some() => {
            "estimated hazard ratios by Andersen and Gill’s model of repeated events"
        }
        "cox" if has_competitor => "estimated cause-specific hazard ratios by Cox regression",
        "survival" if has_competitor => {
            "estimated the cumulative risk by Aalen and Johansen’s method"
        }
        "poisson" if analysis.choice("dispersion") == Some("negative_binomial") => {
            "estimated rate ratios by negative binomial regression"
        }
        _ => return None,
    })
}

/// Each with a space in front.
pub(super) fn sentences(analysis: &Analysis, request: &FrameRequest) -> String {
    let sentences = [time_scale(analysis, request), estimand(analysis, request)];
    sentences.into_iter().flatten().map(|sentence| format!(" {sentence}")).collect()
}

fn time_scale(analysis: &Analysis, request: &FrameRequest) -> Option<String> {
    let origin = request.columns.iter().find(|column| column.group == TIME.name);
    let scale = TimeScale::new(analysis, origin.map(|origin| origin.naming.label.as_str()));
    let words = scale.words();
    match analysis.option(TIME.name).and(Some(scale))? {
        _ if analysis.method.draws.is_some() => Some(format!("Risk sets were formed on {words}.")),
        TimeScale::FollowUp => None,
        _ => {
            Some(format!("The time scale was {words}, with late entry at the start of follow-up."))
        }
    }
}

fn estimand(analysis: &Analysis, request: &FrameRequest) -> Option<String> {
    let has_competitor = request.follow_up.as_ref()?.competing.is_some();
    let errors = match is_given(analysis, CLUSTER.name) {
        true => "",
        false => ", and errors allowed for the dependence within a person",
    };
    Some(match analysis.method.name {
        "cox" if is_subdistribution(analysis) => "Those with a competing event stayed in the risk set, weighted by the Kaplan–Meier curve of censoring, so the ratios described the cumulative risk of the outcome; errors were robust.".to_owned(),
        "cox" if request.repeats().is_some() => format!("The ratios compared the rates of all events, first or later{errors}."),
        "incidence" if request.repeats().is_some() => format!("The rates were of all events, first or later{errors}."),
        "survival" => return comparison_of_curves(analysis, has_competitor),
        _ => return None,
    })
}

fn comparison_of_curves(analysis: &Analysis, has_competitor: bool) -> Option<String> {
    let has_means = is_given(analysis, "from") || analysis.choice(TIME.name) != Some("calendar");
    if !is_given(analysis, BY.name) {
        let mean = "The restricted mean time without the outcome was the area above that curve, up to each time.";
        return (is_given(analysis, "at") && has_means).then(|| mean.to_owned());
    }
    let gray = if has_competitor { " and Gray’s test" } else { "" };
    let means =
        if has_means { " and of their restricted mean times without the outcome" } else { "" };
    let contrasts = match is_given(analysis, "at") {
        true => format!(", and at each time by the difference and ratio of their risks{means}"),
        false => String::new(),
    };
    Some(format!("Groups were compared by the log-rank test{gray}{contrasts}."))
}

fn is_given(analysis: &Analysis, setting: &str) -> bool {
    analysis.setting_spans.contains_key(setting)
}
