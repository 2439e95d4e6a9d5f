//! What a load needs besides the mapping.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::table::Location;
use crate::base::code::CodeSet;
use crate::base::progress::Progress;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Only events that one of these contains are kept.
    pub codes: &'a BTreeSet<Arc<CodeSet>>,
    /// The systems in which every ancestor of those events' codes is wanted.
    pub rolled_up: &'a BTreeSet<String>,
    pub location: &'a Location,
    /// The ledger counts distinct people up to this many, which is all that masking needs.
    pub min_cell: u64,
    /// Only for the commands that show people.
    pub keeps_ids: bool,
    pub progress: &'a dyn Progress,
}

impl<'a> Request<'a> {
    /// Those that the study uses.
    pub(super) fn systems(&self) -> BTreeSet<&'a str> {
        self.codes.iter().flat_map(|set| set.systems()).collect()
    }
}
