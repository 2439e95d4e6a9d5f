//! Results after disclosure control, as [`super::publish`] in `disclosure` gives them.

use super::layout::{Fields, Layout, Table, field};
use super::{CellId, Derived, Exhibit, PercentUnit, Percentage, Phrase, Piece, Shown};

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

    /// A share as the tables print it, if that is out of 100.
    pub fn percentage(&self, share: CellId) -> Option<(Shown, PercentUnit)> {
        let Percentage { printed, unit } = *self.layout.percentages.get(&share.0)?;
        let shown = match (printed, Derived::of(self.cell(share))) {
            (Some(printed), _) => self.cell(printed).clone(),
            (None, Ok(share)) => share.times(Derived::exact(100.0)).shown(Some(1)),
            (None, Err(absent)) => absent,
        };
        Some((shown, unit))
    }
}

/// For exhibits that are put together from what other results have published.
impl Published {
    pub fn empty(name: &str, title: &str, description: Option<&str>) -> Published {
        let layout = Layout {
            name: name.to_owned(),
            title: title.to_owned(),
            description: description.map(str::to_owned),
            ..Layout::default()
        };
        Published { layout, cells: Vec::new() }
    }

    pub fn layout_mut(&mut self) -> &mut Layout {
        &mut self.layout
    }

    pub fn add_cell(&mut self, shown: Shown) -> CellId {
        self.cells.push(shown);
        CellId(self.cells.len() - 1)
    }

    pub fn copy_phrase(&mut self, source: &Published, phrase: &Phrase) -> Phrase {
        Phrase(Vec::from_iter(phrase.0.iter().map(|piece| match piece {
            Piece::Cell(cell) => Piece::Cell(self.add_cell(source.cell(*cell).clone())),
            text => text.clone(),
        })))
    }

    pub fn add_table(&mut self, (name, columns): (&'static str, &'static [&'static str])) {
        self.layout.tables.push(Table { name, columns, rows: Vec::new() });
    }

    /// With a cell for each column.
    pub fn add_row(&mut self, table: &str, key: String, cells: &[CellId]) {
        if let Some(table) = self.layout.tables.iter_mut().find(|known| known.name == table) {
            let fields = table.columns.iter().zip(cells).map(|(name, cell)| (*name, Some(*cell)));
            table.rows.push((key, fields.collect()));
        }
    }

    pub fn show(&mut self, exhibit: impl Into<Exhibit>) {
        self.layout.exhibits.push(exhibit.into());
    }
}
