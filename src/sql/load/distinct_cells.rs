//! The cells that decide what a row's code is. A table has few combinations of them, so each is
//! read once, and the rows are joined to what was found.

use super::cells::SourceRows;
use crate::data::CellKind;
use crate::data::mapping::Slot;
use crate::sql::tree::*;

#[derive(Default)]
pub struct DistinctCells {
    /// They are never NULL, since an engine joins by hashing only on plain equality.
    keys: Vec<Sql>,
    /// Each cell as a group of rows has it, under the name that it has in a row.
    cells: Vec<(Sql, Sql)>,
}

impl DistinctCells {
    pub fn add_slot(&mut self, rows: &SourceRows, slot: Slot) {
        let cell = &rows.cells[slot];
        self.add(&cell.column, cell.kind);
        // It is the text of a number, and so needs no rule for text.
        cell.with_zeros.iter().for_each(|text| self.add(text, CellKind::Decimal));
    }

    pub fn add(&mut self, column: &Sql, kind: CellKind) {
        if self.columns().contains(column) {
            return;
        }
        let text = bytewise(coalesce(column.cast(SqlType::Text), string("")));
        let value = match kind {
            CellKind::Absent => null_of(SqlType::Text),
            CellKind::Other => nullif(self.add_key(text), string("")),
            CellKind::Whole => {
                self.add_key(column.is_null());
                self.add_key(coalesce(column, 0));
                min(column)
            }
            CellKind::Real | CellKind::Decimal | CellKind::Date => {
                self.add_key(text);
                min(column)
            }
        };
        self.cells.push((column.clone(), value));
    }

    /// Of a column that is true or false in every row.
    pub fn add_flag(&mut self, column: Sql, may_hold: bool) {
        let value = if may_hold { self.add_key(column.clone()) } else { false.into() };
        self.cells.push((column, value));
    }

    fn add_key(&mut self, value: Sql) -> Sql {
        self.keys.push(value);
        key_name(self.keys.len() - 1).into()
    }

    pub fn key_names(&self) -> Vec<Ident> {
        (0..self.keys.len()).map(key_name).collect()
    }

    pub fn columns(&self) -> Vec<Sql> {
        self.cells.iter().map(|(column, _)| column.clone()).collect()
    }

    /// What a query of rows selects, so that they can be grouped and joined.
    pub fn keys(&self) -> Vec<SelectItem> {
        self.keys.iter().zip(self.key_names()).map(|(key, name)| key.named(name)).collect()
    }

    /// What a query selects that groups by the keys.
    pub fn of_group(&self) -> Vec<SelectItem> {
        Vec::from_iter(self.cells.iter().map(|(column, value)| {
            let mut name = None;
            column.visit_columns(&mut |_, column| name = Some(column.clone()));
            value.named(name.expect("a cell is a column"))
        }))
    }
}

fn key_name(position: usize) -> Ident {
    format!("cell_key_{position}").into()
}
