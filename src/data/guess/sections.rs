//! Writes the `[people]` and `[[events]]` of a draft.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::cells::ColumnType;
use super::columns::SampledColumn;
use super::tables::SampledTable;
use crate::data::layouts::{quoted, quoted_list};

pub(super) const GUESS: &str = "  # guess";

/// The lines of the further columns, by the key that they stand under.
type FurtherLines = BTreeMap<&'static str, String>;

fn line(key: &str, column: &SampledColumn) -> String {
    format!("{key} = {}{GUESS}{}\n", quoted(&column.name), column.remark())
}

/// Only a person's column may stand in for the built-in `age`, and only where there is no birth.
fn further_line(column: &SampledColumn, may_be_age: bool) -> String {
    let name = match column.study_name() {
        name if name == "age" && !may_be_age => "age_recorded".to_owned(),
        name => name,
    };
    line(&if name.is_ascii() { name } else { quoted(&name) }, column)
}

fn subsections(section: &str, groups: &FurtherLines) -> String {
    groups.iter().map(|(group, lines)| format!("\n[{section}.{group}]\n{lines}")).collect()
}

/// The text, and the names of the numbers that are 0 or 1.
pub(super) fn people_section(
    table: &SampledTable,
    id: Option<&SampledColumn>,
) -> (String, Vec<String>) {
    let mut text = format!("\n[people]\n{}", table.file_line());
    text +=
        &id.map_or("# Without an `id`, each row is a person.\n".to_owned(), |id| line("id", id));
    let has_many_rows = id.is_some_and(|id| !id.is_unique);
    if has_many_rows {
        _ = writeln!(text, "merge_rows = true{GUESS}: a person has several rows");
    }
    let mapped = table.columns.iter().filter(|column| match id {
        Some(id) if id.name == column.name => false,
        Some(id) if has_many_rows => is_of_person(table, column, id),
        Some(_) => !column.has_standard_codes(),
        None => true,
    });
    let has_birth = table.find(|column| column.person_key() == Some("birth")).is_some();
    let mut taken = BTreeSet::new();
    let mut groups = FurtherLines::new();
    let mut conditions = Vec::new();
    for column in mapped {
        let key = column.person_key().or(is_only_sex(table, column).then_some("sex"));
        match key.filter(|key| taken.insert((*key).to_owned())) {
            Some("sex") if column.kind != ColumnType::Sex => {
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
                if let Some(group) = column.group().filter(|_| taken.insert(column.study_name())) {
                    *groups.entry(group).or_default() += &further_line(column, !has_birth);
                    conditions.extend(column.is_zero_or_one.then(|| column.study_name()));
                }
            }
        }
    }
    if id.is_none() && taken.is_empty() {
        *groups.entry("categories").or_default() += &line("first_column", &table.columns[0]);
    }
    (text + &subsections("people", &groups), conditions)
}

/// Whether it holds the words for the sexes, in a table that names no column for them.
fn is_only_sex(table: &SampledTable, column: &SampledColumn) -> bool {
    column.kind == ColumnType::Sex
        && column.has_sexes_in_words
        && table.find(|other| other.kind == ColumnType::Sex && other.name != column.name).is_none()
        && table.find(|other| other.person_key() == Some("sex")).is_none()
}

/// In a table with several rows a person.
fn is_of_person(table: &SampledTable, column: &SampledColumn, id: &SampledColumn) -> bool {
    column.is_personal() || is_only_sex(table, column) && !column.varies_within(id)
}

pub(super) fn has_people_and_events(table: &SampledTable, id: &SampledColumn) -> bool {
    table.find(|column| is_of_person(table, column, id)).is_some()
        && !event_codes(table, Some(id)).is_empty()
}

/// The columns of codes, by the system that each seems to have.
pub(super) type CodeColumns<'a> = BTreeMap<String, Vec<&'a SampledColumn>>;

pub(super) fn event_codes<'a>(
    table: &'a SampledTable,
    id: Option<&SampledColumn>,
) -> CodeColumns<'a> {
    let others = table.columns.iter().filter(|column| id.is_none_or(|id| id.name != column.name));
    let mut systems = CodeColumns::new();
    for column in others.clone() {
        // The last of `dx1` to `dx25` may be empty in the first rows.
        let model = table.find(|other| {
            column.kind == ColumnType::Empty
                && other.has_standard_codes()
                && unnumbered(other) == unnumbered(column)
        });
        if let Some(system) = model.unwrap_or(column).system(&table.stem) {
            systems.entry(system).or_default().push(column);
        }
    }
    // Where no name says so, codes are the terms that differ among one person's rows.
    if let Some(id) = id.filter(|_| systems.is_empty()) {
        let terms = others.filter(|column| column.kind == ColumnType::Text && column.has_terms);
        for column in terms.filter(|column| !column.is_identifying() && column.varies_within(id)) {
            let name = column.study_name().replace('_', "");
            systems.entry(format!("{name}_code")).or_default().push(column);
        }
    }
    systems
}

