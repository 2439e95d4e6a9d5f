//! Refuses the files of Delta Lake, Iceberg and Hudi tables. Only such a table's log says which of
//! them are current, and the others hold rows that were since deleted or changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Checked, Diagnostic};

/// Looks at each folder once, however many files lie under it.
#[derive(Default)]
pub(super) struct PlainFolders(BTreeSet<PathBuf>);

impl PlainFolders {
    /// Checks a canonical path, and the folders above it.
    pub fn check(&mut self, path: &Path) -> Checked<()> {
        for folder in path.ancestors() {
            if !self.0.insert(folder.to_owned()) {
                break;
            }
            if let Some(format) = table_format(folder) {
                return Err(Diagnostic::error(format!("`{}` is {format} table", folder.display()))
                    .note("its files also hold rows that were deleted or replaced, and studyc does not read its log")
                    .help("export its current rows to a new folder as plain Parquet, or name it with `table` in a warehouse"));
            }
        }
        Ok(())
    }
}

fn table_format(folder: &Path) -> Option<&'static str> {
    if folder.join("_delta_log").is_dir() {
        Some("a Delta Lake")
    } else if folder.join(".hoodie").is_dir() {
        Some("a Hudi")
    } else {
        let mut metadata = folder.join("metadata").read_dir().ok()?.flatten();
        metadata
            .any(|entry| is_iceberg_metadata(&entry.file_name().to_string_lossy()))
            .then_some("an Iceberg")
    }
}

/// `v3.metadata.json` or `00003-<uuid>.metadata.json`, which may be compressed.
fn is_iceberg_metadata(name: &str) -> bool {
    name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        && name.trim_end_matches(".gz").ends_with(".metadata.json")
}
