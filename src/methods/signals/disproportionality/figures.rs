//! The figures of a ranking: its forest plot and its volcano plot.

use super::compute::SignalResults;
use super::table::RankingCells;
use crate::base::text::{capitalised, thousands};
use crate::methods::shared::disproportion::cells::figure;
use crate::methods::shared::input::Input;
use crate::plan::{CodeGrouping, ItemSource};
use crate::results::*;

/// Fewer rows are better read from the table.
const LEAST_IN_VOLCANO: usize = 30;
const MOST_IN_VOLCANO: usize = 2000;

/// The groups of a hierarchy, such as organ classes, are drawn with their counts and odds ratios.
pub(super) fn ranking_plot(
    input: &Input,
    results: &SignalResults,
    cells: &RankingCells,
    shown: usize,
) -> Figure {
    let rows = cells.ranking.signals.iter().zip(&cells.rows).take(shown);
    let request = &input.extraction.frames[input.analysis.frame];
    let mut sources = request.items.iter().flat_map(|items| &items.sources);
    if !sources.any(|source| {
        matches!(source, ItemSource::CodesOf { grouping: CodeGrouping::Level(_), .. })
    }) {
        let rows = rows.map(|(signal, row)| {
            let titles = results.members_of(signal.pair).into_iter().map(|item| item.title());
            (Vec::from_iter(titles).join("\n/ "), &row.measured)
        });
        return figure(cells.rank_by, rows.collect());
    }
    let rows = rows.map(|(signal, row)| IntervalRow {
        details: vec![row.counts[0].into()],
        ..IntervalRow::new(results.short_title(signal.pair), vec![row.measured.ror])
    });
    let chart = Intervals {
        details: vec![capitalised(input.extraction.subjects.plural())],
        ..Intervals::new(
            "Reporting odds ratio",
            Scale::Ratio,
            vec!["ROR".to_owned()],
            rows.collect(),
        )
    };
    let caption = "Reporting odds ratios of the rows above, with 95% intervals.".into();
    Figure { name: "ranking", caption, chart: Chart::Intervals(chart) }
}

pub(super) fn volcano_plot(results: &SignalResults, cells: &RankingCells) -> Option<Figure> {
    let is_of_reports = results.others.is_some() || results.is_reversed;
    if !is_of_reports || cells.rows.len() < LEAST_IN_VOLCANO {
        return None;
    }
    let rows = cells.ranking.signals.iter().zip(&cells.rows).take(MOST_IN_VOLCANO);
    let points = Vec::from_iter(rows.map(|(signal, row)| VolcanoPoint {
        label: results.short_title(signal.pair),
        ratio: row.measured.ror,
        log10_q: row.measured.find("log10_q"),
    }));
    let which = match points.len() < cells.ranking.frequent {
        true => format!("the first {} ranked", thousands(points.len() as u64)),
        false => "all ranked".to_owned(),
    };
    let caption = format!(
        "The strength and the significance of {which} {}. Filled points have q under 0.05 and an interval above 1.",
        cells.noun()
    );
    Some(Figure { name: "volcano", caption: caption.into(), chart: Chart::Volcano(points) })
}
