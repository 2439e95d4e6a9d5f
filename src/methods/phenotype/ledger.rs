//! One cohort's people by label and by verdict. Every count that is shown is a sum of these cells,
//! so disclosure control knows how they all relate.

use std::collections::BTreeMap;

use super::charts::Charts;
use super::cutoffs::Verdicts;
use crate::base::count::Count;
use crate::results::{CountId, Draft, Keep};

/// A set of cells, as bits: three verdicts, each with three labels.
pub(super) type Cells = u16;
pub(super) const SCREENED_OUT: Cells = 0b000_000_111;
pub(super) const CALLED: Cells = 0b111_000_000;
pub(super) const NON_CASE: Cells = 0b001_001_001;
pub(super) const CASE: Cells = 0b010_010_010;
pub(super) const REVIEWED: Cells = CASE | NON_CASE;
pub(super) const EVERYONE: Cells = 0b111_111_111;

pub(super) struct Ledger {
    sizes: [u64; 9],
    cells: [CountId; 9],
    totals: BTreeMap<Cells, CountId>,
    /// Those whom the whole model calls a case.
    pub found: CountId,
}

pub(super) fn cell_of(charts: &Charts, verdicts: &Verdicts, row: usize) -> usize {
    3 * (usize::from(charts.passes[row]) + usize::from(verdicts.tested[row]))
        + charts.labels[row].map_or(2, usize::from)
}

fn members(cells: Cells) -> impl Iterator<Item = usize> {
    (0..9).filter(move |at| cells >> at & 1 == 1)
}

pub(super) fn unshown(size: u64, draft: &mut Draft) -> CountId {
    draft.count(Count::of_people(size))
}

impl Ledger {
    pub fn new(charts: &Charts, verdicts: &Verdicts, cohort: usize, draft: &mut Draft) -> Ledger {
        let (mut sizes, rows) = ([0; 9], charts.rows[cohort].clone());
        for row in rows.clone() {
            sizes[cell_of(charts, verdicts, row)] += 1;
        }
        let found = rows.clone().filter(|row| verdicts.called[*row]).count() as u64;
        let found = draft.count_kept(Count::of_people(found), Keep::Headline);
        let mut ledger = Ledger {
            sizes,
            cells: sizes.map(|size| unshown(size, draft)),
            totals: BTreeMap::new(),
            found,
        };
        let everyone = ledger.total(EVERYONE, Keep::Headline, draft);
        if rows.clone().all(|row| verdicts.called[row] == verdicts.tested[row]) {
            draft.sum(found, members(CALLED).map(|at| ledger.cells[at]));
        } else {
            let passed_over = unshown(ledger.size(!SCREENED_OUT) - draft.rows(found), draft);
            draft.sum(
                everyone,
                members(SCREENED_OUT).map(|at| ledger.cells[at]).chain([found, passed_over]),
            );
        }
        ledger
    }

    pub fn size(&self, cells: Cells) -> u64 {
        members(cells).map(|at| self.sizes[at]).sum()
    }

    pub fn total(&mut self, cells: Cells, keep: Keep, draft: &mut Draft) -> CountId {
        let size = Count::of_people(self.size(cells));
        let id = *self.totals.entry(cells & EVERYONE).or_insert_with(|| {
            let id = draft.count(size);
            draft.sum(id, members(cells).map(|at| self.cells[at]));
            id
        });
        draft.keep(id, keep)
    }
}
