//! The tables of the groups and of their balance, the Love plot, and the picture of overlap.

use std::ops::Range;

use super::compute::{ArmCounts, BalancedSample, ClassBalance, SmdDenominator, VariableBalance};
use crate::methods::shared::comparability::{COMPARABILITY_VALUES, comparability_cells};
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

/// The size of each group: before, among those kept, and among those dropped.
type ArmSizes = [[CountId; 2]; 3];

/// `verb` is `matching` or `weighting`. Gives the number kept of each group.
pub fn present(
    input: &Input,
    balance: &BalancedSample,
    verb: &str,
    description: String,
    draft: &mut Draft,
) -> [CountId; 2] {
    let totals = balance.rows.record(input, draft);
    let sizes @ [before, kept, _] = record_sizes(balance, totals.n, draft);
    let population = input.population(totals.n, &totals.size);
    draft.show(phrase![description, " This starts from ", population, ".", totals.left_out]);
    let groups = groups_table(balance, sizes, verb, draft);
    let [unexposed, exposed] = balance.names.each_ref().map(|(_, title)| title);
    let headings = ["before", "after"].map(|when| {
        [format!("{exposed}, {when}"), format!("{unexposed}, {when}"), "SMD".to_owned()]
    });
    let headings = ["Variable".to_owned()].into_iter().chain(headings.concat());
    let mut grid = Grid::new(format!("Balance before and after {verb}."), headings);
    let mut plotted = Vec::new();
    for variable in &balance.variables {
        let counts = record_classes(&variable.counts, sizes, draft);
        let totals = [before[0], before[1], kept[0], kept[1]];
        let is_weighted = balance.is_weighted;
        let cells = VariableCells { balance: variable, is_weighted, totals, counts };
        plotted.extend(cells.record(draft, &mut grid));
    }
    if let Some(obstacle) = balance.sample.obstacle {
        draft.show(caution(format!("No one is kept, because {obstacle}.")));
    }
    // Beside a small class, the caution would tell that its few are all in one group.
    if balance.is_firth
        && !balance.variables.iter().any(|variable| has_small_class(input, variable))
    {
        draft.show(caution("Some values of the variables occur in one group only, so the score is Firth’s penalised estimate. Those people have no counterpart, and are better excluded from the cohort."));
    }
    draft.show(groups);
    let basis = Basis::resting_on([before, kept].concat());
    let cells = comparability_cells(balance.sample.comparability, &basis, draft);
    draft.set_values(COMPARABILITY_VALUES, cells);
    if balance.sample.obstacle.is_none() && !plotted.is_empty() {
        let denominator = match balance.denominator {
            SmdDenominator::OfExposed => format!("standard deviation of “{exposed}”"),
            SmdDenominator::Pooled => "pooled standard deviation".to_owned(),
        };
        grid.note(format!("Means, or percentages. SMD, standardised mean difference, over the {denominator} before {verb}; under 0.1 counts as balanced."));
        draft.show(grid);
        let caption = format!("Absolute standardised mean differences before and after {verb}.");
        let chart = Chart::Balance(plotted);
        draft.show(Figure { name: "love", caption: caption.into(), chart });
    }
    if let Some((top, bins)) = &balance.overlap {
        let series = [1, 0].map(|arm| {
            let counts = draft.partition(before[arm], &bins[arm]);
            (balance.names[arm].1.clone(), counts.into_iter().map(CellId::from).collect())
        });
        let caption = format!("Overlap of the propensity score before {verb}.").into();
        let chart = Chart::Overlap(Overlap { top: *top, series });
        draft.show(Figure { name: "overlap", caption, chart });
    }
    kept
}

fn record_sizes(balance: &BalancedSample, total: CountId, draft: &mut Draft) -> ArmSizes {
    let [before, kept, dropped] = &balance.sizes;
    let before = draft.margins(total, before.iter().flatten());
    let parts = [0, 1].map(|arm| draft.partition(before[arm], [&dropped[arm][0], &kept[arm][0]]));
    let kept = [0, 1].map(|arm| draft.keep(parts[arm][1], Keep::Headline));
    let all_kept = draft.count_kept(&balance.all_kept, Keep::Headline);
    draft.sum(all_kept, kept);
    draft.value("kept", all_kept);
    [[before[0], before[1]], kept, [parts[0][0], parts[1][0]]]
}

fn groups_table(balance: &BalancedSample, sizes: ArmSizes, verb: &str, draft: &mut Draft) -> Grid {
    let headings = ["Group", "Before", "Kept", "Effective n"];
    let mut grid = Grid::new(format!("The groups before and after {verb}."), headings);
    for arm in [1, 0] {
        let (key, title) = &balance.names[arm];
        let [before, kept, _] = sizes.map(|counts| counts[arm]);
        let basis = Basis::revealing([kept]);
        let effective = draft.size_of_people(balance.effective_sizes[arm], &basis);
        let cells = [("n", before.into()), ("kept", kept.into()), ("effective_n", effective)];
        grid.row(title.as_str(), cells.map(|(_, cell)| phrase![cell]));
        draft.row("groups", key, cells);
    }
    grid.note(
        "The effective n is the number of unweighted people that would give the same precision.",
    );
    grid
}

