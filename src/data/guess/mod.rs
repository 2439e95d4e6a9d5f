//! Drafts a `data.toml` for a folder, from the names and the first rows of its files.

mod columns;
mod header;
mod sections;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use super::layouts::{Listed, Listing, quoted};
use super::mapping::Standard;
use super::mapping::{Format, Source};
use super::table::{Location, Sample};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use columns::{Column, Nature};
use sections::{event_codes, events_section, has_people_and_events, people_section};

const MOST_TABLES: usize = 200;
const GUESS: &str = "  # guess";

/// Files that differ only in a number, and have the same columns.
struct Table {
    paths: Vec<String>,
    stem: String,
    columns: Vec<Column>,
}

impl Table {
    fn find(&self, is_wanted: impl Fn(&Column) -> bool) -> Option<&Column> {
        self.columns.iter().find(|column| is_wanted(column))
    }

    fn file_line(&self) -> String {
        match &self.paths[..] {
            [path] => format!("file = {}\n", quoted(path)),
            paths => format!(
                "file = [{}]\n",
                Vec::from_iter(paths.iter().map(|path| quoted(path))).join(", ")
            ),
        }
    }
}

pub struct Draft {
    pub text: String,
    pub layout: Option<Standard>,
    /// The names of the people's numbers that seem to be 0 or 1.
    pub conditions: Vec<String>,
}

/// `folder` is relative to `base`.
pub fn draft(base: &Path, folder: &str, span: Span) -> Result<Draft, Diagnostic> {
    let listing = Listing::of(base, folder)?
        .filter(|listing| !listing.readable.is_empty())
        .ok_or_else(|| {
            Diagnostic::error(format!(
                "there are no data files under `{}`",
                base.join(folder).display()
            ))
            .help("name a folder of text, Parquet, SAS, Stata or Excel files")
        })?;
    let source = |listed: &Listed| Source::of_file(&listed.path, span, Format::default());
    let sources = Vec::from_iter(listing.readable.iter().map(source));
    Location::Folder(base.to_owned())
        .unless_changed(&sources, || draft_of(&listing, base, folder, span))
}

fn draft_of(listing: &Listing, base: &Path, folder: &str, span: Span) -> Result<Draft, Diagnostic> {
    if let Some(layout) = Standard::of_folder(base, listing, span) {
        let hint =
            "# The last day that the data covers ends all follow-up.\n# data_end = 2023-12-31";
        let public = match layout {
            Standard::Faers => "\n# FAERS is public, so no count needs masking.\nmin_cell = 1\n",
            _ => "",
        };
        let (name, folder) = (layout.name(), quoted(folder));
        let text = format!("layout = \"{name}\"\nfolder = {folder}\n{public}\n{hint}\n");
        return Ok(Draft { text, layout: Some(layout), conditions: Vec::new() });
    }
    let mut tables = Vec::<Table>::new();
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
        let sample = match Sample::of(base, &listed.path, span) {
            Ok(sample) => sample,
            Err(error) => {
                _ = writeln!(left_out, "# {} could not be read.", quoted(&listed.path));
                first_error.get_or_insert(error);
                continue;
            }
        };
        let stem = listed.stem.replace(|c: char| c.is_ascii_digit(), "");
        let is_alike = |table: &&mut Table| {
            table.stem == stem && table.columns.iter().map(|column| &column.name).eq(&sample.names)
        };
        if let Some(table) = tables.iter_mut().find(is_alike) {
            table.paths.push(listed.path.clone());
            mapped.insert(name);
            continue;
        }
        let columns = Column::all_of(&sample);
        if header::is_lacking(&sample, &columns) {
            _ = writeln!(
                left_out,
                "# {} seems to have no header. Map it with `header = [\"…\"]`.",
                quoted(&listed.path)
            );
            continue;
        }
        if tables.len() == MOST_TABLES {
            return Err(Diagnostic::error("this folder has more tables than the limit of 200")
                .help("name a folder further in"));
        }
        tables.push(Table { paths: vec![listed.path.clone()], stem, columns });
        mapped.insert(name);
    }
    tables.retain(|table| table.columns.iter().any(|column| column.nature != Nature::Empty));
    if tables.is_empty() {
        return Err(first_error.unwrap_or(Diagnostic::error(
            "no file in this folder has what is plainly a header, and a row below it",
        ).help("write `data.toml` by hand; `header = [\"…\"]` names the columns of a file without one")));
    }
    let draft = mapping(&tables);
    Ok(Draft { text: draft.text + &left_out, ..draft })
}

