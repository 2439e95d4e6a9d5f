//! How well the verdicts agree with the reviewed charts, in each cohort.

use super::charts::{Charts, FOLDS};
use super::confusion::*;
use super::cutoffs::{Cutoff, LEAST_CHARTS, Verdicts, target};
use crate::base::decimal::show;
use crate::base::random::mix;
use crate::frame::GRADES;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::Z_95;
use crate::stats::classes::area_of_counts;
use crate::stats::ranks::area_under_curve;
use crate::stats::summary::{quantile, wilson};

pub(super) const COLUMNS: [&str; 26] = [
    "n",
    "charts",
    "cases",
    "cutoff",
    "is_borrowed",
    "sensitivity",
    "sensitivity_lower",
    "sensitivity_upper",
    "specificity",
    "specificity_lower",
    "specificity_upper",
    "ppv",
    "ppv_lower",
    "ppv_upper",
    "npv",
    "npv_lower",
    "npv_upper",
    "auc",
    "auc_lower",
    "auc_upper",
    "ppv_nested",
    "screened",
    "screen_charts",
    "screen_npv",
    "screen_npv_lower",
    "screen_npv_upper",
];
const SHARE: Format = Format::Decimals(3);
const REPLICATES: u64 = 1000;

/// Each with its column, its heading, the charts that are right, and those that are wrong.
const MEASURES: [(&str, &str, Cells, Cells); 4] = [
    ("sensitivity", "Sensitivity", CASE & CALLED, CASE & !CALLED),
    ("specificity", "Specificity", NON_CASE & !CALLED, NON_CASE & CALLED),
    ("ppv", "PPV", CASE & CALLED, NON_CASE & CALLED),
    ("npv", "NPV", NON_CASE & !CALLED, CASE & !CALLED),
];

pub(super) fn cutoff_cell(grade: Option<u32>, draft: &mut Draft) -> CellId {
    match grade {
        Some(grade) => draft.number(f64::from(grade) / GRADES, SHARE, &Basis::default()),
        None => draft.text("unattainable", &Basis::default()),
    }
}

struct Scorer<'a> {
    input: &'a Input<'a>,
    charts: &'a Charts,
    verdicts: &'a Verdicts,
    cohort: usize,
    table: &'a mut Confusion,
    draft: &'a mut Draft,
    /// The counts that the model's numbers give away.
    told: &'a [CountId],
    cells: Vec<(String, CellId)>,
}

