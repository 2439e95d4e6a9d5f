//! How long-running stages tell whoever is watching how far they are.

pub trait Progress: Sync {
    /// Starts a stage of `total` units of work, if their number is known.
    fn begin(&self, _stage: &str, _total: Option<u64>) {}

    fn advance(&self, _units: u64) {}
}

/// Nobody is watching.
pub struct Unwatched;

impl Progress for Unwatched {}
