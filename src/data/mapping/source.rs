//! The files of one table, how their text is written, and the columns wanted from them.

use encoding_rs::Encoding;

use crate::base::day::Day;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use crate::base::text::same_letters;
use crate::data::config::{TomlItem, TomlSection};

/// A position in [`Source::columns`], and so in the cells of a row.
pub type Slot = usize;

#[derive(Debug, Clone, Default)]
pub struct Source {
    /// Paths or globs, as written.
    pub files: Vec<(String, Span)>,
    /// In a warehouse, in place of any files.
    pub table: Option<(String, Span)>,
    pub columns: Vec<ColumnName>,
    /// Columns that match one of these follow the named ones in a row.
    pub column_patterns: Vec<(glob::Pattern, Span)>,
    pub join: Option<Box<Join>>,
    pub format: SourceFormat,
    /// Of a workbook.
    pub sheet: Option<(String, Span)>,
    /// The names of the columns, for text without a header.
    pub header: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct ColumnName {
    /// `a|b` is the first of those that a file has. With a last `|`, it may have none.
    pub name: String,
    pub span: Span,
}

impl ColumnName {
    pub fn is_optional(&self) -> bool {
        self.name.ends_with('|')
    }

    pub fn spelling_in(&self, header: &[String]) -> Option<&str> {
        let mut spellings = [&*self.name].into_iter().chain(self.name.split('|').map(str::trim));
        spellings.find(|spelling| {
            !spelling.is_empty() && header.iter().any(|name| same_letters(name, spelling))
        })
    }
}

#[derive(Debug, Clone)]
pub struct Join {
    /// Its columns are the keys.
    pub other: Source,
    /// The same keys in the joining file.
    pub on: Vec<Slot>,
}

#[derive(Debug, Clone, Default)]
pub struct SourceFormat {
    /// Besides the standard markers.
    pub missing: Vec<String>,
    pub lacks_standard_markers: bool,
    pub encoding: Option<&'static Encoding>,
    pub date_format: Option<String>,
    pub decimal_comma: Option<bool>,
    /// For a file that a study names, to which no settings apply.
    pub is_fixed: bool,
    pub lacks_quotes: bool,
    pub has_backslash_escapes: bool,
    /// Whether a line may hold several rows.
    pub has_joined_rows: bool,
    pub skips_bad_rows: bool,
    /// Whether a further column's cell that cannot be read is missing.
    pub blanks_bad_cells: bool,
    /// Whether an end before its start becomes the start.
    pub moves_early_ends: bool,
    /// Settles the century of a two-digit year.
    pub data_end: Option<Day>,
}

impl SourceFormat {
    /// Keys that hold for all files at the top of `data.toml`, and for one table inside it.
    pub const KEYS: [&str; 11] = [
        "missing",
        "standard_missing",
        "encoding",
        "date_format",
        "decimal",
        "quotes",
        "backslash_escapes",
        "joined_rows",
        "on_bad_row",
        "on_bad_cell",
        "on_early_end",
    ];

    pub fn refined(&self, section: TomlSection) -> Checked<SourceFormat> {
        let mut format = self.clone();
        for marker in section.each("missing") {
            format.missing.push(marker.as_cell()?);
        }
        format.encoding = section.read("encoding", encoding)?.or(format.encoding);
        format.date_format = section.read("date_format", date_format)?.or(format.date_format);
        format.decimal_comma =
            is_second_of(section, "decimal", [".", ","])?.or(format.decimal_comma);
        for (key, unusual, setting) in [
            ("quotes", false, &mut format.lacks_quotes),
            ("standard_missing", false, &mut format.lacks_standard_markers),
            ("backslash_escapes", true, &mut format.has_backslash_escapes),
            ("joined_rows", true, &mut format.has_joined_rows),
        ] {
            *setting =
                section.read(key, TomlItem::truth)?.map_or(*setting, |given| given == unusual);
        }
        for (key, lenient, policy) in [
            ("on_bad_row", "skip", &mut format.skips_bad_rows),
            ("on_bad_cell", "missing", &mut format.blanks_bad_cells),
            ("on_early_end", "use_start", &mut format.moves_early_ends),
        ] {
            *policy = is_second_of(section, key, ["stop", lenient])?.unwrap_or(*policy);
        }
        Ok(format)
    }
}

fn is_second_of(keys: TomlSection, key: &str, words: [&'static str; 2]) -> Checked<Option<bool>> {
    keys.read(key, |item| Ok(item.one_of(&words)? == words[1]))
}

fn encoding(item: &TomlItem) -> Checked<&'static Encoding> {
    let label = item.text()?.replace("latin-", "latin");
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        item.wrong("the name of an encoding, such as \"utf-8\", \"windows-1252\" or \"utf-16le\"")
    })
}

fn date_format(item: &TomlItem) -> Checked<String> {
    let mut format = item.text()?.to_owned();
    if !format.contains('%') {
        let parts = [
            ("YYYY", "%Y"),
            ("YY", "%y"),
            ("MMM", "%b"),
            ("MON", "%b"),
            ("MM", "%m"),
            ("DD", "%d"),
        ];
        format =
            parts.iter().fold(format.to_uppercase(), |format, (from, to)| format.replace(from, to));
    }
    // A pattern is complete if a date survives being written and read with it.
    let sample = jiff::civil::date(2003, 11, 25);
    let written = jiff::fmt::strtime::format(&format, sample.at(0, 0, 0, 0));
    match written.and_then(|text| jiff::fmt::strtime::parse(&format, text)?.to_date()) {
        Ok(read) if read == sample => Ok(format),
        _ => Err(item.wrong("a pattern with a year, a month and a day, such as \"%d/%m/%Y\"")),
    }
}

