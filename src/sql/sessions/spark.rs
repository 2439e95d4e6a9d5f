//! Spark, as one job of the site's `spark-submit`, which runs `spark_job.py`.
//!
//! Requests and answers are numbered files in a private folder, and rows come back there as Parquet.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Value, json};

use super::session::{Datum, Session, without_quoted};
use crate::base::diagnostic::Diagnostic;
use crate::base::scratch::Scratch;
use crate::data::{CellKind, Location, Mapping};
use crate::sql::steps::{SqlStep, StepKind};
use crate::sql::tree::DialectRef;

const PAUSE: Duration = Duration::from_millis(5);
const TIME_TO_STOP: Duration = Duration::from_secs(30);

pub(super) struct Spark {
    job: Child,
    /// The job lives while this is locked, and the system unlocks it however studyc ends.
    alive: File,
    folder: Scratch,
    requests: usize,
}

fn local(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot use the scratch folder for Spark: {error}"))
}

impl Spark {
    /// No file names the program, since a study from elsewhere must not choose what is run.
    pub fn start(
        master: Option<&str>,
        scratch: Option<&str>,
        (mapping, location): (&Mapping, &Location),
    ) -> Result<Spark, Diagnostic> {
        let folder = Scratch::new(&std::env::temp_dir(), "studyc-").map_err(local)?;
        let script = folder.path().join("studyc.py");
        let log = File::create(folder.path().join("log")).map_err(local)?;
        fs::write(&script, include_str!("spark_job.py")).map_err(local)?;
        let alive = File::create(folder.path().join("alive")).map_err(local)?;
        alive.lock().map_err(local)?;
        let scratch = scratch.map(|place| match location {
            Location::Folder(base) if !place.contains("://") => {
                let path = std::path::absolute(base.join(place)).unwrap_or_default();
                format!("file:{}", path.display())
            }
            _ => place.to_owned(),
        });
        let settings = json!({ "scratch": scratch, "has_tables": mapping.has_tables() });
        let home =
            std::env::var_os("SPARK_HOME").map(|home| Path::new(&home).join("bin/spark-submit"));
        let mut command = Command::new(home.unwrap_or(PathBuf::from("spark-submit")));
        command.args(master.into_iter().flat_map(|master| ["--master", master]));
        command.args(["--deploy-mode", "client"]);
        command.arg(script).arg(settings.to_string()).stdin(Stdio::null());
        let job = command.stdout(log.try_clone().map_err(local)?).stderr(log).spawn().map_err(
            |error| {
                Diagnostic::error(format!("cannot start `spark-submit`: {error}"))
                    .help("put it on the PATH, or set SPARK_HOME")
            },
        )?;
        let mut spark = Spark { job, alive, folder, requests: 0 };
        spark.answer().map(|_| spark)
    }

    fn ask(&mut self, request: Value) -> Result<Value, Diagnostic> {
        self.requests += 1;
        let draft = self.folder.path().join("draft");
        let path = self.folder.path().join(format!("{}.request", self.requests));
        fs::write(&draft, request.to_string()).map_err(local)?;
        // Renaming is atomic, so the job never reads half a request.
        fs::rename(draft, path).map_err(local)?;
        self.answer()
    }

    fn answer(&mut self) -> Result<Value, Diagnostic> {
        let path = self.folder.path().join(format!("{}.answer", self.requests));
        while !path.exists() {
            match self.job.try_wait().map_err(local)? {
                Some(status) if !path.exists() => return Err(self.ended(status)),
                _ => std::thread::sleep(PAUSE),
            }
        }
        let answer: Value =
            serde_json::from_slice(&fs::read(path).map_err(local)?).map_err(local)?;
        match answer["error"].as_str() {
            Some(message) => Err(Diagnostic::error(format!("Spark failed: {message}"))),
            None => Ok(answer),
        }
    }

