//! The data files under a folder, with those in its zip archives.

use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::data::table::{data_stem, member_names};

const DEEPEST: usize = 5;
const MOST_FILES: usize = 100_000;

pub(in crate::data) struct Listing(pub Vec<Listed>);

pub(in crate::data) struct Listed {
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

/// Adds the paths under `path`, each as its parts after `above`.
fn walk(path: &Path, above: &[String], found: &mut Vec<Vec<String>>) -> Result<(), Diagnostic> {
    let failure = |error: std::io::Error| {
        Diagnostic::error(format!("cannot list `{}`: {error}", path.display()))
    };
    if found.len() > MOST_FILES {
        return Err(Diagnostic::error("this folder has more files than the limit of 100,000")
            .help("name a folder further in"));
    } else if path.is_dir() {
        for entry in path.read_dir().map_err(failure)?.filter(|_| above.len() <= DEEPEST) {
            let name = entry.map_err(failure)?.file_name().to_string_lossy().into_owned();
            // Spark, Excel and archivers leave such files beside the data.
            if !name.starts_with(['.', '_', '~']) {
                walk(&path.join(&name), &[above, &[name]].concat(), found)?;
            }
        }
    } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) {
        let parts = |inner: &String| {
            above.iter().cloned().chain(inner.split('/').map(str::to_owned)).collect()
        };
        found.extend(member_names(path)?.iter().map(parts));
    } else {
        found.push(above.to_vec());
    }
    Ok(())
}

impl Listing {
    /// `None` if there is no such folder.
    pub fn of(base: &Path, folder: &str) -> Result<Option<Listing>, Diagnostic> {
        let (root, mut found) = (Path::new(".").join(base).join(folder), Vec::new());
        if !root.exists() {
            return Ok(None);
        }
        walk(&root, &[], &mut found)?;
        found.sort();
        let listed = |parts: &Vec<String>| {
            let (name, folders) = parts.split_last()?;
            let path = match folder.trim_end_matches('/') {
                "." => parts.join("/"),
                _ if folder.is_empty() => parts.join("/"),
                folder => format!("{folder}/{}", parts.join("/")),
            };
            let stem = data_stem(name)?.to_lowercase();
            let is_prose =
                ["readme", "license", "licence", "sha256sums", "changelog"].contains(&&*stem);
            let folders = folders.iter().map(|own| own.to_lowercase()).collect();
            (!is_prose).then_some(Listed { path, folders, stem })
        };
        Ok(Some(Listing(found.iter().filter_map(listed).collect())))
    }

    pub fn select(&self, is_wanted: impl Fn(&Listed) -> bool) -> Vec<&str> {
        self.0.iter().filter(|listed| is_wanted(listed)).map(|listed| &*listed.path).collect()
    }

    /// The file of this name, its numbered parts, or the files in a folder of this name.
    pub fn table(&self, name: &str) -> Result<Vec<&str>, Diagnostic> {
        // Where a copy of the table lies, and in which form.
        fn copy<'a>(own: &'a Listed, name: &str) -> Option<(usize, &'a [String], String)> {
            let is_number =
                |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || "_-.".contains(c));
            let is_named = |folder: &String| folder == name || data_stem(folder) == Some(name);
            match own.folders.iter().position(is_named) {
                Some(depth) => Some((depth, &own.folders[..depth], own.folders[depth].clone())),
                None => {
                    let rest = own.stem.strip_prefix(name).filter(|rest| is_number(rest))?;
                    let ending = own.path.rsplit('.').next().unwrap_or_default();
                    Some((own.folders.len(), &own.folders, format!("{ending}{}", rest.is_empty())))
                }
            }
        }
        let mut found =
            Vec::from_iter(self.0.iter().filter_map(|own| Some((copy(own, name)?, &*own.path))));
        let nearest = found.iter().map(|(copy, _)| copy.0).min();
        found.retain(|(copy, _)| Some(copy.0) == nearest);
        match found.iter().find(|(copy, _)| *copy != found[0].0) {
            Some((_, other)) => Err(Diagnostic::error(format!(
                "both `{}` and `{other}` could be the table `{name}`",
                found[0].1
            ))
            .help("move one of them out of the folder")),
            None => Ok(found.into_iter().map(|(_, path)| path).collect()),
        }
    }
}
