//! A Methods section in prose. It comes from the plan, so it says what ran.

use std::collections::BTreeSet;

use super::control_words::{controls_sentences, diagnostics_sentence};
use super::meta::{META, POOLING_WORDS};
use super::over_time::time_series::{self, TIME_SERIES};
use super::over_time::trial::{TRIAL, trial_words};
use super::pathways::{LineRules, PATHWAYS};
use super::regression::{has_e_values, is_in_sentences, model_sentences};
use super::sampling::risk_sets::matched_cohort_words;
use super::sampling::weighting::RETAINED;
use super::sampling::words::{retention_sentence, score_sentences};
use super::self_controlled::{design_sentences, is_in_design_sentences};
use super::symmetry::{self, SYMMETRY};
use super::{follow_up_words, option_words};
use crate::base::decimal::show;
use crate::base::text::{join, words_of};
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::rates::words as rate_words;
use crate::methods::shared::terms::term_words;
use crate::plan::*;
use crate::results::Policy;

const MOST_NAMED: usize = 12;
/// These only say how much of a result is printed.
const OF_PRESENTATION: [&str; 2] = ["top", "keep"];

pub fn paragraphs(plan: &Plan, policy: Policy, is_blind: bool) -> Vec<String> {
    let extraction = &plan.extraction;
    let cohorts = extraction.cohorts.iter().filter(|cohort| cohort.span.is_some());
    let mut paragraphs = Vec::from_iter(cohorts.map(|declared| cohort(declared, extraction)));
    paragraphs.push(definitions(extraction));
    let analyses = Vec::from_iter(plan.outline.iter().filter_map(|part| {
        if let OutlinePart::Analysis(at) = part { Some(&plan.analyses[*at]) } else { None }
    }));
    for alike in analyses.chunk_by(|one, other| population(one, plan) == population(other, plan)) {
        let sentences = Vec::from_iter(alike.iter().map(|one| analysis(one, plan))).join(" We ");
        let design = matched_cohort(alike, plan).unwrap_or_default();
        paragraphs.push(format!("In {}, we {sentences}{design}", population(alike[0], plan)));
    }
    if analyses.iter().any(|analysis| has_e_values(analysis)) {
        paragraphs.push("E-values give the strength of unmeasured confounding that could explain each adjusted estimate of an exposure.".to_owned());
    }
    paragraphs.extend(diagnostics_sentence(&analyses, plan));
    if is_blind {
        paragraphs.push("This run was blind: no effect on a real outcome was shown.".to_owned());
    }
    let masking = policy.sentence().map(|sentence| format!(" {sentence}")).unwrap_or_default();
    paragraphs.push(format!(
        "The study was run with studyc {} and the seed {}.{masking}",
        env!("CARGO_PKG_VERSION"),
        extraction.seed
    ));
    paragraphs.retain(|text| !text.is_empty());
    paragraphs
}

/// The code lists and the outcomes.
fn definitions(extraction: &Extraction) -> String {
    let lists = extraction.code_lists.iter().filter(|list| list.is_declared).map(|list| {
        let codes = list.set.to_string();
        let codes = if codes.len() > 120 { "in the list under “Code lists”" } else { &codes };
        format!("{} as {codes}", quoted(&list.naming))
    });
    let lists = Some(join(lists, "and")).filter(|all| !all.is_empty());
    let mut sentences = Vec::from_iter(lists.map(|all| format!("We defined {all}.")));
    let scores = extraction.scored_lists().into_iter();
    sentences.extend(scores.map(|(score, lists)| score_sentence(score, &lists, extraction)));
    if !extraction.as_written.is_empty() {
        sentences.push("Age at index was the recorded age, plus the whole years since the day on which that was true.".to_owned());
    }
    for outcome in &extraction.outcomes {
        let event = Words::new(extraction).of_outcome(outcome);
        let competing = outcome.competing.map_or("", |_| ", with a competing event");
        sentences.push(format!("The outcome {} was {event}{competing}.", quoted(&outcome.naming)));
    }
    sentences.join(" ")
}

/// `positions` are those of the score's code lists.
fn score_sentence(
    score: &ComorbidityScore,
    positions: &[usize],
    extraction: &Extraction,
) -> String {
    let lists = positions.iter().map(|at| &extraction.code_lists[*at]);
    let weights = lists.clone().flat_map(|list| &list.scored).flat_map(|scored| &scored.weights);
    let weights = BTreeSet::from_iter(weights).into_iter().map(|at| score.weights[*at].to_string());
    let own = join(lists.filter(|list| list.is_declared).map(|list| quoted(&list.naming)), "and");
    let but = if own.is_empty() { own } else { format!(", but for our own {own},") };
    format!(
        "The {} score used the ICD codes of Quan et al. (2005){but} and the weights of {}.",
        score.title,
        join(weights, "and")
    )
}

