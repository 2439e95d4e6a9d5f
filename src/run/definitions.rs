//! The report's glossary of what each definition and outcome means.

use crate::base::text::capitalised;
use crate::plan::{Extraction, Naming, Words};
use crate::results::{Draft, Exhibit};

pub(super) fn glossary(extraction: &Extraction) -> Draft {
    let words = Words::new(extraction);
    let entry = |naming: &Naming, meaning: String| {
        let meaning = format!("{}.", capitalised(&meaning));
        (
            naming.label.clone(),
            naming
                .description
                .iter()
                .fold(meaning, |meaning, description| format!("{description} {meaning}")),
        )
    };
    let mut terms: Vec<_> = extraction
        .definitions
        .iter()
        .map(|(naming, node)| entry(naming, words.of(*node)))
        .collect();
    terms.extend(
        extraction.outcomes.iter().map(|outcome| entry(&outcome.naming, words.of_outcome(outcome))),
    );
    let mut draft = Draft::new(&[], &[]).named("definitions", "Definitions", None);
    if !terms.is_empty() {
        draft.show(Exhibit::Glossary(terms));
    }
    draft
}
