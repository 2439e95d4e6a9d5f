//! A table of the mapping as a query that has a column for each slot, with its join applied.

use super::cells::{SourceCell, SourceRows};
use super::ids::join_key;
use super::loader::Loader;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{nearest, same_letters};
use crate::data::mapping::{ColumnName, Slot, Source};
use crate::data::{CellKind, Location};
use crate::sql::steps::plain_name;
use crate::sql::tree::*;

/// A source's table or files, with its columns unless no engine is at hand to ask.
type SourceTable = (FromItem, Option<TableColumns>);

impl Loader<'_> {
    /// `mapped` is the source itself, or the one that joins it.
    fn table_of(&mut self, source: &Source, mapped: &Source) -> Result<SourceTable, Diagnostic> {
        let dialect = self.steps.dialect;
        let Location::Folder(folder) = self.location else {
            let help = "write them out with `studyc simulate`, and use its `data.toml`";
            return Err(Diagnostic::error("simulated people are in no table or file").help(help));
        };
        let ((table, mut header), span) = match &source.table {
            Some((table, span)) => ((FromItem::of_site(table), None), *span),
            None => (dialect.read_files(folder, [source, mapped])?, source.files[0].1),
        };
        if let (None, Some(lookup)) = (&header, &mut self.lookup) {
            let columns = lookup(&dialect.print(select("*").from(&table)));
            header = Some(columns.map_err(|error| error.at(span))?);
        }
        Ok((table, header))
    }

    /// `codes` are the slots that hold codes, besides the columns that match a pattern.
    pub fn rows<'s>(
        &mut self,
        source: &'s Source,
        codes: &[Slot],
    ) -> Result<SourceRows<'s>, Diagnostic> {
        let dialect = self.steps.dialect;
        let (table, header) = self.table_of(source, source)?;
        let other =
            source.join.as_ref().map(|join| self.table_of(&join.other, source)).transpose()?;
        let (matched_titles, matched) = matching(source, header.as_ref())?;
        let mut binding = match &header {
            Some(header) => bind(source, table, header, other)?,
            None => dialect.bind_unseen(source, codes, table, other.map(|(table, _)| table))?,
        };
        binding.values.extend(matched);
        let titles =
            source.columns.iter().map(|column| column.name.trim_end_matches('|').to_owned());
        let mut cells = Vec::new();
        let mut columns = Vec::new();
        for (slot, (title, (value, kind))) in
            titles.chain(matched_titles).zip(&binding.values).enumerate()
        {
            let name = Ident::from(format!("c{slot}_{}", plain_name(&title)));
            columns.push(value.named(&name));
            let column = Sql::from(name);
            let is_joined = match binding.are_joined.get(slot) {
                None if header.is_none() => column.is_null(),
                known => (known == Some(&true)).into(),
            };
            let decimal = binding.decimals.get(slot).cloned();
            let decimal =
                decimal.or((*kind == CellKind::Decimal).then(|| value.cast(SqlType::Text)));
            let is_code = codes.contains(&slot) || slot >= source.columns.len();
            let with_zeros = decimal.filter(|_| is_code).map(|text| {
                // More places than four are a database's default.
                let has_few_places = length(split_part(&text, '.', 2)).between(1, 4);
                columns.push(text.only_if(has_few_places).named(format!("z{slot}")));
                Ident::from(format!("z{slot}")).into()
            });
            cells.push(SourceCell { column, title, kind: *kind, is_joined, with_zeros });
        }
        let query = self.joined(source, columns, binding);
        Ok(SourceRows { query, cells, title: source.title(), format: &source.format, dialect })
    }

    /// The columns and `unjoined`, from a source's table and the one that it joins.
    fn joined(
        &mut self,
        source: &Source,
        columns: Vec<SelectItem>,
        binding: SlotBinding,
    ) -> Select {
        let other = Ident::from(JOINED_TABLE);
        let join = source.join.as_ref().zip(binding.joined);
        let unjoined =
            if join.is_some() { other.col(key_column(0)).is_null() } else { false.into() };
        let mut query =
            select((columns, unjoined.named("unjoined"))).from(binding.table.alias(MAIN_TABLE));
        if let Some((join, joined)) = join {
            let same = joined.keys.iter().enumerate();
            let same = same.map(|(at, [key, _])| {
                other.col(key_column(at)).equals(join_key(key, &source.format))
            });
            query = query.left_join(self.partners(&join.other, &joined).alias(&other), all(same));
        }
        binding.lateral.into_iter().fold(query, Select::cross_join)
    }

    /// The rows that a join can find, checked to have one for each key.
    fn partners(&mut self, source: &Source, joined: &JoinedTable) -> Ident {
        let title = source.title();
        let names = Vec::from_iter((0..joined.keys.len()).map(key_column));
        let keys = joined.keys.iter().zip(&names);
        let keys = keys.map(|([_, key], name)| join_key(key, &source.format).named(name));
        let query =
            select_distinct((keys, &joined.taken[..])).from(joined.table.alias(JOINED_TABLE));
        let comment = format!("What the join takes from {title}.");
        let table = self.steps.table(&format!("joined {title}"), &comment, query);
        let fault = string(format!(
            "in `{title}`, two rows have the same join key and other values; join on columns that single out one row"
        ));
        let repeats = select(fault.named("fault"))
            .from(&table)
            .filter(names.iter().map(|key| Sql::from(key).not_null()))
            .group_by(names)
            .having(count_rows().gt(1));
        self.steps.refuse("repeated keys", "Keys that find several rows.", repeats);
        table
    }
}