fn cohort(cohort: &Cohort, extraction: &Extraction) -> String {
    let words = Words::new(extraction);
    let source = cohort.parent.map_or("all people in the data".to_owned(), |id| {
        format!("the cohort “{}”", extraction.cohorts[id.0].naming.label)
    });
    let mut sentences =
        vec![format!("The cohort “{}” was drawn from {source}.", cohort.naming.label)];
    let bounds =
        match cohort.criteria.iter().any(|rule| rule.label == ALIVE_STEP && rule.span.is_none()) {
            true => "; people had to be alive and under observation on it, as far as the data tell",
            false => "",
        };
    sentences
        .extend(words.of_index(cohort).map(|date| format!("The index date was {date}{bounds}.")));
    let is_spelt_out = |rule: &&Criterion| {
        rule.span.is_some() || ![ALIVE_STEP, MERGE_STEP].contains(&&*rule.label)
    };
    for (excludes, verb) in [(false, "included only if"), (true, "excluded if")] {
        let criteria =
            cohort.criteria.iter().filter(is_spelt_out).filter(|rule| rule.excludes == excludes);
        let tests = Vec::from_iter(criteria.map(|rule| words.of(rule.test)));
        let between = if excludes { "; or if " } else { "; and if " };
        sentences.extend(
            (!tests.is_empty()).then(|| format!("People were {verb} {}.", tests.join(between))),
        );
    }
    sentences.extend(cohort.merging.map(|merging| {
        format!(
            "An entry was merged into an earlier one if it started {}.",
            merging.reach_in_words()
        )
    }));
    sentences.extend(words.of_follow_up(cohort).map(|span| format!("Follow-up ran {span}.")));
    sentences.join(" ")
}

fn quoted(naming: &Naming) -> String {
    format!("“{}”", naming.label)
}

fn sampler<'a>(analysis: &Analysis, plan: &'a Plan) -> Option<&'a Analysis> {
    let sampled_by = plan.extraction.frames[analysis.frame].sampled_by;
    plan.analyses.iter().find(|other| Some(other.frame) == sampled_by)
}

fn population(analysis: &Analysis, plan: &Plan) -> String {
    if let Some(sampler) = sampler(analysis, plan) {
        return format!("the sample {}", quoted(&sampler.naming));
    }
    let cohorts = plan.extraction.frames[analysis.frame].cohorts.iter();
    let names = cohorts.map(|id| &plan.extraction.cohorts[id.0]).map(|cohort| match cohort.span {
        Some(_) => format!("the cohort {}", quoted(&cohort.naming)),
        None => "the whole population".to_owned(),
    });
    join(names, "and")
}

/// With a space in front, if some of these analyses of one sample follow an outcome in risk sets.
fn matched_cohort(analyses: &[&Analysis], plan: &Plan) -> Option<String> {
    sampler(analyses[0], plan)
        .filter(|sampler| sampler.method.draws == Some(Sampling::RiskSets))?;
    let outcomes =
        analyses.iter().flat_map(|analysis| &plan.extraction.frames[analysis.frame].follow_up);
    let all_repeat = outcomes.map(|outcome| outcome.repeats.is_some()).min()?;
    let has_clusters =
        analyses.iter().any(|analysis| analysis.setting_spans.contains_key(CLUSTER.name));
    let unless = if has_clusters { ", unless other clusters are named above" } else { "" };
    Some(format!(
        " {} Since a person may be in several sets, errors were clustered by person{unless}, and in a stratified model by set too.",
        matched_cohort_words(all_repeat)
    ))
}

/// Whether it draws risk sets in which another analysis follows an outcome.
fn draws_matched_cohort(analysis: &Analysis, plan: &Plan) -> bool {
    let mut frames = plan.extraction.frames.iter();
    analysis.method.draws == Some(Sampling::RiskSets)
        && frames.any(|frame| frame.sampled_by == Some(analysis.frame) && frame.follow_up.is_some())
}

