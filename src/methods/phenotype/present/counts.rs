//! A cohort's confusion table in the draft. A total of its cells is added when it is first needed.

use std::collections::BTreeMap;

use crate::base::members::Members;
use crate::methods::phenotype::compute::CohortAccuracy;
use crate::methods::phenotype::compute::confusion::{CellSet, EVERYONE, positions};
use crate::results::{CountId, Draft, Keep};

pub struct CohortCounts<'a> {
    pub accuracy: &'a CohortAccuracy,
    pub found: CountId,
    cells: Vec<CountId>,
    totals: BTreeMap<CellSet, CountId>,
}

impl<'a> CohortCounts<'a> {
    pub fn new(accuracy: &'a CohortAccuracy, draft: &mut Draft) -> Self {
        let everyone = draft.count_kept(&accuracy.table.everyone, Keep::Headline);
        let found = draft.part_of(everyone, &accuracy.table.found);
        draft.keep(found, Keep::Headline);
        let cells = draft.partition(everyone, &accuracy.table.cells);
        CohortCounts { accuracy, found, cells, totals: [(EVERYONE, everyone)].into() }
    }

    pub fn total(&mut self, cells: CellSet, draft: &mut Draft) -> CountId {
        let everyone = self.totals[&EVERYONE];
        *self.totals.entry(cells & EVERYONE).or_insert_with(|| {
            let parts = Vec::from_iter(positions(cells).map(|at| self.cells[at]));
            let no_one = Members::from_iter([]);
            let members = parts.iter().fold(no_one, |sum, part| sum.with(draft.members(*part)));
            let total = draft.part_of(everyone, members);
            draft.sum(total, parts);
            total
        })
    }
}
