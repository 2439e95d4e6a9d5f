//! The size of a lasso, the balance of all its terms, and the strongest of them.

use std::collections::BTreeMap;

use super::codes::{CodeBalance, StrongTerm};
use super::comparability::absolute_smd;
use super::compute::BalancedSample;
use crate::frame::SampleStatistic;
use crate::methods::sampling::words::left_out_words;
use crate::methods::sampling::{CODE_BALANCE, STRONGEST};
use crate::methods::shared::balance::variable_cells::{
    ArmSizes, VariableCells, balance_grid, record_both,
};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

/// Terms share a point where they agree to about so fine a part of the axis.
const POINTS_AN_AXIS: f64 = 200.0;

pub(super) struct CodeExhibits<'a> {
    pub codes: &'a CodeBalance,
    pub balance: &'a BalancedSample,
    pub sizes: ArmSizes,
    pub verb: &'a str,
}

impl CodeExhibits<'_> {
    /// Sets the values `terms`, `selected` and `penalty`.
    pub fn show_model(&self, input: &Input, n: CountId, draft: &mut Draft) {
        let basis = Basis::of_test([n]);
        let terms = draft.number(self.codes.terms as f64, Format::Whole, &basis);
        let (selected, penalty) = self.codes.selected.unzip();
        let selected = draft.number(selected.map(|count| count as f64), Format::Whole, &basis);
        // It is a known share of one term's gradient, whose digits would tell that term's counts.
        let uncertainty =
            Uncertainty::of_mean(penalty.unwrap_or(0.0), draft.members(n).people.min(30));
        let penalty = draft.estimate(penalty, uncertainty, Format::Decimals(6), &basis);
        draft.set_values(["terms", "selected", "penalty"], [terms, selected, penalty]);
        let chosen = match self.codes.selected {
            Some(_) => phrase![", of which the lasso keeps ", selected, "."],
            None => phrase!["."],
        };
        let left_out = left_out_words(input);
        draft.show(phrase![
            "The codes and their ancestors give ",
            terms,
            " terms",
            chosen,
            left_out
        ]);
    }

    pub fn show(&self, input: &Input, draft: &mut Draft) {
        let rare = match input.policy.is_masking() {
            true => " Terms that are too rare to name are left out.",
            false => "",
        };
        if !self.codes.least_balanced.is_empty() {
            let rounded = if input.policy.is_masking() { " The others are rounded." } else { "" };
            self.show_all(&format!("{rare}{rounded}"), draft);
            self.show_least_balanced(rare, draft);
        }
        if !self.codes.strongest.is_empty() {
            self.show_strongest(rare, draft);
        }
    }

    fn show_all(&self, of_masking: &str, draft: &mut Draft) {
        let smds =
            self.codes.all.iter().filter_map(|it| Some(([it.smds[0]?, it.smds[1]?], it.rarer)));
        let highest =
            smds.clone().flat_map(|(smds, _)| smds).fold(0.1, |most, smd| smd.abs().max(most));
        let step = round_step(highest / POINTS_AN_AXIS);
        // For each point, its terms, and the people of the rarest.
        let mut points = BTreeMap::new();
        for (smds, rarer) in smds {
            let place = smds.map(|smd| (smd.abs() / step).round() as u32);
            let (terms, rarest) = points.entry(place).or_insert((0, rarer));
            *terms += 1;
            *rarest = rarer.min(*rarest);
        }
        let basis = Basis::resting_on(self.sizes[..2].concat());
        let people =
            self.sizes.map(|arms| draft.members(arms[0]).people.min(draft.members(arms[1]).people));
        let points = Vec::from_iter(points.into_iter().map(|(place, (terms, rarest))| {
            let smds = [0, 1].map(|when| {
                let smd = step * f64::from(place[when]);
                let SampleStatistic { value, se, people } = absolute_smd(smd, rarest, people[when]);
                draft.estimate(value, Uncertainty { se, people }, Format::Decimals(3), &basis)
            });
            BalancePoint { smds, terms }
        }));
        let caption = format!(
            "Absolute standardised mean differences of all codes and ancestors, after {} against before. A darker dot stands for more terms.{of_masking}",
            self.verb
        );
        draft.show_figure("code_balance", caption, Chart::BalanceScatter(points));
    }

    fn show_least_balanced(&self, rare: &str, draft: &mut Draft) {
        let caption = format!("The codes that are least balanced after {}.", self.verb);
        let mut grid = balance_grid(caption, "Code", &self.balance.names);
        let ranks = Vec::from_iter(self.codes.least_balanced.iter().map(|term| {
            let cells = VariableCells::new(term, self.sizes, self.balance.is_weighted, draft);
            cells.record(CODE_BALANCE.0, draft, &mut grid);
            cells.rank(draft)
        }));
        grid.note(format!(
            "Percentages with the code, or any under it. SMD, standardised mean difference.{rare}"
        ));
        draft.rank_rows(CODE_BALANCE.0, &ranks);
        draft.show_ranked(grid, &ranks);
    }

    fn show_strongest(&self, rare: &str, draft: &mut Draft) {
        let [unexposed, exposed] =
            self.balance.names.each_ref().map(|(_, title)| format!("{title}, %"));
        let headings = ["Code".to_owned(), "Coefficient".to_owned(), exposed, unexposed];
        let mut grid =
            Grid::new("The codes with the greatest coefficients in the score.", headings);
        let ranks =
            self.codes.strongest.iter().map(|term| self.record_strong(term, &mut grid, draft));
        let ranks = Vec::from_iter(ranks);
        grid.note(format!("A coefficient is a log odds ratio of exposure, shrunk by the lasso. The percentages are from before {}.{rare}", self.verb));
        draft.rank_rows(STRONGEST.0, &ranks);
        draft.show_ranked(grid, &ranks);
    }

    fn record_strong(&self, term: &StrongTerm, grid: &mut Grid, draft: &mut Draft) -> Rank {
        let before = self.sizes[0];
        let parts = [0, 1].map(|arm| draft.partition_with_rest(before[arm], &[&term.people[arm]]));
        let [with, without] = [0, 1].map(|part| [parts[0][part], parts[1][part]]);
        [with, without].into_iter().for_each(|counts| record_both(counts, draft));
        let counts = [with, without].concat();
        // Woolf's error, of the crude log odds ratio.
        let sizes = Vec::from_iter(counts.iter().map(|count| draft.members(*count).people));
        let se = sizes.iter().map(|size| 1.0 / (*size as f64 + 0.5)).sum::<f64>().sqrt();
        let uncertainty = Uncertainty { se, people: sizes.into_iter().min().unwrap_or(0).max(1) };
        let basis = Basis::of_test(counts);
        let [coefficient, size] = [term.coefficient, term.coefficient.abs()]
            .map(|value| draft.estimate(value, uncertainty, Format::Decimals(2), &basis));
        let [unexposed, exposed] = [0, 1].map(|arm| draft.percent(with[arm], before[arm]));
        let cells = [("coefficient", coefficient), ("exposed", exposed), ("unexposed", unexposed)];
        draft.row(STRONGEST.0, &term.key, cells);
        grid.row(term.title.as_str(), cells.map(|(_, cell)| phrase![cell]));
        Rank::greatest_first(size, &term.key)
    }
}
