//! A cohort's candidates, its criteria and its entries.

use super::lowering::{DomainId, Lowering};
use super::verdicts::CohortTables;
use crate::plan::{Cohort, CohortId, IndexRule};
use crate::sql::tree::*;

const ENTRY: [&str; 4] = ["person", "entry", "index_date", "exit_date"];

fn criterion_column(step: i32) -> Ident {
    format!("criterion_{step}").into()
}

/// A table's `index_date` and `exit_date`.
pub(super) fn dates_of(entries: &Ident) -> [SelectItem; 2] {
    ["index_date", "exit_date"].map(|name| entries.col(name).named(name))
}

impl Lowering<'_> {
    pub fn entries_of(&mut self, id: CohortId) -> DomainId {
        let entries = self.cohort(id).entries;
        self.entries(&entries, id)
    }

    pub fn cohort(&mut self, id: CohortId) -> CohortTables {
        if let Some(known) = self.cohorts.get(&id) {
            return known.clone();
        }
        let cohort = &self.extraction.cohorts[id.0];
        let start = self.start(cohort);
        let indexed = self.with_index(cohort, id, start.clone());
        let candidates = self.with_exit(cohort, id, indexed);
        let judged = self.judged(cohort, id, &candidates);
        let criteria = cohort.criteria.len() as i32;
        let mut kept = select(ENTRY).from(&judged).filter(col("stopped_at").equals(criteria + 1));
        if let Some(index) = cohort.index.filter(|index| index.rule.picks_eligible_day()) {
            let order = match index.rule {
                IndexRule::LastEligible => SortOrder::Descending,
                _ => SortOrder::Ascending,
            };
            let place = row_number().over("person", col("entry").sorted(order)).named("place");
            let placed = select(("*", place)).from(kept.alias("eligible"));
            kept = select(ENTRY).from(placed.alias("placed")).filter(col("place").equals(1));
        }
        let comment = format!("{}: its entries.", cohort.naming.label);
        let entries = self.steps.table(&cohort.naming.name, &comment, kept);

        let first_step = int(-1).cast(SqlType::BigInt).named("step");
        let everyone =
            select(("person", "exit_date", first_step, Sql::from(true).named("verdict")));
        let verdicts = (1..=criteria).map(|step| (int(step), criterion_column(step).into()));
        let verdict = case_of("n").when(0, true).whens(verdicts).end();
        let reached = select(("person", "exit_date", col("n").cast(SqlType::BigInt), verdict))
            .from(judged)
            .cross_join(series(0, criteria))
            .filter(col("n").le("stopped_at"));
        let verdicts = union_all([everyone.from(start), reached]).alias("verdicts");
        self.cohorts.entry(id).or_insert(CohortTables { entries, verdicts }).clone()
    }

    /// Those who could enter.
    fn start(&mut self, cohort: &Cohort) -> Ident {
        if let Some(parent) = cohort.parent {
            return self.cohort(parent).entries;
        }
        let dates = ["index_date", "exit_date"].map(|name| null_of(SqlType::Date).named(name));
        let query = select(("person", int(1).named("entry"), dates)).from(&self.loaded.people);
        let comment = format!("{}: everyone could enter.", cohort.naming.label);
        self.steps.view(&format!("{} start", cohort.naming.name), &comment, query)
    }

    /// Every day that could be an entry.
    fn with_index(&mut self, cohort: &Cohort, id: CohortId, table: Ident) -> Ident {
        let Some(index) = cohort.index else { return table };
        let at = self.entries(&table, id);
        let events = self.events(index.events, at);
        let columns = (col("e.first_day").named("index_date"), table.col("exit_date"));
        let days = self.select_rows(at, Some(&events), columns, col("e.first_day").not_null());
        let entry = row_number().over("person", ("days.entry", "index_date")).named("entry");
        let query = select(("person", entry, "index_date", "exit_date"))
            .from(days.distinct().alias("days"));
        let comment = format!("{}: the days that could be its index.", cohort.naming.label);
        self.steps.table(&format!("{} index", cohort.naming.name), &comment, query)
    }

    fn with_exit(&mut self, cohort: &Cohort, id: CohortId, table: Ident) -> Ident {
        if cohort.ends.is_empty() {
            return table;
        }
        let at = self.entries(&table, id);
        let exit =
            least_of((cohort.ends.iter().map(|end| self.value(*end, at)), table.col("exit_date")));
        let columns = (table.col("index_date").named("index_date"), exit.named("exit_date"));
        let query = self.select_rows(at, None, columns, ());
        let comment =
            format!("{}: follow-up ends on the earliest of its ends.", cohort.naming.label);
        self.steps.table(&format!("{} exit", cohort.naming.name), &comment, query)
    }

    /// The candidates with the verdict of each criterion, and `stopped_at`: the number of the first
    /// that removes them, or one past the last.
    fn judged(&mut self, cohort: &Cohort, id: CohortId, candidates: &Ident) -> Ident {
        let at = self.entries(candidates, id);
        let mut columns = Vec::from(dates_of(candidates));
        let mut failures = Vec::new();
        let label = &cohort.naming.label;
        let mut comment =
            format!("{label}: each candidate, and the first criterion that stops it.");
        for (criterion, step) in cohort.criteria.iter().zip(1..) {
            let is_met = holds(criterion_column(step));
            let (word, fails) =
                if criterion.excludes { ("exclude", is_met) } else { ("require", !is_met) };
            failures.push((fails, int(step)));
            comment += &format!(" {step}: {word} “{}”.", criterion.label);
            columns.push(self.value(criterion.test, at).named(criterion_column(step)));
        }
        let stopped_at = case(failures).otherwise(cohort.criteria.len() + 1).named("stopped_at");
        let verdicts = self.select_rows(at, None, columns, ()).alias("verdicts");
        let query = select(("*", stopped_at)).from(verdicts);
        self.steps.table(&format!("{} criteria", cohort.naming.name), &comment, query)
    }
}
