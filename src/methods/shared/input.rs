//! What a method is given, and what it must provide.

use std::sync::Arc;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::numbers::Numbers;
use crate::base::progress::{Meter, Progress};
use crate::base::text::{join, thousands};
use crate::frame::{Frame, Sample, Values};
use crate::phrase;
use crate::plan::{Analysis, Extraction, Naming, Signature};
use crate::results::{CountId, Draft, Exhibit, Phrase, Policy};

/// Besides its results, a method gives a `T`.
pub struct Method<T = ()> {
    pub signature: Signature,
    pub run: fn(&Input, &mut Draft) -> Result<T, Diagnostic>,
}

/// All that a method sees.
#[derive(Clone)]
pub struct Input<'a> {
    pub analysis: &'a Analysis,
    /// What its frame was asked for by, for a method that puts its design in words.
    pub extraction: &'a Extraction,
    pub frame: &'a Frame,
    /// Where the frame's entries were drawn by another analysis.
    pub sample: Option<&'a Sample>,
    /// The stacked cohorts, or the analysis that drew the sample.
    pub cohorts: Vec<&'a Naming>,
    /// The results of each variant that `vary:` asks for, with its label.
    pub variants: Vec<(&'a str, &'a Draft)>,
    /// The results of the analyses that a setting names.
    pub sources: Vec<&'a Draft>,
    pub progress: &'a dyn Progress,
    pub policy: Policy,
    /// Whether the people were made from the study itself.
    pub is_dummy: bool,
    /// Whether it is a rerun for `vary:`, of which only the main estimates are published.
    pub is_variant: bool,
    /// From the study's seed and the analysis's name, so that no analysis disturbs another.
    pub seed: u64,
}

impl Input<'_> {
    /// Sets the values `n` and `n_incomplete`, and gives both.
    pub fn record_rows(
        &self,
        draft: &mut Draft,
        used: &Members,
        incomplete: impl Into<Members>,
    ) -> (CountId, CountId) {
        let used = draft.population(used);
        let incomplete = draft.count(incomplete);
        draft.value("n", used);
        draft.value("n_incomplete", incomplete);
        (used, incomplete)
    }

    /// `15,617 people of the cohort “Adults”`.
    pub fn population(&self, id: CountId, count: &Count) -> Phrase {
        let cohorts = join(self.cohorts.iter().map(|cohort| format!("“{}”", cohort.label)), "and");
        let noun =
            if count.rows > count.people { "entries" } else { self.extraction.subjects.plural() };
        let noun = format!(" {noun}");
        match self.cohorts.as_slice() {
            _ if self.sample.is_some() => phrase![id, noun, " of the sample ", cohorts],
            [only] if only.name == "everyone" => phrase![id, noun, " in the data"],
            [_] => phrase![id, noun, " of the cohort ", cohorts],
            _ => phrase![id, noun, " of the cohorts ", cohorts],
        }
    }

    /// For a method whose tests and counts are of people.
    pub fn one_entry_each(&self) -> Result<Members, Diagnostic> {
        let everyone = self.frame.count(|_| true);
        if everyone.rows == everyone.people {
            return Ok(everyone);
        }
        let error = Diagnostic::error(format!(
            "`{}` needs one entry for each person, and some have several",
            self.analysis.method.name
        ));
        Err(error
            .at(self.analysis.span_of("cohort"))
            .help("use `first_eligible` in place of `each`, and cohorts that do not overlap"))
    }

    /// `“Sex” and “Age”`, if the setting has any variables.
    pub fn listed(&self, setting: &str) -> Option<String> {
        Some(join(self.labels(setting), "and")).filter(|labels| !labels.is_empty())
    }

    /// The values of a setting that has one number.
    pub fn numbers(&self, setting: &str) -> Option<&Arc<Numbers>> {
        let Values::Number(numbers) = &self.frame.variables(setting).next()?.values else {
            return None;
        };
        Some(numbers)
    }

    pub fn meter(&self, what: &str, total: usize) -> Meter<'_> {
        Meter::new(self.progress, format!("{}: {what}", self.analysis.naming.name), total)
    }

    pub fn is_of_risk_sets(&self) -> bool {
        self.sample.is_some_and(Sample::is_of_risk_sets)
    }

    pub fn why_empty(&self) -> &'static str {
        self.sample.and_then(|sample| sample.obstacle).unwrap_or("there is no one to analyse")
    }

    /// A least number of people, raised to `min_cell` so that no row is about fewer.
    pub fn threshold(&self, setting: &str) -> (u64, String) {
        let asked = self.analysis.count(setting);
        let least = self.policy.at_least(asked);
        let raised = format!(
            " ({setting} was raised from {asked} to the smallest count that may be published)"
        );
        (least, if asked < least { raised } else { String::new() })
    }

    /// How many rows of a ranked table are kept, and how many of those are shown.
    pub fn kept_and_shown(&self) -> (usize, usize) {
        let [keep, top] = ["keep", "top"].map(|setting| self.analysis.count(setting) as usize);
        (if self.analysis.options.contains_key("keep") { keep } else { keep.max(top) }, top)
    }

    /// Refuses work that would not end in reasonable time or memory.
    pub fn past_limit(&self, setting: &str, what: &str, limit: usize, help: &str) -> Diagnostic {
        let limit = thousands(limit as u64);
        Diagnostic::error(format!("this gives more {what} than the limit of {limit}"))
            .at(self.analysis.span_of(setting))
            .help(help)
    }
}

pub fn caution(text: impl Into<Phrase>) -> Exhibit {
    Exhibit::Caution(text.into())
}
