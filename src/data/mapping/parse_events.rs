//! Reads `[[events]]` and `[[notes]]`.

use super::parse_fields::*;
use super::source::file_section;
use super::*;
use crate::base::diagnostic::Checked;
use crate::base::mention::SYSTEMS;
use crate::data::config::{TomlItem, TomlSection};

const EVENT_KEYS: [&str; 22] = [
    "person",
    "date",
    "time",
    "end",
    "end_time",
    "days",
    "ongoing",
    "no_code",
    "default_code",
    "on_demand",
    "system",
    "code",
    "split",
    "pad",
    "value",
    "operator",
    "where",
    "set",
    "categories",
    "numbers",
    "dates",
    "details",
];

pub(super) fn events(
    item: &TomlItem,
    format: &SourceFormat,
    concepts: Option<&ConceptsMap>,
) -> Checked<EventsMap> {
    let section = file_section(item, &EVENT_KEYS)?;
    let mut source = Source::parse(section, format)?;
    let person = source.required(section, "person")?;
    let start = timed_date(section, "date", "time", &mut source)?;
    let end = timed_date(section, "end", "end_time", &mut source)?;
    let length = source.optional(section, "days")?;
    if end.is_some() || length.is_some() {
        section.need("date")?;
    }
    let is_ongoing =
        section.read("ongoing", |item| section.need("end").and(item.truth()))? == Some(true);
    let system = parse_systems::origin(section.need("system")?, &mut source, concepts)?;
    let codes = code_columns(section.need("code")?, &mut source)?;
    let fields = event_fields(section, &mut source)?;
    let split = section.read("split", |item| match item.text()? {
        "" => Err(item.wrong("the text that stands between two codes")),
        separator => Ok(separator.to_owned()),
    })?;
    let pad = section.read("pad", |item| item.whole(1..=32))?.unwrap_or(0) as usize;
    let filter = filter(section, &mut source)?;
    let details = section.each("details").iter().map(|item| details(item, &mut source, format));
    let details = details.collect::<Checked<Vec<_>>>()?;
    let mut names = BTreeMap::new();
    for (name, (_, span)) in fields.iter().chain(details.iter().flat_map(|details| &details.fields))
    {
        names.insert(name, *span).map_or(Ok(()), |first| Err(mapped_twice(name, *span, first)))?;
    }
    Ok(EventsMap {
        source,
        person,
        date: start,
        end,
        length,
        open_end: format.data_end.or(Day::from_parts(9999, 12, 31)).filter(|_| is_ongoing),
        system,
        no_code: section.list("no_code", cell_pattern)?,
        default_code: section.read("default_code", TomlItem::as_cell)?,
        is_on_demand: section.flag("on_demand")?,
        codes,
        split,
        pad,
        filter,
        fields,
        notes: None,
        details,
    })
}

fn details(item: &TomlItem, events: &mut Source, shared: &SourceFormat) -> Checked<DetailsMap> {
    let section =
        file_section(item, &["person", "on", "categories", "numbers", "dates", "greatest"])?;
    let mut source = Source::parse(section, events.format_for(item, shared))?;
    let person = source.required(section, "person")?;
    let on = section.need("on")?;
    let (event_key, key) = match on.entries() {
        Ok([pair]) => (events.named(pair.key.trim(), pair.key_span), source.column(pair)?),
        Ok(_) => {
            return Err(on.wrong("one column, or `{ column_of_the_events = \"column_here\" }`"));
        }
        Err(_) => (events.column(on)?, source.column(on)?),
    };
    let fields = fields(section, &mut source)?;
    let greatest =
        section.list("greatest", |item| field_name(item, &fields))?.into_iter().collect();
    Ok(DetailsMap { source, person, key, event_key, fields, greatest })
}

/// The columns that are named outright. Those with wildcards become patterns of the source.
fn code_columns(item: &TomlItem, source: &mut Source) -> Checked<Vec<Slot>> {
    let mut codes = Vec::new();
    for column in item.each() {
        match column.text()?.contains(['*', '?']) {
            true => source.add_pattern(column)?,
            false => codes.push(source.column(column)?),
        }
    }
    if codes.is_empty() && source.column_patterns.is_empty() {
        return Err(item.wrong("at least one column"));
    }
    Ok(codes)
}

/// The further columns, with `value`, `operator` and the constants of `set`.
fn event_fields(section: TomlSection, source: &mut Source) -> Checked<FieldMaps> {
    let mut fields = fields(section, source)?;
    if let Some(item) = section.get("value") {
        add_field(&mut fields, "value", number(item, source)?, item.key_span)?;
    }
    if let Some(item) = section.get(OPERATOR) {
        section.need("value")?;
        add_field(&mut fields, OPERATOR, operator(item, source)?, item.key_span)?;
    }
    for item in section.entries("set")? {
        let field = FieldMap::Category(CategoryMap::Fixed(item.as_cell()?));
        add_field(&mut fields, &study_name(item, &item.key)?, field, item.key_span)?;
    }
    Ok(fields)
}

pub(super) fn notes(item: &TomlItem, format: &SourceFormat) -> Checked<EventsMap> {
    let keys =
        ["person", "date", "time", "text", "triggers", "where", "categories", "numbers", "dates"];
    let section = file_section(item, &keys)?;
    let mut source = Source::parse(section, format)?;
    let person = source.required(section, "person")?;
    let text = source.required(section, "text")?;
    let triggers = section.read("triggers", |item| {
        let mut source = Source::of_file(item.text()?, item.span, SourceFormat::default());
        let slots = ["mark", "role", "phrases"].map(|name| source.named(name, item.span));
        Ok((source, slots))
    })?;
    Ok(EventsMap {
        person,
        date: timed_date(section, "date", "time", &mut source)?,
        end: None,
        length: None,
        open_end: None,
        system: SystemOrigin::Named(CategoryMap::Fixed(SYSTEMS[0].to_owned())),
        no_code: Vec::new(),
        default_code: None,
        is_on_demand: true,
        codes: Vec::new(),
        split: None,
        pad: 0,
        filter: filter(section, &mut source)?,
        fields: fields(section, &mut source)?,
        notes: Some(NotesMap { text, triggers }),
        details: Vec::new(),
        source,
    })
}