fn mapping(tables: &[Table]) -> Draft {
    let id = person_column(tables);
    let id_of =
        |table: &'_ Table| table.columns.iter().position(|column| Some(&column.key) == id.as_ref());
    let personal = |table: &&Table| {
        table.columns.iter().filter(|column| column.person_key().is_some()).count()
    };
    let has_one_row_each =
        |table: &&Table| id_of(table).is_some_and(|at| table.columns[at].is_unique);
    let by_fit = |table: &&Table| (personal(table), table.columns.len());
    let is_alone = |table: &&Table| tables.len() == 1 || event_codes(table, None).is_empty();
    let people = tables
        .iter()
        .filter(has_one_row_each)
        .filter(|table| personal(table) > 0 || is_alone(table))
        .max_by_key(by_fit);
    // Rows are merged into people only where no other table could have further people.
    let with_id = Vec::from_iter(
        tables.iter().filter_map(|table| Some((table, &table.columns[id_of(table)?]))),
    );
    let people = people.or(match with_id[..] {
        [(table, id)] if has_people_and_events(table, id) => Some(table),
        _ => None,
    });
    let mut events = String::new();
    let mut left_out = String::new();
    for table in tables {
        let is_of_people = people.is_some_and(|people| std::ptr::eq(people, table));
        match id_of(table)
            .map(|at| events_section(table, &table.columns[at], is_of_people))
            .filter(|text| is_of_people || !text.is_empty())
        {
            Some(section) => events += &section,
            None => {
                _ = writeln!(
                    left_out,
                    "# {} is left out: no column of people, or none of codes, was found.",
                    quoted(&table.paths[0])
                )
            }
        }
    }
    let (people, conditions) = match people {
        Some(table) => people_section(table, id_of(table).map(|at| &table.columns[at])),
        None if events.is_empty() => {
            let widest = tables.iter().max_by_key(by_fit).unwrap_or(&tables[0]);
            left_out = left_out
                .lines()
                .filter(|line| !line.contains(&quoted(&widest.paths[0])))
                .flat_map(|line| [line, "\n"])
                .collect();
            people_section(widest, None)
        }
        None => Default::default(),
    };
    let columns = || tables.iter().flat_map(|table| &table.columns);
    let mut text = String::from(
        "# Drafted from the first rows of each file. Check every line marked `guess`.\n\n",
    );
    text += "# The last day that the data covers ends all follow-up.\n# data_end = 2023-12-31\n";
    if columns().any(|column| column.is_undecoded) {
        _ = writeln!(text, "encoding = \"windows-1252\"{GUESS}: some text is not UTF-8");
    }
    if columns().any(|column| column.has_question_marks) {
        _ = writeln!(text, "missing = [\"?\"]{GUESS}");
    }
    let named =
        columns().filter(|column| column.names_systems()).flat_map(|column| &column.systems);
    BTreeSet::from_iter(named)
        .iter()
        .for_each(|system| events += &format!("\n[systems.{system}]\n"));
    Draft { text: text + &people + &events + "\n" + &left_out, layout: None, conditions }
}

/// The name under which most tables seem to hold a person's id.
fn person_column(tables: &[Table]) -> Option<String> {
    let mut votes = BTreeMap::new();
    for column in
        tables.iter().flat_map(|table| &table.columns).filter(|column| column.id_rank() > 0)
    {
        votes.entry(&column.key).or_insert((column.id_rank() > 1, 0, column.id_rank())).1 += 1;
    }
    votes.into_iter().max_by_key(|(_, vote)| *vote).map(|(key, _)| key.clone())
}
