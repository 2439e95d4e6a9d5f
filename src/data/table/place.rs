//! Where a row stands in a table.

const LINE_BITS: u32 = 40;

/// A file's position in the table and a line in it, in eight bytes, since one is kept for each row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::data) struct RowPlace(u64);

impl RowPlace {
    pub(super) fn new(file: usize, line: u64) -> RowPlace {
        RowPlace((file as u64) << LINE_BITS | line.min((1 << LINE_BITS) - 1))
    }

    pub fn file(self) -> usize {
        (self.0 >> LINE_BITS) as usize
    }

    pub fn line(self) -> u64 {
        self.0 & ((1 << LINE_BITS) - 1)
    }
}
