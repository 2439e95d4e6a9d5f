//! `[engine]`: where the extraction runs, if not here.

use super::Mapping;
use crate::base::diagnostic::Diagnostic;
use crate::data::config::{Checked, Item};

#[derive(Debug)]
pub enum Engine {
    Postgres,
    Spark { master: Option<String>, scratch: Option<String> },
}

impl Engine {
    pub(super) fn parse(item: &Item) -> Checked<Engine> {
        let section = item.section(&["kind", "master", "scratch"]).map_err(|error| {
            error.note("a connection comes from the environment, so that no file in git holds it")
        })?;
        let text = |key: &str| section.read(key, |item| item.text().map(str::to_owned));
        match section.need("kind")?.one_of(&["postgres", "spark"])? {
            "spark" => Ok(Engine::Spark { master: text("master")?, scratch: text("scratch")? }),
            _ => item.section(&["kind"]).map(|_| Engine::Postgres),
        }
    }
}

impl Mapping {
    pub fn has_tables(&self) -> bool {
        self.all_sources().any(|source| source.table.is_some())
    }

    /// The built-in engine reads files, and only where no other is named.
    pub(in crate::data) fn refuse_warehouse(&self) -> Result<(), Diagnostic> {
        match (&self.engine, self.all_sources().find_map(|source| source.table.as_ref())) {
            (Some(_), _) => Err(Diagnostic::error(
                "this command shows people’s records, which do not leave the warehouse",
            )
            .help("`studyc sql` gives a script that leaves each cohort there as a table")),
            (_, Some((_, span))) => {
                Err(Diagnostic::error("this is a table, and no engine is named that has it")
                    .at(*span)
                    .help("add `[engine]` with `kind = \"postgres\"` or `kind = \"spark\"`"))
            }
            _ => Ok(()),
        }
    }
}
