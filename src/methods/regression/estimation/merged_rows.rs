//! Rows with one stratum, exposure and time at risk, each set of them fitted as one weighted row.
//!
//! Most rows never have a given negative control. Merging those changes neither Cox's estimate nor
//! its error, and each control then costs as much as its cases and the distinct times at risk.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::model::ModelRows;
use crate::frame::{Ending, FollowUp};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};

pub(super) struct MergedRows<'r> {
    all: &'r ModelRows,
    /// The frame's rows in each set.
    sets: Vec<Vec<usize>>,
    /// For each set, the sum of its weights and that of their squares.
    totals: Vec<[f64; 2]>,
    /// For each row of the frame that is in use, its set and its weight.
    members: Vec<Option<(usize, f64)>>,
}

/// The rows in use that a control takes out of their sets.
pub(super) struct ChangedRows {
    pub cases: Vec<usize>,
    /// They had it before their time at risk.
    pub left_out: Vec<usize>,
}

impl<'r> MergedRows<'r> {
    /// `None` unless the rows are independent, and merging at least halves them.
    pub fn new(input: &Input, all: &'r ModelRows, exposures: &[u8]) -> Option<Self> {
        let strata = all.dependence.strata.as_deref();
        let count = all.design_rows.len();
        // With robust errors, small strata are clusters too.
        let are_independent = all.analysed.are_people(input.frame)
            && all.clusters().is_none_or(|clusters| {
                strata.is_none() && BTreeSet::from_iter(clusters).len() == count
            });
        if !are_independent || input.frame.is_split {
            return None;
        }
        let times = &input.follow_up().entries;
        let mut keys = Vec::from_iter(all.design_rows.iter().enumerate().map(|(at, row)| {
            let stratum = strata.map(|strata| strata[at]);
            ((stratum, exposures[*row], times[*row].start, times[*row].end), at)
        }));
        keys.par_sort_unstable();
        let members = vec![None; input.frame.rows()];
        let mut merged = MergedRows { all, sets: Vec::new(), totals: Vec::new(), members };
        for alike in keys.chunk_by(|one, other| one.0 == other.0) {
            merged.add_set(alike.iter().map(|(_, position)| *position));
        }
        (2 * merged.sets.len() <= count).then_some(merged)
    }

    fn add_set(&mut self, positions: impl Iterator<Item = usize>) {
        let mut rows = Vec::new();
        let mut totals = [0.0; 2];
        for position in positions {
            let row = self.all.design_rows[position];
            let weight = self.all.weights().map_or(1.0, |weights| weights[position]);
            self.members[row] = Some((self.sets.len(), weight));
            totals = [totals[0] + weight, totals[1] + weight * weight];
            rows.push(row);
        }
        self.sets.push(rows);
        self.totals.push(totals);
    }

    /// `candidates` has all rows whose time at risk in `control` may differ from the shared one.
    pub fn changed(
        &self,
        control: &FollowUp,
        candidates: impl Iterator<Item = usize>,
    ) -> ChangedRows {
        let changed =
            candidates.filter(|row| self.members[*row].is_some() && is_changed(control, *row));
        let (cases, left_out) = changed.partition(|row| control.entries[*row].is_at_risk());
        ChangedRows { cases, left_out }
    }

    /// Each case, and one row for the rest of each set.
    pub fn rows(&self, control: &FollowUp, changed: &ChangedRows) -> ModelRows {
        let mut totals = self.totals.clone();
        let removed = changed.cases.iter().chain(&changed.left_out);
        for (set, weight) in removed.filter_map(|row| self.members[*row]) {
            totals[set] = [totals[set][0] - weight, totals[set][1] - weight * weight];
        }
        let mut statuses = vec![RowStatus::NotAtRisk; self.members.len()];
        let examples =
            self.sets.iter().filter_map(|set| set.iter().find(|row| !is_changed(control, **row)));
        for row in examples.chain(&changed.cases) {
            let is_case = is_changed(control, *row);
            statuses[*row] = RowStatus::Used { is_case, is_cut_short: false };
        }
        let mut rows = self.all.among(AnalysisRows::new(statuses));
        let weighted = rows.design_rows.iter().filter_map(|row| {
            let (set, weight) = self.members[*row]?;
            let [sum, squares] = totals[set].map(|total| total.max(f64::MIN_POSITIVE));
            // Each member's score residual is in proportion to its weight.
            Some(if is_changed(control, *row) {
                (weight, 1.0)
            } else {
                (sum, squares.sqrt() / sum)
            })
        });
        let (weights, scales) = weighted.unzip();
        rows.dependence.weights = Some(weights);
        rows.dependence.residual_scales = Some(scales);
        rows
    }
}

/// For a row in use, whose shared time at risk ends in no event.
fn is_changed(control: &FollowUp, row: usize) -> bool {
    let time = control.entries[row];
    !time.is_at_risk() || time.ending == Ending::Event
}
