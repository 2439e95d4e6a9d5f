//! Carries phrases and rows from the draft of one outcome over to that of the list.

use crate::phrase;
use crate::plan::ListedOutcome;
use crate::results::{Draft, Grid, GridRow, IntervalRow, Phrase, Piece, TermLabels};

#[derive(Clone, Copy)]
pub(super) struct OutcomeResults<'a> {
    pub outcome: &'a ListedOutcome,
    pub source: &'a Draft,
}

impl OutcomeResults<'_> {
    pub fn phrase(self, phrase: &Phrase, draft: &mut Draft) -> Phrase {
        draft.quote_phrase(self.source, phrase)
    }

    /// Speaks of each outcome where it spoke of this one.
    pub fn caption(self, caption: &Phrase, draft: &mut Draft) -> Phrase {
        let label = format!("“{}”", self.outcome.full_label);
        let mut caption = self.phrase(caption, draft);
        for piece in &mut caption.0 {
            if let Piece::Text(text) = piece {
                *text = text.replacen(&label, "each outcome", 1);
            }
        }
        caption
    }

    /// A heading, with all rows indented under it. The grid's own headings go into the labels of
    /// their rows, as in `Drug: new`.
    pub fn grid_rows(self, grid: &Grid, draft: &mut Draft) -> Vec<GridRow> {
        let title = phrase![self.outcome.naming.label.as_str()];
        let mut rows = vec![GridRow { is_indented: false, cells: vec![title] }];
        let mut heading = Phrase::default();
        for (at, row) in grid.rows.iter().enumerate() {
            let mut cells = Vec::from_iter(row.cells.iter().map(|cell| self.phrase(cell, draft)));
            let has_rows_under = grid.rows.get(at + 1).is_some_and(|next| next.is_indented);
            if row.is_indented {
                cells[0] = heading.clone().then(cells[0].clone());
            } else if has_rows_under {
                heading = cells[0].clone().then(": ");
                if cells.len() == 1 {
                    continue;
                }
            }
            rows.push(GridRow { is_indented: true, cells });
        }
        rows
    }

    pub fn term_labels(self, term: &TermLabels, draft: &mut Draft) -> TermLabels {
        let name = &self.outcome.naming.name;
        let mut labels = TermLabels { listed_outcome: Some(name.clone()), ..term.clone() };
        labels.levels.iter_mut().for_each(|(key, _)| *key = format!("{name} / {key}"));
        for counts in labels.reference.iter_mut().flat_map(|reference| &mut reference.counts) {
            *counts = self.phrase(counts, draft);
        }
        labels
    }

    pub fn plotted_row(self, row: &IntervalRow, draft: &mut Draft) -> IntervalRow {
        let marks = row.marks.iter();
        let marks = marks.map(|mark| mark.map(|cell| draft.quote(self.source, Some(cell))));
        let marks = marks.collect();
        let details = row.details.iter().map(|detail| self.phrase(detail, draft)).collect();
        IntervalRow { label: row.label.clone(), marks, details, is_summary: row.is_summary }
    }
}
