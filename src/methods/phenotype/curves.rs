//! The ROC and PPV curves, with only such points as have no small count between them.

use super::accuracy::SHARE;
use super::charts::Charts;
use super::cutoffs::{Verdicts, target};
use super::ledger::*;
use crate::frame::{Classifier, GRADES};
use crate::methods::Input;
use crate::results::*;

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    verdicts: &Verdicts,
    ledgers: &mut [Ledger],
    told: &Basis,
) {
    let (mut rocs, mut ppvs) = (Vec::new(), Vec::new());
    for cohort in charts.applied.iter().copied() {
        let ledger = &mut ledgers[cohort];
        if ledger.size(CASE) == 0 || ledger.size(NON_CASE) == 0 {
            continue;
        }
        // Places rise as grades fall, and those who fail the screen come last.
        let place = |row: usize| {
            if charts.passes[row] { -(Classifier::grade(verdicts.scores[row]) as i32) } else { 1 }
        };
        let own =
            |side: bool| charts.reviewed(cohort).filter(move |row| charts.is_case(*row) == side);
        let mut sides = [false, true].map(|side| {
            RunningTotal::new(
                own(side).map(|row| (place(row), input.frame.person[row])).collect(),
                input.policy,
            )
        });
        let totals =
            [false, true].map(|side| own(side).map(|row| charts.weight(cohort, row)).sum::<f64>());
        let mut known = vec![CASE, NON_CASE];
        known.extend(
            charts.weights[cohort]
                .iter()
                .flat_map(|_| [CASE & SCREENED_OUT, NON_CASE & SCREENED_OUT]),
        );
        let mut basis = Basis::revealing(
            known
                .into_iter()
                .map(|cells| ledger.total(cells, Keep::Ordinary, draft))
                .collect::<Vec<_>>(),
        );
        basis.reveals.extend(&told.reveals);
        basis.rests_on.extend(&told.rests_on);

        // The table has told the ends, the cut-off and the screen, wherever it could.
        let chosen =
            verdicts.cutoffs[cohort].and_then(|own| own.grade).map(|grade| -(grade as i32));
        sides.iter_mut().for_each(|side| {
            [Some(1), chosen, Some(0)].into_iter().flatten().for_each(|place| _ = side.admit(place))
        });
        let mut places = Vec::from_iter(
            charts.reviewed(cohort).map(place).filter(|place| *place <= 0).chain(chosen),
        );
        places.sort_unstable();
        places.dedup();
        let naming = input.cohorts[cohort];
        let [mut roc, mut ppv] =
            [draft.layout().cell("accuracy", &naming.name, "auc"), None].map(|area| RocCurve {
                label: naming.label.clone(),
                points: Vec::new(),
                marked: None,
                area,
            });
        for place in places {
            if sides.iter().any(|side| side.exposed_by(place).is_some()) {
                continue;
            }
            sides.iter_mut().for_each(|side| _ = side.admit(place));
            let [others, cases] = [0, 1].map(|side| sides[side].total_through(place) as f64);
            let values = [
                f64::from(-place) / GRADES,
                cases / totals[1],
                1.0 - others / totals[0],
                cases / (cases + others),
            ];
            // Under rounding, the shares would tell the exact counts.
            let cells = values.map(|value| {
                draft.number(value, SHARE, &Basis { blurs: basis.reveals.clone(), ..basis.clone() })
            });
            draft.row(
                "curves",
                format!("{} / {}", naming.name, roc.points.len() + 1),
                ["cutoff", "sensitivity", "specificity", "ppv"].into_iter().zip(cells),
            );
            for (curve, point) in
                [(&mut roc, [cells[1], cells[2]]), (&mut ppv, [cells[1], cells[3]])]
            {
                curve.points.push(point);
                curve.marked = curve.marked.or((Some(place) == chosen).then_some(point));
            }
        }
        rocs.push(roc);
        ppvs.push(ppv);
    }
    let masking = if input.policy.min_cell > 1 {
        " Points that would tell a small count are left out."
    } else {
        ""
    };
    for (name, what, curves, ppv_target) in [
        ("roc", "ROC curves", rocs, None),
        ("ppv", "PPV against sensitivity", ppvs, Some(target(input))),
    ] {
        let caption =
            format!("{what}, out of sample. A dot marks the cohort’s cut-off.{masking}").into();
        draft.show(Figure { name, caption, chart: Chart::Roc(Roc { curves, ppv_target }) });
    }
}
