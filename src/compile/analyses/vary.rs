//! `vary:` asks for an analysis again, with one `param` changed at a time.

use crate::compile::diagnostics::{all, error};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::Variation;
use crate::syntax::tree::{Comparator, Expr, ExprKind, WrittenSetting};

/// Each is a whole extraction.
const MOST_VARIANTS: usize = 100;

/// Gives the labels. The rest of the analysis must have been compiled, to know what it uses.
pub fn vary<'a>(
    lowerer: &mut Lowerer<'a>,
    analysis: &str,
    setting: &'a WrittenSetting,
) -> Option<Vec<String>> {
    let mut labels = Vec::new();
    all(setting.values.iter().map(|pair| {
        let (param, value) = changed_param(lowerer, pair)?;
        let label = format!("{param} = {}", lowerer.builder.written(value.span));
        if labels.contains(&label) {
            return lowerer
                .builder
                .fail(error!(pair.span, "`{label}` is listed twice").help("remove one of them"));
        }
        labels.push(label.clone());
        match lowerer.builder.variations.iter().position(|known| known.label == label) {
            Some(known) => lowerer.builder.variations[known].analyses.push(analysis.to_owned()),
            None if lowerer.builder.variations.len() == MOST_VARIANTS => {
                let error = error!(
                    setting.name.span,
                    "the study has more variants than the limit of {MOST_VARIANTS}"
                );
                return lowerer.builder.fail(error.help("run the rest with `--set`"));
            }
            None => lowerer.builder.variations.push(Variation {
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

fn changed_param<'a>(lowerer: &mut Lowerer, pair: &'a Expr) -> Option<(&'a str, &'a Expr)> {
    let (param, span, value) = match &pair.kind {
        ExprKind::Compare { left, comparator: Comparator::Equal, right }
            if let Some(name) = left.as_name() =>
        {
            (name, left.span, right)
        }
        _ => {
            let error = error!(pair.span, "`vary:` takes pairs of a `param` and a value");
            return lowerer.builder.fail(
                error.help("name the `param` each time: `washout = 180 days, washout = 730 days`"),
            );
        }
    };
    let params = lowerer.names.params();
    if !params.contains(&param) {
        let error = error!(span, "`{param}` is not a `param`").suggest(span, param, params);
        return lowerer.builder.fail(error.help(format!(
            "declare it with `param {param} = …`, and use it where its value stands"
        )));
    }
    if !lowerer.names.is_used_here(param) {
        let error = error!(span, "this analysis does not depend on `{param}`");
        return lowerer.builder.fail(
            error
                .note("every variant would repeat the main result")
                .help("use the `param` in its cohort, outcome or variables"),
        );
    }
    Some((param, value))
}
