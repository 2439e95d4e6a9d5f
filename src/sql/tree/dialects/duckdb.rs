//! DuckDB.

use std::path::Path;

use super::file_checks::{absolute, check_footer, check_partitions};
use super::postgres::PostgresDialect;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::data::mapping::{Slot, Source};
use crate::data::{Location, TableDescription, describe};
use crate::sql::tree::{dialect::*, expressions::*, functions::*, nodes::*, queries::*};

const TRIMMED: &str = r"CASE
WHEN strlen(CAST({0} AS VARCHAR)) = length(CAST({0} AS VARCHAR))
AND ascii(CAST({0} AS VARCHAR)) > 32 AND ascii(right(CAST({0} AS VARCHAR), 1)) > 32
THEN CAST({0} AS VARCHAR)
ELSE nfc_normalize(regexp_replace(
replace(replace(replace(CAST({0} AS VARCHAR), chr(160), ' '), chr(8199), ' '), chr(8239), ' '),
'^[\s\p{Z}\x00]+|[\s\p{Z}\x00]+$', '', 'g')) END";

const READ_PARQUET: &str = "read_parquet({0}, hive_partitioning = false, binary_as_string = true)";
const READ_CSV: &str = "read_csv({0},
auto_detect = false, header = false, hive_partitioning = false,
skip = {1}, delim = {2}, quote = {3}, escape = {3},
columns = {4})";

pub(super) struct DuckDbDialect;

impl Dialect for DuckDbDialect {
    fn profile(&self) -> &'static DialectProfile {
        &DialectProfile {
            name: "duckdb",
            title: "DuckDB",
            text_type: "VARCHAR",
            double_type: "DOUBLE",
            group_mark: '\\',
            one_row: "LIMIT 1",
            fence: None,
            prefers_subqueries: false,
            takes_broadcast_hint: false,
            settings: &["SET TimeZone = 'UTC'"],
            begin: Some("BEGIN"),
            after_reading: None,
            failure: "SELECT error(fault) FROM {0} WHERE fault IS NOT NULL",
            storage: TableStorage::Temporary { analyze: None },
        }
    }

    fn double(&self, digits: &str) -> String {
        if digits.contains('e') { digits.to_owned() } else { format!("{digits}e0") }
    }

    fn template(&self, function: SqlExtension) -> &'static str {
        use SqlExtension::*;
        match function {
            Common(_) | Xor => BY_NAME,
            PlusDays | MinusDays | PlusMonths | DaysBetween | EachOf | Series | RowMark => {
                PostgresDialect.template(function)
            }
            Trimmed => TRIMMED,
            FullUpper | CodeUpper => "upper(replace({0}, chr(223), 'ss'))",
            Bytewise => "{0}",
            Matches => "regexp_matches({..})",
            RegexpGroup => "regexp_extract({..})",
            ToHex => "hex({0})",
            FromHex => "CAST('0x' || {0} AS BIGINT)",
            TimeOfDay => "epoch_us(CAST(CAST({0} AS TIMESTAMP) AS TIME))",
            Quotient => "({0} // {1})",
            HashedBit => "(CAST(1 AS BIGINT) << CAST(hash({0}) & 31 AS BIGINT))",
            ExactSum => SUM_IN_DECIMALS,
            EachPart => "unnest(string_split({0}, {1}))",
        }
    }

    fn read_files(
        &self,
        folder: &Path,
        sources: [&Source; 2],
    ) -> Result<(FromItem, Option<TableColumns>), Diagnostic> {
        let source = sources[0];
        let files = describe(source, &Location::Folder(folder.to_owned()))?;
        for file in &files {
            check_file(file, sources).map_err(|error| error.at(source.span()))?;
        }
        let first = &files[0];
        // Files with other columns than the first would each need their own mapping.
        let odd =
            files.iter().find(|file| file.columns != first.columns || file.text != first.text);
        if let Some(odd) = odd {
            let [odd, first] = [odd, first].map(|file| file.path.display());
            let error = Diagnostic::error(format!("`{odd}` differs in form from `{first}`"));
            let help = "for DuckDB, give each form its own table in the data file";
            return Err(error.at(source.files[0].1).help(help));
        }
        // DuckDB takes every path for a glob.
        let paths = files.iter().map(|file| string(glob::Pattern::escape(&absolute(&file.path))));
        let (relation, columns) = reader(template("[{..}]", paths), first, source.header.is_none());
        Ok((relation, Some(columns)))
    }

    fn bind_unseen(
        &self,
        source: &Source,
        _: &[Slot],
        _: FromItem,
        _: Option<FromItem>,
    ) -> Result<SlotBinding, Diagnostic> {
        let error = Diagnostic::error("a script for DuckDB reads files, and this is a table");
        Err(error.at(source.span()).help("export it, and write `file = \"name.parquet\"`"))
    }
}

fn check_file(file: &TableDescription, sources: [&Source; 2]) -> Result<(), Diagnostic> {
    let format = &sources[0].format;
    if file.text.is_none() {
        let columns = Location::parquet_columns(&file.path).unwrap_or_default();
        check_footer("DuckDB", &file.path, &columns, sources)?;
    } else if format.has_backslash_escapes || format.has_joined_rows {
        let error = Diagnostic::error("`backslash_escapes` and `joined_rows` have no form in SQL");
        return Err(error.help("save the file as Parquet, or run the study on the built-in engine"));
    }
    let folders = file.path.parent().unwrap_or(&file.path);
    let help = "save the column in the files, or run the study on the built-in engine";
    check_partitions("DuckDB", folders, &file.columns, sources).map_err(|error| error.help(help))
}

/// The rows and columns of files that all have the form of `first`.
fn reader(paths: Sql, first: &TableDescription, has_header: bool) -> (FromItem, TableColumns) {
    let mut columns = first.columns.clone();
    let Some(text) = &first.text else {
        return (FromItem::new(FromSource::Function(template(READ_PARQUET, paths))), columns);
    };
    for at in 0..columns.len() {
        let is_taken = columns[..at].iter().any(|(name, _)| same_letters(name, &columns[at].0));
        if is_taken || columns[at].0.is_empty() {
            columns[at].0 = format!("unnamed {at}");
        }
    }
    let types = columns.iter().map(|(name, _)| template("{0}: 'VARCHAR'", string(name)));
    let quote = string(if text.has_quotes { "\"" } else { "" });
    let skip = Sql::from(text.lines_above);
    let options = (paths, skip, char::from(text.separator), quote, template("{{..}}", types));
    let file = FromItem::new(FromSource::Function(template(READ_CSV, options)));

    let names = Vec::from_iter(columns.iter().map(|(name, _)| Ident::exact(name)));
    let cells = names.iter().map(|name| {
        let cell = Sql::from(name);
        let is_padded = cell.like(" %\"%\"%").and(template("ltrim({0})", &cell).like("\"%"));
        let checked =
            when(is_padded, error("a space stands before a quoted cell")).otherwise(&cell);
        if text.has_quotes { checked.named(name) } else { cell.into() }
    });
    // Blank lines and repeated headers are no rows.
    let line = template("concat({..})", &names[..]);
    let header = String::from_iter(first.columns.iter().map(|(name, _)| name.as_str()));
    let is_row = !trim(&line).is_in([""].into_iter().chain(has_header.then_some(&*header)));
    let has_ctrl_z = template("contains({0}, chr(26))", line);
    let is_row = when(has_ctrl_z, error("a file has a Ctrl-Z")).otherwise(is_row);
    (select(cells).from(file).filter(is_row).into(), columns)
}

fn error(message: &str) -> Sql {
    template("error({0})", string(message))
}
