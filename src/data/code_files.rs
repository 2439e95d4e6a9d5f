//! The files that a study names: code lists, and small tables such as standard populations.

use std::collections::BTreeSet;
use std::path::Path;

use super::cell::Fault;
use super::mapping::{Source, SourceFormat};
use super::table::{Location, collect};
use crate::base::diagnostic::Checked;
use crate::base::source::Span;
use crate::plan::FileCell;

/// The distinct codes in one column of a file, sorted. `span` is where the study names the file.
pub fn read_code_list(folder: &Path, path: &str, column: &str, span: Span) -> Checked<Vec<String>> {
    let mut source = named_by_study(path, span);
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

/// Each row's cell in each column. The rows are sorted, since threads read them in any order.
pub fn read_cells(
    folder: &Path,
    path: &str,
    columns: &[String],
    span: Span,
) -> Checked<Vec<Vec<Option<FileCell>>>> {
    let mut source = named_by_study(path, span);
    let slots = Vec::from_iter(columns.iter().map(|column| source.named(column, span)));
    let mut rows: Vec<Vec<_>> = collect(&source, &Location::Folder(folder.to_owned()), |row| {
        let cells = slots.iter().map(|slot| {
            let number = row.notation(*slot).number(row.cell(*slot)).ok().flatten();
            Ok(row.text(*slot)?.map(|text| FileCell { text: text.into_owned(), number }))
        });
        cells.collect::<Result<_, _>>().map(Some)
    })?;
    rows.sort_by_cached_key(|row| {
        Vec::from_iter(row.iter().flatten().map(|cell| cell.text.clone()))
    });
    Ok(rows)
}

fn named_by_study(path: &str, span: Span) -> Source {
    Source::of_file(path, span, SourceFormat { is_fixed: true, ..SourceFormat::default() })
}
