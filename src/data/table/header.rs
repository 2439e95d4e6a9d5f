//! Matches the columns that the mapping names to those that a file has.

use super::file::DataFile;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, nearest, same_letters};
use crate::data::mapping::{ColumnName, Slot, Source};

/// How far down a title and its notes may push the header.
pub(super) const LINES_ABOVE_HEADER: usize = 100;

#[derive(Debug, Clone)]
pub(super) struct Binding {
    /// For each column of the file, the slot that its cells go to.
    pub slots: Vec<Option<Slot>>,
    /// For each slot, the name of its column.
    pub names: Vec<String>,
    /// The slots that the join must fill.
    pub lacking: Vec<Slot>,
    pub may_group_with_points: bool,
}

/// The columns that the file itself must have.
pub(super) fn required(source: &Source) -> Vec<&ColumnName> {
    match &source.join {
        Some(join) => join.on.iter().map(|slot| &source.columns[*slot]).collect(),
        None => source.columns.iter().filter(|column| !column.is_optional()).collect(),
    }
}

pub(super) fn holds(header: &[String], column: &ColumnName) -> bool {
    column.spelling_in(header).is_some()
}

pub(super) fn bind(
    header: &[String],
    source: &Source,
    file: &DataFile,
) -> Result<Binding, Diagnostic> {
    if let Some(absent) = required(source).into_iter().find(|column| !holds(header, column)) {
        return Err(absent_column(absent, header, file));
    }
    let spellings = Vec::from_iter(source.columns.iter().map(|column| column.spelling_in(header)));
    let shown = |(column, spelling): (&ColumnName, &Option<&str>)| {
        spelling.unwrap_or(&column.name).to_owned()
    };
    let mut names: Vec<String> = source.columns.iter().zip(&spellings).map(shown).collect();
    let mut slots = Vec::new();
    for name in header {
        let mut slot =
            spellings.iter().position(|own| own.is_some_and(|own| same_letters(own, name)));
        if slot.is_some() && slots.contains(&slot) {
            let error = Diagnostic::error(format!("two columns are called `{name}`"));
            return Err(error.in_file(&file.name, None).help("rename one of them in the file"));
        }
        if slot.is_none()
            && source
                .column_patterns
                .iter()
                .any(|(pattern, _)| pattern.matches(&name.to_lowercase()))
        {
            slot = Some(names.len());
            names.push(name.clone());
        }
        slots.push(slot);
    }
    for (pattern, span) in &source.column_patterns {
        if !header.iter().any(|name| pattern.matches(&name.to_lowercase())) {
            return Err(Diagnostic::error(format!(
                "no column of `{}` matches `{pattern}`",
                file.name
            ))
            .at(*span)
            .help("compare the pattern with the file's header row; `*` stands for any text"));
        }
    }
    let lacking = (0..source.columns.len()).filter(|slot| !slots.contains(&Some(*slot))).collect();
    Ok(Binding { slots, names, lacking, may_group_with_points: false })
}

/// The row taken for the header may be a person's, so only a near match from it is shown.
fn absent_column(column: &ColumnName, header: &[String], file: &DataFile) -> Diagnostic {
    if let Some(error) = file.misnamed() {
        return error;
    }
    let wanted = join(column.name.split('|').take(2).map(|name| format!("`{name}`")), "or");
    let error =
        Diagnostic::error(format!("`{}` has no column {wanted}", file.name)).at(column.span);
    let is_garbled = header.iter().any(|name| name.contains(['\u{FFFD}', '\0']));
    match nearest(column.name.split('|').next().unwrap_or_default(), header.iter().map(String::as_str)) {
        _ if is_garbled => error.help(
            "the file is not UTF-8 text; say what it is, as in `encoding = \"windows-1252\"` or `\"utf-16le\"`",
        ),
        Some(name) => error.help(format!("did you mean `{name}`?")),
        None if header.is_empty() => error.note("the file is empty"),
        None => error.help("compare the name with the file's header row"),
    }
}
