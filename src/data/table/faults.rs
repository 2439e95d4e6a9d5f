//! What becomes of a batch's bad cells: missing values, skipped rows, or an error.

use super::batch::{Batch, OpenFile};
use super::columns::Stop;
use crate::base::diagnostic::Diagnostic;
use crate::data::cell::{Fault, FaultKind};

impl Batch<'_> {
    /// Runs `read`. Where the mapping allows it, the bad cells that it meets count as missing.
    pub fn with_lenient_cells<T>(&self, read: impl FnOnce() -> T) -> T {
        let earlier = self.faults.borrow().len();
        let result = read();
        if self.file.format.blanks_bad_cells {
            let mut faults = self.faults.borrow_mut();
            for (row, _) in
                faults.extract_if(earlier.., |(_, fault)| fault.kind == FaultKind::BadRow)
            {
                self.remark(row, |remarks| remarks.has_bad_cell = true);
            }
        }
        result
    }

    /// The rows that the mapping skips. Any other fault ends the pass, at the first row that has one.
    pub fn bad_rows(&self) -> Result<Vec<u32>, Stop> {
        if let Some(error) = self.columns.failure() {
            return Err(error.into());
        }
        let mut faults = self.faults.take();
        faults.sort_by_key(|(row, _)| *row);
        faults.dedup_by_key(|(row, _)| *row);
        let skipped = faults.into_iter().map(|(row, fault)| match fault.kind {
            FaultKind::NeedsSurvey => Err(Stop::NeedsSurvey),
            FaultKind::BadRow if self.file.format.skips_bad_rows => Ok(row),
            _ => Err(self.error(row, &fault).into()),
        });
        skipped.collect()
    }

    fn error(&self, row: u32, fault: &Fault) -> Diagnostic {
        let OpenFile { file, binding, partners, format, .. } = self.file;
        let mut place = (file.name.as_str(), self.line(row));
        let mut error = Diagnostic::error(fault.problem);
        if let Some(slot) = fault.slot {
            let column = &binding.names[slot];
            error = Diagnostic::error(format!("in the column `{column}`, {}", fault.problem));
            let shape = self.notation(slot).shape(self.row(row).cell(slot));
            if !shape.trim().is_empty() {
                error = error.note(format!("the cell has the shape `{shape}`"));
            }
            if let Some(partners) = partners.filter(|_| self.is_joined(slot)) {
                place = partners.place(self.partners_of(&[row], partners)[0]).unwrap_or(place);
            }
        }
        error = error.in_file(place.0, Some(place.1)).help(fault.help);
        if fault.kind == FaultKind::BadRow && !format.is_fixed {
            error = error.help(
                "to leave such rows out and count them in the report, set `on_bad_row = \"skip\"`",
            );
        }
        error
    }
}
