//! PostgreSQL.

use std::path::Path;

use super::file_checks::first_spelling;
use crate::base::diagnostic::Diagnostic;
use crate::data::CellKind;
use crate::data::mapping::{Slot, Source};
use crate::sql::tree::{dialect::*, expressions::*, functions::*, nodes::*, queries::*};

/// A session's zone may come from its client or its account, and the server's is then hidden.
const SET_ZONE: &str = "DO $$ DECLARE zone text := coalesce(
  (SELECT substr(setting, 10) FROM pg_db_role_setting, unnest(setconfig) AS setting
    WHERE setting ILIKE 'timezone=%' AND setrole = 0
    AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    ORDER BY setdatabase DESC LIMIT 1),
  (SELECT setting FROM pg_settings
    WHERE name = 'TimeZone' AND source NOT IN ('client', 'user', 'database user')));
BEGIN
  PERFORM set_config('TimeZone', coalesce(zone, 'UTC'), false);
  PERFORM set_config('studyc.zone_is_known', CAST(zone IS NOT NULL AS text), false);
END $$";

/// Fails if the zone is hidden and a table that the transaction has read has a `timestamptz`.
const CHECK_ZONE: &str = "DO $$ BEGIN
IF current_setting('studyc.zone_is_known') = 'false' AND EXISTS (
  SELECT FROM pg_locks JOIN pg_class ON pg_class.oid = relation
  JOIN pg_attribute ON attrelid = relation JOIN pg_type ON pg_type.oid = atttypid
  WHERE pid = pg_backend_pid() AND relnamespace <> 'pg_catalog'::regnamespace
  AND typoutput = 'timestamptz_out'::regproc)
THEN RAISE object_not_in_prerequisite_state USING MESSAGE =
  'a table has a timestamptz, and the time zone of your client or account hides that of the server; '
  'connect without one (see PGTZ and PGOPTIONS), or give the database its own with ALTER DATABASE';
END IF; END $$";

/// A `timestamptz` at local midnight loses its offset, and so has no time.
const TRIMMED: &str = r#"CASE
WHEN pg_typeof({0}) = 'timestamptz'::regtype
THEN regexp_replace(CAST({0} AS text), ' 00:00:00[-+].*', ' 00:00:00')
WHEN octet_length(CAST({0} AS text)) = length(CAST({0} AS text))
THEN btrim(CAST({0} AS text), E' \t\r\n')
ELSE regexp_replace(regexp_replace(normalize(CAST({0} AS text)), $$[\xA0\u2007\u202F]$$, ' ', 'g'),
$$^[\s\x85\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000]+|[\s\x85\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000]+$ $$, '', 'gx')
END COLLATE "default""#;

/// A column of unknown type as text. The decimal `7.00` is the number 7.
const AS_CELL: &str = "CASE
WHEN pg_typeof({0}) = 'numeric'::regtype
THEN trim_scale(CAST({0} AS text)::numeric)::text
WHEN pg_typeof({0}) = 'timestamptz'::regtype
THEN regexp_replace(CAST({0} AS text), ' 00:00:00[-+].*', ' 00:00:00')
ELSE CAST({0} AS text) END";

const AS_DECIMAL: &str = "CASE WHEN pg_typeof({0}) = 'numeric'::regtype THEN CAST({0} AS text) END";

pub(super) struct PostgresDialect;

