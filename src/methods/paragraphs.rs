//! A Methods section in prose. It comes from the plan, so it says what ran.

use super::control_words::{controls_sentences, diagnostics_sentence};
use super::descriptive::describe::DESCRIBE;
use super::meta::{META, POOLING_WORDS};
use super::over_time::time_series::{self, TIME_SERIES};
use super::over_time::trial::{TRIAL, trial_words};
use super::pathways::{LineRules, PATHWAYS};
use super::regression::{has_e_values, is_in_sentences, model_sentences};
use super::sample_words::{self, estimand, population, sampler, use_of_sample};
use super::sampling::risk_sets::matched_cohort_words;
use super::sampling::weighting::RETAINED;
use super::sampling::words::{retention_sentence, score_sentences};
use super::selection_words::{case_rules, cohort, definitions, quoted};
use super::self_controlled::{design_sentences, is_in_design_sentences};
use super::signals::disproportionality::{DISPROPORTIONALITY, MEASURE_WORDS};
use super::symmetry::{self, SYMMETRY};
use super::{follow_up_words, option_words};
use crate::base::decimal::show;
use crate::base::text::{join, words_of};
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::rates::words as rate_words;
use crate::methods::shared::terms::term_words;
use crate::plan::*;
use crate::results::Policy;

/// A paper lists every covariate, but need not list hundreds of items.
const MOST_NAMED: usize = 60;
/// These only say how much of a result is printed.
const OF_PRESENTATION: [&str; 2] = ["top", "keep"];

pub fn paragraphs(plan: &Plan, policy: Policy, is_blind: bool) -> Vec<String> {
    let extraction = &plan.extraction;
    let cohorts = extraction.cohorts.iter().filter(|cohort| cohort.span.is_some());
    let mut paragraphs = vec![case_rules(&extraction.case_rules)];
    paragraphs.extend(cohorts.map(|declared| cohort(declared, extraction)));
    paragraphs.push(definitions(extraction));
    let analyses = Vec::from_iter(plan.outlined_analyses());
    for alike in analyses.chunk_by(|one, other| population(one, plan) == population(other, plan)) {
        let mut texts = Vec::from_iter(alike.iter().map(|one| analysis(one, plan)));
        texts.dedup();
        let population = population(alike[0], plan);
        let noun =
            population.split(' ').nth(1).filter(|noun| *noun != "whole").unwrap_or("population");
        paragraphs.push(format!("In {population}, we {}", texts[0]));
        paragraphs.extend(texts[1..].iter().map(|text| format!("In the same {noun}, we {text}")));
        paragraphs.extend(matched_cohort(alike, plan));
    }
    paragraphs.push(conventions(&analyses));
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

/// What holds for all analyses of an outcome.
fn conventions(analyses: &[&Analysis]) -> String {
    let has = |setting: &str| analyses.iter().any(|it| it.setting_spans.contains_key(setting));
    let mut sentences = Vec::new();
    if analyses
        .iter()
        .any(|it| it.model_estimate().is_some() && it.setting_spans.contains_key("adjust"))
    {
        let unless = if has("marginal") { ", unless it was standardised" } else { "" };
        sentences.push(format!("The estimand of an adjusted model was the effect conditional on its covariates{unless}."));
    }
    if analyses.iter().any(|analysis| analysis.estimates_outcome()) {
        let unless = if has("impute") { ", unless that value was imputed" } else { "" };
        sentences.push(format!(
            "Those who lacked a value that an estimate needed were left out of it{unless}."
        ));
    }
    sentences.join(" ")
}

/// For the notes under a `table`: whom a model is of, and what it allows for.
pub fn model_summary(analysis: &Analysis, is_crude: bool, plan: &Plan) -> String {
    let named = |name: &str| {
        let names = named_by(analysis.method.setting(name)?, analysis, &plan.extraction);
        Some(names).filter(|names| !names.is_empty())
    };
    let outcome = named(OUTCOME_SETTING).filter(|_| !analysis.is_of_list());
    let outcome = outcome.map(|outcome| format!("{outcome} ")).unwrap_or_default();
    let mut clauses = vec![format!("{outcome}in {}", population(analysis, plan))];
    let exposures = analysis.terms.iter().filter(|term| term.group == "exposure").count();
    let others = match exposures > 1 || analysis.setting_spans.contains_key("screen_p") {
        _ if is_crude => None,
        true if analysis.setting_spans.contains_key("screen_p") => {
            Some("the variables that passed the screen".to_owned())
        }
        true => Some(join(
            ["the other exposures".to_owned()].into_iter().chain(named("adjust")),
            "and for",
        )),
        false => named("adjust"),
    };
    let sample =
        sampler(analysis, plan).and_then(|sampler| use_of_sample(analysis.method, sampler));
    let within = match analysis.method.self_controlled {
        Some(_) => Some("within each person".to_owned()),
        None => named(STRATA.name).map(|strata| format!("within strata of {strata}")),
    };
    clauses.extend(sample.map(str::to_owned).into_iter().chain(within));
    clauses.extend(others.map(|others| format!("adjusted for {others}")));
    clauses.extend((clauses.len() == 1).then(|| "not adjusted".to_owned()));
    format!("{}.", clauses.join(", "))
}

/// `“grace” to 14 days or 90 days, and “washout” to 180 days`.
fn variant_words(variants: &[String]) -> String {
    let mut changes: Vec<(&str, Vec<&str>)> = Vec::new();
    for (name, value) in variants.iter().filter_map(|variant| variant.split_once(" = ")) {
        match changes.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) => values.extend((!values.contains(&value)).then_some(value)),
            None => changes.push((name, vec![value])),
        }
    }
    let each = changes
        .iter()
        .map(|(name, values)| format!("“{}” to {}", words_of(name), join(values, "or")));
    Vec::from_iter(each).join(", and ")
}

