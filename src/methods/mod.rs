//! The methods. A new one is a folder with a [`Method`], and a line in [`METHODS`].
//!
//! A method's `compute` turns frames into plain numbers and counts, and its `present` turns those
//! into a [`Draft`] of tables, figures and prose. Its `run` is those two calls.

mod bayes_net;
pub mod cohort;
mod comorbidity;
mod control_words;
mod descriptive;
mod design_diagram;
mod follow_up_words;
mod graphs;
mod meta;
mod option_words;
mod outcome_lists;
mod over_time;
mod paragraphs;
pub mod pathways;
mod patterns;
mod phenotype;
mod prediction;
mod reference;
mod regression;
mod sample_words;
mod sampling;
mod selection_words;
mod self_controlled;
mod shared;
mod signals;
mod symmetry;
mod trees;
mod vary;

pub use meta::{SiteResults, pool_sites, pooling_paragraphs};
pub use paragraphs::{model_summary, paragraphs};
pub use phenotype::classifier;
pub use shared::estimates::FIRTH_NOTE;
pub use shared::input::Input;

use shared::input::{Method, caution};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Sample;
use crate::phrase;
use crate::plan::{Analysis, Signature};
use crate::results::Draft;

pub static METHODS: [&Method; 26] = [
    &descriptive::describe::DESCRIBE,
    &regression::LOGISTIC,
    &signals::disproportionality::DISPROPORTIONALITY,
    &signals::onset::ONSET,
    &symmetry::SYMMETRY,
    &over_time::time_series::TIME_SERIES,
    &graphs::NETWORK,
    &over_time::incidence::INCIDENCE,
    &over_time::survival::SURVIVAL,
    &over_time::trial::TRIAL,
    &regression::COX,
    &regression::LINEAR,
    &regression::POISSON,
    &descriptive::proportion::PROPORTION,
    &patterns::ITEMSETS,
    &patterns::SEQUENCES,
    &pathways::PATHWAYS,
    &trees::TREE,
    &trees::FOREST,
    &prediction::NEXT_EVENT,
    &comorbidity::COMORBIDITY,
    &bayes_net::BAYES_NET,
    &phenotype::PHENOTYPE,
    &meta::META,
    &self_controlled::SCCS,
    &self_controlled::CASE_CROSSOVER,
];
/// What the compiler makes of those for some outcomes. See [`Signature::for_risks`].
static FOR_RISKS: [&Method; 1] = [&regression::POISSON_FOR_RISKS];
static SAMPLERS: [&Method<Sample>; 4] = [
    &sampling::matching::MATCH,
    &sampling::weighting::WEIGHT,
    &sampling::stratification::STRATIFY,
    &sampling::risk_sets::RISK_SETS,
];

/// A few short sets among many may be pooled without their weights.
const NEGLIGIBLE_SHARE: f64 = 0.01;

pub fn signatures() -> Vec<&'static Signature> {
    let samplers = SAMPLERS.iter().map(|method| &method.signature);
    METHODS.iter().map(|method| &method.signature).chain(samplers).collect()
}

/// The Markdown of one method's reference, or a page for all.
pub fn reference(method: Option<&str>) -> String {
    reference::page(signatures(), method)
}

pub fn run(input: &Input) -> Result<(Draft, Option<Sample>), Diagnostic> {
    let Analysis { method: signature, stale, is_hidden, .. } = input.analysis;
    let unused_weights =
        input.sample.filter(|sample| sample.has_weights && !signature.takes_weights);
    let only_counts = signature.only_counts && input.frame.variables("cases").next().is_none();
    if !only_counts
        && unused_weights.is_some_and(|sample| sample.most_moved_share() > NEGLIGIBLE_SHARE)
    {
        return Err(unequal_sets(input));
    }
    let cohorts = input.cohorts.iter().map(|cohort| cohort.name.clone());
    let mut draft = empty_draft(input.analysis).drawn_from(cohorts);
    let method = find(&METHODS, signature).or(find(&FOR_RISKS, signature));
    let sample = match (method, find(&SAMPLERS, signature)) {
        (Some(method), _) => (method.run)(input, &mut draft).map(|()| None)?,
        (_, Some(sampler)) => Some((sampler.run)(input, &mut draft)?),
        _ => unreachable!("plans hold signatures of these methods"),
    };
    if unused_weights.is_some() {
        draft.show(caution(
            "The sample’s sets differ in size. Each entry counts once here, without its weight.",
        ));
    }
    if let Some(outcome) = input.frame.follow_up().filter(|_| input.is_of_risk_sets() && !is_hidden)
    {
        draft.show(phrase![sampling::risk_sets::matched_cohort_words(outcome.repeats)]);
    }
    if !stale.is_empty() {
        let names = join(stale.iter().map(|label| format!("“{label}”")), "and");
        draft.show(caution(format!(
            "Updated only where follow-up is cut, and so out of date on some days: {names}."
        )));
    }
    if !input.variants.is_empty() {
        vary::compare(input, &mut draft);
    }
    if !is_hidden {
        note_bias_checks(input.analysis, &mut draft);
    }
    Ok((draft, sample))
}

/// The results of an analysis of a list of outcomes, from those of its hidden analyses.
pub fn stack_outcomes(analysis: &Analysis, sources: &[&Draft]) -> Draft {
    let mut draft = empty_draft(analysis);
    outcome_lists::stack(analysis, sources, &mut draft);
    note_bias_checks(analysis, &mut draft);
    draft
}

/// Says if they were lifted, or else what they took on trust.
fn note_bias_checks(Analysis { look_ahead, unchecked, .. }: &Analysis, draft: &mut Draft) {
    if let Some(reason) = look_ahead {
        let text = format!(
            "This analysis is allowed to look ahead in time, which can bias it. The reason given: “{reason}”"
        );
        draft.qualify("allow_look_ahead", reason, text);
    } else if !unchecked.is_empty() {
        draft.show(phrase![format!(
            "The compiler cannot check that undated values were known at index: {}.",
            join(unchecked, "and")
        )]);
    }
}

fn find<T>(methods: &[&'static Method<T>], signature: &Signature) -> Option<&'static Method<T>> {
    methods.iter().copied().find(|method| std::ptr::eq(&method.signature, signature))
}

fn empty_draft(analysis: &Analysis) -> Draft {
    let Analysis { naming, method, setting_spans, .. } = analysis;
    let mut tables = analysis.tables();
    let varied = method.varied_differences.iter().map(|(table, _)| *table).chain(["vary"]);
    let varied = varied.map(|table| (table, "vary"));
    for (table, setting) in method.optional_tables.iter().copied().chain(varied) {
        tables.retain(|(name, _)| *name != table || setting_spans.contains_key(setting));
    }
    let draft = Draft::new(analysis.values(), &tables);
    draft.named(&naming.name, &naming.label, naming.description.as_deref())
}

fn unequal_sets(input: &Input) -> Diagnostic {
    let sampler = &input.cohorts[0].name;
    let method = input.analysis.method.name;
    Diagnostic::error(format!(
        "`{method}` cannot use weights, and the sets of `{sampler}` differ in size"
    ))
    .at(input.analysis.span_of("cohort"))
    .note("without weights, the controls of large sets would count for more, and the groups would no longer be alike")
    .help(format!("add `short_sets: drop` to `{sampler}`, to keep only the sets that have all their controls"))
    .help(format!("or give `{sampler}` a lower `ratio:`; with `ratio: 1` all sets are pairs"))
}
