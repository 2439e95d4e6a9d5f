//! The same studies in PostgreSQL, Spark and DuckDB. `tests/warehouses/run.py` starts those.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use studyc::base::count::Count;
use studyc::base::diagnostic::Diagnostic;
use studyc::base::progress::Unwatched;
use studyc::data::mapping::Engine;
use studyc::data::overview::Overview;
use studyc::data::overview::groups::{CountedGroup, CountedGroups};
use studyc::data::{CellKind, Inventory, Location, Mapping, RowOutcome};
use studyc::frame::{Frames, Values};
use studyc::run::{Messages, Options, Study};
use studyc::sql::DialectRef;
use studyc::sql::sessions::{self, Datum, Session, SqlStep};

use crate::data::fits_timestamps;

/// Spark takes long to start, so all studies share a session.
#[derive(Clone)]
pub struct Shared(Arc<Mutex<Box<dyn Session>>>);

impl Session for Shared {
    fn dialect(&self) -> DialectRef {
        DialectRef::SPARK
    }

    fn execute(&mut self, statement: &str) -> Result<(), Diagnostic> {
        self.0.lock().unwrap().execute(statement)
    }

    fn fetch(&mut self, query: &str, row: &mut dyn FnMut(&[Datum])) -> Result<(), Diagnostic> {
        self.0.lock().unwrap().fetch(query, row)
    }

    fn columns(&mut self, query: &str) -> Result<Vec<(String, CellKind)>, Diagnostic> {
        self.0.lock().unwrap().columns(query)
    }

    fn make(&mut self, step: &SqlStep) -> Result<(), Diagnostic> {
        self.execute(&format!("DROP VIEW IF EXISTS {}", step.name.as_str()))?;
        self.0.lock().unwrap().make(step)
    }
}

struct DuckDb(Child, BufReader<ChildStdout>);

impl Session for DuckDb {
    fn dialect(&self) -> DialectRef {
        DialectRef::DUCKDB
    }

    fn execute(&mut self, statement: &str) -> Result<(), Diagnostic> {
        self.fetch(statement, &mut |_| {})
    }

    fn fetch(&mut self, query: &str, each: &mut dyn FnMut(&[Datum])) -> Result<(), Diagnostic> {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", json!(query)).unwrap();
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        for row in answer.as_array().ok_or_else(|| Diagnostic::error(answer.to_string()))? {
            each(&Vec::from_iter(row.as_array().unwrap().iter().map(|cell| match cell {
                Value::Number(number) => {
                    number.as_i64().map_or(Datum::Number(number.as_f64().unwrap()), Datum::Whole)
                }
                Value::Bool(truth) => Datum::Truth(*truth),
                Value::String(text) => Datum::Text(text),
                _ => Datum::Null,
            })));
        }
        Ok(())
    }

    fn columns(&mut self, _: &str) -> Result<Vec<(String, CellKind)>, Diagnostic> {
        unreachable!("DuckDB reads files")
    }
}

impl Drop for DuckDb {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

pub enum Warehouse {
    Postgres,
    Spark(Shared),
    DuckDb,
}

fn connect(engine: &Engine) -> Box<dyn Session> {
    sessions::connect(engine, (&Mapping::default(), &Location::Folder(".".into()))).unwrap()
}

impl Warehouse {
    pub fn named(name: &str) -> Warehouse {
        let spark = Engine::Spark { master: Some("local-cluster[2,1,2048]".into()), scratch: None };
        match name {
            "postgres" => Warehouse::Postgres,
            "spark" => Warehouse::Spark(Shared(Arc::new(Mutex::new(connect(&spark))))),
            "duckdb" => Warehouse::DuckDb,
            _ => panic!("there is no engine `{name}`"),
        }
    }

    /// Studies that ran in it at once would replace each other's views.
    pub fn has_one_session(&self) -> bool {
        matches!(self, Warehouse::Spark(_))
    }

    /// With the folder's files as tables, whose columns have types or else are all text.
    fn session(&self, folder: &Path, is_typed: bool) -> Box<dyn Session> {
        let mut session: Box<dyn Session> = match self {
            Warehouse::Spark(shared) => Box::new(shared.clone()),
            Warehouse::Postgres => connect(&Engine::Postgres),
            Warehouse::DuckDb => {
                let relay =
                    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/warehouses/duckdb_relay.py");
                let mut child = Command::new("python")
                    .arg(relay)
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .spawn()
                    .unwrap();
                let answers = BufReader::new(child.stdout.take().unwrap());
                return Box::new(DuckDb(child, answers));
            }
        };
        for table in ["people", "periods", "events"] {
            let text = std::fs::read_to_string(folder.join(format!("{table}.csv"))).unwrap();
            let is_spark = matches!(self, Warehouse::Spark(_));
            session.execute(&creation(table, &text, is_typed, is_spark)).unwrap();
        }
        session
    }

