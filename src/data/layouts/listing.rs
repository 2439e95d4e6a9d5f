//! The data files under a folder, with those in its zip archives.

use std::path::Path;

use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::source::Span;
use crate::data::table::{FileSample, data_stem, member_names, quarter_in};

/// A vocabulary download has this part of `concept` in a file of its own.
pub(super) const CPT4: &str = "concept_cpt4";
const OF_A_REPORT: [&str; 4] = ["results.json", "tables", "figures", "calculators"];
const DEEPEST: usize = 5;
const MOST_FILES: usize = 100_000;

/// Checksums, documents and programs, which are often named after a table.
const ENDINGS_WITHOUT_ROWS: &str = "crc md5 sha1 sha256 sha512 sig md rst pdf doc docx htm html \
    jpg png svg log bat sh ddl sql do py r rmd ipynb jar sas sas7bcat sas7bndx study toml yaml yml";
/// What may stand between a table's name and the number of a part.
const PART_WORDS: [&str; 5] = ["", "part", "chunk", "shard", "batch"];

pub(in crate::data) struct FolderListing<'a> {
    /// Paths are relative to it.
    pub base: &'a Path,
    /// Where the folder is named.
    span: Span,
    pub readable: Vec<ListedFile>,
    /// What may hold rows, but has a format that is not read or lies too deep.
    pub unread: Vec<ListedFile>,
    pub has_data_folder: bool,
}

pub(in crate::data) struct ListedFile {
    /// As a mapping would write it.
    pub path: String,
    /// These are in lower case, and the folders are those below the listed one.
    pub folders: Vec<String>,
    pub stem: String,
}

/// As a TOML string.
pub(in crate::data) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7F', "\\u007F")
}

/// As a TOML array of strings.
pub(in crate::data) fn quoted_list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", Vec::from_iter(texts.into_iter().map(|text| quoted(text.as_ref()))).join(", "))
}

/// Adds the paths under `path`, each as its parts after `above`. That of a folder too deep to
/// enter ends in an empty part.
fn walk(path: &Path, above: &[String], found: &mut Vec<Vec<String>>) -> Checked<()> {
    let failure = |error: std::io::Error| {
        Diagnostic::error(format!("cannot list `{}`: {error}", path.display()))
    };
    if found.len() > MOST_FILES {
        return Err(Diagnostic::error("this folder has more files than the limit of 100,000")
            .help("name a folder further in"));
    } else if path.is_dir() && above.len() <= DEEPEST {
        // A report's tables are named after the study's cohorts, which may be called `death`.
        let is_report = path.join("results.json").is_file() && path.join("report.html").is_file();
        for entry in path.read_dir().map_err(failure)? {
            let name = entry.map_err(failure)?.file_name().to_string_lossy().into_owned();
            // Spark, Excel and archivers leave such files beside the data.
            let is_leftover =
                name.starts_with(['.', '~']) || name.starts_with('_') && !name.contains('=');
            let is_output = is_report && OF_A_REPORT.contains(&name.as_str());
            if !is_leftover && !is_output {
                walk(&path.join(&name), &[above, &[name]].concat(), found)?;
            }
        }
    } else if path.is_dir() {
        found.push([above, &[String::new()]].concat());
    } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) {
        for member in member_names(path)? {
            found.push(above.iter().cloned().chain(member.split('/').map(str::to_owned)).collect());
        }
    } else {
        found.push(above.to_vec());
    }
    Ok(())
}

impl<'a> FolderListing<'a> {
    /// `None` if there is no such folder.
    pub fn of(base: &'a Path, folder: &str, span: Span) -> Checked<Option<Self>> {
        let root = Path::new(".").join(base).join(folder);
        if !root.exists() {
            return Ok(None);
        }
        let mut found = Vec::new();
        walk(&root, &[], &mut found)?;
        found.sort();
        let [mut readable, mut unread] = [Vec::new(), Vec::new()];
        for (is_readable, file) in found.iter().filter_map(|parts| ListedFile::at(folder, parts)) {
            if is_readable { &mut readable } else { &mut unread }.push(file);
        }
        let has_data_folder = readable.iter().chain(&unread).any(ListedFile::is_in_data_folder);
        Ok(Some(FolderListing { base, span, readable, unread, has_data_folder }))
    }