impl Dialect for PostgresDialect {
    fn profile(&self) -> &'static DialectProfile {
        &DialectProfile {
            name: "postgres",
            title: "PostgreSQL",
            text_type: "text",
            double_type: "float8",
            group_mark: '\\',
            one_row: "LIMIT 1",
            fence: Some("OFFSET 0"),
            prefers_subqueries: false,
            takes_broadcast_hint: false,
            settings: &[
                // Zoned times take their day in the database's zone.
                "RESET TIME ZONE",
                SET_ZONE,
                "SET DateStyle = ISO",
                "SET extra_float_digits = 1",
                // Every join is of whole tables, whose sizes the planner underrates behind views.
                "SET enable_nestloop = off",
                "SET jit = off",
                // A small sample of each step tells the planner enough.
                "SET default_statistics_target = 10",
            ],
            begin: Some("BEGIN ISOLATION LEVEL REPEATABLE READ"),
            after_reading: Some(CHECK_ZONE),
            failure: "DO $$ DECLARE found text := {0};\nBEGIN IF found IS NOT NULL THEN RAISE EXCEPTION '%', found; END IF; END $$",
            storage: TableStorage::Temporary { analyze: Some("ANALYZE {0}") },
        }
    }

    fn double(&self, digits: &str) -> String {
        format!("{digits}::float8")
    }

    fn template(&self, function: SqlExtension) -> &'static str {
        use SqlExtension::*;
        match function {
            Common(_) => BY_NAME,
            Trimmed => TRIMMED,
            FullUpper => "upper(replace({0}, chr(223), 'ss'))",
            CodeUpper => "upper({0})",
            Bytewise => "{0} COLLATE \"C\"",
            Matches => "({0} ~ {1})",
            RegexpGroup => "(regexp_match({0}, {1}))[{2}]",
            ToHex => "encode(convert_to({0}, 'UTF8'), 'hex')",
            FromHex => "CAST(CAST('x' || lpad({0}, 16, '0') AS bit(64)) AS BIGINT)",
            PlusDays => "({0} + {1})",
            MinusDays => "({0} - {1})",
            PlusMonths => "CAST({0} + {1} * INTERVAL '1 month' AS DATE)",
            DaysBetween => "({1} - {0})",
            TimeOfDay => {
                "CAST(date_part('epoch', CAST(CAST({0} AS TIMESTAMP) AS TIME)) * 1000000 AS BIGINT)"
            }
            Quotient => "({0} / {1})",
            Xor => "({0} # {1})",
            HashedBit => "(CAST(1 AS BIGINT) << (hashtext({0}) & 31))",
            ExactSum => "CAST(sum(CAST({0} AS numeric)) AS float8)",
            EachOf => "unnest(ARRAY[{..}])",
            EachPart => "unnest(string_to_array({0}, {1}))",
            Series => "generate_series({0}, {1})",
            RowMark => "row_number() OVER ()",
        }
    }

    fn read_files(
        &self,
        _: &Path,
        [source, _]: [&Source; 2],
    ) -> Result<(FromItem, Option<TableColumns>), Diagnostic> {
        let error = Diagnostic::error("PostgreSQL reads tables, and this is a file");
        Err(error.at(source.files[0].1).help("load it, and write `table = \"schema.name\"`"))
    }

    fn bind_unseen(
        &self,
        source: &Source,
        _: &[Slot],
        table: FromItem,
        joined: Option<FromItem>,
    ) -> Result<SlotBinding, Diagnostic> {
        let joined = source.join.as_ref().zip(joined).map(|(join, table)| {
            let keys = join.on.iter().zip(&join.other.columns).map(|(slot, other)| {
                [(MAIN_TABLE, &source.columns[*slot]), (JOINED_TABLE, other)]
                    .map(|(table, column)| as_cell(Ident::from(table).col(first_spelling(column))))
            });
            JoinedTable { table, taken: vec![star(JOINED_TABLE)], keys: keys.collect() }
        });
        let lateral = innermost_columns(source, joined.is_some());
        let alias = Ident::from(if lateral.is_some() { "cells" } else { MAIN_TABLE });
        let columns = source.columns.iter().map(|column| alias.col(first_spelling(column)));
        let values = columns.clone().map(as_cell).collect();
        let decimals = columns.map(|column| template(AS_DECIMAL, column)).collect();
        Ok(SlotBinding { table, values, are_joined: Vec::new(), decimals, joined, lateral })
    }
}

fn as_cell(column: Sql) -> TypedValue {
    (template(AS_CELL, column), CellKind::Other)
}

fn star(table: &'static str) -> Sql {
    Sql::new(SqlNode::Star(Some(table.into())))
}

fn lateral(query: Select, alias: &'static str) -> FromItem {
    FromItem::new(FromSource::Lateral(query.into())).alias(alias)
}

/// A name means the innermost column that has it. So the main table stands innermost, then the
/// joined one, and then a blank for each optional column. `None` if there is only the first.
fn innermost_columns(source: &Source, has_join: bool) -> Option<FromItem> {
    // A column may be mapped twice, and be optional only once.
    let mut columns = Vec::from_iter(&source.columns);
    columns.sort_by_key(|column| (first_spelling(column), column.is_optional()));
    columns.dedup_by_key(|column| first_spelling(column));
    let optional = Vec::from_iter(columns.iter().filter(|column| column.is_optional()));
    let blanks = optional.iter().map(|column| null_of(SqlType::Text).named(first_spelling(column)));
    let scopes = [
        has_join.then(|| select(star(JOINED_TABLE))),
        (!optional.is_empty()).then(|| select(blanks)),
    ];
    let mut query = select(columns.iter().copied().map(first_spelling))
        .from(select(star(MAIN_TABLE)).alias("main_first"));
    for scope in scopes.iter().flatten() {
        query =
            select("found.*").from(scope.alias("otherwise")).cross_join(lateral(query, "found"));
    }
    scopes.iter().any(Option::is_some).then(|| lateral(query, "cells"))
}
