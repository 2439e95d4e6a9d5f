//! The target trial's protocol, by the items of the TARGET guideline, and the Methods text.

use super::settings::last_day_of_grace;
use super::settings::{ADJUST, AT, GRACE, RESAMPLES, STAY_ON, TREATMENT};
use crate::base::day::Step;
use crate::base::text::{capitalised, join};
use crate::methods::shared::subgroups::SUBGROUPS;
use crate::methods::shared::terms::term_words;
use crate::phrase;
use crate::plan::{Analysis, Cohort, Extraction, FrameRequest, OptionValue, Words};
use crate::results::Grid;

struct TrialPlan<'a> {
    analysis: &'a Analysis,
    extraction: &'a Extraction,
    request: &'a FrameRequest,
}

pub fn protocol(analysis: &Analysis, extraction: &Extraction) -> Grid {
    let plan = TrialPlan::new(analysis, extraction);
    let outcome = format!("{}.", plan.outcome());
    let sustained = if plan.stay_on().is_some() { " and sustaining" } else { "" };
    let contrast = format!(
        "The per-protocol effect of starting{sustained} treatment: the difference and ratio of the risks, and of the restricted mean times without the outcome{}.",
        plan.times()
    );
    let rows = [
        (
            "Eligibility",
            plan.eligibility(),
            "The same, from the records up to index. The cohort’s section defines each criterion."
                .to_owned(),
        ),
        ("Treatment strategies", plan.strategies(), plan.treatment()),
        (
            "Assignment",
            "At random, without blinding.".to_owned(),
            "Each entry is cloned into both arms at index.".to_owned(),
        ),
        (
            "Follow-up",
            plan.follow_up(),
            "The same, and a clone is censored when it deviates from its strategy.".to_owned(),
        ),
        ("Outcome", outcome, plan.event()),
        (
            "Causal contrast",
            contrast,
            "Its observational analogue. Cloning allows no intention-to-treat effect.".to_owned(),
        ),
        (
            "Identifying assumptions",
            "Deviation and loss to follow-up are unrelated to the outcome, given what is measured."
                .to_owned(),
            plan.assumptions(),
        ),
        (
            "Analysis",
            format!("{} estimates of risk in each arm, weighted for deviation.", plan.estimator()),
            format!("{} {}", plan.models(), plan.intervals()),
        ),
    ];
    let caption =
        "Protocol of the target trial and of its emulation, by the items of the TARGET guideline.";
    let mut grid = Grid::new(caption, ["Component", "Target trial", "Emulation"]);
    grid.text_columns = 3;
    for (component, target, emulation) in rows {
        grid.row(component, [phrase![target], phrase![emulation]]);
    }
    grid
}

/// What follows “we” in a Methods section.
pub fn trial_words(analysis: &Analysis, extraction: &Extraction) -> String {
    let plan = TrialPlan::new(analysis, extraction);
    let subgroups = plan.labels(SUBGROUPS.name).map_or(String::new(), |labels| {
        format!(" The trial was repeated in each subgroup of {labels}, and their differences in risk were compared by Cochran’s Q.")
    });
    format!(
        "{}, with {} as the outcome. The strategies were as follows. {} Each entry was cloned into both arms, and a clone was censored when it deviated. {} The arms were compared by their weighted {} risks and restricted mean times without the outcome{}. {}{subgroups}",
        analysis.method.technique,
        plan.outcome(),
        plan.strategies(),
        plan.models(),
        plan.estimator(),
        plan.times(),
        plan.intervals(),
    )
}

impl<'a> TrialPlan<'a> {
    fn new(analysis: &'a Analysis, extraction: &'a Extraction) -> Self {
        TrialPlan { analysis, extraction, request: &extraction.frames[analysis.frame] }
    }

    fn labels(&self, setting: &str) -> Option<String> {
        let columns = self.request.columns.iter().filter(|column| column.group == setting);
        let labels = join(columns.map(|column| format!("“{}”", column.naming.label)), "and");
        Some(labels).filter(|labels| !labels.is_empty())
    }

    fn stay_on(&self) -> Option<String> {
        let column = self.request.columns.iter().find(|column| column.group == STAY_ON.name)?;
        Some(Words::new(self.extraction).of(column.node))
    }

    fn outcome(&self) -> String {
        let listed = self.analysis.outcomes.iter().map(|outcome| &outcome.full_label);
        let own = self.request.follow_up.iter().map(|outcome| &outcome.naming.label);
        let labels = listed.chain(own.filter(|_| !self.analysis.is_of_list()));
        join(labels.map(|label| format!("“{label}”")), "and then")
    }

    fn has_competitor(&self) -> bool {
        self.request.follow_up.as_ref().is_some_and(|outcome| outcome.competing.is_some())
    }

    fn event(&self) -> String {
        let words = Words::new(self.extraction);
        let outcomes = self.request.follow_up.iter();
        let event =
            outcomes.map(|outcome| words.of_outcome(outcome) + &words.of_competitors(outcome));
        format!("{}.", capitalised(&String::from_iter(event)))
    }

