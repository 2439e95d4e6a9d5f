//! A Methods section in prose. It comes from the plan, so it says what ran.

use std::collections::BTreeSet;

use crate::base::decimal::show;
use crate::base::text::{join, words_of};
use crate::plan::*;
use crate::results::Policy;

const MOST_NAMED: usize = 12;
/// These only say how much of a result is printed.
const OF_PRESENTATION: [&str; 2] = ["top", "keep"];

pub fn paragraphs(plan: &Plan, policy: Policy) -> Vec<String> {
    let (extraction, words) = (&plan.extraction, Words::new(&plan.extraction));
    let cohorts = extraction.cohorts.iter().filter(|cohort| cohort.span.is_some());
    let mut paragraphs = Vec::from_iter(cohorts.map(|own| cohort(own, extraction)));
    let lists = extraction.code_lists.iter().filter(|list| list.is_declared).map(|list| {
        let codes = list.set.to_string();
        format!(
            "“{}” as {}",
            list.naming.label,
            if codes.len() > 120 { "in the list under “Code lists”" } else { &codes }
        )
    });
    let lists = Some(join(lists, "and"))
        .filter(|all| !all.is_empty())
        .map(|all| format!("We defined {all}."));
    let outcomes = extraction.outcomes.iter().map(|own| {
        let competing = own.competing.map_or("", |_| ", with a competing event");
        format!("The outcome “{}” was {}{competing}.", own.naming.label, words.of_outcome(own))
    });
    let age = (!extraction.as_written.is_empty()).then(|| {
        "Age at index was the recorded age, plus the whole years since the day on which that was true.".to_owned()
    });
    paragraphs.push(Vec::from_iter(lists.into_iter().chain(age).chain(outcomes)).join(" "));
    let analyses = Vec::from_iter(plan.outline.iter().filter_map(|part| {
        if let Part::Analysis(at) = part { Some(&plan.analyses[*at]) } else { None }
    }));
    for alike in analyses.chunk_by(|one, other| population(one, plan) == population(other, plan)) {
        let sentences = Vec::from_iter(alike.iter().map(|own| analysis(own, plan)));
        paragraphs.push(format!(
            "In {}, we {}",
            population(alike[0], plan),
            sentences.join(" We ")
        ));
    }
    let masking = match policy.min_cell {
        1 => String::new(),
        least => format!(" Counts of fewer than {least} people are masked."),
    };
    paragraphs.push(format!(
        "The study was run with studyc {} and the seed {}.{masking}",
        env!("CARGO_PKG_VERSION"),
        extraction.seed
    ));
    paragraphs.retain(|text| !text.is_empty());
    paragraphs
}

fn cohort(cohort: &Cohort, extraction: &Extraction) -> String {
    let words = Words::new(extraction);
    let source = cohort.parent.map_or("all people in the data".to_owned(), |id| {
        format!("the cohort “{}”", extraction.cohorts[id.0].naming.label)
    });
    let mut sentences =
        vec![format!("The cohort “{}” was drawn from {source}.", cohort.naming.label)];
    sentences.extend(words.of_index(cohort).map(|date| {
        format!("The index date was {date}; people had to be alive and under observation on it, as far as the data tell.")
    }));
    for (excludes, verb) in [(false, "included only if"), (true, "excluded if")] {
        let criteria =
            cohort.criteria.iter().filter(|own| own.span.is_some() && own.excludes == excludes);
        let tests = Vec::from_iter(criteria.map(|own| words.of(own.test)));
        let between = if excludes { "; or if " } else { "; and if " };
        sentences.extend(
            (!tests.is_empty()).then(|| format!("People were {verb} {}.", tests.join(between))),
        );
    }
    sentences.extend(words.of_follow_up(cohort).map(|span| format!("Follow-up ran {span}.")));
    sentences.join(" ")
}

fn quoted(naming: &Naming) -> String {
    format!("“{}”", naming.label)
}

fn sampler<'a>(analysis: &Analysis, plan: &'a Plan) -> Option<&'a Analysis> {
    plan.analyses
        .iter()
        .find(|other| Some(other.frame) == plan.extraction.frames[analysis.frame].sampled_by)
}

