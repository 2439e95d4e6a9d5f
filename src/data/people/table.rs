//! Makes the people of the rows of `[people]`.

use std::ops::Range;

use rayon::prelude::*;

use super::duplicates;
use super::order::{self, by_values};
use super::reader::PeopleReader;
use super::repeats;
use super::roster::{Roster, merged_periods};
use super::rows::PeopleRows;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::numbers::gather;
use crate::data::cell::{DatePrecision, Id};
use crate::data::columns::{Column, ColumnPart, long_runs};
use crate::data::id_index::IdIndex;
use crate::data::ledger::{Account, CaseRemoval, RowOutcome, RowTally};
use crate::data::mapping::{Mapping, PeopleMap};
use crate::data::request::Request;
use crate::data::table::{self, RowPlace, TableFiles, except, quarter_in};
use crate::plan::ColumnShape;

/// For each column, the part of each thread with its number of rows.
type ColumnParts = Vec<(ColumnShape, Vec<(ColumnPart, usize)>)>;

pub fn read(map: &PeopleMap, mapping: &Mapping, request: Request) -> Checked<(Roster, Account)> {
    let files = table::open(&map.source, request.location)?;
    let mut account =
        Account::new(map.source.title(), "people", map.observed.is_some(), request.min_cell);
    let batches = files.text_batches() / rayon::current_num_threads();
    let readers =
        files.scan(request.progress, || PeopleReader::new(map, account.clone(), batches))?;
    readers.iter().for_each(|reader| account.merge(&reader.account));
    account.filled_dates = Some(readers.iter().flat_map(PeopleReader::filled_dates).collect());
    let (mut rows, mut parts) = split_readers(readers, map);
    // Otherwise ids alone decide which rows count, and in what order.
    let compares_values = map.id.is_none() || map.merges_rows || map.source.format.skips_bad_rows;
    let columns =
        if compares_values { joined(std::mem::take(&mut parts), None) } else { Vec::new() };

    let mut sorted =
        if map.id.is_some() { rows.ids.sorted_rows() } else { order::without_ids(&rows, &columns) };
    let mut superseded = Vec::new();
    if let Some(versions) = &map.versions {
        let removals = repeats::removals(&rows, &sorted, versions, request.location)?;
        superseded = sorted.extract_if(.., |row| removals[*row as usize].is_some()).collect();
        let withdrawal = versions.withdrawn.as_ref().map(|_| CaseRemoval::Withdrawn);
        for removal in [CaseRemoval::EarlierVersion].into_iter().chain(withdrawal) {
            let removed = superseded.iter().filter(|row| removals[**row as usize] == Some(removal));
            account.removed_cases.push((removal, tally_of_cases(removed, &rows, request)));
        }
    }
    let (mut order, mut columns) = match map.merges_rows {
        true => repeats::merged(&sorted, &mut rows, columns, &mut account),
        false => {
            let order = match map.id {
                Some(_) => single_rows(sorted, &rows, &columns, (map, &files), &mut account)?,
                None => sorted,
            };
            let columns = match long_runs(&order) {
                _ if compares_values => gathered(columns, &order),
                Some(runs) => joined(parts, Some(&runs)),
                None => gathered(joined(parts, None), &order),
            };
            (order, columns)
        }
    };
    let versions = EarlierVersions { rows: &rows, superseded: &superseded, files: &files, map };
    let duplicates = duplicates_among(&order, &columns, versions, mapping, request)?;
    if !map.duplicates.is_empty() {
        let removed = Vec::from_iter(duplicates.iter().map(|person| order[*person as usize]));
        account
            .removed_cases
            .push((CaseRemoval::Duplicate, tally_of_cases(removed.iter(), &rows, request)));
        let standing = except(&Vec::from_iter(0..order.len() as u32), &duplicates).into_owned();
        columns = gathered(columns, &standing);
        order = gather(&order, &standing);
        // Both lists are in the order of their ids, so the stable sort merges them.
        superseded.extend(removed);
        superseded.sort_by_key(|row| rows.ids.get(*row));
    }
    let (mut roster, ()) =
        rayon::join(|| roster_of(&order, &rows), || enter_used(&order, &rows, &mut account));
    roster.people.columns = map.fields.keys().cloned().zip(columns).collect();
    superseded.iter().for_each(|row| account.add(RowOutcome::Superseded, || rows.key(*row)));
    let ids = rows.ids.groups(&superseded).filter_map(|same| rows.ids.get(same[0]));
    roster.superseded = IdIndex::new(ids.zip(0..));
    EarlierVersions { rows: &rows, superseded: &superseded, files: &files, map }
        .pair_files(&mut roster, &order);
    link(&mut roster, &order, &rows, map);
    enter_unlinked(&roster, &order, &rows, &mut account);
    account.is_filtered_out = !map.merges_rows
        && map.death.as_ref().is_some_and(|death| !death.filter.is_empty())
        && roster.people.death.iter().all(Option::is_none);
    Ok((roster, account))
}