    /// The frames, and all else that a report takes from the data, as text.
    pub fn extract(
        &self,
        path: &Path,
        options: &Options,
        is_typed: bool,
    ) -> Result<(Frames, Vec<String>), Diagnostic> {
        let folder = path.parent().unwrap();
        let mapping = path.with_file_name("data.toml");
        if !matches!(self, Warehouse::DuckDb) {
            let text = std::fs::read_to_string(&mapping).unwrap();
            std::fs::write(&mapping, text.replace("file =", "table =").replace(".csv", ""))
                .unwrap();
        }
        let study = Study::open(path, options, &mut Messages::default()).unwrap();
        let warehouse = study.load_in(self.session(folder, is_typed), &Unwatched)?;
        let frames = warehouse.extract(&study.plan.extraction, &Default::default())?;
        let overview = warehouse.overview(&["region", "ward"].into())?;
        let mut groups = groups(&frames, &warehouse.inventory, &overview);
        warehouse.find_members(&mut groups, &study.plan.extraction.code_lists)?;
        let facts = facts(&frames, &warehouse.inventory, &overview, &groups);
        Ok((frames, facts))
    }
}

/// The statement that makes a table of a file's text.
fn creation(table: &str, text: &str, is_typed: bool, is_spark: bool) -> String {
    let (quote, number, create) = match is_spark {
        true => ('`', "DOUBLE", "CREATE OR REPLACE TEMPORARY VIEW"),
        false => ('"', "float8", "CREATE TEMPORARY TABLE"),
    };
    let names = Vec::from_iter(text.lines().next().unwrap().split(','));
    let columns = names.iter().enumerate().map(|(at, name)| {
        let kind = match *name {
            "id" => Some("INT"),
            "bmi" | "value" | "dose" => Some(number),
            "start" | "end" if text.contains(':') => fits_timestamps(text).then_some("TIMESTAMP"),
            "birth" | "death" | "emigrated" | "start" | "end" | "booked" => Some("DATE"),
            _ => None,
        };
        match kind.filter(|_| is_typed) {
            Some(kind) => format!("CAST(nullif(c{at}, '') AS {kind}) AS {quote}{name}{quote}"),
            None => format!("c{at} AS {quote}{name}{quote}"),
        }
    });
    let lines = text.lines().filter(|line| !line.is_empty());
    format!(
        "{create} {table} AS SELECT {} FROM (SELECT * FROM (VALUES {}) AS cells({}) WHERE c0 <> 'id' LIMIT 1000000) AS cells",
        Vec::from_iter(columns).join(", "),
        Vec::from_iter(lines.map(|line| format!("('{}')", line.replace(',', "', '")))).join(", "),
        Vec::from_iter((0..names.len()).map(|at| format!("c{at}"))).join(", ")
    )
}

/// Groups such as the appendices count, still without their members.
pub fn groups(frames: &Frames, inventory: &Inventory, overview: &Overview) -> CountedGroups {
    let mut groups = CountedGroups::default();
    groups.add(CountedGroup::Everyone, Count::of_people(overview.people));
    for (name, known) in &overview.known {
        groups.add(
            CountedGroup::PeopleWithout(name.clone()),
            Count::of_people(overview.people - known),
        );
    }
    for (system, counts) in &overview.systems {
        groups.add(CountedGroup::System(system.clone()), counts.total);
        groups.add(CountedGroup::Undated(system.clone()), counts.undated);
        for (at, year) in counts.years.iter().enumerate().filter(|(_, year)| year.count.rows > 0) {
            groups.add(CountedGroup::Year(system.clone(), at), year.count);
        }
        for (column, [missing, _]) in &counts.known {
            groups.add(CountedGroup::RecordsWithout(system.clone(), column.clone()), *missing);
        }
    }
    for (list, matches) in frames.matches.iter().enumerate() {
        groups.add(CountedGroup::List(list), matches.total);
    }
    for (code, count) in inventory.codes.iter().zip(&inventory.code_counts) {
        groups.add(CountedGroup::Code(code.clone(), None), *count);
    }
    groups
}

/// What the interpreter does not work out. Numbers are left to it.
pub fn facts(
    frames: &Frames,
    inventory: &Inventory,
    overview: &Overview,
    groups: &CountedGroups,
) -> Vec<String> {
    use RowOutcome::*;
    assert_eq!(groups.without_members().next(), None);
    let mut facts = vec![
        format!("{groups:?}"),
        format!("attrition {:?}", frames.attrition),
        format!("matches {:?}", frames.matches),
        format!("codes {:?} {:?}", inventory.codes, inventory.code_counts),
        format!(
            "vocabulary {:?}",
            Vec::from_iter(
                inventory.vocabulary.codes.iter().map(|seen| (&seen.code, seen.is_needed))
            )
        ),
        format!("systems {:?}", inventory.vocabulary.systems.keys()),
        format!(
            "people {:?}",
            (overview.people, overview.has_open_periods, &overview.known, &overview.levels)
        ),
    ];
    for account in &inventory.ledger {
        let outcomes = [
            Used,
            NotNeeded,
            WithoutCode,
            OfUnknownPeople,
            Undated,
            BeforeBirth,
            AfterDeath,
            DiedBeforeBirth,
        ];
        facts.push(format!(
            "ledger {:?}",
            outcomes.map(|outcome| (account.of(outcome).rows, account.of(outcome).people()))
        ));
    }
    for (name, system) in &overview.systems {
        let years = system
            .years
            .iter()
            .filter(|year| year.count.rows > 0)
            .map(|year| (year.count, year.first_seen, year.last_seen));
        facts.push(format!(
            "{name} {:?}",
            (system.total, system.undated, &system.known, Vec::from_iter(years))
        ));
    }
    for frame in &frames.frames {
        facts.push(format!(
            "frame {:?}",
            (&frame.entry, &frame.cohort, &frame.items, &frame.outcomes)
        ));
        let categories = frame
            .variables
            .iter()
            .filter(|variable| matches!(variable.values, Values::Category(_)));
        facts.extend(categories.map(|variable| format!("{variable:?}")));
    }
    facts
}
