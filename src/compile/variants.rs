//! `vary:` compiles an analysis again, with one `param` changed at a time.

use super::{Compiler, Program, all};
use crate::base::diagnostic::Diagnostic;
use crate::plan::Variant;
use crate::syntax::tree::{Body, Comparator, Expr, ExprKind, Setting};

/// Each is a whole extraction.
const MOST_VARIANTS: usize = 100;

/// One change, and the analyses that ask for it.
pub(super) struct Variation<'a> {
    label: String,
    param: &'a str,
    value: &'a Expr,
    analyses: Vec<String>,
}

impl<'a> Compiler<'a> {
    /// Gives the labels. The rest of the analysis must have been compiled, to know what it uses.
    pub(super) fn vary(&mut self, analysis: &str, setting: &'a Setting) -> Option<Vec<String>> {
        let mut labels = Vec::new();
        all(setting.values.iter().map(|pair| {
            let (param, value) = self.changed_param(pair)?;
            let label = format!("{param} = {}", self.written(value.span));
            if labels.contains(&label) {
                return self.fail(
                    Diagnostic::error(format!("`{label}` is listed twice"))
                        .at(pair.span)
                        .help("remove one of them"),
                );
            }
            labels.push(label.clone());
            match self.variations.iter().position(|known| known.label == label) {
                Some(known) => self.variations[known].analyses.push(analysis.to_owned()),
                None if self.variations.len() == MOST_VARIANTS => {
                    let message =
                        format!("the study has more variants than the limit of {MOST_VARIANTS}");
                    return self.fail(
                        Diagnostic::error(message)
                            .at(setting.name.span)
                            .help("run the rest with `--set`"),
                    );
                }
                None => self.variations.push(Variation {
                    label,
                    param,
                    value,
                    analyses: vec![analysis.to_owned()],
                }),
            }
            Some(())
        }))?;
        Some(labels)
    }

    fn changed_param(&mut self, pair: &'a Expr) -> Option<(&'a str, &'a Expr)> {
        let (param, span, value) =
            match &pair.kind {
                ExprKind::Compare { left, comparator: Comparator::Equal, right }
                    if let Some(name) = left.as_name() =>
                {
                    (name, left.span, right)
                }
                _ => {
                    let error = Diagnostic::error("`vary:` takes pairs of a `param` and a value")
                        .at(pair.span);
                    return self.fail(error.help(
                        "name the `param` each time: `washout = 180 days, washout = 730 days`",
                    ));
                }
            };
        let params = self.names.those(|body| matches!(body, Body::Param(_)));
        if !params.contains(&param) {
            let error = Diagnostic::error(format!("`{param}` is not a `param`"))
                .at(span)
                .suggest(span, param, params);
            return self.fail(error.help(format!(
                "declare it with `param {param} = …`, and use it where its value stands"
            )));
        }
        if !self.names.is_used_here(param) {
            let error =
                Diagnostic::error(format!("this analysis does not depend on `{param}`")).at(span);
            return self.fail(
                error
                    .note("every variant would repeat the main result")
                    .help("use the `param` in its cohort, outcome or variables"),
            );
        }
        Some((param, value))
    }

    pub(super) fn variants(&mut self, program: &'a Program) -> Vec<Variant> {
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return Vec::new();
        }
        let mut variants = Vec::new();
        for Variation { label, param, value, analyses } in std::mem::take(&mut self.variations) {
            let mut again = Compiler::new(program, self.context);
            again.changed = Some((param, value));
            for position in
                analyses.iter().filter_map(|name| again.names.position(name)).collect::<Vec<_>>()
            {
                again.resolve(position, value.span);
            }
            again.advance_mapped_age();
            again.keep_day_of_age(&self.day_of_age, value.span);
            for error in again.diagnostics.into_iter().filter(Diagnostic::is_error) {
                let is_in_value = error.span().is_some_and(|span| {
                    span.source == value.span.source && value.span.range().contains(&span.start)
                });
                self.report(if is_in_value {
                    error
                } else {
                    error.label(value.span, format!("with this value of `{param}`"))
                });
            }
            variants.push(Variant {
                label,
                extraction: again.extraction,
                analyses: again.analyses,
            });
        }
        variants
    }
}
