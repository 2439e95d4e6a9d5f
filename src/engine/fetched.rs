//! Makes frames of the rows that another engine has extracted, by the same steps as of our own.

use std::rc::Rc;

pub use super::cohorts::without_exits;
use super::domain::Values;
use super::follow_up::{Pieces, horizons, time_at_risk};
use super::frames::{self, ColumnPart, FramePart, joined_pieces};
use super::items::Catalogue;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::data::Inventory;
use crate::frame::Frame;
use crate::plan::{Extraction, FrameRequest};

/// One cohort's part of a frame.
#[derive(Default)]
pub struct Fetched {
    /// In order. Under `split:` there is one for each piece.
    pub rows: Vec<Row>,
    pub columns: Vec<Column>,
    pub items: Vec<Vec<Item>>,
}

#[derive(Clone, Copy)]
pub struct Row {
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

pub enum Column {
    Truths(Vec<Option<bool>>),
    Numbers(Vec<Option<f64>>),
    Texts(Vec<Option<String>>),
}

pub struct Item {
    pub entry: u32,
    pub day: Option<Day>,
    /// Positions among the setting's sources, and among the inventory's codes.
    pub source: u32,
    pub code: Option<u32>,
}

pub fn assemble(
    extraction: &Extraction,
    request: &FrameRequest,
    parts: Vec<Fetched>,
    inventory: &Inventory,
) -> Result<Frame, Diagnostic> {
    let catalogues = Vec::from_iter(
        request.items.iter().map(|items| Catalogue::new(items, extraction, inventory)),
    );
    let part = |(stacked, Fetched { rows, columns, items }): (usize, Fetched)| {
        let (cohort, entries) = (
            request.cohorts[stacked],
            Vec::from_iter(rows.chunk_by(|one, other| one.entry == other.entry)),
        );
        if request.roots().any(|root| extraction.graph[root].grain.exit)
            && rows.iter().any(|row| row.exit.is_none())
        {
            return Err(without_exits(&extraction.cohorts[cohort.0]));
        }
        let columns = Vec::from_iter(columns.into_iter().map(|column| match column {
            Column::Truths(truths) => Values::Truths(truths.into()),
            Column::Numbers(numbers) => Values::Numbers(numbers.into()),
            Column::Texts(texts) => {
                Values::Texts(Rc::from_iter(texts.into_iter().map(|own| own.map(Into::into))))
            }
        }));
        let (horizons, mut pieces) = (horizons(extraction, cohort), Pieces::default());
        for (outcome, own) in request
            .follow_up
            .iter()
            .flat_map(|outcome| entries.iter().map(move |own| (outcome, own)))
        {
            let Row { entry, index, exit, event, competing, later_event, .. } = own[0];
            let whole =
                time_at_risk(outcome, &horizons, [index, exit, event, competing, later_event]);
            let cuts =
                own[1..].iter().filter_map(|piece| Some(piece.first_day?.days_since(index?) - 1));
            pieces.add(entry, index, whole, &Vec::from_iter([whole.start].into_iter().chain(cuts)));
        }
        let (entry, columns, follow_up) = match request.follow_up {
            Some(_) => joined_pieces(pieces, &columns),
            None => (
                rows.iter().map(|row| row.entry).collect(),
                columns.into_iter().map(ColumnPart::new).collect(),
                Vec::new(),
            ),
        };
        let firsts = || entry.iter().map(|entry| entries[*entry as usize][0]);
        Ok(FramePart {
            cohort: stacked as u32,
            person: firsts().map(|row| row.person).collect(),
            index: firsts().map(|row| row.index).collect(),
            exit: firsts().map(|row| row.exit).collect(),
            items: catalogues
                .iter()
                .zip(items)
                .map(|(catalogue, own)| catalogue.of_fetched(own, entries.len()))
                .collect(),
            entry,
            columns,
            follow_up,
        })
    };
    let parts = parts.into_iter().enumerate().map(part).collect::<Result<_, _>>()?;
    Ok(frames::assemble(request, parts, catalogues, inventory))
}
