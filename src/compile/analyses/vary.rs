//! `vary:` asks for an analysis again, with one `param` changed at a time.

use crate::compile::expressions::Lowerer;
use crate::compile::graph::Variation;
use crate::compile::prelude::*;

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
                .fail(error!(pair.span, "`{label}` is listed twice").help("remove one of them"));
        }
        labels.push(label.clone());
        let variations = &mut lowerer.builder.variations;
        if let Some(known) = variations.iter_mut().find(|known| known.label == label) {
            known.analyses.push(analysis.to_owned());
        } else if variations.len() < MOST_VARIANTS {
            variations.push(Variation { label, param, value, analyses: vec![analysis.to_owned()] });
        } else {
            let error = past_limit(setting.name.span, "the study has more variants", MOST_VARIANTS);
            return lowerer.fail(error.help("run the rest with `--set`"));
        }
        Some(())
    }))?;
    Some(labels)
}

fn changed_param<'a>(lowerer: &mut Lowerer, pair: &'a Expr) -> Option<(&'a str, &'a Expr)> {
    let named =
        pair.as_equation().and_then(|(left, right)| Some((left.as_name()?, left.span, right)));
    let Some((param, span, value)) = named else {
        let error = error!(pair.span, "`vary:` takes pairs of a `param` and a value");
        let help = "name the `param` each time: `washout = 180 days, washout = 730 days`";
        return lowerer.fail(error.help(help));
    };
    let params = lowerer.names.params();
    if !params.contains(&param) {
        let error = error!(span, "`{param}` is not a `param`").suggest(span, param, params);
        return lowerer.fail(error.help(format!(
            "declare it with `param {param} = …`, and use it where its value stands"
        )));
    }
    if !lowerer.names.is_used_here(param) {
        let error = error!(span, "this analysis does not depend on `{param}`");
        let error = error.note("every variant would repeat the main result");
        return lowerer.fail(error.help("use the `param` in its cohort, outcome or variables"));
    }
    Some((param, value))
}
