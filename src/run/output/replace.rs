//! Replaces a report on disk. A run that fails or is killed leaves the earlier report whole, and
//! no file is deleted that an earlier run did not write.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::report::{ManuscriptFormat, RESULTS_FILE, ReportFiles, files_listed_in};

/// The files that an earlier run wrote there.
pub fn listed_files(folder: &Path) -> BTreeSet<String> {
    let results = fs::read_to_string(folder.join(RESULTS_FILE)).ok();
    let listed = results.and_then(|results| files_listed_in(&results));
    listed
        .into_iter()
        .flat_map(|names| names.into_iter().chain([RESULTS_FILE.to_owned()]))
        .collect()
}

/// The folder's path is resolved.
pub(super) fn replace(folder: &Path, files: &ReportFiles) -> io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    // Beside the folder, since a rename cannot cross file systems.
    let staging = tempfile::Builder::new().prefix(".studyc-").tempdir_in(parent)?;
    let staged = &staging.path().join("report");
    for (name, bytes) in files {
        let mut file = fs::File::create(with_folders(staged, name)?)?;
        file.write_all(bytes)?;
    }
    if !folder.exists() {
        return fs::rename(staged, folder);
    }

    let ours = listed_files(folder);
    let present = contents(folder)?;

    if let Some(name) = files.keys().find(|name| present.contains(*name) && !ours.contains(*name)) {
        return Err(io::Error::other(format!(
            "no results.json there says that studyc wrote `{name}`, so it must be moved away first"
        )));
    }
    // Other files get a second name in the new folder, so that one swap keeps them too.
    let mut others = present.difference(&ours);
    if others
        .try_for_each(|name| fs::hard_link(folder.join(name), with_folders(staged, name)?))
        .is_ok()
    {
        fs::set_permissions(staged, folder.metadata()?.permissions())?;
        if exchange(staged, folder).is_ok() {
            return Ok(());
        }
    }
    // The folder holds other folders, or cannot be swapped, so each file is replaced by itself.
    let in_order =
        files.keys().filter(|name| *name != RESULTS_FILE).map(String::as_str).chain([RESULTS_FILE]);
    // Whatever is in the way must show before the first file is replaced.
    for name in files.keys() {
        if with_folders(folder, name)?.is_dir() {
            return Err(io::Error::other(format!("`{name}` is a folder")));
        }
    }
    // These go first: Word may hold its file open, and none may outlive the results that list it.
    let manuscripts = ManuscriptFormat::ALL.map(ManuscriptFormat::file_name);
    for name in manuscripts.iter().filter(|name| present.contains(*name) && ours.contains(*name)) {
        fs::remove_file(folder.join(name)).map_err(|error| {
            io::Error::other(format!("`{name}` may be open in another program: {error}"))
        })?;
    }
    for name in in_order {
        fs::rename(staged.join(name), folder.join(name))?;
    }
    present
        .intersection(&ours)
        .filter(|name| !files.contains_key(*name) && !manuscripts.contains(name))
        .try_for_each(|stale| fs::remove_file(folder.join(stale)))
}

/// The path of a file in a folder, with the folders on the way made.
fn with_folders(folder: &Path, name: &str) -> io::Result<std::path::PathBuf> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    Ok(path)
}

/// What the folder holds, looking inside only the folders that a report has.
fn contents(folder: &Path) -> io::Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if ["tables", "figures", "calculators"].contains(&name.as_str())
            && entry.file_type()?.is_dir()
        {
            for inner in fs::read_dir(entry.path())? {
                names.insert(format!("{name}/{}", inner?.file_name().to_string_lossy()));
            }
        } else {
            names.insert(name);
        }
    }
    Ok(names)
}

/// Swaps two folders in one step.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
