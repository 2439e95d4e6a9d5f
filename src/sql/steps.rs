//! A script as named steps, each of which makes one temporary table or view.

use super::Dialect;
use crate::base::members::{BUCKET_FACTOR, BUCKETS};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Worked out wherever it is used.
    View,
    /// Worked out once.
    Table,
    /// Makes nothing, and stops the work if the table of this name has a `fault`.
    Check,
}

#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub kind: Kind,
    pub query: String,
    comment: String,
}

impl Step {
    pub(super) fn new(name: String, kind: Kind, comment: &str, query: String) -> Step {
        Step { name, kind, query, comment: comment.to_owned() }
    }

    pub fn statements(&self, dialect: Dialect) -> Vec<String> {
        let Step { name, query, .. } = self;
        let table = format!("CREATE TEMPORARY TABLE {name} AS\n{query}");
        match (self.kind, dialect) {
            (Kind::Check, _) => vec![dialect.refusal(name)],
            // Spark has no temporary tables.
            (Kind::View, _) | (Kind::Table, Dialect::Spark) => {
                vec![format!("CREATE TEMPORARY VIEW {name} AS\n{query}")]
            }
            (Kind::Table, Dialect::Postgres) => vec![table, format!("ANALYZE {name}")],
            (Kind::Table, Dialect::DuckDb) => vec![table],
        }
    }

    pub(super) fn removal(&self, dialect: Dialect) -> Option<String> {
        let is_table = self.kind == Kind::Table && dialect != Dialect::Spark;
        let noun = if is_table { "TABLE" } else { "VIEW" };
        (self.kind != Kind::Check).then(|| format!("DROP {noun} {}", self.name))
    }

    pub(super) fn text(&self, dialect: Dialect) -> String {
        format!("{}{};\n", comment(&self.comment), self.statements(dialect).join(";\n"))
    }

    /// For Spark, where even a cached view is planned anew, with all that it reads, wherever it
    /// is named. That time doubles with each step that names an earlier one twice.
    pub(super) fn stored_in(&self, schema: &str) -> String {
        let Step { name, query, .. } = self;
        format!(
            "{}CREATE TABLE {schema}.{name} USING parquet AS\n{query};\nCREATE TEMPORARY VIEW {name} AS SELECT * FROM {schema}.{name};\n",
            comment(&self.comment)
        )
    }
}

/// Nothing in it can end the comment, continue it, or be taken for a variable or a statement's end.
pub(super) fn comment(text: &str) -> String {
    let harmless = |c: char| match c {
        '\\' => '/',
        '$' => '＄',
        ';' => ',',
        _ if c.is_control() => ' ',
        _ => c,
    };
    let mut lines = vec![String::new()];
    for word in String::from_iter(text.chars().map(harmless)).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.len() + word.len() < 96 => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!(" {word}")),
        }
    }
    lines.iter().map(|line| format!("--{line}\n")).collect()
}

/// Letters and digits that need no quotes, and few enough for any engine.
pub(super) fn plain_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_").to_lowercase().chars().take(40).collect()
}

pub(super) struct Steps {
    pub dialect: Dialect,
    /// Those that have not been run or printed yet.
    pub waiting: Vec<Step>,
    count: usize,
}

impl Steps {
    pub fn new(dialect: Dialect) -> Steps {
        Steps { dialect, waiting: Vec::new(), count: 0 }
    }

    /// The number in its name keeps it from hiding a table of the site's.
    pub fn add(&mut self, kind: Kind, name: &str, comment: &str, query: String) -> String {
        self.count += 1;
        let name = format!("s{:02}_{}", self.count, plain_name(name));
        self.waiting.push(Step::new(name.clone(), kind, comment, query));
        name
    }

    pub fn view(&mut self, name: &str, comment: &str, query: String) -> String {
        self.add(Kind::View, name, comment, query)
    }

    pub fn table(&mut self, name: &str, comment: &str, query: String) -> String {
        self.add(Kind::Table, name, comment, query)
    }

    pub fn check(&mut self, table: &str, comment: &str) {
        self.waiting.push(Step::new(table.to_owned(), Kind::Check, comment, String::new()));
    }
}

/// `SELECT`, with a line for each column where they are many or long.
pub(super) fn select<S: AsRef<str>>(columns: impl IntoIterator<Item = S>) -> String {
    let mut lines = vec!["SELECT".to_owned()];
    for column in columns {
        match lines.last_mut() {
            Some(line) if line.len() + column.as_ref().len() < 98 => {
                *line += &format!(" {},", column.as_ref())
            }
            _ => lines.push(format!("  {},", column.as_ref())),
        }
    }
    lines.join("\n").trim_end_matches(',').to_owned()
}

pub(super) fn indented(query: &str) -> String {
    format!("(\n  {}\n)", query.replace('\n', "\n  "))
}

/// For each test, how many rows pass it and then of how many people they are.
pub(super) fn tallies(from: &str, person: &str, by: &[&str], tests: &[(String, String)]) -> String {
    let own =
        tests.iter().map(|(name, test)| format!("count(CASE WHEN {test} THEN 1 END) AS {name}"));
    let inner = select(by.iter().map(|key| key.to_string()).chain(own));
    let inner = format!("{inner}\nFROM {from}\nGROUP BY {}", [by, &[person]].concat().join(", "));
    let totals = tests.iter().flat_map(|(name, _)| {
        [
            format!("CAST(coalesce(sum({name}), 0) AS BIGINT) AS {name}"),
            format!("count(nullif({name}, 0)) AS {name}_people"),
        ]
    });
    let totals = select(by.iter().map(|key| key.to_string()).chain(totals));
    let groups =
        if by.is_empty() { String::new() } else { format!("\nGROUP BY {}", by.join(", ")) };
    format!("{totals}\nFROM {} AS each_person{groups}", indented(&inner))
}

/// As [`tallies`], with a row for each bucket of people, whose number follows the keys.
pub(super) fn tallies_by_bucket(from: &str, by: &[&str], tests: &[(String, String)]) -> String {
    let width = (1 << 32) / BUCKETS as u64;
    let bucket = format!("CAST(floor(person * {BUCKET_FACTOR} % 4294967296 / {width}) AS BIGINT)");
    let rows = format!("(SELECT *, {bucket} AS person_bucket FROM {from}) AS bucketed");
    tallies(&rows, "person", &[by, &["person_bucket"]].concat(), tests)
}
