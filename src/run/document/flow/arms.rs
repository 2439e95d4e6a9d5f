//! The published counts of an analysis, in all and by arm.

use crate::base::text::join;
use crate::plan::{Analysis, NodeId, Plan};
use crate::results::{Published, Shown};
use crate::run::document::model_terms::PublishedTerm;

/// More would leave no room for their boxes.
const MOST_ARMS: usize = 4;
const REASONS: [(&str, &str); 3] = [
    ("n_incomplete", "missing value"),
    ("n_not_at_risk", "not at risk"),
    ("n_censored", "follow-up cut short"),
];

pub struct AnalysedCounts {
    pub title: String,
    pub whole: FlowArm,
    /// Each reason that leaves someone out, or may do so, with its count.
    pub left_out: Vec<(String, Shown)>,
    /// Empty unless it compares a few groups whose sizes are known.
    pub arms: Vec<FlowArm>,
    /// The one variable that forms the arms.
    pub variable: Option<NodeId>,
    /// Whether everyone is in each arm, as in a trial.
    pub is_cloned: bool,
    /// Whether it compares each case with themselves.
    pub is_of_cases: bool,
}

pub struct FlowArm {
    pub title: String,
    pub size: Shown,
    /// What is then counted in it, such as its events.
    pub further: Vec<(&'static str, Shown)>,
    /// Of a sample.
    pub kept: Shown,
}

impl AnalysedCounts {
    /// `None` if it has no size to show, as in a blind report.
    pub fn new(analysis: &Analysis, plan: &Plan, published: &Published) -> Option<AnalysedCounts> {
        let layout = published.layout();
        let is_of_cases = analysis.method.self_controlled.is_some();
        let value = |name: &str| {
            let name = if is_of_cases && name == "n" { "cases" } else { name };
            published.cell(layout.value(name)).clone()
        };
        value("n").number()?;
        let is_cloned = !published.rows("arms").is_empty();
        let mut arms = match is_cloned {
            true => named_arms(published, "arms"),
            false if layout.arms.is_empty() => model_arms(published),
            false => named_arms(published, "groups"),
        };
        if !(2..=MOST_ARMS).contains(&arms.len())
            || arms.iter().any(|arm| arm.size == Shown::Undefined)
        {
            arms.clear();
        }
        Some(AnalysedCounts {
            title: analysis.naming.label.clone(),
            whole: FlowArm::new("", value),
            left_out: left_out(published),
            arms,
            variable: arm_variable(analysis, plan),
            is_cloned,
            is_of_cases,
        })
    }

    pub fn has_comparison(&self) -> bool {
        self.is_of_cases || !self.arms.is_empty()
    }

    pub fn arm(&self, title: &str) -> Option<&FlowArm> {
        self.arms.iter().find(|arm| arm.title == title)
    }
}

impl FlowArm {
    pub fn new(title: &str, count: impl Fn(&str) -> Shown) -> FlowArm {
        let further = [("deviated", "censored for deviating"), ("events", "events")];
        let further = further.map(|(name, words)| (words, count(name))).into_iter();
        let further =
            further.filter(|(_, count)| !matches!(count, Shown::Undefined | Shown::Withheld));
        FlowArm {
            title: title.to_owned(),
            size: count("n"),
            further: further.collect(),
            kept: count("kept"),
        }
    }
}

fn arm_variable(analysis: &Analysis, plan: &Plan) -> Option<NodeId> {
    let columns = plan.extraction.frames[analysis.frame].columns.iter();
    let mut of_arms = columns.filter(|column| ["exposure", "by"].contains(&column.group));
    of_arms.next().filter(|_| of_arms.next().is_none()).map(|column| column.node)
}

/// The masked reasons go together, since any one of them may be no one's.
fn left_out(published: &Published) -> Vec<(String, Shown)> {
    let reasons =
        REASONS.map(|(name, words)| (words, published.cell(published.layout().value(name))));
    let counted =
        reasons.iter().filter(|(_, count)| count.number() > Some(0.0) || count.is_coarse());
    let masked = reasons.iter().filter(|(_, count)| **count == Shown::Masked);
    let masked = Some(join(masked.map(|(words, _)| words), "or")).filter(|words| !words.is_empty());
    let counted = counted.map(|(words, count)| ((*words).to_owned(), (*count).clone()));
    counted.chain(masked.map(|words| (words, Shown::Masked))).collect()
}

fn named_arms(published: &Published, table: &str) -> Vec<FlowArm> {
    let layout = published.layout();
    Vec::from_iter(layout.arms.iter().map(|(key, title)| {
        FlowArm::new(title, |column| published.cell(layout.cell(table, key, column)).clone())
    }))
}

/// The levels of a model's one exposure, with the reference last.
fn model_arms(published: &Published) -> Vec<FlowArm> {
    let exposures = Vec::from_iter(published.layout().terms.iter().filter(|term| term.is_exposure));
    let [labels] = exposures[..] else { return Vec::new() };
    let Some(reference) = &labels.reference else { return Vec::new() };
    let term = PublishedTerm { published, labels, is_crude: true };
    let title = |level: &str| match labels.is_category {
        true => level.to_owned(),
        false => format!("{}: {}", labels.label, level.to_lowercase()),
    };
    let levels = labels.levels.iter();
    let others =
        levels.map(|(key, level)| FlowArm::new(&title(level), |it| term.field(key, it).clone()));
    // Its events as the model's own table prints them, which may be more exact than the remainder.
    let printed = reference.counts.iter().flat_map(|counts| counts.cells()).next();
    let of_reference = FlowArm::new(&title(&reference.title), |column| match printed {
        Some(events) if column == "events" && term.count_columns().contains(&column) => {
            published.cell(events).clone()
        }
        _ => term.of_reference(column),
    });
    others.chain([of_reference]).collect()
}
