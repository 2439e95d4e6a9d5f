//! The balance of the confounders between the clones that are at risk after the grace period.

use super::arms::FittedTrial;
use super::entries::is_complete;
use super::settings::ADJUST;
use crate::base::members::Members;
use crate::methods::shared::balance::variable_cells::{BALANCE, VariableCells, balance_grid};
use crate::methods::shared::balance::variables::{SmdDenominator, VariableBalance, WeightedArms};
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::predictors;
use crate::results::*;
use crate::stats::cloning::TrialArm;

pub struct GraceBalance {
    variables: Vec<VariableBalance>,
}

impl GraceBalance {
    /// By then an entry is in one arm at most. It has its values of the grace period's last day.
    pub fn new(input: &Input, FittedTrial { trial, models, fit }: &FittedTrial) -> GraceBalance {
        let frame = input.frame;
        let mut statuses = vec![RowStatus::NotAtRisk; frame.rows()];
        let mut weight_of = vec![0.0; frame.rows()];
        for arm in TrialArm::BOTH {
            let weights = models.weights_on(fit, arm, trial.grace + 1).at_risk;
            for (entry, weight) in trial.entries.iter().zip(weights).filter(|(_, it)| *it > 0.0) {
                let pieces = entry.pieces.iter().filter(|piece| piece.first <= trial.grace);
                let row =
                    pieces.map(|piece| piece.row as usize).rfind(|row| is_complete(frame, *row));
                let row = row.expect("an entry in use is complete at index");
                let is_case = arm == TrialArm::Treated;
                statuses[row] = RowStatus::Used { is_case, is_cut_short: false };
                weight_of[row] = weight;
            }
        }
        let rows = AnalysisRows::new(statuses);
        let arms = WeightedArms {
            frame,
            rows: &rows,
            is_exposed: &Vec::from_iter(rows.used.iter().filter_map(|row| rows.case_of(*row))),
            weights: &Vec::from_iter(rows.used.iter().map(|row| weight_of[*row])),
            is_kept: vec![true; frame.rows()],
            denominator: SmdDenominator::Pooled,
        };
        let predictors = predictors(input, ADJUST.name, &rows);
        GraceBalance { variables: predictors.iter().map(|it| arms.variable(it)).collect() }
    }

    /// The fewest of an arm who share a level. With few variables, their weight is a count over theirs.
    pub fn fewest_alike(&self, arm: usize) -> Option<&Members> {
        let discrete = self.variables.iter().filter(|variable| variable.is_discrete);
        let classes = discrete.flat_map(|variable| &variable.counts[0][arm]);
        classes.filter(|class| class.people > 0).min_by_key(|class| class.people)
    }

    /// `at_risk` counts each arm's clones.
    pub fn show(&self, arms: &[ByGroup; 2], at_risk: [CountId; 2], draft: &mut Draft) {
        let names = arms.each_ref().map(|arm| (arm.key.clone(), arm.title.clone()));
        let caption = "Balance at the end of the grace period, before and after weighting.";
        let mut grid = balance_grid(caption.to_owned(), "Variable", &names);
        let nobody = at_risk.map(|_| draft.count(Members::default()));
        let mut plotted = Vec::new();
        for variable in &self.variables {
            let cells = VariableCells::new(variable, [at_risk, at_risk, nobody], true, draft);
            plotted.extend(cells.record(BALANCE.0, draft, &mut grid));
        }
        if plotted.is_empty() || at_risk.iter().any(|count| draft.rows(*count) == 0) {
            return;
        }
        grid.note("Means, or percentages, on the last day of the grace period, among the clones at risk after it. SMD, standardised mean difference, over the pooled standard deviation before weighting; under 0.1 counts as balanced. An early effect of the treatment on a variable, or on who survives, also shows as a difference.");
        draft.show(grid);
        let caption = "Absolute standardised mean differences at the end of the grace period, before and after weighting.";
        draft.show_figure("love", caption, Chart::Balance(plotted));
    }
}
