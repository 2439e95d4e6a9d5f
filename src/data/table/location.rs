//! Finds the files that a mapping names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zip::ZipArchive;
use zip::result::ZipResult;

use super::file::{DataFile, Origin};
use super::kind::Kind;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::data::mapping::Source;

/// Makes the text of a file each time it is opened.
pub type Generator = Arc<dyn Fn() -> Box<dyn Read + Send> + Send + Sync>;

pub enum Location {
    /// Paths are relative to this folder.
    Folder(PathBuf),
    /// Files by name, which exist nowhere on disk.
    Generated(BTreeMap<String, Generator>),
}

impl Location {
    pub(super) fn files(&self, source: &Source) -> Result<Vec<DataFile>, Diagnostic> {
        let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
        for (pattern, span) in &source.files {
            let found = match self {
                Location::Folder(folder) => unpacked(folder, pattern, *span)?,
                Location::Generated(files) => vec![DataFile {
                    origin: Origin::Generated(files.get(pattern).cloned()),
                    ..DataFile::on_disk(pattern.into())
                }],
            };
            for file in found {
                check_format(&file).map_err(|error| error.at(*span))?;
                let member = match file.origin {
                    Origin::Member { position, .. } => Some(position),
                    _ => None,
                };
                // A file counts once, however many paths lead to it.
                if seen.insert((file.path.canonicalize().unwrap_or(file.path.clone()), member)) {
                    files.push(file);
                }
            }
        }
        Ok(files)
    }

    /// Whether a path or glob, written at `span`, leads to this file.
    pub fn holds(&self, pattern: &str, span: Span, path: &Path) -> bool {
        let (Location::Folder(folder), Ok(path)) = (self, path.canonicalize()) else {
            return false;
        };
        let found = matching(folder, pattern, span).unwrap_or_default();
        found.iter().any(|own| own.canonicalize().is_ok_and(|own| own == path))
    }

    /// The files on disk that hold these tables and those that they join. An archive is one file.
    pub fn paths<'a>(&self, sources: impl IntoIterator<Item = &'a Source>) -> BTreeSet<PathBuf> {
        let Location::Folder(folder) = self else { return BTreeSet::new() };
        let joined = |source: &'a Source| source.join.as_ref().map(|join| &join.other);
        let all = sources.into_iter().flat_map(|source| [source].into_iter().chain(joined(source)));
        let written = all.flat_map(|source| &source.files);
        let patterns = BTreeMap::from_iter(
            written.map(|(pattern, span)| (split_at_archive(folder, pattern).0, *span)),
        );
        let found = |(pattern, span)| matching(folder, pattern, span).unwrap_or_default();
        patterns.into_iter().flat_map(found).collect()
    }

    /// The bytes that a table takes on disk, if that can be told.
    pub(in crate::data) fn size(&self, source: &Source) -> Option<u64> {
        self.files(source).ok()?.iter().map(DataFile::size).sum()
    }
}

fn check_format(file: &DataFile) -> Result<(), Diagnostic> {
    match file.kind() {
        Kind::Unread | Kind::Zip | Kind::Gzip | Kind::Zstd => {
            Err(Diagnostic::error(format!("studyc does not read the format of `{}`", file.name))
                .help("save the data as CSV, Parquet, SAS, Stata or Excel, packed at most once"))
        }
        Kind::Parquet | Kind::Excel | Kind::OldExcel if !file.is_bare() => {
            Err(Diagnostic::error(format!("`{}` cannot be read while it is packed", file.name))
                .help("unpack it; text, SAS and Stata files may stay packed"))
        }
        _ => Ok(()),
    }
}

/// The files in a zip archive, without the hidden ones that archivers add.
fn members(path: &Path) -> Result<Vec<(String, DataFile)>, Diagnostic> {
    let archive = DataFile::on_disk(path.to_owned());
    let list = || -> ZipResult<_> {
        let (mut zip, mut members) = (ZipArchive::new(File::open(path)?)?, Vec::new());
        for position in 0..zip.len() {
            let member = zip.by_index_raw(position)?;
            let inner = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
            let is_hidden = inner
                .split('/')
                .any(|part| part.starts_with('.') && part != "." || part == "__MACOSX");
            if member.is_file() && !is_hidden {
                let origin = Origin::Member { position, size: member.size() };
                let name = format!("{}/{inner}", archive.name);
                members.push((inner, DataFile { name, path: path.to_owned(), origin }));
            }
        }
        Ok(members)
    };
    archive.guarded(|| list().map_err(|error| archive.unreadable(error)))
}

/// The paths of the files in a zip archive.
pub fn member_names(archive: &Path) -> Result<Vec<String>, Diagnostic> {
    Ok(members(archive)?.into_iter().map(|(inner, _)| inner).collect())
}

/// A path may go on into an archive, as in `q1.zip/ascii/DRUG*.txt`.
fn split_at_archive<'a>(folder: &Path, pattern: &'a str) -> (&'a str, Option<&'a str>) {
    let inside = pattern.to_ascii_lowercase().find(".zip/").map(|at| at + ".zip".len());
    match inside.filter(|end| !folder.join(&pattern[..*end]).is_dir()) {
        Some(end) => (&pattern[..end], Some(&pattern[end + 1..])),
        None => (pattern, None),
    }
}

fn unpacked(folder: &Path, pattern: &str, span: Span) -> Result<Vec<DataFile>, Diagnostic> {
    let (outer, inner) = split_at_archive(folder, pattern);
    let mut files = Vec::new();
    for file in matching(folder, outer, span)?.into_iter().map(DataFile::on_disk) {
        if Kind::of_ending(&file.name) != Some(Kind::Zip) {
            files.push(file);
            continue;
        }
        let mut members = members(&file.path)?;
        if let Some(inner) = inner {
            let pattern = glob::Pattern::new(&inner.to_lowercase());
            let fits =
                |name: &str| pattern.as_ref().is_ok_and(|own| own.matches(&name.to_lowercase()));
            members.retain(|(name, _)| name == inner || fits(name));
        }
        let problem = match (members.len(), inner) {
            (0, Some(inner)) => format!("no file in `{}` matches `{inner}`", file.name),
            (0 | 2.., None) => format!("`{}` holds {} files", file.name, members.len()),
            _ => {
                files.extend(members.into_iter().map(|(_, member)| member));
                continue;
            }
        };
        let help = format!("name the files inside it, as in `{outer}/*.csv`");
        return Err(Diagnostic::error(problem).at(span).help(help));
    }
    Ok(files)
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
