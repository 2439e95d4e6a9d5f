//! What became of the rows of each table.

use std::collections::BTreeSet;

use crate::data::{Account, RowOutcome};
use crate::sql::tallies::{person_bit, tallies};
use crate::sql::tree::*;

pub(super) struct LedgerPart {
    /// They have an `id`.
    pub rows: FromItem,
    pub tests: Vec<(RowOutcome, Sql)>,
    /// The same rows in groups, each with its `n_rows` and `bits` in the place of an `id`.
    pub summary: Option<FromItem>,
}

impl LedgerPart {
    pub fn new(rows: impl Into<FromItem>, tests: Vec<(RowOutcome, Sql)>) -> LedgerPart {
        LedgerPart { rows: rows.into(), tests, summary: None }
    }
}

pub struct TableLedger {
    /// With nothing counted yet.
    pub account: Account,
    pub(super) parts: Vec<LedgerPart>,
    /// For a table with a `where`, a query that has a row if any passes.
    pub passing: Option<Select>,
}

impl TableLedger {
    pub fn outcomes(&self) -> Vec<RowOutcome> {
        let tests = self.parts.iter().flat_map(|part| &part.tests);
        Vec::from_iter(BTreeSet::from_iter(tests.map(|(outcome, _)| *outcome)))
    }

    /// A query of one row, with the rows of each outcome, and then if asked their `people_bits`.
    /// It reads no row of the site's that a summary stands for.
    pub fn count_rows(&self, has_bits: bool) -> Select {
        let outcomes = self.outcomes();
        let parts = self.parts.iter().map(|LedgerPart { rows, tests, summary }| {
            let flags = flags(&outcomes, tests);
            let totals = match summary {
                Some(summary) => select(("n_rows", has_bits.then_some("bits"))).from(summary),
                None => {
                    let bit = has_bits.then(|| person_bit(col("id")).named("bits"));
                    select((int(1).named("n_rows"), bit)).from(rows)
                }
            };
            totals.and_select(flags)
        });
        let rows = outcomes.iter().map(|outcome| {
            let total = coalesce(sum(col("n_rows").only_if(flag(outcome))), 0);
            total.cast(SqlType::BigInt).named(outcome.name())
        });
        let bits = outcomes.iter().filter(|_| has_bits).map(|outcome| {
            bit_or(col("bits").only_if(flag(outcome))).named(format!("{}_bits", outcome.name()))
        });
        select((rows, bits)).from(union_all(parts).alias("all_rows"))
    }

    /// A query of one row, with the rows and then the people of each of some outcomes.
    pub fn count_people(&self, outcomes: &[RowOutcome]) -> Select {
        let parts = self.parts.iter().filter_map(|LedgerPart { rows, tests, .. }| {
            let wanted = tests.iter().filter(|(outcome, _)| outcomes.contains(outcome));
            let is_wanted = any(wanted.map(|(_, test)| test));
            (!is_wanted.is_always(false))
                .then(|| select(("id", flags(outcomes, tests))).from(rows).filter(is_wanted))
        });
        let tests = outcomes.iter().map(|outcome| Sql::from(flag(outcome)).named(outcome.name()));
        tallies(union_all(parts).alias("all_rows"), "id", &[], tests)
    }
}

fn flags(outcomes: &[RowOutcome], tests: &[(RowOutcome, Sql)]) -> Vec<SelectItem> {
    Vec::from_iter(outcomes.iter().map(|outcome| {
        let test = tests.iter().find(|(tested, _)| tested == outcome);
        test.map_or(false.into(), |(_, test)| test.clone()).named(flag(outcome))
    }))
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
