//! Standard layouts. Each is a template for a mapping, filled in with the files that a folder has.

mod listing;
mod omissions;
mod omop_tables;

use std::collections::BTreeMap;
use std::path::Path;

use listing::CPT4;
pub(super) use listing::{FolderListing, ListedFile, quoted, quoted_list};
use minijinja::{Environment, Value, context};
pub use omop_tables::StudyWords;

use super::mapping::{SchemaTables, Standard};
use super::table::FileSample;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;

impl Standard {
    fn template(self) -> &'static str {
        match self {
            Standard::Omop => {
                concat!(include_str!("omop.toml.jinja"), include_str!("omop_tables.toml.jinja"))
            }
            Standard::Meds => include_str!("meds.toml.jinja"),
            Standard::Synthea => include_str!("synthea.toml.jinja"),
            Standard::Faers => include_str!("faers.toml.jinja"),
        }
    }

    /// Whether a file's name or place makes it a part of the table.
    fn takes(self, table: &str, file: &ListedFile, listing: &FolderListing) -> bool {
        match (self, table) {
            (Standard::Faers, "deleted") => file.stem.contains("delete"),
            (Standard::Faers, _) => {
                let rest = file.stem.strip_prefix(table).unwrap_or_default();
                rest.trim_start_matches(['_', '-']).starts_with(|c: char| c.is_ascii_digit())
                    && file.quarter().is_some()
            }
            (Standard::Meds, "codes") => file.folders == ["metadata"] && file.stem == "codes",
            (Standard::Meds, _) if listing.has_data_folder => file.is_in_data_folder(),
            (Standard::Meds, _) => !file.folders.contains(&"metadata".into()),
            (Standard::Omop, "concept") if file.copy_of(CPT4).is_some() => true,
            _ => file.copy_of(table).is_some(),
        }
    }

    fn files<'a>(self, table: &str, listing: &'a FolderListing) -> Checked<Vec<&'a str>> {
        if let Standard::Omop | Standard::Synthea = self {
            let mut files = listing.table(table)?;
            if table == "concept" && !files.is_empty() {
                files.extend(listing.table(CPT4)?);
            }
            return Ok(files);
        }
        let taken = listing.readable.iter().filter(|file| self.takes(table, file, listing));
        let mut files = Vec::from_iter(taken);
        files.sort_by_key(|file| file.quarter().filter(|_| self == Standard::Faers));
        Ok(files.into_iter().map(|file| &*file.path).collect())
    }

    /// The text of the mapping. `folder` is relative to `base`, and is written at `span`.
    pub fn mapping(
        self,
        base: &Path,
        folder: &str,
        span: Span,
        words: &StudyWords,
    ) -> Checked<String> {
        let mut tables = BTreeMap::new();
        let listing = FolderListing::of(base, folder, span).map_err(|error| error.at(span))?;
        if let Some(listing) = &listing {
            omissions::check(self, listing).map_err(|error| error.at(span))?;
        }
        let named = if self == Standard::Omop { omop_tables::named(words) } else { Vec::new() };
        for table in self.tables().iter().chain(&named) {
            // Without the folder, a study can still be checked.
            let absent = format!("{}/{table}.*", folder.trim_end_matches('/'));
            let files = match &listing {
                Some(listing) if omissions::is_left_out(table, listing) => continue,
                Some(listing) => {
                    let checked =
                        named.contains(table).then(|| omissions::check_parts(self, table, listing));
                    let files = checked.unwrap_or(Ok(())).and_then(|()| self.files(table, listing));
                    files.map_err(|error| error.at(span))?
                }
                None => vec![&*absent],
            };
            if let Some(first) = files.first() {
                // Athena's vocabulary is separated by tabs, and has stray quotes.
                let is_plain =
                    table.starts_with("concept") && FileSample::has_bare_tabs(base, first, span);
                let files = quoted_list(&files);
                tables.insert(*table, context! { key => "file", files, is_plain });
            } else if *table == self.tables()[0] {
                let name = self.name();
                let message =
                    format!("this folder has no `{table}` table, which the layout `{name}` needs");
                let error = Diagnostic::error(message);
                return Err(error.at(span).help("name the folder that holds the exported files"));
            } else if named.contains(table) {
                return Err(omop_tables::absent(table).at(span));
            }
        }
        Ok(self.filled(tables, words))
    }

    /// The text of the mapping of OMOP in a warehouse.
    pub fn omop_in(
        SchemaTables { schema, vocabulary_schema, without }: &SchemaTables,
        words: &StudyWords,
    ) -> String {
        let mut tables = BTreeMap::new();
        let named = omop_tables::named(words);
        for table in
            Standard::Omop.tables().iter().chain(&named).filter(|table| !without.contains(table))
        {
            let home = vocabulary_schema.as_ref().filter(|_| table.starts_with("concept"));
            let files = quoted(&format!("{}.{table}", home.unwrap_or(schema)));
            tables.insert(*table, context! { key => "table", files, is_plain => false });
        }
        Standard::Omop.filled(tables, words)
    }

    fn filled(self, tables: BTreeMap<&str, Value>, words: &StudyWords) -> String {
        let words = Value::from_iter(words.iter().cloned());
        let filled = Environment::new()
            .render_str(self.template(), context! { tables => Value::from(tables), words });
        filled.expect("the layouts' templates are sound")
    }

    /// The layout whose main table a folder has, with the columns that mark it.
    pub(super) fn of_folder(listing: &FolderListing) -> Option<Standard> {
        Standard::ALL.into_iter().find(|layout| {
            let files = layout.files(layout.tables()[0], listing).unwrap_or_default();
            let mut samples = files.iter().take(20).map(|path| listing.sample(path));
            !files.is_empty()
                && samples
                    .all(|sample| sample.is_ok_and(|sample| layout.fits_header(&sample.names)))
        })
    }

    /// Whether these could be the columns of its main table.
    fn fits_header(self, names: &[String]) -> bool {
        let required: &[&str] = match self {
            Standard::Omop => &["person_id", "year_of_birth"],
            Standard::Meds => &["subject_id|patient_id", "time", "code"],
            Standard::Synthea => &["id", "birthdate", "deathdate", "birthplace"],
            Standard::Faers => &["primaryid|isr"],
        };
        required.iter().all(|column| {
            let mut spellings = column.split('|');
            spellings.any(|spelling| names.iter().any(|name| name.eq_ignore_ascii_case(spelling)))
        })
    }
}
