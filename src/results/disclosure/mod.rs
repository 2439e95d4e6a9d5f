//! Disclosure control, of a whole report at once. It knows no method, only the people of each count
//! and the counts that each number is made from.

mod cells;
mod counts;
mod equal_parts;
mod equations;
mod gathered;
mod ranges;
mod relations;
mod steps;

use super::draft::{CellId, Draft, Place};
use super::{Policy, Published, Shown};
use cells::Publisher;
use gathered::Gathered;
pub(super) use steps::round_down;

/// Gives the drafts in their order, without those of variants, which are only quoted.
pub fn publish(drafts: Vec<Draft>, policy: Policy) -> Vec<Published> {
    let gathered = &Gathered::new(&drafts, policy);
    let decisions = &counts::decide(gathered, policy);
    let cells_of = |(position, draft): (usize, &Draft)| {
        if draft.place == Place::Variant {
            return None;
        }
        let show = |cell: usize| -> Shown {
            let (draft, cell) = gathered.origin(position, CellId(cell));
            let publisher = Publisher { gathered, decisions, draft, policy };
            publisher.show(cell.0, &drafts[draft].cells[cell.0])
        };
        Some(Vec::from_iter((0..draft.cells.len()).map(show)))
    };
    let cells = Vec::from_iter(drafts.iter().enumerate().map(cells_of));
    let with_cells = drafts.into_iter().zip(cells);
    let published = |(mut draft, cells): (Draft, Option<Vec<Shown>>)| {
        let cells = cells?;
        if policy.is_masking() {
            draft.layout.sort_rankings(&cells);
        }
        Some(Published::new(draft.layout, cells))
    };
    with_cells.filter_map(published).collect()
}

#[cfg(test)]
mod tests;