fn population(analysis: &Analysis, plan: &Plan) -> String {
    let cohorts = plan.extraction.frames[analysis.frame]
        .cohorts
        .iter()
        .map(|id| &plan.extraction.cohorts[id.0]);
    let named = |cohort: &Cohort| {
        cohort.span.map_or("the whole population".to_owned(), |_| {
            format!("the cohort {}", quoted(&cohort.naming))
        })
    };
    sampler(analysis, plan).map_or_else(
        || join(cohorts.map(named), "and"),
        |own| format!("the sample {}", quoted(&own.naming)),
    )
}

/// What follows “we”.
fn analysis(analysis: &Analysis, plan: &Plan) -> String {
    let (extraction, request) = (&plan.extraction, &plan.extraction.frames[analysis.frame]);
    let (mut parts, mut clauses, mut options) = (Vec::new(), Vec::new(), Vec::new());
    for setting in
        analysis.method.settings.iter().filter(|own| !OF_PRESENTATION.contains(&own.name))
    {
        let items = request
            .items
            .iter()
            .filter(|items| items.group == setting.name)
            .flat_map(|items| &items.sources)
            .map(|source| match source {
                ItemSource::Named { naming, .. } => quoted(naming),
                ItemSource::CodesOf { events, .. } => {
                    format!("the codes of {}", Words::new(extraction).of_events(*events, "every"))
                }
            });
        let is_followed =
            matches!(setting.role, Role::Variable(VariableRole::Outcome | VariableRole::FollowUp))
                && request.follow_up.is_some();
        let columns = request
            .columns
            .iter()
            .filter(|column| column.group == setting.name && !is_followed)
            .map(|column| quoted(&column.naming));
        let mut names = Vec::from_iter(
            request
                .follow_up
                .iter()
                .filter(|_| is_followed)
                .map(|own| quoted(&own.naming))
                .chain(columns)
                .chain(items),
        );
        if names.len() > MOST_NAMED {
            let more = names.split_off(MOST_NAMED - 1).len();
            names.push(format!("{more} more"));
        }
        let names = join(names, "and");
        match setting.role {
            Role::Option(OptionType::TimeScale) => options.extend(option(analysis, setting.name)),
            _ if names.is_empty() => options.extend(
                option(analysis, setting.name)
                    .filter(|_| analysis.options.contains_key(setting.name)),
            ),
            Role::Variable(
                VariableRole::Outcome | VariableRole::FollowUp | VariableRole::Cases,
            ) => parts.push(format!("{names} as the {}", setting.name)),
            Role::Variable(VariableRole::Exposure | VariableRole::Arm) => {
                parts.push(format!("{names} as the exposure"))
            }
            Role::Variable(VariableRole::Covariate) if setting.name == "adjust" => {
                clauses.push(format!("adjusted for {names}"))
            }
            Role::Variable(VariableRole::Covariate) if setting.name == "propensity" => {
                parts.push(format!("a propensity score from {names}"))
            }
            Role::Variable(VariableRole::Stratum) => {
                clauses.push(format!("within strata of {names}"))
            }
            Role::Variable(VariableRole::Cluster) => {
                parts.push(format!("errors clustered by {names}"))
            }
            Role::Variable(VariableRole::Grouping) => clauses.push(format!("by {names}")),
            _ => parts.push(format!("{names} as {}", words_of(setting.name))),
        }
    }
    clauses.extend(
        (!request.splits.is_empty())
            .then(|| "letting variables change during follow-up".to_owned()),
    );
    clauses.splice(0..0, (!parts.is_empty()).then(|| format!("with {}", join(&parts, "and"))));
    clauses.extend(
        match (sampler(analysis, plan).and_then(|own| own.method.draws), analysis.method.name) {
            (Some(Sampling::Weighted), _) => Some("using the weights".to_owned()),
            (Some(_), "logistic" | "cox") => Some("taking account of the matched sets".to_owned()),
            (Some(_), _) if analysis.method.takes_weights => {
                Some("weighting controls where sets differ in size".to_owned())
            }
            _ => None,
        },
    );
    let mut text = analysis.method.technique.to_owned();
    clauses.iter().for_each(|clause| text += &format!(", {clause}"));
    text +=
        &if options.is_empty() { ".".to_owned() } else { format!(" ({}).", options.join("; ")) };
    if !analysis.variants.is_empty() {
        text += &format!(
            " Sensitivity analyses set {}.",
            join(BTreeSet::from_iter(&analysis.variants), "and")
        );
    }
    analysis.look_ahead.iter().fold(text, |text, reason| {
        format!("{text} This analysis uses information from after the index date: “{reason}”")
    })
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
