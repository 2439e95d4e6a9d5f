//! `tree` and `forest`: classification trees, tested on people whom they were not grown on.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::folds::FOLDS;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

const FEATURES: Setting = Setting::variable(
    "features",
    VariableRole::Features,
    "the variables, and `codes_of`, to predict from",
);
const MIN_PEOPLE: Setting =
    Setting::count("min_people", 10, "the fewest people with a code for it to be a feature");
const MIN_LEAF: Setting = Setting::count("min_leaf", 7, "the fewest entries in a leaf");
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
const RULES: (&str, &[&str]) = ("rules", &["rule", "n", "events", "percent"]);
const IMPORTANCE: (&str, &[&str]) = ("importance", &["label", "importance", "lower", "upper"]);
const ROC: (&str, &[&str]) = ("roc", &["recall", "specificity"]);
const VARY: (&str, &[&str]) = ("vary", &["auc", "auc_lower", "auc_upper", "n", "events"]);
const VARIED: Varied = Varied { table: "", estimate: Some(("AUC", false)) };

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
            MIN_LEAF,
            Setting::count("max_depth", 30, "the most questions on the way to a leaf"),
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
        yields: Yields { values: VALUES, tables: &[RULES, IMPORTANCE, ROC, VARY] },
        varied: VARIED,
        ..Signature::DEFAULT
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
            Setting::count("trees", 500, "the number of trees"),
            Setting { role: Role::Option(OptionType::Count { default: 1 }), ..MIN_LEAF },
            CENSORED,
            TOP,
            KEEP,
        ],
        at_least_one: &[&["outcome"], &["features"]],
        yields: Yields { values: VALUES, tables: &[IMPORTANCE, ROC, VARY] },
        varied: VARIED,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
