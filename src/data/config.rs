//! Reads TOML with the place of every key and value, so that errors can point at them.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::base::day::Day;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::{SourceId, Span};
use crate::base::text::composed;

/// A value, with the key that it stands under.
#[derive(Debug, Clone)]
pub struct TomlItem {
    pub key: String,
    pub key_span: Span,
    pub value: TomlValue,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum TomlValue {
    Text(String),
    Number(f64),
    Truth(bool),
    Date(Option<Day>),
    List(Vec<TomlItem>),
    /// In the order written.
    Table(Vec<TomlItem>),
}

pub fn parse(source: SourceId, text: &str) -> Checked<TomlItem> {
    let start = Span::new(source, 0..0);
    let table = DeTable::parse(text).map_err(|error| {
        let span = error.span().map_or(start, |range| Span::new(source, range));
        let invalid = Diagnostic::error(format!("this is not valid TOML: {}", error.message()));
        with_syntax_help(invalid.at(span), text.split_at(span.start))
    })?;
    let value = table_value(table.get_ref(), source);
    Ok(TomlItem { key: "this file".to_owned(), key_span: start, value, span: start })
}

/// Adds advice for the usual mistakes, given the text before the error and from it on.
fn with_syntax_help(error: Diagnostic, (before, rest): (&str, &str)) -> Diagnostic {
    if rest.starts_with(['“', '”', '‘', '’']) {
        error.help("replace the curly quotes with straight ones")
    } else if before.rsplit('\n').next().is_some_and(|line| line.contains('\\')) {
        error.help("write a path with `/`, or put it in single quotes")
    } else if before.trim_end_matches(' ').ends_with('=') && rest.starts_with(char::is_alphabetic) {
        error.help("put text in quotes")
    } else {
        error
    }
}

fn table_value(table: &DeTable, source: SourceId) -> TomlValue {
    let entries =
        table.iter().map(|(key, value)| item(key.get_ref(), Span::new(source, key.span()), value));
    let mut entries: Vec<TomlItem> = entries.collect();
    entries.sort_by_key(|entry| entry.key_span);
    TomlValue::Table(entries)
}

fn item(key: &str, key_span: Span, spanned: &Spanned<DeValue>) -> TomlItem {
    let value = match spanned.get_ref() {
        DeValue::String(text) => TomlValue::Text(text.to_string()),
        DeValue::Integer(whole) => TomlValue::Number(
            i64::from_str_radix(whole.as_str(), whole.radix()).map_or(f64::NAN, |n| n as f64),
        ),
        DeValue::Float(number) => TomlValue::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(truth) => TomlValue::Truth(*truth),
        DeValue::Datetime(moment) => TomlValue::Date(moment.date.and_then(|date| {
            Day::from_parts(date.year.into(), date.month.into(), date.day.into())
        })),
        DeValue::Array(values) => {
            TomlValue::List(values.iter().map(|value| item(key, key_span, value)).collect())
        }
        DeValue::Table(table) => table_value(table, key_span.source),
    };
    let span = Span::new(key_span.source, spanned.span());
    TomlItem { key: key.to_owned(), key_span, value, span }
}

impl TomlItem {
    pub fn wrong(&self, wanted: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` must be {wanted}", self.key)).at(self.span)
    }

    pub fn text(&self) -> Checked<&str> {
        match &self.value {
            TomlValue::Text(text) => Ok(text),
            _ => Err(self.wrong("text in quotes")),
        }
    }

    pub fn string(&self) -> Checked<String> {
        self.text().map(str::to_owned)
    }

    pub fn string_with_span(&self) -> Checked<(String, Span)> {
        Ok((self.string()?, self.span))
    }

    /// Text, or a number, date or truth value as a cell would spell it.
    pub fn as_cell(&self) -> Checked<String> {
        match &self.value {
            TomlValue::Number(number) => Ok(number.to_string()),
            TomlValue::Truth(truth) => Ok(truth.to_string()),
            TomlValue::Date(Some(day)) => Ok(day.to_string()),
            _ => Ok(composed(self.text()?.trim().into()).into()),
        }
    }

    pub fn key_as_cell(&self) -> String {
        composed(self.key.trim().into()).into()
    }

    pub fn number(&self, range: std::ops::RangeInclusive<f64>) -> Checked<f64> {
        match self.value {
            TomlValue::Number(number) if range.contains(&number) => Ok(number),
            _ => Err(self.wrong(&format!("a number from {} to {}", range.start(), range.end()))),
        }
    }

    pub fn whole(&self, range: std::ops::RangeInclusive<u64>) -> Checked<u64> {
        let (least, most) = range.clone().into_inner();
        match self.value {
            TomlValue::Number(n) if n >= 0.0 && n.fract() == 0.0 && range.contains(&(n as u64)) => {
                Ok(n as u64)
            }
            _ => Err(self.wrong(&format!("a whole number from {least} to {most}"))),
        }
    }

    pub fn truth(&self) -> Checked<bool> {
        match self.value {
            TomlValue::Truth(truth) => Ok(truth),
            _ => Err(self.wrong("`true` or `false`")),
        }
    }

    pub fn day(&self) -> Checked<Day> {
        match &self.value {
            TomlValue::Date(day) => *day,
            TomlValue::Text(text) => Day::from_iso(text.as_bytes()),
            _ => None,
        }
        .ok_or_else(|| self.wrong("a date such as 2023-12-31"))
    }

    pub fn one_of(&self, words: &[&'static str]) -> Checked<&'static str> {
        let written = self.text()?;
        words.iter().copied().find(|word| *word == written).ok_or_else(|| {
            let inside = Span { start: self.span.start + 1, end: self.span.end - 1, ..self.span };
            let error = Diagnostic::error(format!("`{}` cannot be \"{written}\"", self.key));
            error.at(self.span).suggest(inside, written, words.iter().copied())
        })
    }

    /// The members of a list. Anything else counts as a list of one.
    pub fn each(&self) -> &[TomlItem] {
        match &self.value {
            TomlValue::List(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// This table laid over another. Lists of tables are joined, and other keys replace or refine.
    /// A table that names its own file takes none of the `file_keys` from the other.
    pub fn over(self, under: TomlItem, file_keys: &[&str]) -> TomlItem {
        let value = match (&self.value, &under.value) {
            (_, TomlValue::List(items)) if items.iter().any(TomlItem::is_table) => {
                TomlValue::List([under.each(), self.each()].concat())
            }
            (TomlValue::Table(overrides), TomlValue::Table(others)) => {
                let mut entries = others.clone();
                if self.has_any_key(&["file"]) {
                    entries.retain(|entry| !file_keys.contains(&&*entry.key));
                }
                for entry in overrides.iter().cloned() {
                    match entries.iter_mut().find(|other| other.key == entry.key) {
                        // A description of one column is replaced whole.
                        Some(other) if !entry.describes_column() => {
                            *other = entry.over(other.clone(), file_keys)
                        }
                        Some(other) => *other = entry,
                        None => entries.push(entry),
                    }
                }
                TomlValue::Table(entries)
            }
            _ => return self,
        };
        TomlItem { value, ..self }
    }

    /// Moves these keys from this table into each table below it that names a file, unless that has its own.
    pub fn propagate(&mut self, keys: &[&str]) {
        if let TomlValue::Table(entries) = &mut self.value {
            let shared =
                Vec::from_iter(entries.extract_if(.., |entry| keys.contains(&&*entry.key)));
            self.inherit(&shared);
        }
    }

    fn inherit(&mut self, shared: &[TomlItem]) {
        let (TomlValue::Table(entries) | TomlValue::List(entries)) = &mut self.value else {
            return;
        };
        entries.iter_mut().for_each(|entry| entry.inherit(shared));
        if entries.iter().any(|entry| ["file", "table"].contains(&&*entry.key))
            && self.key != "file"
        {
            let new =
                shared.iter().filter(|item| entries.iter().all(|entry| entry.key != item.key));
            entries.extend(Vec::from_iter(new.cloned()));
        }
    }

    fn describes_column(&self) -> bool {
        self.key != "events" && self.has_any_key(&["column", "days", "year"])
    }

    pub fn has_any_key(&self, keys: &[&str]) -> bool {
        let TomlValue::Table(entries) = &self.value else { return false };
        entries.iter().any(|entry| keys.contains(&&*entry.key))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, TomlValue::Table(_))
    }

    /// A table whose keys the user chooses.
    pub fn entries(&self) -> Checked<&[TomlItem]> {
        match &self.value {
            TomlValue::Table(entries) => Ok(entries),
            _ => Err(self.wrong("a table")),
        }
    }

    /// A table that may hold only these keys.
    pub fn section(&self, keys: &[&str]) -> Checked<TomlSection<'_>> {
        let entries = self.entries()?;
        let unknown = entries.iter().find(|entry| !keys.contains(&entry.key.as_str()));
        let Some(TomlItem { key, key_span, .. }) = unknown else {
            return Ok(TomlSection { table: self, entries });
        };
        let error = Diagnostic::error(format!("unknown key `{key}`")).at(*key_span);
        Err(error.suggest(*key_span, key, keys.iter().copied()))
    }
}

#[derive(Clone, Copy)]
pub struct TomlSection<'a> {
    table: &'a TomlItem,
    entries: &'a [TomlItem],
}

impl<'a> TomlSection<'a> {
    pub fn span(self) -> Span {
        self.table.span
    }

    pub fn get(self, key: &str) -> Option<&'a TomlItem> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub fn need(self, key: &str) -> Checked<&'a TomlItem> {
        let place = if self.span().end == 0 { "this file" } else { "this table" };
        self.get(key).ok_or_else(|| {
            let error = Diagnostic::error(format!("the key `{key}` is missing")).at(self.span());
            error.help(format!("add `{key} = …` to {place}"))
        })
    }

    /// Reads the key with `read`, if it is there.
    pub fn read<T>(
        self,
        key: &str,
        read: impl FnOnce(&'a TomlItem) -> Checked<T>,
    ) -> Checked<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// A truth value that is false if it is left out.
    pub fn flag(self, key: &str) -> Checked<bool> {
        Ok(self.read(key, TomlItem::truth)? == Some(true))
    }

    /// Reads each member of a list that may be left out.
    pub fn list<T>(self, key: &str, read: impl Fn(&'a TomlItem) -> Checked<T>) -> Checked<Vec<T>> {
        self.each(key).iter().map(read).collect()
    }

    /// The entries of a table that may be left out.
    pub fn entries(self, key: &str) -> Checked<&'a [TomlItem]> {
        Ok(self.read(key, TomlItem::entries)?.unwrap_or_default())
    }

    /// The members of a list that may be left out.
    pub fn each(self, key: &str) -> &'a [TomlItem] {
        self.get(key).map_or(&[], TomlItem::each)
    }

    pub fn refuse_both(self, one: &str, other: &str) -> Checked<()> {
        let (Some(first), Some(second)) = (self.get(one), self.get(other)) else { return Ok(()) };
        let error = Diagnostic::error(format!("`{one}` and `{other}` cannot both be given"));
        Err(error.at(second.key_span).label(first.key_span, ""))
    }
}
