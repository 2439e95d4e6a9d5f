//! What the cells of one column mean, worked out once for each distinct cell.

use foldhash::HashMap;

use super::batch::Batch;
use super::distinct::Distinct;
use crate::data::cell::{Fault, Notation, RawCell, Read};
use crate::data::mapping::Slot;

#[derive(Default)]
pub(in crate::data) struct Memo<T> {
    /// Of the distinct cells whose numbers these two go by.
    serial: u64,
    meanings: Vec<T>,
    faults: HashMap<u32, Fault>,
}

impl<T: Copy + Default> Memo<T> {
    /// As [`Batch::read`]. `slot` and `read` must be the same in every call.
    pub fn read(
        &mut self,
        batch: &Batch,
        slot: Slot,
        rows: &[u32],
        mut read: impl FnMut(&Notation, RawCell) -> Read<T>,
    ) -> Vec<T> {
        let cells = batch.cells(slot, rows);
        let mut of_slots = batch.distinct.borrow_mut();
        let slots = of_slots.len().max(slot + 1);
        of_slots.resize_with(slots, Distinct::default);
        let distinct = &mut of_slots[slot];
        if distinct.is_full() {
            *distinct = Distinct::default();
        }
        if self.serial != distinct.serial() {
            *self = Memo { serial: distinct.serial(), ..Memo::default() };
        }
        let numbers = distinct.numbers(slot, &cells);
        for number in self.meanings.len() as u32..distinct.count() as u32 {
            let meaning = read(&batch.notation(slot), distinct.cell(number));
            let meaning = meaning.map_err(|fault| self.faults.insert(number, fault));
            self.meanings.push(meaning.unwrap_or_default());
        }
        if !self.faults.is_empty() {
            for (row, number) in rows.iter().zip(&numbers) {
                if let Some(fault) = self.faults.get(number) {
                    batch.fault(*row, fault.clone());
                }
            }
        }
        let meanings = self.meanings.as_slice();
        numbers.iter().map(|number| meanings[*number as usize]).collect()
    }
}
