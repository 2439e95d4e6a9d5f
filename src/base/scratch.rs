//! Temporary folders that are removed even when a signal ends the program, which runs no destructor.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder that only its owner can open.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut folders = folders();
        let path = builder.prefix(prefix).tempdir_in(parent)?.keep();
        folders.push(path.clone());
        Ok(Scratch(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = folders();
        remove(&self.0);
        folders.retain(|path| *path != self.0);
    }
}

/// Makes [`end`] wait for short work that must not be cut in half. The work may not make or drop a
/// [`Scratch`], which takes the same lock.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _folders = folders();
    work()
}

/// Removes every folder, and calls `exit` before another can be made.
pub fn end<T>(exit: impl FnOnce() -> T) -> T {
    let folders = folders();
    folders.iter().for_each(|path| remove(path));
    exit()
}

fn remove(folder: &Path) {
    // Another thread may add a file while the folder is being emptied.
    _ = (0..3).any(|_| std::fs::remove_dir_all(folder).is_ok());
}
