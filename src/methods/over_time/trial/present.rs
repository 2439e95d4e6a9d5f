//! The protocol, the arms, their risks and curves, and the diagnostics of the weights.

use std::collections::{BTreeMap, BTreeSet};

use super::compute::{ArmResults, TrialResults};
use super::protocol::protocol;
use super::settings::{ADJUST, RESAMPLES};
use super::subgroups;
use super::weights::{coarse_cell, weights_grid};
use crate::base::text::join;
use crate::methods::over_time::curves::cells::{GroupCells, figure};
use crate::methods::over_time::curves::contrasts::{self, GroupAtTime};
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

const END_OF_GRACE: &str = "end of grace";

pub fn present(input: &Input, results: &TrialResults, draft: &mut Draft) {
    let TrialResults { axis, arms, .. } = results;
    let groups = [("untreated", "Untreated"), ("treated", "Treated")].map(|(key, title)| ByGroup {
        key: key.to_owned(),
        title: title.to_owned(),
        is_known: true,
    });
    draft.show(protocol(input.analysis, input.extraction));
    draft.show_only_if_blind(protocol(input.analysis, input.extraction));
    let [n, started] = show_entries(input, results, draft);
    // Each arm's weights are made of these counts.
    let bases = [0, 1].map(|arm| {
        let fewest = results.balance.fewest_alike(arm).map(|members| draft.count(members));
        Basis::resting_on([n, started].into_iter().chain(fewest))
    });
    let events = show_arms(input, results, &groups, n, &bases, draft);
    show_cautions(input, results, &groups, draft);

    let mut cells = [0, 1].map(|arm| GroupCells {
        group: &groups[arm],
        risks: &arms[arm].risks,
        size: n,
        events: events[arm],
        // Until the grace period ends, the arms differ only by those who have started.
        small_risk_set: (arm == 1).then_some((0, started)),
        tabled: BTreeMap::new(),
    });
    let subject = format!("Risk of “{}” under each strategy", input.follow_up().label);
    let headings = ["Arm", "At risk", "Events", "Weighted risk, % (95% CI)", "Unweighted, %"];
    let mut grid = Grid::new(format!("{subject}."), headings);
    let tabled = Vec::from_iter(cells.iter_mut().zip(arms).map(|(cells, arm)| {
        let times = cells.record_risks(axis, draft, &mut grid);
        record_unweighted(arm, &times, &mut grid, draft);
        times
    }));
    let errors = format!(", from {} resamples of people", input.analysis.count(RESAMPLES.name));
    add_notes(input, results, &errors, &mut grid);
    draft.show(grid);
    let series = Vec::from_iter(cells.iter().map(|arm| arm.record_curve(axis, draft)));
    if results.rows.events.rows > 0 && series.iter().any(|arm| !arm.points.is_empty()) {
        draft.show(figure(&subject, axis, series, input.policy));
    }
    contrasts::present(input, &tabled, &errors, draft);
    let at_risk = show_weights(input, results, &groups, n, &bases, draft);
    record_early_exits(results, [n, started, at_risk[1]], draft);
    results.balance.show(&groups, at_risk, draft);
    subgroups::show(&results.subgroups, [n, started], &tabled, axis, draft);
}

/// Gives the counts of the entries, and of those that start within the grace period.
fn show_entries(input: &Input, results: &TrialResults, draft: &mut Draft) -> [CountId; 2] {
    let totals = results.rows.record(input, draft);
    let [events, _] = totals.record_events(draft);
    let started = draft.partition(totals.n, &results.by_start)[0];
    let started = draft.keep(started, Keep::Margin);
    let treated_before = draft.part_of(totals.n, &results.treated_before);
    draft.value("started", started);
    draft.value("treated_before", treated_before);
    let occurrences = totals.occurrences(input, events);
    draft.show(phrase![occurrences, " Treatment began within the grace period in ", started, "."]);
    if results.treated_before.rows > 0 {
        draft.show(caution(phrase![
            "Some had the treatment before index (",
            treated_before,
            "). For them, starting means going on or starting again. For a trial of new users, exclude them from the cohort."
        ]));
    }
    [totals.n, started]
}

/// The numbers at risk tell how many left early, and beside `started` how many of those had started.
fn record_early_exits(
    results: &TrialResults,
    [n, started, on_treatment]: [CountId; 3],
    draft: &mut Draft,
) {
    let left = Vec::from_iter(results.early_exits.iter().map(|[after_start, without_start]| {
        let exits = draft.part_of(n, after_start.with(without_start));
        draft.partition(exits, [after_start, without_start])[0]
    }));
    let kept = draft.members(on_treatment).with(draft.members(left[0]));
    let deviated = draft.count(draft.members(started).without(&kept));
    draft.sum(started, [on_treatment, left[0], deviated]);
    for earlier in &left[1..] {
        let later = draft.count(draft.members(left[0]).without(draft.members(*earlier)));
        draft.sum(left[0], [*earlier, later]);
    }
}

