//! Reads a frame's columns for one batch, and joins the batches.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::cohorts::{Entries, require_exits};
use super::domain::{Domain, Text, Values};
use super::follow_up::{Pieces, follow, horizons, split};
use super::items::{Catalogue, ItemsPart};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::same_letters;
use crate::data::Inventory;
use crate::frame::{self, Category, FollowUp, Frame, Level, LevelOrigin, TimeAtRisk, Variable};
use crate::plan::{ColumnRequest, FrameRequest, LevelSource};

#[derive(Default)]
pub(super) struct FramePart<'a> {
    pub cohort: u32,
    /// Each row's entry, counted from 0 in this part.
    pub entry: Vec<u32>,
    pub person: Vec<u32>,
    pub index: Vec<Option<Day>>,
    pub exit: Vec<Option<Day>>,
    pub columns: Vec<ColumnPart<'a>>,
    pub items: Vec<ItemsPart>,
    pub follow_up: Vec<TimeAtRisk>,
}

/// One of the three is filled.
#[derive(Default)]
pub(super) struct ColumnPart<'a> {
    truths: Option<Vec<Option<bool>>>,
    numbers: Option<Vec<Option<f64>>>,
    texts: Vec<Option<Text<'a>>>,
}

impl<'a> FramePart<'a> {
    /// `stacked` is a position among the request's cohorts.
    pub fn new(
        request: &FrameRequest,
        catalogues: &[Catalogue],
        stacked: usize,
        entries: &Entries,
        domain: &Domain<'_, 'a>,
    ) -> Result<Self, Diagnostic> {
        let (extraction, cohort) = (domain.shared.extraction, request.cohorts[stacked]);
        if request.roots().any(|root| extraction.graph[root].grain.exit) {
            require_exits(&extraction.cohorts[cohort.0], entries.exit.iter())?;
        }
        let horizons = horizons(extraction, cohort);
        let times =
            request.follow_up.as_ref().map(|outcome| follow(outcome, &horizons, entries, domain));
        let (entry, columns, follow_up) = match times {
            Some(times) if !request.splits.is_empty() => {
                let pieces = split(request, &times, entries, domain);
                let own = domain.pieces(&pieces.first_days, &pieces.owners);
                let columns =
                    Vec::from_iter(request.columns.iter().map(|column| own.values(column.node)));
                drop(own);
                joined_pieces(pieces, &columns)
            }
            times => {
                let column = |column: &ColumnRequest| ColumnPart::new(domain.values(column.node));
                let columns = request.columns.iter().map(column).collect();
                ((0..domain.rows() as u32).collect(), columns, times.unwrap_or_default())
            }
        };
        let items = request.items.iter().zip(catalogues);
        let of_rows =
            |days: &[Option<Day>]| entry.iter().map(|entry| days[*entry as usize]).collect();
        Ok(FramePart {
            cohort: stacked as u32,
            person: entry.iter().map(|entry| domain.people[*entry as usize]).collect(),
            index: of_rows(&entries.index),
            exit: of_rows(&entries.exit),
            items: items
                .map(|(items, catalogue)| catalogue.read(items, domain, &entries.exit))
                .collect(),
            entry,
            columns,
            follow_up,
        })
    }
}

/// Each piece's entry, the columns and the times. Neighbours that differ in no column become one.
pub(super) fn joined_pieces<'a>(
    pieces: Pieces,
    columns: &[Values<'a>],
) -> (Vec<u32>, Vec<ColumnPart<'a>>, Vec<TimeAtRisk>) {
    let (mut kept, mut times): (Vec<u32>, Vec<TimeAtRisk>) = Default::default();
    for (piece, time) in pieces.times.iter().enumerate() {
        let is_same = || {
            pieces.owners[piece - 1] == pieces.owners[piece]
                && columns.iter().all(|column| column.repeats(piece))
        };
        match times.last_mut() {
            Some(last) if is_same() => *last = TimeAtRisk { start: last.start, ..*time },
            _ => {
                kept.push(piece as u32);
                times.push(*time);
            }
        }
    }
    let columns = columns.iter().map(|column| ColumnPart::new(column.gathered(&kept))).collect();
    (kept.iter().map(|piece| pieces.owners[*piece as usize]).collect(), columns, times)
}

impl<'a> ColumnPart<'a> {
    pub fn new(values: Values<'a>) -> Self {
        let none = ColumnPart::default();
        match values {
            Values::Truths(truths) => ColumnPart { truths: Some(truths.to_vec()), ..none },
            Values::Numbers(numbers) => ColumnPart { numbers: Some(numbers.to_vec()), ..none },
            Values::Texts(texts) => ColumnPart { texts: texts.to_vec(), ..none },
            _ => unreachable!("a column is a condition, a number or a category"),
        }
    }
}

