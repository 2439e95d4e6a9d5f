//! The study's own text for the report, and where in it each result is declared.

use std::collections::BTreeMap;

use crate::base::source::{SourceId, Sources, Span};
use crate::compile::Program;
use crate::plan::Plan;
use crate::results::{Listing, Origin};
use crate::syntax::lexemes::Class;

pub(super) fn of(
    program: &Program,
    files: impl Iterator<Item = (String, SourceId)>,
    sources: &Sources,
) -> Vec<(SourceId, Listing)> {
    let style = |class: Class| match class {
        Class::Keyword => Some("keyword"),
        Class::Setting => Some("setting"),
        Class::Text => Some("text"),
        Class::Literal => Some("literal"),
        Class::Plain => None,
    };
    let listing = |(name, id): (String, SourceId)| {
        let lexemes = program.lexemes.iter().filter_map(|own| Some((own.span, style(own.class)?)));
        let all = lexemes.chain(program.comments.iter().map(|span| (*span, "comment")));
        let mut styles = Vec::from_iter(
            all.filter(|(span, _)| span.source == id).map(|(span, style)| (span.range(), style)),
        );
        styles.sort_by_key(|(range, _)| range.start);
        (id, Listing { name, text: sources.get(id).text.clone(), styles })
    };
    files.map(listing).collect()
}

pub(super) fn origins(plan: &Plan, listings: &[(SourceId, Listing)]) -> BTreeMap<String, Origin> {
    let origin = |span: &Span| {
        let listing = listings.iter().position(|(id, _)| *id == span.source)?;
        let line = |at: usize| {
            1 + memchr::memchr_iter(b'\n', &listings[listing].1.text.as_bytes()[..at]).count()
        };
        Some(Origin { listing, lines: [span.start, span.end].map(line) })
    };
    let names = plan
        .extraction
        .cohorts
        .iter()
        .map(|own| &own.naming.name)
        .chain(plan.analyses.iter().map(|own| &own.naming.name));
    names.filter_map(|name| Some((name.clone(), origin(plan.places.get(name)?)?))).collect()
}
