//! The models side by side, overall and for each item.

use super::examples::{Example, Examples};
use super::judge::{Judged, MEASURES, Measures};
use crate::base::members::{MemberCounter, Members};
use crate::frame::Item;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::summary::{mean, variance};

const SPREADS: [&str; MEASURES.len()] =
    ["accuracy_sd", "precision_sd", "recall_sd", "f1_sd", "mcc_sd", "auc_sd", "coverage_sd"];
const HEADINGS: [&str; MEASURES.len()] =
    ["Accuracy", "Precision", "Recall", "F1", "MCC", "AUC", "Coverage"];
pub(super) const MODEL_COLUMNS: &[&str] = &[
    "accuracy",
    "precision",
    "recall",
    "f1",
    "mcc",
    "auc",
    "coverage",
    "accuracy_sd",
    "precision_sd",
    "recall_sd",
    "f1_sd",
    "mcc_sd",
    "auc_sd",
    "coverage_sd",
    "gain",
    "gain_lower",
    "gain_upper",
];
pub(super) const OUTCOME_COLUMNS: &[&str] = &[
    "label",
    "n",
    "accuracy",
    "precision",
    "recall",
    "f1",
    "mcc",
    "auc",
    "coverage",
    "accuracy_sd",
    "precision_sd",
    "recall_sd",
    "f1_sd",
    "mcc_sd",
    "auc_sd",
    "coverage_sd",
];
const THREE: Format = Format::Decimals(3);

/// Each measure's mean and standard deviation over the folds.
struct Summary([[CellId; 2]; MEASURES.len()]);

/// No measure is given more finely than a share to which each person adds up to 1. Its own spread
/// would be too little where nearly all answers are right, and so tell the few that are not.
fn uncertainty(people: u64) -> Uncertainty {
    Uncertainty::of_mean(1.0, people)
}

impl Summary {
    /// `made_from` gives a measure's number of people and its basis.
    fn new<'m>(
        draft: &mut Draft,
        folds: impl Iterator<Item = &'m Measures> + Clone,
        made_from: impl Fn(&str) -> (u64, Basis),
    ) -> Summary {
        Summary(std::array::from_fn(|at| {
            let values = Vec::from_iter(folds.clone().filter_map(|own| own[at]));
            let (people, basis) = made_from(MEASURES[at]);
            [mean(&values), variance(&values).map(f64::sqrt)]
                .map(|value| draft.estimate(value, uncertainty(people), THREE, &basis))
        }))
    }

    fn cells(&self) -> impl Iterator<Item = (&'static str, CellId)> {
        (0..MEASURES.len()).flat_map(|at| [MEASURES[at], SPREADS[at]].into_iter().zip(self.0[at]))
    }

    fn phrases(&self) -> impl Iterator<Item = Phrase> {
        self.0.iter().map(|[mean, sd]| phrase![*mean, " (", *sd, ")"])
    }
}

/// Every example with what was predicted for it. A person's are together.
fn answers<'a>(
    judged: &'a Judged,
    examples: &'a Examples,
) -> impl Iterator<Item = (Example<'a>, Option<u32>)> {
    judged
        .folds
        .iter()
        .enumerate()
        .flat_map(|(at, fold)| examples.of_fold(at).zip(fold.predicted.iter().copied()))
}

fn is_right((example, predicted): &(Example, Option<u32>)) -> bool {
    predicted.is_some_and(|item| example.next.contains(&item))
}

/// Counts examples and their people in classes. Each is a class and a person, and a person's are together.
fn tally(classes: usize, members: impl Iterator<Item = (usize, u32)>) -> Vec<Members> {
    let mut counters = vec![MemberCounter::default(); classes];
    members.for_each(|(class, person)| counters[class].add(person));
    counters.into_iter().map(MemberCounter::finish).collect()
}

