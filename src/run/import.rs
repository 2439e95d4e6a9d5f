//! `studyc import atlas`: the files that it reads, the names that it gives, and the files that it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::study::files::{folder_of, read_json};
use super::study::listing::sha256;
use crate::atlas::{self, CohortIdentity, Definition};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::scratch::uninterrupted;
use crate::base::source::{SourceId, Sources};
use crate::base::text::in_quotes;
use crate::compile::BUILT_IN_VALUES;
use crate::syntax;

/// In a folder of imported studies, the one that uses them all.
pub const ALL_COHORTS: &str = "all.study";
const MOST_ID: u32 = 1_000_000_000;

pub struct ImportedStudy {
    pub name: String,
    pub text: String,
}

/// One definition. Without a name, the cohort is named after the file.
pub fn study_of(path: &Path, name: Option<&str>) -> Checked<ImportedStudy> {
    name.map(check_name).transpose()?;
    let definition = read(path)?;
    let name = name.map_or_else(|| name_after(path, None), str::to_owned);
    let id = own_id(path, &definition);
    write(path, &definition, name, id)
}

/// Every `.json` of a folder, or every fault. All names start with any `prefix`.
pub fn studies_in(
    folder: &Path,
    prefix: Option<&str>,
) -> Result<Vec<ImportedStudy>, Vec<Diagnostic>> {
    prefix.map(check_name).transpose()?;
    let paths = definitions_in(folder)?;
    let definitions = all_or_faults(paths.par_iter().map(|path| read(path)).collect())?;
    let names = Vec::from_iter(paths.iter().map(|path| name_after(path, prefix)));
    refuse_shared_names(&paths, &names)?;
    // Their own ids serve only if each has another.
    let ids = Vec::from_iter(paths.iter().zip(&definitions).map(|(path, it)| own_id(path, it)));
    let has_ids = BTreeSet::from_iter(ids.iter().flatten()).len() == ids.len();
    let studies = names.into_par_iter().enumerate().map(|(at, name)| {
        write(
            &paths[at],
            &definitions[at],
            name,
            ids[at].filter(|_| has_ids).or(Some(at as u32 + 1)),
        )
    });
    all_or_faults(studies.collect())
}

fn all_or_faults<T>(results: Vec<Checked<T>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    let faults = Vec::from_iter(results.iter().filter_map(|result| result.as_ref().err().cloned()));
    if faults.is_empty() { Ok(results.into_iter().flatten().collect()) } else { Err(faults) }
}

/// In the order of their numbers, and then of their names.
fn definitions_in(folder: &Path) -> Checked<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| {
        Diagnostic::error(format!("cannot read `{}`: {error}", folder.display()))
    })?;
    paths.retain(|path| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
            && !stem(path).starts_with('.')
    });
    paths.sort_by_cached_key(|path| (stem(path).parse().unwrap_or(u64::MAX), path.clone()));
    if paths.is_empty() {
        let error =
            Diagnostic::error(format!("`{}` has no file that ends in `.json`", folder.display()));
        return Err(error.help("name the folder that holds the definitions themselves"));
    }
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path) -> Checked<Definition> {
    atlas::read_definition(&read_json(path)?)
        .map_err(|error| error.in_file(path.display().to_string(), None))
}

fn own_id(path: &Path, definition: &Definition) -> Option<u32> {
    definition.id.or(stem(path).parse().ok()).filter(|id| (1..=MOST_ID).contains(id))
}

fn name_after(path: &Path, prefix: Option<&str>) -> String {
    let name = atlas::identifier(&stem(path));
    match prefix {
        None if is_free_name(&name) && format!("{name}.study") != ALL_COHORTS => name,
        _ => format!("{}_{name}", prefix.unwrap_or("cohort")),
    }
}

