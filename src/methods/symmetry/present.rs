//! The ranking of sequence ratios, the histograms of gaps, and the design.

use super::cells::{RATIO, record_pair};
use super::compute::{GapBins, GapHistograms, RankedSequence, SymmetryResults, max_gap};
use super::subgroups::{ShownSequence, show_subgroups};
use super::words::gap_words;
use crate::base::day::Step;
use crate::base::members::Members;
use crate::base::text::{join, thousands};
use crate::frame::Item;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

pub(super) fn present(input: &Input, results: &SymmetryResults, draft: &mut Draft) {
    let everyone = draft.population(&results.everyone);
    draft.value("n", everyone);
    let pairs = draft.size(results.pairs);
    draft.value("pairs", pairs);
    show_summary(input, results, everyone, draft);
    if results.ranking.is_empty() {
        return draft.show(caution("Too few people start both for anything to be ranked."));
    }
    let shown = input.kept_and_shown().1.min(results.ranking.len());
    let mut grid = empty_grid(results, shown);
    let mut ranks = Vec::new();
    let mut plotted = Vec::new();
    let mut panels = Vec::new();
    let mut shown_pairs = Vec::new();
    for (place, pair) in results.ranking.iter().enumerate() {
        let items = results.items_of(pair);
        let [key, label, title] = [|item: &Item| item.key.clone(), Item::name, Item::title]
            .map(|name| Vec::from_iter(items.iter().copied().map(name)).join(" / "));
        let mut cells = record_pair(pair, everyone, draft);
        let [q, _] = draft.p_value(pair.ln_q, &Basis::revealing(cells.orders));
        cells.fields.extend([("label", draft.label(label)), ("q", q)]);
        cells.line.push(q.into());
        draft.row("ranking", &key, cells.fields);
        ranks.push(Rank::greatest_first(cells.interval[1], &key));
        if let Some(GapHistograms { bins, of_pairs }) = &results.histograms
            && let Some(Some(histogram)) = of_pairs.get(place)
        {
            let bars = record_gaps(input, *bins, histogram, &key, cells.orders, draft);
            panels.push((title.clone(), vec![bars]));
        }
        grid.row(title.as_str(), cells.line);
        if place < shown {
            plotted.push(IntervalRow::new(title.clone(), vec![cells.interval]));
            shown_pairs.push(ShownSequence { place, key, title, orders: cells.orders });
        }
    }
    grid.print_first(shown);
    draft.rank_rows("ranking", &ranks);
    draft.show_ranked(grid, &ranks);
    if plotted.len() > 1 {
        let caption = format!("{RATIO}s, with 95% confidence intervals.").into();
        let chart = Chart::forest_plot(RATIO, Scale::Ratio, RATIO, plotted);
        draft.show_ranked(Figure { name: "ratios", caption, chart }, &ranks);
    }
    match &results.histograms {
        Some(histograms) => show_gaps(input, histograms, panels, draft),
        None => draft.show(phrase!["Too few people start both for a histogram of the gaps."]),
    }
    show_subgroups(results, shown_pairs, everyone, draft);
    show_design(input, draft);
}

fn show_gaps(
    input: &Input,
    histograms: &GapHistograms,
    panels: Vec<(String, Vec<Vec<CellId>>)>,
    draft: &mut Draft,
) {
    let GapBins { width, count } = histograms.bins;
    let omitted = match histograms.of_pairs.contains(&None) {
        true => " Markers with too few people for these bars are not drawn.",
        false => "",
    };
    let cuts = (1 - count as i32..count as i32).map(|bin| (bin * width as i32).to_string());
    let cuts = cuts.map(|cut| cut.replace('-', "−")).collect();
    let open = if max_gap(input.analysis).is_none() {
        " The outer bars hold all longer gaps."
    } else {
        ""
    };
    draft.show_figure(
        "gaps",
        format!("People by the days from the start of the drug to that of the marker. Without an effect or a trend, the two sides are alike.{open}{omitted}"),
        Chart::Histograms(Histograms { axes: ["Days from the drug to the marker", "People"], cuts, series: vec!["People".to_owned()], panels }),
    );
}

