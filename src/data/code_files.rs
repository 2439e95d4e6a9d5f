//! Files of codes and not of people: a study's code lists, and a site's labels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::cell::{Fault, Read, Row, is_scientific};
use super::mapping::{Format, Mapping, Slot, Source};
use super::table::{Location, Table, Worker};
use super::{Code, Request};
use crate::base::code::normal_form;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;
use crate::base::source::Span;

/// Collects each code, with its label if a column has those.
struct Lister {
    code: Slot,
    label: Option<Slot>,
    found: BTreeSet<(String, String)>,
}

impl Worker for Lister {
    fn row(&mut self, row: &Row) -> Read<()> {
        let Some(code) = row.line(self.code)? else { return Ok(()) };
        if is_scientific(&code) {
            let help = "get the list again, and save it without opening it in a spreadsheet";
            return Err(Fault::bad(
                self.code,
                "the code has been turned into a rounded number",
                help,
            ));
        }
        let label = self.label.map_or(Ok(None), |slot| row.text(slot))?;
        self.found.insert((code.into_owned(), label.unwrap_or_default().into_owned()));
        Ok(())
    }
}

fn list(
    source: &Source,
    code: Slot,
    label: Option<Slot>,
    location: &Location,
) -> Result<BTreeSet<(String, String)>, Diagnostic> {
    let listers = Table::open(source, location)?.scan(&Unwatched, || Lister {
        code,
        label,
        found: BTreeSet::new(),
    })?;
    Ok(listers.into_iter().flat_map(|lister| lister.found).collect())
}

/// The distinct codes in one column of a file, sorted. `span` is where the study names the file.
pub fn read_code_list(
    folder: &Path,
    path: &str,
    column: &str,
    span: Span,
) -> Result<Vec<String>, Diagnostic> {
    let mut source = Source::of_file(path, span, Format::default());
    let code = source.named(column, span);
    let found = list(&source, code, None, &Location::Folder(folder.to_owned()))?;
    Ok(found.into_iter().map(|(code, _)| code).collect())
}

/// Labels for the systems that the study uses. Of two labels for a code, the first in the alphabet stands.
pub(super) fn read_labels(
    mapping: &Mapping,
    request: Request,
) -> Result<BTreeMap<Code, String>, Diagnostic> {
    let mut labels = BTreeMap::new();
    for (name, system) in &mapping.systems {
        let is_used = request.codes.iter().any(|set| set.systems().contains(name.as_str()));
        let (true, Some((source, code, label))) = (is_used, &system.labels) else { continue };
        for (code, label) in list(source, *code, Some(*label), request.location)? {
            if !label.is_empty() {
                labels
                    .entry(Code {
                        code: normal_form(&code, system.hierarchical),
                        system: name.clone(),
                    })
                    .or_insert(label);
            }
        }
    }
    Ok(labels)
}
