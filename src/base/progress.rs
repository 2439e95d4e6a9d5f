//! How long-running stages tell whoever is watching how far they are.

use std::sync::atomic::{AtomicUsize, Ordering};

pub trait Progress: Sync {
    /// Starts a stage of `total` units of work, if their number is known.
    fn begin(&self, _stage: &str, _total: Option<u64>) {}

    fn advance(&self, _units: u64) {}

    /// Says what is going on within the stage.
    fn detail(&self, _text: String) {}
}

/// Nobody is watching.
pub struct Unwatched;

impl Progress for Unwatched {}

/// Counts the steps of one long piece of work within a stage.
pub struct Meter<'a> {
    progress: &'a dyn Progress,
    what: String,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Meter<'a> {
    pub fn new(progress: &'a dyn Progress, what: String, total: usize) -> Self {
        progress.detail(format!("{what}, 0 of {total}"));
        Meter { progress, what, done: 0.into(), total }
    }

    /// Counts a step, and hands on its result.
    pub fn after<T>(&self, result: T) -> T {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.progress.detail(format!("{}, {done} of {}", self.what, self.total));
        result
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.progress.detail(String::new());
    }
}
