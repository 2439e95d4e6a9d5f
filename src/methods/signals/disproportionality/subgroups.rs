//! Shows the ranking within each group, and how the first rows differ between groups.

use super::compute::{MOST_FOLLOWED, SignalResults};
use super::table::{CORRECTED, RankingCells};
use crate::base::text::capitalised;
use crate::methods::shared::disproportion::measures::heterogeneity;
use crate::methods::shared::groups::by_words;
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::PairCount;
use crate::phrase;
use crate::results::*;

const MOST_SHOWN: usize = 10;
const MOST_PLOTTED_LINES: usize = 30;

pub(super) fn show_subgroups(
    input: &Input,
    results: &SignalResults,
    everyone: CountId,
    overall: &RankingCells,
    draft: &mut Draft,
) {
    if results.subgroups.is_empty() {
        return;
    }
    let mut groups = Vec::new();
    for ((group, ranking), size) in
        results.subgroups.iter().zip(record_sizes(results, everyone, draft))
    {
        let frequent =
            draft.number(ranking.frequent as f64, Format::Whole, &Basis::resting_on([size]));
        draft.row("groups", &group.key, [("n", size.into()), ("pairs", frequent)]);
        let mut cells = RankingCells::new(input, results, ranking, size, draft);
        cells.record("subgroups", &format!(" / {}", group.key), draft);
        let shown = ranking.shown(input).min(MOST_SHOWN);
        if shown > 0 {
            let ending = phrase![format!(", in the group “{}” (n = ", group.title), size, ")"];
            let mut grid = cells.grid(shown, shown, ending, draft);
            grid.note("Each row is compared with the rest of this group. The measures are as in the first table.");
            grid.explain_mark('†', CORRECTED);
            draft.show_ranked(grid, &cells.ranks[..shown]);
        }
        groups.push(cells);
    }
    if input.policy.is_masking() {
        overall.record_sums_of(&groups, draft);
    }
    let plotted = results.overall.leading(input, (MOST_PLOTTED_LINES / (groups.len() + 1)).max(1));
    let mut lines = Vec::new();
    for pair in results.overall.leading(input, MOST_FOLLOWED) {
        let p = record_interaction(results, &groups, pair, draft);
        if plotted.iter().any(|other| other.key() == pair.key()) {
            lines.extend(forest_lines(results, &groups, pair, p));
        }
    }
    let chart = Intervals {
        details: vec![capitalised(input.extraction.subjects.plural()), "p".to_owned()],
        ..Intervals::new("Reporting odds ratio", Scale::Ratio, vec!["ROR".to_owned()], lines)
    };
    let caption = format!(
        "Reporting odds ratios of the first rows of the whole ranking{}, with 95% intervals. p is of Woolf’s test that the groups have one ratio.",
        by_words(input)
    );
    if !plotted.is_empty() {
        draft.show_figure("subgroups", caption, Chart::Intervals(chart));
    }
}

/// Someone with several entries may be in several groups.
fn record_sizes(results: &SignalResults, everyone: CountId, draft: &mut Draft) -> Vec<CountId> {
    let sizes = results.subgroups.iter().map(|(_, ranking)| &ranking.everyone);
    let known = sizes.clone().cloned().reduce(|sum, size| sum.with(&size)).unwrap_or_default();
    if !results.overall.everyone.contains(&known) {
        return sizes.map(|size| draft.count_kept(size, Keep::Margin)).collect();
    }
    let unknown = results.overall.everyone.without(&known);
    let parts = draft.partition(everyone, sizes.chain([&unknown]));
    parts[..parts.len() - 1].iter().map(|size| draft.keep(*size, Keep::Margin)).collect()
}

fn place_of(pair: PairCount, group: &RankingCells) -> usize {
    group.ranking.position(pair).expect("each group has the followed pairs")
}

/// Gives the p.
fn record_interaction(
    results: &SignalResults,
    groups: &[RankingCells],
    pair: PairCount,
    draft: &mut Draft,
) -> CellId {
    let places = Vec::from_iter(groups.iter().map(|group| (group, place_of(pair, group))));
    let test =
        heterogeneity(places.iter().map(|(group, at)| group.ranking.signals[*at].measures.table));
    let basis = Basis::of_test(places.iter().flat_map(|(group, at)| group.rows[*at].counts));
    let [p, log10_p] = draft.p_value(test.map(|test| test.ln_p()), &basis);
    draft.row("interaction", results.key_of(pair), [("p", p), ("log10_p", log10_p)]);
    p
}

fn forest_lines(
    results: &SignalResults,
    groups: &[RankingCells],
    pair: PairCount,
    p: CellId,
) -> Vec<IntervalRow> {
    let heading = IntervalRow {
        details: vec![Phrase::default(), p.into()],
        ..IntervalRow::new(results.short_title(pair), Vec::new())
    };
    let lines = groups.iter().zip(&results.subgroups).map(|(cells, (group, _))| {
        let row = &cells.rows[place_of(pair, cells)];
        IntervalRow {
            details: vec![row.counts[0].into()],
            ..IntervalRow::new(format!("\u{2003}{}", group.title), vec![row.measured.ror])
        }
    });
    [heading].into_iter().chain(lines).collect()
}
