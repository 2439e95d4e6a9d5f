//! Each group's risks over time, and the log-rank test of their difference.

use super::curve::{FollowedRow, GroupCurve, GroupRisks};
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Ending;
use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::groups::{ByGroup, Grouping, is_grouped};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowCounts};
use crate::plan::OptionValue;
use crate::stats::model::cox::Cox;
use crate::stats::{Spell, Test, curves};

const MOST_GROUPS: usize = 50;

pub(super) struct SurvivalResults {
    pub rows: RowCounts,
    pub dependence: Dependence,
    pub groups: Vec<ByGroup>,
    pub sizes: Vec<Members>,
    /// Those whose follow-up ends in the event, in a competing one, and in neither.
    pub endings: Vec<Members>,
    pub endings_by_group: Vec<Members>,
    pub axis: TimeAxis,
    pub risks: Vec<GroupRisks>,
    pub log_rank: Option<Test>,
}

pub(super) struct TimeAxis {
    pub last_day: i32,
    pub is_in_years: bool,
    /// Up to seven round times from 0.
    pub ticks: Vec<Step>,
    /// The key and the day of each time in the table of risks.
    pub times: Vec<(String, i32)>,
}

pub(super) fn compute(input: &Input) -> Result<SurvivalResults, Diagnostic> {
    let frame = input.frame;
    let rows = AnalysisRows::at_risk(input);
    let grouping = match is_grouped(input) {
        true => Grouping::of_used(input, &rows, MOST_GROUPS)?,
        false => Grouping::single(frame),
    };
    let counts = rows.count(frame);
    let dependence =
        Dependence::new(input, &rows.used, counts.has_repeats(), MatchedSets::Clusters);
    let clusters = dependence.clusters.as_deref();
    let spells = rows.spells(input, dependence.weights.as_deref());
    let followed = spells.iter().enumerate().map(|(at, &spell)| FollowedRow {
        person: frame.person[rows.used[at]],
        cluster: clusters.map_or(at as u32, |clusters| clusters[at]),
        spell,
    });
    let curves = grouping.partition(&rows, followed).into_iter();
    let curves =
        Vec::from_iter(curves.map(|rows| GroupCurve::new(input, &rows, clusters.is_some())));
    let axis = time_axis(input, curves.iter().map(|curve| curve.horizon).max().unwrap_or(0));
    let times = Vec::from_iter(axis.times.iter().map(|(_, day)| *day));
    let ticks = Vec::from_iter(axis.ticks.iter().map(|tick| tick.nominal_days()));
    let group_of = rows.used.iter().map(|row| grouping.of_row[*row]);
    Ok(SurvivalResults {
        sizes: grouping.tally(frame, 1, |row| rows.case_of(row).map(|_| 0)),
        endings: frame.tally(3, |row| ending_of(input, &rows, row)),
        endings_by_group: grouping.tally(frame, 3, |row| ending_of(input, &rows, row)),
        risks: curves.iter().map(|curve| curve.risks(&times, &ticks, axis.last_day)).collect(),
        log_rank: log_rank(&spells, &Vec::from_iter(group_of), curves.len(), clusters),
        rows: counts,
        groups: grouping.groups,
        dependence,
        axis,
    })
}

fn ending_of(input: &Input, rows: &AnalysisRows, row: usize) -> Option<usize> {
    rows.case_of(row).map(|_| match input.follow_up().entries[row].ending {
        Ending::Event => 0,
        Ending::Competing => 1,
        _ => 2,
    })
}

/// With clusters it is the robust score test of a Cox model of the groups, of which the log-rank
/// test is the unweighted, independent case.
fn log_rank(
    spells: &[Spell],
    group_of: &[usize],
    groups: usize,
    clusters: Option<&[u32]>,
) -> Option<Test> {
    let (name, test) = if clusters.is_some() {
        let indicators: Vec<Vec<f64>> = (1..groups)
            .map(|at| group_of.iter().map(|group| f64::from(*group == at)).collect())
            .collect();
        let columns = Vec::from_iter(indicators.iter().map(Vec::as_slice));
        ("Robust log-rank", Cox::new(spells, None, clusters).score_test(&columns)?)
    } else {
        ("Log-rank", curves::log_rank(spells, group_of, groups)?)
    };
    Some(Test { name, statistic: Some(test.statistic), ln_p: test.ln_p() })
}

/// `horizon` is the last day on which any group has enough people at risk.
fn time_axis(input: &Input, horizon: i32) -> TimeAxis {
    let last_day = match input.analysis.option("until") {
        Some(OptionValue::Length(step)) => horizon.min(step.nominal_days()).max(1),
        _ => horizon.max(1),
    };
    let step = tick_step(last_day);
    let ticks = (0..=6).map(|tick| step.with_amount(tick * step.amount()));
    let ticks = Vec::from_iter(ticks.take_while(|tick| tick.nominal_days() <= last_day));
    let times = match input.analysis.option("at") {
        Some(OptionValue::Times(times)) => {
            times.into_iter().map(|(key, time)| (key, day_of(time, horizon))).collect()
        }
        _ => ticks.iter().skip(1).map(|tick| (tick.to_string(), tick.nominal_days())).collect(),
    };
    TimeAxis { last_day, is_in_years: matches!(step, Step::Months(_)), ticks, times }
}

/// Follow-up of six calendar months can end a day short of half a year.
fn day_of(time: Step, horizon: i32) -> i32 {
    let is_reached = time.day_range().0 <= horizon.into();
    if is_reached { time.nominal_days().min(horizon) } else { time.nominal_days() }
}

/// The shortest round step of which six about span the axis; in years from three years on.
fn tick_step(last_day: i32) -> Step {
    let days = [1, 2, 5, 10, 20, 30, 60, 90, 120, 180].map(Step::Days);
    let years = [1, 2, 5, 10, 20, 50, 200, 2000].map(|years| Step::Months(12 * years));
    let mut steps = days.into_iter().filter(|_| last_day < 1095).chain(years);
    let step = steps.find(|step| last_day <= 6 * step.nominal_days() + step.nominal_days() / 12);
    step.unwrap_or(Step::Days(last_day))
}