/// A model's accuracy less a baseline's on the same examples, with an interval that is clustered by person.
fn gain(model: &Judged, baseline: &Judged, examples: &Examples) -> [f64; 3] {
    let pairs = answers(model, examples).zip(answers(baseline, examples));
    let gains = Vec::from_iter(pairs.map(|(own, other)| {
        (own.0.person, f64::from(is_right(&own)) - f64::from(is_right(&other)))
    }));
    let gain = gains.iter().map(|(_, own)| own).sum::<f64>() / gains.len() as f64;
    let of_people = gains
        .chunk_by(|one, other| one.0 == other.0)
        .map(|own| own.iter().map(|(_, own)| own - gain).sum::<f64>());
    let se = of_people.map(|sum| sum * sum).sum::<f64>().sqrt() / gains.len() as f64;
    [gain, gain - Z_95 * se, gain + Z_95 * se]
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    judged: &[Judged],
    examples: &Examples,
    items: &[&Item],
    total: CountId,
) {
    let people = draft.members(total).people;
    let basis = &Basis::resting_on([total]);
    // Of equals the first is taken, which is the simpler.
    let most_accurate = |among: &dyn Fn(&Judged) -> bool| {
        let accuracy =
            |own: &Judged| own.folds.iter().filter_map(|fold| fold.overall[0]).sum::<f64>();
        let best = judged
            .iter()
            .filter(|own| among(own))
            .min_by(|one, other| accuracy(other).total_cmp(&accuracy(one)));
        best.expect("the baselines always run")
    };
    let (best, baseline) = (most_accurate(&|_| true), most_accurate(&|own| own.model.is_baseline));
    for (name, own) in [("best", best), ("baseline", baseline)] {
        let cell = draft.text(own.model.name, &Basis::default());
        draft.value(name, cell);
    }
    let caption = format!(
        "Prediction of the next item in held-out people: mean (SD) over {} folds.",
        examples.folds
    );
    let (mut grid, mut plotted) =
        (Grid::new(caption, ["Model"].into_iter().chain(HEADINGS)), Vec::new());
    for own in judged {
        let folds = own.folds.iter().map(|fold| &fold.overall);
        let summary = Summary::new(draft, folds, |_| (people, basis.clone()));
        let gain = gain(own, baseline, examples);
        let cells = gain.map(|value| draft.estimate(value, uncertainty(people), THREE, basis));
        draft.row(
            "models",
            own.model.name,
            summary.cells().chain(["gain", "gain_lower", "gain_upper"].into_iter().zip(cells)),
        );
        grid.row(own.model.title, summary.phrases());
        let points = gain.map(|value| {
            draft.estimate(
                100.0 * value,
                uncertainty(people).scaled(100.0),
                Format::Decimals(1),
                basis,
            )
        });
        plotted.extend(
            (!std::ptr::eq(own, baseline))
                .then(|| IntervalRow { label: own.model.title.to_owned(), marks: vec![points] }),
        );
        if std::ptr::eq(own, best) {
            draft.show(verdict(best, baseline, gain[1] > 0.0, points, summary.0[0][0]));
        }
    }
    grid.note("Majority and the Markov chain are baselines: the commonest item, overall or after the last one. No model predicts an item that the person already has.");
    grid.note("Any item of the next day counts as right, and no answer as wrong; coverage is the share answered. MCC, Matthews’s correlation. Precision, recall, F1 and AUC are means over the items, weighted by how often each came next.");
    draft.show(grid);
    let chart = Intervals {
        axis: "Gain in accuracy, percentage points".to_owned(),
        scale: Scale::Difference,
        series: vec!["Gain".to_owned()],
        rows: plotted,
    };
    let caption = format!(
        "Each model against the better baseline ({}) on the same examples, with 95% intervals.",
        baseline.model.title
    );
    draft.show(Figure {
        name: "comparison",
        caption: caption.into(),
        chart: Chart::Intervals(chart),
    });
    let has_others = judged.iter().any(|own| !own.model.is_baseline);
    outcomes(
        input,
        draft,
        judged,
        most_accurate(&|own| own.model.is_baseline != has_others),
        examples,
        items,
        total,
    );
}

fn verdict(
    best: &Judged,
    baseline: &Judged,
    is_clear: bool,
    points: [CellId; 3],
    accuracy: CellId,
) -> Exhibit {
    let (title, other) = (best.model.title, baseline.model.title);
    if best.model.is_baseline {
        return caution(phrase![
            format!("The simple baseline wins: no model is more accurate than {title} ("),
            accuracy,
            ")."
        ]);
    }
    let lead = phrase![
        format!("{title} is the most accurate ("),
        accuracy,
        format!("). It leads the better baseline, {other}, by "),
        points[0],
        " percentage points (95% CI ",
        points[1],
        " to ",
        points[2],
        ")"
    ];
    match is_clear {
        true => lead.then(".").into(),
        false => caution(
            lead.then(", which could be chance: no model clearly beats the simple baseline."),
        ),
    }
}

