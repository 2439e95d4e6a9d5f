//! Finds the records of every code list in one pass over the people's events.

use super::domain::Domain;
use super::event_sets::{EventSets, ScannedRecord, SetEvent};
use super::windows::first_from;
use crate::plan::NodeId;

impl Domain<'_, '_> {
    /// By person, and then in the store's order.
    pub(super) fn scanned(&self, scan: NodeId) -> &[ScannedRecord] {
        &self.scanned.get_or_init(|| self.scan_all())[self.shared.position_of(scan)]
    }

    fn scan_all(&self) -> Vec<Vec<ScannedRecord>> {
        let mut found = vec![Vec::new(); self.shared.scans.len()];
        let stored = &self.shared.store.events;
        let [days, ends] = [stored.day.as_slice(), stored.end.as_slice()];
        for (person, owner) in self.people.iter().zip(0..) {
            for row in stored.rows_of(*person as usize) {
                let record =
                    ScannedRecord { owner, event: SetEvent::stored(row, days[row], ends[row]) };
                self.shared.scans_of(row).for_each(|scan| found[scan].push(record));
            }
        }
        found
    }

    pub(super) fn scan(&self, scan: NodeId) -> EventSets {
        let records = self.scanned(scan);
        let mut ranges = vec![0..0; self.rows()];
        let mut start = 0;
        for of_person in records.chunk_by(|one, other| one.owner == other.owner) {
            ranges[of_person[0].owner as usize] = start..start + of_person.len();
            start += of_person.len();
        }
        EventSets::new(records.iter().map(|record| record.event).collect(), ranges)
    }

    /// The same for some rows, which ascend. It takes no time for the others.
    pub(super) fn scan_among(&self, scan: NodeId, rows: &[u32]) -> EventSets {
        let records = self.scanned(scan);
        let mut next = 0;
        EventSets::build(rows.len(), |at, out| {
            next = first_from(records, next, |record| record.owner < rows[at]);
            while let Some(record) = records.get(next).filter(|record| record.owner == rows[at]) {
                out.push(record.event);
                next += 1;
            }
        })
    }
}
