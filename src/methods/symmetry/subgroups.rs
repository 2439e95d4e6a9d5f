//! The ratios of the shown pairs in each subgroup.

use super::cells::{RATIO, record_pair};
use super::compute::{RankedSequence, SymmetryResults};
use crate::methods::shared::subgroups::RerunSubgroups;
use crate::phrase;
use crate::results::*;

/// A pair that the report shows: its place in the ranking, and the counts of its two orders.
pub(super) struct ShownSequence {
    pub place: usize,
    pub key: String,
    pub title: String,
    pub orders: [CountId; 2],
}

pub(super) fn show_subgroups(
    results: &SymmetryResults,
    mut shown: Vec<ShownSequence>,
    everyone: CountId,
    draft: &mut Draft,
) {
    if results.subgroups.is_empty() {
        return;
    }
    // The order of the ranking tells more than its rounded limits do.
    shown.sort_by(|one, other| one.key.cmp(&other.key));
    let headings = [
        "Subgroup",
        "Drug first",
        "Marker first",
        "Crude",
        "Null-effect",
        "Adjusted (95% CI)",
        "p for interaction",
    ];
    let mut grid = Grid::new("Sequence ratios by subgroup.", headings);
    let mut plotted = Vec::new();
    for variable in &results.subgroups {
        let sizes = variable.divide(everyone, |level| &level.size, draft);
        for pair in &shown {
            plotted.extend(add_pair(variable, &sizes, pair, &mut grid, draft));
        }
    }
    grid.note("Each subgroup has its own null-effect ratio. The test is Cochran’s Q, of the logarithms of the adjusted ratios.");
    draft.show(grid);
    if !plotted.is_empty() {
        let caption = format!("{RATIO}s by subgroup, with 95% confidence intervals.");
        let chart = Chart::forest_plot(RATIO, Scale::Ratio, RATIO, plotted);
        draft.show_figure("subgroups", caption, chart);
    }
}

/// Gives its rows of the plot.
fn add_pair(
    variable: &RerunSubgroups<Vec<RankedSequence>>,
    sizes: &[CountId],
    pair: &ShownSequence,
    grid: &mut Grid,
    draft: &mut Draft,
) -> Vec<IntervalRow> {
    let levels = Vec::from_iter(variable.levels.iter().zip(sizes).map(|(level, size)| {
        let mut cells = record_pair(&level.results[pair.place], *size, draft);
        let fields = std::mem::take(&mut cells.fields);
        draft.row("subgroups", format!("{} / {}", pair.key, level.group.key), fields);
        (&level.group.title, cells)
    }));
    for (side, total) in pair.orders.into_iter().enumerate() {
        draft.sum_with_rest(total, levels.iter().map(|(_, cells)| cells.orders[side]));
    }
    let basis = Basis::of_test(levels.iter().flat_map(|(_, cells)| cells.orders));
    let key = format!("{} / {}", pair.key, variable.name);
    let p = variable.record_interaction(key, |it| it[pair.place].counts.ln_ratio(), &basis, draft);
    let heading = format!("{}, by “{}”", pair.title, variable.label);
    grid.row(heading, vec![phrase![]; 5].into_iter().chain([phrase![p]]));
    Vec::from_iter(levels.into_iter().map(|(title, cells)| {
        grid.indented_row(title.as_str(), cells.line);
        let label = format!("{}:\n{}: {title}", pair.title, variable.label);
        IntervalRow::new(label, vec![cells.interval])
    }))
}