/// A table that names files, and so may also say how they are written.
pub(super) fn file_section<'a>(item: &'a TomlItem, keys: &[&str]) -> Checked<TomlSection<'a>> {
    let top_level =
        ["min_cell", "round_to", "data_end", "simulated", "accept_warnings", "subjects"];
    let misplaced = item.entries()?.iter().find(|entry| top_level.contains(&&*entry.key));
    if let Some(TomlItem { key, key_span, .. }) = misplaced {
        let error = Diagnostic::error(format!("`{key}` cannot stand in a table")).at(*key_span);
        return Err(error.help("move it to the top of the file, above the first line in brackets"));
    }
    item.section(
        &[&["file", "table", "sheet", "header", "join"], keys, &SourceFormat::KEYS].concat(),
    )
}

impl Source {
    pub fn of_file(path: &str, span: Span, format: SourceFormat) -> Source {
        Source { files: vec![(path.to_owned(), span)], format, ..Source::default() }
    }

    /// Reads `file` or `table`, `sheet`, `header`, `join` and the keys of [`Format`].
    pub fn parse(section: TomlSection, shared: &SourceFormat) -> Checked<Source> {
        section.refuse_both("file", "table")?;
        let file = section.get("table").map_or_else(|| section.need("file"), Ok)?;
        let mut source = Source::of_file("", file.span, shared.refined(section)?);
        source.table =
            section.read("table", |item| match item.text()?.split('.').any(str::is_empty) {
                true => Err(item.wrong("the name of a table, as in \"registry.diagnoses\"")),
                false => item.string_with_span(),
            })?;
        source.files = section.list("file", TomlItem::string_with_span)?;
        if source.files.is_empty() && source.table.is_none() {
            return Err(file.wrong("at least one path"));
        }
        source.sheet = section.read("sheet", |item| Ok((item.as_cell()?, item.span)))?;
        source.header =
            section.read("header", |item| item.each().iter().map(TomlItem::as_cell).collect())?;
        source.join = section.read("join", |item| source.parse_join(item, shared))?.map(Box::new);
        Ok(source)
    }

    fn parse_join(&mut self, item: &TomlItem, shared: &SourceFormat) -> Checked<Join> {
        let keys = [&["file", "table", "sheet", "header", "on"], &SourceFormat::KEYS[..]].concat();
        let section = item.section(&keys)?;
        let mut other = Source::parse(section, self.format_for(item, shared))?;
        let mut on = Vec::new();
        // A list names columns that both files have, and a table maps these names to the other's.
        let keys = section.need("on")?;
        for key in if keys.is_table() { keys.entries()? } else { keys.each() } {
            let here = if keys.is_table() { &key.key } else { key.text()? };
            on.push(self.named(here, key.span));
            other.columns.push(ColumnName { name: key.text()?.trim().to_owned(), span: key.span });
        }
        if on.is_empty() {
            return Err(keys.wrong("at least one column"));
        }
        Ok(Join { other, on })
    }

    /// What a file that is named inside this table inherits. One that the user adds to a layout's
    /// table takes only the user's keys.
    pub(super) fn format_for<'a>(
        &'a self,
        inner: &TomlItem,
        shared: &'a SourceFormat,
    ) -> &'a SourceFormat {
        if inner.span.source == self.span().source { &self.format } else { shared }
    }

    pub fn column(&mut self, item: &TomlItem) -> Checked<Slot> {
        match item.text().map(str::trim) {
            Ok(name) if !name.is_empty() => Ok(self.named(name, item.span)),
            _ => Err(item.wrong("the name of a column, in quotes")),
        }
    }

    /// The column that is named under `key`.
    pub(super) fn required(&mut self, section: TomlSection, key: &str) -> Checked<Slot> {
        self.column(section.need(key)?)
    }

    pub(super) fn optional(&mut self, section: TomlSection, key: &str) -> Checked<Option<Slot>> {
        section.read(key, |item| self.column(item))
    }

    pub fn named(&mut self, name: &str, span: Span) -> Slot {
        let known = self.columns.iter().position(|column| same_letters(&column.name, name));
        known.unwrap_or_else(|| {
            self.columns.push(ColumnName { name: name.to_owned(), span });
            self.columns.len() - 1
        })
    }

    pub fn add_pattern(&mut self, item: &TomlItem) -> Checked<()> {
        let pattern = glob::Pattern::new(&item.text()?.to_lowercase());
        let pattern = pattern.map_err(|error| Diagnostic::error(error.msg).at(item.span))?;
        self.column_patterns.push((pattern, item.span));
        Ok(())
    }

    /// This table, and the one that it joins.
    pub fn with_joined(&self) -> impl Iterator<Item = &Source> {
        [self].into_iter().chain(self.join.as_ref().map(|join| &join.other))
    }

    /// Where the mapping names it.
    pub fn span(&self) -> Span {
        self.table.as_ref().or(self.files.first()).expect("it has one or the other").1
    }

    /// What reports call the table. Folders are left out, since they may be absolute paths.
    pub fn title(&self) -> String {
        if let Some((table, _)) = &self.table {
            return table.rsplit('.').next().unwrap_or(table).trim_matches('"').to_owned();
        }
        let names = self.files.iter().filter_map(|(path, _)| path.rsplit(['/', '\\']).next());
        match names.collect::<Vec<_>>()[..] {
            [first, _, _, _, .., last] => format!("{first}, …, {last}"),
            ref few => few.join(", "),
        }
    }
}