    fn estimator(&self) -> &'static str {
        if self.has_competitor() { "Aalen–Johansen" } else { "Kaplan–Meier" }
    }

    fn times(&self) -> String {
        let Some(OptionValue::Times(times)) = self.analysis.option(AT.name) else {
            return String::new();
        };
        format!(", at {}", join(times.iter().map(|(key, _)| key), "and"))
    }

    /// For each cohort of the analysis, its lineage from the top.
    fn lineages(&self) -> impl Iterator<Item = Vec<&'a Cohort>> {
        self.request.cohorts.iter().map(|id| {
            let mut lineage = Vec::from_iter(self.extraction.lineage(*id));
            lineage.reverse();
            lineage
        })
    }

    fn eligibility(&self) -> String {
        let words = Words::new(self.extraction);
        let mut sentences = Vec::new();
        for lineage in self.lineages() {
            let index = lineage.iter().rev().find_map(|cohort| words.of_index(cohort));
            sentences.extend(index.map(|date| format!("Time zero (index) is {date}.")));
            for (excludes, heading) in [(false, "Required"), (true, "Excluded")] {
                let criteria = lineage.iter().flat_map(|cohort| &cohort.criteria);
                let labels =
                    criteria.filter(|it| it.excludes == excludes).map(|it| it.label.as_str());
                let labels = Vec::from_iter(labels).join("; ");
                sentences.extend((!labels.is_empty()).then(|| format!("{heading}: {labels}.")));
            }
        }
        sentences.join(" ")
    }

    fn follow_up(&self) -> String {
        let words = Words::new(self.extraction);
        let spans = self.lineages().filter_map(|lineage| {
            lineage.iter().rev().find_map(|cohort| words.of_follow_up(cohort))
        });
        let mut spans = Vec::from_iter(spans.map(|span| format!("{}. ", capitalised(&span))));
        spans.dedup();
        let competing = if self.has_competitor() { " or a competing event" } else { "" };
        let window = self.request.follow_up.as_ref().and_then(|outcome| outcome.risk_to);
        let window = window.map(|last| format!(", and {last} after index at the latest"));
        format!(
            "{}It ends at the outcome{competing}{}.",
            spans.concat(),
            window.unwrap_or_default()
        )
    }

    fn strategies(&self) -> String {
        let treatment = self.labels(TREATMENT.name).unwrap_or_default();
        let when = match self.analysis.length(GRACE.name) {
            None | Some(Step::Days(0)) => "on the index day".to_owned(),
            Some(grace) => format!(
                "within {grace} of index, on any of days 0 to {} with equal chance",
                last_day_of_grace(self.analysis)
            ),
        };
        let then = match self.stay_on() {
            Some(_) => ", and stay on it",
            None => ", whatever happens afterwards",
        };
        format!("Treated: start {treatment} {when}{then}. Untreated: never start it.")
    }

    fn treatment(&self) -> String {
        let treatment = self.labels(TREATMENT.name).unwrap_or_default();
        let stop = self.stay_on().map(|test| format!(" It goes on as long as {test}."));
        format!(
            "Treatment starts with the first record of {treatment} on or after index.{} An outcome on the day of a start or a stop counts as coming first.",
            stop.unwrap_or_default()
        )
    }

    fn confounders(&self) -> Option<String> {
        let terms = self.analysis.terms.iter().filter(|term| term.group == ADJUST.name);
        let terms = terms.map(|term| {
            let mut nodes = term.factors.iter().map(|it| self.request.columns[it.column].node);
            let is_updated = nodes.any(|node| self.extraction.graph[node].grain.now);
            term_words(term, self.request) + if is_updated { " (updated daily)" } else { "" }
        });
        Some(join(terms, "and")).filter(|words| !words.is_empty())
    }

    fn assumptions(&self) -> String {
        let decisions = if self.stay_on().is_some() { "starting or stopping" } else { "starting" };
        let beyond = self.confounders().map(|_| " beyond the variables of the models");
        format!(
            "No confounding of {decisions}{}; everyone could follow either strategy; the models are right; and loss to follow-up is unrelated to the outcome.",
            beyond.unwrap_or_default()
        )
    }

    fn models(&self) -> String {
        let stopping = self.stay_on().map(|_| ", and one of stopping by the time since the start");
        let confounders = self.confounders().map(|words| format!("time and {words}"));
        format!(
            "Inverse-probability weights came from pooled logistic models of starting on each day, within the grace period and after it{}, given {}.",
            stopping.unwrap_or_default(),
            confounders.unwrap_or("time alone".to_owned())
        )
    }

    fn intervals(&self) -> String {
        let resamples = self.analysis.count(RESAMPLES.name);
        format!(
            "Standard errors came from {resamples} resamples of people, in each of which the models were fitted again."
        )
    }
}
