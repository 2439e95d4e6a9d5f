//! `[engine]`: where the extraction runs, if not here.

use crate::base::diagnostic::Checked;
use crate::data::config::TomlItem;

#[derive(Debug)]
pub enum Engine {
    Postgres,
    Spark { master: Option<String>, scratch: Option<String> },
}

impl Engine {
    pub(super) fn parse(item: &TomlItem) -> Checked<Engine> {
        let section = item.section(&["kind", "master", "scratch"]).map_err(|error| {
            error.note("a connection comes from the environment, so that no file in git holds it")
        })?;
        match section.need("kind")?.one_of(&["postgres", "spark"])? {
            "spark" => Ok(Engine::Spark {
                master: section.read("master", TomlItem::string)?,
                scratch: section.read("scratch", TomlItem::string)?,
            }),
            _ => item.section(&["kind"]).map(|_| Engine::Postgres),
        }
    }
}
