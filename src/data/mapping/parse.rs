//! Reads `data.toml`.

use super::*;
use crate::base::code::{is_hierarchical_by_name, system_name};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::SourceId;
use crate::data::config::{self, Checked, Item, Section, Value};

const DEFAULT_MIN_CELL: u64 = 5;
const SEXES: [(&str, &str); 4] =
    [("f", "female"), ("female", "female"), ("m", "male"), ("male", "male")];

/// A table that names files, and so may also say how they are written.
fn file_section<'a>(item: &'a Item, keys: &[&str]) -> Checked<Section<'a>> {
    let is_top_level =
        |entry: &&Item| ["min_cell", "round_to", "data_end", "simulated"].contains(&&*entry.key);
    if let Some(Item { key, key_span, .. }) = item.entries()?.iter().find(is_top_level) {
        let error = Diagnostic::error(format!("`{key}` cannot stand in a table")).at(*key_span);
        return Err(error.help("move it to the top of the file, above the first line in brackets"));
    }
    item.section(&[&["file", "join"], keys, &Format::KEYS].concat())
}

impl DataFile {
    pub fn parse(source: SourceId, text: &str) -> Checked<DataFile> {
        let root = config::parse(source, text)?;
        let layout = root.entries()?.iter().find(|entry| entry.key == "layout");
        let is_simulated =
            layout.map(|layout| layout.one_of(&["simulated"])).transpose()?.is_some();
        let own_keys =
            match is_simulated {
                true => vec!["population"],
                false => [
                    &[
                        "data_end",
                        "people",
                        "observation",
                        "events",
                        "notes",
                        "systems",
                        "simulated",
                    ][..],
                    &Format::KEYS,
                ]
                .concat(),
            };
        let top = root.section(&[&["min_cell", "round_to", "layout"], &own_keys[..]].concat())?;
        let size = |key: &str| top.read(key, |item| item.whole(1..=1000));
        let privacy = Privacy {
            min_cell: size("min_cell")?.unwrap_or(DEFAULT_MIN_CELL),
            round_to: size("round_to")?.unwrap_or(1),
        };
        let layout = if is_simulated {
            let population = top.need("population")?;
            Layout::Simulated(population.text()?.to_owned(), population.span)
        } else {
            Layout::Mapped(Box::new(mapping(top)?))
        };
        let is_simulated = top.read("simulated", Item::truth)?.unwrap_or(is_simulated);
        Ok(DataFile { privacy, layout, is_simulated })
    }
}

fn mapping(top: Section) -> Checked<Mapping> {
    let data_end = top.read("data_end", Item::day)?;
    let format = &Format { data_end, ..Format::default() }.refined(top)?;
    let described = top.read("systems", Item::entries)?.unwrap_or_default();
    let mapping = Mapping {
        data_end,
        people: top.read("people", |item| people(item, format))?,
        observation: top.read("observation", |item| observation(item, format))?,
        events: top
            .each("events")
            .iter()
            .map(|item| events(item, format))
            .chain(top.each("notes").iter().map(|item| notes(item, format)))
            .collect::<Checked<_>>()?,
        systems: described.iter().map(|item| system(item, format)).collect::<Checked<_>>()?,
    };
    let error = |message: &str, key: &str| {
        Err(Diagnostic::error(message).at(top.get(key).map_or(top.span(), |item| item.key_span)))
    };
    match &mapping.people {
        None if mapping.events.is_empty() => {
            error("the data file needs `[people]` or `[[events]]`", "events")
        }
        Some(PeopleMap { id: None, .. })
            if !mapping.events.is_empty() || mapping.observation.is_some() =>
        {
            error("`[people]` needs an `id`, by which other files refer to a person", "people")
        }
        Some(PeopleMap { observed: Some(_), .. }) if mapping.observation.is_some() => error(
            "`observed` under `[people]` and an `[observation]` table cannot both be given",
            "observation",
        ),
        _ => mapping.check_columns().map(|()| mapping),
    }
}

fn people(item: &Item, format: &Format) -> Checked<PeopleMap> {
    let keys =
        ["id", "sex", "birth", "death", "observed", "links", "categories", "numbers", "dates"];
    let section = file_section(item, &keys)?;
    let mut source = Source::parse(section, format)?;
    let id = section.read("id", |item| source.column(item))?;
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
    let mut links = std::collections::BTreeMap::new();
    for link in section.read("links", Item::entries)?.unwrap_or_default() {
        section.need("id")?;
        if let Some((_, first)) = fields.get(&link.key) {
            return Err(Diagnostic::error(format!("`{}` is mapped twice", link.key))
                .at(link.key_span)
                .label(*first, ""));
        }
        links.insert(study_name(link, &link.key)?, source.column(link)?);
    }
    if source.columns.is_empty() {
        return Err(Diagnostic::error("`[people]` maps no column")
            .at(item.key_span)
            .help("add `id = …`"));
    }
    Ok(PeopleMap { source, id, birth, death, observed, links, fields })
}

