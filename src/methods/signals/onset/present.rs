//! The table of times to onset, their bands, and their figure.

use super::compute::{BAND_ENDS, GroupOnsets, OnsetResults};
use crate::methods::shared::groups::by_words;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;
use crate::stats::summary::quantile;

const HEADINGS: [&str; 6] =
    ["Group", "n", "Median (quartiles), days", "Scale (95% CI), days", "Shape (95% CI)", "Hazard"];

/// The cells of one group.
struct OnsetCells {
    line: Vec<Phrase>,
    bands: Vec<(CountId, CellId)>,
    /// The scale and the shape.
    weibull: [CellId; 2],
}

pub(super) fn present(input: &Input, results: &OnsetResults, draft: &mut Draft) {
    let (used, incomplete) = input.record_rows(draft, &results.all.members, &results.incomplete);
    let everyone = draft.count(&results.everyone);
    let negative = draft.count(&results.negative);
    draft.sum(everyone, [used, incomplete, negative]);
    draft.value("n_negative", negative);
    draft.show(phrase![
        "Among ",
        input.population(everyone, &results.everyone),
        ", ",
        used,
        " have a time to onset. Left out are ",
        incomplete,
        " without one, as where a date is missing or partial, and ",
        negative,
        " whose onset came before the start."
    ]);
    let mut sizes = vec![used];
    if !results.groups.is_empty() {
        sizes.extend(draft.margins(used, results.groups.iter().map(|onsets| &onsets.members)));
    }
    let groups = Vec::from_iter([&results.all].into_iter().chain(&results.groups));
    let cells = Vec::from_iter(
        groups.iter().zip(&sizes).map(|(onsets, size)| record_group(onsets, *size, draft)),
    );
    for (band, (total, _)) in cells[0].bands.iter().enumerate().filter(|_| cells.len() > 1) {
        draft.sum(*total, cells[1..].iter().map(|cells| cells.bands[band].0));
    }
    if results.all.sorted.is_empty() {
        return draft.show(caution("No one has a time to onset."));
    }

    let mut grid = Grid::new(format!("Time to onset{}.", by_words(input)), HEADINGS);
    groups
        .iter()
        .zip(&cells)
        .for_each(|(onsets, cells)| grid.row(&*onsets.group.title, cells.line.clone()));
    grid.note("The scale and the shape are those of a Weibull distribution, for which an onset on day 0 counts as half a day. The hazard is falling (early failure) if the shape’s interval lies below 1, rising (wear-out) if it lies above, and otherwise constant (random failure).");
    grid.note("These are the times of those who had the reaction and were reported. Late reactions are less often reported, so this is not the hazard of a patient who takes the drug.");
    if let Some(test) = &results.test {
        let compared = groups.iter().zip(&sizes).skip(1).filter(|(onsets, _)| onsets.is_compared());
        let tested =
            draft.p_value(Some(test.ln_p), &Basis::resting_on(compared.map(|(_, size)| *size)));
        draft.set_values(["p", "log10_p"], tested);
        grid.note(phrase![format!("{} test of the groups: p ", test.name), tested[0], "."]);
    }
    draft.show(grid);
    draft.show(bands_table(&groups, &cells));

    let plotted = groups.iter().zip(&sizes).zip(&cells).skip(usize::from(groups.len() > 1));
    let plotted = plotted.filter(|((onsets, _), _)| onsets.is_compared()).take(Lines::MOST_SERIES);
    let series = plotted.map(|((onsets, size), cells)| OnsetSeries {
        label: onsets.group.title.clone(),
        points: record_curve(onsets, *size, cells, draft),
        weibull: cells.weibull,
    });
    let chart = Chart::Onset(series.collect());
    let caption = "The share whose onset had come by each day (points), and the fitted Weibull distribution (line).";
    draft.show_figure("onset", caption, chart);
}

fn band_names() -> Vec<String> {
    let starts = [0].into_iter().chain(BAND_ENDS.map(|end| end + 1));
    let closed = starts.zip(BAND_ENDS).map(|(start, end)| format!("{start}-{end}"));
    closed.chain([format!(">{}", BAND_ENDS[BAND_ENDS.len() - 1])]).collect()
}

