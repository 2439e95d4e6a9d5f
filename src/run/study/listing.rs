//! The study's own text for the report, and where in it each result is declared.

use std::collections::{BTreeMap, BTreeSet};

use memchr::memchr_iter;
use sha2::{Digest, Sha256};

use crate::base::source::{SourceId, Sources};
use crate::base::text::hexadecimal;
use crate::compile::Program;
use crate::plan::{OutlinePart, Plan};
use crate::results::{Listing, Origin};
use crate::syntax::lexemes::LexemeClass;

pub fn of(
    program: &Program,
    files: impl Iterator<Item = (String, SourceId)>,
    sources: &Sources,
) -> Vec<(SourceId, Listing)> {
    let lexemes = program.lexemes.iter().filter_map(|word| Some((word.span, style(word.class)?)));
    let all = lexemes.chain(program.comments.iter().map(|span| (*span, "comment")));
    let mut by_file: BTreeMap<SourceId, Vec<_>> = BTreeMap::new();
    all.for_each(|(span, style)| {
        by_file.entry(span.source).or_default().push((span.range(), style))
    });
    let listings = files.map(|(name, id)| {
        let mut styles = by_file.remove(&id).unwrap_or_default();
        styles.sort_by_key(|(range, _)| range.start);
        (id, Listing { name, text: sources.get(id).text.clone(), styles })
    });
    listings.collect()
}

fn style(class: LexemeClass) -> Option<&'static str> {
    match class {
        LexemeClass::Keyword => Some("keyword"),
        LexemeClass::Setting => Some("setting"),
        LexemeClass::Text => Some("text"),
        LexemeClass::Literal => Some("literal"),
        LexemeClass::Plain => None,
    }
}

pub fn origins(plan: &Plan, listings: &[(SourceId, Listing)]) -> BTreeMap<String, Origin> {
    let cohorts = plan.extraction.cohorts.iter().map(|cohort| &cohort.naming.name);
    let names = cohorts.chain(plan.analyses.iter().map(|analysis| &analysis.naming.name));
    let tables = plan.outline.iter().filter_map(|part| match part {
        OutlinePart::Table(table) => Some(&table.naming.name),
        _ => None,
    });
    let origins = names.chain(tables).filter_map(|name| {
        let span = plan.places.get(name)?;
        let listing = listings.iter().position(|(id, _)| *id == span.source)?;
        let text = listings[listing].1.text.as_bytes();
        let lines = [span.start, span.end].map(|at| 1 + memchr_iter(b'\n', &text[..at]).count());
        Some((name.clone(), Origin { listing, lines }))
    });
    origins.collect()
}

/// The same at sites whose files lie in other places.
pub fn study_digest(plan: &Plan, listings: &[(SourceId, Listing)]) -> String {
    let texts = listings.iter().map(|(_, listing)| sha256(&without_places(listing)));
    let files =
        BTreeSet::from_iter(plan.standard_files().into_iter().map(|(_, hash)| hash.clone()));
    sha256(&String::from_iter(texts.chain(files)))
}

/// The text without the name of any `data.toml`, and without the folders of other files.
fn without_places(Listing { text, styles, .. }: &Listing) -> String {
    const ENDINGS: [&str; 6] = [".study\"", ".csv\"", ".tsv\"", ".txt\"", ".json\"", ".xlsx\""];
    let mut kept = String::new();
    let mut at = 0;
    for (range, _) in styles.iter().filter(|(_, style)| *style == "text") {
        let quoted = &text[range.clone()];
        let dropped = match quoted.rfind(['/', '\\']) {
            _ if quoted.ends_with(".toml\"") => quoted.len(),
            Some(slash) if ENDINGS.iter().any(|ending| quoted.ends_with(ending)) => slash + 1,
            _ => continue,
        };
        kept += &text[at..=range.start];
        at = range.start + dropped;
    }
    kept + &text[at..]
}

pub fn sha256(text: &str) -> String {
    hexadecimal(&Sha256::digest(text))
}