/// Gives the counts of a variable's classes in the two groups before, and then in the two after.
fn has_small_class(input: &Input, variable: &VariableBalance) -> bool {
    let [unexposed, exposed] = &variable.counts[0];
    unexposed
        .iter()
        .zip(exposed)
        .any(|(one, other)| input.policy.is_small(one.people + other.people))
}

fn record_classes(counts: &ArmCounts, sizes: ArmSizes, draft: &mut Draft) -> [Vec<CountId>; 4] {
    let [before, kept, dropped] =
        [0, 1, 2].map(|at| [0, 1].map(|arm| draft.partition(sizes[at][arm], &counts[at][arm])));
    for (unexposed, exposed) in before[0].iter().zip(&before[1]) {
        // A zero in one group would tell that the few of a rare level are all in the other.
        let both = draft.count(draft.members(*unexposed).with(draft.members(*exposed)));
        draft.sum(both, [*unexposed, *exposed]);
    }
    for (class, arm) in (0..before[0].len()).flat_map(|class| [(class, 0), (class, 1)]) {
        draft.sum(before[arm][class], [kept[arm][class], dropped[arm][class]]);
    }
    [&before[0], &before[1], &kept[0], &kept[1]].map(Vec::clone)
}

/// Its four columns are those of [`ClassBalance::means`].
struct VariableCells<'a> {
    balance: &'a VariableBalance<'a>,
    is_weighted: bool,
    totals: [CountId; 4],
    /// For each column, the count of each class.
    counts: [Vec<CountId>; 4],
}

impl VariableCells<'_> {
    /// Adds the variable to the table `balance`, and gives its rows of the Love plot.
    fn record(&self, draft: &mut Draft, grid: &mut Grid) -> Vec<BalanceRow> {
        let VariableBalance { variable, is_category, is_discrete, .. } = *self.balance;
        let mut plotted = Vec::new();
        if is_category {
            grid.row(format!("{}, %", variable.label), []);
        }
        for row in &self.balance.rows {
            let means = [0, 1, 2, 3].map(|column| self.mean(row, column, draft));
            let [before, after] = [0, 1].map(|when| self.smd(row, when, draft));
            let cells = [
                ("exposed_before", means[1]),
                ("unexposed_before", means[0]),
                ("smd_before", before),
                ("exposed_after", means[3]),
                ("unexposed_after", means[2]),
                ("smd_after", after),
            ];
            draft.row("balance", &row.key, cells);
            let line = cells.map(|(_, cell)| phrase![cell]);
            let mut label = variable.label.clone();
            if is_category {
                grid.indented_row(row.title.as_str(), line);
                label += &format!(": {}", row.title);
            } else {
                grid.row(format!("{label}{}", if is_discrete { ", %" } else { "" }), line);
            }
            // Of two levels, the first would only mirror the second.
            if row.class > 0 || self.counts[0].len() > 2 {
                plotted.push(BalanceRow { label, before, after });
            }
        }
        plotted
    }

    fn mean(&self, row: &ClassBalance, column: usize, draft: &mut Draft) -> CellId {
        let total = self.totals[column];
        let people = draft.members(total).people;
        let mean = row.means[column];
        let mut basis = self.basis(row, column..column + 1);
        if !self.balance.is_discrete {
            let format = Format::Decimals(if row.denominator >= 5.0 { 1 } else { 2 });
            draft.estimate(mean, Uncertainty::of_mean(row.greatest_sd, people), format, &basis)
        } else if column < 2 || !self.is_weighted {
            basis.sensitive_to.clear();
            draft.share(self.counts[column][row.class], total, Format::Percent, &basis)
        } else {
            let uncertainty = Uncertainty::of_share(mean.unwrap_or(0.0), people).scaled(100.0);
            draft.estimate(mean.map(|share| 100.0 * share), uncertainty, Format::Percent, &basis)
        }
    }

    /// `when` is 0 for before, and 1 for after.
    fn smd(&self, row: &ClassBalance, when: usize, draft: &mut Draft) -> CellId {
        let [unexposed, exposed] =
            [0, 1].map(|arm| draft.members(self.totals[2 * when + arm]).people);
        let uncertainty = Uncertainty::of_mean(1.0, unexposed.min(exposed));
        let basis = self.basis(row, 2 * when..2 * when + 2);
        draft.estimate(row.smds[when], uncertainty, Format::Decimals(2), &basis)
    }

    /// For a number from some of the columns.
    fn basis(&self, row: &ClassBalance, columns: Range<usize>) -> Basis {
        // Of two classes, each tells the other.
        let classes = if self.balance.is_category { row.class..row.class + 1 } else { 0..2 };
        let counts = self.counts.each_ref().map(|counts| &counts[classes.clone()]);
        let rests_on = [&counts[columns.clone()].concat(), &self.totals[columns]].concat();
        // Weights can make the share in one group tell that in both.
        let sensitive_to = if self.balance.is_discrete { counts.concat() } else { Vec::new() };
        Basis { rests_on, sensitive_to, ..Basis::default() }
    }
}
