//! The settings that name the results of other analyses, in this study or in an earlier run.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::partial::SettingCompiler;

use crate::compile::graph::{PlanBuilder, phenotype_output};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;

impl SettingCompiler<'_, '_> {
    pub fn source_value(&mut self, kind: SourceType) -> Option<OptionValue> {
        match kind {
            SourceType::Analysis { method, needs } => self.code_chooser(method, needs),
            SourceType::SameMethod => {
                let names = self.written.values.iter().map(|expr| self.add_phenotype(expr));
                all(names).map(OptionValue::Sources)
            }
            SourceType::StandardPopulation => {
                self.standard_population().map(Box::new).map(OptionValue::Standard)
            }
            SourceType::OutsideRates => {
                self.outside_rates().map(Box::new).map(OptionValue::Standard)
            }
            SourceType::StoredModel => {
                let path = self.only_value()?;
                let model = stored_model(&mut self.lowerer.builder, self.analysis, path)?;
                self.fits_model(model, path.span)
            }
        }
    }

    /// An analysis by `method` that has the setting `needs`, and chooses among this one's codes.
    fn code_chooser(&mut self, method: &str, needs: &str) -> Option<OptionValue> {
        let expr = self.only_value()?;
        let source = match self.lowerer.lower(expr, &Scope::default())? {
            Value::Analysis(at) => Some(&self.lowerer.builder.analyses[at])
                .filter(|other| other.method.name == method && other.options.contains_key(needs)),
            _ => None,
        };
        match source.map(|other| other.naming.name.clone()) {
            None => {
                let error =
                    error!(expr.span, "expected the name of a `{method}` analysis with `{needs}:`");
                self.fail(error)
            }
            Some(_) if self.partial.frame.items.is_empty() => {
                let Word { text, span } = &self.written.name;
                let error = error!(*span, "`{text}:` chooses among codes, and there are none");
                self.fail(error.help(
                    "add them to `variables:`, as in `codes_of(icd10 before index, length: 3)`",
                ))
            }
            Some(name) => Some(OptionValue::Sources(vec![name])),
        }
    }

    /// Another phenotype, whose cases become a column of this one's frame. Gives its name.
    fn add_phenotype(&mut self, expr: &Expr) -> Option<String> {
        let span = expr.span;
        let value = self.lowerer.lower(expr, &Scope::default())?;
        let builder = &mut self.lowerer.builder;
        let found = match value {
            Value::Analysis(at) => {
                let Analysis { options, frame, .. } = &builder.analyses[at];
                Some((at, applied_to(options, &builder.extraction.frames[*frame])))
            }
            _ => None,
        };
        let Some((at, theirs)) = found.filter(|(_, cohorts)| !cohorts.is_empty()) else {
            return builder.fail(error!(span, "expected the name of a `phenotype` analysis"));
        };
        let naming = builder.analyses[at].naming.clone();
        let name = naming.name.clone();
        let lacking = applied_to(&self.partial.options, &self.partial.frame)
            .into_iter()
            .find(|id| !theirs.contains(id));
        if let Some(cohort) = lacking.map(|id| &builder.extraction.cohorts[id.0].naming.name) {
            let error = error!(span, "`{name}` is not applied to the cohort `{cohort}`");
            return builder.fail(error.help("add that cohort to its `apply:`"));
        }
        if self.partial.named.insert((self.name, name.clone()), span).is_some() {
            return builder
                .fail(error!(span, "`{name}` is listed twice").help("remove one of them"));
        }
        let node = phenotype_output(builder, at, &Word { text: "case".to_owned(), span })?;
        self.fits(node, span)?;
        self.push_column(naming, node, span, Levels::default());
        Some(name)
    }

    fn fits_model(&mut self, model: StoredModel, span: Span) -> Option<OptionValue> {
        let builder = &mut self.lowerer.builder;
        if model.is_screened != self.partial.columns_of("screen").next().is_some() {
            let (with, mend) =
                if model.is_screened { ("with", "add") } else { ("without", "remove") };
            let error = error!(
                span,
                "the model was fitted {with} a screen, and holds only for people chosen likewise"
            );
            return builder.fail(error.help(format!("{mend} `screen:`")));
        }
        all(model.terms.iter().map(|StoredTerm { feature, level, .. }| {
            let mut features = self.partial.columns_of("features");
            let Some(column) = features.find(|column| column.naming.name == *feature) else {
                let error = error!(span, "the model needs the feature `{feature}`");
                return builder.fail(error.help("add it to `features:`, under that name"));
            };
            if (builder.node(column.node).kind == Type::Category) == level.is_some() {
                return Some(());
            }
            let kind = if level.is_some() { "a category" } else { "a number or a condition" };
            let error = error!(column.span, "in the model, `{feature}` is {kind}");
            builder.fail(error.help("define it as the site that fitted the model did"))
        }))?;
        Some(OptionValue::Model(model))
    }
}

/// The cohorts of a phenotype's `apply:`.
fn applied_to(options: &BTreeMap<&str, OptionValue>, frame: &FrameRequest) -> Vec<CohortId> {
    match options.get("apply") {
        Some(OptionValue::Cohorts(places)) => places.iter().map(|at| frame.cohorts[*at]).collect(),
        _ => Vec::new(),
    }
}

/// The model in a `results.json`: that of the analysis `name`, or else the only one.
fn stored_model(builder: &mut PlanBuilder, name: &str, expr: &Expr) -> Option<StoredModel> {
    let span = expr.span;
    let help = "name the `results.json` of the run that fitted the model, in quotes";
    let ExprKind::Text(path) = &expr.kind else {
        return builder.fail(error!(span, "expected the path of a file").help(help));
    };
    let note = "a path is relative to the file that it stands in";
    let text = match builder.context.workspace.read_text(&Word { text: path.clone(), span }) {
        Ok(text) => text,
        Err(error) => return builder.fail(error.at(span).note(note)),
    };
    let whole: Json = serde_json::from_str(&text).unwrap_or_default();
    let results = whole["results"].as_object().into_iter().flatten();
    let (names, mut models): (Vec<_>, Vec<_>) =
        results.filter_map(|(name, result)| Some((name, read_model(result)?))).unzip();
    match names.iter().position(|known| *known == name).or((models.len() == 1).then_some(0)) {
        Some(at) => Some(models.swap_remove(at)),
        None if models.is_empty() => {
            builder.fail(error!(span, "`{path}` holds no fitted phenotype").help(help))
        }
        None => {
            let error = error!(span, "`{path}` holds several models, and none is called `{name}`");
            builder.fail(error.help(format!("call this analysis {}", list_names(names, "or"))))
        }
    }
}

fn read_model(results: &Json) -> Option<StoredModel> {
    let values = &results["values"];
    let tables = &results["tables"];
    let cutoffs = tables["accuracy"].as_array()?.iter();
    let cutoffs =
        cutoffs.map(|row| Some((row["key"].as_str()?.to_owned(), row["cutoff"].as_f64())));
    Some(StoredModel {
        intercept: values["intercept"].as_f64()?,
        is_screened: values["is_screened"].as_bool()?,
        terms: tables["model"].as_array()?.iter().map(read_term).collect::<Option<_>>()?,
        cutoffs: cutoffs.collect::<Option<_>>()?,
        cutoff: values["cutoff"].as_f64(),
    })
}

fn read_term(row: &Json) -> Option<StoredTerm> {
    Some(StoredTerm {
        feature: row["feature"].as_str()?.to_owned(),
        level: row["level"].as_str().map(str::to_owned),
        mean: row["mean"].as_f64()?,
        slope: row["slope"].as_f64()?,
    })
}
