//! `studyc explain`.

use std::fmt::Write;

use super::Bench;
use super::story::{Story, spell};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::engine::{Among, Inputs};
use crate::frame::{Classifiers, Ending};
use crate::plan::CohortId;
use crate::run::models;

const MOST_ENTRIES: usize = 5;

pub(super) fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::Event => "event",
        Ending::Competing => "competing",
        Ending::Censored => "censored",
        Ending::NoTimeAtRisk | Ending::BeforeWindow => "not at risk",
    }
}

impl Bench {
    pub fn explain(&self, id: &str, progress: &dyn Progress) -> Result<String, Diagnostic> {
        let (extraction, nodes) =
            (self.extraction(), Vec::from_iter(self.variables.iter().map(|(_, node)| *node)));
        let store = &self.study.site.load(&self.codes(&nodes), true, progress)?;
        let person = store.people.ids.iter().position(|own| own == id.trim()).ok_or_else(|| {
            Diagnostic::error("no person in the data has this id")
                .help("write it as the data does: `007` and `7` are different people")
        })?;
        let inputs = Inputs { store, classifiers: &Classifiers::new(), progress };
        let classifiers = &models::fit(
            extraction,
            &self.study.plan.analyses,
            &nodes,
            inputs.into(),
            self.study.site.policy,
        )?;
        let story = Story { extraction, inputs: Inputs { classifiers, ..inputs }, person };
        let mut text = format!(
            "person {}, with the events that the study uses\n{}",
            id.trim(),
            story.timeline()
        );
        for id in (0..extraction.cohorts.len()).map(CohortId) {
            text += &format!("\n{}", story.cohort(id)?);
            let variables =
                Vec::from_iter(self.variables.iter().filter(|(_, node)| self.fits(*node, id)));
            let outcomes =
                if extraction.cohorts[id.0].is_indexed { &extraction.outcomes[..] } else { &[] };
            let entries = story.cases(
                Among::Entries(id),
                &Vec::from_iter(variables.iter().map(|(_, node)| *node)),
                outcomes,
            )?;
            for case in
                entries.iter().take(MOST_ENTRIES).filter(|_| variables.len() + outcomes.len() > 0)
            {
                text += &case
                    .answer
                    .index
                    .map_or("  values\n".to_owned(), |index| format!("  values at {index}\n"));
                variables.iter().for_each(|(naming, node)| {
                    _ = writeln!(text, "    {} = {}", naming.name, spell(&case.values[node]))
                });
                for (outcome, time) in outcomes
                    .iter()
                    .zip(&case.answer.times)
                    .filter_map(|(own, time)| Some((own, (*time)?)))
                {
                    let day = if time.is_at_risk() {
                        format!(" on day {}", time.end)
                    } else {
                        String::new()
                    };
                    _ = writeln!(
                        text,
                        "    {}: {}{day}",
                        outcome.naming.name,
                        ending_name(time.ending)
                    );
                }
            }
        }
        Ok(text.replace(|c: char| c.is_control() && c != '\n', " "))
    }
}
