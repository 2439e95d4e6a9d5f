//! What is left of published results in a blind report: only what their method has exempted.

use super::{CellId, Exhibit, Fields, Published, Shown};

impl Published {
    /// Withholds all cells that are not exempt, the rows that have no other, and all exhibits but
    /// the diagnostics. A row's key, its place and the words around it could each tell a result.
    pub fn blind(&mut self, explanation: String) {
        let layout = &mut self.layout;
        for (at, cell) in self.cells.iter_mut().enumerate() {
            if !layout.exempt_cells.contains(&at) {
                *cell = Shown::Withheld;
            }
        }
        let withheld = CellId(self.cells.len());
        self.cells.push(Shown::Withheld);
        let is_shown = |cell: &CellId| layout.exempt_cells.contains(&cell.0);
        for table in &mut layout.tables {
            let rows = table.rows.len();
            table.rows.retain(|(_, fields)| cells_of(fields).any(|cell| is_shown(&cell)));
            if table.rows.len() < rows.max(1) {
                layout.withheld_tables.push(table.name);
            }
            let rows = table.rows.iter_mut().map(|(_, fields)| fields);
            rows.filter(|fields| !cells_of(fields).all(|cell| is_shown(&cell)))
                .for_each(|fields| fill_unset(fields, withheld));
        }
        fill_unset(&mut layout.values, withheld);
        layout.labels.clear();
        layout.terms.clear();
        layout.arms.clear();
        layout.exhibits = vec![Exhibit::Paragraph(explanation.into())];
        layout.exhibits.append(&mut layout.blind_exhibits);
    }

    /// As [`Published::blind`], with nothing exempt.
    pub fn withhold_all(&mut self, explanation: String) {
        self.layout.exempt_cells.clear();
        self.layout.diagnostic_exhibits.clear();
        self.layout.blind_exhibits.clear();
        self.blind(explanation);
    }

    /// Whether a blind report would keep any of its numbers.
    pub fn has_diagnostics(&self) -> bool {
        !self.layout.diagnostic_exhibits.is_empty() || !self.layout.blind_exhibits.is_empty()
    }
}

fn cells_of(fields: &Fields) -> impl Iterator<Item = CellId> {
    fields.iter().filter_map(|(_, cell)| *cell)
}

/// Which fields are set can tell whether a fit failed.
fn fill_unset(fields: &mut Fields, withheld: CellId) {
    fields.iter_mut().for_each(|(_, cell)| *cell = cell.or(Some(withheld)));
}
