//! How well held-out people were predicted, and which features that rested on.

use super::features::Features;
use super::held_out::Judged;
use crate::methods::Input;
use crate::methods::rows::Rows;
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::ranks::area_under_curve;
use crate::stats::summary::{mean, variance};

/// Scores are compared in this many steps from 1 down to 0.
const STEPS: f64 = 1e9;
const POINTS: usize = 100;

/// `outcomes` are the counts of the non-cases and of the cases.
pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    judged: &Judged,
    features: &Features,
    rows: &Rows,
    outcomes: &[CountId],
) {
    let (folds, basis) = (judged.importances.len(), Basis::resting_on(outcomes.iter().copied()));
    let is_case = |at: usize| rows.case_of(rows.used[at]) == Some(true);
    // Folds are judged apart, since each one's scores are on a scale of their own.
    let of_fold = |fold: usize| {
        let own = (0..rows.used.len()).filter(|at| judged.folds[*at] == fold);
        area_under_curve(own.map(|at| (judged.scores[at], is_case(at))).collect())
    };
    let (areas, variances): (Vec<f64>, Vec<f64>) = (0..folds).filter_map(of_fold).unzip();
    let se = variances.iter().sum::<f64>().sqrt() / areas.len() as f64;
    let auc = [0.0, -Z_95, Z_95].map(|z| {
        draft.number(
            mean(&areas).map(|auc| (auc + z * se).clamp(0.0, 1.0)),
            Format::Decimals(3),
            &basis,
        )
    });
    ["auc", "auc_lower", "auc_upper"]
        .into_iter()
        .zip(auc)
        .for_each(|(name, cell)| draft.value(name, cell));

    let place = |score: f64| ((1.0 - score) * STEPS) as i32;
    let mut sides = [false, true].map(|side| {
        let own = (0..rows.used.len()).filter(|at| is_case(*at) == side);
        let mut steps = RunningTotal::new(
            own.map(|at| (place(judged.scores[at]), input.frame.person[rows.used[at]])).collect(),
            input.policy,
        );
        steps.admit(i32::MAX);
        steps
    });
    let totals = [0, 1].map(|side| sides[side].total_through(i32::MAX) as f64);
    let mut point = |place: i32, draft: &mut Draft| {
        let exposed = sides.iter().find_map(|side| side.exposed_by(place));
        sides.iter_mut().filter(|_| exposed.is_none()).for_each(|side| _ = side.admit(place));
        let basis = Basis {
            reveals: outcomes.to_vec(),
            ..Basis::resting_on(exposed.map(|count| draft.count(count)))
        };
        let [others, cases] = [0, 1].map(|side| sides[side].total_through(place) as f64);
        let shares = [cases / totals[1], 1.0 - others / totals[0], cases / (cases + others)];
        (exposed.is_none(), shares.map(|share| draft.number(share, Format::Decimals(3), &basis)))
    };
    let cutoff = totals[1] / (totals[0] + totals[1]);
    let (_, at_cutoff) = point(place(cutoff), draft);
    let cutoff =
        draft.number(cutoff, Format::Decimals(3), &Basis::revealing(outcomes.iter().copied()));
    for (name, cell) in ["recall", "specificity", "precision"]
        .into_iter()
        .zip(at_cutoff)
        .chain([("cutoff", cutoff)])
    {
        draft.value(name, cell);
    }
    let mut places: Vec<i32> = judged.scores.iter().map(|score| place(*score)).collect();
    places.sort_unstable();
    let mut places: Vec<i32> =
        (1..=POINTS).map(|at| places[(at * places.len()).div_ceil(POINTS) - 1]).collect();
    places.dedup();
    let mut points = Vec::new();
    for place in places {
        if let (true, [recall, specificity, _]) = point(place, draft) {
            points.push([recall, specificity]);
            draft.row(
                "roc",
                points.len().to_string(),
                [("recall", recall), ("specificity", specificity)],
            );
        }
    }

    let mut grid = Grid::new(
        format!("Performance on held-out people, in {folds} folds."),
        ["AUC (95% CI)", "Cut-off", "Recall", "Specificity", "Precision"],
    );
    grid.row(
        Phrase::interval(auc, Scale::Amount),
        [cutoff].into_iter().chain(at_cutoff).map(Phrase::from),
    );
    grid.note("AUC, area under the ROC curve: the mean over folds, with DeLong’s interval. A person is never in both a model’s training and its test. The cut-off is the overall share of cases.");
    draft.show(grid);
    let curve = RocCurve {
        label: "Held out".to_owned(),
        points,
        marked: Some([at_cutoff[0], at_cutoff[1]]),
        area: Some(auc[0]),
    };
    let chart = Roc { curves: vec![curve], ppv_target: None };
    draft.show(Figure {
        name: "roc",
        caption: "ROC curve of the held-out predictions, with the cut-off marked.".into(),
        chart: Chart::Roc(chart),
    });
    importance(input, draft, judged, features, &basis);
}

fn importance(
    input: &Input,
    draft: &mut Draft,
    judged: &Judged,
    features: &Features,
    basis: &Basis,
) {
    let summarise = |feature: usize| {
        let by_fold: Vec<f64> = judged.importances.iter().map(|fold| fold[feature]).collect();
        (
            feature,
            mean(&by_fold).unwrap_or(0.0),
            (variance(&by_fold).unwrap_or(0.0) / by_fold.len() as f64).sqrt(),
        )
    };
    let mut ranked: Vec<(usize, f64, f64)> = (0..features.names.len()).map(summarise).collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    let ((kept, shown), mut plotted) = (input.kept_and_shown(), Vec::new());
    for (feature, mean, se) in ranked.into_iter().take(kept) {
        let ((key, title), interval) =
            (&features.names[feature], [0.0, -Z_95, Z_95].map(|z| mean + z * se));
        let cells = ["importance", "lower", "upper"]
            .into_iter()
            .zip(interval.map(|value| draft.number(value, Format::Decimals(4), basis)));
        let label = draft.text(title.as_str(), &Basis::default());
        draft.row("importance", key, cells.chain([("label", label)]));
        if plotted.len() < shown && (mean != 0.0 || se != 0.0) {
            plotted.push(IntervalRow {
                label: title.clone(),
                marks: vec![
                    interval.map(|value| draft.number(100.0 * value, Format::Decimals(2), basis)),
                ],
            });
        }
    }
    let caption = phrase![
        "Permutation importance: how much a tree’s held-out squared error rises when one feature is shuffled, with its spread over folds. ",
        "Features that go together share their importance, and none of it is evidence of cause."
    ];
    let chart = Intervals {
        axis: "Rise in error, percentage points".to_owned(),
        scale: Scale::Difference,
        series: vec!["Rise".to_owned()],
        rows: plotted,
    };
    draft.show(Figure { name: "importance", caption, chart: Chart::Intervals(chart) });
}
