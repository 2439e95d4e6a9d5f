//! A cohort's candidates, its criteria, its entries and the counts of its attrition.

use super::{Lowering, Value};
use crate::plan::{Cohort, CohortId, IndexRule};
use crate::sql::dialect::holds;
use crate::sql::steps::{indented, tallies, tallies_by_bucket};

/// The columns of [`Selected::attrition`] after `step`, each followed by its number of people.
pub(in crate::sql) const VERDICTS: [(&str, &str); 7] = [
    ("tested", "TRUE"),
    ("met", "verdict"),
    ("not_met", "NOT verdict"),
    ("unknown_verdict", "verdict IS NULL"),
    ("met_or_unknown", "coalesce(verdict, TRUE)"),
    ("not_met_or_unknown", "NOT coalesce(verdict, FALSE)"),
    ("without_exit", "exit_date IS NULL"),
];

#[derive(Clone)]
pub(in crate::sql) struct Selected {
    /// A table with `person`, `entry`, `index_date` and `exit_date`.
    pub entries: String,
    /// A row for each candidate at each step that it reaches.
    verdicts: String,
}

impl Selected {
    /// A query with a row for each step that anyone reaches: -1 for all who could enter, 0 for
    /// the candidates, and then each criterion.
    pub fn attrition(&self) -> String {
        tallies(&self.verdicts, "person", &["step"], &verdict_tests())
    }

    pub fn attrition_by_bucket(&self) -> String {
        tallies_by_bucket(&self.verdicts, &["step"], &verdict_tests())
    }
}

fn verdict_tests() -> [(String, String); VERDICTS.len()] {
    VERDICTS.map(|(name, test)| (name.to_owned(), test.to_owned()))
}

impl Lowering<'_> {
    pub fn cohort(&mut self, id: CohortId) -> Selected {
        if let Some(known) = self.cohorts.get(&id) {
            return known.clone();
        }
        let cohort = &self.extraction.cohorts[id.0];
        let (name, label) = (&cohort.naming.name, &cohort.naming.label);
        let start = match cohort.parent {
            Some(parent) => self.cohort(parent).entries,
            None => {
                let query = format!(
                    "SELECT person, 1 AS entry, CAST(NULL AS DATE) AS index_date, CAST(NULL AS DATE) AS exit_date\nFROM {}",
                    self.loaded.people
                );
                self.steps.view(
                    &format!("{name} start"),
                    &format!("{label}: everyone could enter."),
                    query,
                )
            }
        };
        let candidates = self.candidates(cohort, id, start.clone());
        let at = self.entries(candidates.clone(), id);
        let mut columns = Vec::from_iter(
            ["index_date", "exit_date"]
                .map(|own| (own.to_owned(), Value::column(&candidates, at, own))),
        );
        let (mut failures, mut verdicts, mut meanings) =
            (String::new(), String::new(), String::new());
        for (criterion, step) in cohort.criteria.iter().zip(1..) {
            let column = format!("criterion_{step}");
            let (word, not) =
                if criterion.excludes { ("exclude", "") } else { ("require", "NOT ") };
            failures += &format!("\n  WHEN {not}{} THEN {step}", holds(&column));
            verdicts += &format!(" WHEN {step} THEN {column}");
            meanings += &format!(" {step}: {word} “{}”.", criterion.label);
            columns.push((column, self.value(criterion.test, at)));
        }
        let past = cohort.criteria.len() + 1;
        let query = format!(
            "SELECT *, CASE WHEN FALSE THEN 0{failures}\n  ELSE {past} END AS stopped_at\nFROM {} AS verdicts",
            indented(&self.query(at, &columns))
        );
        let judged = self.steps.table(
            &format!("{name} criteria"),
            &format!("{label}: each candidate, and the first criterion that stops it.{meanings}"),
            query,
        );
        let mut kept = format!(
            "SELECT person, entry, index_date, exit_date\nFROM {judged} WHERE stopped_at = {past}"
        );
        if cohort.index.is_some_and(|index| index.rule == IndexRule::FirstEligible) {
            let placed = format!(
                "SELECT *, row_number() OVER (PARTITION BY person ORDER BY entry) AS place\nFROM {} AS eligible",
                indented(&kept)
            );
            kept = format!(
                "SELECT person, entry, index_date, exit_date\nFROM {} AS placed WHERE place = 1",
                indented(&placed)
            );
        }
        let entries = self.steps.table(name, &format!("{label}: its entries."), kept);
        let rows = format!(
            "SELECT person, exit_date, CAST(-1 AS BIGINT) AS step, TRUE AS verdict FROM {start}\nUNION ALL\nSELECT person, exit_date, CAST(n AS BIGINT), CASE n WHEN 0 THEN TRUE{verdicts} END\nFROM {judged} CROSS JOIN {} WHERE n <= stopped_at",
            self.dialect.series(0, past as i32 - 1)
        );
        let verdicts = format!("{} AS verdicts", indented(&rows));
        self.cohorts.entry(id).or_insert(Selected { entries, verdicts }).clone()
    }

    /// Every day that could be an entry, with its exit.
    fn candidates(&mut self, cohort: &Cohort, id: CohortId, mut table: String) -> String {
        let (name, label) = (&cohort.naming.name, &cohort.naming.label);
        if let Some(index) = cohort.index {
            let at = self.entries(table.clone(), id);
            let (events, exit) =
                (self.events(index.events, at), Value::column(&table, at, "exit_date"));
            let (from, key) = self.from(at, Some(&events), [&exit]);
            let days = format!(
                "SELECT DISTINCT {}, e.first_day AS index_date, {}\nFROM {from}\nWHERE e.first_day IS NOT NULL",
                key.join(", "),
                exit.sql
            );
            let query = format!(
                "SELECT person, row_number() OVER (PARTITION BY person ORDER BY days.entry, index_date) AS entry,\n  index_date, exit_date\nFROM {} AS days",
                indented(&days)
            );
            table = self.steps.table(
                &format!("{name} index"),
                &format!("{label}: the days that could be its index."),
                query,
            );
        }
        if cohort.ends.is_empty() {
            return table;
        }
        let at = self.entries(table.clone(), id);
        let mut ends = Vec::from_iter(cohort.ends.iter().map(|end| self.value(*end, at)));
        ends.push(Value::column(&table, at, "exit_date"));
        let exit = Value::of(
            format!("least({})", Vec::from_iter(ends.iter().map(|own| &*own.sql)).join(", ")),
            &ends,
        );
        let columns = [
            ("index_date".to_owned(), Value::column(&table, at, "index_date")),
            ("exit_date".to_owned(), exit),
        ];
        self.steps.table(
            &format!("{name} exit"),
            &format!("{label}: follow-up ends on the earliest of its ends."),
            self.query(at, &columns),
        )
    }
}
