//! Several phenotypes in one table, with the cases that each finds beyond the first.

use super::charts::{Charts, truths};
use super::confusion::{Confusion, EVERYONE, people};
use super::cutoffs::Verdicts;
use crate::methods::shared::input::Input;
use crate::results::*;

pub(super) const COLUMNS: [&str; 8] =
    ["sensitivity", "specificity", "ppv", "npv", "auc", "cases", "extra", "missed"];
const HEADINGS: [&str; 9] =
    ["Phenotype", "Sensitivity", "Specificity", "PPV", "NPV", "AUC", "Cases", "Extra", "Missed"];
/// So many of the columns repeat a row of `accuracy`.
const QUOTED: usize = 5;

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    verdicts: &Verdicts,
    tables: &mut [Confusion],
) {
    let Some(baseline) = input.sources.first() else { return };
    let mut grid = Grid::new("The phenotypes side by side.", HEADINGS);
    let rivals = Vec::from_iter(input.frame.variables("compare").map(truths));
    let is_of_first = |row: usize| rivals[0][row] == Some(true);
    for table in tables {
        let naming = input.cohorts[table.cohort];
        let key = &naming.name;
        let rows = charts.rows[table.cohort].clone();
        let those = |is_such: &dyn Fn(usize) -> bool| {
            people(input, rows.clone().filter(|row| is_such(*row)))
        };
        let everyone = table.total(EVERYONE, draft);
        let mut first = None;
        grid.row(naming.label.as_str(), []);
        for at in 0..=rivals.len() {
            let source = input.sources.get(at);
            let is_called = |row: usize| {
                rivals.get(at).map_or(verdicts.called[row], |rival| rival[row] == Some(true))
            };
            let measure = |column: &&str| match source {
                Some(source) => draft.quote(source, source.layout().cell("accuracy", key, column)),
                None => draft
                    .layout()
                    .cell("accuracy", key, column)
                    .unwrap_or_else(|| draft.undefined()),
            };
            let mut cells = Vec::from_iter(COLUMNS[..QUOTED].iter().map(measure));
            let cases = match source {
                None => (!verdicts.is_unattainable(table.cohort)).then_some(table.found),
                Some(source) => (source.layout().cell("accuracy", key, "cases"))
                    .map(|_| draft.part_of(everyone, those(&is_called))),
            };
            cells.extend(cases.map(CellId::from));
            if at == 0 {
                first = cases;
            } else if let Some((first, cases)) = first.zip(cases) {
                let extra = draft.part_of(cases, those(&|row| is_called(row) && !is_of_first(row)));
                let missed =
                    draft.part_of(first, those(&|row| is_of_first(row) && !is_called(row)));
                cells.extend([extra, missed].map(CellId::from));
            }
            cells.resize(COLUMNS.len(), draft.undefined());
            let (name, title) = match source {
                Some(source) => (&source.layout().name, &source.layout().title),
                None => (&input.analysis.naming.name, &input.analysis.naming.label),
            };
            draft.row(
                "comparison",
                format!("{name} / {key}"),
                COLUMNS.into_iter().zip(cells.iter().copied()),
            );
            grid.indented_row(title.as_str(), cells.into_iter().map(Phrase::from));
        }
    }
    grid.note(format!("Extra, the cases that “{}” does not find; missed, those that only it finds. Each phenotype’s own section has the intervals.", baseline.layout().title));
    draft.show(grid);
}
