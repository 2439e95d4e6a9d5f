//! A session, with the steps that it has run and those that wait for the next query.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::tally::RowsAndPeople;
use crate::data::{Code, Inventory, Mapping, Request};
use crate::sql::load::{Loaded, load};
use crate::sql::sessions::{Datum, Session};
use crate::sql::steps::{SqlStep, SqlSteps, StepKind};
use crate::sql::tree::*;

pub struct Warehouse {
    pub inventory: Inventory,
    pub(super) loaded: Loaded,
    /// Analyses that run side by side take turns.
    pub(super) runner: Mutex<StepRunner>,
}

impl Warehouse {
    pub(super) fn runner(&self) -> MutexGuard<'_, StepRunner> {
        self.runner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct StepRunner {
    session: Box<dyn Session>,
    pub steps: SqlSteps,
    /// What has been made and is not kept, in order.
    made: Vec<SqlStep>,
}

impl StepRunner {
    pub fn new(session: Box<dyn Session>) -> StepRunner {
        StepRunner { steps: SqlSteps::new(session.dialect()), session, made: Vec::new() }
    }

    pub fn load(&mut self, mapping: &Mapping, request: Request) -> Result<Loaded, Diagnostic> {
        let site = (mapping, request.location);
        load(
            &mut self.steps,
            site,
            request.codes,
            request.rolled_up,
            Some(&mut |query| self.session.columns(query)),
        )
    }

    pub fn execute(&mut self, statement: &SqlStatement) -> Result<(), Diagnostic> {
        self.steps
            .dialect
            .statements(statement)
            .iter()
            .try_for_each(|text| self.session.execute(text))
    }

    /// Runs the steps that are waiting, and then the query.
    pub fn fetch(
        &mut self,
        query: Select,
        mut each: impl FnMut(&[Datum]),
    ) -> Result<(), Diagnostic> {
        let dialect = self.steps.dialect;
        for step in std::mem::take(&mut self.steps.waiting) {
            let mut fault = None;
            let outcome = match step.kind {
                StepKind::Check => self.session.fetch(&dialect.print(&step.query), &mut |row| {
                    fault = row[0].text().map(str::to_owned);
                }),
                StepKind::View | StepKind::Table => self.session.make(&step),
            };
            outcome.map_err(|error| {
                error.note(format!("this was in the step {}", step.name.as_str()))
            })?;
            if let Some(fault) = fault {
                let parts = fault.rsplit_once("; ");
                let (problem, help) = parts.unwrap_or((&fault, "mend the table, or the mapping"));
                return Err(Diagnostic::error(problem).help(help));
            }
            self.made.push(step);
        }
        self.session.fetch(&dialect.print(query), &mut each)
    }

    /// What `read` makes of a query's one row.
    pub fn one<T: Default>(
        &mut self,
        query: Select,
        read: impl Fn(&[Datum]) -> T,
    ) -> Result<T, Diagnostic> {
        let mut found = T::default();
        self.fetch(query, |row| found = read(row)).map(|()| found)
    }

    pub fn has_rows(&mut self, query: &Select) -> Result<bool, Diagnostic> {
        self.one(select(int(1).named("found")).from(query.clone()).one_row(), |_| true)
    }

    /// Runs a query that `tallies_by_bucket` has made with so many keys, and gives each test's members.
    pub fn members<K: Ord>(
        &mut self,
        query: Select,
        keys: usize,
        key_of: impl Fn(&[Datum]) -> K,
    ) -> Result<BTreeMap<K, Vec<RowsAndPeople>>, Diagnostic> {
        let mut found: BTreeMap<K, BTreeMap<usize, Vec<Count>>> = BTreeMap::new();
        self.fetch(query, |row| {
            let buckets = found.entry(key_of(row)).or_default();
            buckets.insert(natural(row[keys]) as usize, counts(&row[keys + 1..]));
        })?;
        Ok(found.into_iter().map(|(key, buckets)| (key, of_each_test(&buckets))).collect())
    }

    /// What has been made so far stays until the session ends.
    pub fn keep_steps(&mut self) {
        self.made.clear();
    }

    pub fn drop_steps(&mut self) -> Result<(), Diagnostic> {
        let dialect = self.steps.dialect;
        let made = std::mem::take(&mut self.made).into_iter().rev();
        made.filter_map(|step| step.removal(dialect)).try_for_each(|removal| self.execute(&removal))
    }
}

fn of_each_test(buckets: &BTreeMap<usize, Vec<Count>>) -> Vec<RowsAndPeople> {
    let tests = 0..buckets.values().next().map_or(0, Vec::len);
    let tests =
        tests.map(|test| buckets.iter().map(move |(bucket, counts)| (*bucket, counts[test])));
    tests.map(RowsAndPeople::of_buckets).collect()
}

pub fn natural(datum: Datum) -> u64 {
    datum.whole().unwrap_or(0) as u64
}

pub fn owned(datum: Datum) -> String {
    datum.text().unwrap_or_default().to_owned()
}

/// Rows and people in turn, as `tallies` gives them.
pub fn counts(row: &[Datum]) -> Vec<Count> {
    let pairs = row.as_chunks().0.iter();
    pairs.map(|[rows, people]| Count { rows: natural(*rows), people: natural(*people) }).collect()
}

/// Of a row that starts with `code_system` and `code`.
pub fn code_of(row: &[Datum]) -> Code {
    Code { system: owned(row[0]), code: owned(row[1]) }
}
