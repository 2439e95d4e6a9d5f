//! `next_event`: which item comes next, given those so far, by models judged on held-out people.

mod compact_tree;
mod contexts;
mod examples;
mod histories;
mod judge;
mod models;
mod recurrent;
mod table;
mod training;

use rayon::prelude::*;

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::frame::Item;
use crate::methods::shared::folds::{self, FOLDS};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::paths::Path;
use crate::methods::shared::settings::{KEEP, TOP};
use crate::phrase;
use crate::plan::{OptionType, OptionValue, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;
use examples::Examples;
use judge::Judged;
use models::{MODELS, Model};

const MOST_ITEMS: usize = 1000;
/// Examples times items, since every item gets a score for every example.
const MOST_SCORES: usize = 500_000_000;
/// A prediction tree compares each distinct history with each distinct sequence.
const MOST_COMPARISONS: usize = 50_000_000_000;

pub static NEXT_EVENT: Method = Method {
    signature: Signature {
        name: "next_event",
        summary: "Models that predict which item comes next",
        technique: "compared models that predict the next item, by cross-validation with folds of people",
        settings: &[
            Setting {
                name: "items",
                role: Role::Items { need_dates: true },
                meaning: "the items that sequences are made of",
            },
            Setting {
                name: "models",
                role: Role::Option(OptionType::Choices {
                    words: &["majority", "markov", "cpt", "cpt_plus", "kcpt_plus", "rnn", "lstm"],
                }),
                meaning: "the models to compare with the two baselines",
            },
            FOLDS,
            Setting {
                name: "min_people",
                role: Role::Option(OptionType::Count { default: 1 }),
                meaning: "the fewest people with an item for it to count",
            },
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "sequences", "examples", "best", "baseline"],
            tables: &[
                ("models", table::MODEL_COLUMNS),
                ("outcomes", table::OUTCOME_COLUMNS),
                ("histories", &["label", "n", "continuing"]),
                ("next", &["label", "n", "percent"]),
                ("vary", &["accuracy", "mcc", "auc"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "models", estimate: None },
    },
    run,
};

/// The items that enough people have, and the paths in terms of those.
fn common_paths<'a>(input: &Input<'a>, least: u64) -> (Vec<&'a Item>, Vec<Path>) {
    let items = input.frame.items("items").expect("the signature asks for them");
    let people = crate::methods::shared::items::people_with(input.frame, items);
    let mut next = 0..;
    let numbers = Vec::from_iter(
        people.iter().map(|people| if *people >= least { next.next() } else { None }),
    );
    let mut paths = Path::all(items);
    paths.par_iter_mut().for_each(|path| path.renumber(&numbers));
    (
        items
            .items
            .iter()
            .zip(numbers)
            .filter_map(|(item, number)| number.and(Some(item)))
            .collect(),
        paths,
    )
}

fn chosen(input: &Input) -> Vec<&'static Model> {
    let is_asked = |model: &&Model| match input.analysis.option("models") {
        Some(OptionValue::Choices(names)) => names.contains(&model.name),
        _ => true,
    };
    MODELS.iter().filter(|model| model.is_baseline || is_asked(model)).collect()
}

fn check_limits(input: &Input, examples: &Examples, models: &[&Model]) -> Result<(), Diagnostic> {
    let help =
        "raise `min_people:`, cut codes with `length:`, or sample the cohort with `random < 0.1`";
    let has_trees = models.iter().any(|model| model.name.contains("cpt"));
    let limits = [
        ("items", examples.items, MOST_ITEMS),
        ("examples times items", examples.count() * examples.items, MOST_SCORES),
        (
            "comparisons for the CPT models",
            if has_trees { examples.comparisons() } else { 0 },
            MOST_COMPARISONS,
        ),
    ];
    let passed = limits.into_iter().find(|(_, size, limit)| size > limit);
    passed.map_or(Ok(()), |(what, _, limit)| Err(input.past_limit("items", what, limit, help)))
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (frame, models, (least, raised)) =
        (input.frame, chosen(input), input.threshold("min_people"));
    let (items, paths) = common_paths(input, least);
    let examples = Examples::new(input, &paths, items.len(), folds::count(input)?);
    check_limits(input, &examples, &models)?;

    let everyone = frame.count(|_| true);
    let (n, _) = input.record_rows(draft, &everyone, Count::default());
    let by_length = frame.tally(2, |row| Some(usize::from(paths[row].steps().nth(1).is_some())));
    let (sequences, people) = (draft.margins(n, &by_length)[1], by_length[1].people);
    let total = draft.count(examples.members());
    draft.value("sequences", sequences);
    draft.value("examples", total);
    let rare = if least > 1 {
        format!(" An item counts if at least {least} people have it{raised}.")
    } else {
        String::new()
    };
    draft.show(phrase![
        "Of ", input.population(n, &everyone), ", ", sequences, " gained items on two days or more. That gives ", total,
        " examples, in each of which the items so far are to predict the next. Each item counts on its first day only.", rare
    ]);
    if people < input.policy.at_least(examples.folds as u64) {
        let reason =
            if people == 0 { "no one has" } else { "too few people to hold some out have" };
        draft.show(caution(format!(
            "There are no models, because {reason} a sequence of two items on different days."
        )));
        return Ok(());
    }
    let meter = input.meter("models", models.len());
    let judged: Vec<Judged> = models
        .into_par_iter()
        .map(|model| meter.after(judge::judge(model, &examples, input.seed)))
        .collect();
    table::write(input, draft, &judged, &examples, &items, total);
    histories::write(input, draft, &paths, &items, n);
    Ok(())
}
