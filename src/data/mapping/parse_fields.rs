//! Reads how `data.toml` describes a date, a category, a number or a filter.

use super::*;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::text::{join, same_letters};
use crate::data::config::{TomlItem, TomlSection, TomlValue};
use crate::plan::OPERATORS;

const SEXES: [(&str, &str); 4] =
    [("f", "female"), ("female", "female"), ("m", "male"), ("male", "male")];
/// Other spellings of [`OPERATORS`]. The letters are PCORnet's.
const OPERATOR_SPELLINGS: [(&str, &str); 9] = [
    ("", "="),
    ("==", "="),
    ("EQ", "="),
    ("LT", "<"),
    ("≤", "<="),
    ("LE", "<="),
    ("≥", ">="),
    ("GE", ">="),
    ("GT", ">"),
];

/// `categories`, `numbers` and `dates`.
pub(super) fn fields(section: TomlSection, source: &mut Source) -> Checked<FieldMaps> {
    let mut fields = FieldMaps::new();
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
                "numbers" => number(item, source)?,
                _ => FieldMap::Date(date(item, source)?),
            };
            add_field(&mut fields, &study_name(item, name)?, field, span)?;
        }
    }
    Ok(fields)
}

pub(super) fn study_name(item: &TomlItem, name: &str) -> Checked<String> {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word && name.starts_with(|c: char| !c.is_numeric()) {
        return Ok(name.to_owned());
    }
    let error = Diagnostic::error(format!("a study could not refer to `{name}`")).at(item.span);
    Err(error.help("a name has letters, digits and `_`; to rename a column write `{ new_name = \"Old name\" }`"))
}

/// One of these, by the name that it has in a study.
pub(super) fn field_name(item: &TomlItem, fields: &FieldMaps) -> Checked<String> {
    let name = item.text()?;
    if fields.contains_key(name) {
        return Ok(name.to_owned());
    }
    let error = Diagnostic::error(format!("this table maps no column `{name}`")).at(item.span);
    Err(match join(fields.keys().map(|name| format!("`{name}`")), "and") {
        known if known.is_empty() => error.help("map it under `categories`, `numbers` or `dates`"),
        known => error.help(format!("it maps {known}")),
    })
}

pub(super) fn add_field(
    fields: &mut FieldMaps,
    name: &str,
    field: FieldMap,
    span: Span,
) -> Checked<()> {
    let earlier = fields.insert(name.to_owned(), (field, span));
    earlier.map_or(Ok(()), |(_, first)| Err(mapped_twice(name, span, first)))
}

pub(super) fn mapped_twice(name: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is mapped twice")).at(span).label(first, "")
}

pub(super) fn number(item: &TomlItem, source: &mut Source) -> Checked<FieldMap> {
    if !item.is_table() {
        return Ok(FieldMap::Number(source.column(item)?));
    }
    let section = item.section(&["column", "unit", "factors"])?;
    let slot = source.required(section, "column")?;
    let unit = source.required(section, "unit")?;
    let entries = section.need("factors")?.entries()?.iter();
    let factors = entries.map(|entry| Ok((entry.key_as_cell(), entry.number(0.0..=1e12)?)));
    Ok(FieldMap::Converted(slot, unit, factors.collect::<Checked<_>>()?))
}

pub(super) fn category(item: &TomlItem, source: &mut Source) -> Checked<CategoryMap> {
    if !item.is_table() {
        return Ok(CategoryMap::Column(source.column(item)?));
    }
    let section =
        item.section(&["column", "values", "otherwise", "ids", "countries", "any_case"])?;
    for other in ["values", "otherwise", "ids"] {
        section.refuse_both("countries", other)?;
        section.refuse_both("any_case", other)?;
    }
    let slot = source.required(section, "column")?;
    let otherwise = section.read("otherwise", TomlItem::as_cell)?;
    if section.flag("countries")? {
        return Ok(CategoryMap::Countries(slot));
    } else if section.flag("any_case")? {
        return Ok(CategoryMap::Capitals(slot));
    } else if section.get("values").is_none() && otherwise.is_none() {
        let are_ids = section.flag("ids")?;
        return Ok(if are_ids { CategoryMap::Ids(slot) } else { CategoryMap::Column(slot) });
    }
    let values =
        section.entries("values")?.iter().map(|entry| Ok((entry.key_as_cell(), entry.as_cell()?)));
    Ok(CategoryMap::Translated(slot, values.collect::<Checked<_>>()?, otherwise))
}