fn is_free_name(name: &str) -> bool {
    let (_, errors) = syntax::parse(scratch_source(), &format!("cohort {name} {{}}"));
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let is_taken =
        BUILT_IN_VALUES.contains(&name) || ["race", "ethnicity", "index_row"].contains(&name);
    is_word
        && errors.is_empty()
        && !is_taken
        && !atlas::is_rule_name(name)
        && !name.starts_with("omop")
}

fn check_name(name: &str) -> Checked<()> {
    let error = Diagnostic::error(format!("`{}` cannot be the name of a cohort", name.escape_debug()))
        .help("choose one of letters, digits and `_` that starts with a letter, and is no word of the language");
    if is_free_name(name) { Ok(()) } else { Err(error) }
}

fn refuse_shared_names(paths: &[PathBuf], names: &[String]) -> Checked<()> {
    let mut seen = BTreeMap::new();
    for (path, name) in paths.iter().zip(names) {
        if let Some(other) = seen.insert(name, path) {
            let message = format!(
                "`{}` and `{}` would both be the cohort `{name}`",
                other.display(),
                path.display()
            );
            return Err(Diagnostic::error(message).help("rename one of the files"));
        }
    }
    Ok(())
}

/// For text whose spans no message will show.
fn scratch_source() -> SourceId {
    Sources::default().add("", "")
}

fn write(
    path: &Path,
    definition: &Definition,
    name: String,
    id: Option<u32>,
) -> Checked<ImportedStudy> {
    let title =
        definition.title.as_deref().map(atlas::on_one_line).filter(|title| !title.is_empty());
    let title = title.unwrap_or_else(|| crate::base::text::label_of(&name));
    let identity = CohortIdentity { name, title, id };
    let text = atlas::write_study(definition, &identity).and_then(|text| {
        syntax::format(scratch_source(), &text).map_err(|errors| {
            Diagnostic::error(format!(
                "this definition cannot be written as a study: {}",
                errors[0].message
            ))
        })
    });
    let text = text.map_err(|error| error.in_file(path.display().to_string(), None))?;
    Ok(ImportedStudy { name: identity.name, text: with_checksum(&text) })
}

fn with_checksum(text: &str) -> String {
    let checksum = &sha256(text)[..8];
    format!(
        "# A new import replaces this file, unless it was edited after the checksum {checksum}.\n{text}"
    )
}

/// Git may have changed its line ends.
fn is_unedited(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    text.is_empty() || text.split_once('\n').is_some_and(|(_, rest)| with_checksum(rest) == text)
}

/// A file for each study, and [`ALL_COHORTS`].
pub fn save_all(folder: &Path, studies: &[ImportedStudy]) -> Checked<()> {
    let uses = studies
        .iter()
        .map(|study| format!("use {}\n", in_quotes(&format!("{}.study", study.name))));
    let all = format!("study \"Cohorts imported from ATLAS\"\n\n{}", String::from_iter(uses));
    let all = with_checksum(&all);
    let files =
        studies.iter().map(|study| (folder.join(format!("{}.study", study.name)), &*study.text));
    save(&Vec::from_iter(files.chain([(folder.join(ALL_COHORTS), &*all)])))
}

/// Writes nothing if a file is there that is not as an import left it.
pub fn save(files: &[(PathBuf, &str)]) -> Checked<()> {
    let mut paths = files.iter().map(|(path, _)| path);
    if let Some(path) = paths.find(|path| std::fs::read(path).is_ok_and(|old| !is_unedited(&old))) {
        let error = Diagnostic::error(format!(
            "`{}` is there already, with text that no import wrote",
            path.display()
        ));
        return Err(error.help("remove it first, or give another path to `--to`"));
    }
    files.iter().try_for_each(|(path, text)| {
        uninterrupted(|| create(path, text)).map_err(|error| {
            Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
        })
    })
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    let folder = Path::new(".").join(folder_of(path));
    std::fs::create_dir_all(&folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut staged = builder.prefix(".studyc-").tempfile_in(folder)?;
    staged.write_all(text.as_bytes())?;
    Ok(staged.persist(path).map(drop)?)
}
