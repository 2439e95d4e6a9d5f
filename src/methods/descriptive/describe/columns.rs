//! The columns of Table 1, and a variable's counts in them. Wherever there is something for each
//! column, the first is for all rows, and the groups follow.

use crate::base::members::Members;
use crate::base::numbers::Numbers;
use crate::frame::Frame;
use crate::methods::descriptive::design::{SurveyDesign, weighted_shares};
use crate::methods::shared::groups::Grouping;
use crate::stats::Test;
use crate::stats::weighted::{Observation, Untestable};

pub(super) struct DescribeColumns<'a> {
    pub frame: &'a Frame,
    pub grouping: Grouping,
    pub design: Option<SurveyDesign>,
}

/// One column's counts of one variable.
pub(super) struct ColumnCounts {
    pub known: Members,
    pub missing: Members,
    pub classes: Vec<Members>,
    /// Of each class, where weights differ.
    pub weighted_shares: Option<Vec<f64>>,
}

/// How the known groups differ.
pub(super) struct GroupComparison {
    pub test: Result<Test, Untestable>,
    pub smd: Option<f64>,
}

impl DescribeColumns<'_> {
    pub fn is_grouped(&self) -> bool {
        !self.grouping.groups.is_empty()
    }

    pub fn is_weighted(&self) -> bool {
        self.design.as_ref().is_some_and(SurveyDesign::is_weighted)
    }

    /// Each column's known values with their weights and clusters, if there are any of those.
    pub fn observations<T: Copy>(
        &self,
        value_of: impl Fn(usize) -> Option<T>,
    ) -> Option<Vec<Vec<Observation<T>>>> {
        Some(self.design.as_ref()?.columns(&self.grouping, value_of))
    }

    /// With the `observations` of the same classes, it gives their weighted shares too.
    pub fn count(
        &self,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
        observations: Option<&[Vec<Observation<usize>>]>,
    ) -> Vec<ColumnCounts> {
        let by_class = self.grouping.tally_columns(self.frame, classes, &class_of);
        let is_missing = |row: usize| Some(usize::from(class_of(row).is_none()));
        let halves = self.grouping.tally_columns(self.frame, 2, is_missing);
        Vec::from_iter(halves.chunks(2).enumerate().map(|(column, halves)| ColumnCounts {
            known: halves[0].clone(),
            missing: halves[1].clone(),
            classes: by_class[column * classes..][..classes].to_vec(),
            weighted_shares: observations.and_then(|all| weighted_shares(&all[column], classes)),
        }))
    }

    /// Each column's known values.
    pub fn sorted(&self, numbers: &Numbers) -> Vec<Vec<f64>> {
        let mut columns = vec![Vec::new(); 1 + self.grouping.groups.len()];
        for (row, number) in numbers.iter().enumerate() {
            columns[self.grouping.of_row.get(row).map_or(0, |group| 1 + group)].extend(number);
        }
        columns.iter_mut().for_each(|column| column.sort_unstable_by(f64::total_cmp));
        if self.is_grouped() {
            // The stable sort finds the groups' runs, and only has to merge them.
            columns[0] = columns[1..].concat();
            columns[0].sort_by(f64::total_cmp);
        }
        columns
    }

    /// A column's values, sorted, in which one that a person has on several entries counts once.
    pub fn distinct_by_person(&self, numbers: &Numbers, column: usize) -> Vec<f64> {
        let Self { frame, grouping, .. } = self;
        let rows =
            (0..numbers.len()).filter(|at| column == 0 || grouping.of_row[*at] + 1 == column);
        let mut pairs =
            Vec::from_iter(rows.filter_map(|at| Some((numbers.get(at)?, frame.person[at]))));
        pairs.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        pairs.dedup();
        pairs.into_iter().map(|(value, _)| value).collect()
    }

    /// Of the columns, those of the known groups that have a value.
    pub fn compared<'c, T>(&'c self, columns: &'c [Vec<T>]) -> Vec<&'c [T]> {
        let known = self.grouping.known(&columns[1..]);
        known.map(Vec::as_slice).filter(|column| !column.is_empty()).collect()
    }
}
