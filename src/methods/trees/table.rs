//! How well held-out people were predicted, and which features that rested on.

use super::features::Features;
use super::held_out::Judged;
use crate::methods::shared::input::Input;
use crate::methods::shared::roc::Points;
use crate::methods::shared::rows::Rows;
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::ranks::area_under_curve;
use crate::stats::summary::{mean, variance};

/// Scores are compared in this many steps from 1 down to 0.
const STEPS: f64 = 1e9;
const POINTS: usize = 100;
const SHARE: Format = Format::Decimals(3);

/// `outcomes` are the counts of the non-cases and of the cases.
pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    judged: &Judged,
    features: &Features,
    rows: &Rows,
    everyone: CountId,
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
    let sizes = [0, 1].map(|side| draft.members(outcomes[side]).count);
    let fewest = sizes[0].people.min(sizes[1].people);
    let auc = [0.0, -Z_95, Z_95].map(|z| mean(&areas).map(|auc| (auc + z * se).clamp(0.0, 1.0)));
    let auc = draft.interval(auc, Scale::Amount, fewest, SHARE, &basis);
    ["auc", "auc_lower", "auc_upper"]
        .into_iter()
        .zip(auc)
        .for_each(|(name, cell)| draft.value(name, cell));

    let place = |score: f64| ((1.0 - score) * STEPS) as i32;
    let totals = sizes.map(|size| size.rows as f64);
    let place_of_cutoff = place(totals[1] / (totals[0] + totals[1]));
    let mut is_called = vec![false; input.frame.rows()];
    for (row, score) in rows.used.iter().zip(&judged.scores) {
        is_called[*row] = place(*score) <= place_of_cutoff;
    }
    let at_cutoff = accuracy(input, draft, rows, &is_called, everyone, outcomes);
    let cutoff = draft.share(outcomes[1], everyone, SHARE, &Basis::default());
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
    let sides = [false, true].map(|side| {
        let members = (0..rows.used.len()).filter(|at| is_case(*at) == side);
        members.map(|at| (place(judged.scores[at]), input.frame.person[rows.used[at]])).collect()
    });
    let mut curve = Points::new(sides, totals, input.policy);
    curve.tell(place_of_cutoff);
    let of_points = Basis { blurs: outcomes.to_vec(), ..basis.clone() };
    let mut points = Vec::new();
    for place in places {
        if let Some([recall, specificity, _]) = curve.add(place, draft, &of_points) {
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
    importance(input, draft, judged, features, fewest, &basis);
}

/// The recall, specificity and precision of calling some rows cases.
fn accuracy(
    input: &Input,
    draft: &mut Draft,
    rows: &Rows,
    is_called: &[bool],
    everyone: CountId,
    outcomes: &[CountId],
) -> [CellId; 3] {
    let verdict = |row: usize| usize::from(is_called[row]);
    let verdicts = input.frame.tally(2, |row| rows.case_of(row).map(|_| verdict(row)));
    let verdicts = draft.partition(everyone, verdicts);
    let cells =
        input.frame.tally(4, |row| Some(2 * verdict(row) + usize::from(rows.case_of(row)?)));
    let table = draft.cross(&verdicts, outcomes, &cells);
    [(table[1][1], outcomes[1]), (table[0][0], outcomes[0]), (table[1][1], verdicts[1])]
        .map(|(part, whole)| draft.share(part, whole, SHARE, &Basis::default()))
}

fn importance(
    input: &Input,
    draft: &mut Draft,
    judged: &Judged,
    features: &Features,
    people: u64,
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
        let mut scaled = |factor: f64, decimals: usize| {
            let values = interval.map(|value| Some(factor * value));
            draft.interval(values, Scale::Difference, people, Format::Decimals(decimals), basis)
        };
        let cells = ["importance", "lower", "upper"].into_iter().zip(scaled(1.0, 4));
        let mark = scaled(100.0, 2);
        let label = draft.text(title.as_str(), &Basis::default());
        draft.row("importance", key, cells.chain([("label", label)]));
        if plotted.len() < shown && (mean != 0.0 || se != 0.0) {
            plotted.push(IntervalRow { label: title.clone(), marks: vec![mark] });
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