fn sex(item: &Item, source: &mut Source) -> Checked<CategoryMap> {
    let (slot, mut values) = match category(item, source)? {
        CategoryMap::Translated(slot, values) => (slot, values),
        CategoryMap::Column(slot) => (slot, Vec::new()),
        fixed @ CategoryMap::Fixed(_) => return Ok(fixed),
    };
    values.extend(SEXES.map(|(cell, level)| (cell.to_owned(), level.to_owned())));
    // A map to "M" or "Male" must not make a level beside "male".
    for (_, level) in &mut values {
        if let Some((_, standard)) =
            SEXES.iter().find(|(spelling, _)| same_letters(spelling, level))
        {
            *level = (*standard).to_owned();
        }
    }
    Ok(CategoryMap::Translated(slot, values))
}

fn observation(item: &Item, format: &Format) -> Checked<ObservationMap> {
    let section = file_section(item, &["person", "start", "end"])?;
    let mut source = Source::parse(section, format)?;
    let person = source.column(section.need("person")?)?;
    let start = date(section.need("start")?, &mut source)?;
    let end = date(section.need("end")?, &mut source)?;
    Ok(ObservationMap { source, person, period: PeriodMap { start, end } })
}

fn events(item: &Item, format: &Format) -> Checked<EventsMap> {
    let keys = [
        "person",
        "date",
        "end",
        "days",
        "system",
        "code",
        "split",
        "pad",
        "value",
        "where",
        "set",
        "categories",
        "numbers",
        "dates",
    ];
    let section = file_section(item, &keys)?;
    let mut source = Source::parse(section, format)?;
    let person = source.column(section.need("person")?)?;
    section.refuse_both("end", "days")?;
    let start = section.read("date", |item| date(item, &mut source))?;
    let end = section.read("end", |item| date(item, &mut source).map(EndMap::Date))?;
    let end = end.or(section.read("days", |item| source.column(item).map(EndMap::Length))?);
    if end.is_some() {
        section.need("date")?;
    }
    let system = match section.need("system")? {
        item if item.is_table() => category(item, &mut source)?,
        item => CategoryMap::Fixed(study_name(item, &system_name(item.text()?))?),
    };
    let mut codes = Vec::new();
    for column in section.need("code")?.each() {
        match column.text()?.contains(['*', '?']) {
            true => source.add_pattern(column)?,
            false => codes.push(source.column(column)?),
        }
    }
    if codes.is_empty() && source.column_patterns.is_empty() {
        return Err(section.need("code")?.wrong("at least one column"));
    }
    let mut fields = fields(section, &mut source)?;
    if let Some(item) = section.get("value") {
        add_field(&mut fields, "value", FieldMap::Number(source.column(item)?), item.key_span)?;
    }
    for item in section.read("set", Item::entries)?.unwrap_or_default() {
        let field = FieldMap::Category(CategoryMap::Fixed(item.as_cell()?));
        add_field(&mut fields, &study_name(item, &item.key)?, field, item.key_span)?;
    }
    let split = section.read("split", |item| match item.text()? {
        "" => Err(item.wrong("the text that stands between two codes")),
        separator => Ok(separator.to_owned()),
    })?;
    let pad = section.read("pad", |item| item.whole(1..=32))?.unwrap_or(0) as usize;
    let filter = filter(section, &mut source)?;
    Ok(EventsMap {
        source,
        person,
        date: start,
        end,
        system,
        codes,
        split,
        pad,
        filter,
        fields,
        notes: None,
    })
}

fn notes(item: &Item, format: &Format) -> Checked<EventsMap> {
    let section = file_section(
        item,
        &["person", "date", "text", "triggers", "where", "categories", "numbers", "dates"],
    )?;
    let mut source = Source::parse(section, format)?;
    let (person, text) =
        (source.column(section.need("person")?)?, source.column(section.need("text")?)?);
    let triggers = section.read("triggers", |item| {
        let mut source = Source::of_file(item.text()?, item.span, Format::default());
        let slots = ["mark", "role", "phrases"].map(|name| source.named(name, item.span));
        Ok((source, slots))
    })?;
    Ok(EventsMap {
        person,
        date: section.read("date", |item| date(item, &mut source))?,
        end: None,
        system: CategoryMap::Fixed(crate::base::mention::SYSTEMS[0].to_owned()),
        codes: Vec::new(),
        split: None,
        pad: 0,
        filter: filter(section, &mut source)?,
        fields: fields(section, &mut source)?,
        notes: Some(NotesMap { text, triggers }),
        source,
    })
}

