//! The dialects. A new one is a file here, and a line in [`DialectRef::ALL`].

mod duckdb;
mod file_checks;
mod postgres;
mod spark;

use super::dialect::Dialect;
use super::nodes::{Query, Sql, SqlStatement};
use super::printer::SqlPrinter;

/// One of the dialects. It cannot be compared, so that only its own file can decide for it.
#[derive(Clone, Copy)]
pub struct DialectRef(&'static dyn Dialect);

impl DialectRef {
    pub const POSTGRES: DialectRef = DialectRef(&postgres::PostgresDialect);
    pub const SPARK: DialectRef = DialectRef(&spark::SparkDialect);
    pub const DUCKDB: DialectRef = DialectRef(&duckdb::DuckDbDialect);
    pub const ALL: [DialectRef; 3] = [Self::POSTGRES, Self::SPARK, Self::DUCKDB];

    pub fn name(self) -> &'static str {
        self.profile().name
    }

    pub(in crate::sql) fn print(self, query: impl Into<Query>) -> String {
        SqlPrinter(self.0).query(&query.into()).render()
    }

    pub(in crate::sql) fn statements(self, statement: &SqlStatement) -> Vec<String> {
        SqlPrinter(self.0).statements(statement)
    }

    /// Whether it takes more than so many characters.
    pub(in crate::sql) fn is_longer(self, value: &Sql, length: usize) -> bool {
        SqlPrinter(self.0).expression(value).room_after(length).is_none()
    }
}

impl std::ops::Deref for DialectRef {
    type Target = dyn Dialect;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl std::fmt::Debug for DialectRef {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
