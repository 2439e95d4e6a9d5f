//! What became of the rows of each table.

use std::collections::BTreeSet;

use crate::data::{Account, RowOutcome};
use crate::sql::tallies::tallies;
use crate::sql::tree::*;

/// Rows that have an `id`, with a test for each of their outcomes.
pub type LedgerPart = (FromItem, Vec<(RowOutcome, Sql)>);

pub struct TableLedger {
    /// With nothing counted yet.
    pub account: Account,
    pub(super) parts: Vec<LedgerPart>,
    /// For a table with a `where`, a query that has a row if any passes.
    pub passing: Option<Select>,
}

impl TableLedger {
    /// A query of one row, with the rows and then the people of each outcome that is given with it.
    pub fn query(&self) -> (Select, Vec<RowOutcome>) {
        let tests = self.parts.iter().flat_map(|(_, tests)| tests);
        let outcomes = Vec::from_iter(BTreeSet::from_iter(tests.map(|(outcome, _)| *outcome)));
        let parts = self.parts.iter().map(|(rows, tests)| {
            let flags = outcomes.iter().map(|outcome| {
                let test = tests.iter().find(|(tested, _)| tested == outcome);
                test.map_or(false.into(), |(_, test)| test.clone()).named(flag(outcome))
            });
            select(("id", flags)).from(rows)
        });
        let tests = outcomes.iter().map(|outcome| Sql::from(flag(outcome)).named(outcome.name()));
        (tallies(union_all(parts).alias("all_rows"), "id", &[], tests), outcomes)
    }
}

fn flag(outcome: &RowOutcome) -> Ident {
    format!("is_{}", outcome.name()).into()
}

/// The tests of rows that have the columns of `CellReader::remarks`. `traits` count only in rows
/// that are used.
pub fn outcomes_of_rows(is_known: Sql, traits: &[(RowOutcome, Sql)]) -> Vec<(RowOutcome, Sql)> {
    let remarks = [
        (RowOutcome::Used, true.into()),
        (RowOutcome::PartialDate, col("partial_date")),
        (RowOutcome::EarlyEnd, col("early_end")),
        (RowOutcome::BadCell, col("bad_cell")),
    ];
    let is_sound = col("fault").is_null();
    let of_used = remarks.iter().chain(traits);
    let of_used = of_used.map(|(outcome, test)| (*outcome, all((&is_sound, &is_known, test))));
    let others = [
        (RowOutcome::Skipped, col("fault").not_null()),
        (RowOutcome::OfUnknownPeople, is_sound.and(!&is_known)),
    ];
    of_used.chain(others).collect()
}

/// The same for rows with a `person`, a `first_day` and `unjoined`.
pub fn outcomes_of_dated_rows(traits: &[(RowOutcome, Sql)]) -> Vec<(RowOutcome, Sql)> {
    let undated = [(RowOutcome::Undated, col("first_day").is_null())];
    let mut tests = outcomes_of_rows(col("person").not_null(), &[&undated, traits].concat());
    tests.push((RowOutcome::Unjoined, col("unjoined").and(col("fault").is_null())));
    tests
}
