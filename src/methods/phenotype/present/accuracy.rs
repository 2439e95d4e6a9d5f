//! The table of accuracy, with a column for each cohort.

use super::counts::CohortCounts;
use super::model::{cutoff_cell, quoted};
use crate::base::decimal::show;
use crate::base::members::Members;
use crate::methods::phenotype::compute::confusion::*;
use crate::methods::phenotype::compute::*;
use crate::methods::shared::input::{Input, caution};
use crate::results::*;

pub const ACCURACY_COLUMNS: [&str; 26] = [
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
/// Those of [`MEASURES`]. In lower case they name the columns.
const HEADINGS: [&str; MEASURES.len()] = ["Sensitivity", "Specificity", "PPV", "NPV"];

/// `revealed` are the counts that the model's numbers give away.
pub fn present(
    input: &Input,
    results: &PhenotypeResults,
    draft: &mut Draft,
    cohorts: &mut [CohortCounts],
    revealed: &[CountId],
) {
    let against = input.labels("label").into_iter().next();
    let against = against.map(|label| format!(", and accuracy against {label} with 95% intervals"));
    let mut grid = Grid::new(format!("Cases found{}.", against.as_deref().unwrap_or("")), [""]);
    let mut columns = Vec::new();
    for counts in cohorts {
        let naming = input.cohorts[counts.accuracy.cohort];
        let mut column = AccuracyColumn { counts, draft, revealed, cells: Vec::new() };
        columns.push(column.lines(results.charts.has_screen));
        let cells = column.cells;
        draft.row("accuracy", &naming.name, cells.iter().map(|(name, cell)| (&**name, *cell)));
        grid.headings.push(naming.label.as_str().into());
    }
    for (at, (heading, _)) in columns[0].iter().enumerate() {
        let cells = columns.iter().map(|column| column[at].1.clone());
        if cells.clone().any(|cell| cell.is_some()) {
            grid.row(*heading, cells.map(|cell| cell.unwrap_or_else(|| "–".into())));
        }
    }
    if against.is_some() {
        grid.note("PPV and NPV, positive and negative predictive value; AUC, area under the ROC curve. Intervals are Wilson’s, and DeLong’s for the AUC.");
    }
    show_with_caveats(input, results, grid, draft);
}

fn show_with_caveats(input: &Input, results: &PhenotypeResults, mut grid: Grid, draft: &mut Draft) {
    let those = |holds: &dyn Fn(&CohortAccuracy) -> bool| {
        let chosen = results.cohorts.iter().filter(|found| holds(found));
        Some(quoted(chosen.map(|found| &input.cohorts[found.cohort].label)))
            .filter(|all| !all.is_empty())
    };
    let aim = show(100.0 * target(input));
    if results.cohorts.iter().any(|found| found.cutoff.is_some_and(|cutoff| !cutoff.is_borrowed)) {
        grid.note(format!("Every chart is scored by a model that has not seen it, in {FOLDS} folds for the training charts. A cohort’s cut-off is the lowest at which its charts reach a PPV of {aim}%, which flatters that PPV; the line below NPV also chooses the cut-off without the chart."));
    }
    if let Some(cohorts) = those(&|found| found.is_weighted) {
        grid.note(format!("In {cohorts}, review was stratified by the screen. Charts are weighted by the inverse of their sampling fraction, and the intervals that this affects are from a bootstrap."));
    }
    draft.show(grid);
    if let Some(cohorts) = those(&|found| !found.is_attained) {
        let outcome = format!(
            "PPV of {aim}% is unattainable in {cohorts}, so who is a case there is unknown"
        );
        draft.warn(format!("a {outcome}"));
        draft.show(caution(format!("A {outcome}.")));
    }
    if let Some(cohorts) = those(&|found| found.cutoff.is_some_and(|cutoff| cutoff.is_borrowed)) {
        draft.show(caution(format!("In {cohorts}, fewer than {LEAST_CHARTS} reviewed charts are at hand to choose a cut-off, so it is borrowed from where the model was fitted. The PPV there may be far from the target, above all if cases are rarer.")));
    }
    if let Some(cohorts) = those(&|found| found.is_screen_unverified) {
        draft.show(caution(format!("In {cohorts}, no one who fails the screen was reviewed. The screen’s NPV is unknown, and sensitivity, specificity, NPV and AUC hold only among those who pass it.")));
    }
}

/// One cohort's cells, by their columns in `results.json`.
struct AccuracyColumn<'a, 'r> {
    counts: &'a mut CohortCounts<'r>,
    draft: &'a mut Draft,
    revealed: &'a [CountId],
    cells: Vec<(String, CellId)>,
}

impl AccuracyColumn<'_, '_> {
    /// A heading for each line, with its cell.
    fn lines(&mut self, has_screen: bool) -> Vec<(&'static str, Option<Phrase>)> {
        let accuracy = self.counts.accuracy;
        let n = self.count("n", EVERYONE, Keep::Headline);
        let passing = has_screen.then(|| self.count("screened", !SCREENED_OUT, Keep::Headline));
        let reviewed = self.count("charts", REVIEWED, Keep::Headline);
        let failing = REVIEWED & SCREENED_OUT;
        let failing = has_screen.then(|| self.count("screen_charts", failing, Keep::Margin));
        let npv = accuracy.screen_npv.map(|npv| self.share("screen_npv", npv));
        let mut lines = vec![
            ("People", Some(n)),
            ("Pass the screen", passing),
            ("Charts reviewed", Some(reviewed)),
            ("Reviewed, and fail the screen", failing),
            ("NPV of the screen", npv),
            ("Cut-off", accuracy.cutoff.map(|cutoff| self.cutoff(cutoff))),
            ("Cases found", accuracy.is_attained.then(|| self.set("cases", self.counts.found))),
        ];
        for (heading, estimate) in HEADINGS.into_iter().zip(accuracy.measures) {
            lines.push((heading, estimate.map(|share| self.share(&heading.to_lowercase(), share))));
        }
        let nested = accuracy.nested.as_ref().map(|(ppv, positives)| self.nested(*ppv, positives));
        lines.push(("PPV, cut-off held out too", nested));
        lines.push(("AUC", accuracy.auc.map(|auc| self.auc(auc))));
        lines
    }

    fn set(&mut self, column: &str, cell: impl Into<CellId>) -> Phrase {
        self.cells.push((column.to_owned(), cell.into()));
        self.cells[self.cells.len() - 1].1.into()
    }

    fn total(&mut self, cells: CellSet) -> CountId {
        self.counts.total(cells, self.draft)
    }

    fn count(&mut self, column: &str, cells: CellSet, keep: Keep) -> Phrase {
        let total = self.total(cells);
        self.draft.keep(total, keep);
        self.set(column, total)
    }

    fn cutoff(&mut self, Cutoff { grade, is_borrowed }: Cutoff) -> Phrase {
        let cutoff = cutoff_cell(grade, self.draft);
        let borrowed = self.draft.truth(is_borrowed, &Basis::default());
        self.set("is_borrowed", borrowed);
        self.set("cutoff", cutoff).then(if is_borrowed { " (borrowed)" } else { "" })
    }

    fn interval(&mut self, estimate: AccuracyEstimate, people: u64, basis: &Basis) -> [CellId; 3] {
        let [lower, upper] = [0, 1].map(|side| estimate.bounds.map(|bounds| bounds[side]));
        self.draft.interval([estimate.value, lower, upper], Scale::Amount, people, SHARE, basis)
    }

    fn set_interval(&mut self, column: &str, cells: [CellId; 3]) -> Phrase {
        for (ending, cell) in ["", "_lower", "_upper"].into_iter().zip(cells) {
            self.set(&format!("{column}{ending}"), cell);
        }
        Phrase::interval(cells, Scale::Amount)
    }

    fn share(&mut self, column: &str, ([right, wrong], estimate): ShareOfCharts) -> Phrase {
        let [part, rest, whole] = [right, wrong, right | wrong].map(|cells| self.total(cells));
        let mut basis =
            Basis { sensitive_to: vec![part, rest, whole], ..Basis::resting_on([part, whole]) };
        let plain = (!estimate.is_weighted)
            .then(|| self.draft.share(part, whole, SHARE, &Basis::default()));
        if estimate.is_weighted {
            // Each of these charts stands for many, so no digits would hide a few of them.
            basis.reveals.extend([right, wrong].map(|cells| self.total(cells & SCREENED_OUT)));
        }
        let [weighted, lower, upper] = self.interval(estimate, self.draft.rows(whole), &basis);
        self.set_interval(column, [plain.unwrap_or(weighted), lower, upper])
    }

    fn auc(&mut self, estimate: AccuracyEstimate) -> Phrase {
        let accuracy = self.counts.accuracy;
        let mut basis = Basis::resting_on([CASE, NON_CASE].map(|cells| self.total(cells)));
        // With few distinct scores the area follows from a table: for a rule, it is the mean of
        // sensitivity and specificity.
        basis.sensitive_to.extend(self.revealed);
        if accuracy.cutoff.is_none() {
            basis
                .sensitive_to
                .extend(MEASURES[..2].iter().flatten().map(|cells| self.total(*cells)));
        }
        if estimate.is_weighted {
            basis.reveals.push(self.total(CASE & SCREENED_OUT));
        }
        let fewest = accuracy.table.size(CASE).min(accuracy.table.size(NON_CASE));
        let cells = self.interval(estimate, fewest, &basis);
        self.set_interval("auc", cells)
    }

    fn nested(&mut self, ppv: f64, positives: &[Members; 2]) -> Phrase {
        let [wrong, right] = positives.each_ref().map(|members| self.draft.count(members));
        // It is often the PPV itself.
        let sensitive_to =
            vec![wrong, self.total(CASE & POSITIVE), self.total(NON_CASE & POSITIVE)];
        let basis = Basis { sensitive_to, ..Basis::resting_on([right]) };
        let uncertainty = Uncertainty::of_share(ppv, positives[0].rows + positives[1].rows);
        let cell = self.draft.estimate(ppv, uncertainty, Format::Decimals(2), &basis);
        self.set("ppv_nested", cell)
    }
}
