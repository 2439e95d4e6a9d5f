//! A variable's cells in a table of balance.

use std::ops::Range;

use super::variables::{ArmCounts, ClassBalance, VariableBalance};
use crate::phrase;
use crate::results::*;

pub const BALANCE: (&str, &[&str]) = (
    "balance",
    &[
        "smd_before",
        "smd_after",
        "exposed_before",
        "unexposed_before",
        "exposed_after",
        "unexposed_after",
    ],
);

/// The size of each group: before, among those kept, and among those dropped.
pub type ArmSizes = [[CountId; 2]; 3];

/// A zero in one group would tell that the few of a rare level are all in the other.
pub fn record_both([unexposed, exposed]: [CountId; 2], draft: &mut Draft) {
    let both = draft.count(draft.members(unexposed).with(draft.members(exposed)));
    draft.sum(both, [unexposed, exposed]);
}

/// Without rows. `subject` is the first heading.
pub fn balance_grid(caption: String, subject: &str, names: &[(String, String); 2]) -> Grid {
    let [unexposed, exposed] = names.each_ref().map(|(_, title)| title);
    let headings = ["before", "after"].map(|when| {
        [format!("{exposed}, {when}"), format!("{unexposed}, {when}"), "SMD".to_owned()]
    });
    Grid::new(caption, [subject.to_owned()].into_iter().chain(headings.concat()))
}

/// Gives the counts of a variable's classes in the two groups before, and then in the two after.
fn record_classes(counts: &ArmCounts, sizes: ArmSizes, draft: &mut Draft) -> [Vec<CountId>; 4] {
    let [before, kept, dropped] =
        [0, 1, 2].map(|at| [0, 1].map(|arm| draft.partition(sizes[at][arm], &counts[at][arm])));
    for (unexposed, exposed) in before[0].iter().zip(&before[1]) {
        record_both([*unexposed, *exposed], draft);
    }
    for (class, arm) in (0..before[0].len()).flat_map(|class| [(class, 0), (class, 1)]) {
        draft.sum(before[arm][class], [kept[arm][class], dropped[arm][class]]);
    }
    [&before[0], &before[1], &kept[0], &kept[1]].map(Vec::clone)
}

/// Its four columns are those of [`ClassBalance::means`].
pub struct VariableCells<'a> {
    balance: &'a VariableBalance,
    is_weighted: bool,
    totals: [CountId; 4],
    /// For each column, the count of each class.
    counts: [Vec<CountId>; 4],
}

impl<'a> VariableCells<'a> {
    pub fn new(
        balance: &'a VariableBalance,
        sizes: ArmSizes,
        is_weighted: bool,
        draft: &mut Draft,
    ) -> Self {
        let [before, kept, _] = sizes;
        let totals = [before[0], before[1], kept[0], kept[1]];
        VariableCells {
            balance,
            is_weighted,
            totals,
            counts: record_classes(&balance.counts, sizes, draft),
        }
    }

    /// Ranks a term of one row by the size of its difference after balancing.
    pub fn rank(&self, draft: &mut Draft) -> Rank {
        let row = &self.balance.rows[0];
        Rank::greatest_first(self.smd(row.smds[1].map(f64::abs), row, 1, draft), &row.key)
    }

    /// Adds the variable to a table, and gives its rows of the Love plot.
    pub fn record(&self, table: &str, draft: &mut Draft, grid: &mut Grid) -> Vec<BalanceRow> {
        let VariableBalance { ref label, is_category, is_discrete, .. } = *self.balance;
        let mut plotted = Vec::new();
        if is_category {
            grid.row(format!("{}, %", label), []);
        }
        for row in &self.balance.rows {
            let means = [0, 1, 2, 3].map(|column| self.mean(row, column, draft));
            let [before, after] = [0, 1].map(|when| self.smd(row.smds[when], row, when, draft));
            let cells = [
                ("exposed_before", means[1]),
                ("unexposed_before", means[0]),
                ("smd_before", before),
                ("exposed_after", means[3]),
                ("unexposed_after", means[2]),
                ("smd_after", after),
            ];
            draft.row(table, &row.key, cells);
            let line = cells.map(|(_, cell)| phrase![cell]);
            let mut label = label.clone();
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
    fn smd(
        &self,
        value: Option<f64>,
        row: &ClassBalance,
        when: usize,
        draft: &mut Draft,
    ) -> CellId {
        let [unexposed, exposed] =
            [0, 1].map(|arm| draft.members(self.totals[2 * when + arm]).people);
        let uncertainty = Uncertainty::of_mean(1.0, unexposed.min(exposed));
        let basis = self.basis(row, 2 * when..2 * when + 2);
        draft.estimate(value, uncertainty, Format::Decimals(2), &basis)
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
