//! The rows of the table that a join takes columns from.

use super::place::RowPlace;
use super::values::ValueArray;
use crate::data::cell::Markers;
use crate::data::id_index::IdIndex;
use crate::data::mapping::{Slot, SourceFormat};

pub(super) struct Partners {
    /// The slots that it fills.
    pub slots: Vec<Slot>,
    /// For each of those, a value for each row.
    pub columns: Vec<ValueArray>,
    /// These three say how those values are written.
    pub format: SourceFormat,
    pub markers: Markers,
    pub may_group_with_points: bool,
    /// The slots of the key in the table that joins.
    pub on: Vec<Slot>,
    pub index: IdIndex,
    pub file_names: Vec<String>,
    pub places: Vec<RowPlace>,
}

impl Partners {
    pub fn place(&self, row: u32) -> Option<(&str, u64)> {
        let place = self.places.get(row as usize)?;
        Some((&self.file_names[place.file()], place.line()))
    }
}
