//! `phenotype`: finds cases by a fitted model or a fixed rule, and scores them against reviewed charts.

mod accuracy;
mod charts;
mod coefficients;
mod comparison;
mod confusion;
mod curves;
mod cutoffs;
mod lookup;
mod model;

use crate::base::diagnostic::Diagnostic;
use crate::frame::Classifier;
use crate::methods::shared::input::{Input, Method, caution};
use crate::plan::{OptionType, Role, Setting, Signature, SourceType, VariableRole, Varied, Yields};
use crate::results::{Basis, Draft};
use charts::Charts;
use confusion::Confusion;
use cutoffs::Verdicts;
use model::Model;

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
            Setting {
                name: "label",
                role: Role::Variable(VariableRole::Test),
                meaning: "what the review of a chart found, and unknown where there was none",
            },
            Setting {
                name: "screen",
                role: Role::Variable(VariableRole::Test),
                meaning: "a sensitive condition, without which no one is a case",
            },
            Setting {
                name: "features",
                role: Role::Variable(VariableRole::Covariate),
                meaning: "the variables that the model may use",
            },
            Setting {
                name: "rule",
                role: Role::Variable(VariableRole::Test),
                meaning: "a fixed definition of a case, in place of a model",
            },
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
                ("accuracy", &accuracy::COLUMNS),
                ("curves", &["cutoff", "sensitivity", "specificity", "ppv"]),
                ("comparison", &comparison::COLUMNS),
                ("vary", &["ppv", "ppv_lower", "ppv_upper", "sensitivity", "cases"]),
            ],
        },
        draws: None,
        takes_weights: false,
        varied: Varied { table: "accuracy", estimate: Some(("PPV", false)) },
    },
    run,
};

const LABELS_HELP: &str = "`label:` must be true for reviewed cases, false for reviewed non-cases, and unknown for everyone else";

/// The model that `NAME.case` applies, which is the one that [`run`] reports.
pub fn classifier(input: &Input) -> Result<Classifier, Diagnostic> {
    let charts = Charts::new(input)?;
    let model = Model::new(input, &charts)?.map_err(|obstacle| {
        let error = Diagnostic::error(format!(
            "the study uses the cases of `{}`, but it has no model: {obstacle}",
            input.analysis.naming.name
        ));
        error.at(input.analysis.span_of("label")).help(LABELS_HELP)
    })?;
    Ok(Verdicts::of_model(input, &charts, &model).complete(input, &charts, model.classifier))
}

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let charts = Charts::new(input)?;
    let model = match input.frame.variables("rule").next() {
        Some(_) => None,
        None => match Model::new(input, &charts)? {
            Ok(model) => Some(model),
            Err(obstacle) => {
                draft.warn(format!("it has no model: {obstacle}"));
                draft.show(caution(format!("There is no model: {obstacle}. The label must be true for reviewed cases, false for reviewed non-cases, and unknown for everyone else.")));
                return Ok(());
            }
        },
    };
    let verdicts = model.as_ref().map_or_else(
        || Verdicts::of_rule(input, &charts),
        |model| Verdicts::of_model(input, &charts, model),
    );
    let table = |cohort: &usize| Confusion::new(input, draft, &charts, &verdicts, *cohort);
    let mut tables = Vec::from_iter(charts.applied.iter().map(table));
    let is_screened = draft.truth(charts.has_screen, &Basis::default());
    draft.value("is_screened", is_screened);
    let told =
        model.as_ref().map_or_else(Vec::new, |model| lookup::cells(input, draft, &charts, model));
    match &model {
        Some(model) => coefficients::write(input, draft, &charts, model, &verdicts, &told),
        None => draft.show(crate::phrase![format!(
            "A case is whoever meets the rule {}{}.",
            input.labels("rule")[0],
            charts::behind_screen(input)
        )]),
    }
    accuracy::write(input, draft, &charts, &verdicts, &mut tables, &told);
    if model.is_some() {
        curves::write(input, draft, &charts, &verdicts, &mut tables);
    }
    comparison::write(input, draft, &charts, &verdicts, &mut tables);
    Ok(())
}
