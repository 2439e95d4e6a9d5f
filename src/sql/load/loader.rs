//! What the readers of all tables share while the steps are made.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ledger::TableLedger;
use super::loaded::MappedColumns;
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::data::Location;
use crate::data::mapping::{Mapping, SourceFormat};
use crate::sql::steps::SqlSteps;
use crate::sql::tree::*;

/// Asks an engine for the columns of a query.
pub type ColumnLookup<'a> = &'a mut dyn FnMut(&str) -> Result<TableColumns, Diagnostic>;

pub struct Loader<'a> {
    pub steps: &'a mut SqlSteps,
    pub mapping: &'a Mapping,
    pub location: &'a Location,
    pub codes: &'a BTreeSet<Arc<CodeSet>>,
    /// Those of the `codes`.
    pub systems: BTreeSet<String>,
    pub columns: MappedColumns,
    pub lookup: Option<ColumnLookup<'a>>,
    pub ledger: Vec<TableLedger>,
    /// Queries of the ids that are stored as text.
    pub text_ids: Vec<Select>,
}

impl<'a> Loader<'a> {
    pub fn new(
        steps: &'a mut SqlSteps,
        (mapping, location): (&'a Mapping, &'a Location),
        codes: &'a BTreeSet<Arc<CodeSet>>,
        lookup: Option<ColumnLookup<'a>>,
    ) -> Self {
        let systems = codes.iter().flat_map(|set| set.systems()).map(str::to_owned).collect();
        let columns = MappedColumns::of(mapping.schema());
        let (ledger, text_ids) = Default::default();
        Loader { steps, mapping, location, codes, systems, columns, lookup, ledger, text_ids }
    }

    /// The rows of a table that have no `fault`, after a check that they all are such.
    pub fn sound_rows(&mut self, table: &Ident, format: &SourceFormat) -> FromItem {
        if format.skips_bad_rows {
            return select("*").from(table).filter(col("fault").is_null()).alias("sound");
        }
        self.steps.check(table.clone(), "Stop at a bad row.");
        table.into()
    }
}
