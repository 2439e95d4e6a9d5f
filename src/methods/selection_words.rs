//! What the Methods section says of cohorts, code lists and outcomes.

use std::collections::BTreeSet;

use crate::base::text::{join, label_of};
use crate::plan::*;

/// A list whose words are longer is left to the appendix.
const LONGEST_LIST: usize = 160;

pub(super) fn quoted(naming: &Naming) -> String {
    format!("“{}”", naming.label)
}

/// Empty unless the mapping removes some cases.
pub(super) fn case_rules(
    CaseRules { has_versions, has_deletions, duplicates }: &CaseRules,
) -> String {
    let mut sentences = Vec::new();
    if *has_versions {
        let deleted =
            if *has_deletions { ", and removed the cases that were listed as deleted" } else { "" };
        sentences.push(format!(
            "We kept the latest version of each case, by its date and then its id{deleted}."
        ));
    }
    if !duplicates.is_empty() {
        let columns = join(duplicates.iter().map(|name| format!("“{}”", label_of(name))), "and");
        sentences.push(format!(
            "Cases that agreed in {columns}, with none missing, and in all their drugs and reactions were counted once."
        ));
    }
    sentences.join(" ")
}

pub(super) fn cohort(cohort: &Cohort, extraction: &Extraction) -> String {
    let words = Words::for_methods(extraction);
    let source = cohort.parent.map_or(extraction.subjects.reword("all people in the data"), |id| {
        format!("the cohort {}", quoted(&extraction.cohorts[id.0].naming))
    });
    let mut sentences =
        vec![format!("The cohort {} was drawn from {source}.", quoted(&cohort.naming))];
    match (words.of_index(cohort), cohort.index.map(|index| index.rule)) {
        (Some(days), Some(IndexRule::Each)) => sentences
            .push(format!("An entry began on {days}, which was its index date; a person could enter more than once.")),
        (date, _) => sentences.extend(date.map(|date| format!("The index date was {date}."))),
    }
    if cohort.criteria.iter().any(|rule| rule.label == ALIVE_STEP && rule.span.is_none()) {
        sentences.push("People had to be alive and under observation on that date, as far as the data could tell.".to_owned());
    }
    sentences.extend(
        [false, true]
            .into_iter()
            .filter_map(|excludes| criteria(cohort, excludes, &words, extraction.subjects)),
    );
    sentences.extend(cohort.merging.map(|merging| {
        format!(
            "An entry was merged into an earlier one if it started {}.",
            merging.reach_in_words()
        )
    }));
    sentences.extend(words.of_follow_up(cohort).map(|span| format!("Follow-up ran {span}.")));
    sentences.join(" ")
}

/// Without the built-in ones, and those that constants have switched off.
fn criteria(cohort: &Cohort, excludes: bool, words: &Words, subjects: Subjects) -> Option<String> {
    let who = subjects.reword("People");
    let rules = cohort.criteria.iter().filter(|rule| {
        let is_built_in = rule.span.is_none() && [ALIVE_STEP, MERGE_STEP].contains(&&*rule.label);
        rule.excludes == excludes && !is_built_in && words.settled(rule.test) != Some(!excludes)
    });
    if let Some(rule) = rules.clone().find(|rule| words.settled(rule.test).is_some()) {
        return Some(format!("As it was set, the criterion “{}” excluded everyone.", rule.label));
    }
    let tests = Vec::from_iter(rules.map(|rule| words.of(rule.test)));
    let (verb, conjunction) =
        if excludes { ("excluded if", "or") } else { ("included only if", "and") };
    let (last, others) = tests.split_last()?;
    if others.is_empty() {
        return Some(format!("{who} were {verb} {last}."));
    }
    let numbered = others.iter().zip(1..).map(|(test, number)| format!("({number}) {test}; "));
    let numbered = String::from_iter(numbered);
    Some(format!("{who} were {verb} {numbered}{conjunction} ({}) {last}.", tests.len()))
}

/// The code lists and the outcomes.
pub(super) fn definitions(extraction: &Extraction) -> String {
    let lists = extraction.code_lists.iter().filter(|list| list.is_declared).map(|list| {
        let codes = Some(code_words(&list.set)).filter(|codes| codes.len() <= LONGEST_LIST);
        let codes = codes.unwrap_or_else(|| "the codes under “Code lists”".to_owned());
        format!("{} by {codes}", quoted(&list.naming))
    });
    let mut sentences = Vec::from_iter(match &Vec::from_iter(lists)[..] {
        [] => None,
        [only] => Some(format!("We defined {only}.")),
        [others @ .., last] => Some(format!("We defined {}; and {last}.", others.join("; "))),
    });
    let scores = extraction.scored_lists().into_iter();
    sentences.extend(scores.map(|(score, lists)| score_sentence(score, &lists, extraction)));
    if !extraction.as_written.is_empty() {
        sentences.push("Age at index was the recorded age, plus the whole years since the day on which that was true.".to_owned());
    }
    let words = Words::for_methods(extraction);
    sentences.extend(extraction.outcomes.iter().map(|outcome| {
        let [event, competing] = [words.of_outcome(outcome), words.of_competitors(outcome)];
        format!("The outcome {} was {event}{competing}.", quoted(&outcome.naming))
    }));
    if !extraction.definitions.is_empty() {
        sentences.push("The study’s variables are given under “Definitions”.".to_owned());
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