/// The rows that do not count, in the order of their ids.
#[derive(Clone, Copy)]
struct EarlierVersions<'a> {
    rows: &'a PeopleRows,
    superseded: &'a [u32],
    files: &'a TableFiles<'a>,
    map: &'a PeopleMap,
}

impl EarlierVersions<'_> {
    /// Tells the roster the quarter that stands for each of its ids that is in several. `order` has its people's rows.
    fn pair_files(self, roster: &mut Roster, order: &[u32]) {
        let EarlierVersions { rows, superseded, files, map } = self;
        if !map.versions.as_ref().is_some_and(|versions| versions.pairs_files) {
            return;
        }
        let repeated =
            rows.ids.groups(superseded).filter_map(|same| roster.find(&rows.ids.get(same[0])?));
        let quarters = repeated.filter_map(|person| {
            let file = rows.places.get(order[person as usize]).file();
            Some((person, quarter_in(files.name(file))?))
        });
        roster.standing_quarters = quarters.collect();
    }
}

/// The versions of one case are one person's.
fn tally_of_cases<'r>(
    removed: impl Iterator<Item = &'r u32>,
    rows: &PeopleRows,
    request: Request,
) -> RowTally {
    let mut tally = RowTally::new(request.min_cell);
    removed.for_each(|row| {
        tally.add(|| rows.cases.get(*row).map_or(rows.key(*row), |case| case.key()))
    });
    tally
}

/// Positions in `order`. The latest of some duplicates stands, with ties going to the greater id.
fn duplicates_among(
    order: &[u32],
    columns: &[Column],
    versions: EarlierVersions,
    mapping: &Mapping,
    request: Request,
) -> Checked<Vec<u32>> {
    let EarlierVersions { rows, map, .. } = versions;
    if map.duplicates.is_empty() {
        return Ok(Vec::new());
    }
    let compared = map.fields.keys().zip(columns).filter(|(name, _)| map.duplicates.contains(name));
    let compared = Vec::from_iter(compared.map(|(_, column)| column));
    let candidates = duplicates::candidates(&compared, order.len());
    let their_rows = gather(order, &candidates);
    let ids = their_rows.iter().map(|row| rows.ids.get(*row).expect("`duplicates` needs ids"));
    let mut roster = Roster::with_only_keys(ids);
    versions.pair_files(&mut roster, &their_rows);
    let of_codes = duplicates::hashes_of_codes(mapping, &roster, request)?;
    let rank = |person: u32| (rows.version_days.get(order[person as usize] as usize), person);
    Ok(duplicates::repeating(&compared, &candidates, &of_codes, rank))
}

/// What all threads have read.
fn split_readers(readers: Vec<PeopleReader>, map: &PeopleMap) -> (PeopleRows, ColumnParts) {
    let mut parts =
        Vec::from_iter(map.fields.values().map(|(field, _)| (field.shape(), Vec::new())));
    let mut rows = Vec::new();
    for reader in readers {
        for ((_, parts), field) in parts.iter_mut().zip(reader.fields) {
            parts.push((field.kept, reader.rows.count()));
        }
        rows.push(reader.rows);
    }
    (rows.into_iter().reduce(PeopleRows::appended).unwrap_or_default(), parts)
}

fn joined(parts: ColumnParts, runs: Option<&[Range<usize>]>) -> Vec<Column> {
    parts.into_par_iter().map(|(shape, parts)| ColumnPart::join(&shape, parts, runs)).collect()
}

/// One at a time, so that each can take the memory of the one before.
fn gathered(columns: Vec<Column>, order: &[u32]) -> Vec<Column> {
    columns.into_iter().map(|column| column.gathered(order)).collect()
}