impl Scorer<'_> {
    fn set(&mut self, column: &str, cell: impl Into<CellId>) -> Phrase {
        self.cells.push((column.to_owned(), cell.into()));
        self.cells[self.cells.len() - 1].1.into()
    }

    fn total(&mut self, cells: Cells) -> CountId {
        self.table.total(cells, self.draft)
    }

    fn count(&mut self, column: &str, cells: Cells, keep: Keep) -> Phrase {
        let total = self.total(cells);
        self.draft.keep(total, keep);
        self.set(column, total)
    }

    fn interval(
        &mut self,
        estimate: Option<f64>,
        bounds: Option<[f64; 2]>,
        people: u64,
        basis: &Basis,
    ) -> [CellId; 3] {
        let [lower, upper] = [0, 1].map(|side| bounds.map(|bounds| bounds[side]));
        self.draft.interval([estimate, lower, upper], Scale::Amount, people, SHARE, basis)
    }

    fn set_interval(&mut self, column: &str, cells: [CellId; 3]) -> Phrase {
        for (ending, cell) in ["", "_lower", "_upper"].into_iter().zip(cells) {
            self.set(&format!("{column}{ending}"), cell);
        }
        Phrase::interval(cells, Scale::Amount)
    }

    /// A statistic of weighted charts, with the bounds of a bootstrap within each side of the screen.
    fn bootstrap(
        &self,
        statistic: impl Fn(&[usize]) -> Option<f64>,
    ) -> (Option<f64>, Option<[f64; 2]>) {
        let (passing, failing): (Vec<usize>, Vec<usize>) =
            self.charts.reviewed(self.cohort).partition(|row| self.charts.passes[*row]);
        let replicate = |number: u64| {
            let seed = mix(self.input.seed ^ mix(number));
            let sides = [&passing, &failing].into_iter().flat_map(|side| {
                side.iter()
                    .map(move |row| side[(mix(seed ^ *row as u64) % side.len() as u64) as usize])
            });
            statistic(&Vec::from_iter(sides))
        };
        let mut replicates = Vec::from_iter((0..REPLICATES).filter_map(replicate));
        replicates.sort_unstable_by(f64::total_cmp);
        let bounds =
            quantile(&replicates, 0.025).zip(quantile(&replicates, 0.975)).map(<[f64; 2]>::from);
        (statistic(&[&passing[..], &failing[..]].concat()), bounds)
    }

    fn share(&mut self, column: &str, right: Cells, wrong: Cells) -> Phrase {
        let [part, rest, whole] = [right, wrong, right | wrong].map(|cells| self.total(cells));
        let mut basis =
            Basis { blurs: vec![part, rest, whole], ..Basis::resting_on([part, whole]) };
        let size = self.table.size(right | wrong);
        let plain = wilson(self.table.size(right), size);
        let spans_screen =
            (right | wrong) & SCREENED_OUT != 0 && (right | wrong) & !SCREENED_OUT != 0;
        if self.charts.weights[self.cohort].is_none() || !spans_screen {
            let estimate = self.draft.share(part, whole, SHARE, &Basis::default());
            let [_, lower, upper] = self.interval(None, plain, size, &basis);
            return self.set_interval(column, [estimate, lower, upper]);
        }
        // Each of these charts stands for many, so no digits would hide a few of them.
        basis.reveals.extend([right, wrong].map(|cells| self.total(cells & SCREENED_OUT)));
        let (estimate, bounds) = self.bootstrap(|rows| {
            let [right, wrong] = [right, wrong].map(|cells| {
                let own = rows
                    .iter()
                    .filter(|row| cells >> cell_of(self.charts, self.verdicts, **row) & 1 == 1);
                own.map(|row| self.charts.weight(self.cohort, *row)).sum::<f64>()
            });
            (right + wrong > 0.0).then(|| right / (right + wrong))
        });
        // A bootstrap of charts without one error would claim certainty.
        let bounds = bounds.filter(|[low, high]| low < high).or(plain);
        let cells = self.interval(estimate, bounds, size, &basis);
        self.set_interval(column, cells)
    }

    fn area(&mut self) -> Phrase {
        let (charts, scores) = (self.charts, &self.verdicts.scores);
        let (estimate, bounds) = match charts.weights[self.cohort] {
            Some(_) => self.bootstrap(|rows| {
                let sides = |row: usize| {
                    [true, false].map(|side| {
                        if charts.is_case(row) == side {
                            charts.weight(self.cohort, row)
                        } else {
                            0.0
                        }
                    })
                };
                area_of_counts(rows.iter().map(|row| (scores[*row], sides(*row))).collect())
            }),
            None => {
                let found = area_under_curve(
                    charts
                        .reviewed(self.cohort)
                        .map(|row| (scores[row], charts.is_case(row)))
                        .collect(),
                );
                found
                    .map(|(area, variance)| {
                        (area, [-Z_95, Z_95].map(|z| (area + z * variance.sqrt()).clamp(0.0, 1.0)))
                    })
                    .unzip()
            }
        };
        let mut basis = Basis::resting_on([CASE, NON_CASE].map(|cells| self.total(cells)));
        // With few distinct scores the area follows from a table: for a rule, it is the mean of
        // sensitivity and specificity.
        basis.blurs.extend(self.told);
        if self.verdicts.cutoffs[self.cohort].is_none() {
            let cells = MEASURES[..2].iter().flat_map(|(.., right, wrong)| [*right, *wrong]);
            basis.blurs.extend(cells.map(|cells| self.total(cells)));
        }
        if charts.weights[self.cohort].is_some() {
            basis.reveals.push(self.total(CASE & SCREENED_OUT));
        }
        let fewest = self.table.size(CASE).min(self.table.size(NON_CASE));
        let cells = self.interval(estimate, bounds, fewest, &basis);
        self.set_interval("auc", cells)
    }

    fn nested(&mut self) -> Phrase {
        let rows = self.verdicts.nested(self.input, self.charts, self.cohort);
        let [wrong, right] = rows.map(|rows| self.draft.count(people(self.input, rows)));
        let size = self.draft.rows(wrong) + self.draft.rows(right);
        // It is often the PPV itself.
        let blurs = vec![wrong, self.total(CASE & CALLED), self.total(NON_CASE & CALLED)];
        let basis = Basis { blurs, ..Basis::resting_on([right]) };
        let share = (100.0 * self.draft.rows(right) as f64 / size as f64).round() / 100.0;
        let uncertainty = Uncertainty::of_share(share, size);
        let cell = self.draft.estimate(share, uncertainty, Format::Decimals(2), &basis);
        self.set("ppv_nested", cell)
    }

    /// The cohort's column of the table: a heading for each line, with its cell.
    fn lines(&mut self) -> Vec<(&'static str, Option<Phrase>)> {
        let (cutoff, has_screen) = (self.verdicts.cutoffs[self.cohort], self.charts.has_screen);
        let (has_charts, is_attained) =
            (self.table.size(REVIEWED) > 0, !self.verdicts.is_unattainable(self.cohort));
        let sees_misses = has_screen && self.table.size(SCREENED_OUT & REVIEWED) > 0;
        let mut lines = vec![
            ("People", Some(self.count("n", EVERYONE, Keep::Headline))),
            (
                "Pass the screen",
                has_screen.then(|| self.count("screened", !SCREENED_OUT, Keep::Headline)),
            ),
            ("Charts reviewed", Some(self.count("charts", REVIEWED, Keep::Headline))),
            (
                "Reviewed, and fail the screen",
                has_screen
                    .then(|| self.count("screen_charts", SCREENED_OUT & REVIEWED, Keep::Margin)),
            ),
            (
                "NPV of the screen",
                sees_misses.then(|| {
                    self.share("screen_npv", SCREENED_OUT & NON_CASE, SCREENED_OUT & CASE)
                }),
            ),
            (
                "Cut-off",
                cutoff.map(|Cutoff { grade, is_borrowed }| {
                    let cells = [
                        cutoff_cell(grade, self.draft),
                        self.draft.truth(is_borrowed, &Basis::default()),
                    ];
                    self.set("is_borrowed", cells[1]);
                    phrase![
                        self.set("cutoff", cells[0]),
                        if is_borrowed { " (borrowed)" } else { "" }
                    ]
                }),
            ),
            ("Cases found", is_attained.then(|| self.set("cases", self.table.found))),
        ];
        for (column, heading, right, wrong) in MEASURES {
            lines.push((
                heading,
                (is_attained && self.table.size(right | wrong) > 0)
                    .then(|| self.share(column, right, wrong)),
            ));
        }
        let is_chosen_here = is_attained && cutoff.is_some_and(|own| !own.is_borrowed);
        lines.push(("PPV, cut-off held out too", is_chosen_here.then(|| self.nested())));
        lines.push(("AUC", has_charts.then(|| self.area())));
        lines
    }
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    verdicts: &Verdicts,
    tables: &mut [Confusion],
    told: &[CountId],
) {
    let mut columns = Vec::new();
    for table in tables {
        let cohort = table.cohort;
        let mut scorer =
            Scorer { input, charts, verdicts, cohort, table, draft, told, cells: Vec::new() };
        columns.push(scorer.lines());
        let cells = scorer.cells;
        draft.row(
            "accuracy",
            &input.cohorts[cohort].name,
            cells.iter().map(|(column, cell)| (column.as_str(), *cell)),
        );
    }
    let headings = [""]
        .into_iter()
        .chain(charts.applied.iter().map(|cohort| input.cohorts[*cohort].label.as_str()));
    let against = input
        .labels("label")
        .first()
        .map(|label| format!(", and accuracy against {label} with 95% intervals"))
        .unwrap_or_default();
    let mut grid = Grid::new(format!("Cases found{against}."), headings);
    for (at, (heading, _)) in columns[0]
        .iter()
        .enumerate()
        .filter(|(at, _)| columns.iter().any(|own| own[*at].1.is_some()))
    {
        grid.row(
            *heading,
            columns.iter().map(|own| own[at].1.clone().unwrap_or_else(|| "–".into())),
        );
    }
    let those = |is_such: &dyn Fn(usize) -> bool| {
        let labels = Vec::from_iter(
            charts
                .applied
                .iter()
                .filter(|cohort| is_such(**cohort))
                .map(|cohort| format!("“{}”", input.cohorts[*cohort].label)),
        );
        (!labels.is_empty()).then(|| crate::base::text::join(labels, "and"))
    };
    let (aim, is_borrowed) = (show(100.0 * target(input)), |cohort: usize| {
        verdicts.cutoffs[cohort].map(|own| own.is_borrowed)
    });
    if !against.is_empty() {
        grid.note("PPV and NPV, positive and negative predictive value; AUC, area under the ROC curve. Intervals are Wilson’s, and DeLong’s for the AUC.");
    }
    grid.notes.extend(those(&|cohort| is_borrowed(cohort) == Some(false)).map(|_| {
        phrase![format!("Every chart is scored by a model that has not seen it, in {FOLDS} folds for the training charts. A cohort’s cut-off is the lowest at which its charts reach a PPV of {aim}%, which flatters that PPV; the line below NPV also chooses the cut-off without the chart.")]
    }));
    grid.notes.extend(those(&|cohort| charts.weights[cohort].is_some()).map(|cohorts| {
        phrase![format!("In {cohorts}, review was stratified by the screen. Charts are weighted by the inverse of their sampling fraction, and the intervals that this affects are from a bootstrap.")]
    }));
    draft.show(grid);
    if let Some(cohorts) = those(&|cohort| verdicts.is_unattainable(cohort)) {
        draft.warn(format!(
            "a PPV of {aim}% is unattainable in {cohorts}, so who is a case there is unknown"
        ));
        draft.show(caution(format!(
            "A PPV of {aim}% is unattainable in {cohorts}, so who is a case there is unknown."
        )));
    }
    if let Some(cohorts) = those(&|cohort| is_borrowed(cohort) == Some(true)) {
        draft.show(caution(format!("In {cohorts}, fewer than {LEAST_CHARTS} reviewed charts are at hand to choose a cut-off, so it is borrowed from where the model was fitted. The PPV there may be far from the target, above all if cases are rarer.")));
    }
    if let Some(cohorts) =
        those(&|cohort| charts.is_blind(cohort) && charts.reviewed(cohort).next().is_some())
    {
        draft.show(caution(format!("In {cohorts}, no one who fails the screen was reviewed. The screen’s NPV is unknown, and sensitivity, specificity, NPV and AUC hold only among those who pass it.")));
    }
}