fn unnumbered(column: &SampledColumn) -> &str {
    column.key.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn is_event_date(column: &SampledColumn) -> bool {
    column.kind == ColumnType::Date && column.person_key().is_none()
}

/// In a table with several rows a person, the columns that neither `[people]` nor `used` has.
fn further_columns<'a>(
    table: &SampledTable,
    id: &SampledColumn,
    start: Option<&SampledColumn>,
    used: impl Iterator<Item = &'a SampledColumn>,
) -> FurtherLines {
    let mut further = FurtherLines::new();
    let mut taken = BTreeSet::from_iter(used.map(SampledColumn::study_name));
    for column in &table.columns {
        let is_left = !is_of_person(table, column, id)
            && !column.is_result()
            && !start.is_some_and(|start| column.is_time_of(start));
        if let Some(group) = column.group().filter(|_| is_left && taken.insert(column.study_name()))
        {
            *further.entry(group).or_default() += &further_line(column, false);
        }
    }
    further
}

/// `named` is the column that names each row's system, if there is one.
fn system_line(table: &SampledTable, named: Option<&SampledColumn>, system: &str) -> String {
    let Some(column) = named else { return format!("system = {}{GUESS}\n", quoted(system)) };
    let values = match column.kind {
        ColumnType::Number if table.stem.contains("proc") => {
            ", values = { 9 = \"icd9proc\", 10 = \"icd10pcs\" }"
        }
        ColumnType::Number => ", values = { 9 = \"icd9\", 10 = \"icd10\" }",
        _ => "",
    };
    format!("system = {{ column = {}{values} }}{GUESS}\n", quoted(&column.name))
}

/// `is_of_people` says that `[people]` reads the same table.
pub(super) fn events_section(
    table: &SampledTable,
    id: &SampledColumn,
    is_of_people: bool,
) -> String {
    let mut systems = event_codes(table, Some(id));
    if is_of_people && id.is_unique {
        systems.retain(|_, codes| codes.iter().any(|column| column.has_standard_codes()));
    }
    let start = table
        .find(|column| is_event_date(column) && column.is_start())
        .or(table.find(|column| is_event_date(column) && !column.is_end()))
        .or(table.find(is_event_date));
    let end = table.find(|column| {
        is_event_date(column)
            && column.is_end()
            && start.is_some_and(|start| start.name != column.name)
    });
    let named = table.find(|column| column.names_systems());
    // What a person's rows do not share would otherwise be in no part of the draft.
    let mut further = FurtherLines::new();
    if is_of_people && !id.is_unique {
        let used = systems.values().flatten().copied().chain(start).chain(named);
        further = further_columns(table, id, start, used);
    }
    let mut text = String::new();
    for (system, codes) in &systems {
        text += &format!("\n[[events]]\n{}{}", table.file_line(), line("person", id));
        let no_date = "# No date was found. A `join` can take one from another file.\n";
        text += &start.map_or(no_date.to_owned(), |start| line("date", start));
        let time = start.and_then(|start| table.find(|column| column.is_time_of(start)));
        text += &time.map_or(String::new(), |time| line("time", time));
        // An end that is guessed wrongly would stop the run.
        text += &end.map_or(String::new(), |end| format!("# {}", line("end", end)));
        text += &system_line(table, named, system);
        let names = quoted_list(codes.iter().map(|column| &column.name));
        _ = writeln!(text, "code = {names}{GUESS}");
        if codes.iter().any(|column| column.has_several_codes) {
            _ = writeln!(text, "split = \" \"{GUESS}");
        }
        if named.is_none() && codes.iter().any(|column| column.needs_padding) {
            _ = writeln!(text, "pad = 3{GUESS}: some codes have lost their leading zeros");
        }
        text += &table
            .find(SampledColumn::is_result)
            .map_or(String::new(), |result| line("value", result));
        text += &subsections("events", &further);
    }
    text
}
