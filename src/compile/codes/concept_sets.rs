//! Concept sets as ATLAS exports them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::code::{CodePattern, CodeSet, SystemPatterns};
use crate::base::diagnostic::Diagnostic;

pub const CONCEPT_SYSTEM: &str = "omop";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AtlasEntry {
    concept: AtlasConcept,
    is_excluded: Option<bool>,
    include_descendants: Option<bool>,
    include_mapped: Option<bool>,
}

#[derive(Deserialize)]
struct AtlasConcept {
    #[serde(rename = "CONCEPT_ID", alias = "concept_id", alias = "conceptId")]
    id: i64,
}

/// A list for each way in which the entries reach other concepts.
fn union_of<'a>(entries: impl Iterator<Item = &'a AtlasEntry>) -> Option<CodeSet> {
    let mut by_reach: BTreeMap<_, Vec<CodePattern>> = BTreeMap::new();
    for entry in entries {
        let reach = (entry.include_descendants == Some(true), entry.include_mapped == Some(true));
        by_reach.entry(reach).or_default().push(CodePattern::Code(entry.concept.id.to_string()));
    }
    let lists = by_reach.into_iter().map(|((has_descendants, has_mapped), codes)| {
        let mut listed = SystemPatterns::new(CONCEPT_SYSTEM.to_owned(), false, codes);
        listed.is_exact = !has_descendants;
        listed.has_mapped = has_mapped;
        CodeSet::Listed(listed)
    });
    Some(CodeSet::union(lists)).filter(|set| set.size() > 0)
}

fn invalid(error: serde_json::Error) -> Diagnostic {
    Diagnostic::error(format!("this is not a concept set: {error}"))
        .help("in ATLAS, open the concept set and save the JSON under Export")
}

pub fn parse_concept_set(text: &str) -> Result<CodeSet, Diagnostic> {
    let whole: serde_json::Value = serde_json::from_str(text).map_err(invalid)?;
    let expression = whole.get("expression").unwrap_or(&whole);
    let entries = Vec::<AtlasEntry>::deserialize(expression.get("items").unwrap_or(expression))
        .map_err(invalid)?;
    let [kept, dropped] = [false, true].map(|is_excluded| {
        union_of(entries.iter().filter(|entry| entry.is_excluded.unwrap_or(false) == is_excluded))
    });
    let kept = kept.ok_or(Diagnostic::error("this concept set includes no concept"))?;
    Ok(match dropped {
        Some(dropped) => CodeSet::Except(Box::new(kept), Box::new(dropped)),
        None => kept,
    })
}