pub(super) fn assemble(
    request: &FrameRequest,
    mut parts: Vec<FramePart>,
    catalogues: Vec<Catalogue>,
    inventory: &Inventory,
) -> Frame {
    let mut frame = Frame { is_split: !request.splits.is_empty(), ..Frame::default() };
    for part in &parts {
        let earlier = frame.entry.last().map_or(0, |last| last + 1);
        frame.entry.extend(part.entry.iter().map(|entry| earlier + entry));
        frame.cohort.extend(part.entry.iter().map(|_| part.cohort));
        frame.person.extend(&part.person);
        frame.index.extend(&part.index);
        frame.exit.extend(&part.exit);
    }
    let take = |position: usize| {
        Vec::from_iter(parts.iter_mut().map(|part| std::mem::take(&mut part.columns[position])))
    };
    let columns: Vec<Vec<ColumnPart>> = (0..request.columns.len()).map(take).collect();
    frame.variables = request
        .columns
        .par_iter()
        .zip(columns)
        .map(|(column, parts)| variable(column, parts, inventory))
        .collect();
    for (position, (items, catalogue)) in request.items.iter().zip(catalogues).enumerate() {
        let own = parts.iter_mut().map(|part| std::mem::take(&mut part.items[position]));
        frame.items.push(catalogue.assemble(items, own.collect()));
    }
    frame.follow_up = request.follow_up.as_ref().map(|outcome| FollowUp {
        name: outcome.naming.name.clone(),
        label: outcome.naming.label.clone(),
        has_window: outcome.risk_to.is_some(),
        has_competitor: outcome.competing.is_some(),
        entries: parts.into_iter().flat_map(|part| part.follow_up).collect(),
    });
    frame
}

fn variable(column: &ColumnRequest, parts: Vec<ColumnPart>, inventory: &Inventory) -> Variable {
    let values = match (&parts[0].truths, &parts[0].numbers) {
        (Some(_), _) => frame::Values::Condition(
            Vec::from_iter(parts.into_iter().flat_map(|part| part.truths)).concat(),
        ),
        (_, Some(_)) => frame::Values::Number(
            Vec::from_iter(parts.into_iter().flat_map(|part| part.numbers)).concat(),
        ),
        _ => frame::Values::Category(category(
            column,
            inventory,
            parts.iter().flat_map(|part| &part.texts).map(Option::as_deref),
        )),
    };
    let (name, label) = (column.naming.name.clone(), column.naming.label.clone());
    Variable { group: column.group, name, label, values }
}

fn category<'t>(
    column: &ColumnRequest,
    inventory: &Inventory,
    texts: impl Iterator<Item = Option<&'t str>> + Clone,
) -> Category {
    let written = &column.levels.written;
    let mut found = BTreeSet::new();
    found.extend(texts.clone().flatten());
    let mut others: Vec<&str> =
        found.into_iter().filter(|text| !written.iter().any(|level| level == text)).collect();
    others.sort_by_cached_key(|text| text.to_lowercase());
    if column.levels.others == Some(LevelSource::Numbers) {
        let number = |text: &str| text.parse().unwrap_or(f64::INFINITY);
        others.sort_by(|one, other| number(one).total_cmp(&number(other)));
    }
    let origin = match column.levels.others {
        None | Some(LevelSource::Mapping) => LevelOrigin::Declared,
        Some(LevelSource::Column) => LevelOrigin::Column,
        Some(LevelSource::Codes | LevelSource::Numbers) => LevelOrigin::Record,
    };
    let mut levels: Vec<Level> = written.iter().map(|name| Level::declared(name)).collect();
    levels.extend(others.into_iter().map(|name| Level {
        name: name.to_owned(),
        label: None,
        origin,
    }));
    if let Some(reference) = &column.reference {
        let exact = levels.iter().position(|level| level.name == *reference);
        let position =
            exact.or_else(|| levels.iter().position(|level| same_letters(&level.name, reference)));
        let name = position.map_or(reference.clone(), |position| levels.remove(position).name);
        levels.insert(0, Level::declared(&name));
    }
    if column.levels.others == Some(LevelSource::Codes) {
        levels.iter_mut().for_each(|level| level.label = label_of(&level.name, inventory));
    }
    let numbers: BTreeMap<&str, u32> =
        levels.iter().map(|level| level.name.as_str()).zip(0..).collect();
    let values = texts.map(|text| Some(numbers[text?])).collect();
    Category { levels, values }
}

/// A level does not know its system, so a code that several systems use has no label.
fn label_of(code: &str, inventory: &Inventory) -> Option<String> {
    let start = inventory.codes.partition_point(|own| own.code.as_str() < code);
    let mut same = inventory.codes[start..].iter().take_while(|own| own.code == code);
    inventory.labels.get(same.next().filter(|_| same.next().is_none())?).cloned()
}
