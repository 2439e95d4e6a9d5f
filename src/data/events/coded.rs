//! What the codes or the notes of a batch mean for the study.

pub(super) struct BatchCodes {
    pub without_code: Vec<u32>,
    /// The rows that the study needs.
    pub rows: Vec<u32>,
    /// In the order of their rows.
    pub events: Vec<CodedEvent>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct CodedEvent {
    pub row: u32,
    /// Its number among the codes that have been seen.
    pub code: u32,
    /// Of a mention, as its column counts levels.
    pub context: u32,
}

impl BatchCodes {
    pub fn new(without_code: Vec<u32>, room: usize) -> BatchCodes {
        BatchCodes {
            without_code,
            rows: Vec::with_capacity(room),
            events: Vec::with_capacity(room),
        }
    }

    /// A code counts once in a row.
    #[inline(always)]
    pub fn add_once(&mut self, row: u32, code: u32) {
        let event = CodedEvent { row, code, context: 0 };
        let mut of_row = self.events.iter().rev().take_while(|other| other.row == row);
        if self.rows.last() != Some(&row) {
            self.rows.push(row);
        } else if of_row.any(|other| *other == event) {
            return;
        }
        self.events.push(event);
    }
}
