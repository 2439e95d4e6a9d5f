//! Finds the files that a mapping names.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::data::mapping::Source;

const UNREAD_FORMATS: [&str; 11] =
    ["xlsx", "xls", "ods", "sas7bdat", "xpt", "dta", "sav", "rds", "zip", "zst", "bz2"];

/// Makes the text of a file each time it is opened.
pub type Generator = Arc<dyn Fn() -> Box<dyn Read + Send> + Send + Sync>;

pub enum Location {
    /// Paths are relative to this folder.
    Folder(PathBuf),
    /// Files by name, which exist nowhere on disk.
    Generated(BTreeMap<String, Generator>),
}

pub(super) struct DataFile {
    /// The path that messages show.
    pub name: String,
    pub path: PathBuf,
    generator: Option<Generator>,
}

impl Location {
    pub(super) fn files(&self, source: &Source) -> Result<Vec<DataFile>, Diagnostic> {
        let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
        for (pattern, span) in &source.files {
            let (paths, generator) = match self {
                Location::Folder(folder) => (matching(folder, pattern, *span)?, None),
                Location::Generated(files) => (vec![pattern.into()], files.get(pattern).cloned()),
            };
            for path in paths {
                let file = DataFile {
                    name: path.display().to_string(),
                    path,
                    generator: generator.clone(),
                };
                if let Some(format) =
                    UNREAD_FORMATS.iter().find(|format| file.has_extension(format))
                {
                    let error = Diagnostic::error(format!(
                        "this version of studyc does not read `.{format}` files"
                    ));
                    return Err(error
                        .at(*span)
                        .help("save the data as CSV, gzipped CSV or Parquet"));
                }
                // A file counts once, however many paths lead to it.
                if seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())) {
                    files.push(file);
                }
            }
        }
        Ok(files)
    }

    /// The bytes that a table takes on disk, if that can be told.
    pub(in crate::data) fn size(&self, source: &Source) -> Option<u64> {
        self.files(source).ok()?.iter().map(DataFile::size).sum()
    }
}

fn matching(folder: &Path, pattern: &str, span: Span) -> Result<Vec<PathBuf>, Diagnostic> {
    let literal = folder.join(pattern);
    if literal.is_file() {
        return Ok(vec![literal]);
    }
    let escaped = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    // Editors and archivers leave hidden files beside the data.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let failure = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(format!("cannot list these files: {reason}")).at(span)
    };
    let found =
        glob::glob_with(&escaped.to_string_lossy(), options).map_err(|error| failure(&error))?;
    let mut paths = found.collect::<Result<Vec<_>, _>>().map_err(|error| failure(&error))?;
    paths.retain(|path| path.is_file());
    if paths.is_empty() {
        let error = Diagnostic::error(format!("no file matches `{}`", literal.display())).at(span);
        return Err(error.note("a path is relative to the file that it stands in"));
    }
    Ok(paths)
}

impl DataFile {
    pub fn has_extension(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    pub fn is_parquet(&self) -> bool {
        self.has_extension("parquet") || self.has_extension("pq")
    }

    pub fn size(&self) -> Option<u64> {
        let on_disk = self.generator.is_none().then(|| self.path.metadata().ok());
        Some(on_disk??.len())
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        match &self.generator {
            Some(generate) => Ok(generate()),
            None => Ok(Box::new(std::fs::File::open(&self.path)?)),
        }
    }

    pub fn unreadable(&self, reason: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(format!("cannot read this file: {reason}"))
            .in_file(&self.name, None)
            .help("check that it is whole, readable, and of the kind that its name says")
    }
}
