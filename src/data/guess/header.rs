//! Whether a file's first row names its columns, or is a person's, which no draft may quote.

use super::cells::{ColumnType, SEXES};
use super::columns::SampledColumn;
use crate::data::table::FileSample;

const CELLS_TO_KNOW_LEVELS: usize = 50;
const MISSING: [&str; 5] = ["", "na", "null", "n_a", "unknown"];

/// In doubt the row is a person's: a draft that lacks a file does less harm than one with a name.
pub(super) fn is_lacking(sample: &FileSample, columns: &[SampledColumn]) -> bool {
    let cells = Vec::from_iter((0..columns.len()).map(|at| {
        Vec::from_iter(sample.rows.iter().map(|row| &*row[at]).filter(|cell| !cell.is_empty()))
    }));
    let count = |test: fn(&SampledColumn, &[&str]) -> bool| {
        columns.iter().zip(&cells).filter(|(column, cells)| test(column, cells)).count()
    };
    // One person may have a rare level, but hardly in most columns.
    let has_names = count(is_plainly_named) > 0
        || count(is_named_unlike_its_levels) > (columns.len() / 2).max(1);
    sample.starts_with_values()
        || !sample.rows.is_empty() && (count(is_named_like_its_cells) > 0 || !has_names)
}

fn is_named_unlike_its_levels(column: &SampledColumn, cells: &[&str]) -> bool {
    column.kind == ColumnType::Category
        && cells.len() >= CELLS_TO_KNOW_LEVELS
        && !cells.contains(&&*column.name)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// `AB-12` has the form `AA-99`.
fn form(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        _ if c.is_ascii_digit() => '9',
        _ if c.is_uppercase() => 'A',
        _ if c.is_alphabetic() => 'a',
        _ => c,
    })
}

fn is_named_like_its_cells(column: &SampledColumn, cells: &[&str]) -> bool {
    let alike = cells.iter().filter(|cell| form(cell).eq(form(&column.name)));
    column.kind == ColumnType::Sex && SEXES.contains(&&*column.key)
        || has_digit(&column.name) && 2 * alike.count() > cells.len()
}

/// Whether its name is a customary one, or could not be one of its cells.
fn is_plainly_named(column: &SampledColumn, cells: &[&str]) -> bool {
    let is_unlike_cells = match column.kind {
        ColumnType::Empty => false,
        ColumnType::Number => true,
        _ => !has_digit(&column.name) && cells.iter().all(|cell| has_digit(cell)),
    };
    is_unlike_cells && !MISSING.contains(&&*column.key)
        || column.id_rank() > 0
        || column.person_key().is_some()
}