fn outcomes(
    input: &Input,
    draft: &mut Draft,
    judged: &[Judged],
    best: &Judged,
    examples: &Examples,
    items: &[&Item],
    total: CountId,
) {
    let everyone = draft.members(total).people;
    let all = answers(best, examples).flat_map(|(example, _)| {
        example.next.iter().map(move |item| (*item as usize, example.person))
    });
    let sizes = tally(items.len(), all);
    let mut order = Vec::from_iter(
        (0..items.len()).filter(|item| sizes[*item].people >= input.policy.at_least(1)),
    );
    order.sort_by_key(|item| std::cmp::Reverse(input.policy.rank(sizes[*item].rows)));
    let (kept, shown) = input.kept_and_shown();
    order.truncate(kept);
    let ids = Vec::from_iter(order.iter().map(|item| draft.part_of(total, &sizes[*item])));
    let ranks =
        order.iter().zip(&ids).map(|(item, size)| Rank::greatest_first(*size, &items[*item].key));
    let ranks = Vec::from_iter(ranks);
    let headings = ["Next item", "n"].into_iter().chain(HEADINGS[1..6].iter().copied());
    let mut grid = Grid::new(
        format!("Each item against the rest, by {}: mean (SD) over the folds.", best.model.title),
        headings,
    );
    let mut areas = Grid::new(
        "AUC for each item, by model.",
        ["Next item"].into_iter().chain(judged.iter().map(|own| own.model.title)),
    );
    order.iter().take(shown).for_each(|item| areas.row(items[*item].title(), []));
    for own in judged {
        // For each item: hits, misses, and false alarms.
        let classes = |answer: (Example, Option<u32>)| {
            let (example, predicted, is_wrong) = (answer.0, answer.1, !is_right(&answer));
            let alarm = predicted.filter(|_| is_wrong).map(|item| 3 * item as usize + 2);
            [3 * example.truth(predicted) as usize + usize::from(is_wrong)]
                .into_iter()
                .chain(alarm)
                .zip([example.person; 2])
        };
        let counts = tally(3 * items.len(), answers(own, examples).flat_map(classes));
        for (place, (item, size)) in order.iter().zip(&ids).enumerate() {
            let folds = own.folds.iter().map(|fold| &fold.by_item[*item]);
            let [hits, misses, alarms] = [0, 1, 2].map(|class| &counts[3 * item + class]);
            let of_answers = [hits, misses, alarms].map(|members| draft.count(members.count));
            let of_answers = Basis::resting_on(of_answers.into_iter().chain([*size]));
            let summary = Summary::new(draft, folds, |measure| match measure {
                "auc" => (sizes[*item].people, Basis::resting_on([*size])),
                "accuracy" => (everyone, of_answers.clone()),
                "precision" => (hits.people.max(alarms.people).max(1), of_answers.clone()),
                _ => (sizes[*item].people, of_answers.clone()),
            });
            let cells = [
                ("label", draft.text(items[*item].name(), &Basis::default())),
                ("n", (*size).into()),
            ];
            draft.row(
                "outcomes",
                format!("{} / {}", own.model.name, items[*item].key),
                summary.cells().chain(cells),
            );
            if let Some(row) = areas.rows.get_mut(place) {
                row.cells.push(summary.0[5][0].into());
                if std::ptr::eq(own, best) {
                    grid.row(
                        items[*item].title(),
                        [phrase![*size]].into_iter().chain(summary.phrases().skip(1).take(5)),
                    );
                }
            }
        }
        draft.rank_rows("outcomes", &ranks);
    }
    if !grid.rows.is_empty() {
        grid.note("n, the examples in which the item came next. A model gives one answer, so an item that is never the likeliest has a precision and a recall of 0.");
        areas.note("An item that a person already has cannot come next, which lifts even the majority’s AUC above ½.");
        draft.show_ranked(grid, &ranks);
        draft.show_ranked(areas, &ranks);
    }
}
