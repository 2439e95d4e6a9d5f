//! Reads each entry of a Parquet column's dictionary once.

use crate::data::cell::Row;
use crate::data::mapping::Slot;
use crate::data::table::Group;

pub(super) struct Memo<T> {
    slot: Slot,
    /// For each lasting entry.
    known: Vec<Option<T>>,
    latest: Vec<Option<T>>,
}

impl<T: Copy> Memo<T> {
    pub fn new(slot: Slot, group: &Group) -> Self {
        Memo { slot, known: vec![None; group.column(slot).lasting], latest: Vec::new() }
    }

    /// What `read` gives for each of some rows of the batch. It may look only at this column.
    pub fn read(
        &mut self,
        group: &Group,
        rows: &[u32],
        read: impl Fn(&Row) -> Option<T>,
    ) -> &[Option<T>] {
        let entries = &group.column(self.slot).entries;
        let entry = |row: &u32| entries[*row as usize] as usize;
        // In a loop of their own, the look-ups wait for memory together.
        self.latest.clear();
        self.latest.extend(rows.iter().map(|row| self.known.get(entry(row)).copied().flatten()));
        let mut cells = group.blank_cells();
        for (row, value) in rows.iter().zip(&mut self.latest).filter(|(_, value)| value.is_none()) {
            let mut passing = None;
            let known = self.known.get_mut(entry(row)).unwrap_or(&mut passing);
            *known = known.or_else(|| read(&group.one_cell(*row as usize, self.slot, &mut cells)));
            *value = *known;
        }
        &self.latest
    }
}
