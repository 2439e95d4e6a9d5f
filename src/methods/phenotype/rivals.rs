//! The counts behind the measures that a comparison quotes, and how they add up with this phenotype's own.

use super::accuracy::MEASURES;
use super::charts::Charts;
use super::ledger::*;
use crate::results::{CellId, CountId, Draft, Keep};

const LABELS: [Cells; 2] = [NON_CASE, CASE];

/// What one phenotype makes of one cohort.
pub(super) struct Calls {
    /// For each person: whether they are called a case, and their label.
    people: Vec<(bool, Option<bool>)>,
    /// The non-cases and the cases among those who are called.
    counts: [CountId; 2],
}

impl Calls {
    fn people(
        charts: &Charts,
        cohort: usize,
        is_called: impl Fn(usize) -> bool,
    ) -> Vec<(bool, Option<bool>)> {
        charts.rows[cohort].clone().map(|row| (is_called(row), charts.labels[row])).collect()
    }

    pub fn own(
        draft: &mut Draft,
        charts: &Charts,
        cohort: usize,
        tested: &[bool],
        ledger: &mut Ledger,
    ) -> Calls {
        let counts = LABELS.map(|label| ledger.total(label & CALLED, Keep::Ordinary, draft));
        Calls { people: Calls::people(charts, cohort, |row| tested[row]), counts }
    }

    /// Also gives the four measures and the AUC from the rival's row of `accuracy`.
    pub fn quoted(
        draft: &mut Draft,
        charts: &Charts,
        cohort: usize,
        is_called: impl Fn(usize) -> bool,
        ledger: &mut Ledger,
        (source, key): (&Draft, &str),
    ) -> (Calls, Vec<CellId>) {
        let people = Calls::people(charts, cohort, is_called);
        let totals = LABELS.map(|label| ledger.total(label, Keep::Ordinary, draft));
        let mut cells = Vec::new();
        for (label, total) in [false, true].into_iter().zip(totals) {
            let size = |called| people.iter().filter(|own| **own == (called, Some(label))).count();
            let own = [true, false].map(|called| unshown(size(called) as u64, draft));
            draft.sum(total, own);
            cells.extend(
                [CALLED, !CALLED]
                    .map(|side| side & LABELS[usize::from(label)])
                    .into_iter()
                    .zip(own),
            );
        }
        let columns = MEASURES.iter().map(|(column, ..)| *column).chain(["auc"]);
        let quoted = columns
            .map(|column| draft.quote(source, source.layout().cell("accuracy", key, column)))
            .collect();
        (Calls { people, counts: [cells[0].1, cells[2].1] }, quoted)
    }

    /// `found` is all who are called, reviewed or not.
    pub fn add_up_to(&self, found: CountId, draft: &mut Draft) {
        let unreviewed = self.people.iter().filter(|own| **own == (true, None)).count();
        let unreviewed = unshown(unreviewed as u64, draft);
        draft.sum(found, self.counts.into_iter().chain([unreviewed]));
    }

    /// Where it finds all that another does, the differences between their counts are people.
    pub fn relate(&self, narrower: &Calls, draft: &mut Draft) {
        if self.people.iter().zip(&narrower.people).all(|(own, other)| own.0 || !other.0) {
            for (whole, part) in self.counts.into_iter().zip(narrower.counts) {
                let rest = unshown(draft.rows(whole) - draft.rows(part), draft);
                draft.sum(whole, [part, rest]);
            }
        }
    }
}
