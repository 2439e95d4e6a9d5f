//! Several phenotypes in one table, with the cases that each finds beyond the first.

use super::charts::{Charts, truths};
use super::cutoffs::Verdicts;
use super::ledger::Ledger;
use super::rivals::Calls;
use crate::base::count::Count;
use crate::methods::Input;
use crate::results::*;

pub(super) const COLUMNS: [&str; 8] =
    ["sensitivity", "specificity", "ppv", "npv", "auc", "cases", "extra", "missed"];
const QUOTED: usize = 5;

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    verdicts: &Verdicts,
    ledgers: &mut [Ledger],
) {
    let Some(baseline) = input.sources.first() else { return };
    let headings = [
        "Phenotype",
        "Sensitivity",
        "Specificity",
        "PPV",
        "NPV",
        "AUC",
        "Cases",
        "Extra",
        "Missed",
    ];
    let mut grid = Grid::new("The phenotypes side by side.", headings);
    let rivals = Vec::from_iter(input.frame.variables("compare").map(truths));
    for cohort in charts.applied.iter().copied() {
        let (key, rows) = (&input.cohorts[cohort].name, charts.rows[cohort].clone());
        let count = |is_such: &dyn Fn(usize) -> bool| {
            Count::of_people(rows.clone().filter(|row| is_such(*row)).count() as u64)
        };
        let (is_of_first, mut first) = (|row: usize| rivals[0][row] == Some(true), None);
        grid.row(input.cohorts[cohort].label.as_str(), []);
        let mut earlier: Vec<Calls> = Vec::new();
        for at in 0..=rivals.len() {
            let source = input.sources.get(at);
            let is_called = |row: usize| {
                rivals.get(at).map_or(verdicts.called[row], |own| own[row] == Some(true))
            };
            let ledger = &mut ledgers[cohort];
            let (calls, mut cells) = match source {
                Some(source) => {
                    Calls::quoted(draft, charts, cohort, is_called, ledger, (source, key))
                }
                None => {
                    let own = COLUMNS[..QUOTED].iter().map(|column| {
                        draft
                            .layout()
                            .cell("accuracy", key, column)
                            .unwrap_or_else(|| draft.undefined())
                    });
                    let own = own.collect();
                    (Calls::own(draft, charts, cohort, &verdicts.tested, ledger), own)
                }
            };
            for other in &earlier {
                calls.relate(other, draft);
                other.relate(&calls, draft);
            }
            let cases = match source {
                None => (!verdicts.is_unattainable(cohort)).then_some(ledgers[cohort].found),
                Some(source) => source.layout().cell("accuracy", key, "cases").map(|_| {
                    let cases = draft.count(count(&is_called));
                    calls.add_up_to(cases, draft);
                    cases
                }),
            };
            cells.extend(cases.map(CellId::from));
            earlier.push(calls);
            if at == 0 {
                first = cases;
            } else if let Some((first, cases)) = first.zip(cases) {
                let [both, extra, missed] =
                    [[true, true], [true, false], [false, true]].map(|sides| {
                        draft.count(count(&|row| [is_called(row), is_of_first(row)] == sides))
                    });
                draft.sum(cases, [both, extra]);
                draft.sum(first, [both, missed]);
                cells.extend([extra, missed].map(CellId::from));
            }
            cells.resize(COLUMNS.len(), draft.undefined());
            let (name, title) = source
                .map_or((&input.analysis.naming.name, &input.analysis.naming.label), |own| {
                    (&own.layout().name, &own.layout().title)
                });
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
