//! One cohort's people by prediction and by label. Every measure of accuracy is made of these cells.

use super::charts::people;
use super::cutoffs::Classification;
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::input::Input;
use crate::stats::bits::set_bits;

/// A set of cells, as bits: screened out, negative and positive, each as non-case, case and unreviewed.
pub type CellSet = u16;
pub const SCREENED_OUT: CellSet = 0b000_000_111;
pub const POSITIVE: CellSet = 0b111_000_000;
pub const NON_CASE: CellSet = 0b001_001_001;
pub const CASE: CellSet = 0b010_010_010;
pub const REVIEWED: CellSet = CASE | NON_CASE;
pub const EVERYONE: CellSet = 0b111_111_111;

/// The charts that are right and those that are wrong, for sensitivity, specificity, PPV and NPV.
pub const MEASURES: [[CellSet; 2]; 4] = [
    [CASE & POSITIVE, CASE & !POSITIVE],
    [NON_CASE & !POSITIVE, NON_CASE & POSITIVE],
    [CASE & POSITIVE, NON_CASE & POSITIVE],
    [NON_CASE & !POSITIVE, CASE & !POSITIVE],
];

pub struct ConfusionTable {
    pub everyone: Members,
    pub cells: [Members; 9],
    /// Those whom the whole model classifies as a case.
    pub found: Members,
}

pub fn cell_of(classes: &Classification, row: usize) -> usize {
    let charts = classes.charts;
    3 * (usize::from(charts.passes[row]) + usize::from(classes.is_positive_held_out[row]))
        + charts.labels[row].map_or(2, usize::from)
}

pub fn positions(cells: CellSet) -> impl Iterator<Item = usize> {
    set_bits((cells & EVERYONE).into())
}

impl ConfusionTable {
    pub fn new(input: &Input, classes: &Classification, cohort: usize) -> Self {
        let rows = classes.charts.rows[cohort].clone();
        let mut counters: [MemberCounter; 9] = Default::default();
        for row in rows.clone() {
            counters[cell_of(classes, row)].add(input.frame.person[row]);
        }
        ConfusionTable {
            everyone: people(input, rows.clone()),
            cells: counters.map(MemberCounter::finish),
            found: people(input, rows.filter(|row| classes.is_positive[*row])),
        }
    }

    pub fn size(&self, cells: CellSet) -> u64 {
        positions(cells).map(|at| self.cells[at].rows).sum()
    }
}
