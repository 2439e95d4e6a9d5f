//! A lowered cohort, and the counts of its attrition.

use crate::sql::tallies::{tallies, tallies_by_bucket};
use crate::sql::tree::*;

/// The number of tests in [`CohortTables::attrition`].
pub const VERDICTS: usize = 7;

#[derive(Clone)]
pub struct CohortTables {
    /// It has `person`, `entry`, `index_date` and `exit_date`.
    pub entries: Ident,
    /// A row for each candidate at each step that it reaches.
    pub(super) verdicts: FromItem,
}

impl CohortTables {
    /// A query with a row for each step that anyone reaches: -1 for all who could enter, 0 for
    /// the candidates, and then each criterion.
    pub fn attrition(&self) -> Select {
        tallies(&self.verdicts, "person", &["step"], verdict_tests())
    }

    pub fn attrition_by_bucket(&self) -> Select {
        tallies_by_bucket(&self.verdicts, &["step"], verdict_tests())
    }
}

fn verdict_tests() -> [SelectItem; VERDICTS] {
    let verdict = col("verdict");
    [
        Sql::from(true).named("tested"),
        verdict.named("met"),
        (!&verdict).named("not_met"),
        verdict.is_null().named("unknown_verdict"),
        coalesce(&verdict, true).named("met_or_unknown"),
        (!holds(&verdict)).named("not_met_or_unknown"),
        col("exit_date").is_null().named("without_exit"),
    ]
}
