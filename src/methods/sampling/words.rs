//! What the report and its Methods section say of a propensity score.

use std::collections::BTreeSet;

use super::code_terms::LEAST_PEOPLE;
use super::score_model::FOLDS;
use crate::base::decimal::show;
use crate::base::text::join;
use crate::methods::shared::input::Input;
use crate::plan::{Analysis, FrameRequest, OptionValue, Sampling};

/// For the analysis's own section.
pub(super) fn score_words(input: &Input) -> Option<String> {
    let variables = &input.frame.variables;
    let mut labels = Vec::from_iter(input.analysis.terms.iter().map(|term| {
        let factors = term.factors.iter().map(|factor| variables[factor.column].label.as_str());
        let label = Vec::from_iter(factors).join(" × ");
        if term.is_spline() {
            format!("a spline of “{label}”")
        } else {
            format!("“{label}”")
        }
    }));
    let sources = input.frame.items.iter().filter_map(|items| items.as_terms.as_ref());
    labels.extend(sources.map(|source| format!("“{}”", source.label)));
    let model = if input.frame.items.is_empty() { "logistic model" } else { "logistic lasso" };
    (!labels.is_empty())
        .then(|| format!("The propensity score is from a {model} of {}.", join(labels, "and")))
}

/// For the Methods section: how any lasso was fitted, and any strata were formed.
pub fn score_sentences(analysis: &Analysis, request: &FrameRequest) -> Vec<String> {
    let mut sentences = Vec::new();
    let sources = Vec::from_iter(request.items.iter().filter(|items| items.as_terms.is_some()));
    if !sources.is_empty() {
        let left_out = sources.iter().flat_map(|items| &items.without);
        let but = if left_out.count() > 0 {
            ", other than the codes that define the exposure"
        } else {
            ""
        };
        sentences.push(format!("Each code and each of its ancestors that at least {LEAST_PEOPLE} people had was a term{but}."));
        let others =
            if analysis.terms.is_empty() { "" } else { "; the other variables were not penalised" };
        sentences.push(format!("These terms had a lasso penalty, chosen for the least deviance in {FOLDS}-fold cross-validation{others}."));
        if analysis.method.draws == Some(Sampling::Weighted) {
            sentences.push("For the weights, the score was recalibrated by a logistic model of its logit and any other variables.".to_owned());
        }
    }
    if analysis.method.draws == Some(Sampling::Stratified) {
        let strata = analysis.count("strata");
        sentences.push(format!("The score was cut at its quantiles into {strata} strata, and any stratum that lacked one of the groups was left out."));
    }
    sentences
}

/// With a space in front, if any codes are left out.
pub(super) fn left_out_words(input: &Input) -> String {
    let lists = BTreeSet::from_iter(input.frame.items.iter().flat_map(|items| &items.left_out));
    let lists = Some(join(lists, "and")).filter(|lists| !lists.is_empty());
    lists.map_or(String::new(), |lists| match lists.len() {
        ..=200 => format!(" The codes that define the exposure are left out: {lists}."),
        _ => " The codes that define the exposure are left out.".to_owned(),
    })
}

/// For `score_range:` or `truncate:`, if the study gives it.
pub fn limit_sentence(analysis: &Analysis, setting: &str) -> Option<String> {
    match analysis.options.get(setting)? {
        OptionValue::Numbers(ends) => Some(format!(
            "Those with a score under {} or over {} were left out.",
            show(ends[0]),
            show(ends[1])
        )),
        OptionValue::Number(share) => {
            Some(format!("Weights were capped at their {}% quantile.", show(100.0 * share)))
        }
        _ => None,
    }
}

pub fn retention_sentence(condition: &str) -> String {
    format!(
        "People were kept only if {condition}, and were further weighted by the inverse of the probability of that, given the exposure and the terms of the score."
    )
}
