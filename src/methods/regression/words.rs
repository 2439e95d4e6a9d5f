//! What a Methods section says of a regression's terms and settings.

use super::settings::{EXPOSURE, IMPUTE_WITH, SUBGROUPS, imputations, is_marginal};
use crate::base::text::join;
use crate::plan::{Analysis, FrameRequest, Signature};

/// The settings that [`model_sentences`] speaks for, or that only choose what is printed.
const IN_SENTENCES: [&str; 9] = [
    "subgroups",
    "marginal",
    "impute",
    "impute_with",
    "dispersion",
    "measure",
    "at",
    "show",
    "hazard",
];

fn is_regression(method: &Signature) -> bool {
    method.setting(SUBGROUPS.name).is_some()
        && method.setting(EXPOSURE.name).is_some()
        && method.self_controlled.is_none()
}

pub fn is_in_sentences(method: &Signature, setting: &str) -> bool {
    is_regression(method) && IN_SENTENCES.contains(&setting)
}

pub fn has_e_values(analysis: &Analysis) -> bool {
    let mut exposures = analysis.terms.iter().filter(|term| term.group == EXPOSURE.name);
    is_regression(analysis.method) && exposures.any(|term| !term.is_spline() && !term.is_product())
}

fn labels(request: &FrameRequest, setting: &str) -> Option<String> {
    let columns = request.columns.iter().filter(|column| column.group == setting);
    let labels = join(columns.map(|column| format!("“{}”", column.naming.label)), "and");
    Some(labels).filter(|labels| !labels.is_empty())
}

/// They follow the sentence that names the model. Other methods have none. `estimand` is
/// whom the effects of a sample are about.
pub fn model_sentences(
    analysis: &Analysis,
    request: &FrameRequest,
    estimand: Option<&str>,
) -> Vec<String> {
    if !is_regression(analysis.method) {
        return Vec::new();
    }
    let dispersion = (analysis.choice("dispersion") == Some("quasi")).then_some(
        "Errors were scaled by Pearson’s χ² (quasi-Poisson), to allow for overdispersion.",
    );
    let subgroups = labels(request, SUBGROUPS.name).map(|subgroups| format!(
        "The effect in each subgroup of {subgroups} came from a model that also held that variable and its product with the exposure, by which we tested for interaction."
    ));
    let people = estimand.unwrap_or("all who were analysed");
    let marginal = labels(request, EXPOSURE.name).filter(|_| is_marginal(analysis)).map(|exposure| format!(
        "We standardised the model’s predictions at each level of {exposure} to estimate its average effect in {people}, with intervals by the delta method."
    ));
    let imputation = (imputations(analysis) > 0).then(|| imputation_sentence(analysis, request));
    [dispersion.map(str::to_owned), subgroups, marginal, imputation].into_iter().flatten().collect()
}

fn imputation_sentence(analysis: &Analysis, request: &FrameRequest) -> String {
    let mut sources = vec!["the model’s variables".to_owned(), "the outcome".to_owned()];
    sources.extend(labels(request, IMPUTE_WITH.name));
    format!(
        "Missing values were taken to be missing at random, and imputed {} times by chained equations from {}; estimates were pooled by Rubin’s rules.",
        imputations(analysis),
        join(sources, "and")
    )
}
