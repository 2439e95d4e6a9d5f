//! Reads the columns of some frames for one batch, and joins the batches.

use std::sync::Arc;

use rayon::prelude::*;

use super::domain::{Domain, NodeValues};
use super::entries::Entries;
use super::follow_up::{Pieces, follow, horizons, split};
use super::items::{ItemCatalogue, ItemsPart};
use super::repeats::{follow_repeats, overlaps};
use super::variables::{self, VariablePart, concat_shared, variable};
use crate::base::day::Day;
use crate::data::Inventory;
use crate::frame::{FollowUp, Frame, TimeAtRisk};
use crate::plan::*;

/// Some columns for the rows of a frame. They may be those of several frames with the same rows.
#[derive(Clone)]
pub(super) struct ColumnsRequest<'a> {
    /// Only its cohorts, its `split:` and its repeated events count.
    pub rows: &'a FrameRequest,
    pub columns: Vec<&'a ColumnRequest>,
    pub items: Vec<&'a ItemsRequest>,
    pub outcomes: Vec<&'a FollowUpRequest>,
}

impl<'a> From<&'a FrameRequest> for ColumnsRequest<'a> {
    fn from(rows: &'a FrameRequest) -> Self {
        ColumnsRequest {
            rows,
            columns: rows.columns.iter().collect(),
            items: rows.items.iter().collect(),
            outcomes: rows.follow_up.iter().collect(),
        }
    }
}

impl ColumnsRequest<'_> {
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        let items = self.items.iter().flat_map(|items| &items.sources).map(ItemSource::events);
        let outcomes = self.outcomes.iter().flat_map(|outcome| outcome.roots());
        let splits = self.rows.splits.iter().chain(&self.rows.cuts).copied();
        self.columns.iter().map(|column| column.node).chain(items).chain(outcomes).chain(splits)
    }
}

/// The rows of one cohort in one batch.
#[derive(Default)]
pub(super) struct FramePart<'a> {
    pub cohort: u32,
    /// Each row's entry, counted from 0 in this part.
    pub entry: Vec<u32>,
    pub person: Vec<u32>,
    pub index: Vec<Option<Day>>,
    pub exit: Vec<Option<Day>>,
    pub columns: Vec<VariablePart<'a>>,
    pub items: Vec<ItemsPart>,
    pub outcomes: Vec<Vec<TimeAtRisk>>,
}

impl<'a> FramePart<'a> {
    /// Starts a part with a row for each entry.
    pub fn of_entries(
        entries: usize,
        columns: Vec<VariablePart<'a>>,
        outcomes: Vec<Vec<TimeAtRisk>>,
    ) -> Self {
        FramePart { entry: (0..entries as u32).collect(), columns, outcomes, ..Self::default() }
    }

    /// Starts a part with a row for each piece. Neighbours that differ in no column become one.
    /// `outcomes` have a time for each entry.
    pub fn of_pieces(
        pieces: &Pieces,
        columns: &[NodeValues<'a>],
        outcomes: &[Vec<TimeAtRisk>],
    ) -> Self {
        let kept = distinct_pieces(pieces, columns);
        let outcomes = outcomes.iter().map(|times| pieces.times(&kept, times));
        Self::of_rows(pieces, &kept, columns, outcomes.collect())
    }

    /// As [`FramePart::of_pieces`], for one outcome that repeats, with each entry's intervals.
    pub fn of_repeats(
        pieces: &Pieces,
        columns: &[NodeValues<'a>],
        intervals: &[Vec<TimeAtRisk>],
    ) -> Self {
        let (rows, times) = overlaps(pieces, &distinct_pieces(pieces, columns), intervals);
        Self::of_rows(pieces, &rows, columns, vec![times])
    }

    /// `rows` has the piece of each row.
    fn of_rows(
        pieces: &Pieces,
        rows: &[u32],
        columns: &[NodeValues<'a>],
        outcomes: Vec<Vec<TimeAtRisk>>,
    ) -> Self {
        FramePart {
            entry: rows.iter().map(|piece| pieces.owners[*piece as usize]).collect(),
            columns: columns.iter().map(|all| VariablePart::new(&all.gathered(rows))).collect(),
            outcomes,
            ..Self::default()
        }
    }

    pub fn each_row<T>(&self, of_entry: impl Fn(usize) -> T) -> Vec<T> {
        self.entry.iter().map(|entry| of_entry(*entry as usize)).collect()
    }
}

/// Each entry's first piece, and those that differ in some column from the one before.
fn distinct_pieces(pieces: &Pieces, columns: &[NodeValues]) -> Vec<u32> {
    let kept = (0..pieces.owners.len()).filter(|piece| {
        pieces.is_first(*piece) || !columns.iter().all(|column| column.repeats(*piece))
    });
    kept.map(|piece| piece as u32).collect()
}

pub(super) struct FrameReader<'a> {
    pub request: ColumnsRequest<'a>,
    /// One for each of its settings of items.
    pub catalogues: Vec<ItemCatalogue>,
}

impl<'r> FrameReader<'r> {
    pub fn new(
        request: ColumnsRequest<'r>,
        extraction: &Extraction,
        inventory: &Inventory,
    ) -> Self {
        let catalogues =
            request.items.iter().map(|items| ItemCatalogue::new(items, extraction, inventory));
        FrameReader { catalogues: catalogues.collect(), request }
    }

    /// `stacked` is a position among the request's cohorts.
    pub fn read<'a>(
        &self,
        stacked: usize,
        entries: &Entries,
        domain: &Domain<'_, 'a>,
    ) -> FramePart<'a> {
        let ColumnsRequest { rows, columns, items, outcomes } = &self.request;
        let horizons = horizons(domain.shared.extraction, rows.cohorts[stacked]);
        let times = outcomes.iter().map(|outcome| follow(outcome, &horizons, entries, domain));
        let times = Vec::from_iter(times);
        let part = if times.is_empty() || !rows.has_pieces() {
            let columns = columns.iter().map(|column| VariablePart::of_node(column.node, domain));
            FramePart::of_entries(domain.rows(), columns.collect(), times)
        } else {
            let pieces = split(rows, &times, entries, domain);
            let intervals =
                rows.repeats().map(|repeats| follow_repeats(repeats, &times[0], entries, domain));
            let domain = domain.pieces(&pieces.first_days, &pieces.owners);
            let values = Vec::from_iter(columns.iter().map(|column| domain.values(column.node)));
            match intervals {
                Some(intervals) => FramePart::of_repeats(&pieces, &values, &intervals),
                None => FramePart::of_pieces(&pieces, &values, &times),
            }
        };
        let items = items.iter().zip(&self.catalogues);
        FramePart {
            cohort: stacked as u32,
            person: part.each_row(|entry| domain.people[entry]),
            index: part.each_row(|entry| entries.index[entry]),
            exit: part.each_row(|entry| entries.exit[entry]),
            items: items.map(|(items, all)| all.read(items, domain, &entries.exit)).collect(),
            ..part
        }
    }

