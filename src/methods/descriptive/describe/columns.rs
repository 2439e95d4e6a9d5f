//! The columns of Table 1, and a variable's counts in them. Wherever there is something for each
//! column, the first is for all rows, and the groups follow.

use crate::base::members::Members;
use crate::frame::Frame;
use crate::methods::descriptive::design::{SurveyDesign, weighted_shares};
use crate::methods::shared::groups::Grouping;
use crate::stats::Test;
use crate::stats::weighted::{Observation, Untestable};

pub(super) struct TableColumns<'a> {
    pub frame: &'a Frame,
    pub grouping: Grouping,
    pub design: Option<SurveyDesign>,
}

/// One column's counts of one variable.
pub(super) struct ClassCounts {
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

impl TableColumns<'_> {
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
    ) -> Vec<ClassCounts> {
        let by_class = self.grouping.tally_columns(self.frame, classes, &class_of);
        let is_missing = |row: usize| Some(usize::from(class_of(row).is_none()));
        let halves = self.grouping.tally_columns(self.frame, 2, is_missing);
        Vec::from_iter(halves.chunks(2).enumerate().map(|(column, halves)| ClassCounts {
            known: halves[0].clone(),
            missing: halves[1].clone(),
            classes: by_class[column * classes..][..classes].to_vec(),
            weighted_shares: observations.and_then(|all| weighted_shares(&all[column], classes)),
        }))
    }

    /// Of the columns, those of the known groups that have a value.
    pub fn compared<'c, T>(&'c self, columns: &'c [Vec<T>]) -> Vec<&'c [T]> {
        let known = self.grouping.known(&columns[1..]);
        known.map(Vec::as_slice).filter(|column| !column.is_empty()).collect()
    }
}