fn key_column(position: usize) -> Ident {
    format!("join_key_{position}").into()
}

fn find(table: &'static str, header: &TableColumns, column: &ColumnName) -> Option<TypedValue> {
    let names = Vec::from_iter(header.iter().map(|(name, _)| name.clone()));
    let spelling = column.spelling_in(&names)?;
    let (name, kind) = header.iter().find(|(name, _)| same_letters(name, spelling))?;
    Some((Ident::from(table).col(Ident::exact(name)), *kind))
}

/// The join is made only if the table lacks a column.
fn bind(
    source: &Source,
    table: FromItem,
    header: &TableColumns,
    other: Option<SourceTable>,
) -> Result<SlotBinding, Diagnostic> {
    let (other, other_header) = other.unzip();
    let other_header = other_header.flatten().unwrap_or_default();
    let mut values = Vec::new();
    let mut taken = Vec::new();
    let mut are_joined = Vec::new();
    for column in &source.columns {
        let found = find(MAIN_TABLE, header, column);
        are_joined.push(other.is_some() && found.is_none());
        let found = found.or_else(|| {
            find(JOINED_TABLE, &other_header, column)
                .inspect(|(value, _)| taken.push(value.clone()))
        });
        let blank = column.is_optional().then(|| (null_of(SqlType::Text), CellKind::Absent));
        values.push(found.or(blank).ok_or_else(|| absent(column, source, header))?);
    }
    let mut joined = None;
    if let Some((join, table)) =
        source.join.as_ref().zip(other).filter(|_| are_joined.contains(&true))
    {
        let mut keys = Vec::new();
        for (slot, theirs) in join.on.iter().zip(&join.other.columns) {
            let ours = &source.columns[*slot];
            keys.push([
                find(MAIN_TABLE, header, ours).ok_or_else(|| absent(ours, source, header))?,
                find(JOINED_TABLE, &other_header, theirs)
                    .ok_or_else(|| absent(theirs, &join.other, &other_header))?,
            ]);
        }
        joined = Some(JoinedTable { table, taken, keys });
    }
    Ok(SlotBinding { table, values, are_joined, decimals: Vec::new(), joined, lateral: None })
}

/// The names and values of the columns that match a pattern.
fn matching(
    source: &Source,
    header: Option<&TableColumns>,
) -> Result<(Vec<String>, Vec<TypedValue>), Diagnostic> {
    let fits = |pattern: &glob::Pattern, name: &str| pattern.matches(&name.to_lowercase());
    for (pattern, span) in &source.column_patterns {
        let problem = match header {
            None => "without the table at hand, it is not known which columns match".to_owned(),
            Some(header) if header.iter().any(|(name, _)| fits(pattern, name)) => continue,
            _ => format!("no column of `{}` matches", source.title()),
        };
        let error = Diagnostic::error(format!("{problem} `{pattern}`"));
        return Err(error.at(*span).help("list the columns"));
    }
    let patterns = &source.column_patterns;
    let columns = header.into_iter().flatten();
    let columns =
        columns.filter(|(name, _)| patterns.iter().any(|(pattern, _)| fits(pattern, name)));
    let table = Ident::from(MAIN_TABLE);
    Ok(columns.map(|(name, kind)| (name.clone(), (table.col(Ident::exact(name)), *kind))).unzip())
}

fn absent(column: &ColumnName, source: &Source, header: &TableColumns) -> Diagnostic {
    let error = Diagnostic::error(format!("`{}` has no column `{}`", source.title(), column.name));
    match nearest(&column.name, header.iter().map(|(name, _)| name.as_str())) {
        Some(name) => error.at(column.span).help(format!("did you mean `{name}`?")),
        None => error.at(column.span),
    }
}
