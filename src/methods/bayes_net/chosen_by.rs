//! What `chosen_by:` reads from the results of a `comorbidity` analysis.

use crate::methods::shared::input::Input;

/// The keys of the terms that lead into its focus, the most significant first.
pub fn preceding_terms<'a>(input: &Input<'a>) -> Option<Vec<&'a str>> {
    let source = *input.sources.first()?;
    let Some(focus) = source.plain_text(source.layout().value("focus")) else {
        return Some(Vec::new());
    };
    let ending = format!(" > {focus}");
    let rows = source.layout().rows("trajectory");
    Some(rows.iter().filter_map(|(key, _)| key.strip_suffix(&ending)).collect())
}
