//! Notices files that change while they are being read.
//!
//! All files are looked at before the first is opened and after the last is closed. So a file that
//! is read twice, or by several threads, is the same each time, and all are of one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::location::Location;
use super::version::Version;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::mapping::Source;

type Versions = BTreeMap<PathBuf, Version>;

impl Location {
    /// What `read` gives, unless a file of these tables changes meanwhile. That error then goes
    /// before any other, which the change may have caused.
    pub(in crate::data) fn unless_changed<'a, T>(
        &self,
        sources: impl IntoIterator<Item = &'a Source>,
        read: impl FnOnce() -> Checked<T>,
    ) -> Checked<T> {
        let sources = Vec::from_iter(sources);
        let before = self.versions(&sources);
        let result = read();
        first_change(&before, &self.versions(&sources)).map_or(result, Err)
    }

    fn versions(&self, sources: &[&Source]) -> Versions {
        let paths = self.paths(sources.iter().copied()).into_iter();
        paths
            .filter_map(|path| Version::of_file(&path).ok().map(|version| (path, version)))
            .collect()
    }
}

fn first_change(before: &Versions, after: &Versions) -> Option<Diagnostic> {
    let paths = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let path = paths.into_iter().find(|path| before.get(*path) != after.get(*path))?;
    let what = match (before.get(path), after.get(path)) {
        (None, _) => "appeared",
        (_, None) => "was removed",
        (Some(old), Some(new)) if new.length < old.length => "became shorter",
        (Some(old), Some(new)) if new.length > old.length => "became longer",
        _ => "was changed or replaced",
    };
    let error = Diagnostic::error(format!("this file {what} while the data was being read"))
        .in_file(path.display().to_string(), None)
        .note("rows could have been lost, or be of two versions of the data");
    Some(error.help("wait until the export or the copy has finished, and run the command again"))
}
