//! Disclosure control, of a whole report at once. It knows no method, only the people of each count
//! and the counts that each number is made from.

mod cells;
mod counts;
mod differences;
mod equal_parts;
mod equations;
mod exclusions;
mod gathered;
mod narrow_sets;
mod ranges;
mod relations;
mod steps;

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::draft::DraftCell;
use super::{CellId, Draft, Place, Policy, Published, Rounded, Shown};
use cells::Publisher;
use gathered::ReportCounts;
pub(super) use steps::round_down;

/// For each draft that is not a variant's, what its cells show.
type ReportCells = Vec<Option<Vec<Shown>>>;

/// Gives the drafts in their order, without those of variants, which are only quoted.
pub fn publish(drafts: Vec<Draft>, policy: Policy) -> Vec<Published> {
    let gathered = ReportCounts::new(&drafts, policy);
    let orders = gathered.orders().into_par_iter();
    let choices: Vec<ReportCells> =
        orders.map(|order| show_cells(&drafts, &gathered, order, policy)).collect();
    let cells = choices.into_iter().min_by_key(|cells| count_coarse(&drafts, cells));
    let cells = cells.expect("the counts have an order");
    let mut published = Vec::new();
    for (mut draft, cells) in drafts.into_iter().zip(cells) {
        let Some(cells) = cells else { continue };
        if policy.is_masking() {
            draft.layout.sort_rankings(&cells);
        }
        published.push(Published::new(draft.layout, cells));
    }
    published
}

fn show_cells(
    drafts: &[Draft],
    gathered: &ReportCounts,
    order: Vec<usize>,
    policy: Policy,
) -> ReportCells {
    let decisions = &counts::decide(gathered, order, policy);
    Vec::from_iter(drafts.iter().enumerate().map(|(position, draft)| {
        let publisher = Publisher { gathered, decisions, draft: position, policy };
        let cells = (0..draft.cells.len()).map(|cell| show_cell(drafts, &publisher, CellId(cell)));
        (draft.place != Place::Variant).then(|| Vec::from_iter(cells))
    }))
}

fn show_cell(drafts: &[Draft], publisher: &Publisher, cell: CellId) -> Shown {
    let (draft, cell) = publisher.gathered.origin(publisher.draft, cell);
    let publisher = Publisher { draft, ..*publisher };
    match &drafts[draft].cells[cell.0] {
        DraftCell::Verdict(judged, limit) => limit.verdict(show_cell(drafts, &publisher, *judged)),
        other => match publisher.show(cell.0, other) {
            Shown::Rounded(rounded) if is_exceeded(drafts, &publisher, cell, rounded.value) => {
                Shown::Rounded(Rounded { is_coarse: true, ..rounded })
            }
            shown => shown,
        },
    }
}

/// Whether a cell is the greatest of others, and is rounded to less than one of them.
fn is_exceeded(drafts: &[Draft], publisher: &Publisher, cell: CellId, value: f64) -> bool {
    let maxima = drafts[publisher.draft].maxima.iter().filter(|(greatest, _)| *greatest == cell);
    let others = maxima.flat_map(|(_, others)| others);
    let mut numbers = others.filter_map(|other| show_cell(drafts, publisher, *other).number());
    numbers.any(|number| number.abs() > value)
}

/// Among the numbers that the report prints or draws.
fn count_coarse(drafts: &[Draft], cells: &ReportCells) -> usize {
    let of_drafts = drafts.iter().zip(cells).filter_map(|(draft, cells)| {
        let cells = cells.as_ref()?;
        let exhibited = BTreeSet::from_iter(draft.layout.exhibited().map(|cell| cell.0));
        Some(exhibited.into_iter().filter(|cell| cells[*cell].is_coarse()).count())
    });
    of_drafts.sum()
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_zeros;