/// If some of these analyses of one sample follow an outcome in risk sets.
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
        "{} Since a person could be in several sets, errors were clustered by person{unless}, and in a stratified model by set too.",
        matched_cohort_words(all_repeat)
    ))
}

/// What follows “we”.
fn analysis(analysis: &Analysis, plan: &Plan) -> String {
    let mut text = match analysis.method.name == TRIAL.signature.name {
        true => trial_words(analysis, &plan.extraction),
        false => method_words(analysis, plan),
    };
    if !analysis.variants.is_empty() {
        let variants = variant_words(&analysis.variants);
        text += &format!(" Sensitivity analyses changed one parameter at a time: {variants}.");
    }
    if let Some(reason) = &analysis.look_ahead {
        let reason = reason.trim_end_matches('.');
        text += &format!(
            " This analysis used information from after the index date, for this reason: “{reason}”."
        );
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
        let is_one = names_one(setting, analysis, &plan.extraction);
        match setting.role {
            _ if is_in_sentences(method, name) || rate_words::is_in_sentences(method, name) => {}
            _ if is_in_design_sentences(method, name) => {}
            _ if sample_words::is_in_sentences(method, name) => {}
            Role::Variable(Described) if method.name == META.signature.name => {}
            Role::Option(OptionType::TimeScale { .. }) | Role::Controls => {}
            _ if names.is_empty() && !analysis.options.contains_key(name) => {}
            _ if names.is_empty() => match option_words::sentence(analysis, name) {
                Some(sentence) => sentences.extend(Some(sentence).filter(|text| !text.is_empty())),
                None => options.extend(option(analysis, name)),
            },
            _ if name == OUTCOME_SETTING && plan.draws_matched_cohort(analysis) => {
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
            Role::Variable(Exposure | Arm) if is_one => parts.push(format!("{names} as the exposure")),
            Role::Variable(Exposure) => parts.push(format!("{names} as the exposures")),
            Role::Variable(Described) => clauses.push(names),
            Role::Variable(ExactDays) => parts.push(format!("{names} as the time")),
            Role::Variable(Date) => sentences.push(format!(
                "The highest-ranked rows were worked out again as the reports accumulated, at the end of each quarter of {names}."
            )),
            Role::Variable(Covariate) if name == "adjust" => {
                clauses.push(format!("adjusted for {names}"))
            }
            Role::Variable(Covariate) if name == "propensity" => {
                parts.push(format!("a propensity score from {names}"))
            }
            Role::Variable(Test) if name == RETAINED.name => {
                let columns = plan.extraction.frames[analysis.frame].columns.iter();
                let mut tests = columns.filter(|column| column.group == name);
                let words = Words::for_methods(&plan.extraction);
                sentences.extend(tests.next().map(|test| retention_sentence(&words.briefly(test.node))))
            }
            Role::Variable(Stratum) if method.draws.is_some_and(|it| it != Sampling::Weighted) => {
                clauses.push(format!("matching exactly on {names}"))
            }
            Role::Variable(Stratum) => clauses.push(format!("within strata of {names}")),
            Role::Calipers => {
                let columns = plan.extraction.frames[analysis.frame].columns.iter();
                let columns = columns.filter(|column| column.group == name);
                let labels = columns.map(|column| quoted(&column.naming));
                let each = labels.zip(analysis.calipers()).map(|(label, width)| format!("{label} to within {width}"));
                clauses.push(format!("matching on {}", join(each, "and")))
            }
            Role::Variable(Cluster) => parts.push(format!("errors clustered by {names}")),
            Role::Variable(Grouping) if name == "subgroups" => sentences.push(format!(
                "The analysis was repeated in subgroups by {names}, whose estimates were compared by Cochran’s Q."
            )),
            Role::Variable(Grouping) => clauses.push(format!("by {names}")),
            _ if name == "against" => clauses.push(format!("paired with {names}")),
            _ if name == "compare" => sentences.push(format!("The algorithm was compared with {names}.")),
            _ if name == "chosen_by" => sentences.push(format!("The codes were chosen by the analysis {names}.")),
            _ => parts.push(format!("{names} as {}", role_words(name, is_one))),
        }
    }
    if !parts.is_empty() {
        // A part may be a list itself.
        let has_list = parts.len() > 1 && parts.iter().any(|part| part.contains(" and "));
        let parts = match parts.split_last().filter(|_| has_list) {
            Some((last, others)) => format!("{}, and with {last}", others.join(", with ")),
            None => join(&parts, "and"),
        };
        clauses.insert(0, format!("with {parts}"));
    }
    if !plan.extraction.frames[analysis.frame].splits.is_empty() && method.self_controlled.is_none()
    {
        clauses.push("letting variables change during follow-up".to_owned());
    }
    let sampling = sampler(analysis, plan).and_then(|sampler| sampler.method.draws);
    let estimand = sampler(analysis, plan).filter(|_| !analysis.is_case_control).and_then(estimand);
    let of_sample = sampler(analysis, plan).and_then(|sampler| use_of_sample(method, sampler));
    clauses.extend(of_sample.map(str::to_owned));
    // A comparison within strata is not averaged over any population.
    let is_within_strata =
        sampling == Some(Sampling::Stratified) && method.setting(STRATA.name).is_some();
    let is_comparative = method.takes_weights
        && analysis.estimates_outcome()
        && !is_within_strata
        && !["incidence", "proportion"].contains(&method.name);
    clauses.extend(
        estimand.filter(|_| is_comparative).map(|people| format!("for the effect in {people}")),
    );
    let request = &plan.extraction.frames[analysis.frame];
    let technique = match plan.draws_matched_cohort(analysis) {
        true => "drew comparators for each newly exposed person from those not yet exposed",
        false => follow_up_words::technique(analysis, request).unwrap_or(method.technique),
    };
    if method.name == DESCRIBE.signature.name && !clauses.is_empty() {
        clauses[0] = format!("summarised {}", clauses[0]);
        let has_groups = analysis.setting_spans.contains_key("by");
        sentences.extend(has_groups.then(|| {
            "Groups were compared by standardised mean differences and tests.".to_owned()
        }));
    } else {
        clauses.insert(0, technique.to_owned());
    }
    sentences.splice(..0, sample_words::design_sentences(analysis));
    if method.name == DISPROPORTIONALITY.signature.name {
        sentences.insert(0, MEASURE_WORDS.to_owned());
    }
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

/// What a setting's value is to its analysis, where the setting's name does not say.
fn role_words(setting: &str, is_one: bool) -> String {
    match setting {
        "label" => "the reference standard".to_owned(),
        "person_years" => "the person-time".to_owned(),
        "screen" => "the screening condition".to_owned(),
        "markers" | "items" | "features" | "variables" if is_one => {
            format!("the {}", setting.trim_end_matches('s'))
        }
        other => format!("the {}", words_of(other)),
    }
}

/// Whether a setting has just one term, variable or named item.
fn names_one(setting: &Setting, analysis: &Analysis, extraction: &Extraction) -> bool {
    let request = &extraction.frames[analysis.frame];
    let terms = analysis.terms.iter().filter(|term| term.group == setting.name).count();
    let columns = request.columns.iter().filter(|column| column.group == setting.name).count();
    let items = request.items.iter().filter(|items| items.group == setting.name);
    match Vec::from_iter(items.flat_map(|items| &items.sources))[..] {
        [] => terms == 1 || terms == 0 && columns == 1,
        [ItemSource::Named { .. }] => columns == 0,
        _ => false,
    }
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
        ItemSource::CodesOf { events, grouping: CodeGrouping::Level(level) } => {
            let events = Words::for_methods(extraction).of_events(*events, "every");
            format!("the groups at the level “{level}” of {events}")
        }
        ItemSource::CodesOf { events, .. } => {
            format!("the codes in {}", Words::for_methods(extraction).of_events(*events, "every"))
        }
    }));
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED - 1).len();
        names.push(format!("{more} more"));
    }
    join(names, "and")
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
