//! The step and the slope, and the series against its counterfactual.

use super::compute::{FittedSeries, MaybeSeriesEffect, SeriesDesign, TimeSeriesResults};
use super::effects::{effect_names, record_effect};
use super::subgroups::show_subgroups;
use crate::base::text::{capitalised, plural};
use crate::methods::over_time::incidence::present::{record_counts, record_rate};
use crate::methods::shared::groups::is_grouped;
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::rates::present::RateExhibits;
use crate::methods::shared::rates::words::unit;
use crate::results::*;

/// With fewer on a side of the change, the trend and the errors are poorly known.
const FEW_PERIODS: usize = 8;

/// Writes effects into a table, and into the grid that all tables share.
struct EffectRows<'a> {
    design: &'a SeriesDesign,
    has_small_count: bool,
    grid: Grid,
}

pub(super) fn present(input: &Input, results: &TimeSeriesResults, draft: &mut Draft) {
    let TimeSeriesResults { design, incidence, models, .. } = results;
    let series = &models.series;
    let exhibits = record_counts(input, incidence, draft);
    let rates = incidence.by_group.iter().chain([&incidence.overall]).zip(&exhibits.cells);
    let observed =
        Vec::from_iter(rates.map(|(rate, cells)| Some(record_rate(rate, cells, draft).0)));
    let lags = draft.size(models.lags as usize);
    draft.value("lags", lags);

    let period = design.unit.name();
    let headings = [
        "Series".to_owned(),
        format!("{}s before", capitalised(period)),
        format!("{}s after", capitalised(period)),
        "Events before".to_owned(),
        "Events after".to_owned(),
        "Dispersion".to_owned(),
    ];
    let mut sizes = Grid::new("What the model was fitted to.", headings);
    let sides =
        (0..series.len()).map(|at| record_series(results, at, &exhibits, draft, &mut sizes));
    let sides = Vec::from_iter(sides);
    show_effects(input, results, &sides, draft);
    show_cautions(results, draft);
    let mut modelled = [vec![None; observed.len()], vec![None; observed.len()]];
    for (series, sides) in series.iter().zip(&sides) {
        record_model(series, sides, &exhibits, &mut modelled, draft);
    }
    plot(design, &exhibits, &observed, &modelled, draft);
    sizes.note("Dispersion, Pearson’s χ² over its degrees of freedom, which is about 1 for Poisson counts.");
    if design.mixed_period.is_some() {
        sizes.note(format!("The {period} in which the change fell is left out."));
    }
    if incidence.groups.dated().count() < incidence.by_group.len() {
        sizes.note("Periods in which too few people are at risk to be named are left out.");
    }
    draft.show(sizes);
    let overall = exhibits.cells.last().expect("the group of all comes last");
    show_subgroups(input, results, [overall.size, overall.events], &sides, draft);
}

/// Gives the counts of its events before the change and after.
fn record_series(
    results: &TimeSeriesResults,
    position: usize,
    exhibits: &RateExhibits,
    draft: &mut Draft,
    grid: &mut Grid,
) -> [CountId; 2] {
    let FittedSeries { groups, events, fit, .. } = &results.models.series[position];
    let sides = [0, 1].map(|side| {
        let count = draft.count_kept(&events[side], Keep::Margin);
        draft.sum(count, groups[side].iter().map(|group| exhibits.cells[*group].events));
        if exhibits.input.follow_up().repeats { draft.of_records(count) } else { count }
    });
    let dispersion = match fit {
        Ok(fit) => {
            let se = fit.dispersion * (2.0 / fit.degrees as f64).sqrt();
            let uncertainty = Uncertainty { se, people: fit.degrees as u64 };
            draft.estimate(fit.dispersion, uncertainty, Format::Ratio, &Basis::of_test(sides))
        }
        Err(_) => draft.undefined(),
    };
    let cells = [
        ("periods_before", draft.size(groups[0].len())),
        ("periods_after", draft.size(groups[1].len())),
        ("events_before", sides[0].into()),
        ("events_after", sides[1].into()),
        ("dispersion", dispersion),
    ];
    let group = &exhibits.groups.series.groups[position];
    draft.row("series", &group.key, cells);
    grid.row(group.title.as_str(), cells.map(|(_, cell)| cell.into()));
    sides
}

