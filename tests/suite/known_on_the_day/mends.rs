//! The edits that refusals for bias suggest, on the random studies.

use rayon::prelude::*;
use studyc::base::diagnostic::Diagnostic;

use super::studies::Writer;
use super::{open, records, seeds};
use crate::folder::Folder;

fn errors(folder: &Folder, text: &str) -> Vec<Diagnostic> {
    let mut all = open(folder, text.to_owned()).err().map_or(Vec::new(), |said| said.diagnostics);
    all.retain(Diagnostic::is_error);
    all
}

fn is_of_bias(error: &Diagnostic) -> bool {
    error.in_full().contains("allow_look_ahead")
}

/// A study may look ahead in several places, so an edit may leave other refusals for bias.
#[test]
fn no_edit_brings_another_kind_of_error() {
    let (folder, _) = records::site(0);
    let outcomes = seeds(0..500).into_par_iter().flat_map(|seed| {
        let text = Writer::new(seed).study("");
        let refusals = errors(&folder, &text);
        let refusals = refusals.iter().filter(|_| refusals.iter().all(is_of_bias));
        let edits = refusals.flat_map(|error| &error.fixes).filter_map(|mend| mend.edit.as_ref());
        Vec::from_iter(edits.map(|(span, new)| {
            let edited = [&text[..span.start], new, &text[span.end..]].concat();
            let error = errors(&folder, &edited).into_iter().find(|error| !is_of_bias(error))?;
            let line = edited[edited[..span.start].rfind('\n')?..].lines().nth(1)?.to_owned();
            Some(format!("{}: `{}` to `{new}` in {line}", error.message, &text[span.range()]))
        }))
    });
    let outcomes: Vec<Option<String>> = outcomes.collect();
    let mut failures = Vec::from_iter(outcomes.iter().flatten().cloned());
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} of {}:\n{}",
        failures.len(),
        outcomes.len(),
        failures.join("\n")
    );
    assert!(outcomes.len() > 100);
}
