//! Tells whether the files that a draft maps hold made-up people.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::base::source::Sources;
use crate::run::study::Site;
use crate::simulate::MARK;

/// The real paths of the files that a site maps.
fn files_of(site: &Site) -> BTreeSet<PathBuf> {
    let paths = site.location.paths(site.mapping.all_sources());
    paths.iter().filter_map(|path| path.canonicalize().ok()).collect()
}

/// The files that this one maps, if it is a data file that says `simulated = true`.
pub(super) fn simulated_files(path: &Path) -> Option<BTreeSet<PathBuf>> {
    let text = std::fs::read_to_string(path).ok()?;
    // The simulator's own file speaks for all beside it, since they may have been packed or converted.
    if text.starts_with(MARK) {
        return Some(files_in(path.canonicalize().ok()?.parent()?).collect());
    }
    let site = text
        .contains("simulated")
        .then(|| Site::open(path, &Default::default(), &mut Sources::default()))?
        .ok()?;
    site.is_simulated.then(|| files_of(&site))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_file())
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

/// Whether a data file beside one of the site's files, or in a folder above it, calls it simulated.
pub(super) fn has_simulated_file(site: &Site) -> bool {
    let files = files_of(site);
    let folders = BTreeSet::from_iter(files.iter().flat_map(|file| file.ancestors().skip(1)));
    let mappings = folders.into_iter().flat_map(files_in).filter(|path| has_ending(path, "toml"));
    mappings.filter_map(|path| simulated_files(&path)).any(|theirs| !theirs.is_disjoint(&files))
        || files.iter().any(|file| has_ending(file, "zip") && holds_simulation(file))
}

/// Whether an archive holds a data file that the simulator wrote.
fn holds_simulation(path: &Path) -> bool {
    let archive = std::fs::File::open(path).ok().and_then(|file| zip::ZipArchive::new(file).ok());
    let Some(mut archive) = archive else { return false };
    (0..archive.len()).any(|position| {
        let member = archive.by_index(position).ok();
        let mapping = member.filter(|member| member.name_raw().ends_with(b".toml"));
        mapping.is_some_and(|member| {
            BufReader::new(member).fill_buf().is_ok_and(|start| start.starts_with(MARK.as_bytes()))
        })
    })
}
