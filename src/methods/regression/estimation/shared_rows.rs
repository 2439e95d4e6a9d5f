//! Rows that are sorted and laid out once, for the Cox models of all negative controls.

use super::merged_rows::ChangedRows;
use super::model::{ModelFamily, ModelRows};
use crate::frame::Ending;
use crate::methods::shared::controls::NegativeControl;
use crate::methods::shared::input::Input;
use crate::stats::model::cox::SharedDesign;
use crate::stats::model::{DesignMatrix, Fit, ModelError};

pub(super) struct SharedRows<'d> {
    design: SharedDesign<'d>,
    /// For each row of the frame that is in use, its row in the design.
    positions: Vec<Option<u32>>,
}

/// What a control does to the rows in use.
pub(super) struct ControlRows {
    pub changed: ChangedRows,
    /// The day of each case's event.
    days: Vec<i32>,
}

impl<'d> SharedRows<'d> {
    /// Whether each row is a person who is independent of the others, and counts as much.
    pub fn are_possible(input: &Input, family: &dyn ModelFamily, rows: &ModelRows) -> bool {
        family.is_cox_since_index(input)
            && rows.clusters().is_none()
            && rows.weights().is_none()
            && rows.analysed.are_people(input.frame)
    }

    pub fn new(input: &Input, rows: &ModelRows, design: DesignMatrix<'d>) -> Option<Self> {
        let spells = rows.analysed.spells(input, None);
        let design = SharedDesign::new(&spells, rows.dependence.strata.as_deref(), design)?;
        let mut positions = vec![None; input.frame.rows()];
        for (row, position) in rows.design_rows.iter().zip(0..) {
            positions[*row] = Some(position);
        }
        Some(SharedRows { design, positions })
    }

    pub fn of_control(&self, input: &Input, control: &NegativeControl) -> ControlRows {
        let mut changed = ChangedRows { cases: Vec::new(), left_out: Vec::new() };
        let mut days = Vec::new();
        let times = control.times(input.follow_up());
        for (row, time) in times.filter(|(row, _)| self.positions[*row].is_some()) {
            if !time.is_at_risk() {
                changed.left_out.push(row);
            } else if time.ending == Ending::Event {
                changed.cases.push(row);
                days.push(time.end);
            }
        }
        ControlRows { changed, days }
    }

    pub fn fit(&self, ControlRows { changed, days }: &ControlRows) -> Result<Fit, ModelError> {
        let cases = self.in_design(&changed.cases).zip(days.iter().copied());
        self.design.fit(&Vec::from_iter(cases), &Vec::from_iter(self.in_design(&changed.left_out)))
    }

    fn in_design(&self, rows: &[usize]) -> impl Iterator<Item = usize> {
        rows.iter().filter_map(|row| Some(self.positions[*row]? as usize))
    }
}
