//! The commonest histories, and what came next after each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::base::members::Members;
use crate::frame::Item;
use crate::methods::shared::input::Input;
use crate::methods::shared::paths::Path;
use crate::phrase;
use crate::results::*;

const LIKELIEST: usize = 3;
const MOST_HISTORIES: usize = 1000;

/// The items of each day.
type History = Vec<Vec<u32>>;

/// A history, with the rows that start with it. A person's are together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Branch {
    size: Reverse<u64>,
    history: History,
    count: CountId,
    rows: Vec<usize>,
}

fn words(history: &[Vec<u32>], items: &[&Item], of_item: fn(&Item) -> String) -> String {
    let of_day = |day: &Vec<u32>| {
        Vec::from_iter(day.iter().map(|item| of_item(items[*item as usize]))).join(" + ")
    };
    Vec::from_iter(history.iter().map(of_day)).join(" > ")
}

/// The histories that are one day longer and may be named, the commonest first, and the count of
/// all who go on.
fn extend(
    input: &Input,
    draft: &mut Draft,
    paths: &[Path],
    branch: &Branch,
) -> (Vec<Branch>, CountId) {
    let count =
        |rows: &[usize]| Members::from_iter(rows.iter().map(|row| input.frame.person[*row]));
    let next = |row: &usize| paths[*row].steps().nth(branch.history.len());
    let (going_on, ended): (Vec<usize>, Vec<usize>) =
        branch.rows.iter().partition(|row| next(row).is_some());
    let continuing = draft.margins(branch.count, [count(&going_on), count(&ended)])[0];
    let mut by_next: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
    going_on
        .iter()
        .for_each(|row| by_next.entry(next(row).unwrap_or_default()).or_default().push(*row));
    by_next.retain(|_, rows| input.policy.may_name(count(rows).people));
    let rare = Vec::from_iter(
        going_on
            .iter()
            .copied()
            .filter(|row| !by_next.contains_key(&next(row).unwrap_or_default())),
    );
    let ids = draft.partition(continuing, by_next.values().chain([&rare]).map(|rows| count(rows)));
    let longer = |((day, rows), count): ((Vec<u32>, Vec<usize>), CountId)| Branch {
        size: Reverse(input.policy.rank(rows.len() as u64)),
        history: [&branch.history[..], &[day]].concat(),
        count,
        rows,
    };
    let mut branches = Vec::from_iter(by_next.into_iter().zip(ids).map(longer));
    branches.sort();
    (branches, continuing)
}

pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    paths: &[Path],
    items: &[&Item],
    everyone: CountId,
) {
    let root = Branch {
        size: Reverse(0),
        history: Vec::new(),
        count: everyone,
        rows: input.frame.rows_by_person(),
    };
    let mut waiting =
        BinaryHeap::from_iter(extend(input, draft, paths, &root).0.into_iter().map(Reverse));
    let mut grid = Grid::new(
        "The commonest histories, and what was observed to come next.",
        ["History", "Likeliest next", "Second", "Third", "n", "With a next item"],
    );
    grid.text_columns += LIKELIEST;
    let key_of = |history: &[Vec<u32>]| words(history, items, |item| item.key.clone());
    let mut ranks = Vec::new();
    let mut next_ranks = Vec::new();
    while let Some(Reverse(branch)) =
        waiting.pop().filter(|_| grid.rows.len() < input.kept_and_shown().1.min(MOST_HISTORIES))
    {
        let (longer, continuing) = extend(input, draft, paths, &branch);
        if longer.is_empty() {
            continue;
        }
        let (key, mut line) = (key_of(&branch.history), Vec::new());
        let label = draft.text(words(&branch.history, items, Item::name), &Basis::default());
        draft.row(
            "histories",
            &key,
            [("label", label), ("n", branch.count.into()), ("continuing", continuing.into())],
        );
        ranks.push(Rank::greatest_first(branch.count, &key));
        for next in longer.iter().take(LIKELIEST) {
            let (day, percent) =
                (&next.history[branch.history.len()..], draft.percent(next.count, continuing));
            let label = draft.text(words(day, items, Item::name), &Basis::default());
            let key = format!("{key} / {}", key_of(day));
            next_ranks.push(Rank::greatest_first(next.count, &key));
            draft.row(
                "next",
                key,
                [("label", label), ("n", next.count.into()), ("percent", percent)],
            );
            line.push(phrase![words(day, items, Item::title), " (", percent, "%)"]);
        }
        line.resize(LIKELIEST, Phrase::default());
        grid.row(
            words(&branch.history, items, Item::title),
            line.into_iter().chain([branch.count.into(), continuing.into()]),
        );
        waiting.extend(longer.into_iter().map(Reverse));
    }
    draft.rank_rows("histories", &ranks);
    draft.rank_rows("next", &next_ranks);
    if !grid.rows.is_empty() {
        grid.note("A history is all that someone had so far, in order. Percentages are of those with a next item, so they are not risks.");
        draft.show_ranked(grid, &ranks);
    }
}
