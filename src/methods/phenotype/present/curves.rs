//! The ROC and PPV curves.

use super::counts::CohortCounts;
use super::model::cutoff_cell;
use crate::methods::phenotype::compute::confusion::{CASE, NON_CASE, SCREENED_OUT};
use crate::methods::phenotype::compute::target;
use crate::methods::shared::input::Input;
use crate::results::*;

pub fn present(input: &Input, draft: &mut Draft, cohorts: &mut [CohortCounts]) {
    let mut rocs = Vec::new();
    let mut ppvs = Vec::new();
    for counts in cohorts {
        let Some(points) = &counts.accuracy.curve else { continue };
        let mut basis = Basis::of_test([CASE, NON_CASE].map(|cells| counts.total(cells, draft)));
        if counts.accuracy.is_weighted {
            // Each of these charts stands for many, and moves the whole curve.
            let weighted = [CASE, NON_CASE].map(|cells| counts.total(cells & SCREENED_OUT, draft));
            basis.reveals.extend(weighted);
        }

        let naming = input.cohorts[counts.accuracy.cohort];
        let [sensitivity, specificity, ppv, auc] = ["sensitivity", "specificity", "ppv", "auc"]
            .map(|column| draft.layout().cell("accuracy", &naming.name, column));
        let [mut roc, mut predictive] = [(specificity, auc), (ppv, None)].map(|(other, area)| {
            let marked = sensitivity.zip(other).map(Into::into);
            RocCurve { label: naming.label.clone(), points: Vec::new(), marked, area }
        });
        for (grade, point) in points {
            let shares = point.map(|(share, uncertainty)| {
                draft.estimate(share, uncertainty, Format::Decimals(3), &basis)
            });
            let [sensitivity, specificity, ppv] = shares;
            roc.points.push([sensitivity, specificity]);
            predictive.points.push([sensitivity, ppv]);
            let cutoff = ("cutoff", cutoff_cell(Some(*grade), draft));
            let cells = ["sensitivity", "specificity", "ppv"].into_iter().zip(shares);
            let key = format!("{} / {}", naming.name, roc.points.len());
            draft.row("curves", key, cells.chain([cutoff]));
        }
        rocs.push(roc);
        ppvs.push(predictive);
    }
    for (name, what, curves, ppv_target) in [
        ("roc", "ROC curves", rocs, None),
        ("ppv", "PPV against sensitivity", ppvs, Some(target(input))),
    ] {
        let caption = format!("{what}, out of sample. A dot marks the cohort’s cut-off.");
        draft.show_figure(name, caption, Chart::Roc(Roc { curves, ppv_target }));
    }
}
