//! Makes examples of the paths, and compares the models on them.

mod compact_tree;
mod comparison;
mod contexts;
mod cross_validation;
mod examples;
mod histories;
mod models;
mod recurrent;
mod training;

use rayon::prelude::*;

pub use comparison::{MeasureSummaries, ModelComparison, ModelPerformance};
pub use cross_validation::MEASURES;
pub use histories::Continuations;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Item;
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::CommonItems;
use crate::methods::shared::paths::Path;
use crate::plan::OptionValue;
use examples::Examples;
use models::{MODELS, SequenceModel};

const MOST_ITEMS: usize = 1000;
/// Examples times items, since every item gets a score for every example.
const MOST_SCORES: usize = 500_000_000;
/// A prediction tree compares each distinct history with each distinct sequence.
const MOST_COMPARISONS: usize = 50_000_000_000;

pub struct NextEventResults<'a> {
    pub items: Vec<&'a Item>,
    pub entries: Members,
    /// Those with items on fewer than two days, and the others.
    pub by_length: Vec<Members>,
    pub examples: Members,
    /// `None` if there are too few people to hold some out.
    pub comparison: Option<ModelComparison>,
    pub histories: Vec<Continuations>,
}

pub fn compute<'a>(input: &Input<'a>) -> Result<NextEventResults<'a>, Diagnostic> {
    let frame = input.frame;
    let common = CommonItems::new(frame, input.threshold("min_people").0);
    let mut paths = Path::all(common.all);
    paths.par_iter_mut().for_each(|path| path.renumber(&common.numbers));
    let examples = Examples::new(input, &paths, common.items.len(), folds::count(input)?);
    let models = chosen_models(input);
    check_limits(input, &examples, models.iter().any(|model| model.name.contains("cpt")))?;

    let by_length = frame.tally(2, |row| Some(usize::from(paths[row].steps().nth(1).is_some())));
    let has_enough = by_length[1].people >= input.policy.at_least(examples.folds as u64);
    Ok(NextEventResults {
        items: common.items,
        entries: frame.count(|_| true),
        by_length,
        examples: examples.all().map(|example| example.person).collect(),
        comparison: has_enough.then(|| ModelComparison::new(input, &examples, models)),
        histories: if has_enough { histories::commonest(input, &paths) } else { Vec::new() },
    })
}

fn chosen_models(input: &Input) -> Vec<&'static SequenceModel> {
    let Some(OptionValue::Choices(names)) = input.analysis.option("models") else {
        return MODELS.iter().collect();
    };
    MODELS.iter().filter(|model| model.is_baseline || names.contains(&model.name)).collect()
}

fn check_limits(input: &Input, examples: &Examples, has_trees: bool) -> Result<(), Diagnostic> {
    let help =
        "raise `min_people:`, cut codes with `length:`, or sample the cohort with `random < 0.1`";
    let comparisons = if has_trees { examples.comparisons() } else { 0 };
    let limits = [
        ("items", examples.items, MOST_ITEMS),
        ("examples times items", examples.all().count() * examples.items, MOST_SCORES),
        ("comparisons for the CPT models", comparisons, MOST_COMPARISONS),
    ];
    let passed = limits.into_iter().find(|(_, size, limit)| size > limit);
    passed.map_or(Ok(()), |(what, _, limit)| Err(input.past_limit("items", what, limit, help)))
}
