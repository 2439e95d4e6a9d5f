//! Reads `data.toml`.

use super::parse_events::{events, notes};
use super::parse_fields::*;
use super::source::file_section;
use super::*;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::SourceId;
use crate::data::config::{self, TomlItem, TomlSection};
use crate::plan::OPERATOR;

const DEFAULT_MIN_CELL: u64 = 5;
const MAPPING_KEYS: [&str; 12] = [
    "engine",
    "subjects",
    "labels",
    "data_end",
    "people",
    "deaths",
    "observation",
    "events",
    "notes",
    "systems",
    "concepts",
    "simulated",
];

const TOP_KEYS: [&str; 4] = ["min_cell", "round_to", "accept_warnings", "layout"];

impl DataFile {
    pub fn parse(source: SourceId, text: &str) -> Checked<DataFile> {
        DataFile::of(&config::parse(source, text)?, false)
    }

    /// A standard layout's mapping, with what the user's file adds to it or replaces in it.
    pub fn parse_over(user: (SourceId, &str), standard: (SourceId, &str)) -> Checked<DataFile> {
        let user = config::parse(user.0, user.1)?;
        let mut standard = config::parse(standard.0, standard.1)?;
        // How the layout's files are written says nothing of those that the user adds.
        let unset = SourceFormat::KEYS.into_iter().filter(|key| !user.has_any_key(&[key]));
        standard.propagate(&Vec::from_iter(unset));
        let file_keys = [&SourceFormat::KEYS[..], &["header"]].concat();
        DataFile::of(&user.over(standard, &file_keys), true)
    }

    /// `is_expanded` says that `root` already has its standard layout's mapping in it.
    fn of(root: &TomlItem, is_expanded: bool) -> Checked<DataFile> {
        let layout = root.entries()?.iter().find(|entry| entry.key == "layout");
        let names = [&["simulated"], &Standard::ALL.map(Standard::name)[..]].concat();
        let layout = layout.map(|layout| layout.one_of(&names)).transpose()?;
        let top = root.section(&[&TOP_KEYS[..], &keys_of_layout(layout)].concat())?;
        let privacy = Privacy {
            min_cell: top.read("min_cell", group_size)?.unwrap_or(DEFAULT_MIN_CELL),
            round_to: top.read("round_to", group_size)?.unwrap_or(1),
        };
        let is_simulated =
            top.read("simulated", TomlItem::truth)?.unwrap_or(layout == Some("simulated"));
        let layout = match Standard::ALL.into_iter().find(|known| Some(known.name()) == layout) {
            Some(standard) if !is_expanded && top.get("schema").is_some() => {
                top.refuse_both("schema", "folder")?;
                DataLayout::Schema(SchemaTables {
                    schema: top.need("schema")?.string()?,
                    vocabulary_schema: top.read("vocabulary_schema", TomlItem::string)?,
                    without: top.list("without", |item| item.one_of(&standard.tables()[1..]))?,
                })
            }
            Some(standard) if !is_expanded => {
                let (path, span) = top.need("folder")?.string_with_span()?;
                DataLayout::Standard(standard, path, span)
            }
            None if layout.is_some() => {
                let (path, span) = top.need("population")?.string_with_span()?;
                DataLayout::Simulated(path, span)
            }
            _ => DataLayout::Mapped(Box::new(mapping(top)?)),
        };
        let accepted_warnings = top.list("accept_warnings", words_of_warning)?;
        Ok(DataFile { privacy, layout, is_simulated, accepted_warnings })
    }
}

fn keys_of_layout(layout: Option<&str>) -> Vec<&'static str> {
    let location: &[&str] = match layout {
        Some("simulated") => return vec!["population"],
        Some("omop") => &["folder", "schema", "vocabulary_schema", "without"],
        Some(_) => &["folder"],
        None => &[],
    };
    [location, &MAPPING_KEYS, &SourceFormat::KEYS].concat()
}

fn group_size(item: &TomlItem) -> Checked<u64> {
    item.whole(1..=1000)
}

/// A single word would also accept warnings that no one has seen.
fn words_of_warning(item: &TomlItem) -> Checked<String> {
    let words = Vec::from_iter(item.text()?.split_whitespace());
    match words.len() {
        3.. => Ok(words.join(" ")),
        _ => Err(item.wrong("at least three words from the first line of a warning")),
    }
}

fn mapping(top: TomlSection) -> Checked<Mapping> {
    let data_end = top.read("data_end", TomlItem::day)?;
    let format = &SourceFormat { data_end, ..SourceFormat::default() }.refined(top)?;
    let described = top.entries("systems")?;
    let concepts = top.read("concepts", |item| parse_systems::concepts(item, format))?;
    let mut mapping = Mapping {
        engine: top.read("engine", Engine::parse)?,
        data_end,
        people: top.read("people", |item| people(item, format))?,
        deaths: top.read("deaths", |item| deaths(item, format))?,
        observation: top.read("observation", |item| observation(item, format))?,
        events: top.list("events", |item| events(item, format, concepts.as_ref()))?,
        subjects: top.read("subjects", subjects)?.unwrap_or_default(),
        labels: top.entries("labels")?.iter().map(labels).collect::<Checked<_>>()?,
        ..Mapping::default()
    };
    mapping.events.extend(top.list("notes", |item| notes(item, format))?);
    let systems = described.iter().map(|item| parse_systems::system(item, described, format));
    mapping.systems = systems.collect::<Checked<_>>()?;
    mapping.concepts = concepts;
    if top.each("events").iter().any(|table| table.has_any_key(&[OPERATOR])) {
        mapping.events.iter_mut().for_each(take_values_as_exact);
    }
    let Some((message, key)) = contradiction(&mapping) else {
        return mapping.check_columns().map(|()| mapping);
    };
    Err(Diagnostic::error(message).at(top.get(key).map_or(top.span(), |item| item.key_span)))
}

