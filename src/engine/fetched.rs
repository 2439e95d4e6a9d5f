//! Makes frames of the rows that another engine has extracted, by the same steps as the built-in one.

use std::rc::Rc;

use super::domain::NodeValues;
pub use super::entries::without_exits;
use super::follow_up::{Pieces, horizons, time_at_risk};
use super::frames::{FramePart, FrameReader};
pub use super::items::FetchedItem;
use super::repeats::intervals;
use super::variables::VariablePart;
use crate::base::day::{Day, Step};
use crate::base::diagnostic::Diagnostic;
use crate::data::Inventory;
use crate::frame::{Frame, TimeAtRisk};
use crate::plan::{Extraction, FollowUpRequest, FrameRequest, RepeatedEvents};

/// One cohort's part of a frame.
#[derive(Default)]
pub struct Fetched {
    /// In order. Under `split:` there is one for each piece.
    pub rows: Vec<FetchedRow>,
    pub columns: Vec<FetchedColumn>,
    pub items: Vec<Vec<FetchedItem>>,
    /// Of an outcome that repeats: each entry with each day of an event, in order.
    pub repeated_events: Vec<(u32, Day)>,
}

#[derive(Clone, Copy)]
pub struct FetchedRow {
    pub person: u32,
    /// Counts from 0.
    pub entry: u32,
    /// Of a piece.
    pub first_day: Option<Day>,
    pub index: Option<Day>,
    pub exit: Option<Day>,
    pub event: Option<Day>,
    pub competing: Option<Day>,
    pub later_event: Option<Day>,
}

pub enum FetchedColumn {
    Truths(Vec<Option<bool>>),
    Numbers(Vec<Option<f64>>),
    Texts(Vec<Option<String>>),
}

pub fn assemble(
    extraction: &Extraction,
    request: &FrameRequest,
    parts: Vec<Fetched>,
    inventory: &Inventory,
) -> Result<Frame, Diagnostic> {
    let reader = FrameReader::new(request.into(), extraction, inventory);
    let parts = parts.into_iter().enumerate();
    let parts = parts.map(|(stacked, fetched)| fetched.into_part(&reader, stacked, extraction));
    let parts = parts.collect::<Result<_, _>>()?;
    Ok(reader.assemble(parts, inventory))
}

impl Fetched {
    fn into_part(
        self,
        reader: &FrameReader,
        stacked: usize,
        extraction: &Extraction,
    ) -> Result<FramePart<'static>, Diagnostic> {
        let Fetched { rows, columns, items, repeated_events } = self;
        let request = reader.request.rows;
        let cohort = request.cohorts[stacked];
        if extraction.reads_exit(request) && rows.iter().any(|row| row.exit.is_none()) {
            return Err(without_exits(&extraction.cohorts[cohort.0]));
        }
        let entries = Vec::from_iter(rows.chunk_by(|one, other| one.entry == other.entry));
        let columns = Vec::from_iter(columns.into_iter().map(|column| match column {
            FetchedColumn::Truths(truths) => NodeValues::Truths(truths.into()),
            FetchedColumn::Numbers(numbers) => NodeValues::Numbers(numbers.into()),
            FetchedColumn::Texts(texts) => {
                NodeValues::Texts(Rc::from_iter(texts.into_iter().map(|text| text.map(Into::into))))
            }
        }));
        let part = match &request.follow_up {
            Some(outcome) => {
                let (pieces, times) = follow(outcome, &horizons(extraction, cohort), &entries);
                match outcome.repeats {
                    Some(RepeatedEvents { pause, .. }) => {
                        let intervals = follow_repeats(&entries, &times, &repeated_events, pause);
                        FramePart::of_repeats(&pieces, &columns, &intervals)
                    }
                    None => FramePart::of_pieces(&pieces, &columns, &[times]),
                }
            }
            None => FramePart::of_entries(
                entries.len(),
                columns.iter().map(VariablePart::new).collect(),
                Vec::new(),
            ),
        };
        let items = reader.catalogues.iter().zip(items);
        Ok(FramePart {
            cohort: stacked as u32,
            person: part.each_row(|entry| entries[entry][0].person),
            index: part.each_row(|entry| entries[entry][0].index),
            exit: part.each_row(|entry| entries[entry][0].exit),
            items: items.map(|(all, items)| all.of_fetched(items, entries.len())).collect(),
            ..part
        })
    }
}

/// From the rows of each entry, their pieces and each entry's whole time at risk.
fn follow(
    outcome: &FollowUpRequest,
    horizons: &[Step],
    entries: &[&[FetchedRow]],
) -> (Pieces, Vec<TimeAtRisk>) {
    let mut pieces = Pieces::default();
    let mut times = Vec::new();
    for rows in entries {
        let FetchedRow { entry, index, exit, event, competing, later_event, .. } = rows[0];
        let whole = time_at_risk(outcome, horizons, [index, exit, event, competing, later_event]);
        let cuts = rows[1..].iter().filter_map(|row| Some(row.first_day?.days_since(index?) - 1));
        pieces.add(entry, index, &Vec::from_iter([whole.start].into_iter().chain(cuts)));
        times.push(whole);
    }
    (pieces, times)
}

/// Each entry's intervals, from its whole time at risk.
fn follow_repeats(
    entries: &[&[FetchedRow]],
    wholes: &[TimeAtRisk],
    mut events: &[(u32, Day)],
    pause: Option<Step>,
) -> Vec<Vec<TimeAtRisk>> {
    Vec::from_iter(entries.iter().zip(wholes).map(|(rows, whole)| {
        let FetchedRow { entry, index, .. } = rows[0];
        let of_entry;
        (of_entry, events) = events.split_at(events.partition_point(|(owner, _)| *owner == entry));
        let index = index.expect("an entry with a time at risk has an index");
        intervals(*whole, index, of_entry.iter().map(|(_, day)| *day), pause)
    }))
}
