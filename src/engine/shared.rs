//! What all batches of people share.

use super::matches::{Membership, SETS_AT_ONCE};
use crate::base::progress::Progress;
use crate::data::Store;
use crate::frame::Classifiers;
use crate::plan::{Extraction, NodeId};

/// What an extraction reads. The data is loaded once, however many extractions follow.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub store: &'a Store,
    pub classifiers: &'a Classifiers,
    pub progress: &'a dyn Progress,
}

pub(super) struct Shared<'a> {
    pub extraction: &'a Extraction,
    pub store: &'a Store,
    pub classifiers: &'a Classifiers,
    /// In order, and then which events are in them, for so many at a time.
    pub scans: Vec<NodeId>,
    pub members: Vec<Membership<'a>>,
}

impl<'a> Shared<'a> {
    pub fn new(
        extraction: &'a Extraction,
        Inputs { store, classifiers, .. }: Inputs<'a>,
        roots: impl Iterator<Item = NodeId>,
    ) -> Self {
        let (scans, sets): (Vec<_>, Vec<_>) =
            extraction.graph.scans(roots).into_iter().map(|(id, set)| (id, &**set)).unzip();
        let members = sets.chunks(SETS_AT_ONCE).map(|sets| Membership::new(sets, store)).collect();
        Shared { extraction, store, classifiers, scans, members }
    }

    /// Which of `members` has a scan, and its bit there.
    pub fn place_of(&self, scan: NodeId) -> (usize, usize) {
        let position = self.scans.partition_point(|other| *other < scan);
        (position / SETS_AT_ONCE, position % SETS_AT_ONCE)
    }
}
