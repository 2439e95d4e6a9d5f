//! Learns a column's conventions from its cells.

use super::conventions::Conventions;
use super::notation::{Notation, RawCell};
use super::{dates, numbers};

impl Notation<'_> {
    pub fn observe(&self, cell: RawCell, conventions: &mut Conventions) {
        let Ok(Some(text)) = self.text(cell) else { return };
        let number = text.parse::<f64>().ok();
        conventions.has_words |= number.is_none();
        dates::observe(&text, number, conventions);
        if matches!(cell, RawCell::Text(_)) {
            numbers::observe(&text, conventions);
        }
    }
}