pub(super) fn date(item: &TomlItem, source: &mut Source) -> Checked<DateMap> {
    if !item.is_table() {
        let origin = match item.value {
            TomlValue::Date(_) => DateOrigin::Fixed(item.day()?),
            _ => DateOrigin::Column(source.column(item)?),
        };
        return Ok(DateMap {
            origin,
            otherwise: None,
            filter: Filter::new(),
            time: None,
            must_be_whole: false,
        });
    }
    if item.has_any_key(&["year"]) {
        let section = item.section(&["year", "month", "day", "otherwise", "where", "whole"])?;
        let origin = DateOrigin::Parts {
            year: source.required(section, "year")?,
            month: source.optional(section, "month")?,
            day: section.read("day", |item| section.need("month").and(source.column(item)))?,
        };
        return date_map(origin, section, source);
    }
    let section =
        item.section(&["column", "days", "since", "year", "otherwise", "where", "whole"])?;
    section.refuse_both("column", "days")?;
    section.refuse_both("column", "since")?;
    let origin = match section.get("column") {
        Some(column) => DateOrigin::Column(source.column(column)?),
        None => DateOrigin::Offset {
            days: source.required(section, "days")?,
            since: section.need("since")?.day()?,
        },
    };
    date_map(origin, section, source)
}

fn date_map(origin: DateOrigin, section: TomlSection, source: &mut Source) -> Checked<DateMap> {
    let otherwise = source.optional(section, "otherwise")?;
    let must_be_whole = section.flag("whole")?;
    Ok(DateMap { origin, otherwise, filter: filter(section, source)?, time: None, must_be_whole })
}

/// The date under one key, with the column of its time under another.
pub(super) fn timed_date(
    section: TomlSection,
    date_key: &str,
    time_key: &str,
    source: &mut Source,
) -> Checked<Option<DateMap>> {
    let date = section.read(date_key, |item| date(item, source))?;
    let time = section.read(time_key, |item| section.need(date_key).and(source.column(item)))?;
    Ok(date.map(|date| DateMap { time, ..date }))
}

pub(super) fn cell_pattern(item: &TomlItem) -> Checked<CellPattern> {
    match item.is_table() {
        true => Ok(CellPattern::Prefix(item.section(&["prefix"])?.need("prefix")?.as_cell()?)),
        false => Ok(CellPattern::Whole(item.as_cell()?)),
    }
}

pub(super) fn filter(section: TomlSection, source: &mut Source) -> Checked<Filter> {
    let tests = section.entries("where")?.iter().map(|test| {
        let passing = test.each().iter().map(cell_pattern).collect::<Checked<_>>()?;
        Ok((source.named(test.key.trim(), test.key_span), passing))
    });
    tests.collect()
}

/// A column, each cell with the level that it stands for, and the level of all others.
type Translation = (Slot, Vec<(String, String)>, Option<String>);

/// What the mapping gives for a category that also has built-in spellings.
fn translation(item: &TomlItem, source: &mut Source) -> Checked<Translation> {
    match category(item, source)? {
        CategoryMap::Translated(slot, values, otherwise) => Ok((slot, values, otherwise)),
        other => Ok((other.slot().expect("`category` names a column"), Vec::new(), None)),
    }
}

/// A missing operator is `=`.
pub(super) fn operator(item: &TomlItem, source: &mut Source) -> Checked<FieldMap> {
    let (slot, mut values, mut otherwise) = translation(item, source)?;
    for level in values.iter_mut().map(|(_, level)| level).chain(&mut otherwise) {
        if level.is_empty() {
            "=".clone_into(level);
        } else if !OPERATORS.contains(&level.as_str()) {
            let error = Diagnostic::error(format!("`{level}` is not an operator")).at(item.span);
            return Err(error.help("map each cell to \"<\", \"<=\", \"=\", \">=\" or \">\""));
        }
    }
    let usual = OPERATOR_SPELLINGS.into_iter().chain(OPERATORS.map(|symbol| (symbol, symbol)));
    for (cell, level) in usual {
        if !values.iter().any(|(mapped, _)| same_letters(mapped, cell)) {
            values.push((cell.to_owned(), level.to_owned()));
        }
    }
    Ok(FieldMap::Category(CategoryMap::Translated(slot, values, otherwise)))
}

pub(super) fn sex(item: &TomlItem, source: &mut Source) -> Checked<CategoryMap> {
    let (slot, mut values, mut otherwise) = translation(item, source)?;
    values.extend(SEXES.map(|(cell, level)| (cell.to_owned(), level.to_owned())));
    // A map to "M" or "Male" must not make a level beside "male".
    for level in values.iter_mut().map(|(_, level)| level).chain(&mut otherwise) {
        if let Some((_, standard)) =
            SEXES.iter().find(|(spelling, _)| same_letters(spelling, level))
        {
            *level = (*standard).to_owned();
        }
    }
    Ok(CategoryMap::Translated(slot, values, otherwise))
}