    /// The parts come by cohort, and then by person.
    pub fn assemble(self, mut parts: Vec<FramePart>, inventory: &Inventory) -> Frame {
        let ColumnsRequest { rows: request, columns, items, outcomes } = &self.request;
        let mut earlier = 0;
        for part in &mut parts {
            part.entry.iter_mut().for_each(|entry| *entry += earlier);
            earlier = part.entry.last().map_or(earlier, |last| last + 1);
        }
        let ((person, entry), (index, exit)) = rayon::join(
            || (concat_each(&parts, |part| &part.person), concat_each(&parts, |part| &part.entry)),
            || (concat_each(&parts, |part| &part.index), concat_each(&parts, |part| &part.exit)),
        );
        let of_columns = take_each(&mut parts, |part| &mut part.columns);
        let variables = columns.par_iter().zip(of_columns).map(|(column, parts)| {
            variable(column, variables::join(column, &person, parts, inventory))
        });
        let of_items = take_each(&mut parts, |part| &mut part.items);
        let items = (items.iter().zip(self.catalogues).zip(of_items))
            .map(|((items, catalogue), parts)| Arc::new(catalogue.assemble(items, parts)));
        let of_outcomes = take_each(&mut parts, |part| &mut part.outcomes);
        let outcomes = outcomes.par_iter().zip(of_outcomes).map(|(outcome, parts)| FollowUp {
            name: outcome.naming.name.clone(),
            label: outcome.naming.label.clone(),
            has_window: outcome.risk_to.is_some(),
            has_competitor: outcome.competing.is_some(),
            repeats: outcome.repeats.is_some(),
            entries: parts.concat(),
        });
        let cohorts = Vec::from_iter(parts.iter().map(|part| vec![part.cohort; part.entry.len()]));
        let (variables, (outcomes, cohort)) = rayon::join(
            || variables.collect(),
            || (outcomes.map(Arc::new).collect(), concat_shared(&cohorts)),
        );
        Frame {
            variables,
            items: items.collect(),
            outcomes,
            cohort,
            entry,
            index,
            exit,
            person,
            is_split: !request.splits.is_empty(),
            weights: None,
        }
    }
}

fn concat_each<P, T: Copy + Default>(parts: &[P], column_of: fn(&P) -> &Vec<T>) -> Arc<[T]> {
    concat_shared(&Vec::from_iter(parts.iter().map(column_of)))
}

/// From some columns of each part, to the parts of each of those columns.
fn take_each<P, T>(parts: &mut [P], columns_of: impl Fn(&mut P) -> &mut Vec<T>) -> Vec<Vec<T>> {
    let mut by_column = Vec::new();
    for columns in parts.iter_mut().map(columns_of) {
        by_column.resize_with(columns.len(), Vec::new);
        by_column.iter_mut().zip(columns.drain(..)).for_each(|(all, part)| all.push(part));
    }
    by_column
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Ending::{self, *};

    fn time(start: i32, end: i32, ending: Ending) -> TimeAtRisk {
        TimeAtRisk { start, end, ending, is_whole: false, days_to_later_event: None }
    }

    #[test]
    fn each_outcome_has_its_part_of_the_pieces_that_all_share() {
        let mut pieces = Pieces::default();
        pieces.add(0, None, &[0, 10, 20, 30]);
        pieces.add(1, None, &[0, 5]);
        let exposed = [false, true, true, false, false, true].map(Some);
        let outcomes = [
            vec![time(0, 40, Event), time(0, 9, Censored)],
            vec![time(0, 10, Competing), time(0, -3, NoTimeAtRisk)],
            vec![time(20, 35, Event), time(29, 2, BeforeWindow)],
        ];
        let part = FramePart::of_pieces(&pieces, &[NodeValues::Truths(exposed.into())], &outcomes);
        assert_eq!(part.entry, [0, 0, 0, 1, 1]);
        let none = |day| time(day, day, NoTimeAtRisk);
        let censored = |start, end| time(start, end, Censored);
        let expected = [
            [
                censored(0, 10),
                censored(10, 30),
                time(30, 40, Event),
                censored(0, 5),
                censored(5, 9),
            ],
            [time(0, 10, Competing), none(10), none(30), time(0, -3, NoTimeAtRisk), none(5)],
            [none(0), censored(20, 30), time(30, 35, Event), time(29, 2, BeforeWindow), none(5)],
        ];
        assert_eq!(part.outcomes, expected);
    }
}