fn subjects(item: &TomlItem) -> Checked<Subjects> {
    let are_reports = item.one_of(&["people", "reports"])? == Subjects::Reports.plural();
    Ok(if are_reports { Subjects::Reports } else { Subjects::People })
}

/// One table under `[labels]`, with its name.
fn labels(item: &TomlItem) -> Checked<(String, BTreeMap<String, String>)> {
    let entries = item.entries()?.iter().map(|entry| Ok((entry.key_as_cell(), entry.string()?)));
    Ok((item.key.clone(), entries.collect::<Checked<_>>()?))
}

/// A message about tables that are missing or exclude each other, and the key to point at.
fn contradiction(mapping: &Mapping) -> Option<(&'static str, &'static str)> {
    let Mapping { people, events, observation, deaths, .. } = mapping;
    Some(match people {
        None if events.is_empty() => ("the data file needs `[people]` or `[[events]]`", "events"),
        Some(PeopleMap { id: None, .. })
            if !events.is_empty() || observation.is_some() || deaths.is_some() =>
        {
            ("`[people]` needs an `id`, by which other files refer to a person", "people")
        }
        None if events.iter().any(|table| !table.details.is_empty()) => {
            ("`details` need `[people]`", "events")
        }
        None if deaths.is_some() => ("`[deaths]` needs `[people]`", "deaths"),
        Some(PeopleMap { death: Some(_), .. }) if deaths.is_some() => {
            ("`death` under `[people]` and a `[deaths]` table cannot both be given", "deaths")
        }
        Some(PeopleMap { observed: Some(_), .. }) if observation.is_some() => (
            "`observed` under `[people]` and an `[observation]` table cannot both be given",
            "observation",
        ),
        _ => return None,
    })
}

/// Gives a table of values without operators the operator `=`.
fn take_values_as_exact(table: &mut EventsMap) {
    if let Some((_, span)) = table.fields.get("value") {
        let exact = (FieldMap::Category(CategoryMap::Fixed("=".to_owned())), *span);
        table.fields.entry(OPERATOR.to_owned()).or_insert(exact);
    }
}

fn people(item: &TomlItem, format: &SourceFormat) -> Checked<PeopleMap> {
    let keys = [
        "id",
        "sex",
        "birth",
        "death",
        "observed",
        "links",
        "categories",
        "numbers",
        "dates",
        "merge_rows",
        "versions",
        "duplicates",
    ];
    let section = file_section(item, &keys)?;
    let mut source = Source::parse(section, format)?;
    let id = source.optional(section, "id")?;
    let mut fields = fields(section, &mut source)?;
    if let Some(item) = section.get("sex") {
        add_field(&mut fields, "sex", FieldMap::Category(sex(item, &mut source)?), item.key_span)?;
    }
    let observed = section.read("observed", |item| match item.each() {
        [start, end] => {
            Ok(PeriodMap { start: date(start, &mut source)?, end: date(end, &mut source)? })
        }
        _ => Err(item.wrong("a start and an end, as in [\"entry\", \"exit\"]")),
    })?;
    let birth = section.read("birth", |item| date(item, &mut source))?;
    let death = section.read("death", |item| date(item, &mut source))?;
    let mut links = BTreeMap::new();
    for link in section.entries("links")? {
        section.need("id")?;
        if let Some((_, first)) = fields.get(&link.key) {
            return Err(mapped_twice(&link.key, link.key_span, *first));
        }
        links.insert(study_name(link, &link.key)?, source.column(link)?);
    }
    if source.columns.is_empty() {
        return Err(Diagnostic::error("`[people]` maps no column")
            .at(item.key_span)
            .help("add `id = …`"));
    }
    for other in ["versions", "observed", "links"] {
        section.refuse_both("merge_rows", other)?;
    }
    let merges_rows =
        section.read("merge_rows", |item| section.need("id").and(item.truth()))? == Some(true);
    let versions = section
        .read("versions", |item| section.need("id").and(versions(item, &mut source, format)))?;
    let duplicates =
        section.list("duplicates", |item| section.need("id").and(field_name(item, &fields)))?;
    Ok(PeopleMap {
        source,
        id,
        birth,
        death,
        observed,
        links,
        fields,
        merges_rows,
        versions,
        duplicates,
    })
}

fn versions(item: &TomlItem, source: &mut Source, shared: &SourceFormat) -> Checked<VersionsMap> {
    let section = item.section(&["case", "date", "withdrawn", "paired_files"])?;
    let withdrawn = section.read("withdrawn", |item| {
        let section = file_section(item, &["case"])?;
        let mut other = Source::parse(section, source.format_for(item, shared))?;
        other.required(section, "case").map(|case| (other, case))
    })?;
    let case = source.required(section, "case")?;
    let date = date(section.need("date")?, source)?;
    Ok(VersionsMap { case, date, withdrawn, pairs_files: section.flag("paired_files")? })
}

fn deaths(item: &TomlItem, format: &SourceFormat) -> Checked<DeathsMap> {
    let section = file_section(item, &["person", "date"])?;
    let mut source = Source::parse(section, format)?;
    let person = source.required(section, "person")?;
    Ok(DeathsMap { person, date: date(section.need("date")?, &mut source)?, source })
}

fn observation(item: &TomlItem, format: &SourceFormat) -> Checked<ObservationMap> {
    let section = file_section(item, &["person", "start", "end"])?;
    let mut source = Source::parse(section, format)?;
    let person = source.required(section, "person")?;
    let start = date(section.need("start")?, &mut source)?;
    let end = date(section.need("end")?, &mut source)?;
    Ok(ObservationMap { source, person, period: PeriodMap { start, end } })
}
