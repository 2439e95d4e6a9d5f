//! The methods. A new one is a module with a [`Method`], and a line in [`METHODS`].

pub mod cohort;
mod descriptive;
mod graphs;
mod levels;
mod regression;
mod signals;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Frame;
use crate::phrase;
use crate::plan::{Analysis, Role, Setting, Signature};
use crate::results::{CountId, Draft, Exhibit, Keep, Phrase, Policy};

pub struct Method {
    pub signature: Signature,
    run: fn(&Input, &mut Draft) -> Result<(), Diagnostic>,
}

pub static METHODS: [&Method; 4] =
    [&descriptive::DESCRIBE, &regression::LOGISTIC, &signals::DISPROPORTIONALITY, &graphs::NETWORK];

pub fn signatures() -> Vec<&'static Signature> {
    METHODS.iter().map(|method| &method.signature).collect()
}

/// All that a method sees.
pub struct Input<'a> {
    pub analysis: &'a Analysis,
    pub frame: &'a Frame,
    /// The labels of the stacked cohorts.
    pub cohorts: Vec<&'a str>,
    pub policy: Policy,
    /// From the study's seed and the analysis's name, so that no analysis disturbs another.
    pub seed: u64,
}

pub fn run(input: &Input) -> Result<Draft, Diagnostic> {
    let Analysis { naming, method: signature, .. } = input.analysis;
    let method = METHODS.iter().find(|method| method.signature.name == signature.name);
    let draft = Draft::new(signature.yields.values, signature.yields.tables);
    let mut draft = draft.named(&naming.name, &naming.label, naming.description.as_deref());
    (method.expect("plans hold signatures of these methods").run)(input, &mut draft)?;
    Ok(draft)
}

const TOP: Setting = Setting {
    name: "top",
    role: Role::Count { default: 25 },
    meaning: "how many rows of a ranked table the report shows",
};
const KEEP: Setting = Setting {
    name: "keep",
    role: Role::Count { default: 1000 },
    meaning: "how many rows of a ranked table `results.json` and the CSV file hold",
};

impl Input<'_> {
    /// Sets the values `n` and `n_incomplete`, and gives both.
    fn record_rows(&self, draft: &mut Draft, used: Count, incomplete: Count) -> (CountId, CountId) {
        let (used, incomplete) = (draft.count_kept(used, Keep::Headline), draft.count(incomplete));
        draft.value("n", used);
        draft.value("n_incomplete", incomplete);
        (used, incomplete)
    }

    /// `15,617 people of the cohort “Adults”`.
    fn population(&self, id: CountId, count: Count) -> Phrase {
        let cohorts = join(self.cohorts.iter().map(|label| format!("“{label}”")), "and");
        let noun = if count.rows > count.people { " entries" } else { " people" };
        match self.cohorts.as_slice() {
            ["Everyone"] => phrase![id, noun, " in the data"],
            [_] => phrase![id, noun, " of the cohort ", cohorts],
            _ => phrase![id, noun, " of the cohorts ", cohorts],
        }
    }

    /// A least number of people, raised to `min_cell` so that no row is about fewer.
    fn threshold(&self, setting: &str) -> (u64, String) {
        let (asked, min_cell) = (self.analysis.count(setting), self.policy.min_cell);
        let raised = format!(
            " ({setting} was raised from {asked} to the smallest count that may be published)"
        );
        (asked.max(min_cell), if asked < min_cell { raised } else { String::new() })
    }

    /// How many rows of a ranked table are kept, and how many of those are shown.
    fn kept_and_shown(&self) -> (usize, usize) {
        let (keep, top) =
            (self.analysis.count("keep") as usize, self.analysis.count("top") as usize);
        (if self.analysis.options.contains_key("keep") { keep } else { keep.max(top) }, top)
    }

    /// Refuses work that would not end in reasonable time or memory.
    fn past_limit(&self, setting: &str, what: &str, limit: usize, help: &str) -> Diagnostic {
        let limit = crate::base::text::thousands(limit as u64);
        Diagnostic::error(format!("this gives more {what} than the limit of {limit}"))
            .at(self.analysis.span_of(setting))
            .help(help)
    }
}

fn caution(text: impl Into<Phrase>) -> Exhibit {
    Exhibit::Caution(text.into())
}
