//! What a dialect must say. A method has a default only where standard SQL has the form.

use std::path::Path;

use super::nodes::{FromItem, Sql, SqlExtension};
use crate::base::diagnostic::Diagnostic;
use crate::data::CellKind;
use crate::data::mapping::{Slot, Source};

/// The template of a function that a dialect has under its [`SqlExtension`]'s name, in snake case.
pub const BY_NAME: &str = "{name}({..})";

/// [`SqlExtension::ExactSum`] where decimals have 38 digits, and only text converts to them exactly.
pub const SUM_IN_DECIMALS: &str = "CASE WHEN min(nullif(abs({0}), 0)) < 1e-9 THEN sum({0})
ELSE CAST(CAST(sum(CAST(CAST({0} AS {text}) AS DECIMAL(38, 18))) AS {text}) AS DOUBLE) END";

pub trait Dialect: Sync {
    fn profile(&self) -> &'static DialectProfile;

    fn quoted_name(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// The text has no backslash and no control character.
    fn quoted_text(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    /// A literal of double precision, from digits such as `3`, `-0.5` or `1e-13`.
    fn double(&self, digits: &str) -> String;

    /// `{0}` stands for the first operand, `{..}` for a list of all, `{text}` for the type of text, and
    /// `\n` for where a line may break. The result must bind as tightly as a call does.
    fn template(&self, function: SqlExtension) -> &'static str;

    /// The files of a source as a relation, with its columns if they are known without an engine.
    /// `sources` are that source, and the one that joins it or else the same again.
    fn read_files(
        &self,
        folder: &Path,
        sources: [&Source; 2],
    ) -> Result<(FromItem, Option<TableColumns>), Diagnostic>;

    /// For a script, which cannot see a table's columns. The engine itself must find whether a
    /// column is in the table, in the joined one, or absent. `codes` are the slots that hold codes.
    fn bind_unseen(
        &self,
        source: &Source,
        codes: &[Slot],
        table: FromItem,
        joined: Option<FromItem>,
    ) -> Result<SlotBinding, Diagnostic>;
}

/// The fixed words and habits of a dialect.
pub struct DialectProfile {
    /// As `--dialect` has it.
    pub name: &'static str,
    pub title: &'static str,
    pub text_type: &'static str,
    pub double_type: &'static str,
    /// What stands before a group's number in the replacement of a pattern.
    pub group_mark: char,
    /// The clause that keeps one row.
    pub one_row: &'static str,
    /// The clause that keeps the planner from merging a subquery into its user, if it needs one.
    pub fence: Option<&'static str>,
    /// Whether it plans a long chain of queries faster as subqueries than under `WITH`.
    pub prefers_subqueries: bool,
    /// Whether it must be told which side of a join to copy to every machine.
    pub takes_broadcast_hint: bool,
    /// The statements that open a session or a script.
    pub settings: &'static [&'static str],
    /// Starts a transaction that sees all tables as of one moment.
    pub begin: Option<&'static str>,
    /// A statement of a script that follows all that read the site's tables.
    pub after_reading: Option<&'static str>,
    /// The template of a statement that fails with the `fault` of the subquery `{0}`, unless NULL.
    pub failure: &'static str,
    pub storage: TableStorage,
}

/// Where a script keeps the steps that are worked out once.
#[derive(Clone, Copy)]
pub enum TableStorage {
    /// `analyze` is the template of a statement that must follow the making of the table `{0}`.
    Temporary { analyze: Option<&'static str> },
    /// It has no temporary tables, so the steps are lasting ones until the results are cached.
    Schema {
        /// What follows the name of a lasting table.
        format: &'static str,
        before_results: &'static str,
        /// The template of a statement after which the view `{0}` no longer reads its steps.
        cache: &'static str,
        after_results: &'static str,
    },
}

pub type TableColumns = Vec<(String, CellKind)>;

/// An expression, and how its values are stored.
pub type TypedValue = (Sql, CellKind);

/// The aliases of a source's table, and of the one that it joins.
pub const MAIN_TABLE: &str = "main_table";
pub const JOINED_TABLE: &str = "joined_table";

/// Where the value of each slot of a source comes from.
pub struct SlotBinding {
    pub table: FromItem,
    pub values: Vec<TypedValue>,
    /// For each slot, whether the join supplies it. Empty where a script cannot tell.
    pub are_joined: Vec<bool>,
    /// For each slot, its text if it is a decimal. Empty where the kinds of the values tell.
    pub decimals: Vec<Sql>,
    pub joined: Option<JoinedTable>,
    /// A subquery that reads both tables, and that the values read.
    pub lateral: Option<FromItem>,
}

pub struct JoinedTable {
    pub table: FromItem,
    pub taken: Vec<Sql>,
    /// Each in the main table and in this one.
    pub keys: Vec<[TypedValue; 2]>,
}
