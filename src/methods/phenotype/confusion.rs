//! One cohort's people by verdict and by label. Every measure of accuracy is made of these cells.

use std::collections::BTreeMap;

use super::charts::Charts;
use super::cutoffs::Verdicts;
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::input::Input;
use crate::results::{CountId, Draft, Keep};

/// A set of cells, as bits: three verdicts, each with three labels.
pub(super) type Cells = u16;
pub(super) const SCREENED_OUT: Cells = 0b000_000_111;
pub(super) const CALLED: Cells = 0b111_000_000;
pub(super) const NON_CASE: Cells = 0b001_001_001;
pub(super) const CASE: Cells = 0b010_010_010;
pub(super) const REVIEWED: Cells = CASE | NON_CASE;
pub(super) const EVERYONE: Cells = 0b111_111_111;

pub(super) struct Confusion {
    pub cohort: usize,
    cells: Vec<CountId>,
    sizes: [u64; 9],
    totals: BTreeMap<Cells, CountId>,
    /// Those whom the whole model calls a case.
    pub found: CountId,
}

pub(super) fn cell_of(charts: &Charts, verdicts: &Verdicts, row: usize) -> usize {
    3 * (usize::from(charts.passes[row]) + usize::from(verdicts.tested[row]))
        + charts.labels[row].map_or(2, usize::from)
}

fn positions(cells: Cells) -> impl Iterator<Item = usize> {
    (0..9).filter(move |at| cells >> at & 1 == 1)
}

/// The rows must be of different people.
pub(super) fn people(input: &Input, rows: impl IntoIterator<Item = usize>) -> Members {
    rows.into_iter().map(|row| input.frame.person[row]).collect()
}

impl Confusion {
    pub fn new(
        input: &Input,
        draft: &mut Draft,
        charts: &Charts,
        verdicts: &Verdicts,
        cohort: usize,
    ) -> Confusion {
        let rows = charts.rows[cohort].clone();
        let mut counters: [MemberCounter; 9] = Default::default();
        for row in rows.clone() {
            counters[cell_of(charts, verdicts, row)].add(input.frame.person[row]);
        }
        let cells = counters.map(MemberCounter::finish);
        let everyone = draft.count_kept(people(input, rows.clone()), Keep::Headline);
        let found =
            draft.part_of(everyone, people(input, rows.filter(|row| verdicts.called[*row])));
        Confusion {
            cohort,
            sizes: cells.each_ref().map(|cell| cell.rows),
            cells: draft.partition(everyone, cells),
            totals: [(EVERYONE, everyone)].into(),
            found: draft.keep(found, Keep::Headline),
        }
    }

    pub fn size(&self, cells: Cells) -> u64 {
        positions(cells).map(|at| self.sizes[at]).sum()
    }

    pub fn total(&mut self, cells: Cells, draft: &mut Draft) -> CountId {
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
