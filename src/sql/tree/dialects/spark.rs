//! Spark SQL.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_checks::{absolute, check_footer, check_partitions, first_spelling};
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{ColumnName, Slot, Source};
use crate::data::{CellKind, Location, is_other_than_parquet};
use crate::sql::tree::{dialect::*, expressions::*, functions::*, nodes::*, queries::*};

/// Spark cannot compose accents, and so refuses them.
const TRIMMED: &str = r"CASE
WHEN octet_length(CAST({0} AS STRING)) = length(CAST({0} AS STRING))
THEN btrim(CAST({0} AS STRING), ' \t\r\n\0')
WHEN CAST({0} AS STRING) RLIKE r'[\u0300-\u036F]'
THEN raise_error('studyc: a cell has accents that are stored apart from their letters')
ELSE regexp_replace(regexp_replace(CAST({0} AS STRING), r'[\xA0\u2007\u202F]', ' '),
r'^[\s\p{Z}\x00]+|[\s\p{Z}\x00]+$', '') END";

pub(super) struct SparkDialect;

impl Dialect for SparkDialect {
    fn profile(&self) -> &'static DialectProfile {
        &DialectProfile {
            name: "spark",
            title: "Spark",
            text_type: "STRING",
            double_type: "DOUBLE",
            group_mark: '$',
            one_row: "LIMIT 1",
            fence: None,
            // Its time for a chain of `WITH` clauses grows with the length squared.
            prefers_subqueries: true,
            takes_broadcast_hint: true,
            settings: &[
                "SET spark.sql.variable.substitute = false",
                "SET spark.sql.parser.escapedStringLiterals = false",
                "SET spark.sql.session.timeZone = UTC",
                // With it, a folder `code=007` gives the number 7.
                "SET spark.sql.sources.partitionColumnTypeInference.enabled = false",
                // With it, the planner can fail on a union of steps that are stored.
                "SET spark.sql.constraintPropagation.enabled = false",
            ],
            begin: None,
            after_reading: None,
            failure: "SELECT raise_error(fault) FROM {0} WHERE fault IS NOT NULL",
            // Even a cached view is planned anew, with all that it reads, wherever it is named.
            // That time doubles with each step that names an earlier one twice.
            storage: TableStorage::Schema {
                format: "USING parquet",
                // A view that is kept as text would look for its steps again.
                before_results: "SET spark.sql.legacy.storeAnalyzedPlanForView = true",
                cache: "CACHE TABLE {0}",
                after_results: "RESET spark.sql.legacy.storeAnalyzedPlanForView",
            },
        }
    }

    fn quoted_name(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    fn quoted_text(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "\\'"))
    }

    fn double(&self, digits: &str) -> String {
        format!("{digits}D")
    }

    fn template(&self, function: SqlExtension) -> &'static str {
        use SqlExtension::*;
        match function {
            Common(_) => BY_NAME,
            Trimmed => TRIMMED,
            FullUpper | CodeUpper => "upper({0})",
            Bytewise => "{0}",
            Matches => "({0} RLIKE {1})",
            RegexpGroup => "regexp_extract({..})",
            ToHex => "hex({0})",
            FromHex => "CAST(conv({0}, 16, 10) AS BIGINT)",
            PlusDays => "date_add({..})",
            MinusDays => "date_add({0}, -{1})",
            PlusMonths => "add_months({..})",
            DaysBetween => "datediff({1}, {0})",
            TimeOfDay => "pmod(unix_micros(CAST({0} AS TIMESTAMP)), 86400000000L)",
            Quotient => "({0} DIV {1})",
            Xor => "({0} ^ {1})",
            HashedBit => "shiftleft(1L, hash({0}) & 31)",
            ExactSum => SUM_IN_DECIMALS,
            EachOf => "explode(array({..}))",
            EachPart => "explode(split({0}, {2}))",
            Series => "range({0}, {2})",
            RowMark => "monotonically_increasing_id()",
        }
    }

    fn read_files(
        &self,
        folder: &Path,
        sources: [&Source; 2],
    ) -> Result<(FromItem, Option<TableColumns>), Diagnostic> {
        let [(path, span)] = sources[0].files.as_slice() else {
            let error =
                Diagnostic::error("for Spark, `file` is one file, folder or glob of Parquet");
            return Err(error
                .at(sources[0].span())
                .help("give each its own table in the data file"));
        };
        check_files(folder, path, sources).map_err(|error| error.at(*span))?;
        let place = match path.contains("://") {
            true => path.to_owned(),
            false => format!("file:{}", absolute(&folder.join(path))),
        };
        Ok((FromItem::table(["parquet".into(), Ident::exact(&place)]), None))
    }

    fn bind_unseen(
        &self,
        source: &Source,
        codes: &[Slot],
        table: FromItem,
        joined: Option<FromItem>,
    ) -> Result<SlotBinding, Diagnostic> {
        let join = source.join.as_ref();
        let columns = Vec::from_iter(source.columns.iter().enumerate().map(|(slot, name)| {
            let may_lack = name.is_optional() || join.is_some_and(|join| !join.on.contains(&slot));
            UnseenColumn { slot, name, may_lack, is_code: codes.contains(&slot) }
        }));
        let joined = join.zip(joined).map(|(join, table)| {
            let wanted = columns.iter().copied().filter(|column| column.may_lack);
            let keys = join.other.columns.iter().zip(columns.len()..);
            let keys = keys.map(|(name, slot)| UnseenColumn {
                slot,
                name,
                may_lack: false,
                is_code: false,
            });
            let taken = wanted.clone().flat_map(|column| {
                let forms =
                    ["cell", "lacks"].into_iter().chain(column.is_code.then_some("decimal"));
                forms.map(move |form| column.alias(form).into())
            });
            let pairs = join.on.iter().zip(keys.clone()).map(|(slot, key)| {
                [columns[*slot].read(MAIN_TABLE, "cell"), key.read(JOINED_TABLE, "cell")]
                    .map(|key| (key, CellKind::Other))
            });
            let table = as_cells(table, &Vec::from_iter(wanted.chain(keys)));
            JoinedTable { table, taken: taken.collect(), keys: pairs.collect() }
        });
        let values = columns.iter().map(|column| column.value("cell", join.is_some()));
        let values = values.map(|value| (value, CellKind::Other)).collect();
        let decimals =
            columns.iter().map(|column| column.value("decimal", join.is_some())).collect();
        let table = as_cells(table, &columns);
        Ok(SlotBinding { table, values, are_joined: Vec::new(), decimals, joined, lateral: None })
    }
}

