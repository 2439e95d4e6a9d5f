//! `studyc test`.

use std::collections::BTreeSet;

use std::sync::Arc;

use super::bench::ExampleStudy;
use super::story::{Explanation, spell};
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;

use crate::engine::{Inputs, InspectedRows, InspectedValue};
use crate::frame::Classifiers;
use crate::plan::{Check, Example, Extraction, IndexRule, NodeId};
use crate::run::messages::{Failure, Messages};
use crate::run::tasks::fitted_models;

impl ExampleStudy {
    /// How many examples pass, and how many there are. A failure is an error among the messages.
    pub fn test(&self, messages: &mut Messages) -> Result<(usize, usize), Failure> {
        let mut passing = 0;
        for example in &self.examples {
            let failures = self.failures(example, messages);
            let failures = messages.accept(failures)?;
            passing += usize::from(failures.is_empty());
            messages.diagnostics.extend(failures);
        }
        Ok((passing, self.examples.len()))
    }

    fn failures(
        &self,
        example: &Example,
        messages: &mut Messages,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let Example { title, person, checks } = example;
        let extraction = self.extraction();
        let scans =
            extraction.graph.scans(checks.iter().flat_map(|(it, _)| roots_of(it, extraction)));
        let mut codes = BTreeSet::from_iter(scans.into_iter().map(|(_, set)| set.clone()));
        // The timeline shows even the events that no list has.
        codes.extend(
            person.events.iter().map(|event| Arc::new(CodeSet::System(event.system.clone()))),
        );
        let people = std::slice::from_ref(person);
        let site = self.study.site.stand_in(&self.study.schema, people, &mut messages.sources)?;
        let store = &site
            .load(&codes, &BTreeSet::new(), false, &Unwatched)
            .map_err(|error| error.note(format!("this is in the example {title:?}")))?;
        let inputs = Inputs { store, classifiers: &Classifiers::new(), progress: &Unwatched };
        let story = Explanation { extraction, inputs, person: 0 };
        let mut failures = Vec::new();
        for (check, span) in checks {
            if !fitted_models(extraction, roots_of(check, extraction)).is_empty() {
                let message = "this rests on a fitted model, which one made-up person cannot give";
                let error = Diagnostic::error(message).at(*span);
                return Err(error.help("check the model’s features instead"));
            }
            failures.extend(failure(&story, check)?.map(|(found, reasons)| {
                Diagnostic::error(format!("the example {title:?} fails"))
                    .label(*span, found)
                    .note(format!("the person:\n{}", story.timeline().trim_end()))
                    .note(reasons.trim_end())
            }));
        }
        Ok(failures)
    }
}

/// Those of its rule and of its cohort.
fn roots_of(check: &Check, extraction: &Extraction) -> impl Iterator<Item = NodeId> {
    let (cohort, rule) = match *check {
        Check::Entries(id, _) | Check::Excluded(id, _) => (Some(id), None),
        Check::Holds(cohort, node) => (cohort, Some(node)),
    };
    let lineage = cohort.into_iter().flat_map(|id| extraction.lineage(id));
    lineage.flat_map(|cohort| cohort.roots()).chain(rule)
}

/// What was found instead, and why.
fn failure(story: &Explanation, check: &Check) -> Result<Option<(String, String)>, Diagnostic> {
    let (found, cohort) = match *check {
        Check::Entries(id, wanted) => {
            let entries = story.cases(InspectedRows::Entries(id), &[], &[])?.len();
            if wanted.map_or(entries > 0, |wanted| entries == wanted) {
                return Ok(None);
            }
            let noun = if entries == 1 { "entry" } else { "entries" };
            (format!("the person has {entries} {noun}"), id)
        }
        Check::Excluded(id, ref label) => {
            let mut indexes = story.extraction.lineage(id).filter_map(|cohort| cohort.index);
            let is_each = indexes.any(|index| index.rule == IndexRule::Each);
            match &story.obstacles(id)?[..] {
                steps @ [first, ..] if first == label || is_each && steps.contains(label) => {
                    return Ok(None);
                }
                [first, ..] => (format!("the person is excluded by {first:?}"), id),
                [] => ("the person is in the cohort".to_owned(), id),
            }
        }
        Check::Holds(cohort, node) => {
            let mut cases = story.cases(
                cohort.map_or(InspectedRows::People, InspectedRows::Candidates),
                &[node],
                &[],
            )?;
            match cases.iter().any(|case| case.answer.is_entry) {
                true => cases.retain(|case| case.answer.is_entry),
                false => cases.truncate(1),
            }
            if let Some(case) =
                cases.iter().find(|case| case.values[&node] != InspectedValue::Truth(true))
            {
                let when =
                    case.answer.index.map_or(String::new(), |day| format!(" at the index {day}"));
                let found = format!("this is {}{when}", spell(&case.values[&node]));
                return Ok(Some((found, format!("the rule:\n{}", story.rule(node, case, 1)))));
            }
            let Some(id) = cohort.filter(|_| cases.is_empty()) else { return Ok(None) };
            ("the person has no index date to judge this at".to_owned(), id)
        }
    };
    let lineage = std::iter::successors(Some(cohort), |id| story.extraction.cohorts[id.0].parent);
    let reasons = Vec::from_iter(lineage).into_iter().rev().map(|id| story.cohort(id));
    Ok(Some((found, reasons.collect::<Result<_, _>>()?)))
}
