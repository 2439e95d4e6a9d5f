//! Sets the results for each outcome of a list side by side, for any method. Every cell is quoted
//! from that outcome's hidden analysis, and so is masked as it would be there.

mod exhibits;
mod quoting;
mod remarks;

use crate::methods::shared::controls::show_controls;
use crate::plan::{Analysis, OUTCOMES_TABLE, OVERALL_TABLE};
use crate::results::{Draft, RowLabel};
use exhibits::StackedExhibits;
use quoting::OutcomeResults;

/// `sources` are in the order of the list, and then those of any negative controls.
pub(super) fn stack(analysis: &Analysis, sources: &[&Draft], draft: &mut Draft) {
    let [mut exhibits, mut diagnostics, mut if_blind] =
        [(); 3].map(|()| StackedExhibits::default());
    for (outcome, source) in analysis.outcomes.iter().zip(sources) {
        let name = &outcome.naming.name;
        let layout = source.layout();
        draft.quote_row(OVERALL_TABLE, name.clone(), source, &layout.values);
        for table in &layout.tables {
            let stacked = analysis.method.table_for_list(table.name);
            for (key, fields) in &table.rows {
                draft.quote_row(stacked, format!("{name} / {key}"), source, fields);
            }
        }
        for label in &layout.labels {
            let key = format!("{name} / {}", label.key);
            let words = format!("{}. {}", outcome.naming.label, label.label);
            draft.label_row(RowLabel { key, label: words, ..label.clone() });
        }
        let results = OutcomeResults { outcome, source };
        for term in &layout.terms {
            let labels = results.term_labels(term, draft);
            draft.label_term(labels);
        }
        exhibits.add(results, &layout.exhibits, draft);
        diagnostics.add(results, &layout.diagnostic_exhibits, draft);
        if_blind.add(results, &layout.blind_exhibits, draft);
    }
    exhibits.show(&analysis.outcomes, draft);
    diagnostics.into_stacks(&analysis.outcomes).for_each(|grid| draft.show_diagnostic(grid));
    if_blind.into_stacks(&analysis.outcomes).for_each(|grid| draft.show_only_if_blind(grid));
    show_all_controls(analysis, sources, draft);
}

/// Each plot has the outcomes that its controls calibrate.
fn show_all_controls(analysis: &Analysis, sources: &[&Draft], draft: &mut Draft) {
    let (of_outcomes, of_controls) = sources.split_at(analysis.outcomes.len());
    for controls in of_controls {
        let label_of = |key: &str| {
            let mut outcomes = analysis.outcomes.iter().zip(of_outcomes);
            let (outcome, source) = outcomes
                .find(|(outcome, _)| key.starts_with(&format!("{} / ", outcome.naming.name)))?;
            source.quotes(controls).then(|| outcome.naming.label.clone())
        };
        show_controls(controls, OUTCOMES_TABLE, label_of, draft);
    }
}
