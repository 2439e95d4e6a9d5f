//! Whether a file's first row names its columns, or is a person's, which no draft may quote.

use super::columns::{Column, Nature};
use crate::data::table::Sample;

const CELLS_TO_KNOW_LEVELS: usize = 50;
const SEXES: [&str; 4] = ["f", "m", "female", "male"];
const MISSING: [&str; 5] = ["", "na", "null", "n_a", "unknown"];

/// In doubt the row is a person's: a draft that lacks a file does less harm than one with a name.
pub(super) fn is_lacking(sample: &Sample, columns: &[Column]) -> bool {
    let cells = |at: usize| {
        Vec::from_iter(sample.rows.iter().map(|row| &*row[at]).filter(|cell| !cell.is_empty()))
    };
    let count = |test: fn(&Column, &[&str]) -> bool| {
        columns.iter().enumerate().filter(|(at, column)| test(column, &cells(*at))).count()
    };
    // One person may have a rare level, but hardly in most columns.
    let has_names = count(is_plainly_named) > 0
        || count(is_named_unlike_its_levels) > (columns.len() / 2).max(1);
    sample.starts_with_values()
        || !sample.rows.is_empty() && (count(is_named_like_its_cells) > 0 || !has_names)
}

fn is_named_unlike_its_levels(column: &Column, cells: &[&str]) -> bool {
    column.nature == Nature::Category
        && cells.len() >= CELLS_TO_KNOW_LEVELS
        && !cells.contains(&&*column.name)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn is_named_like_its_cells(column: &Column, cells: &[&str]) -> bool {
    let class = |c: char| match c {
        _ if c.is_ascii_digit() => '9',
        _ if c.is_uppercase() => 'A',
        _ if c.is_alphabetic() => 'a',
        _ => c,
    };
    let is_alike = |cell: &&&str| cell.chars().map(class).eq(column.name.chars().map(class));
    column.nature == Nature::Sex && SEXES.contains(&&*column.key)
        || has_digit(&column.name) && 2 * cells.iter().filter(is_alike).count() > cells.len()
}

/// Whether its name is a customary one, or could not be one of its cells.
fn is_plainly_named(column: &Column, cells: &[&str]) -> bool {
    let is_unlike_cells = match column.nature {
        Nature::Empty => false,
        Nature::Number => true,
        _ => !has_digit(&column.name) && cells.iter().all(|cell| has_digit(cell)),
    };
    is_unlike_cells && !MISSING.contains(&&*column.key)
        || column.id_rank() > 0
        || column.person_key().is_some()
}
