//! Runs the steps in a session, and brings back counts and the columns of cohorts. No id comes back.

mod activity;
mod extraction;
mod groups;
mod inventory;
mod overview;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Dialect;
use super::load::{self, Loaded};
use super::sessions::{self, Datum, Session};
use super::steps::{Kind, Step, Steps};
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::tally::RowsAndPeople;
use crate::data::overview::activity::{OtherRows, Survey};
use crate::data::{Inventory, Mapping, Request};

type Answer<T> = Result<T, Diagnostic>;

pub struct Warehouse {
    pub inventory: Inventory,
    loaded: Loaded,
    /// Analyses that run side by side take turns.
    link: Mutex<Link>,
}

struct Link {
    session: Box<dyn Session>,
    steps: Steps,
    /// What has been made since loading, in order.
    made: Vec<Step>,
}

impl Warehouse {
    /// Connects to the mapping's `[engine]`, once it is clear that the study can run there.
    pub fn connect(mapping: &Mapping, request: Request) -> Answer<Warehouse> {
        let engine = mapping.engine.as_ref().expect("only a site with an engine connects");
        load::check(mapping, request.codes)?;
        request.progress.begin("Connecting", None);
        Warehouse::load(sessions::connect(engine, (mapping, request.location))?, mapping, request)
    }

    pub fn load(
        mut session: Box<dyn Session>,
        mapping: &Mapping,
        request: Request,
    ) -> Answer<Warehouse> {
        request.progress.begin("Reading the data", None);
        let dialect = session.dialect();
        dialect.settings().iter().try_for_each(|setting| session.execute(setting))?;
        // All that reads the site's tables sees them as of one moment.
        let is_isolated = dialect == Dialect::Postgres;
        if is_isolated {
            session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")?;
        }
        let (mut steps, mut columns) =
            (Steps::new(dialect), |relation: &str| session.columns(relation));
        let loaded =
            load::load(&mut steps, (mapping, request.location), request.codes, Some(&mut columns))?;
        let mut link = Link { session, steps, made: Vec::new() };
        let inventory = inventory::read(&mut link, &loaded, mapping, request)?;
        if is_isolated {
            link.session.execute("COMMIT")?;
        }
        link.made.clear();
        Ok(Warehouse { inventory, loaded, link: Mutex::new(link) })
    }

    /// Loads the rows of other codes in the same session, counts them, and drops them again.
    pub fn other_rows(
        &self,
        mapping: &Mapping,
        request: Request,
        survey: Survey,
    ) -> Answer<OtherRows> {
        let link = &mut *self.link();
        let counted = link.count_other_rows(mapping, request, survey);
        link.steps.waiting.clear();
        link.tidy()?;
        counted
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link {
    /// Runs the steps that are waiting, and then the query.
    fn fetch(&mut self, query: &str, mut each: impl FnMut(&[Datum])) -> Answer<()> {
        for step in std::mem::take(&mut self.steps.waiting) {
            let during =
                |error: Diagnostic| error.note(format!("this was in the step {}", step.name));
            if step.kind != Kind::Check {
                self.session.make(&step).map_err(during)?;
                self.made.push(step);
                continue;
            }
            let (query, mut fault) =
                (format!("SELECT min(fault) AS fault FROM {}", step.name), None);
            self.session
                .fetch(&query, &mut |row| fault = row[0].text().map(str::to_owned))
                .map_err(during)?;
            if let Some(fault) = fault {
                let (problem, help) =
                    fault.rsplit_once("; ").unwrap_or((&fault, "mend the table, or the mapping"));
                return Err(Diagnostic::error(problem).help(help));
            }
        }
        self.session.fetch(query, &mut each)
    }

    fn count_other_rows(
        &mut self,
        mapping: &Mapping,
        request: Request,
        survey: Survey,
    ) -> Answer<OtherRows> {
        let mut columns = |relation: &str| self.session.columns(relation);
        let site = (mapping, request.location);
        let loaded = load::load(&mut self.steps, site, request.codes, Some(&mut columns))?;
        Ok(OtherRows {
            vocabulary: inventory::vocabulary(self, &loaded, mapping, request)?,
            systems: overview::systems(self, &loaded)?,
            series: activity::series(self, &loaded, survey)?,
        })
    }

    /// The counts in the one row of a query that `tallies` has made.
    fn counts(&mut self, query: &str) -> Answer<Vec<Count>> {
        let mut found = Vec::new();
        self.fetch(query, |row| found = counts(row)).map(|()| found)
    }

    /// Runs a query that `tallies_by_bucket` has made with so many keys, and gives each test's members.
    fn members<K: Ord>(
        &mut self,
        query: &str,
        keys: usize,
        key_of: impl Fn(&[Datum]) -> K,
    ) -> Answer<BTreeMap<K, Vec<RowsAndPeople>>> {
        let mut found: BTreeMap<K, BTreeMap<usize, Vec<Count>>> = BTreeMap::new();
        self.fetch(query, |row| {
            let buckets = found.entry(key_of(row)).or_default();
            buckets.insert(natural(row[keys]) as usize, counts(&row[keys + 1..]));
        })?;
        Ok(found.into_iter().map(|(key, buckets)| (key, of_each_test(&buckets))).collect())
    }

    fn has_rows(&mut self, query: &str) -> Answer<bool> {
        let mut has_rows = false;
        self.fetch(&format!("SELECT 1 AS found FROM ({query}) AS own LIMIT 1"), |_| has_rows = true)
            .map(|()| has_rows)
    }

    fn tidy(&mut self) -> Answer<()> {
        let dialect = self.steps.dialect;
        let removals = std::mem::take(&mut self.made)
            .into_iter()
            .rev()
            .filter_map(|step| step.removal(dialect));
        removals.into_iter().try_for_each(|removal| self.session.execute(&removal))
    }
}

fn natural(datum: Datum) -> u64 {
    datum.whole().unwrap_or(0) as u64
}

/// Rows and people in turn.
fn counts(row: &[Datum]) -> Vec<Count> {
    row.as_chunks()
        .0
        .iter()
        .map(|[rows, people]| Count { rows: natural(*rows), people: natural(*people) })
        .collect()
}

fn of_each_test(buckets: &BTreeMap<usize, Vec<Count>>) -> Vec<RowsAndPeople> {
    let tests = 0..buckets.values().next().map_or(0, Vec::len);
    let of_test = |test| buckets.iter().map(move |(bucket, counts)| (*bucket, counts[test]));
    tests.map(of_test).map(RowsAndPeople::of_buckets).collect()
}

fn owned(datum: Datum) -> String {
    datum.text().unwrap_or_default().to_owned()
}
