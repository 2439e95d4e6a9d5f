//! The methods. A new one is a module with a [`Method`], and a line in [`METHODS`].

mod bayes_net;
pub mod cohort;
mod comorbidity;
mod dependence;
mod descriptive;
mod design;
mod folds;
mod graphs;
mod groups;
mod levels;
mod over_time;
mod paragraphs;
mod paths;
mod patterns;
mod phenotype;
mod prediction;
mod reference;
mod regression;
mod roc;
mod rows;
mod sampling;
mod signals;
mod trees;
mod vary;

pub use paragraphs::paragraphs;
pub use phenotype::classifier;
pub use reference::reference;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::progress::{Meter, Progress};
use crate::base::text::join;
use crate::frame::{Frame, Sample};
use crate::phrase;
use crate::plan::{Analysis, Naming, Role, Setting, Signature};
use crate::results::{CountId, Draft, Exhibit, Phrase, Policy};

/// Besides its results, a method gives a `T`.
pub struct Method<T = ()> {
    pub signature: Signature,
    run: fn(&Input, &mut Draft) -> Result<T, Diagnostic>,
}

pub static METHODS: [&Method; 16] = [
    &descriptive::DESCRIBE,
    &regression::LOGISTIC,
    &signals::DISPROPORTIONALITY,
    &graphs::NETWORK,
    &over_time::INCIDENCE,
    &over_time::SURVIVAL,
    &regression::COX,
    &descriptive::PROPORTION,
    &patterns::ITEMSETS,
    &patterns::SEQUENCES,
    &trees::TREE,
    &trees::FOREST,
    &prediction::NEXT_EVENT,
    &comorbidity::COMORBIDITY,
    &bayes_net::BAYES_NET,
    &phenotype::PHENOTYPE,
];
static SAMPLERS: [&Method<Sample>; 3] = [&sampling::MATCH, &sampling::WEIGHT, &sampling::RISK_SETS];

pub fn signatures() -> Vec<&'static Signature> {
    let samplers = SAMPLERS.iter().map(|method| &method.signature);
    METHODS.iter().map(|method| &method.signature).chain(samplers).collect()
}

/// All that a method sees.
pub struct Input<'a> {
    pub analysis: &'a Analysis,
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
    /// From the study's seed and the analysis's name, so that no analysis disturbs another.
    pub seed: u64,
}

/// A few short sets among many may be pooled without their weights.
const NEGLIGIBLE_SHARE: f64 = 0.01;