/// What follows “we”.
fn analysis(analysis: &Analysis, plan: &Plan) -> String {
    let mut text = match analysis.method.name == TRIAL.signature.name {
        true => trial_words(analysis, &plan.extraction),
        false => method_words(analysis, plan),
    };
    if !analysis.variants.is_empty() {
        let variants = join(BTreeSet::from_iter(&analysis.variants), "and");
        text += &format!(" Sensitivity analyses changed one parameter at a time, to {variants}.");
    }
    if let Some(reason) = &analysis.look_ahead {
        text += &format!(" This analysis uses information from after the index date: “{reason}”");
    }
    text
}

fn method_words(analysis: &Analysis, plan: &Plan) -> String {
    use VariableRole::*;
    let method = analysis.method;
    // The parts follow one “with”, the clauses stand alone, and options without a sentence go in brackets.
    let mut parts = Vec::new();
    let mut clauses = Vec::new();
    let mut options = Vec::new();
    let mut sentences = Vec::new();
    for setting in method.settings.iter().filter(|setting| !OF_PRESENTATION.contains(&setting.name))
    {
        let names = named_by(setting, analysis, &plan.extraction);
        let name = setting.name;
        match setting.role {
            _ if is_in_sentences(method, name) || rate_words::is_in_sentences(method, name) => {}
            _ if is_in_design_sentences(method, name) => {}
            Role::Variable(Described) if method.name == META.signature.name => {}
            Role::Option(OptionType::TimeScale { .. }) | Role::Controls => {}
            _ if names.is_empty() && !analysis.options.contains_key(name) => {}
            _ if names.is_empty() => match option_words::sentence(analysis, name) {
                Some(sentence) => sentences.extend(Some(sentence).filter(|text| !text.is_empty())),
                None => options.extend(option(analysis, name)),
            },
            _ if name == OUTCOME_SETTING && draws_matched_cohort(analysis, plan) => {
                parts.push(format!("{names} as the exposure"))
            }
            _ if name == OUTCOME_SETTING && analysis.is_of_list() => {
                parts.push(format!("each of {names} in turn as the outcome"))
            }
            Role::Variable(Outcome | FollowUp | Measurement | Counted | Cases) => {
                parts.push(format!("{names} as the {name}"))
            }
            Role::Variable(Amount) if name == "estimate" => {
                parts.push(format!("{names} as the estimate"))
            }
            Role::Variable(Amount) if name == "se" => {
                parts.push(format!("{names} as its standard error"))
            }
            Role::Variable(Exposure | Arm) => parts.push(format!("{names} as the exposure")),
            Role::Variable(Covariate) if name == "adjust" => {
                clauses.push(format!("adjusted for {names}"))
            }
            Role::Variable(Covariate) if name == "propensity" => {
                parts.push(format!("a propensity score from {names}"))
            }
            Role::Variable(Test) if name == RETAINED.name => {
                sentences.push(retention_sentence(&names))
            }
            Role::Variable(Stratum) => clauses.push(format!("within strata of {names}")),
            Role::Calipers => {
                let columns = plan.extraction.frames[analysis.frame].columns.iter();
                let columns = columns.filter(|column| column.group == name);
                let labels = columns.map(|column| quoted(&column.naming));
                clauses.push(join(analysis.caliper_words(labels), "and"))
            }
            Role::Variable(Cluster) => parts.push(format!("errors clustered by {names}")),
            Role::Variable(Grouping) if name == "subgroups" => sentences.push(format!(
                "The analysis was repeated in subgroups by {names}, whose estimates were compared by Cochran’s Q."
            )),
            Role::Variable(Grouping) => clauses.push(format!("by {names}")),
            _ => parts.push(format!("{names} as {}", words_of(name))),
        }
    }
    if !parts.is_empty() {
        clauses.insert(0, format!("with {}", join(&parts, "and")));
    }
    if !plan.extraction.frames[analysis.frame].splits.is_empty() && method.self_controlled.is_none()
    {
        clauses.push("letting variables change during follow-up".to_owned());
    }
    let sampling = sampler(analysis, plan).and_then(|sampler| sampler.method.draws);
    let estimand = sampler(analysis, plan).filter(|_| !analysis.is_case_control).and_then(estimand);
    clauses
        .extend(sampling.and_then(|sampling| use_of_sample(method, sampling)).map(str::to_owned));
    // A comparison within strata is not averaged over any population.
    let is_within_strata =
        sampling == Some(Sampling::Stratified) && method.setting(STRATA.name).is_some();
    let is_comparative =
        method.takes_weights && method.setting(OUTCOME_SETTING).is_some() && !is_within_strata;
    clauses.extend(
        estimand.filter(|_| is_comparative).map(|people| format!("for the effect in {people}")),
    );
    let request = &plan.extraction.frames[analysis.frame];
    let technique = match draws_matched_cohort(analysis, plan) {
        true => "drew comparators for each newly exposed person from those not yet exposed",
        false => follow_up_words::technique(analysis, request).unwrap_or(method.technique),
    };
    clauses.insert(0, technique.to_owned());
    let mut text = clauses.join(", ");
    text +=
        &if options.is_empty() { ".".to_owned() } else { format!(" ({}).", options.join("; ")) };
    text.extend(score_sentences(analysis, request).iter().map(|sentence| format!(" {sentence}")));
    text.extend(sentences.iter().map(|sentence| format!(" {sentence}")));
    text += &follow_up_words::sentences(analysis, request);
    if method.name == PATHWAYS.signature.name {
        text += &format!(" {}", LineRules::of(analysis));
    }
    if method.name == TIME_SERIES.signature.name {
        text += &time_series::words::sentences(analysis);
    }
    if method.name == SYMMETRY.signature.name {
        text += &symmetry::words::sentences(analysis);
    }
    if method.name == META.signature.name {
        text += &format!(" {POOLING_WORDS}");
    }
    text += &design_sentences(analysis, &plan.extraction);
    text += &rate_words::sentences(analysis);
    text.extend(
        model_sentences(analysis, request, estimand).iter().map(|sentence| format!(" {sentence}")),
    );
    text.extend(controls_sentences(analysis, plan));
    text
}

