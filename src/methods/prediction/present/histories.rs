//! The table of the commonest histories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::frame::Item;
use crate::methods::prediction::compute::NextEventResults;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

const LIKELIEST: usize = 3;

fn words(history: &[Vec<u32>], items: &[&Item], of_item: fn(&Item) -> String) -> String {
    let days = history.iter().map(|day| {
        Vec::from_iter(day.iter().map(|item| of_item(items[*item as usize]))).join(" + ")
    });
    Vec::from_iter(days).join(" > ")
}

pub fn present(input: &Input, results: &NextEventResults, draft: &mut Draft, everyone: CountId) {
    let items = &results.items;
    let mut grid = Grid::new(
        "The commonest histories, and what was observed to come next.",
        ["History", "Likeliest next", "Second", "Third", "n", "With a next item"],
    );
    grid.text_columns += LIKELIEST;
    let key_of = |history: &[Vec<u32>]| words(history, items, |item| item.key.clone());
    let mut ranks = Vec::new();
    let mut next_ranks = Vec::new();
    // Each history is counted among the continuations of the one before it.
    let mut counts = BTreeMap::from([(Vec::new(), everyone)]);
    for found in &results.histories {
        let history = &found.history;
        let count = counts[history];
        let continuing = draft.margins(count, [&found.continuing, &found.ended])[0];
        let ids = draft.partition(continuing, found.next.values().chain([&found.rare]));
        let mut next = Vec::from_iter(found.next.keys().map(std::slice::from_ref).zip(ids));
        counts.extend(next.iter().map(|(day, count)| ([&history[..], day].concat(), *count)));
        if history.is_empty() || next.is_empty() {
            continue;
        }
        let key = key_of(history);
        let label = draft.label(words(history, items, Item::name));
        let cells = [("label", label), ("n", count.into()), ("continuing", continuing.into())];
        draft.row("histories", &key, cells);
        ranks.push(Rank::greatest_first(count, &key));

        next.sort_by_key(|(_, count)| Reverse(input.policy.rank(draft.rows(*count))));
        let mut line = vec![Phrase::default(); LIKELIEST];
        for ((day, count), cell) in next.into_iter().zip(&mut line) {
            let percent = draft.percent(count, continuing);
            let label = draft.label(words(day, items, Item::name));
            let key = format!("{key} / {}", key_of(day));
            next_ranks.push(Rank::greatest_first(count, &key));
            draft.row("next", key, [("label", label), ("n", count.into()), ("percent", percent)]);
            *cell = phrase![words(day, items, Item::title), " (", percent, "%)"];
        }
        line.extend([count, continuing].map(Phrase::from));
        grid.row(words(history, items, Item::title), line);
    }
    draft.rank_rows("histories", &ranks);
    draft.rank_rows("next", &next_ranks);
    if !grid.rows.is_empty() {
        grid.note("A history is all that someone had so far, in order. Percentages are of those with a next item, so they are not risks.");
        draft.show_ranked(grid, &ranks);
    }
}
