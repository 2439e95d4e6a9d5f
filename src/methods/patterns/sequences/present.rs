//! The table of sequences, with their reverses if there are cases, and otherwise a diagram of flows.

use super::compute::{SequenceResults, companions};
use crate::frame::Item;
use crate::methods::patterns::table::{CASE_HEADINGS, PatternTable};
use crate::methods::shared::flows;
use crate::methods::shared::input::Input;
use crate::results::{Draft, Grid, Rank};

/// How many of the first sequences stand beside their reverses and single items.
const MOST_COMPARED: usize = 5;

pub(super) fn present(input: &Input, results: &SequenceResults, draft: &mut Draft) {
    let SequenceResults { entries, ranking, max_gap, .. } = results;
    let onsets = if results.is_first_only { "its first day only" } else { "all its days" };
    let gap = max_gap.map(|gap| format!(", and one step follows another within {gap}"));
    let rule = format!(
        "Each item counts on {onsets}{}. “>” means on a later day, and “+” on the same day.",
        gap.unwrap_or_default()
    );
    let mut table = PatternTable::new(input, (entries, ranking), ("sequences", &rule), draft);
    let ranks = table.write(&|_, _, _| None, draft);
    if entries.has_cases {
        results.unranked.iter().for_each(|row| table.add_counts(row, draft));
        write_beside(results, &table, &ranks[..ranking.shown(input).len()], draft);
    }
    table.declare_overlaps(results.is_first_only && max_gap.is_none(), draft);
    if let Some(flows) = &results.flows {
        // With a maximum gap, a step of the diagram need not be a sequence.
        let longest = 2 - usize::from(max_gap.is_some());
        let wholes = table.counts.iter().filter(|(pattern, _)| {
            pattern.len() <= longest && pattern.iter().all(|set| set.len() == 1)
        });
        let wholes = wholes.map(|(pattern, counts)| (pattern.concat(), counts.with[0])).collect();
        flows::present(input, flows, draft, table.sizes[0], &wholes);
    }
}

/// `ranks` are those of the rows shown.
fn write_beside(
    results: &SequenceResults,
    table: &PatternTable,
    ranks: &[Rank],
    draft: &mut Draft,
) {
    let rows = &results.ranking.rows;
    let headings = &CASE_HEADINGS[..CASE_HEADINGS.len() - 1];
    let caption = "The first sequences, each beside its reverse and its single items.";
    let mut grid = Grid::new(caption, headings.iter().copied());
    let mut room = MOST_COMPARED;
    let mut shown_ranks = Vec::new();
    let mut all_ranks = Vec::new();
    for (leader, rank) in rows.iter().zip(ranks) {
        let companions = companions(&leader.pattern);
        if companions.is_empty() {
            continue;
        }
        let is_shown = leader.explained_by.is_none() && room > 0;
        room -= usize::from(is_shown);
        for pattern in [&leader.pattern].into_iter().chain(&companions) {
            let row = rows.iter().chain(&results.unranked).find(|row| row.pattern == *pattern);
            let address = ("beside", format!("{} / {}", rank.key, table.key(pattern)));
            let row = row.expect("it was counted");
            let mut cells = table.write_row(address, row, &|_, _, _| None, draft).cells;
            cells.truncate(headings.len() - 1);
            all_ranks.push(rank.clone());
            shown_ranks.extend(is_shown.then(|| rank.clone()));
            match (is_shown, *pattern == leader.pattern) {
                (false, _) => {}
                (true, true) => grid.row(table.words(pattern, Item::title), cells),
                (true, false) => grid.indented_row(table.words(pattern, Item::title), cells),
            }
        }
    }
    draft.rank_rows("beside", &all_ranks);
    if !grid.rows.is_empty() {
        grid.note("A single item counts everyone who has it, with or without the others. If the order matters, a sequence stands above both its reverse and its items.");
        draft.show_ranked(grid, &shown_ranks);
    }
}