fn system(item: &Item, format: &Format) -> Checked<(String, SystemMap)> {
    let (name, section) = (system_name(&item.key), item.section(&["hierarchical", "labels"])?);
    let labels = section.read("labels", |item| {
        let section = item.section(&["file", "code", "label", "encoding"])?;
        let mut source = Source::parse(section, format)?;
        let (code, label) =
            (source.column(section.need("code")?)?, source.column(section.need("label")?)?);
        Ok((source, code, label))
    })?;
    let hierarchical =
        section.read("hierarchical", Item::truth)?.unwrap_or(is_hierarchical_by_name(&name));
    Ok((name, SystemMap { hierarchical, labels }))
}

/// `categories`, `numbers` and `dates`.
fn fields(section: Section, source: &mut Source) -> Checked<Fields> {
    let mut fields = Fields::new();
    for key in ["categories", "numbers", "dates"] {
        let Some(group) = section.get(key) else { continue };
        for item in if group.is_table() { group.entries()? } else { group.each() } {
            let (name, span) = if group.is_table() {
                (&*item.key, item.key_span)
            } else {
                (item.text()?, item.span)
            };
            let field = match key {
                "categories" => FieldMap::Category(category(item, source)?),
                "numbers" => FieldMap::Number(source.column(item)?),
                _ => FieldMap::Date(date(item, source)?),
            };
            add_field(&mut fields, &study_name(item, name)?, field, span)?;
        }
    }
    Ok(fields)
}

fn study_name(item: &Item, name: &str) -> Checked<String> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    if name.chars().all(is_part) && name.starts_with(|c: char| !c.is_numeric()) {
        return Ok(name.to_owned());
    }
    let error = Diagnostic::error(format!("a study could not refer to `{name}`")).at(item.span);
    Err(error.help("a name has letters, digits and `_`; to rename a column write `{ new_name = \"Old name\" }`"))
}

fn add_field(fields: &mut Fields, name: &str, field: FieldMap, span: Span) -> Checked<()> {
    match fields.insert(name.to_owned(), (field, span)) {
        Some((_, first)) => {
            Err(Diagnostic::error(format!("`{name}` is mapped twice")).at(span).label(first, ""))
        }
        None => Ok(()),
    }
}

fn category(item: &Item, source: &mut Source) -> Checked<CategoryMap> {
    if !item.is_table() {
        return Ok(CategoryMap::Column(source.column(item)?));
    }
    let section = item.section(&["column", "values"])?;
    let slot = source.column(section.need("column")?)?;
    let Some(values) = section.read("values", Item::entries)? else {
        return Ok(CategoryMap::Column(slot));
    };
    let pair = |entry: &Item| Ok((entry.key.trim().to_owned(), entry.as_cell()?));
    Ok(CategoryMap::Translated(slot, values.iter().map(pair).collect::<Checked<_>>()?))
}

fn date(item: &Item, source: &mut Source) -> Checked<DateMap> {
    let always = |origin: DateOrigin| Ok(DateMap { origin, filter: Filter::new() });
    match item.value {
        Value::Date(_) => return always(DateOrigin::Fixed(item.day()?)),
        Value::Table(_) => {}
        _ => return always(DateOrigin::Column(source.column(item)?)),
    }
    let section = item.section(&["column", "days", "since", "where"])?;
    section.refuse_both("column", "days")?;
    section.refuse_both("column", "since")?;
    let origin = match section.get("column") {
        Some(column) => DateOrigin::Column(source.column(column)?),
        None => DateOrigin::Offset {
            days: source.column(section.need("days")?)?,
            since: section.need("since")?.day()?,
        },
    };
    Ok(DateMap { origin, filter: filter(section, source)? })
}

fn filter(section: Section, source: &mut Source) -> Checked<Filter> {
    let tests = section.read("where", Item::entries)?.unwrap_or_default();
    let test = |test: &Item| {
        let passing = test.each().iter().map(Item::as_cell).collect::<Checked<_>>()?;
        Ok((source.named(test.key.trim(), test.key_span), passing))
    };
    tests.iter().map(test).collect()
}
