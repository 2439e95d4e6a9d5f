//! The ROC and PPV curves.

use super::accuracy::cutoff_cell;
use super::charts::Charts;
use super::confusion::*;
use super::cutoffs::{Verdicts, candidates, target};
use crate::frame::Classifier;
use crate::methods::shared::input::Input;
use crate::methods::shared::roc::Points;
use crate::results::*;

/// Places rise as grades fall, and those who fail the screen come last.
const PLACE_OF_SCREENED_OUT: i32 = 1;

fn place_of(grade: u32) -> i32 {
    -(grade as i32)
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    verdicts: &Verdicts,
    tables: &mut [Confusion],
) {
    let (mut rocs, mut ppvs) = (Vec::new(), Vec::new());
    for table in tables.iter_mut().filter(|table| table.size(CASE).min(table.size(NON_CASE)) > 0) {
        let cohort = table.cohort;
        let grade = |row: usize| Classifier::grade(verdicts.scores[row]);
        let placed = |row: usize| match charts.passes[row] {
            true => (place_of(grade(row)), input.frame.person[row]),
            false => (PLACE_OF_SCREENED_OUT, input.frame.person[row]),
        };
        let sides = [false, true]
            .map(|side| charts.reviewed(cohort).filter(move |row| charts.is_case(*row) == side));
        let totals = sides.clone().map(|side| side.map(|row| charts.weight(cohort, row)).sum());
        let mut points =
            Points::new(sides.map(|side| side.map(placed).collect()), totals, input.policy);
        let classes = [CASE, NON_CASE].map(|cells| table.total(cells, draft));
        let mut basis = Basis { blurs: classes.to_vec(), ..Basis::resting_on(classes) };
        if charts.weights[cohort].is_some() {
            // Each of these charts stands for many, and moves the whole curve.
            let weighted = [CASE, NON_CASE].map(|cells| table.total(cells & SCREENED_OUT, draft));
            basis.reveals.extend(weighted);
        }

        let chosen = verdicts.cutoffs[cohort].and_then(|cutoff| cutoff.grade);
        chosen.into_iter().chain([0]).for_each(|grade| points.tell(place_of(grade)));
        let passing = charts.reviewed(cohort).filter(|row| charts.passes[*row]);
        let mut grades = candidates(passing.map(grade), input.policy);
        grades.extend(chosen.filter(|chosen| !grades.contains(chosen)));
        grades.sort_unstable_by_key(|grade| place_of(*grade));

        let naming = input.cohorts[cohort];
        let measure = |column: &str| draft.layout().cell("accuracy", &naming.name, column);
        let curve = |column: &str, area: Option<CellId>| RocCurve {
            label: naming.label.clone(),
            points: Vec::new(),
            marked: measure("sensitivity").zip(measure(column)).map(Into::into),
            area,
        };
        let mut roc = curve("specificity", measure("auc"));
        let mut predictive = curve("ppv", None);
        for grade in grades {
            let Some(shares) = points.add(place_of(grade), draft, &basis) else { continue };
            let [sensitivity, specificity, ppv] = shares;
            roc.points.push([sensitivity, specificity]);
            predictive.points.push([sensitivity, ppv]);
            let cutoff = ("cutoff", cutoff_cell(Some(grade), draft));
            draft.row(
                "curves",
                format!("{} / {}", naming.name, roc.points.len()),
                ["sensitivity", "specificity", "ppv"].into_iter().zip(shares).chain([cutoff]),
            );
        }
        rocs.push(roc);
        ppvs.push(predictive);
    }
    for (name, what, curves, ppv_target) in [
        ("roc", "ROC curves", rocs, None),
        ("ppv", "PPV against sensitivity", ppvs, Some(target(input))),
    ] {
        let caption = format!("{what}, out of sample. A dot marks the cohort’s cut-off.").into();
        draft.show(Figure { name, caption, chart: Chart::Roc(Roc { curves, ppv_target }) });
    }
}
