//! What the dialects share in reading a source, and in refusing files that they would misread.
//!
//! `sources` are the files' own, and the one that joins them or else the same again.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::data::mapping::{ColumnName, Source};
use crate::sql::tree::nodes::Ident;

pub(super) fn absolute(path: &Path) -> String {
    std::path::absolute(path).unwrap_or(path.to_owned()).to_string_lossy().into_owned()
}

/// Of `"new|old"`, a script takes the first.
pub(super) fn first_spelling(column: &ColumnName) -> Ident {
    Ident::folded(column.name.split('|').next().unwrap_or_default().trim())
}

/// Whether one of the sources names the column.
fn is_mapped(name: &str, sources: [&Source; 2]) -> bool {
    let header = [name.trim().to_owned()];
    sources.iter().any(|source| {
        let mut patterns = source.column_patterns.iter();
        source.columns.iter().any(|column| column.spelling_in(&header).is_some())
            || patterns.any(|(pattern, _)| pattern.matches(&name.to_lowercase()))
    })
}

/// Refuses a mapped column of Parquet that the engine would read otherwise than studyc does.
pub(super) fn check_footer(
    engine: &str,
    path: &Path,
    columns: &[(String, Option<&str>)],
    sources: [&Source; 2],
) -> Result<(), Diagnostic> {
    for (name, extension) in columns {
        if let Some(kind) = extension.filter(|_| is_mapped(name, sources)) {
            let problem = format!("the column `{name}` holds {kind}, which {engine} would misread");
            return Err(Diagnostic::error(problem).in_file(path.display().to_string(), None).help(
                "save times as local ones without a zone and durations as numbers of days, or run the study on the built-in engine",
            ));
        }
    }
    Ok(())
}

/// Refuses a mapped column that is not in a file's header, and that one of these folders gives.
pub(super) fn check_partitions<T>(
    engine: &str,
    folders: &Path,
    header: &[(String, T)],
    sources: [&Source; 2],
) -> Result<(), Diagnostic> {
    for (name, _) in folders.iter().filter_map(|folder| folder.to_str()?.split_once('=')) {
        let name = percent_decode_str(name).decode_utf8_lossy();
        let is_stored = header.iter().any(|(stored, _)| same_letters(stored, &name));
        if is_mapped(&name, sources) && !is_stored {
            return Err(Diagnostic::error(format!(
                "the column `{name}` is in the names of folders, where {engine} would not find it"
            )));
        }
    }
    Ok(())
}
