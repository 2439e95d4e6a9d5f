//! Results after disclosure control, as [`super::publish`] in `disclosure` gives them.

use super::layout::{Fields, Layout, field};
use super::{CellId, Shown};

#[derive(Debug)]
pub struct Published {
    pub(super) layout: Layout,
    pub(super) cells: Vec<Shown>,
}

impl Published {
    pub(super) fn new(layout: Layout, cells: Vec<Shown>) -> Published {
        Published { layout, cells }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn cell(&self, cell: impl Into<Option<CellId>>) -> &Shown {
        cell.into().map_or(&Shown::Undefined, |cell| &self.cells[cell.0])
    }

    pub fn field(&self, fields: &Fields, name: &str) -> &Shown {
        self.cell(field(fields, name))
    }

    pub fn rows(&self, table: &str) -> &[(String, Fields)] {
        self.layout.rows(table)
    }
}
