//! Tells one state of a file from another.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

/// What the file system says of a file that a write or a replacement would change.
#[derive(PartialEq)]
pub(super) struct Version {
    pub length: u64,
    modified: Option<SystemTime>,
    identity: [i64; 3],
}

impl Version {
    pub fn of_file(path: &Path) -> std::io::Result<Version> {
        // Opening a file makes a network file system ask its server, where `stat` may not.
        let metadata = std::fs::File::open(path)?.metadata()?;
        let modified = metadata.modified().ok();
        Ok(Version { length: metadata.len(), modified, identity: identity(&metadata) })
    }
}

/// A copy can keep the length and the time of modification, but not these.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> [i64; 3] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> [i64; 3] {
    [0; 3]
}