pub fn run(input: &Input) -> Result<(Draft, Option<Sample>), Diagnostic> {
    let Analysis { naming, method: signature, look_ahead, unchecked, stale, .. } = input.analysis;
    let is_varied = !input.variants.is_empty();
    // These tables come only with a setting.
    let optional = [
        ("vary", "vary"),
        ("bands", "bands"),
        ("trajectory", "focus"),
        ("power", "pair"),
        ("comparison", "compare"),
    ];
    let is_asked = |name: &str| {
        optional.iter().all(|(table, setting)| {
            *table != name || input.analysis.setting_spans.contains_key(setting)
        })
    };
    let tables = signature.yields.tables.iter().copied().filter(|(name, _)| is_asked(name));
    let draft = Draft::new(signature.yields.values, &Vec::from_iter(tables));
    let mut draft = draft.named(&naming.name, &naming.label, naming.description.as_deref());
    let is_unweighted =
        input.sample.is_some_and(|sample| sample.has_weights) && !signature.takes_weights;
    let matters = |sample: &Sample| sample.most_moved_share() > NEGLIGIBLE_SHARE;
    if is_unweighted && !input.only_counts() && input.sample.is_some_and(matters) {
        return Err(input.unequal_sets());
    }
    let sample = match METHODS.iter().find(|method| method.signature.name == signature.name) {
        Some(method) => (method.run)(input, &mut draft).map(|()| None)?,
        None => {
            let method = SAMPLERS.iter().find(|method| method.signature.name == signature.name);
            Some((method.expect("plans hold signatures of these methods").run)(input, &mut draft)?)
        }
    };
    if is_unweighted {
        draft.show(caution(
            "The sample’s sets differ in size. Each entry counts once here, without its weight.",
        ));
    }
    if !stale.is_empty() {
        let names = join(stale.iter().map(|label| format!("“{label}”")), "and");
        draft.show(caution(format!(
            "Updated only where follow-up is cut, and so out of date on some days: {names}."
        )));
    }
    if is_varied {
        vary::compare(input, &mut draft);
    }
    if let Some(reason) = look_ahead {
        let text = format!(
            "This analysis is allowed to look ahead in time, which can bias it. The reason given: “{reason}”"
        );
        draft.qualify("allow_look_ahead", reason, text);
    } else if !unchecked.is_empty() {
        draft.show(phrase![format!(
            "The compiler cannot check that undated values were known at index: {}.",
            join(unchecked, "and")
        )]);
    }
    Ok((draft, sample))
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
    fn record_rows(
        &self,
        draft: &mut Draft,
        used: &Members,
        incomplete: impl Into<Members>,
    ) -> (CountId, CountId) {
        let (used, incomplete) = (draft.population(used), draft.count(incomplete));
        draft.value("n", used);
        draft.value("n_incomplete", incomplete);
        (used, incomplete)
    }

    /// `15,617 people of the cohort “Adults”`.
    fn population(&self, id: CountId, count: &Count) -> Phrase {
        let cohorts = join(self.cohorts.iter().map(|own| format!("“{}”", own.label)), "and");
        let noun = if count.rows > count.people { " entries" } else { " people" };
        match self.cohorts.as_slice() {
            _ if self.sample.is_some() => phrase![id, noun, " of the sample ", cohorts],
            [only] if only.name == "everyone" => phrase![id, noun, " in the data"],
            [_] => phrase![id, noun, " of the cohort ", cohorts],
            _ => phrase![id, noun, " of the cohorts ", cohorts],
        }
    }

    /// For a method whose tests and counts are of people.
    fn one_entry_each(&self) -> Result<Members, Diagnostic> {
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

    /// Whether the analysis tells what its entries have, and compares no groups of them.
    fn only_counts(&self) -> bool {
        matches!(self.analysis.method.name, "network" | "next_event" | "itemsets" | "sequences")
            && self.frame.variables("cases").next().is_none()
    }

    fn unequal_sets(&self) -> Diagnostic {
        let sampler = &self.cohorts[0].name;
        let method = self.analysis.method.name;
        Diagnostic::error(format!(
            "`{method}` cannot use weights, and the sets of `{sampler}` differ in size"
        ))
        .at(self.analysis.span_of("cohort"))
        .note("without weights, the controls of large sets would count for more, and the groups would no longer be alike")
        .help(format!("add `short_sets: drop` to `{sampler}`, to keep only the sets that have all their controls"))
        .help(format!("or give `{sampler}` a lower `ratio:`; with `ratio: 1` all sets are pairs"))
    }

    fn meter(&self, what: &str, total: usize) -> Meter<'_> {
        Meter::new(self.progress, format!("{}: {what}", self.analysis.naming.name), total)
    }

    fn is_of_risk_sets(&self) -> bool {
        self.sample.is_some_and(|sample| sample.entries.iter().any(|entry| entry.is_case))
    }

    fn why_empty(&self) -> &'static str {
        self.sample.and_then(|sample| sample.obstacle).unwrap_or("there is no one to analyse")
    }

    /// A least number of people, raised to `min_cell` so that no row is about fewer.
    fn threshold(&self, setting: &str) -> (u64, String) {
        let asked = self.analysis.count(setting);
        let least = self.policy.at_least(asked);
        let raised = format!(
            " ({setting} was raised from {asked} to the smallest count that may be published)"
        );
        (least, if asked < least { raised } else { String::new() })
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
