//! A site's `data.toml`, with any layout turned into a mapping like any other.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::files::{folder_of, read_source};
use crate::base::code::CodeSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::base::source::{SourceId, Sources, Span};
use crate::data::mapping::Standard;
use crate::data::{
    self, DataFile, DataLayout, Location, Mapping, Privacy, Store, StudyWords, config, stand_in,
};
use crate::plan::{MadeUpPerson, Schema};
use crate::results::Policy;
use crate::simulate::Population;

pub struct Site {
    pub mapping: Box<Mapping>,
    pub location: Location,
    pub policy: Policy,
    pub is_simulated: bool,
    /// Whether its people were made from the study.
    pub is_stand_in: bool,
    accepted_warnings: Vec<String>,
}

impl Site {
    /// The terminal quotes names in backticks, and the report in quotation marks.
    pub fn accepts(&self, warning: &Diagnostic) -> bool {
        let plain = |text: &str| text.replace(['`', '“', '”'], "").to_lowercase();
        let message = plain(&warning.message);
        !warning.is_error()
            && self.accepted_warnings.iter().any(|words| message.contains(&plain(words)))
    }

    pub fn load(
        &self,
        codes: &BTreeSet<Arc<CodeSet>>,
        rolled_up: &BTreeSet<String>,
        keeps_ids: bool,
        progress: &dyn Progress,
    ) -> Result<Store, Diagnostic> {
        data::load(
            &self.mapping,
            data::Request { rolled_up, keeps_ids, ..self.request(codes, progress) },
        )
    }

    pub fn request<'a>(
        &'a self,
        codes: &'a BTreeSet<Arc<CodeSet>>,
        progress: &'a dyn Progress,
    ) -> data::Request<'a> {
        static NO_SYSTEMS: BTreeSet<String> = BTreeSet::new();
        let min_cell = self.policy.min_cell;
        data::Request {
            codes,
            rolled_up: &NO_SYSTEMS,
            location: &self.location,
            min_cell,
            keeps_ids: false,
            progress,
        }
    }

    pub fn without_data(schema: &Schema, sources: &mut Sources) -> Result<Site, Diagnostic> {
        Site::of_made_up_people(stand_in::mapping(schema, None), sources)
    }

    fn of_made_up_people(mapping: String, sources: &mut Sources) -> Result<Site, Diagnostic> {
        Site::parse(sources.add("the mapping of made-up people", mapping), Path::new(""), sources)
    }

    /// A site like this one, with other people.
    pub fn stand_in(
        &self,
        schema: &Schema,
        people: &[MadeUpPerson],
        sources: &mut Sources,
    ) -> Result<Site, Diagnostic> {
        let mapping = stand_in::mapping(schema, Some((&self.mapping, &self.location)));
        Ok(Site {
            mapping: Site::of_made_up_people(mapping, sources)?.mapping,
            location: stand_in::files(schema, people),
            policy: self.policy,
            is_simulated: true,
            is_stand_in: true,
            accepted_warnings: Vec::new(),
        })
    }

    /// A layout offers some systems and columns only if they are among a study's `words`.
    pub fn open(
        path: &Path,
        words: &StudyWords,
        sources: &mut Sources,
    ) -> Result<Site, Diagnostic> {
        Site::parse_for(read_source(path, sources)?, path, words, sources)
    }

    /// `span` is where a study names the file.
    pub fn open_named(
        path: &Path,
        span: Span,
        words: &StudyWords,
        sources: &mut Sources,
    ) -> Result<Site, Diagnostic> {
        let source = read_source(path, sources).map_err(|error| {
            error.at(span).help("name the data file with `data:` in the header, or with `--data`")
        })?;
        Site::parse_for(source, path, words, sources)
    }

    pub fn parse(source: SourceId, path: &Path, sources: &mut Sources) -> Result<Site, Diagnostic> {
        Site::parse_for(source, path, &StudyWords::new(), sources)
    }

    fn parse_for(
        source: SourceId,
        path: &Path,
        words: &StudyWords,
        sources: &mut Sources,
    ) -> Result<Site, Diagnostic> {
        let file = DataFile::parse(source, &sources.get(source).text)?;
        Site::of(file, source, path, words, sources)
    }

    fn of(
        file: DataFile,
        source: SourceId,
        path: &Path,
        words: &StudyWords,
        sources: &mut Sources,
    ) -> Result<Site, Diagnostic> {
        let DataFile {
            privacy: Privacy { min_cell, round_to },
            layout,
            is_simulated,
            accepted_warnings,
        } = file;
        let mut expanded = |standard: Standard, mapping: String| {
            let mapping = sources.add(format!("the layout {}", standard.name()), mapping);
            let [written, mapping] = [source, mapping].map(|id| (id, &*sources.get(id).text));
            Site::of(DataFile::parse_over(written, mapping)?, source, path, words, sources)
        };
        let (mapping, location) = match layout {
            DataLayout::Standard(standard, folder, span) => {
                return expanded(
                    standard,
                    standard.mapping(folder_of(path), &folder, span, words)?,
                );
            }
            DataLayout::Schema(tables) => {
                return expanded(Standard::Omop, Standard::omop_in(&tables, words));
            }
            DataLayout::Mapped(mapping) => (mapping, Location::Folder(folder_of(path).to_owned())),
            DataLayout::Simulated(model, span) => {
                let population = population_named(&folder_of(path).join(model), span, sources)?;
                let mapping = sources.add("the simulator's mapping", population.mapping());
                (
                    Site::parse(mapping, path, sources)?.mapping,
                    Location::Generated(population.files()),
                )
            }
        };
        Ok(Site {
            mapping,
            location,
            policy: Policy { min_cell, round_to },
            is_simulated,
            is_stand_in: false,
            accepted_warnings,
        })
    }
}

fn population_named(
    path: &Path,
    span: Span,
    sources: &mut Sources,
) -> Result<Population, Diagnostic> {
    let source = read_source(path, sources).map_err(|error| error.at(span))?;
    Population::parse(source, &sources.get(source).text)
}

/// Takes a population's model, or a `data.toml` that names one.
pub fn open_population(path: &Path, sources: &mut Sources) -> Result<Population, Diagnostic> {
    let source = read_source(path, sources)?;
    let text = &sources.get(source).text;
    match config::parse(source, text)?.entries()?.iter().find(|entry| entry.key == "population") {
        Some(named) => population_named(&folder_of(path).join(named.text()?), named.span, sources),
        None => Population::parse(source, text),
    }
}
