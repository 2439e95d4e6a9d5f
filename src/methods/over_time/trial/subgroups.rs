//! The trial again in each level of a variable, with models of its own.

use std::collections::BTreeSet;

use super::arms::{FittedTrial, unweighted_curves};
use super::entries::TrialEntries;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::{mix, stable_hash};
use crate::base::text::join;
use crate::methods::over_time::curves::axis::TimeAxis;
use crate::methods::over_time::curves::contrasts::GroupAtTime;
use crate::methods::over_time::curves::curve::TabledTime;
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::subgroups::{RerunSubgroup, RerunSubgroups, in_each_subgroup};
use crate::phrase;
use crate::results::*;
use crate::stats::cloning::TrialModels;
use crate::stats::model::Contrast;
use crate::stats::model::daily_hazard::CovariateRows;

pub const TABLE: (&str, &[&str]) = (
    "subgroups",
    &[
        "n",
        "events_untreated",
        "events_treated",
        "risk_untreated",
        "risk_treated",
        "difference",
        "difference_se",
        "difference_lower",
        "difference_upper",
        "ratio",
        "ratio_lower",
        "ratio_upper",
        "reason",
    ],
);

pub type TrialSubgroups = RerunSubgroups<TrialSubgroup>;

pub struct TrialSubgroup {
    started: Members,
    /// For each arm, and then for each time.
    times: [Vec<TabledTime>; 2],
}

pub fn subgroups(
    input: &Input,
    rows: &AnalysisRows,
    covariates: &CovariateRows,
    axis: &TimeAxis,
) -> Result<Vec<TrialSubgroups>, Diagnostic> {
    in_each_subgroup(input, rows, |group, rows| {
        let trial = TrialEntries::new(input, |row| rows.case_of(row).is_some());
        Ok(TrialSubgroup::new(input, group, &trial, covariates, axis))
    })
}

impl TrialSubgroup {
    fn new(
        input: &Input,
        group: &ByGroup,
        trial: &TrialEntries,
        covariates: &CovariateRows,
        axis: &TimeAxis,
    ) -> TrialSubgroup {
        let models = TrialModels::new(&trial.entries, covariates, trial.grace);
        let fitted = FittedTrial { trial, fit: models.fit(), models };
        let mut curves = unweighted_curves(input, trial);
        fitted.weigh(input, &mut curves, axis, mix(input.seed ^ stable_hash(group.key.as_bytes())));
        TrialSubgroup {
            started: trial.count(input.frame, |entry| entry.start_within(trial.grace).is_some()),
            times: curves.map(|curve| curve.tabled_times(axis)),
        }
    }

    /// The difference in risk at the time at `position`, if both arms have an interval.
    fn difference(&self, position: usize) -> Option<Contrast> {
        let [untreated, treated] = self.times.each_ref().map(|times| {
            let estimate = &times[position].estimate;
            estimate.found.as_ref().filter(|_| estimate.reason.is_none())
        });
        Some(treated?.difference(untreated?))
    }
}

impl RerunSubgroup<TrialSubgroup> {
    /// Adds its row for the time at `position`, and gives the report's cells, the difference in
    /// percentage points, and the counts that those are made of.
    fn record(
        &self,
        [size, started]: [CountId; 2],
        events: [CountId; 2],
        (position, time): (usize, &str),
        reasons: &mut BTreeSet<&'static str>,
        draft: &mut Draft,
    ) -> ([Phrase; 5], [CellId; 3], Basis) {
        let people = self.size.people;
        let mut cells = vec![("n", size.into())];
        let mut percents = Vec::new();
        let columns = [["events_untreated", "risk_untreated"], ["events_treated", "risk_treated"]];
        let [untreated, treated] = [0, 1].map(|arm| {
            let estimates = &self.results.times[arm][position];
            let events = events[arm];
            let others = draft.count(self.size.without(&estimates.risk.events));
            draft.sum(size, [events, others]);
            let basis = Basis { reveals: vec![events], ..Basis::of_test([size, started]) };
            let uncertainty = Uncertainty { se: estimates.risk.se, people };
            let risk = estimates.risk.interval[0];
            let share = draft.estimate(risk, uncertainty, Format::Decimals(3), &basis);
            cells.extend(columns[arm].into_iter().zip([events.into(), share]));
            let percent = risk.map(|risk| 100.0 * risk);
            percents.push(draft.estimate(
                percent,
                uncertainty.scaled(100.0),
                Format::Percent,
                &basis,
            ));
            draft.print_as_percentages(&[share], &percents[arm..], PercentUnit::Percent);
            GroupAtTime { group: &self.group, time, estimates, basis, people }
        });
        let contrast = treated.against(&untreated, |time| &time.estimate);
        let ([difference, ratio], of_contrast) = contrast.record(Format::Decimals(4), draft);
        cells.extend(of_contrast);
        cells.extend(contrast.reason.map(|reason| ("reason", draft.text(reason, &contrast.basis))));
        draft.row(TABLE.0, treated.key(), cells);
        reasons.extend(contrast.reason);
        let points = contrast.difference_cells(100.0, Format::Decimals(1), draft);
        draft.print_as_percentages(&difference, &points, PercentUnit::Points);
        let shown = [
            phrase![size],
            phrase![percents[1]],
            phrase![percents[0]],
            contrast.shown(points, Scale::Difference),
            contrast.shown(ratio, Scale::Ratio),
        ];
        (shown, points, contrast.basis)
    }
}

