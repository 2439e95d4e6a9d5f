//! `studyc explain`.

use std::fmt::Write;

use super::bench::ExampleStudy;
use super::story::{Explanation, spell};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::text::{join, plural};
use crate::engine::{Inputs, InspectedRows, InspectedTime};
use crate::frame::Ending;
use crate::plan::CohortId;
use crate::run::records::Dataset;
use crate::run::tasks::prepare_inspection;

const MOST_ENTRIES: usize = 5;

pub(super) fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::Event => "event",
        Ending::Competing => "competing",
        Ending::Censored => "censored",
        Ending::NoTimeAtRisk
        | Ending::BeforeWindow
        | Ending::EarlierOutcome
        | Ending::Unmatched => "not at risk",
    }
}

/// `censored on day 90`, after any repeated events.
fn course(time: &InspectedTime) -> String {
    let ending = ending_name(time.whole.ending);
    if !time.whole.is_at_risk() {
        return ending.to_owned();
    }
    let ending = format!("{ending} on day {}", time.whole.end);
    if time.intervals.is_empty() {
        return ending;
    }
    let events = match Vec::from_iter(time.event_days()).as_slice() {
        [] => "no event".to_owned(),
        [day] => format!("an event on day {day}"),
        days => format!("events on days {}", join(days.iter().map(i32::to_string), "and")),
    };
    let days = plural(time.days_at_risk().unsigned_abs().into(), "day");
    format!("{events}; {ending}, after {days} at risk")
}

impl ExampleStudy {
    pub fn explain(&self, id: &str, progress: &dyn Progress) -> Result<String, Vec<Diagnostic>> {
        let extraction = self.extraction();
        let nodes = Vec::from_iter(self.variables.iter().map(|(_, node)| *node));
        let store = &self.study.site.load(
            &self.codes(&nodes),
            &self.study.plan.rolled_up_systems(),
            true,
            progress,
        )?;
        let id = id.trim();
        let person = store.people.ids.iter().position(|other| other == id).ok_or_else(|| {
            Diagnostic::error("no person in the data has this id")
                .help("write it as the data does: `007` and `7` are different people")
        })?;
        let runner = self.study.runner(Dataset::Loaded(store), progress);
        let (classifiers, _) = &prepare_inspection(runner, &nodes, None)?;
        let story =
            Explanation { extraction, inputs: Inputs { store, classifiers, progress }, person };
        let mut text =
            format!("person {id}, with the events that the study uses\n{}", story.timeline());
        for id in (0..extraction.cohorts.len()).map(CohortId) {
            text += &format!("\n{}{}", story.cohort(id)?, self.values(&story, id)?);
        }
        Ok(text.replace(|c: char| c.is_control() && c != '\n', " "))
    }

    /// The variables and outcomes of the person's first entries in a cohort.
    fn values(&self, story: &Explanation, id: CohortId) -> Result<String, Diagnostic> {
        let extraction = self.extraction();
        let variables = self.variables.iter().filter(|(_, node)| self.fits(*node, id));
        let nodes = Vec::from_iter(variables.clone().map(|(_, node)| *node));
        let outcomes =
            if extraction.cohorts[id.0].is_indexed { &extraction.outcomes[..] } else { &[] };
        let entries = story.cases(InspectedRows::Entries(id), &nodes, outcomes)?;
        let mut text = String::new();
        for case in entries.iter().take(MOST_ENTRIES).filter(|_| nodes.len() + outcomes.len() > 0) {
            let when = case.answer.index.map_or(String::new(), |index| format!(" at {index}"));
            _ = writeln!(text, "  values{when}");
            for (naming, node) in variables.clone() {
                _ = writeln!(text, "    {} = {}", naming.name, spell(&case.values[node]));
            }
            for (outcome, time) in outcomes.iter().zip(&case.answer.times) {
                let Some(time) = time else { continue };
                _ = writeln!(text, "    {}: {}", outcome.naming.name, course(time));
            }
        }
        Ok(text)
    }
}
