//! Files of codes and not of people: a study's code lists, and a site's labels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashSet;

use super::cell::{Cell, Fault, Read, Row, is_scientific};
use super::mapping::{Format, Mapping, Slot, Source};
use super::table::{Location, collect};
use super::{Code, Request, Terminology};
use crate::base::code::normal_form;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

/// The distinct codes in one column of a file, sorted. `span` is where the study names the file.
pub fn read_code_list(
    folder: &Path,
    path: &str,
    column: &str,
    span: Span,
) -> Result<Vec<String>, Diagnostic> {
    let mut source = Source::of_file(path, span, Format { is_fixed: true, ..Format::default() });
    let slot = source.named(column, span);
    let help = "get the list again, and save it without opening it in a spreadsheet";
    let code = |row: &Row| match row.line(slot)? {
        _ if matches!(row.cells[slot], Cell::Date(..)) => {
            Err(Fault::bad(slot, "the code has been turned into a date", help))
        }
        Some(code) if is_scientific(&code) => {
            Err(Fault::bad(slot, "the code has been turned into a rounded number", help))
        }
        code => Ok(code.map(String::from)),
    };
    Ok(collect(&source, &Location::Folder(folder.to_owned()), code)?.0.into_iter().collect())
}

impl Mapping {
    /// A code, and in a hierarchical system all that it starts with.
    pub fn stems(&self, code: &Code) -> Vec<Code> {
        let ends = code.code.char_indices().skip(1).map(|(end, _)| end);
        let ends = ends.filter(|_| self.is_hierarchical(&code.system)).chain([code.code.len()]);
        ends.map(|end| Code { code: code.code[..end].to_owned(), system: code.system.clone() })
            .collect()
    }
}

/// From files, labels for the stored codes and their stems. Of two for a code, the first in the alphabet stands.
pub fn read_labels(
    mapping: &Mapping,
    stored: &[Code],
    terminology: &Terminology,
    request: Request,
) -> Result<BTreeMap<Code, String>, Diagnostic> {
    let is_labelled = |name: &str| {
        mapping.concepts.is_some()
            || mapping.systems.get(name).is_some_and(|own| own.labels.is_some())
    };
    let wanted: HashSet<Code> = stored
        .iter()
        .filter(|code| is_labelled(&code.system))
        .flat_map(|code| mapping.stems(code))
        .collect();
    let labelled = |code: Option<Code>, row: &Row, label: Slot| -> Read<_> {
        let Some(code) = code.filter(|code| wanted.contains(code)) else { return Ok(None) };
        Ok(row.text(label)?.map(|label| (code, label.into_owned())))
    };
    let mut found = Vec::<BTreeSet<_>>::new();
    for (name, system) in &mapping.systems {
        let (true, Some((source, code, label))) = (request.uses(name), &system.labels) else {
            continue;
        };
        let spelt = |code: &str| Code {
            code: normal_form(name, code, system.hierarchical),
            system: name.clone(),
        };
        let read = |row: &Row| labelled(row.line(*code)?.as_deref().map(spelt), row, *label);
        found.push(collect(source, request.location, read)?.0);
    }
    if let Some(map) = mapping.concepts.as_ref().filter(|_| terminology.has_concepts())
        && let Some(label) = map.label
    {
        let read = |row: &Row| labelled(map.code_of(row, mapping, request)?, row, label);
        found.push(collect(&map.source, request.location, read)?.0);
    }
    Ok(found.into_iter().flatten().rev().collect())
}
