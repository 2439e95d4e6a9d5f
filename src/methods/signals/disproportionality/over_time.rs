//! Shows how the first rows of a ranking grew, and the reports of their drugs by year.

use std::collections::{BTreeMap, BTreeSet};

use super::compute::SignalResults;
use super::trend::{KnownTables, SignalTrend};
use crate::base::period::CalendarPeriod;
use crate::base::text::capitalised;
use crate::methods::shared::disproportion::cells::MeasureCells;
use crate::methods::shared::input::{Input, caution};
use crate::methods::signals::crossing::PairCount;
use crate::phrase;
use crate::results::*;

pub(super) const TREND_COLUMNS: &[&str] = &[
    "a",
    "b",
    "c",
    "d",
    "expected",
    "ror",
    "ror_lower",
    "ror_upper",
    "prr",
    "prr_lower",
    "prr_upper",
    "ic",
    "ic025",
    "ic975",
];
const MOST_PLOTTED: usize = 6;

/// One pair in one quarter.
struct KnownCells {
    counts: [CountId; 4],
    measured: MeasureCells,
}

pub(super) fn show_trend(
    input: &Input,
    results: &SignalResults,
    trend: &SignalTrend,
    everyone: CountId,
    draft: &mut Draft,
) {
    let date = input.listed("over").unwrap_or_default();
    let undated = draft.part_of(everyone, &trend.undated);
    draft.value("n_undated", undated);
    if trend.quarters.is_empty() {
        return draft
            .show(caution(format!("There is no trend, since too few of the ranked have {date}.")));
    }
    let plotted = results.overall.leading(input, MOST_PLOTTED);
    let is_plotted = |pair: &PairCount| plotted.iter().any(|other| other.key() == pair.key());
    let by_quarter = Vec::from_iter(
        trend.quarters.iter().map(|known| record_quarter(trend, known, everyone, draft)),
    );
    let periods = Vec::from_iter(
        trend.quarters.iter().map(|known| CalendarPeriod::Quarter.label(known.quarter)),
    );
    let headings = ["Row", "A signal since"];
    let mut grid =
        Grid::new(format!("When each row became a signal, by the quarter of {date}."), headings);
    let mut panels = Vec::new();
    for (at, pair) in trend.pairs.iter().enumerate() {
        let known = Vec::from_iter(by_quarter.iter().map(|of_pairs| &of_pairs[at]));
        let key = results.key_of(*pair);
        for (cells, period) in known.iter().zip(&periods) {
            let columns = TREND_COLUMNS.iter().map(|column| (*column, cells.measured.find(column)));
            draft.row("trend", format!("{key} / {period}"), columns);
        }
        let since = record_detection(key, trend.signal_since(at), &known, &periods, draft);
        grid.row(results.short_title(*pair), [since.into()]);
        if is_plotted(pair) {
            panels.push((
                results.short_title(*pair),
                known.iter().map(|cells| cells.measured.ic).collect(),
            ));
        }
    }
    grid.note("A row is a signal since the quarter from whose end on IC025 has stayed above 0. The rows were chosen on all the data, and looking in every quarter makes chance signals more likely.");
    if trend.undated.rows > 0 {
        grid.note(phrase![format!("Left out are those without {date} ("), undated, ")."]);
    }
    show_years(input, results, trend, everyone, is_plotted, draft);
    draft.show(grid);
    let caption = format!(
        "The information component at the end of each quarter of {date}, from all {} up to then, with its 95% interval.",
        input.extraction.subjects.plural()
    );
    draft.show_figure("trend", caption, Chart::Trend(TrendPanels { periods, panels }));
}

/// The cells of each pair. Their margins are ordinary counts, so that they give way to the ranking's.
fn record_quarter(
    trend: &SignalTrend,
    known: &KnownTables,
    everyone: CountId,
    draft: &mut Draft,
) -> Vec<KnownCells> {
    let total = draft.part_of(everyone, &known.everyone);
    let [items, outcomes] = [&known.members.items, &known.members.outcomes].map(|halves| {
        BTreeMap::from_iter(
            halves.iter().map(|(kind, halves)| (*kind, draft.partition(total, halves))),
        )
    });
    let tables = trend.pairs.iter().zip(&known.members.cells).zip(&known.measures);
    Vec::from_iter(tables.map(|((pair, members), measures)| {
        let counts = draft.cross(&items[&pair.item], &outcomes[&pair.outcome], members).concat();
        let counts = [0, 1, 2, 3].map(|at| counts[at]);
        KnownCells { counts, measured: MeasureCells::record(draft, measures, counts) }
    }))
}

/// Adds the pair's row to `detection`, and gives its quarter.
fn record_detection(
    key: String,
    since: Option<usize>,
    known: &[&KnownCells],
    periods: &[String],
    draft: &mut Draft,
) -> CellId {
    // The quarter tells on which side of 0 the bound lay in the one before it, and in all later ones.
    let telling = &known[since.unwrap_or(known.len()).saturating_sub(1)..];
    let requires_exact = telling.iter().take(2).flat_map(|cells| cells.counts).collect();
    let basis = Basis {
        requires_exact,
        ..Basis::resting_on(telling.iter().flat_map(|cells| cells.counts))
    };
    let quarter = draft.text(since.map_or("none", |at| &periods[at]), &basis);
    draft.row("detection", key, [("since", quarter)]);
    quarter
}

fn show_years(
    input: &Input,
    results: &SignalResults,
    trend: &SignalTrend,
    everyone: CountId,
    is_plotted: impl Fn(&PairCount) -> bool,
    draft: &mut Draft,
) {
    let labels = Vec::from_iter(trend.years.iter().map(i32::to_string));
    let mut done = BTreeSet::new();
    let mut series = Vec::new();
    for (pair, reports) in
        trend.pairs.iter().zip(&trend.yearly_reports).filter(|(pair, _)| is_plotted(pair))
    {
        let members = &results.overall.members;
        let (drug, [all, _]) = match results.is_reversed {
            true => (results.members_of(*pair).get(1).copied(), &members.outcomes[&pair.outcome]),
            false => (results.members_of(*pair).first().copied(), &members.items[&pair.item]),
        };
        let key = drug.map_or("cases", |drug| &drug.key);
        if !done.insert(key) {
            continue;
        }
        let others = reports.iter().fold(all.clone(), |rest, of_year| rest.without(of_year));
        let all = draft.part_of(everyone, all);
        let counts = draft.partition(all, reports.iter().chain([&others]));
        let counts =
            Vec::from_iter(counts[..reports.len()].iter().map(|count| CellId::from(*count)));
        for (year, count) in labels.iter().zip(&counts) {
            draft.row("years", format!("{key} / {year}"), [("n", *count)]);
        }
        let cases = input.frame.variables("cases").next().map(|cases| cases.label.clone());
        series.push((drug.map(|drug| drug.title()).or(cases).unwrap_or_default(), counts));
    }
    let subjects = capitalised(input.extraction.subjects.plural());
    let of_whom =
        if let [(only, _)] = &series[..] { format!(" with “{only}”") } else { String::new() };
    let caption = format!(
        "{subjects}{of_whom}, by the year of {}.",
        input.listed("over").unwrap_or_default()
    );
    let chart = GroupedBars { axis: "Year".to_owned(), measure: subjects, labels, series };
    draft.show_figure("years", caption, Chart::Bars(chart));
}
