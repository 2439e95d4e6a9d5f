//! The arms' counts and risks, with the diagnostics of their weights.

use super::arms::{FittedTrial, unweighted_curves};
use super::balance::GraceBalance;
use super::entries::{TrialEntries, covariates, first_row, is_complete, select_rows};
use super::subgroups::{TrialSubgroups, subgroups};
use super::weights::WeightSummary;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Values;
use crate::methods::over_time::curves::axis::TimeAxis;
use crate::methods::over_time::curves::curve::{GroupCurve, GroupRisks};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::RowCounts;
use crate::plan::EARLIER_TREATMENT;
use crate::stats::SpellEnding;
use crate::stats::cloning::{TrialArm, TrialModels};
use crate::stats::curves::CurveEstimate;

pub struct TrialResults {
    pub rows: RowCounts,
    /// Those who start within the grace period, who pass it without starting, and whose
    /// follow-up ends in it before they start.
    pub by_start: [Members; 3],
    /// For the day after the grace period, and each earlier one with a number at risk: those whose
    /// follow-up has ended before it, after a start and without one.
    pub early_exits: Vec<[Members; 2]>,
    pub treated_before: Members,
    /// Whether a confounder becomes unknown after index.
    pub has_carried_values: bool,
    pub axis: TimeAxis,
    /// The untreated come first.
    pub arms: [ArmResults; 2],
    pub balance: GraceBalance,
    pub subgroups: Vec<TrialSubgroups>,
}

pub struct ArmResults {
    /// The clones that end in the event, in a competing one, by deviating, and otherwise.
    pub endings: [Members; 4],
    pub risks: GroupRisks,
    /// For each time: the risk and the restricted mean.
    pub unweighted: Vec<[Option<CurveEstimate>; 2]>,
    pub greatest_weight: f64,
    /// On the day after the grace period, and then at each time.
    pub weights: Vec<WeightSummary>,
}

pub fn compute(input: &Input) -> Result<TrialResults, Diagnostic> {
    let frame = input.frame;
    let rows = select_rows(input);
    let covariates = covariates(input, &rows)?;
    let trial = TrialEntries::new(input, |row| rows.case_of(row).is_some());
    let models = TrialModels::new(&trial.entries, &covariates, trial.grace);
    let fitted = FittedTrial { trial: &trial, fit: models.fit(), models };
    let mut curves = unweighted_curves(input, &trial);
    let axis = TimeAxis::new(input, 0, curves[0].horizon.max(curves[1].horizon));
    fitted.weigh(input, &mut curves, &axis, input.seed);

    let by_start = [0, 1, 2].map(|class| {
        trial.count(frame, |entry| match entry.start_within(trial.grace) {
            Some(_) => class == 0,
            None if entry.last_day() > trial.grace => class == 1,
            None => class == 2,
        })
    });
    let shown_days =
        axis.times.iter().map(|(_, day)| *day).chain(axis.ticks.iter().map(|it| it.day));
    let days = [trial.grace + 1].into_iter().chain(shown_days.filter(|day| *day <= trial.grace));
    let early_exits = Vec::from_iter(days.map(|day| {
        [true, false].map(|has_started| {
            trial.count(frame, |entry| {
                entry.last_day() < day && entry.start_within(trial.grace).is_some() == has_started
            })
        })
    }));
    let treated_before = trial.count(frame, |entry| {
        frame.variables(EARLIER_TREATMENT).any(|earlier| {
            matches!(&earlier.values, Values::Condition(it) if it[first_row(entry)] == Some(true))
        })
    });
    let subgroups = subgroups(input, &rows, &covariates, &axis)?;
    Ok(TrialResults {
        rows: rows.count(frame),
        by_start,
        early_exits,
        treated_before,
        has_carried_values: rows.used.iter().any(|row| !is_complete(frame, *row)),
        arms: TrialArm::BOTH
            .map(|arm| arm_results(input, &fitted, arm, &curves[arm as usize], &axis)),
        balance: GraceBalance::new(input, &fitted),
        subgroups,
        axis,
    })
}

fn arm_results(
    input: &Input,
    fitted: &FittedTrial,
    arm: TrialArm,
    curve: &GroupCurve,
    axis: &TimeAxis,
) -> ArmResults {
    let FittedTrial { trial, models, fit } = fitted;
    let endings = [0, 1, 2, 3].map(|class| {
        trial.count(input.frame, |entry| match entry.ending {
            _ if entry.deviation(arm, trial.grace).is_some() => class == 2,
            SpellEnding::Event => class == 0,
            SpellEnding::Competing => class == 1,
            SpellEnding::Censored => class == 3,
        })
    });
    let times = axis.times.iter().map(|(_, day)| *day);
    let days = [trial.grace + 1].into_iter().chain(times.clone());
    let mut risks = curve.risks(axis);
    risks.points.retain(|point| point.interval[0].is_some());
    ArmResults {
        endings,
        risks,
        unweighted: times.map(|day| curve.unweighted(day)).collect(),
        greatest_weight: models.greatest_weight(fit, arm),
        weights: days.map(|day| WeightSummary::new(input, fitted, arm, day)).collect(),
    }
}
