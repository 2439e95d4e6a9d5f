//! Drafts a `data.toml` for a folder, from the names and the first rows of its files.

mod columns;
mod header;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use super::layouts::{Listed, Listing, Standard, quoted};
use super::mapping::{Format, Source};
use super::table::{Location, Sample};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use columns::{Column, Nature};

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

/// The text, and the layout if the folder has one. `folder` is relative to `base`.
pub fn draft(
    base: &Path,
    folder: &str,
    span: Span,
) -> Result<(String, Option<Standard>), Diagnostic> {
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

fn draft_of(
    listing: &Listing,
    base: &Path,
    folder: &str,
    span: Span,
) -> Result<(String, Option<Standard>), Diagnostic> {
    if let Some(layout) = Standard::of_folder(base, listing, span) {
        let hint =
            "# The last day that the data covers ends all follow-up.\n# data_end = 2023-12-31";
        return Ok((
            format!("layout = \"{}\"\nfolder = {}\n\n{hint}\n", layout.name(), quoted(folder)),
            Some(layout),
        ));
    }
    let (mut tables, mut left_out, mut first_error) = (Vec::<Table>::new(), String::new(), None);
    for listed in &listing.readable {
        let sample = match Sample::of(base, &listed.path, span) {
            Ok(sample) => sample,
            Err(error) => {
                _ = writeln!(left_out, "# {} could not be read.", quoted(&listed.path));
                first_error.get_or_insert(error);
                continue;
            }
        };
        let columns = Column::all_of(&sample);
        if header::is_lacking(&sample, &columns) {
            _ = writeln!(
                left_out,
                "# {} seems to have no header. Map it with `header = [\"…\"]`.",
                quoted(&listed.path)
            );
            continue;
        }
        let stem = listed.stem.replace(|c: char| c.is_ascii_digit(), "");
        let is_alike = |table: &&mut Table| {
            table.stem == stem && table.columns.iter().map(|own| &own.name).eq(&sample.names)
        };
        // One table in several formats must not count several times.
        let is_copy = |table: &Table| {
            table.paths.iter().any(|path| {
                listing
                    .select(|own| own.stem == listed.stem && own.folders == listed.folders)
                    .contains(&&**path)
            })
        };
        if tables.iter().any(is_copy) {
            _ = writeln!(left_out, "# {} looks like a copy of another file.", quoted(&listed.path));
        } else if let Some(table) = tables.iter_mut().find(is_alike) {
            table.paths.push(listed.path.clone());
        } else if tables.len() == MOST_TABLES {
            return Err(Diagnostic::error("this folder has more tables than the limit of 200")
                .help("name a folder further in"));
        } else {
            tables.push(Table { paths: vec![listed.path.clone()], stem, columns });
        }
    }
    tables.retain(|table| table.columns.iter().any(|column| column.nature != Nature::Empty));
    if tables.is_empty() {
        return Err(first_error.unwrap_or(Diagnostic::error(
            "no file in this folder has what is plainly a header, and a row below it",
        ).help("write `data.toml` by hand; `header = [\"…\"]` names the columns of a file without one")));
    }
    Ok((mapping(&tables) + &left_out, None))
}

fn mapping(tables: &[Table]) -> String {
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
    let (mut events, mut left_out) = (String::new(), String::new());
    for table in
        tables.iter().filter(|table| people.is_none_or(|people| !std::ptr::eq(people, *table)))
    {
        match id_of(table)
            .map(|at| events_section(table, &table.columns[at]))
            .filter(|text| !text.is_empty())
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
    let people = match people {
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
        None => String::new(),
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
    text + &people + &events + "\n" + &left_out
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

fn line(key: &str, column: &Column) -> String {
    format!("{key} = {}{GUESS}{}\n", quoted(&column.name), column.remark())
}

fn people_section(table: &Table, id: Option<&Column>) -> String {
    let mut text = format!("\n[people]\n{}", table.file_line());
    text +=
        &id.map_or("# Without an `id`, each row is a person.\n".to_owned(), |id| line("id", id));
    let (mut taken, mut groups) = (BTreeSet::new(), BTreeMap::<&str, String>::new());
    for column in table.columns.iter().filter(|column| id.is_none_or(|id| id.name != column.name)) {
        match column.person_key().filter(|key| taken.insert((*key).to_owned())) {
            Some("sex") if column.nature != Nature::Sex => {
                let name = quoted(&column.name);
                _ = writeln!(
                    text,
                    "# Which code is which sex cannot be guessed.\n# sex = {{ column = {name}, values = {{ 1 = \"male\", 2 = \"female\" }} }}"
                );
                *groups.entry("categories").or_default() += &line("sex_code", column);
            }
            Some("sex") => {
                let name = quoted(&column.name);
                _ = writeln!(
                    text,
                    "sex = {{ column = {name}, otherwise = \"\" }}{GUESS}: all but female and male is missing"
                );
            }
            Some(key) => text += &line(key, column),
            None => {
                let name = column.study_name();
                let group = match column.nature {
                    _ if column.is_identifying() || !taken.insert(name.clone()) => continue,
                    Nature::Number => "numbers",
                    Nature::Date => "dates",
                    Nature::Category | Nature::Sex => "categories",
                    _ => continue,
                };
                *groups.entry(group).or_default() +=
                    &line(&if name.is_ascii() { name } else { quoted(&name) }, column);
            }
        }
    }
    if id.is_none() && taken.is_empty() {
        *groups.entry("categories").or_default() += &line("first_column", &table.columns[0]);
    }
    groups.iter().fold(text, |text, (group, lines)| format!("{text}\n[people.{group}]\n{lines}"))
}

/// The columns of codes, by the system that each seems to have.
fn event_codes<'a>(table: &'a Table, id: Option<&Column>) -> BTreeMap<String, Vec<&'a Column>> {
    let mut systems = BTreeMap::<String, Vec<&Column>>::new();
    for column in table.columns.iter().filter(|column| id.is_none_or(|id| id.name != column.name)) {
        if let Some(system) = column.system(&table.stem) {
            systems.entry(system).or_default().push(column);
        }
    }
    systems
}

fn events_section(table: &Table, id: &Column) -> String {
    let is_date = |column: &Column| column.nature == Nature::Date && column.person_key().is_none();
    let start = table
        .find(|column| is_date(column) && column.is_start())
        .or(table.find(|column| is_date(column) && !column.is_end()))
        .or(table.find(is_date));
    let end = table.find(|column| {
        is_date(column) && column.is_end() && start.is_some_and(|own| own.name != column.name)
    });
    let named = table.find(|column| column.names_systems());
    let versions = match table.stem.contains("proc") {
        true => "9 = \"icd9proc\", 10 = \"icd10pcs\"",
        false => "9 = \"icd9\", 10 = \"icd10\"",
    };
    let mut text = String::new();
    for (system, codes) in event_codes(table, Some(id)) {
        text += &format!("\n[[events]]\n{}{}", table.file_line(), line("person", id));
        text += &start.map_or(
            "# No date was found. A `join` can take one from another file.\n".to_owned(),
            |own| line("date", own),
        );
        let time = start.and_then(|start| table.find(|column| column.is_time_of(start)));
        text += &time.map_or(String::new(), |time| line("time", time));
        // An end that is guessed wrongly would stop the run.
        text += &end.map_or(String::new(), |own| format!("# {}", line("end", own)));
        _ = match named {
            Some(column) if column.nature == Nature::Number => {
                writeln!(
                    text,
                    "system = {{ column = {}, values = {{ {versions} }} }}{GUESS}",
                    quoted(&column.name)
                )
            }
            Some(column) => {
                writeln!(text, "system = {{ column = {} }}{GUESS}", quoted(&column.name))
            }
            None => writeln!(text, "system = {}{GUESS}", quoted(&system)),
        };
        _ = writeln!(
            text,
            "code = [{}]{GUESS}",
            Vec::from_iter(codes.iter().map(|own| quoted(&own.name))).join(", ")
        );
        if codes.iter().any(|column| column.has_several_codes) {
            _ = writeln!(text, "split = \" \"{GUESS}");
        }
        text += &table.find(Column::is_result).map_or(String::new(), |own| line("value", own));
    }
    text
}
