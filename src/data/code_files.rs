//! A study's code lists in files.

use std::collections::BTreeSet;
use std::path::Path;

use super::cell::Fault;
use super::mapping::{Source, SourceFormat};
use super::table::{Location, collect};
use crate::base::diagnostic::Checked;
use crate::base::source::Span;

/// The distinct codes in one column of a file, sorted. `span` is where the study names the file.
pub fn read_code_list(folder: &Path, path: &str, column: &str, span: Span) -> Checked<Vec<String>> {
    let mut source =
        Source::of_file(path, span, SourceFormat { is_fixed: true, ..SourceFormat::default() });
    let slot = source.named(column, span);
    let help = "get the list again, and save it without opening it in a spreadsheet";
    // The list's system is not known here, so `NA` is kept for the compiler to judge.
    let codes = collect(&source, &Location::Folder(folder.to_owned()), |row| {
        match row.notation(slot).code(row.cell(slot), "any", false) {
            Ok(code) => Ok(code.map(String::from)),
            Err(fault) if fault.problem.starts_with("the code") => Err(Fault { help, ..fault }),
            Err(fault) => Err(fault),
        }
    })?;
    Ok(BTreeSet::from_iter(codes).into_iter().collect())
}