    pub fn sample(&self, path: &str) -> Checked<FileSample> {
        FileSample::of(self.base, path, self.span)
    }

    /// The file of this name, its numbered parts, or the files in a folder of this name.
    pub fn table(&self, name: &str) -> Checked<Vec<&str>> {
        let copies =
            self.readable.iter().filter_map(|file| Some((file.copy_of(name)?, &*file.path)));
        let found = Vec::from_iter(copies);
        match found.iter().find(|(copy, _)| *copy != found[0].0) {
            Some((_, other)) => Err(two_copies(found[0].1, other, name).help(format!(
                "move one of them out of the folder or, if both are parts, into a folder `{name}` together"
            ))),
            None => Ok(found.into_iter().map(|(_, path)| path).collect()),
        }
    }
}

pub(super) fn two_copies(first: &str, second: &str, table: &str) -> Diagnostic {
    Diagnostic::error(format!("both `{first}` and `{second}` could be the table `{table}`"))
}

fn may_hold_rows(name: &str) -> bool {
    match name.rsplit_once('.') {
        Some((stem, "json")) => {
            !["schema", "meta", "manifest", "dataset"].iter().any(|word| stem.contains(word))
        }
        Some((_, ending)) => !ENDINGS_WITHOUT_ROWS.split(' ').any(|known| known == ending),
        None => true,
    }
}

fn part_word(suffix: &str) -> &str {
    suffix.trim_matches(|c: char| c.is_ascii_digit() || "_-.".contains(c))
}

fn between_underscores(name: &str) -> String {
    format!("_{}_", name.replace(|c: char| !c.is_alphabetic(), "_"))
}

impl ListedFile {
    /// With whether its format is one that is read. `None` for a file that cannot hold rows.
    fn at(folder: &str, parts: &[String]) -> Option<(bool, ListedFile)> {
        let (name, folders) = parts.split_last()?;
        let path = match folder.trim_end_matches('/') {
            "." => parts.join("/"),
            _ if folder.is_empty() => parts.join("/"),
            folder => format!("{folder}/{}", parts.join("/")),
        };
        let is_readable = data_stem(name).is_some();
        let name = name.to_lowercase();
        let stem = data_stem(&name).or(name.split('.').next())?.to_owned();
        let is_prose =
            ["readme", "license", "licence", "sha256sums", "changelog"].contains(&&*stem);
        let folders = folders.iter().map(|folder| folder.to_lowercase()).collect();
        (!is_prose && (is_readable || may_hold_rows(&name)))
            .then_some((is_readable, ListedFile { path, folders, stem }))
    }

    pub fn is_in_data_folder(&self) -> bool {
        self.folders.first().is_some_and(|folder| folder == "data")
    }

    /// If it is the table or a part of it: where that copy of the table lies, and in which form.
    pub fn copy_of(&self, table: &str) -> Option<(&[String], String)> {
        let depth =
            self.folders.iter().position(|name| name == table || data_stem(name) == Some(table));
        if let Some(depth) = depth {
            return Some((&self.folders[..depth], self.folders[depth].clone()));
        }
        let rest = self.stem.strip_prefix(table)?;
        let word = part_word(rest);
        let ending = self.path.rsplit('.').next().unwrap_or_default();
        PART_WORDS
            .contains(&word)
            .then(|| (&self.folders[..], format!("{ending} {word} {}", rest.is_empty())))
    }

    /// What follows the quarter in the name of a numbered part, as in `DRUG24Q1_2.txt`.
    pub fn part_of_quarter(&self) -> Option<&str> {
        let rest = self.stem.split_once(&self.quarter()?.to_lowercase())?.1;
        let is_numbered = rest.ends_with(|c: char| c.is_ascii_digit());
        (is_numbered && PART_WORDS.contains(&part_word(rest))).then_some(rest)
    }

    /// Whether its name, or a folder's, has the table's among its words.
    pub fn mentions(&self, table: &str) -> bool {
        let table = between_underscores(table);
        let mut names = self.folders.iter().chain([&self.stem]);
        names.any(|name| between_underscores(name).contains(&table))
    }

    /// The year and quarter in its name, as `18Q1`.
    pub fn quarter(&self) -> Option<String> {
        quarter_in(&self.stem)
    }
}
