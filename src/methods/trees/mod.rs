//! `tree` and `forest`: classification trees, judged on people whom they were not grown on.

mod features;
mod grow;
mod held_out;
mod rules;
mod table;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::folds::{self, FOLDS};
use crate::methods::shared::input::{Input, Method, caution};
use crate::methods::shared::rows::Rows;
use crate::methods::shared::settings::{KEEP, TOP};
use crate::methods::shared::yes_or_no::{self, CENSORED, OUTCOME};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;
use features::Features;
use grow::Growth;

const FEATURES: Setting = Setting {
    name: "features",
    role: Role::Variable(VariableRole::Features),
    meaning: "the variables, and `codes_of`, to predict from",
};
const MIN_PEOPLE: Setting = Setting {
    name: "min_people",
    role: Role::Option(OptionType::Count { default: 10 }),
    meaning: "the fewest people with a code for it to be a feature",
};
const VALUES: &[&str] = &[
    "n",
    "n_incomplete",
    "n_censored",
    "n_not_at_risk",
    "events",
    "features",
    "auc",
    "auc_lower",
    "auc_upper",
    "cutoff",
    "recall",
    "specificity",
    "precision",
];
const IMPORTANCE: (&str, &[&str]) = ("importance", &["label", "importance", "lower", "upper"]);
const ROC: (&str, &[&str]) = ("roc", &["recall", "specificity"]);
const VARY: (&str, &[&str]) = ("vary", &["auc", "auc_lower", "auc_upper", "n", "events"]);
const VARIED: Varied = Varied { table: "", estimate: Some(("AUC", false)) };
const MOST_TREES: usize = 10_000;

pub static TREE: Method = Method {
    signature: Signature {
        name: "tree",
        summary: "A decision tree, with its rules in words",
        technique: "grew a decision tree, judged by cross-validation",
        settings: &[
            OUTCOME,
            FEATURES,
            FOLDS,
            MIN_PEOPLE,
            Setting {
                name: "min_leaf",
                role: Role::Option(OptionType::Count { default: 7 }),
                meaning: "the fewest entries in a leaf",
            },
            Setting {
                name: "max_depth",
                role: Role::Option(OptionType::Count { default: 30 }),
                meaning: "the most questions on the way to a leaf",
            },
            Setting {
                name: "complexity",
                role: Role::Option(OptionType::Share { default: Some(0.01) }),
                meaning: "the share of the root's impurity that each split must remove",
            },
            CENSORED,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["outcome"], &["features"]],
        at_most_one: &[],
        yields: Yields {
            values: VALUES,
            tables: &[("rules", &["rule", "n", "events", "percent"]), IMPORTANCE, ROC, VARY],
        },
        draws: None,
        takes_weights: false,
        varied: VARIED,
    },
    run,
};

pub static FOREST: Method = Method {
    signature: Signature {
        name: "forest",
        summary: "A random forest, with the importance of each feature",
        technique: "grew a random forest, judged by cross-validation",
        settings: &[
            OUTCOME,
            FEATURES,
            FOLDS,
            MIN_PEOPLE,
            Setting {
                name: "trees",
                role: Role::Option(OptionType::Count { default: 500 }),
                meaning: "the number of trees",
            },
            Setting {
                name: "min_leaf",
                role: Role::Option(OptionType::Count { default: 1 }),
                meaning: "the fewest entries in a leaf",
            },
            CENSORED,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["outcome"], &["features"]],
        at_most_one: &[],
        yields: Yields { values: VALUES, tables: &[IMPORTANCE, ROC, VARY] },
        draws: None,
        takes_weights: false,
        varied: VARIED,
    },
    run,
};

fn growth(input: &Input, columns: usize) -> Result<Growth, Diagnostic> {
    let (analysis, least_leaf) = (input.analysis, input.analysis.count("min_leaf") as u32);
    Ok(match analysis.number("complexity") {
        Some(complexity) => {
            let least_leaf = input.policy.at_least(least_leaf.into()) as u32;
            let depth = analysis.count("max_depth") as usize;
            Growth {
                trees: None,
                candidates: columns,
                least_leaf,
                least_split: (3 * least_leaf).saturating_sub(1),
                depth,
                complexity,
            }
        }
        None if analysis.count("trees") as usize > MOST_TREES => {
            return Err(input.past_limit("trees", "trees", MOST_TREES, "a few hundred are enough"));
        }
        None => {
            let trees = Some(analysis.count("trees") as usize);
            Growth {
                trees,
                candidates: columns.isqrt().max(1),
                least_leaf,
                least_split: 2 * least_leaf,
                depth: usize::MAX,
                complexity: 0.0,
            }
        }
    })
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let folds = folds::count(input)?;
    let (label, rows): (&str, Rows) = yes_or_no::classify(input)?;
    let features = Features::new(input, &rows)?;
    let growth = growth(input, features.columns.len())?;
    let totals = rows.record(input, draft);
    let overall = input.frame.tally(2, |row| rows.case_of(row).map(usize::from));
    let outcomes = draft.margins(totals.n, &overall);
    let count = draft.size(features.names.len());
    draft.value("events", outcomes[1]);
    draft.value("features", count);
    let model = growth.trees.map_or("A classification tree".to_owned(), |trees| {
        format!("A random forest of {trees} trees")
    });
    let dropped = input
        .frame
        .items(FEATURES.name)
        .map(|items| &items.left_out)
        .filter(|lists| !lists.is_empty());
    let dropped = dropped.map(|lists| {
        format!(
            " The codes that define the outcome are no features: {}.",
            crate::base::text::join(lists, "and")
        )
    });
    let start = phrase![
        format!("{model} predicts “{label}” from "),
        count,
        " features, among ",
        input.population(totals.n, &totals.size)
    ];
    draft.show(phrase![
        start,
        ", with ",
        outcomes[1],
        " cases.",
        totals.left_out,
        dropped.unwrap_or_default(),
        yes_or_no::design(input, &rows)
    ]);

    let obstacle = match overall[0].people.min(overall[1].people) as usize {
        _ if rows.used.is_empty() => Some(input.why_empty()),
        fewest if fewest < input.policy.at_least(folds as u64) as usize => {
            Some("there are too few cases or non-cases to hold some out")
        }
        _ => features.columns.is_empty().then_some("no feature differs between people"),
    };
    if let Some(obstacle) = obstacle {
        draft.show(caution(format!("There is no model, because {obstacle}.")));
        return Ok(());
    }
    let outcome: Vec<bool> = rows.used.iter().filter_map(|row| rows.case_of(*row)).collect();
    if growth.trees.is_none() {
        let tree = grow::tree(
            &features,
            &outcome,
            &Vec::from_iter(0..outcome.len() as u32),
            &growth,
            input.seed,
        );
        rules::write(
            input,
            draft,
            &tree,
            &features,
            &rows,
            label,
            [totals.n, outcomes[0], outcomes[1]],
        );
    }
    let people: Vec<u32> = rows.used.iter().map(|row| input.frame.person[*row]).collect();
    let judged = held_out::judge(&features, &outcome, &people, &growth, folds, input.seed);
    table::write(input, draft, &judged, &features, &rows, totals.n, &outcomes);
    Ok(())
}
