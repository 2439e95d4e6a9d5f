//! What the Methods section says of samples: how they were drawn, and whom their effects are about.

use super::selection_words::quoted;
use crate::base::decimal::show;
use crate::base::text::join;
use crate::methods::shared::dependence::STRATA;
use crate::plan::*;

/// The settings that [`design_sentences`] speaks for, whether or not the study gives them.
const IN_SENTENCES: [&str; 4] = ["ratio", "caliper", "short_sets", "weights"];

pub(super) fn is_in_sentences(method: &Signature, setting: &str) -> bool {
    method.draws.is_some() && IN_SENTENCES.contains(&setting)
}

pub(super) fn sampler<'a>(analysis: &Analysis, plan: &'a Plan) -> Option<&'a Analysis> {
    let sampled_by = plan.extraction.frames[analysis.frame].sampled_by;
    plan.analyses.iter().find(|other| Some(other.frame) == sampled_by)
}

pub(super) fn population(analysis: &Analysis, plan: &Plan) -> String {
    if let Some(sampler) = sampler(analysis, plan) {
        return format!("the sample {}", quoted(&sampler.naming));
    }
    let cohorts = plan.extraction.frames[analysis.frame].cohorts.iter();
    let cohorts = Vec::from_iter(cohorts.map(|id| &plan.extraction.cohorts[id.0]));
    let labels = join(cohorts.iter().map(|cohort| quoted(&cohort.naming)), "and");
    match cohorts[..] {
        [only] if only.span.is_none() => "the whole population".to_owned(),
        [_] => format!("the cohort {labels}"),
        _ => format!("the cohorts {labels}"),
    }
}

/// Of an analysis that draws a sample.
pub(super) fn design_sentences(sampler: &Analysis) -> Vec<String> {
    let has_score = sampler.setting_spans.contains_key(PROPENSITY_SETTING);
    let mut sentences =
        Vec::from_iter(has_score.then(|| "The score came from logistic regression.".to_owned()));
    match sampler.method.draws {
        Some(Sampling::Matched) => {
            let is_nearest = has_score || !sampler.calipers().is_empty();
            let order = if is_nearest { "greedy, closest pair first, and " } else { "" };
            sentences
                .push(format!("Matching was {order}without replacement, {}.", set_size(sampler)));
            sentences.extend(has_score.then(|| caliper_sentence(sampler)));
        }
        Some(Sampling::RiskSets) => {
            sentences.push(format!("The sets were drawn at random, {}.", set_size(sampler)))
        }
        Some(Sampling::Weighted) => sentences.push(weights_sentence(sampler).to_owned()),
        Some(Sampling::Stratified) | None => return sentences,
    }
    sentences.extend(
        estimand(sampler).map(|people| format!("The estimand was the average effect in {people}.")),
    );
    sentences
}

fn set_size(sampler: &Analysis) -> String {
    match (sampler.count("ratio"), sampler.choice("short_sets")) {
        (1, _) => "in pairs (1:1)".to_owned(),
        (ratio, Some("drop")) => {
            format!("with {ratio} controls in each set; sets with fewer were left out")
        }
        (ratio, _) => format!("with up to {ratio} controls in each set"),
    }
}

fn caliper_sentence(sampler: &Analysis) -> String {
    match sampler.number("caliper").filter(|width| width.is_finite()) {
        Some(width) => {
            format!("The caliper was {} standard deviations of the score’s logit.", show(width))
        }
        None => "No caliper was set on the score.".to_owned(),
    }
}

fn weights_sentence(sampler: &Analysis) -> &'static str {
    match sampler.choice("weights") {
        Some("overlap") => {
            "Each person was weighted by the probability of being in the other group (overlap weights)."
        }
        Some("exposed") => "The exposed had a weight of 1, and the others their odds of exposure.",
        Some("stabilised") => {
            "The weights were inverse probabilities, stabilised by the share of each group."
        }
        _ => "The weights were the inverse probabilities of each person’s exposure.",
    }
}

/// Whether every set is of one size, so that no control needs a weight.
fn has_equal_sets(sampler: &Analysis) -> bool {
    sampler.count("ratio") == 1 || sampler.choice("short_sets") == Some("drop")
}

/// What an analysis makes of the sample that it is given.
pub(super) fn use_of_sample(method: &Signature, sampler: &Analysis) -> Option<&'static str> {
    // A model that can be stratified is stratified by set.
    let has_strata = method.setting(STRATA.name).is_some();
    match sampler.method.draws? {
        Sampling::Weighted => Some("using the weights"),
        _ if !method.takes_weights => None,
        Sampling::Stratified if has_strata => Some("within the strata of the propensity score"),
        Sampling::Stratified => Some("standardised over the strata of the propensity score"),
        _ if has_strata => Some("taking account of the matched sets"),
        _ if has_equal_sets(sampler) => None,
        _ => Some("weighting controls where sets differed in size"),
    }
}

/// Whom the effects in a sample are about.
pub(super) fn estimand(sampler: &Analysis) -> Option<&'static str> {
    let is_trimmed = sampler.options.contains_key("score_range");
    match (sampler.method.draws?, sampler.choice("weights")) {
        (Sampling::RiskSets, _) => None,
        (Sampling::Matched, _) => Some("the exposed who could be matched (ATT)"),
        (_, Some("exposed")) if is_trimmed => Some("the exposed whose score was in the range kept"),
        (_, Some("exposed")) => Some("the exposed (ATT)"),
        (_, Some("overlap")) => Some("those who could have been in either group (ATO)"),
        _ if is_trimmed => Some("those whose score was in the range kept"),
        _ => Some("the whole cohort (ATE)"),
    }
}
