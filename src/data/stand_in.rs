//! Made-up people as files for the loader, with the columns and systems of a site.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Cursor;
use std::sync::Arc;

use super::layouts::quoted;
use super::{Generator, Location, Mapping};
use crate::base::day::Day;
use crate::plan::{ColumnShape, MadeUpEvent, MadeUpPerson, Schema};

fn column_keys(columns: &BTreeMap<String, ColumnShape>) -> String {
    let line = |(at, (name, shape)): (usize, (&String, &ColumnShape))| {
        let group = match shape {
            ColumnShape::Number => "numbers",
            ColumnShape::Date => "dates",
            ColumnShape::Category(_) => "categories",
        };
        format!("{group}.{} = 'c{at}'\n", quoted(name))
    };
    columns.iter().enumerate().map(line).collect()
}

/// The `data.toml` for [`files`]. `site` lends what a schema does not hold.
pub fn mapping(schema: &Schema, site: Option<(&Mapping, &Location)>) -> String {
    let mut text = schema.data_end.map_or(String::new(), |day| format!("data_end = {day}\n"));
    text += "[people]\nfile = 'people'\nid = 'id'\nbirth = 'birth'\ndeath = 'death'\n";
    text += &column_keys(&schema.person_columns);
    schema
        .links
        .iter()
        .enumerate()
        .for_each(|(at, name)| _ = writeln!(text, "links.{} = 'l{at}'", quoted(name)));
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
        triggers.iter().for_each(|(source, _)| {
            _ = writeln!(
                text,
                "triggers = {}",
                quoted(&folder.join(&source.files[0].0).to_string_lossy())
            )
        });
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

fn file(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> Generator {
    let mut writer = csv::Writer::from_writer(Vec::new());
    [header]
        .into_iter()
        .chain(rows)
        .try_for_each(|row| writer.write_record(row))
        .expect("rows of one width go into memory");
    let bytes: Arc<[u8]> = writer.into_inner().expect("memory can be flushed").into();
    Arc::new(move || Box::new(Cursor::new(bytes.clone())))
}

pub fn files(schema: &Schema, people: &[MadeUpPerson]) -> Location {
    let header = |fixed: &[&str], numbered: &[(char, usize)]| {
        let numbered = numbered
            .iter()
            .flat_map(|(letter, count)| (0..*count).map(move |at| format!("{letter}{at}")));
        Vec::from_iter(fixed.iter().map(|name| (*name).to_owned()).chain(numbered))
    };
    let cell = |values: &BTreeMap<String, String>, name: &str| {
        values.get(name).cloned().unwrap_or_default()
    };
    let span = |id: u64, days: Option<(Day, Day)>| {
        let days = days
            .map_or_else(Default::default, |(start, end)| [start, end].map(|day| day.to_string()));
        [id.to_string()].into_iter().chain(days)
    };
    let person = |person: &MadeUpPerson| {
        let names = ["birth", "death"]
            .into_iter()
            .chain(schema.person_columns.keys().chain(&schema.links).map(String::as_str));
        [person.id.to_string()]
            .into_iter()
            .chain(names.map(|name| cell(&person.values, name)))
            .collect()
    };
    let events = |of_notes: bool| {
        let row = |(id, event): (u64, &MadeUpEvent)| {
            let values = schema.event_columns.keys().map(|name| cell(&event.values, name));
            span(id, event.days)
                .chain([event.system.clone(), event.code.clone()])
                .chain(values)
                .collect()
        };
        let all =
            people.iter().flat_map(|person| person.events.iter().map(|event| (person.id, event)));
        let header =
            header(&["id", "start", "end", "system", "code"], &[('c', schema.event_columns.len())]);
        file(
            header,
            all.filter(|(_, event)| schema.is_of_notes(&event.system) == of_notes).map(row),
        )
    };
    let periods = people.iter().flat_map(|person| {
        person.periods.iter().map(|days| span(person.id, Some(*days)).collect())
    });
    let columns = [('c', schema.person_columns.len()), ('l', schema.links.len())];
    Location::Generated(BTreeMap::from([
        (
            "people".to_owned(),
            file(header(&["id", "birth", "death"], &columns), people.iter().map(person)),
        ),
        ("periods".to_owned(), file(header(&["id", "start", "end"], &[]), periods)),
        ("events".to_owned(), events(false)),
        ("notes".to_owned(), events(true)),
    ]))
}
