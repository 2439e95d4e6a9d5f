//! `studyc test`.

use std::sync::Arc;

use super::Bench;
use super::story::Story;
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;
use crate::base::source::Span;
use crate::engine::{Among, Inputs, Seen};
use crate::frame::Classifiers;
use crate::plan::{Check, CohortId, Example, IndexRule};
use crate::run::{Failure, Messages, models};

impl Bench {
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
        let (study, extraction) = (&self.study, self.extraction());
        let tested =
            |check: &Check| if let Check::Holds(_, node) = check { Some(*node) } else { None };
        let mut codes = self
            .codes(&Vec::from_iter(example.checks.iter().filter_map(|(check, _)| tested(check))));
        // The timeline shows even the events that no list has.
        codes.extend(
            example
                .person
                .events
                .iter()
                .map(|event| Arc::new(CodeSet::System(event.system.clone()))),
        );
        let site = study.site.stand_in(
            &study.schema,
            std::slice::from_ref(&example.person),
            &mut messages.sources,
        )?;
        let store = &site
            .load(&codes, false, &Unwatched)
            .map_err(|error| error.note(format!("this is in the example {:?}", example.title)))?;
        let story = Story {
            extraction,
            inputs: Inputs { store, classifiers: &Classifiers::new(), progress: &Unwatched },
            person: 0,
        };
        let mut failures = Vec::new();
        for (check, span) in &example.checks {
            let (Check::Entries(id, _) | Check::Excluded(id, _) | Check::Holds(Some(id), _)) =
                check
            else {
                failures.extend(self.failure(&story, check, None, *span, example)?);
                continue;
            };
            failures.extend(self.failure(&story, check, Some(*id), *span, example)?);
        }
        Ok(failures)
    }

    fn failure(
        &self,
        story: &Story,
        check: &Check,
        cohort: Option<CohortId>,
        span: Span,
        example: &Example,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let extraction = self.extraction();
        let roots =
            cohort.into_iter().flat_map(|id| extraction.lineage(id)).flat_map(|own| own.roots());
        if models::is_needed(
            extraction,
            roots.chain(if let Check::Holds(_, node) = check { Some(*node) } else { None }),
        ) {
            return Err(Diagnostic::error(
                "this rests on a fitted model, which one made-up person cannot give",
            )
            .at(span)
            .help("check the model’s features instead"));
        }
        let why = |id: CohortId| {
            let lineage = Vec::from_iter(std::iter::successors(Some(id), |own| {
                extraction.cohorts[own.0].parent
            }));
            lineage.into_iter().rev().map(|id| story.cohort(id)).collect::<Result<String, _>>()
        };
        let (found, parts) = match *check {
            Check::Entries(id, wanted) => {
                let entries = story.cases(Among::Entries(id), &[], &[])?.len();
                if wanted.map_or(entries > 0, |wanted| entries == wanted) {
                    return Ok(None);
                }
                (
                    format!(
                        "the person has {entries} {}",
                        if entries == 1 { "entry" } else { "entries" }
                    ),
                    why(id)?,
                )
            }
            Check::Excluded(id, ref label) => {
                let is_each = extraction
                    .lineage(id)
                    .any(|own| own.index.is_some_and(|index| index.rule == IndexRule::Each));
                let obstacles = story.obstacles(id)?;
                if obstacles
                    .iter()
                    .take(if is_each { usize::MAX } else { 1 })
                    .any(|own| own == label)
                {
                    return Ok(None);
                }
                (
                    obstacles.first().map_or("the person is in the cohort".to_owned(), |step| {
                        format!("the person is excluded by {step:?}")
                    }),
                    why(id)?,
                )
            }
            Check::Holds(cohort, node) => {
                let mut cases =
                    story.cases(cohort.map_or(Among::People, Among::Candidates), &[node], &[])?;
                match cases.iter().any(|case| case.answer.is_entry) {
                    true => cases.retain(|case| case.answer.is_entry),
                    false => cases.truncate(1),
                }
                match (cases.iter().find(|case| case.values[&node] != Seen::Truth(true)), cohort) {
                    (Some(case), _) => {
                        let when = case
                            .answer
                            .index
                            .map_or(String::new(), |index| format!(" at the index {index}"));
                        (
                            format!("this is {}{when}", super::story::spell(&case.values[&node])),
                            format!("the rule:\n{}", story.rule(node, case, 1)),
                        )
                    }
                    (None, Some(id)) if cases.is_empty() => {
                        ("the person has no index date to judge this at".to_owned(), why(id)?)
                    }
                    _ => return Ok(None),
                }
            }
        };
        let error =
            Diagnostic::error(format!("the example {:?} fails", example.title)).label(span, found);
        Ok(Some(
            error
                .note(format!("the person:\n{}", story.timeline().trim_end()))
                .note(parts.trim_end()),
        ))
    }
}
