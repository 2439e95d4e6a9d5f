//! What all batches of people share.

use super::matches::{Membership, SETS_AT_ONCE, ones};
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
    members: Vec<Membership<'a>>,
    /// For each code of the store, the positions of the scans that have it.
    scans_of_codes: Vec<Vec<u32>>,
    has_hidden_mentions: bool,
}

impl<'a> Shared<'a> {
    pub fn new(
        extraction: &'a Extraction,
        Inputs { store, classifiers, .. }: Inputs<'a>,
        roots: impl Iterator<Item = NodeId>,
    ) -> Self {
        let (scans, sets): (Vec<_>, Vec<_>) =
            extraction.graph.scans(roots).into_iter().map(|(id, set)| (id, &**set)).unzip();
        let members = sets.chunks(SETS_AT_ONCE).map(|sets| Membership::new(sets, store));
        let members = Vec::from_iter(members);
        let mut scans_of_codes = vec![Vec::new(); store.inventory.codes.len()];
        for (group, first) in members.iter().zip((0..).step_by(SETS_AT_ONCE)) {
            for (scans, sets) in scans_of_codes.iter_mut().zip(&group.of_codes) {
                scans.extend(ones(*sets).map(|set| first + set as u32));
            }
        }
        let has_hidden_mentions = members.iter().any(Membership::hides_any);
        Shared {
            extraction,
            store,
            classifiers,
            scans,
            members,
            scans_of_codes,
            has_hidden_mentions,
        }
    }

    /// Its position among `scans`.
    pub fn position_of(&self, scan: NodeId) -> usize {
        self.scans.partition_point(|other| *other < scan)
    }

    /// Which of `members` has the scan at a position, and its bit there.
    #[inline]
    pub fn place_of(&self, position: usize) -> (&Membership<'a>, usize) {
        (&self.members[position / SETS_AT_ONCE], position % SETS_AT_ONCE)
    }

    /// The positions of the scans that find a row of the store.
    #[inline]
    pub fn scans_of(&self, row: usize) -> impl Iterator<Item = usize> {
        let of_code = &self.scans_of_codes[self.store.events.code[row] as usize];
        let positions = of_code.iter().map(|position| *position as usize);
        positions.filter(move |position| !self.has_hidden_mentions || self.finds(*position, row))
    }

    fn finds(&self, position: usize, row: usize) -> bool {
        let (members, set) = self.place_of(position);
        members.of(row) >> set & 1 == 1
    }
}