/// `n` and `started` count all entries, and all that start within the grace period. `whole` has
/// the risks of all entries, for each arm and time.
pub fn show(
    all: &[TrialSubgroups],
    [n, started]: [CountId; 2],
    whole: &[Vec<GroupAtTime>],
    axis: &TimeAxis,
    draft: &mut Draft,
) {
    let counts = Vec::from_iter(all.iter().map(|variable| {
        let sizes = variable.divide(n, |level| &level.size, draft);
        variable.divide(started, |level| &level.results.started, draft);
        let levels = variable.levels.iter().zip(sizes);
        Vec::from_iter(
            levels.map(|(level, size)| [size, draft.part_of(size, &level.results.started)]),
        )
    }));
    let mut plotted = Vec::new();
    let events = Vec::from_iter(all.iter().map(|it| record_events(it, n, whole, axis, draft)));
    for (position, (time, _)) in axis.times.iter().enumerate().filter(|_| !all.is_empty()) {
        let headings = [
            "Subgroup",
            "Entries",
            "Risk if treated, %",
            "Risk if untreated, %",
            "Difference, percentage points (95% CI)",
            "Ratio (95% CI)",
            "p for interaction",
        ];
        let mut grid = Grid::new(format!("Risks at {time}, by subgroup."), headings);
        let mut reasons = BTreeSet::new();
        plotted.clear();
        for ((variable, counts), events) in all.iter().zip(&counts).zip(&events) {
            let events = &events[position];
            let rows = variable.levels.iter().zip(counts).enumerate();
            let rows = Vec::from_iter(rows.map(|(at, (level, counts))| {
                let events = [events[0][at], events[1][at]];
                (level, level.record(*counts, events, (position, time), &mut reasons, draft))
            }));
            let basis = Basis::of_test(rows.iter().flat_map(|(_, (.., basis))| basis.counts()));
            let key = format!("{} / {time}", variable.name);
            let p = variable.record_interaction(key, |it| it.difference(position), &basis, draft);
            grid.row(variable.label.as_str(), vec![phrase![]; 5].into_iter().chain([phrase![p]]));
            for (level, (shown, points, _)) in rows {
                grid.indented_row(level.group.title.as_str(), shown);
                let label = format!("{}: {}", variable.label, level.group.title);
                plotted.push(IntervalRow::new(label, vec![points]));
            }
        }
        grid.note("Each subgroup has its own weights and resamples. The test is Cochran’s Q, of the differences in risk.");
        if !reasons.is_empty() {
            grid.note(format!("Figures are lacking where {}.", join(reasons, "or where")));
        }
        draft.show(grid);
    }
    if let Some((time, _)) = axis.times.last().filter(|_| !plotted.is_empty()) {
        let name = "Risk difference, percentage points";
        let caption =
            format!("Risk differences at {time} by subgroup, with 95% confidence intervals.");
        let chart = Chart::forest_plot(name, Scale::Difference, "Difference", plotted);
        draft.show_figure("subgroups", caption, chart);
    }
}

/// For each time and arm, the events of each level.
fn record_events(
    variable: &TrialSubgroups,
    n: CountId,
    whole: &[Vec<GroupAtTime>],
    axis: &TimeAxis,
    draft: &mut Draft,
) -> Vec<[Vec<CountId>; 2]> {
    let events = Vec::from_iter((0..axis.times.len()).map(|position| {
        [0, 1].map(|arm| {
            let total = draft.part_of(n, &whole[arm][position].estimates.risk.events);
            variable.divide(total, |it| &it.results.times[arm][position].risk.events, draft)
        })
    }));
    for level in 0..variable.levels.len() {
        let counts = events.iter().flatten().map(|of_levels| of_levels[level]);
        let (zeros, others): (Vec<_>, Vec<_>) = counts.partition(|count| draft.rows(*count) == 0);
        // All share the earliest events, so a 0 would tell when the few of another had theirs.
        for other in others {
            zeros.iter().for_each(|zero| draft.sum_with_rest(other, [*zero]));
        }
    }
    events
}
