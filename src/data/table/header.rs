//! Matches the columns that the mapping names to those that a file has.

use std::collections::BTreeSet;
use std::iter::zip;

use percent_encoding::percent_decode_str;

use super::file::InputFile;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::text::{join, nearest, same_letters};
use crate::data::mapping::{ColumnName, Slot, Source};

/// How far down a title and its notes may push the header.
pub(super) const LINES_ABOVE_HEADER: usize = 100;

/// What Hive and Spark call a partition of missing values.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Where the cells of a slot come from.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum SlotOrigin {
    /// With its position in the file.
    Column(usize),
    /// A folder called `column=text`.
    Folder(String),
    /// With its position among the columns that the join supplies.
    Join(usize),
    Absent,
}

#[derive(Debug, Clone)]
pub(super) struct Binding {
    pub origins: Vec<SlotOrigin>,
    /// For each slot, the name of its column.
    pub names: Vec<String>,
    pub may_group_with_points: bool,
}

impl Binding {
    /// The positions of the file's columns that some slot takes, in order.
    pub fn columns(&self) -> Vec<usize> {
        let columns = self.origins.iter().filter_map(|origin| match origin {
            SlotOrigin::Column(at) => Some(*at),
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(columns))
    }

    pub fn joined_slots(&self) -> Vec<Slot> {
        (0..self.origins.len())
            .filter(|slot| matches!(self.origins[*slot], SlotOrigin::Join(_)))
            .collect()
    }

    /// Adds the columns that match a pattern and are not bound yet. Each pattern must match one.
    fn bind_patterns(
        &mut self,
        columns: &[(&String, SlotOrigin)],
        source: &Source,
        file: &InputFile,
    ) -> Checked<()> {
        for (name, origin) in columns {
            let mut patterns = source.column_patterns.iter();
            let is_bound = zip(&self.names, &self.origins)
                .any(|(bound, bound_origin)| bound_origin == origin && same_letters(bound, name));
            if !is_bound && patterns.any(|(pattern, _)| pattern.matches(&name.to_lowercase())) {
                self.origins.push(origin.clone());
                self.names.push((*name).clone());
            }
        }
        for (pattern, span) in &source.column_patterns {
            if !columns.iter().any(|(name, _)| pattern.matches(&name.to_lowercase())) {
                let message = format!("no column of `{}` matches `{pattern}`", file.name);
                let help =
                    "compare the pattern with the file's header row; `*` stands for any text";
                return Err(Diagnostic::error(message).at(*span).help(help));
            }
        }
        Ok(())
    }
}

/// The columns and cells that the names of a file's folders give, innermost first.
fn partitions(file: &InputFile) -> Vec<(String, String)> {
    let pairs = file.name.rsplit(['/', '\\']).skip(1).filter_map(|folder| folder.split_once('='));
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs =
        pairs.map(|(column, text)| (column, if text == NULL_PARTITION { "" } else { text }));
    pairs.map(|(column, text)| (decoded(column), decoded(text))).collect()
}

fn positions_in(names: &[String], column: &ColumnName) -> Vec<usize> {
    let spelling = column.spelling_in(names).unwrap_or("|");
    (0..names.len()).filter(|at| same_letters(spelling, &names[*at])).collect()
}

/// The columns that the file itself must have.
pub(super) fn required(source: &Source) -> Vec<&ColumnName> {
    match &source.join {
        Some(join) => join.on.iter().map(|slot| &source.columns[*slot]).collect(),
        None => source.columns.iter().filter(|column| !column.is_optional()).collect(),
    }
}

fn holds(header: &[String], column: &ColumnName) -> bool {
    column.spelling_in(header).is_some()
}

pub(super) fn count_held(columns: &[&ColumnName], header: &[String]) -> usize {
    columns.iter().filter(|column| holds(header, column)).count()
}

pub(super) fn bind(header: &[String], source: &Source, file: &InputFile) -> Checked<Binding> {
    let (folder_names, folder_cells): (Vec<String>, Vec<String>) =
        partitions(file).into_iter().unzip();
    let mut unmatched = required(source).into_iter().filter(|column| !holds(header, column));
    if let Some(absent) = unmatched.find(|column| !holds(&folder_names, column)) {
        return Err(absent_column(absent, header, file));
    }
    let mut binding =
        Binding { origins: Vec::new(), names: Vec::new(), may_group_with_points: false };
    for column in &source.columns {
        let in_folders = positions_in(&folder_names, column);
        binding.origins.push(match (&positions_in(header, column)[..], in_folders.first()) {
            ([_, second, ..], _) => {
                let error = file.error(format!("two columns are called `{}`", header[*second]));
                return Err(error.help("rename one of them in the file"));
            }
            ([only], _) => SlotOrigin::Column(*only),
            ([], Some(folder)) => SlotOrigin::Folder(folder_cells[*folder].clone()),
            ([], None) if source.join.is_some() => SlotOrigin::Join(binding.joined_slots().len()),
            ([], None) => SlotOrigin::Absent,
        });
        let spelling = column.spelling_in(header).or_else(|| column.spelling_in(&folder_names));
        binding.names.push(spelling.unwrap_or(&column.name).to_owned());
    }
    let in_file = header.iter().enumerate().map(|(at, name)| (name, SlotOrigin::Column(at)));
    let in_folders = folder_names.iter().zip(folder_cells.into_iter().map(SlotOrigin::Folder));
    let only_in_folders =
        in_folders.filter(|(name, _)| !header.iter().any(|other| same_letters(other, name)));
    binding.bind_patterns(&Vec::from_iter(in_file.chain(only_in_folders)), source, file)?;
    Ok(binding)
}

/// The row taken for the header may be a person's, so only a near match from it is shown.
fn absent_column(column: &ColumnName, header: &[String], file: &InputFile) -> Diagnostic {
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
