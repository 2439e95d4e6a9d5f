//! Finds the files that a mapping names.

mod archive;
mod table_formats;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use archive::Archive;
use table_formats::PlainFolders;

pub use super::file::Generator;
use super::file::{FileOrigin, InputFile};
use super::kind::FileType;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use crate::data::mapping::Source;

/// How far below a folder its parts may lie. It also ends a circle of links.
const DEEPEST: usize = 16;

pub enum Location {
    /// Paths are relative to this folder.
    Folder(PathBuf),
    /// Files by name, which exist nowhere on disk.
    Generated(BTreeMap<String, Generator>),
}

impl Location {
    pub(super) fn files(&self, source: &Source) -> Checked<Vec<InputFile>> {
        let mut files = Vec::new();
        let mut seen = BTreeSet::new();
        let mut plain = PlainFolders::default();
        for (pattern, span) in &source.files {
            let found = match self {
                Location::Folder(folder) => unpacked(folder, pattern, *span)?,
                Location::Generated(files) => vec![InputFile {
                    origin: FileOrigin::Generated(files.get(pattern).cloned()),
                    ..InputFile::on_disk(pattern.into())
                }],
            };
            for file in found {
                let real_path = file.path.canonicalize().unwrap_or(file.path.clone());
                if file.kind() == FileType::Parquet {
                    plain.check(&real_path).map_err(|error| error.at(*span))?;
                }
                check_format(&file).map_err(|error| error.at(*span))?;
                let member = match file.origin {
                    FileOrigin::Member { position, .. } => Some(position),
                    _ => None,
                };
                // A file counts once, however many paths lead to it.
                if seen.insert((real_path, member)) {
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
        found.iter().any(|file| file.canonicalize().is_ok_and(|file| file == path))
    }

    /// Refuses paths and globs that lead into a Delta Lake, Iceberg or Hudi table, for callers that
    /// do not open the files.
    pub fn refuse_table_formats<'a>(
        folder: &Path,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Checked<()> {
        let mut plain = PlainFolders::default();
        for pattern in patterns {
            let mut paths = expand(folder, pattern).unwrap_or_default();
            for found in paths.clone().iter().filter(|path| path.is_dir()) {
                paths.extend(files_under(found, 0).unwrap_or_default());
            }
            // Spark has globs that match nothing here, so the folders that it starts with count too.
            let written = folder.join(pattern);
            paths.extend(written.ancestors().find(|path| path.exists()).map(Path::to_owned));
            let mut real_paths = paths.iter().filter_map(|path| path.canonicalize().ok());
            real_paths.try_for_each(|path| plain.check(&path))?;
        }
        Ok(())
    }

    /// The files on disk that hold these tables and those that they join. An archive is one file.
    pub fn paths<'a>(&self, sources: impl IntoIterator<Item = &'a Source>) -> BTreeSet<PathBuf> {
        let Location::Folder(folder) = self else { return BTreeSet::new() };
        let all = sources.into_iter().flat_map(Source::with_joined);
        let written = all.flat_map(|source| &source.files);
        let patterns = BTreeMap::from_iter(
            written.map(|(pattern, span)| (split_at_archive(folder, pattern).0, *span)),
        );
        let found = patterns.into_iter().map(|(pattern, span)| matching(folder, pattern, span));
        found.flat_map(Result::unwrap_or_default).collect()
    }

    /// The bytes that a table takes on disk, if that can be told.
    pub(in crate::data) fn size(&self, source: &Source) -> Option<u64> {
        self.files(source).ok()?.iter().map(InputFile::size).sum()
    }
}

fn check_format(file: &InputFile) -> Checked<()> {
    match file.kind() {
        FileType::Unread | FileType::Zip | FileType::Gzip | FileType::Zstd => {
            Err(Diagnostic::error(format!("studyc does not read the format of `{}`", file.name))
                .help("save the data as CSV, Parquet, SAS, Stata or Excel, packed at most once"))
        }
        FileType::Parquet | FileType::Excel | FileType::OldExcel if !file.is_bare() => {
            Err(Diagnostic::error(format!("`{}` cannot be read while it is packed", file.name))
                .help("unpack it; text, SAS and Stata files may stay packed"))
        }
        _ => Ok(()),
    }
}

/// The paths of the files in a zip archive.
pub fn member_names(archive: &Path) -> Checked<Vec<String>> {
    Ok(Archive::open(archive)?.names())
}

/// A path may go on into an archive, as in `q1.zip/ascii/DRUG*.txt`.
fn split_at_archive<'a>(folder: &Path, pattern: &'a str) -> (&'a str, Option<&'a str>) {
    let inside = pattern.to_ascii_lowercase().find(".zip/").map(|at| at + ".zip".len());
    match inside.filter(|end| !folder.join(&pattern[..*end]).is_dir()) {
        Some(end) => (&pattern[..end], Some(&pattern[end + 1..])),
        None => (pattern, None),
    }
}

fn unpacked(folder: &Path, pattern: &str, span: Span) -> Checked<Vec<InputFile>> {
    let (outer, inner) = split_at_archive(folder, pattern);
    let mut files = Vec::new();
    for file in matching(folder, outer, span)?.into_iter().map(InputFile::on_disk) {
        if FileType::of_ending(&file.name) != Some(FileType::Zip) {
            files.push(file);
            continue;
        }
        let members = Archive::open(&file.path)?.matching(inner.unwrap_or("*"));
        let problem = match (members.len(), inner) {
            (0, Some(inner)) => format!("no file in `{}` matches `{inner}`", file.name),
            (0 | 2.., None) => format!("`{}` holds {} files", file.name, members.len()),
            _ => {
                files.extend(members);
                continue;
            }
        };
        let help = format!("name the files inside it, as in `{outer}/*.csv`");
        return Err(Diagnostic::error(problem).at(span).help(help));
    }
    Ok(files)
}

/// The files and folders that a path or glob names.
fn expand(folder: &Path, pattern: &str) -> Checked<Vec<PathBuf>> {
    let literal = folder.join(pattern);
    if literal.exists() {
        return Ok(vec![literal]);
    }
    let escaped = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    // Editors and archivers leave hidden files beside the data.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&escaped.to_string_lossy(), options).map_err(cannot_list)?;
    let mut paths: Vec<PathBuf> = found.collect::<Result<_, _>>().map_err(cannot_list)?;
    // Spark marks a finished job, and keeps there the rows of attempts that may have been repeated.
    paths.retain(|path| {
        let mut names = path.strip_prefix(folder).unwrap_or(path).iter();
        !names.any(|name| name == "_SUCCESS" || name == "_temporary")
    });
    Ok(paths)
}

fn cannot_list(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot list these files: {reason}"))
}

fn matching(folder: &Path, pattern: &str, span: Span) -> Checked<Vec<PathBuf>> {
    let found = expand(folder, pattern).map_err(|error| error.at(span))?;
    let has_files = found.iter().any(|path| path.is_file());
    let mut paths = Vec::new();
    for path in found {
        if path.is_file() {
            paths.push(path);
        } else if path.is_dir() && (!has_files || is_parquet(&path)) {
            paths.extend(parquet_parts(&path, pattern).map_err(|error| error.at(span))?);
        }
    }
    if paths.is_empty() {
        let error = format!("no file matches `{}`", folder.join(pattern).display());
        let note = "a path is relative to the file that it stands in";
        return Err(Diagnostic::error(error).at(span).note(note));
    }
    Ok(paths)
}

fn is_parquet(path: &Path) -> bool {
    FileType::of_name(&path.to_string_lossy()).1 == Some(FileType::Parquet)
}

/// The files of a table that was written as a folder.
fn parquet_parts(folder: &Path, pattern: &str) -> Checked<Vec<PathBuf>> {
    PlainFolders::default().check(&folder.canonicalize().map_err(cannot_list)?)?;
    let parts = files_under(folder, 0)?;
    let Some(other) = parts.iter().find(|part| !is_parquet(part)) else { return Ok(parts) };
    let example = parts.iter().find(|part| is_parquet(part)).unwrap_or(other);
    let below = if example.parent() == Some(folder) { "" } else { "**/" };
    let ending = example.extension().map(|ending| format!(".{}", ending.display()));
    Err(Diagnostic::error(format!(
        "a folder is read as Parquet parts, and `{}` is not named as one",
        other.display()
    ))
    .help(format!(
        "name the table's files, as in `{}/{below}*{}`",
        pattern.trim_end_matches('/'),
        ending.unwrap_or_default()
    )))
}

/// In order, and without what Spark passes over: `_SUCCESS`, `_temporary`, checksums and the like.
fn files_under(folder: &Path, depth: usize) -> Checked<Vec<PathBuf>> {
    if depth > DEEPEST {
        return Err(cannot_list(format!("they lie more than {DEEPEST} folders deep")));
    }
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(cannot_list)? {
        let path = entry.map_err(cannot_list)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A partition's column may start with `_`.
        if name.starts_with('.') || name.starts_with('_') && !name.contains('=') {
            continue;
        }
        match path.is_dir() {
            true => files.extend(files_under(&path, depth + 1)?),
            false => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}