/// A setting's outcome, variables and items, as a list in words.
fn named_by(setting: &Setting, analysis: &Analysis, extraction: &Extraction) -> String {
    use VariableRole::*;
    let request = &extraction.frames[analysis.frame];
    let columns = request.columns.iter().filter(|column| column.group == setting.name);
    let mut names = match (setting.role, &request.follow_up) {
        _ if setting.name == OUTCOME_SETTING && analysis.is_of_list() => {
            analysis.outcomes.iter().map(|outcome| format!("“{}”", outcome.full_label)).collect()
        }
        (Role::Variable(Outcome | FollowUp | Counted), Some(outcome)) => {
            vec![quoted(&outcome.naming)]
        }
        (Role::Variable(Exposure | Covariate), _) if analysis.method.takes_terms => {
            let terms = analysis.terms.iter().filter(|term| term.group == setting.name);
            terms.map(|term| term_words(term, request)).collect()
        }
        _ => columns.map(|column| quoted(&column.naming)).collect(),
    };
    let items = request.items.iter().filter(|items| items.group == setting.name);
    names.extend(items.flat_map(|items| &items.sources).map(|source| match source {
        ItemSource::Named { naming, .. } => quoted(naming),
        ItemSource::CodesOf { events, .. } => {
            format!("the codes of {}", Words::new(extraction).of_events(*events, "every"))
        }
    }));
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED - 1).len();
        names.push(format!("{more} more"));
    }
    join(names, "and")
}

/// Whom the effects in a sample are about.
fn estimand(sampler: &Analysis) -> Option<&'static str> {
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

fn use_of_sample(method: &Signature, sampling: Sampling) -> Option<&'static str> {
    match sampling {
        Sampling::Weighted => Some("using the weights"),
        _ if !method.takes_weights => None,
        Sampling::Stratified if method.setting(STRATA.name).is_some() => {
            Some("within the strata of the propensity score")
        }
        Sampling::Stratified => Some("standardised over the strata of the propensity score"),
        // A model that can be stratified is stratified by set.
        _ if method.setting(STRATA.name).is_some() => Some("taking account of the matched sets"),
        _ => Some("weighting controls where sets differ in size"),
    }
}

fn option(analysis: &Analysis, name: &str) -> Option<String> {
    let value = match analysis.option(name)? {
        OptionValue::Count(count) => count.to_string(),
        OptionValue::Choice(word) => words_of(word),
        OptionValue::Choices(words) => words.join(", "),
        OptionValue::Number(number) if number.is_infinite() => "none".to_owned(),
        OptionValue::Number(number) => show(number),
        OptionValue::Length(step) => step.to_string(),
        OptionValue::Times(times) => join(times.iter().map(|(key, _)| key), "and"),
        _ => return None,
    };
    Some(format!("{}: {value}", words_of(name)))
}
