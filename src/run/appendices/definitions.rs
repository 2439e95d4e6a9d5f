//! The report's glossary of what each definition and outcome means.

use crate::base::text::capitalised;
use crate::plan::{Extraction, Words};
use crate::results::{Draft, Exhibit};

pub(super) fn glossary(extraction: &Extraction) -> Draft {
    let words = Words::new(extraction);
    let definitions = extraction.definitions.iter().map(|(naming, node)| (naming, words.of(*node)));
    let outcomes = extraction.outcomes.iter();
    let outcomes = outcomes.map(|outcome| (&outcome.naming, words.of_outcome(outcome)));
    let terms = Vec::from_iter(definitions.chain(outcomes).map(|(naming, meaning)| {
        let description =
            naming.description.as_ref().map_or(String::new(), |text| format!("{text} "));
        (naming.label.clone(), format!("{description}{}.", capitalised(&meaning)))
    }));
    let mut draft = Draft::new(&[], &[]).named("definitions", "Definitions", None);
    if !terms.is_empty() {
        draft.show(Exhibit::Glossary(terms));
    }
    draft
}
