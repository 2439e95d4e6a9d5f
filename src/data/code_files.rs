//! The files that a study names: code lists, and small tables such as standard populations.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cell::Fault;
use super::mapping::{Source, SourceFormat};
use super::table::{BatchRow, Location, collect};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use crate::base::text::thousands;
use crate::plan::FileCell;

const MOST_ROWS: usize = 1_000_000;

/// The distinct codes in one column of a file, sorted. `span` is where the study names the file.
pub fn read_code_list(folder: &Path, path: &str, column: &str, span: Span) -> Checked<Vec<String>> {
    let mut source = named_by_study(path, span);
    let slot = source.named(column, span);
    let help = "get the list again, and save it without opening it in a spreadsheet";
    // The list's system is not known here, so `NA` is kept for the compiler to judge.
    let codes = collect_some(&source, folder, |row| {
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
    let mut rows: Vec<Vec<_>> = collect_some(&source, folder, |row| {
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

/// Rows past the limit are only counted.
fn collect_some<T: Send>(
    source: &Source,
    folder: &Path,
    read: impl Fn(BatchRow) -> Result<Option<T>, Fault> + Sync,
) -> Checked<Vec<T>> {
    let count = AtomicUsize::new(0);
    let found = collect(source, &Location::Folder(folder.to_owned()), |row| {
        if count.fetch_add(1, Ordering::Relaxed) < MOST_ROWS { read(row) } else { Ok(None) }
    })?;
    if count.into_inner() <= MOST_ROWS {
        return Ok(found);
    }
    let limit = thousands(MOST_ROWS as u64);
    let error = Diagnostic::error(format!("this file has more rows than the limit of {limit}"));
    Err(error.at(source.span()).help("see that it is the list, and not a table of records"))
}

fn named_by_study(path: &str, span: Span) -> Source {
    Source::of_file(path, span, SourceFormat { is_fixed: true, ..SourceFormat::default() })
}