impl SymmetryResults<'_> {
    /// The drug, if the study names just one.
    fn only_drug(&self) -> Option<&Item> {
        self.drugs.items.first().filter(|drug| self.drugs.items.len() == 1 && drug.system.is_none())
    }

    /// Those that tell a pair from the others.
    fn items_of(&self, pair: &RankedSequence) -> Vec<&Item> {
        let drug = self.only_drug().is_none().then(|| &self.drugs.items[pair.counts.drug]);
        drug.into_iter().chain([&self.markers.items[pair.counts.marker]]).collect()
    }
}

fn show_summary(input: &Input, results: &SymmetryResults, everyone: CountId, draft: &mut Draft) {
    let drug = results.only_drug().map_or("a drug".to_owned(), |drug| format!("“{}”", drug.name()));
    let mut text = format!(
        ", those were counted who started {drug} and a marker on different days, {}.",
        gap_words(input.analysis)
    );
    let mut items = results.drugs.items.iter().chain(&results.markers.items);
    if items.any(|item| item.system.is_some()) {
        let (least, _) = input.threshold("min_count");
        text += &format!(" A code is ranked if at least {least} did.");
    }
    if !results.markers.left_out.is_empty() {
        let lists = join(&results.markers.left_out, "and");
        text += &format!(" The codes that define the drug are not ranked: {lists}.");
    }
    draft.show(phrase!["Among ", input.population(everyone, &results.everyone), text]);
    if input.frame.index.iter().any(Option::is_none) {
        draft.show(caution(
            "The cohort has no index date, so there is no run-in: a first record counts as a start, even if use began before the data do.",
        ));
    }
}

fn empty_grid(results: &SymmetryResults, shown: usize) -> Grid {
    let which = match shown < results.pairs {
        true => format!(": the first {shown} of {}", thousands(results.pairs as u64)),
        false => String::new(),
    };
    let order = if shown > 1 { ", ranked by the lower limit" } else { "" };
    let subject = if results.only_drug().is_some() { "Marker" } else { "Drug / marker" };
    let headings =
        [subject, "Drug first", "Marker first", "Crude", "Null-effect", "Adjusted (95% CI)", "q"];
    let mut grid = Grid::new(format!("Sequence ratios{which}{order}."), headings);
    grid.note("Null-effect, the ratio that trends in use alone would give; Adjusted, the crude ratio over that; CI, Clopper and Pearson’s confidence interval; q, the exact p adjusted for a false-discovery rate over all that are ranked.");
    grid.note("What stays the same within a person cannot confound a ratio. A marker that leads to the drug, or that rules it out, does. A signal is not evidence of cause.");
    grid
}

/// Gives the bars, from the longest gap with the marker first to the longest with the drug first.
fn record_gaps(
    input: &Input,
    GapBins { width, count }: GapBins,
    histogram: &[Vec<Members>; 2],
    key: &str,
    orders: [CountId; 2],
    draft: &mut Draft,
) -> Vec<CellId> {
    let [after, before] = [0, 1].map(|side| {
        let bins = histogram[side].iter().map(|bin| draft.count_kept(bin, Keep::Minor));
        let bins = Vec::from_iter(bins);
        draft.sum(orders[side], bins.iter().copied());
        (0..count).zip(bins)
    });
    let before = before.rev().map(|(bin, people)| (bin, people, "before"));
    let bars = before.chain(after.map(|(bin, people)| (bin, people, "after")));
    Vec::from_iter(bars.map(|(bin, people, side)| {
        let first = bin * width + 1;
        let days = match max_gap(input.analysis) {
            _ if bin + 1 < count => format!("{first} to {}", first + width - 1),
            Some(last) => format!("{first} to {last}"),
            None => format!("{first} or more"),
        };
        draft.row("gaps", format!("{key} / {days} days {side}"), [("n", people.into())]);
        people.into()
    }))
}

fn show_design(input: &Input, draft: &mut Draft) {
    let gap = max_gap(input.analysis).map(Step::Days);
    let bars = [
        ("Start of the drug", BarKind::Exposure, Some(Step::ZERO), Some(Step::ZERO)),
        ("Marker first", BarKind::Outcome, gap.map(Step::reversed), Some(Step::Days(-1))),
        ("Drug first", BarKind::Outcome, Some(Step::Days(1)), gap),
    ];
    let bars = bars.map(|(label, kind, from, to)| Bar {
        label: label.to_owned(),
        kind,
        from,
        to,
        is_updated: false,
    });
    let caption = "Design of the analysis: the days on which a marker’s start counts, with the drug’s start as the index date. The axis is not to scale.";
    draft.show_figure("design", caption, Chart::Timeline(bars.into()));
}
