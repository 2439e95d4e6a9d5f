//! The committed reports are what the studies give today.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::folder::{Folder, checkout};

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = glob::glob(&format!("{}/**/*", folder.display())).expect("it is a pattern");
    let files = paths.map(|path| path.expect("it can be listed")).filter(|path| path.is_file());
    let read = |path: PathBuf| {
        let name = path.strip_prefix(folder).expect("it is in the folder").to_owned();
        (name, std::fs::read(path).expect("it can be read"))
    };
    files.map(read).collect()
}

/// The other studies are slow without optimisation, so `.ci/run` checks theirs.
#[test]
fn the_committed_reports_of_the_quick_studies_equal_a_fresh_run() {
    for name in ["first_study", "new_users"] {
        let (study, report) = (format!("studies/{name}/{name}.study"), format!("reports/{name}"));
        let folder = Folder::with(&[]);
        folder.studyc(&["run", checkout().join(&study).to_str().unwrap()]).exits(0);
        let fresh = files_under(&folder.path(&report));
        assert!(fresh.contains_key(Path::new("report.html")));
        let committed = files_under(&checkout().join(&report));
        let all = fresh.keys().chain(committed.keys());
        let stale: BTreeSet<_> =
            all.filter(|file| fresh.get(*file) != committed.get(*file)).collect();
        assert!(
            stale.is_empty(),
            "{report} differs from a fresh run in {stale:?}\n\
             regenerate it with `cargo run -- run {study}`, and read the diff"
        );
    }
}