fn record_group(onsets: &GroupOnsets, size: CountId, draft: &mut Draft) -> OnsetCells {
    let GroupOnsets { group, members, sorted, fit, .. } = onsets;
    let basis = &Basis::resting_on([size]);
    let quartiles =
        [0.5, 0.25, 0.75].map(|probability| (quantile(sorted, probability), probability));
    let [median, q1, q3] =
        draft.quantiles(quartiles, (sorted, members.people), Format::Decimals(1), basis);
    let [scale, shape] =
        [(fit.as_ref().map(|fit| fit.scale), 1), (fit.as_ref().map(|fit| fit.shape), 2)].map(
            |(values, decimals)| {
                let values = values.map_or([None; 3], |values| values.map(Some));
                draft.interval(
                    values,
                    Scale::Ratio,
                    members.people,
                    Format::Decimals(decimals),
                    basis,
                )
            },
        );
    let hazard = match fit.as_ref().map(|fit| fit.shape) {
        Some([_, _, ..1.0]) => "falling",
        Some([_, lower, _]) if lower > 1.0 => "rising",
        Some(_) => "constant",
        None => "unknown",
    };
    let hazard = draft.text(hazard, basis);
    let columns = ["n", "median", "q1", "q3", "hazard"].into_iter().zip([
        size.into(),
        median,
        q1,
        q3,
        hazard,
    ]);
    let of_scale = ["scale", "scale_lower", "scale_upper"].into_iter().zip(scale);
    let of_shape = ["shape", "shape_lower", "shape_upper"].into_iter().zip(shape);
    draft.row("groups", &group.key, columns.chain(of_scale).chain(of_shape));

    let counts = draft.partition(size, &onsets.bands);
    let bands = Vec::from_iter(counts.into_iter().map(|count| (count, draft.percent(count, size))));
    for (name, (count, percent)) in band_names().iter().zip(&bands) {
        draft.row(
            "bands",
            format!("{} / {name}", group.key),
            [("n", (*count).into()), ("percent", *percent)],
        );
    }
    let intervals =
        [[median, q1, q3], scale, shape].map(|cells| Phrase::interval(cells, Scale::Amount));
    let line = [size.into()].into_iter().chain(intervals).chain([hazard.into()]).collect();
    OnsetCells { line, bands, weibull: [scale[0], shape[0]] }
}

fn bands_table(groups: &[&GroupOnsets], cells: &[OnsetCells]) -> Grid {
    let headings = band_names().into_iter().map(|name| name.replace('-', "–"));
    let mut grid = Grid::new(
        "Days to onset in bands, as n (%).",
        ["Group".to_owned()].into_iter().chain(headings),
    );
    for (onsets, cells) in groups.iter().zip(cells) {
        let line = cells.bands.iter().map(|(count, percent)| phrase![*count, " (", *percent, ")"]);
        grid.row(&*onsets.group.title, line);
    }
    grid
}

/// Gives each day with its percentage.
fn record_curve(
    onsets: &GroupOnsets,
    size: CountId,
    cells: &OnsetCells,
    draft: &mut Draft,
) -> Vec<(i32, CellId)> {
    let bands = Vec::from_iter(cells.bands.iter().map(|(count, _)| *count));
    Vec::from_iter(onsets.curve.iter().map(|(day, members)| {
        let sides = [members.clone(), onsets.members.without(members)];
        let [count, later] = sides.map(|side| draft.count_kept(side, Keep::Minor));
        draft.sum(size, [count, later]);
        if let Some(last) = BAND_ENDS.iter().position(|end| end == day) {
            draft.sum(count, bands[..=last].iter().copied());
            draft.sum(later, bands[last + 1..].iter().copied());
        }
        let percent = draft.percent(count, size);
        let cells = [
            ("day", draft.plain_number(f64::from(*day), Format::Whole)),
            ("n", count.into()),
            ("percent", percent),
        ];
        draft.row("curve", format!("{} / {day}", onsets.group.key), cells);
        (*day, percent)
    }))
}