    /// The log can hold cells, so only the kind of its last error is given once data may have been read.
    fn ended(&self, status: std::process::ExitStatus) -> Diagnostic {
        let log = fs::read(self.folder.path().join("log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let detail = match self.requests {
            0 => log
                .lines()
                .rfind(|line| {
                    !line.trim().is_empty() && !line.starts_with('\t') && !line.contains(" INFO ")
                })
                .map(without_quoted),
            _ => log
                .split_whitespace()
                .filter(|word| word.starts_with("java.") || word.starts_with("org."))
                .rfind(|word| names_an_error(word))
                .map(str::to_owned),
        };
        let error = Diagnostic::error(format!("Spark ended early ({status})"));
        detail.into_iter().fold(error, Diagnostic::note)
    }
}

fn names_an_error(word: &str) -> bool {
    ["Exception", "Error"].iter().any(|end| word.trim_end_matches(':').ends_with(end))
}

impl Session for Spark {
    fn dialect(&self) -> DialectRef {
        DialectRef::SPARK
    }

    fn execute(&mut self, statement: &str) -> Result<(), Diagnostic> {
        self.ask(json!({ "execute": statement })).map(drop)
    }

    /// A cached view would keep its whole plan, which doubles with each step that uses it twice.
    fn make(&mut self, step: &SqlStep) -> Result<(), Diagnostic> {
        let query = self.dialect().print(&step.query);
        let is_stored = step.kind == StepKind::Table;
        let request = json!({ "make": query, "name": step.name.as_str(), "is_stored": is_stored });
        self.ask(request).map(drop)
    }

    fn fetch(&mut self, query: &str, each: &mut dyn FnMut(&[Datum])) -> Result<(), Diagnostic> {
        let answer = self.ask(json!({ "fetch": query }))?;
        let mut count = 0;
        let folder = self.folder.path().join(self.requests.to_string());
        let files = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut parts = Vec::from_iter(files.map(|file| file.path()));
        parts.retain(|path| path.extension().is_some_and(|extension| extension == "parquet"));
        // In the order of their numbers, which is that of the rows.
        parts.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        for part in parts {
            for row in SerializedFileReader::try_from(part.as_path()).map_err(local)? {
                let row = row.map_err(local)?;
                each(&Vec::from_iter(row.get_column_iter().map(|(_, field)| datum(field))));
                count += 1;
            }
        }
        _ = fs::remove_dir_all(folder);
        if answer["rows"] != count {
            let error = Diagnostic::error(
                "not all rows that Spark's executors wrote have reached this machine",
            );
            return Err(error.help("set `scratch` under `[engine]` to a folder or address that all of them share with it"));
        }
        Ok(())
    }

    fn columns(&mut self, query: &str) -> Result<Vec<(String, CellKind)>, Diagnostic> {
        let answer = self.ask(json!({ "describe": query }))?;
        let columns: Vec<(String, String)> =
            serde_json::from_value(answer["columns"].clone()).map_err(local)?;
        let columns = columns.into_iter().map(|(name, kind)| match kind.split(['(', '_']).next() {
            Some("tinyint" | "smallint" | "int" | "bigint") => (name, CellKind::Whole),
            Some("float" | "double") => (name, CellKind::Real),
            Some("decimal") => (name, CellKind::Decimal),
            Some("date" | "timestamp") => (name, CellKind::Date),
            _ => (name, CellKind::Other),
        });
        Ok(columns.collect())
    }
}

fn datum(field: &Field) -> Datum<'_> {
    match field {
        Field::Long(number) => Datum::Whole(*number),
        Field::Int(number) => Datum::Whole((*number).into()),
        Field::Double(number) => Datum::Number(*number),
        Field::Bool(truth) => Datum::Truth(*truth),
        Field::Str(text) => Datum::Text(text),
        _ => Datum::Null,
    }
}

impl Drop for Spark {
    fn drop(&mut self) {
        _ = self.alive.unlock();
        let start = Instant::now();
        while matches!(self.job.try_wait(), Ok(None)) && start.elapsed() < TIME_TO_STOP {
            std::thread::sleep(PAUSE);
        }
        _ = self.job.kill();
        _ = self.job.wait();
    }
}
