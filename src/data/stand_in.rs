//! Made-up people as files for the loader, with the columns and systems of a site.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Cursor;
use std::sync::Arc;

use super::layouts::quoted;
use super::{Generator, Location, Mapping};
use crate::base::day::Day;
use crate::plan::{ColumnShape, MadeUpPerson, Schema};

fn column_keys(columns: &BTreeMap<String, ColumnShape>) -> String {
    let lines = columns.iter().enumerate().map(|(at, (name, shape))| {
        let group = match shape {
            ColumnShape::Number => "numbers",
            ColumnShape::Date => "dates",
            ColumnShape::Category(_) => "categories",
        };
        format!("{group}.{} = 'c{at}'\n", quoted(name))
    });
    lines.collect()
}

/// The `data.toml` for [`files`]. `site` lends what a schema does not hold.
pub fn mapping(schema: &Schema, site: Option<(&Mapping, &Location)>) -> String {
    let mut text = schema.data_end.map_or(String::new(), |day| format!("data_end = {day}\n"));
    text += "[people]\nfile = 'people'\nid = 'id'\nbirth = 'birth'\ndeath = 'death'\n";
    text += &column_keys(&schema.person_columns);
    for (at, name) in schema.links.iter().enumerate() {
        _ = writeln!(text, "links.{} = 'l{at}'", quoted(name));
    }
    if schema.has_observation {
        text += "[observation]\nfile = 'periods'\nperson = 'id'\nstart = 'start'\nend = 'end'\n";
    }
    let shared = format!("person = 'id'\ndate = 'start'\n{}", column_keys(&schema.event_columns));
    _ = write!(
        text,
        "[[events]]\nfile = 'events'\nend = 'end'\nsystem.column = 'system'\ncode = 'code'\n{shared}"
    );
    if schema.has_notes {
        _ = write!(text, "[notes]\nfile = 'notes'\ntext = 'code'\n{shared}");
    }
    if let Some((mapping, Location::Folder(folder))) = site {
        let triggers =
            mapping.events.iter().find_map(|events| events.notes.as_ref()?.triggers.as_ref());
        if let Some((source, _)) = triggers {
            let path = folder.join(&source.files[0].0);
            _ = writeln!(text, "triggers = {}", quoted(&path.to_string_lossy()));
        }
    }
    for (name, hierarchical) in &schema.described_systems {
        _ = writeln!(text, "[systems.{}]\nhierarchical = {hierarchical}", quoted(name));
        if let Some(super::mapping::Ancestry::Paths(separator)) =
            site.and_then(|(mapping, _)| mapping.systems[name].ancestry.as_ref())
        {
            _ = writeln!(text, "separator = {}", quoted(separator));
        }
    }
    text
}

/// The rows must have one width.
pub fn csv_text(mut rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.try_for_each(|row| writer.write_record(row)).expect("rows of one width go into memory");
    writer.into_inner().expect("memory can be flushed")
}

pub fn csv_file(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> Generator {
    let bytes: Arc<[u8]> = csv_text([header].into_iter().chain(rows)).into();
    Arc::new(move || Box::new(Cursor::new(bytes.clone())))
}

/// Some fixed names, and then `c0`, `c1` and so on for each letter and count.
fn header(fixed: &[&str], numbered: &[(char, usize)]) -> Vec<String> {
    let mut names = Vec::from_iter(fixed.iter().map(|name| (*name).to_owned()));
    for (letter, count) in numbered {
        names.extend((0..*count).map(|at| format!("{letter}{at}")));
    }
    names
}

fn cell(values: &BTreeMap<String, String>, name: &str) -> String {
    values.get(name).cloned().unwrap_or_default()
}

fn id_and_days(id: u64, days: Option<(Day, Day)>) -> Vec<String> {
    let [start, end] =
        days.map(|(start, end)| [start.to_string(), end.to_string()]).unwrap_or_default();
    vec![id.to_string(), start, end]
}

fn people_file(schema: &Schema, people: &[MadeUpPerson]) -> Generator {
    let further = schema.person_columns.keys().chain(&schema.links).map(String::as_str);
    let names = ["birth", "death"].into_iter().chain(further);
    let rows = people.iter().map(|person| {
        let cells = names.clone().map(|name| cell(&person.values, name));
        [person.id.to_string()].into_iter().chain(cells).collect()
    });
    let columns = [('c', schema.person_columns.len()), ('l', schema.links.len())];
    csv_file(header(&["id", "birth", "death"], &columns), rows)
}

fn events_file(schema: &Schema, people: &[MadeUpPerson], of_notes: bool) -> Generator {
    let all = people.iter().flat_map(|person| person.events.iter().map(|event| (person.id, event)));
    let chosen = all.filter(|(_, event)| schema.is_of_notes(&event.system) == of_notes);
    let rows = chosen.map(|(id, event)| {
        let mut row = id_and_days(id, event.days);
        for (cell, time) in row[1..].iter_mut().zip(&event.times) {
            cell.extend(time.iter().map(|time| format!(" {time}")));
        }
        row.extend([event.system.clone(), event.code.clone()]);
        row.extend(schema.event_columns.keys().map(|name| cell(&event.values, name)));
        row
    });
    let columns = [('c', schema.event_columns.len())];
    csv_file(header(&["id", "start", "end", "system", "code"], &columns), rows)
}

pub fn files(schema: &Schema, people: &[MadeUpPerson]) -> Location {
    let periods = people
        .iter()
        .flat_map(|person| person.periods.iter().map(|days| id_and_days(person.id, Some(*days))));
    Location::Generated(BTreeMap::from([
        ("people".to_owned(), people_file(schema, people)),
        ("periods".to_owned(), csv_file(header(&["id", "start", "end"], &[]), periods)),
        ("events".to_owned(), events_file(schema, people, false)),
        ("notes".to_owned(), events_file(schema, people, true)),
    ]))
}
