//! How alike the groups are before and after matching or weighting: tables, Love plot and overlap.

use super::ON;
use super::propensity::{Arms, Scores};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::terms::{Predictor, predictor};
use crate::phrase;
use crate::results::*;
use crate::stats::summary::{mean, variance};

/// An exact variable with more levels is an id, such as a practice, and would swamp the table.
const MOST_EXACT_LEVELS: usize = 20;
const BINS: usize = 20;

/// Whose standard deviation, before balancing, a difference is divided by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spread {
    OfExposed,
    Pooled,
}

pub(super) struct Balance<'a> {
    pub input: &'a Input<'a>,
    pub arms: &'a Arms<'a>,
    /// For each row in use; 0 for one that is not kept.
    pub weights: &'a [f64],
    pub spread: Spread,
    pub verb: &'static str,
}

/// The counts of the unexposed and of the exposed.
struct Sizes {
    before: Vec<CountId>,
    kept: Vec<CountId>,
    dropped: Vec<CountId>,
    is_kept: Vec<bool>,
}

impl Balance<'_> {
    /// Gives the numbers kept of the unexposed and of the exposed.
    pub fn write(
        &self,
        draft: &mut Draft,
        description: &str,
        scores: Option<&Scores>,
        obstacle: Option<&str>,
    ) -> Result<Vec<CountId>, Diagnostic> {
        let (input, rows) = (self.input, &self.arms.rows);
        let totals = rows.record(input, draft);
        let mut is_kept = vec![false; input.frame.rows()];
        rows.used.iter().zip(self.weights).for_each(|(row, weight)| is_kept[*row] = *weight > 0.0);
        let arm_of = |row: usize| rows.case_of(row).map(usize::from);
        let before = draft.margins(totals.n, input.frame.tally(2, arm_of));
        let fates = input.frame.tally(4, |row| Some(2 * arm_of(row)? + usize::from(is_kept[row])));
        let table = [0, 1].map(|arm| draft.partition(before[arm], fates[2 * arm..][..2].iter()));
        let dropped = table.iter().map(|line| line[0]).collect();
        let kept: Vec<CountId> =
            table.iter().map(|line| draft.keep(line[1], Keep::Headline)).collect();
        let all_kept = draft.count_kept(input.frame.count(|row| is_kept[row]), Keep::Headline);
        draft.sum(all_kept, kept.iter().copied());
        draft.value("kept", all_kept);
        let sizes = Sizes { before, kept, dropped, is_kept };

        draft.show(phrase![
            description,
            " This starts from ",
            input.population(totals.n, &totals.size),
            ".",
            totals.left_out
        ]);
        let groups = self.groups(draft, &sizes);
        let exact: Vec<Predictor> = (input.frame.variables(ON.name))
            .filter(|own| {
                own.values
                    .as_category()
                    .is_none_or(|category| category.levels.len() <= MOST_EXACT_LEVELS)
            })
            .filter(|own| self.arms.predictors.iter().all(|other| other.variable.name != own.name))
            .map(|variable| predictor(input, variable, rows))
            .collect();
        let titles = [1, 0].map(|arm| &self.arms.names[arm].1);
        let headings = ["before", "after"].into_iter().flat_map(|when| {
            [format!("{}, {when}", titles[0]), format!("{}, {when}", titles[1]), "SMD".to_owned()]
        });
        let mut grid = Grid::new(
            format!("Balance before and after {}.", self.verb),
            ["Variable".to_owned()].into_iter().chain(headings),
        );
        let plotted: Vec<BalanceRow> = exact
            .iter()
            .chain(&self.arms.predictors)
            .flat_map(|own| self.variable(own, &sizes, draft, &mut grid))
            .collect();
        if let Some(obstacle) = obstacle {
            draft.show(caution(format!("No one is kept, because {obstacle}.")));
        }
        if scores.is_some_and(|scores| scores.is_firth) {
            draft.show(caution("Some values of the variables occur in one group only, so the score is Firth’s penalised estimate. Those people have no counterpart, and are better excluded from the cohort."));
        }
        draft.show(groups);
        if obstacle.is_none() && !plotted.is_empty() {
            let whose = match self.spread {
                Spread::OfExposed => format!("standard deviation of “{}”", titles[0]),
                Spread::Pooled => "pooled standard deviation".to_owned(),
            };
            grid.note(format!("Means, or percentages. SMD, standardised mean difference, over the {whose} before {}; under 0.1 counts as balanced.", self.verb));
            draft.show(grid);
            let caption =
                format!("Absolute standardised mean differences before and after {}.", self.verb);
            draft.show(Figure {
                name: "love",
                caption: caption.into(),
                chart: Chart::Balance(plotted),
            });
        }
        if let Some(scores) = scores.filter(|scores| !scores.log_odds.is_empty()) {
            self.overlap(&scores.log_odds, &sizes, draft);
        }
        Ok(sizes.kept)
    }

    fn of_arm(&self, arm: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.weights.len()).filter(move |at| usize::from(self.arms.is_exposed[*at]) == arm)
    }

    fn groups(&self, draft: &mut Draft, sizes: &Sizes) -> Grid {
        let mut grid = Grid::new(
            format!("The groups before and after {}.", self.verb),
            ["Group", "Before", "Kept", "Effective n"],
        );
        for arm in [1, 0] {
            let weights = self.of_arm(arm).map(|at| self.weights[at]);
            let (sum, squares): (f64, f64) =
                (weights.clone().sum(), weights.map(|weight| weight * weight).sum());
            let basis = Basis::revealing([sizes.kept[arm]]);
            let effective =
                draft.size_of_people(if sum > 0.0 { sum * sum / squares } else { 0.0 }, &basis);
            let cells = [
                ("n", sizes.before[arm].into()),
                ("kept", sizes.kept[arm].into()),
                ("effective_n", effective),
            ];
            grid.row(self.arms.names[arm].1.as_str(), cells.map(|(_, cell)| phrase![cell]));
            draft.row("groups", &self.arms.names[arm].0, cells);
        }
        grid.note("The effective n is the number of unweighted people that would give the same precision.");
        grid
    }

    /// For each class of a variable: its counts in each group, before and among those kept.
    fn tabulate(
        &self,
        predictor: &Predictor,
        sizes: &Sizes,
        draft: &mut Draft,
    ) -> Vec<[CountId; 4]> {
        let (frame, classes) = (self.input.frame, predictor.classes.len());
        let mut tally = |totals: &[CountId], includes: &dyn Fn(usize) -> bool| {
            let cell_of = |row: usize| {
                Some(
                    usize::from(self.arms.rows.case_of(row)?) * classes
                        + predictor.class_of(row)?,
                )
            };
            let cells = frame.tally(2 * classes, |row| cell_of(row).filter(|_| includes(row)));
            [0, 1].map(|arm| draft.partition(totals[arm], cells[arm * classes..][..classes].iter()))
        };
        let before = tally(&sizes.before, &|_| true);
        let (kept, dropped) = (
            tally(&sizes.kept, &|row| sizes.is_kept[row]),
            tally(&sizes.dropped, &|row| !sizes.is_kept[row]),
        );
        let counts = |class: usize| {
            (0..2).for_each(|arm| {
                draft.sum(before[arm][class], [kept[arm][class], dropped[arm][class]])
            });
            [before[0][class], before[1][class], kept[0][class], kept[1][class]]
        };
        (0..classes).map(counts).collect()
    }

    fn variable(
        &self,
        predictor: &Predictor,
        sizes: &Sizes,
        draft: &mut Draft,
        grid: &mut Grid,
    ) -> Vec<BalanceRow> {
        let (counts, label) = (self.tabulate(predictor, sizes, draft), &predictor.variable.label);
        let totals = [sizes.before[0], sizes.before[1], sizes.kept[0], sizes.kept[1]];
        let is_weighted = self.weights.iter().any(|weight| ![0.0, 1.0].contains(weight));
        let mut plotted = Vec::new();
        if predictor.is_category() {
            grid.row(format!("{label}, %"), []);
        }
        for class in usize::from(!predictor.is_category())..predictor.classes.len() {
            let Some(level) = &predictor.classes[class].title else { continue };
            let column: Vec<f64> = match predictor.is_discrete {
                true => self
                    .arms
                    .rows
                    .used
                    .iter()
                    .map(|row| f64::from(predictor.class_of(*row) == Some(class)))
                    .collect(),
                false => predictor.terms[0].column.clone(),
            };
            let (means, spread) = self.moments(&column, predictor.is_discrete);
            let counts_of_class = counts[class];
            let sd = if predictor.is_discrete { 0.0 } else { self.greatest_sd(&column) };
            // Of two classes, each tells the other.
            let own = |at: usize| {
                if predictor.is_category() {
                    vec![counts[class][at]]
                } else {
                    vec![counts[0][at], counts[1][at]]
                }
            };
            let people = totals.map(|total| draft.members(total).people);
            // Weights can make the share in one group tell that in both.
            let all = Vec::from_iter((0..4).flat_map(own).filter(|_| predictor.is_discrete));
            let mean_cells: [CellId; 4] = std::array::from_fn(|at| {
                let counts = own(at).into_iter().chain([totals[at]]);
                match (predictor.is_discrete, means[at]) {
                    (true, _) if at < 2 || !is_weighted => {
                        let basis = Basis::resting_on(counts);
                        draft.share(counts_of_class[at], totals[at], Format::Percent, &basis)
                    }
                    (true, share) => draft.estimate(
                        share.map(|share| 100.0 * share),
                        Uncertainty::of_share(share.unwrap_or(0.0), people[at]).scaled(100.0),
                        Format::Percent,
                        &Basis { blurs: all.clone(), ..Basis::resting_on(counts) },
                    ),
                    (false, mean) => draft.estimate(
                        mean,
                        Uncertainty::of_mean(sd, people[at]),
                        Format::Decimals(if spread >= 5.0 { 1 } else { 2 }),
                        &Basis::resting_on(counts),
                    ),
                }
            });
            let [before, after] = [0, 2].map(|at| {
                let difference =
                    means[at + 1].zip(means[at]).map(|(exposed, other)| exposed - other);
                let smd = difference.map(|difference| {
                    if difference.abs() < 1e-12 { 0.0 } else { difference / spread }
                });
                let counts = [own(at), own(at + 1), totals[at..at + 2].to_vec()].concat();
                draft.estimate(
                    smd.filter(|smd| smd.is_finite()),
                    Uncertainty::of_mean(1.0, people[at].min(people[at + 1])),
                    Format::Decimals(2),
                    &Basis { blurs: all.clone(), ..Basis::resting_on(counts) },
                )
            });
            let cells = [
                ("exposed_before", mean_cells[1]),
                ("unexposed_before", mean_cells[0]),
                ("smd_before", before),
                ("exposed_after", mean_cells[3]),
                ("unexposed_after", mean_cells[2]),
                ("smd_after", after),
            ];
            draft.row("balance", predictor.key(class), cells);
            let line = cells.map(|(_, cell)| phrase![cell]);
            match (predictor.is_category(), predictor.is_discrete) {
                (true, _) => grid.indented_row(level.as_str(), line),
                (false, is_share) => {
                    grid.row(format!("{label}{}", if is_share { ", %" } else { "" }), line)
                }
            }
            if class > 0 || predictor.classes.len() > 2 {
                let label = if predictor.is_category() {
                    format!("{label}: {level}")
                } else {
                    label.clone()
                };
                plotted.push(BalanceRow { label, before, after });
            }
        }
        plotted
    }

    /// The means of the unexposed and the exposed, before and then after, and the spread that
    /// standardises them. A share's variance is p(1 − p), as in `MatchIt`.
    fn moments(&self, column: &[f64], is_share: bool) -> ([Option<f64>; 4], f64) {
        let values = [0, 1].map(|arm| Vec::from_iter(self.of_arm(arm).map(|at| column[at])));
        let before = [0, 1].map(|arm| mean(&values[arm]));
        let after = [0, 1].map(|arm| {
            let sums = self.of_arm(arm).fold((0.0, 0.0), |(sum, all), at| {
                (sum + self.weights[at] * column[at], all + self.weights[at])
            });
            (sums.1 > 0.0).then(|| sums.0 / sums.1)
        });
        let variances = [0, 1].map(|arm| {
            if is_share { before[arm].map(|p| p * (1.0 - p)) } else { variance(&values[arm]) }
                .unwrap_or(0.0)
        });
        let variance = match self.spread {
            Spread::OfExposed if variances[1] > 0.0 => variances[1],
            _ => (variances[0] + variances[1]) / 2.0,
        };
        ([before[0], before[1], after[0], after[1]], variance.sqrt())
    }

    /// Of the two groups, and of those kept of each.
    fn greatest_sd(&self, column: &[f64]) -> f64 {
        let of_arm = |(arm, is_after): (usize, bool)| {
            let rows = self.of_arm(arm).filter(|at| !is_after || self.weights[*at] > 0.0);
            variance(&Vec::from_iter(rows.map(|at| column[at])))
        };
        let groups = [(0, false), (1, false), (0, true), (1, true)];
        groups.into_iter().filter_map(of_arm).fold(0.0, f64::max).sqrt()
    }

    fn overlap(&self, log_odds: &[f64], sizes: &Sizes, draft: &mut Draft) {
        let (frame, rows) = (self.input.frame, &self.arms.rows);
        let scores: Vec<f64> =
            log_odds.iter().map(|log_odds| 1.0 / (1.0 + libm::exp(-log_odds))).collect();
        let highest = scores.iter().copied().fold(0.0, f64::max);
        let top = [0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|top| highest < *top).unwrap_or(1.0);
        let mut bin_of = vec![0; frame.rows()];
        rows.used.iter().zip(scores).for_each(|(row, score)| {
            bin_of[*row] = ((score / top * BINS as f64) as usize).min(BINS - 1)
        });
        let series = [1, 0].map(|arm| {
            let counts =
                frame.tally(BINS, |row| (rows.case_of(row)? == (arm == 1)).then_some(bin_of[row]));
            let counts = draft.partition(sizes.before[arm], counts);
            (self.arms.names[arm].1.clone(), counts.into_iter().map(CellId::from).collect())
        });
        let caption = format!("Overlap of the propensity score before {}.", self.verb);
        draft.show(Figure {
            name: "overlap",
            caption: caption.into(),
            chart: Chart::Overlap(Overlap { top, series }),
        });
    }
}
