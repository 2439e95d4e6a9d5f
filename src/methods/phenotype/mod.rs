//! `phenotype`: finds cases by a fitted model or a fixed rule, and scores them against reviewed charts.

mod compute;
mod present;

pub use compute::classifier;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::plan::{OptionType, Role, Setting, Signature, SourceType, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static PHENOTYPE: Method = Method {
    signature: Signature {
        name: "phenotype",
        summary: "Cases found by a fitted model or a rule, scored against reviewed charts",
        technique: "classified people by a phenotype algorithm",
        settings: &[
            Setting {
                name: "train",
                role: Role::Cohorts,
                meaning: "the cohorts whose reviewed charts the model learns from",
            },
            Setting {
                name: "apply",
                role: Role::Cohorts,
                meaning: "the cohorts that each get a cut-off and a row of accuracy",
            },
            Setting::variable(
                "label",
                VariableRole::Test,
                "what the review of a chart found, and unknown where there was none",
            ),
            Setting::variable(
                "screen",
                VariableRole::Test,
                "a sensitive condition, without which no one is a case",
            ),
            Setting::variable(
                "features",
                VariableRole::Covariate,
                "the variables that the model may use",
            ),
            Setting::variable(
                "rule",
                VariableRole::Test,
                "a fixed definition of a case, in place of a model",
            ),
            Setting {
                name: "ppv",
                role: Role::Option(OptionType::Share { default: Some(0.9) }),
                meaning: "the positive predictive value that a cut-off must reach",
            },
            Setting {
                name: "model",
                role: Role::Source(SourceType::StoredModel),
                meaning: "the `results.json` of a model that was fitted elsewhere",
            },
            Setting {
                name: "compare",
                role: Role::Source(SourceType::SameMethod),
                meaning: "other phenotypes to set beside this one, of which the first is the baseline",
            },
        ],
        at_least_one: &[&["label", "model"], &["features", "rule"]],
        at_most_one: &[&["features", "rule"], &["model", "rule"], &["model", "train"]],
        yields: Yields {
            values: &[
                "n_training",
                "cases_training",
                "lambda",
                "bic",
                "intercept",
                "cutoff",
                "is_screened",
            ],
            tables: &[
                ("coefficients", &["coefficient", "se", "lower", "upper"]),
                ("model", &["feature", "level", "mean", "slope"]),
                ("accuracy", &present::ACCURACY_COLUMNS),
                ("curves", &["cutoff", "sensitivity", "specificity", "ppv"]),
                ("comparison", &present::COMPARISON_COLUMNS),
                ("vary", &["ppv", "ppv_lower", "ppv_upper", "sensitivity", "cases"]),
            ],
        },
        varied: Varied { table: "accuracy", estimate: Some(("PPV", false)) },
        optional_tables: &[("comparison", "compare")],
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
