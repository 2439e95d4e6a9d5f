//! Several phenotypes in one table, with the cases that each finds beyond the first.

use super::counts::CohortCounts;
use crate::methods::phenotype::compute::confusion::EVERYONE;
use crate::methods::shared::input::Input;
use crate::results::*;

pub const COMPARISON_COLUMNS: [&str; 8] =
    ["sensitivity", "specificity", "ppv", "npv", "auc", "cases", "extra", "missed"];
const HEADINGS: [&str; 9] =
    ["Phenotype", "Sensitivity", "Specificity", "PPV", "NPV", "AUC", "Cases", "Extra", "Missed"];

pub fn present(input: &Input, draft: &mut Draft, cohorts: &mut [CohortCounts]) {
    let Some(baseline) = input.sources.first() else { return };
    let mut grid = Grid::new("The phenotypes side by side.", HEADINGS);
    for counts in cohorts {
        let naming = input.cohorts[counts.accuracy.cohort];
        let key = &naming.name;
        let everyone = counts.total(EVERYONE, draft);
        let mut first = None;
        grid.row(naming.label.as_str(), []);
        for (at, [found, extra, missed]) in counts.accuracy.compared.iter().enumerate() {
            // The last has no source, and is this phenotype.
            let source = input.sources.get(at);
            let layout = source.map_or(draft.layout(), |source| source.layout());
            let title = layout.title.clone();
            let row = format!("{} / {key}", layout.name);
            let [measures @ .., cases, _, _] =
                COMPARISON_COLUMNS.map(|column| layout.cell("accuracy", key, column));
            let mut cells = Vec::from(measures.map(|cell| match source {
                Some(source) => draft.quote(source, cell),
                None => cell.unwrap_or_else(|| draft.undefined()),
            }));
            let cases =
                cases.map(|_| source.map_or(counts.found, |_| draft.part_of(everyone, found)));
            cells.extend(cases.map(CellId::from));
            if at == 0 {
                first = cases;
            } else if let Some((first, cases)) = first.zip(cases) {
                cells.push(draft.part_of(cases, extra).into());
                cells.push(draft.part_of(first, missed).into());
            }
            cells.resize(COMPARISON_COLUMNS.len(), draft.undefined());
            draft.row("comparison", row, COMPARISON_COLUMNS.into_iter().zip(cells.iter().copied()));
            grid.indented_row(title, cells.into_iter().map(Phrase::from));
        }
    }
    grid.note(format!("Extra, the cases that “{}” does not find; missed, those that only it finds. Each phenotype’s own section has the intervals.", baseline.layout().title));
    draft.show(grid);
}
