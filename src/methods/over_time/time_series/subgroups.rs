//! The step and the change of slope in each subgroup.

use super::compute::{SeriesModels, TimeSeriesResults};
use super::effects::{effect_names, record_effect};
use crate::methods::shared::input::Input;
use crate::methods::shared::subgroups::RerunSubgroups;
use crate::phrase;
use crate::results::*;
use crate::stats::interrupted_series::{STEP, TREND};

/// `totals` count all entries and all events, and `sides` each series' events before the change and after.
pub(super) fn show_subgroups(
    input: &Input,
    results: &TimeSeriesResults,
    totals: [CountId; 2],
    sides: &[[CountId; 2]],
    draft: &mut Draft,
) {
    if results.subgroups.is_empty() {
        return;
    }
    let counts = results.subgroups.iter().map(|it| record_counts(input, it, totals, sides, draft));
    let counts = Vec::from_iter(counts);
    let headings =
        ["Subgroup", "Events before", "Events after", "Rate ratio (95% CI)", "p for interaction"];
    let mut grid = Grid::new("The change in the rate, by subgroup.", headings);
    let mut plotted = Vec::new();
    let effects = results.models.effects.iter().enumerate();
    for (position, (coefficient, _)) in effects.filter(|(_, (it, _))| *it != TREND) {
        let (key, title, format) = effect_names(&results.design, *coefficient);
        for (variable, counts) in results.subgroups.iter().zip(&counts) {
            let p = variable.record_interaction(
                format!("{key} / {}", variable.name),
                |models| models.effects[position].1.ok().map(|effect| effect.contrast),
                &Basis::of_test(counts.concat()),
                draft,
            );
            let heading = format!("{title}, by “{}”", variable.label);
            grid.row(heading, [phrase![], phrase![], phrase![], p.into()]);
            for (level, sides) in variable.levels.iter().zip(counts) {
                let models = &level.results;
                let effect = &models.effects[position].1;
                let mut cells = record_effect(effect, format, sides, models.has_small_count, draft);
                // The series that changed comes last.
                let [before, after] = *sides.last_chunk().expect("there is a series");
                cells
                    .fields
                    .extend([("events_before", before.into()), ("events_after", after.into())]);
                draft.row("subgroups", format!("{key} / {}", level.group.key), cells.fields);
                let line = [before.into(), after.into(), cells.line.swap_remove(0)];
                grid.indented_row(level.group.title.as_str(), line);
                if let Some(interval) = cells.interval.filter(|_| *coefficient == STEP) {
                    let label = format!("{}: {}", variable.label, level.group.title);
                    plotted.push(IntervalRow::new(label, vec![interval]));
                }
            }
        }
    }
    grid.note("Each subgroup has its own trend, seasons and dispersion. The test is Cochran’s Q, of the logarithms of the rate ratios.");
    if sides.len() > 1 {
        grid.note("The rate ratios are relative to the control series of the same subgroup, whose events are not shown.");
    }
    draft.show(grid);
    if !plotted.is_empty() {
        let caption = "The step in each subgroup, with 95% confidence intervals.";
        let chart = Chart::forest_plot("Rate ratio", Scale::Ratio, "Rate ratio", plotted);
        draft.show_figure("subgroups", caption, chart);
    }
}

/// For each level, the events before the change and after, of one series after another.
fn record_counts(
    input: &Input,
    variable: &RerunSubgroups<SeriesModels>,
    [n, events]: [CountId; 2],
    sides: &[[CountId; 2]],
    draft: &mut Draft,
) -> Vec<Vec<CountId>> {
    let sizes = variable.divide(n, |level| &level.size, draft);
    let events = variable.divide(events, |level| &level.results.events, draft);
    let mut counts = vec![Vec::new(); sizes.len()];
    for (at, total) in sides.concat().into_iter().enumerate() {
        let parts = variable.divide(total, |it| &it.results.series[at / 2].events[at % 2], draft);
        counts.iter_mut().zip(parts).for_each(|(counts, part)| counts.push(part));
    }
    // That a level of a few people has no event must not follow from the events of the others.
    for ((size, events), counts) in sizes.into_iter().zip(events).zip(&counts) {
        draft.sum_with_rest(events, counts.iter().copied());
        match input.follow_up().repeats {
            true => counts.iter().chain([&events]).for_each(|count| _ = draft.of_records(*count)),
            false => draft.sum_with_rest(size, [events]),
        }
    }
    counts.truncate(variable.levels.len());
    counts
}