fn show_effects(
    input: &Input,
    results: &TimeSeriesResults,
    sides: &[[CountId; 2]],
    draft: &mut Draft,
) {
    let TimeSeriesResults { design, incidence, models, .. } = results;
    let outcome = &input.follow_up().label;
    let caption = format!("Change in the rate of “{outcome}” from {}.", design.change);
    let mut grid = Grid::new(caption, ["Effect", "Rate ratio (95% CI)", "p", "Errors"]);
    let groups = &incidence.groups.series.groups;
    if let [control, changed] = &groups[..] {
        grid.row(format!("“{}” relative to the control, “{}”", changed.title, control.title), []);
    }
    let mut rows = EffectRows { design, has_small_count: models.has_small_count, grid };
    rows.record(None, &models.effects, &sides.concat(), draft);
    if is_grouped(input) {
        for ((series, group), sides) in models.series.iter().zip(groups).zip(sides).rev() {
            rows.grid.row(format!("“{}” alone", group.title), []);
            rows.record(Some(&group.key), &series.effects, sides, draft);
        }
    }
    let mut grid = rows.grid;
    if groups.len() == 2 {
        grid.rows.iter_mut().for_each(|row| row.is_indented = row.cells.len() > 1);
    }
    let period = design.unit.name();
    let seasons = if design.model.cycle > 1 { ", adjusted for seasons" } else { "" };
    grid.note(format!(
        "From segmented quasi-Poisson regression{seasons}. CI, confidence interval, from the wider of that model’s errors and Newey and West’s over {}.",
        plural(models.lags, "lag")
    ));
    if design.model.has_slope {
        grid.note(format!("In the kth {period} after the change, the rate over its counterfactual is the step times the change of slope to the power k."));
    }
    grid.note(match groups.len() {
        2 => "Anything else that changed then in only one of the series is part of the estimate.",
        _ => "Anything else that changed at that time, in care or in coding, is part of the estimate.",
    });
    draft.show(grid);
}

impl EffectRows<'_> {
    /// `sides` are the counts of events that the effects are made from.
    fn record(
        &mut self,
        series: Option<&str>,
        effects: &[(usize, MaybeSeriesEffect)],
        sides: &[CountId],
        draft: &mut Draft,
    ) {
        for (coefficient, effect) in effects {
            let (key, title, format) = effect_names(self.design, *coefficient);
            let cells = record_effect(effect, format, sides, self.has_small_count, draft);
            match series {
                Some(series) => {
                    draft.row("series_effects", format!("{series} / {key}"), cells.fields)
                }
                None => draft.row("effects", key, cells.fields),
            }
            self.grid.row(title, cells.line);
        }
    }
}

fn show_cautions(results: &TimeSeriesResults, draft: &mut Draft) {
    let fitted = results.models.series.iter().filter(|series| series.fit.is_ok());
    let lengths = Vec::from_iter(fitted.map(|series| series.groups.each_ref().map(Vec::len)));
    if lengths.iter().flatten().any(|length| *length < FEW_PERIODS) {
        draft.show(caution(format!(
            "With fewer than {FEW_PERIODS} periods on a side of the change, its trend is poorly known and the intervals tend to be too narrow."
        )));
    }
    let cycle = results.design.model.cycle as usize;
    if lengths.iter().any(|[before, after]| before + after < 2 * cycle) {
        draft.show(caution("In under two years, the seasons are hard to tell from the change."));
    }
}

/// Sets each group's fitted and counterfactual rate in `modelled`, in the form that a chart takes.
fn record_model(
    series: &FittedSeries,
    sides: &[CountId; 2],
    exhibits: &RateExhibits,
    modelled: &mut [Vec<PeriodInterval>; 2],
    draft: &mut Draft,
) {
    let basis = Basis::resting_on(*sides);
    for (group, fitted, counterfactual) in &series.rates {
        let mut cells = Vec::new();
        let rates = [("fitted", Some(*fitted)), ("counterfactual", *counterfactual)];
        for ((column, rate), line) in rates.into_iter().zip(modelled.iter_mut()) {
            let cell = rate.map(|rate| draft.number(rate, Format::Decimals(3), &basis));
            line[*group] = cell.map(|cell| [cell; 3]);
            cells.extend(cell.map(|cell| (column, cell)));
        }
        draft.row("model", &exhibits.cells[*group].group.key, cells);
    }
}

fn plot(
    design: &SeriesDesign,
    exhibits: &RateExhibits,
    observed: &[PeriodInterval],
    modelled: &[Vec<PeriodInterval>; 2],
    draft: &mut Draft,
) {
    let axis = format!("Rate {}", unit(exhibits.input.analysis));
    let Some(mut chart) = exhibits.lines(&axis, observed) else { return };
    let [fitted, counterfactual] = modelled
        .each_ref()
        .map(|rates| exhibits.lines(&axis, rates).map(|lines| lines.series).unwrap_or_default());
    let first_after = design.unit.label(design.model.first_after);
    let change = chart.periods.iter().position(|period| *period == first_after);
    let mut caption = format!("{}.", exhibits.title(""));
    if let Some(change) = change.filter(|_| fitted.len() == chart.series.len()) {
        caption += &format!(
            " Points are observed rates, and solid lines the model. Dashed lines are the counterfactual: each series’ own course, had it not changed on {}.",
            design.change
        );
        let [fitted, counterfactual] = [fitted, counterfactual]
            .map(|lines| Vec::from_iter(lines.into_iter().map(|(_, line)| line)));
        chart.interruption = Some(Interruption { change, fitted, counterfactual });
    }
    draft.show_figure("series", caption, Chart::Lines(chart));
}