/// As far as this machine can see the files.
fn check_files(folder: &Path, path: &str, sources: [&Source; 2]) -> Result<(), Diagnostic> {
    if is_other_than_parquet(path) {
        let error = Diagnostic::error("Spark reads tables and Parquet, and this is neither");
        return Err(error.help("save it as Parquet, or write `table = \"schema.name\"`"));
    }
    let local = path.strip_prefix("file://").or((!path.contains("://")).then_some(path));
    let Some(local) = local else { return Ok(()) };
    Location::refuse_table_formats(folder, [local])?;
    let place = folder.join(local);
    let files = Source::of_file(local, sources[0].span(), Default::default());
    for path in Location::Folder(folder.to_owned()).visible_files(&files) {
        let Some(columns) = Location::parquet_columns(&path) else { continue };
        check_footer("Spark", &path, &columns, sources)?;
        // Spark finds partitions only below a folder that it is given.
        let above = if place.is_dir() { &place } else { path.parent().unwrap_or(&path) };
        let help = "let `file` be the folder above the partitions, without a glob";
        check_partitions("Spark", above, &columns, sources).map_err(|error| error.help(help))?;
    }
    Ok(())
}

/// A column that [`as_cells`] gives in up to three forms: `cell`, `lacks` and `decimal`.
#[derive(Clone, Copy)]
struct UnseenColumn<'a> {
    slot: Slot,
    name: &'a ColumnName,
    may_lack: bool,
    is_code: bool,
}

impl UnseenColumn<'_> {
    fn alias(self, form: &str) -> Ident {
        format!("{form}_{}", self.slot).into()
    }

    fn read(self, table: &'static str, form: &str) -> Sql {
        Ident::from(table).col(self.alias(form))
    }

    /// From the main table if that has it, and otherwise from the joined one.
    fn value(self, form: &str, has_join: bool) -> Sql {
        let in_main = when(!self.read(MAIN_TABLE, "lacks"), self.read(MAIN_TABLE, form));
        let problem = string(format!("no table has the column `{}`", self.name.name));
        let absent =
            if self.name.is_optional() { null() } else { template("raise_error({0})", problem) };
        match (self.may_lack, has_join) {
            (false, _) => self.read(MAIN_TABLE, form),
            (true, false) => in_main.end(),
            (true, true) => in_main
                .when(self.read(JOINED_TABLE, "lacks"), absent)
                .otherwise(self.read(JOINED_TABLE, form)),
        }
    }
}

/// Each column as text, and for those that the table may lack, whether it does. Codes that are
/// decimals also come with their last zeros.
fn as_cells(table: FromItem, columns: &[UnseenColumn]) -> FromItem {
    // A name means a column of the table before an alias that stands earlier in the same `SELECT`.
    let doubtful = columns.iter().filter(|column| column.may_lack);
    let names = BTreeSet::from_iter(doubtful.map(|column| first_spelling(column.name)));
    let mut items = Vec::from_iter(names.iter().map(|name| template("array(0)", ()).named(name)));
    for column in columns {
        let name = Sql::from(first_spelling(column.name));
        let kind = template("typeof({0})", &name);
        let text = name.cast(SqlType::Text);
        let number = template("try_cast({0} AS DOUBLE)", &text);
        // Spark writes the double 10000000 as `1.0E7`.
        let is_whole = (&number % int(1)).equals(0).and(abs(&number).lt(9e15));
        let is_decimal = kind.like("decimal%");
        let whole = number.cast(SqlType::BigInt).cast(SqlType::Text);
        let stripped = regexp_replace(&text, string("[.]?0*$"), string(""));
        let cell = when(kind.is_in(["double", "float"]).and(is_whole), whole)
            .when(is_decimal.and(text.like("%.%")), stripped)
            .otherwise(&text);
        let lacks = kind.equals(string("array<int>"));
        items.extend(column.may_lack.then(|| lacks.named(column.alias("lacks"))));
        items.push(cell.named(column.alias("cell")));
        items.extend(
            column.is_code.then(|| text.only_if(is_decimal).named(column.alias("decimal"))),
        );
    }
    select(items).from(table).into()
}
