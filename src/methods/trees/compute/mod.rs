//! Grows a tree or a forest, and measures it by cross-validation.

mod cross_validation;
mod features;
mod grow;
mod performance;
mod rules;

pub use features::{FeatureValues, Features};
pub use performance::{FeatureImportance, TreeAccuracy};
pub use rules::{RuleNode, RuleSplit};

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowCounts};
use crate::methods::shared::{folds, yes_or_no};
use grow::{TreeControl, TreeData};

const MOST_TREES: usize = 10_000;

pub struct TreeResults<'a> {
    pub outcome_label: &'a str,
    pub counts: RowCounts,
    pub rows: AnalysisRows,
    /// The non-cases and the cases.
    pub outcomes: Vec<Members>,
    pub features: Features,
    /// For a forest.
    pub trees: Option<usize>,
    pub folds: usize,
    /// Or why there is none.
    pub model: Result<TreeModel, &'static str>,
}

pub struct TreeModel {
    /// For a single tree, the one that is grown on all entries.
    pub root: Option<RuleNode>,
    pub accuracy: TreeAccuracy,
    /// The greatest first.
    pub importances: Vec<FeatureImportance>,
}

pub fn compute<'a>(input: &Input<'a>) -> Result<TreeResults<'a>, Diagnostic> {
    let folds = folds::count(input)?;
    let (outcome_label, rows) = yes_or_no::classify(input)?;
    let features = Features::new(input, &rows.used)?;
    let control = control(input, features.columns.len())?;
    let outcomes = input.frame.tally(2, |row| rows.case_of(row).map(usize::from));
    let model = if rows.used.is_empty() {
        Err(input.why_empty())
    } else if outcomes[0].people.min(outcomes[1].people) < input.policy.at_least(folds as u64) {
        Err("there are too few cases or non-cases to hold some out")
    } else if features.columns.is_empty() {
        Err("no feature differs between people")
    } else {
        let outcome = &Vec::from_iter(rows.used.iter().filter_map(|row| rows.case_of(*row)));
        Ok(fit(input, &rows, TreeData { features: &features, outcome, control: &control }, folds))
    };
    let counts = rows.count(input.frame);
    let trees = control.trees;
    Ok(TreeResults { outcome_label, rows, counts, outcomes, features, trees, folds, model })
}

fn fit(input: &Input, rows: &AnalysisRows, data: TreeData, folds: usize) -> TreeModel {
    let people = Vec::from_iter(rows.used.iter().map(|row| input.frame.person[*row]));
    let held_out = cross_validation::run(data, &people, folds, input.seed);
    TreeModel {
        root: data.control.trees.is_none().then(|| rules::grow(input, rows, data)),
        accuracy: performance::accuracy(input, rows, &held_out),
        importances: performance::importances(&held_out),
    }
}

fn control(input: &Input, columns: usize) -> Result<TreeControl, Diagnostic> {
    let analysis = input.analysis;
    let least_leaf = analysis.count("min_leaf") as u32;
    // Only `tree` has this setting. Its leaves are published, so they must be large enough for that.
    if let Some(complexity) = analysis.number("complexity") {
        let least_leaf = input.policy.at_least(least_leaf.into()) as u32;
        return Ok(TreeControl {
            trees: None,
            candidates: columns,
            least_leaf,
            least_split: (3 * least_leaf).saturating_sub(1),
            depth: analysis.count("max_depth") as usize,
            complexity,
        });
    }
    let trees = analysis.count("trees") as usize;
    if trees > MOST_TREES {
        return Err(input.past_limit("trees", "trees", MOST_TREES, "a few hundred are enough"));
    }
    // Breiman's random forest: unpruned trees, whose nodes each try √p columns.
    Ok(TreeControl {
        trees: Some(trees),
        candidates: columns.isqrt().max(1),
        least_leaf,
        least_split: 2 * least_leaf,
        depth: usize::MAX,
        complexity: 0.0,
    })
}