/// Fills the table `arms`, and gives each arm's events.
fn show_arms(
    input: &Input,
    results: &TrialResults,
    groups: &[ByGroup; 2],
    n: CountId,
    bases: &[Basis; 2],
    draft: &mut Draft,
) -> [CountId; 2] {
    let has_competitor = input.follow_up().has_competitor;
    let mut headings = vec!["Arm", "Clones", "Events", "Censored for deviating", "Greatest weight"];
    headings.splice(3..3, has_competitor.then_some("Competing events"));
    let mut grid = Grid::new("The clones of each arm, over all follow-up.", headings);
    let events = [0, 1].map(|arm| {
        let ArmResults { endings, greatest_weight, .. } = &results.arms[arm];
        let endings = draft.partition(n, endings);
        let events = draft.keep(endings[0], Keep::Margin);
        let greatest = (draft.rows(n) > 0).then_some(*greatest_weight);
        let greatest = coarse_cell(greatest, Format::Decimals(2), &bases[arm], draft);
        let cells = [
            ("n", n.into()),
            ("events", events.into()),
            ("competing", endings[1].into()),
            ("deviated", endings[2].into()),
            ("max_weight", greatest),
        ];
        draft.row("arms", &groups[arm].key, cells);
        draft.label_arm(&groups[arm].key, &groups[arm].title);
        let shown =
            cells.into_iter().filter(|(column, _)| has_competitor || *column != "competing");
        grid.row(groups[arm].title.as_str(), shown.map(|(_, cell)| phrase![cell]));
        events
    });
    grid.note("An event within the grace period, before any treatment, counts in both arms.");
    draft.show(grid);
    events
}

fn show_cautions(input: &Input, results: &TrialResults, groups: &[ByGroup; 2], draft: &mut Draft) {
    if results.rows.used.rows == 0 {
        return draft
            .show(caution(format!("There are no estimates, because {}.", input.why_empty())));
    }
    if input.listed(ADJUST.name).is_none() {
        draft.show(caution("Without `adjust:`, the weights remove no confounding."));
    }
    for (arm, group) in results.arms.iter().zip(groups) {
        let times = arm.risks.at_times.iter().zip(&arm.weights[1..]);
        let mut estimated = times.filter(|(time, _)| time.estimate.found.is_some());
        let title = &group.title;
        if estimated.clone().any(|(_, weights)| weights.has_unusual_mean()) {
            draft.show(caution(format!("The mean weight of “{title}” is far from 1, so its risks may be biased. Some kinds of people hardly ever follow that strategy, or no one starts in part of the grace period, or the models do not fit.")));
        }
        if estimated.any(|(_, weights)| weights.rests_on_few()) {
            draft.show(caution(format!("The effective size of “{title}” falls under 30, so its intervals may be too narrow.")));
        }
    }
}

/// Fills the table `unweighted`, and adds its risks to the last rows of `grid`.
fn record_unweighted(arm: &ArmResults, times: &[GroupAtTime], grid: &mut Grid, draft: &mut Draft) {
    let first_row = grid.rows.len() - times.len();
    for ((time, [risk, days]), row) in
        times.iter().zip(&arm.unweighted).zip(&mut grid.rows[first_row..])
    {
        let [risk, days] = [risk, days].map(|estimate| {
            let se = estimate.as_ref().map_or(0.0, |estimate| estimate.se);
            (
                estimate.as_ref().map(|estimate| estimate.value),
                Uncertainty { se, people: time.people },
            )
        });
        let cells = [
            ("risk", draft.estimate(risk.0, risk.1, Format::Decimals(3), &time.basis)),
            ("days", draft.estimate(days.0, days.1, Format::Decimals(1), &time.basis)),
        ];
        draft.row("unweighted", time.key(), cells);
        let percent = risk.0.map(|risk| 100.0 * risk);
        let percent = draft.estimate(percent, risk.1.scaled(100.0), Format::Percent, &time.basis);
        draft.print_as_percentages(&[cells[0].1], &[percent], PercentUnit::Percent);
        row.cells.push(phrase![percent]);
    }
}

fn add_notes(input: &Input, results: &TrialResults, errors: &str, grid: &mut Grid) {
    grid.note(match input.follow_up().has_competitor {
        true => format!("Aalen–Johansen estimate, which allows for the competing event; CI, confidence interval for the log risk{errors}."),
        false => format!("One less the Kaplan–Meier estimate; CI, confidence interval for the log of survival{errors}."),
    });
    grid.note("The counts are of clones, without weights. The unweighted risk is free of immortal time, but not of confounding.");
    if results.has_carried_values {
        grid.note("A confounder that becomes unknown after index keeps its last known value.");
    }
    let times = results.arms.iter().flat_map(|arm| &arm.risks.at_times);
    let reasons = BTreeSet::from_iter(times.filter_map(|time| time.risk.reason));
    if !reasons.is_empty() {
        grid.note(format!("Figures are lacking where {}.", join(reasons, "or where")));
    }
}

/// Gives the count of each arm's clones that are at risk after the grace period.
fn show_weights(
    input: &Input,
    results: &TrialResults,
    groups: &[ByGroup; 2],
    n: CountId,
    bases: &[Basis; 2],
    draft: &mut Draft,
) -> [CountId; 2] {
    let mut grid = weights_grid(input.policy);
    let after_grace = [0, 1].map(|arm| {
        let group = &groups[arm];
        grid.row(group.title.as_str(), []);
        let times = results.axis.times.iter().map(|(time, _)| time.as_str());
        let times = [END_OF_GRACE].into_iter().chain(times).zip(&results.arms[arm].weights);
        let counts = Vec::from_iter(times.map(|(time, weights)| {
            let at_risk = draft.part_of(n, &weights.at_risk);
            let shown = weights.record((group, time), at_risk, &bases[arm], draft);
            grid.indented_row(format!("At {time}"), shown);
            at_risk
        }));
        counts[0]
    });
    if results.rows.used.rows > 0 {
        draft.show(grid);
    }
    after_grace
}