/// Without ids, people are numbered in their order.
fn roster_of(order: &[u32], rows: &PeopleRows) -> Roster {
    let ranked = (0_u32..).zip(order.iter().copied());
    let ids = ranked.clone().map(|(rank, row)| rows.ids.get(row).unwrap_or(Id::Whole(rank.into())));
    let periods = ranked.clone().filter_map(|(person, row)| Some((person, rows.period(row)?)));
    let births = ranked.filter_map(|(person, row)| Some((person, rows.birth(row)?)));
    let partial_births = births.filter(|(_, birth)| birth.precision != DatePrecision::Day);
    let (mut roster, (periods, partial_births)) = rayon::join(
        || Roster::with_only_keys(ids),
        || (merged_periods(order.len(), periods), partial_births.collect()),
    );
    let people = &mut roster.people;
    (people.period_offsets, people.periods) = periods;
    order
        .par_iter()
        .map(|row| rows.life(*row))
        .unzip_into_vecs(&mut people.birth, &mut people.death);
    roster.partial_births = partial_births;
    roster
}

fn enter_used(order: &[u32], rows: &PeopleRows, account: &mut Account) {
    let key = |rank: usize| rows.ids.get(order[rank]).unwrap_or(Id::Whole(rank as i64)).key();
    account.add_each(RowOutcome::Used, order.len(), key);
    for (rank, row) in order.iter().enumerate() {
        let outcomes = rows.outcomes(*row);
        if outcomes.iter().any(|(_, applies)| *applies) {
            for (outcome, _) in outcomes.into_iter().filter(|(_, applies)| *applies) {
                account.add(outcome, || key(rank));
            }
        }
        account.add_remarks(rows.remarks(*row), || key(rank));
    }
}

fn link(roster: &mut Roster, order: &[u32], rows: &PeopleRows, map: &PeopleMap) {
    for (name, written) in map.links.keys().zip(&rows.links) {
        let found = order.iter().map(|row| roster.find(&written.get(*row)?));
        // A link to oneself leads nowhere.
        let targets =
            found.zip(0..).map(|(found, person)| found.filter(|other| *other != person)).collect();
        roster.people.links.insert(name.clone(), targets);
    }
}

fn enter_unlinked(roster: &Roster, order: &[u32], rows: &PeopleRows, account: &mut Account) {
    for (person, row) in order.iter().enumerate().take_while(|_| !rows.links.is_empty()) {
        let mut links = rows.links.iter().zip(roster.people.links.values());
        if links.any(|(written, found)| written.get(*row).is_some() && found[person].is_none()) {
            account.add(RowOutcome::Unlinked, || roster.people.keys[person]);
        }
    }
}

/// Each person's one row, from the rows in the order of their ids.
fn single_rows(
    sorted: Vec<u32>,
    rows: &PeopleRows,
    columns: &[Column],
    (map, files): (&PeopleMap, &TableFiles),
    account: &mut Account,
) -> Checked<Vec<u32>> {
    if !rows.ids.has_repeats(&sorted) {
        return Ok(sorted);
    }
    let mut order = Vec::with_capacity(sorted.len());
    for same in rows.ids.groups(&sorted) {
        if let [only] = same {
            order.push(*only);
            continue;
        } else if !map.source.format.skips_bad_rows {
            let places = same.iter().map(|row| rows.places.get(*row));
            return Err(repeated_person(places.collect(), files));
        }
        // Where the rows disagree, keeping the first would make results depend on their order.
        let do_agree = same.iter().all(|row| by_values(rows, columns, same[0], *row).is_eq());
        let first = same.iter().min_by_key(|row| rows.places.get(**row)).filter(|_| do_agree);
        order.extend(first);
        let skipped = same[usize::from(do_agree)..].iter();
        skipped.for_each(|row| account.add(RowOutcome::Skipped, || rows.key(*row)));
    }
    Ok(order)
}

fn repeated_person(mut places: Vec<RowPlace>, files: &TableFiles) -> Diagnostic {
    places.sort_unstable();
    let first = places[0];
    let second = places[1];
    Diagnostic::error("this row repeats a person")
        .in_file(files.name(second.file()), Some(second.line()))
        .note(format!("the same id is at {}:{}", files.name(first.file()), first.line()))
        .help(
            "`[people]` has one row a person; several periods of one person go in `[observation]`",
        )
}
