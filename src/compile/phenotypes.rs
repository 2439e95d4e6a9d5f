//! The settings that are particular to phenotypes, and the values that one lends to the rest of a study.

use serde_json::Value as Json;

use super::analyses::Draft;
use super::expressions::Scope;
use super::settings::Settings;
use super::value::Value;
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::join;
use crate::plan::*;
use crate::syntax::tree::{self, ExprKind, Word};

impl Compiler<'_> {
    /// Stacks the cohorts of `cohort:` and of the settings that choose among cohorts. Each of those
    /// that is left out has the cohorts of `cohort:`, or else of the other.
    pub(super) fn parts(
        &mut self,
        method: &Signature,
        given: &Settings,
        draft: &mut Draft,
    ) -> Option<()> {
        let names = &method.cohort_settings()[1..];
        let fallback = given.get("cohort").or(names.iter().find_map(|name| given.get(name)))?;
        if let (Some(unused), true) =
            (given.get("cohort"), names.iter().all(|name| given.contains_key(name)))
        {
            let error =
                Diagnostic::error("`cohort:` has no part to play here").at(unused.name.span);
            return self.fail(
                error.help(format!("remove it: `{}:` say who is analysed", names.join(":` and `"))),
            );
        }
        all(names.iter().map(|name| {
            let (written, mut own) = (given.get(name).unwrap_or(fallback), FrameRequest::default());
            self.entries(method, written, &mut own)?;
            if own.sampled_by.is_some() {
                let error = Diagnostic::error(format!("`{}` cannot run on a sample", method.name))
                    .at(written.values_span());
                return self.fail(error.help("name the cohort that it was drawn from"));
            }
            let stacked = &mut draft.frame.cohorts;
            let place = |id: CohortId| {
                stacked.iter().position(|known| *known == id).unwrap_or_else(|| {
                    stacked.push(id);
                    stacked.len() - 1
                })
            };
            let places = own.cohorts.into_iter().map(place).collect();
            draft.options.insert(name, OptionValue::Cohorts(places));
            Some(())
        }))
        .map(drop)
    }

    /// `NAME.case` and `NAME.probability`.
    pub(super) fn output(&mut self, analysis: usize, Word { text, span }: &Word) -> Option<NodeId> {
        let Analysis { naming, frame, method, .. } = &self.analyses[analysis];
        let (name, columns) = (naming.name.clone(), &self.extraction.frames[*frame].columns);
        let nodes = |group: &str| {
            Vec::from_iter(columns.iter().filter(|own| own.group == group).map(|own| own.node))
        };
        let (screen, rule, features) = (nodes("screen"), nodes("rule"), nodes("features"));
        let kind = match text.as_str() {
            _ if method.setting("screen").is_none() => {
                let error = Diagnostic::error(format!(
                    "the results of `{name}` are not values of a person"
                ))
                .at(*span);
                return self.fail(error.help("they can stand only in `text` and `expect`"));
            }
            "case" => Type::Condition,
            "probability" if rule.is_empty() => Type::Number,
            _ => {
                let error =
                    Diagnostic::error(format!("the phenotype `{name}` gives a person no `{text}`"))
                        .at(*span);
                return self.fail(error.help(
                    "it gives the condition `case`, and with `features:` the number `probability`",
                ));
            }
        };
        if rule.is_empty() {
            let screen =
                screen.first().copied().unwrap_or_else(|| self.literal(Constant::Truth(true)));
            return Some(self.call(
                Function::Fitted(name, kind),
                [vec![screen], features].concat(),
                kind,
            ));
        }
        // A rule that cannot be decided has found no case, and is scored so.
        let test = if screen.is_empty() {
            rule[0]
        } else {
            self.call(Function::And, [screen[0], rule[0]], kind)
        };
        let is_missing = self.call(Function::IsMissing, [test], kind);
        let is_known = self.call(Function::Not, [is_missing], kind);
        Some(self.call(Function::And, [test, is_known], kind))
    }

    /// Other phenotypes, whose cases become columns of this one's frame.
    pub(super) fn rivals(
        &mut self,
        group: &'static str,
        setting: &tree::Setting,
        draft: &mut Draft,
    ) -> Option<OptionValue> {
        let names = all(setting.values.iter().map(|expr| {
            let (span, value) = (expr.span, self.lower(expr, &Scope::default())?);
            let applied =
                |options: &std::collections::BTreeMap<_, _>, frame: &FrameRequest| match options
                    .get("apply")
                {
                    Some(OptionValue::Cohorts(places)) => {
                        Vec::from_iter(places.iter().map(|at: &usize| frame.cohorts[*at]))
                    }
                    _ => Vec::new(),
                };
            let (at, theirs) = match value {
                Value::Analysis(at) => (
                    at,
                    applied(
                        &self.analyses[at].options,
                        &self.extraction.frames[self.analyses[at].frame],
                    ),
                ),
                _ => (0, Vec::new()),
            };
            if theirs.is_empty() {
                return self.fail(
                    Diagnostic::error("expected the name of a `phenotype` analysis").at(span),
                );
            }
            let naming = self.analyses[at].naming.clone();
            let lacking =
                applied(&draft.options, &draft.frame).into_iter().find(|id| !theirs.contains(id));
            if let Some(cohort) = lacking.map(|id| &self.extraction.cohorts[id.0].naming.name) {
                let error = Diagnostic::error(format!(
                    "`{}` is not applied to the cohort `{cohort}`",
                    naming.name
                ))
                .at(span);
                return self.fail(error.help("add that cohort to its `apply:`"));
            }
            if draft.named.insert((group, naming.name.clone()), span).is_some() {
                return self.fail(
                    Diagnostic::error(format!("`{}` is listed twice", naming.name))
                        .at(span)
                        .help("remove one of them"),
                );
            }
            let node = self.output(at, &Word { text: "case".to_owned(), span })?;
            self.fits_frame(node, span, &draft.frame)?;
            let name = naming.name.clone();
            draft.frame.columns.push(ColumnRequest {
                group,
                naming,
                span,
                node,
                levels: Levels::default(),
                reference: None,
            });
            Some(name)
        }))?;
        Some(OptionValue::Sources(names))
    }

    /// The model in a `results.json`: that of the analysis `name`, or else the only one.
    pub(super) fn stored_model(
        &mut self,
        name: &str,
        setting: &tree::Setting,
        draft: &Draft,
    ) -> Option<OptionValue> {
        let expr = self.only_value(setting)?;
        let help = "name the `results.json` of the run that fitted the model, in quotes";
        let ExprKind::Text(path) = &expr.kind else {
            return self
                .fail(Diagnostic::error("expected the path of a file").at(expr.span).help(help));
        };
        let text =
            match self.context.workspace.read_text(&Word { text: path.clone(), span: expr.span }) {
                Ok(text) => text,
                Err(error) => {
                    return self.fail(
                        error
                            .at(expr.span)
                            .note("a path is relative to the file that it stands in"),
                    );
                }
            };
        let whole: Json = serde_json::from_str(&text).unwrap_or_default();
        let results = whole["results"].as_object().into_iter().flatten();
        let mut models = Vec::from_iter(
            results.filter_map(|(name, own)| Some((name.as_str(), read_model(own)?))),
        );
        match models.iter().position(|(own, _)| *own == name).or((models.len() == 1).then_some(0)) {
            Some(at) => self.fits_model(models.swap_remove(at).1, expr.span, draft),
            None if models.is_empty() => self.fail(
                Diagnostic::error(format!("`{path}` holds no fitted phenotype"))
                    .at(expr.span)
                    .help(help),
            ),
            None => {
                let error = Diagnostic::error(format!(
                    "`{path}` holds several models, and none is called `{name}`"
                ))
                .at(expr.span);
                self.fail(error.help(format!(
                    "call this analysis {}",
                    join(models.iter().map(|(own, _)| format!("`{own}`")), "or")
                )))
            }
        }
    }

    fn fits_model(&mut self, model: StoredModel, span: Span, draft: &Draft) -> Option<OptionValue> {
        let columns = &draft.frame.columns;
        if model.is_screened != columns.iter().any(|own| own.group == "screen") {
            let (with, mend) =
                if model.is_screened { ("with", "add") } else { ("without", "remove") };
            let error = Diagnostic::error(format!(
                "the model was fitted {with} a screen, and holds only for people chosen likewise"
            ))
            .at(span);
            return self.fail(error.help(format!("{mend} `screen:`")));
        }
        all(model.terms.iter().map(|StoredTerm { feature, level, .. }| {
            match columns.iter().find(|own| own.group == "features" && own.naming.name == *feature)
            {
                None => self.fail(
                    Diagnostic::error(format!("the model needs the feature `{feature}`"))
                        .at(span)
                        .help("add it to `features:`, under that name"),
                ),
                Some(own) if (self.node(own.node).kind == Type::Category) != level.is_some() => {
                    let kind =
                        if level.is_some() { "a category" } else { "a number or a condition" };
                    self.fail(
                        Diagnostic::error(format!("in the model, `{feature}` is {kind}"))
                            .at(own.span)
                            .help("define it as the site that fitted the model did"),
                    )
                }
                Some(_) => Some(()),
            }
        }))?;
        Some(OptionValue::Model(model))
    }
}

fn read_model(results: &Json) -> Option<StoredModel> {
    let (values, tables) = (&results["values"], &results["tables"]);
    let term = |row: &Json| {
        let (feature, level) =
            (row["feature"].as_str()?.to_owned(), row["level"].as_str().map(str::to_owned));
        Some(StoredTerm {
            feature,
            level,
            mean: row["mean"].as_f64()?,
            slope: row["slope"].as_f64()?,
        })
    };
    let cutoff = |row: &Json| Some((row["key"].as_str()?.to_owned(), row["cutoff"].as_f64()));
    Some(StoredModel {
        intercept: values["intercept"].as_f64()?,
        is_screened: values["is_screened"].as_bool()?,
        terms: tables["model"].as_array()?.iter().map(term).collect::<Option<_>>()?,
        cutoffs: tables["accuracy"].as_array()?.iter().map(cutoff).collect::<Option<_>>()?,
        cutoff: values["cutoff"].as_f64(),
    })
}
