//! Sets the results for each outcome of a list side by side, for any method. Every cell is quoted
//! from that outcome's hidden analysis, and so is masked as it would be there.

mod exhibits;
mod quoting;
mod remarks;

use crate::plan::{Analysis, OVERALL_TABLE};
use crate::results::{Draft, Fields, RowLabel};
use exhibits::StackedExhibits;
use quoting::OutcomeResults;

/// `sources` are in the order of the list.
pub(super) fn stack(analysis: &Analysis, sources: &[&Draft], draft: &mut Draft) {
    let mut exhibits = StackedExhibits::default();
    for (outcome, source) in analysis.outcomes.iter().zip(sources) {
        let name = &outcome.naming.name;
        let layout = source.layout();
        quote_row(draft, OVERALL_TABLE, name.clone(), source, &layout.values);
        for table in &layout.tables {
            let stacked = analysis.method.table_for_list(table.name);
            for (key, fields) in &table.rows {
                quote_row(draft, stacked, format!("{name} / {key}"), source, fields);
            }
        }
        for label in &layout.labels {
            let key = format!("{name} / {}", label.key);
            let words = format!("{}. {}", outcome.naming.label, label.label);
            draft.label_row(RowLabel { key, label: words, ..label.clone() });
        }
        exhibits.add(OutcomeResults { outcome, source }, draft);
    }
    exhibits.show(&analysis.outcomes, draft);
}

fn quote_row(draft: &mut Draft, table: &str, key: String, source: &Draft, fields: &Fields) {
    let set = fields.iter().filter(|(_, cell)| cell.is_some());
    let cells = Vec::from_iter(set.map(|(column, cell)| (*column, draft.quote(source, *cell))));
    draft.row(table, key, cells);
}
