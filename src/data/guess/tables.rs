//! Samples the files of a folder, and groups them into tables.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::cells::ColumnType;
use super::columns::SampledColumn;
use super::header;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::layouts::{FolderListing, quoted, quoted_list};

const MOST_TABLES: usize = 200;

/// Files that differ only in a number, and have the same columns.
pub(super) struct SampledTable {
    pub paths: Vec<String>,
    pub stem: String,
    pub columns: Vec<SampledColumn>,
}

impl SampledTable {
    pub fn find(&self, is_wanted: impl Fn(&SampledColumn) -> bool) -> Option<&SampledColumn> {
        self.columns.iter().find(|column| is_wanted(column))
    }

    pub fn with_key(&self, key: Option<&str>) -> Option<&SampledColumn> {
        self.find(|column| Some(&*column.key) == key)
    }

    /// How well it would serve as `[people]`: its columns of sex, birth and death, and its width.
    pub fn people_score(&self) -> (usize, usize) {
        let personal = self.columns.iter().filter(|column| column.person_key().is_some());
        (personal.count(), self.columns.len())
    }

    pub fn file_line(&self) -> String {
        match &self.paths[..] {
            [path] => format!("file = {}\n", quoted(path)),
            paths => format!("file = {}\n", quoted_list(paths)),
        }
    }
}

/// The tables of a folder, and a comment for each file that is left out.
pub(super) fn sample_tables(listing: &FolderListing) -> Checked<(Vec<SampledTable>, String)> {
    let mut tables = Vec::<SampledTable>::new();
    let mut left_out = String::new();
    let mut first_error = None;
    let mut mapped = BTreeSet::new();
    for listed in &listing.readable {
        // One table in several formats must not count several times.
        let name = (&listed.folders, &listed.stem);
        if mapped.contains(&name) {
            _ = writeln!(left_out, "# {} looks like a copy of another file.", quoted(&listed.path));
            continue;
        }
        let sample = match listing.sample(&listed.path) {
            Ok(sample) => sample,
            Err(error) => {
                _ = writeln!(left_out, "# {} could not be read.", quoted(&listed.path));
                first_error.get_or_insert(error);
                continue;
            }
        };
        let stem = listed.stem.replace(|c: char| c.is_ascii_digit(), "");
        let alike = tables.iter_mut().find(|table| {
            table.stem == stem && table.columns.iter().map(|column| &column.name).eq(&sample.names)
        });
        if let Some(table) = alike {
            table.paths.push(listed.path.clone());
            mapped.insert(name);
            continue;
        }
        let columns = SampledColumn::all_of(&sample);
        if header::is_lacking(&sample, &columns) {
            let advice = "Map it with `header = [\"…\"]`.";
            _ = writeln!(left_out, "# {} seems to have no header. {advice}", quoted(&listed.path));
            continue;
        }
        if tables.len() == MOST_TABLES {
            return Err(Diagnostic::error("this folder has more tables than the limit of 200")
                .help("name a folder further in"));
        }
        tables.push(SampledTable { paths: vec![listed.path.clone()], stem, columns });
        mapped.insert(name);
    }
    tables.retain(|table| table.columns.iter().any(|column| column.kind != ColumnType::Empty));
    if tables.is_empty() {
        let message = "no file in this folder has what is plainly a header, and a row below it";
        let help =
            "write `data.toml` by hand; `header = [\"…\"]` names the columns of a file without one";
        return Err(first_error.unwrap_or(Diagnostic::error(message).help(help)));
    }
    Ok((tables, left_out))
}
