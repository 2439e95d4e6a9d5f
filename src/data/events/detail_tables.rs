//! Reads a table of `details`, and finds its values for each event.

use rayon::prelude::*;

use crate::base::diagnostic::Checked;
use crate::data::accounting::BatchAccount;
use crate::data::columns::{Column, ColumnPart};
use crate::data::fields::{FieldReader, filled_dates};
use crate::data::ledger::{Account, RowOutcome};
use crate::data::mapping::{DetailsMap, FieldMap, Slot};
use crate::data::people::Roster;
use crate::data::request::Request;
use crate::data::table::{self, Batch, Stop, Worker, except, positions, rows_where};

use super::sort::starts;

pub(super) struct DetailTable<'a> {
    pub map: &'a DetailsMap,
    /// Where each person's rows start in `keyed_rows`, and where the last person's end.
    offsets: Vec<u32>,
    /// Each row's key and its position in the columns. A person's are in order.
    keyed_rows: Vec<(RowKey, u32)>,
    fields: Vec<DetailField>,
}

/// The hash of an id, in halves so that a row takes twelve bytes.
type RowKey = [u32; 2];

struct DetailField {
    values: Column,
    /// For dates that must be whole, the same with the partial ones filled in. These choose among an
    /// event's rows, so that a later start does not stand in for an earlier one that is partial.
    filled: Option<Column>,
    takes_greatest: bool,
}

struct DetailReader<'a> {
    map: &'a DetailsMap,
    roster: &'a Roster,
    owners: Vec<u32>,
    keys: Vec<RowKey>,
    /// One for each field, and then a second for each date that must be whole.
    fields: Vec<FieldReader<'a>>,
    account: Account,
}

fn keys_in(batch: &Batch, slot: Slot, rows: &[u32]) -> Vec<Option<RowKey>> {
    let keys = batch.ids(slot, rows).into_iter().map(|id| id.map(|id| id.key()));
    keys.map(|key| key.map(|key| [(key >> 32) as u32, key as u32])).collect()
}

impl Worker for DetailReader<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let all = batch.all_rows();
        let owners = self.roster.owners(batch, self.map.person, all);
        let known = &rows_where(all, &owners, Option::is_some);
        let keys = keys_in(batch, self.map.key, known);
        self.fields.iter_mut().for_each(|field| field.read(batch, known));
        let bad = &batch.bad_rows()?;

        let keyed = &rows_where(known, &keys, Option::is_some);
        let used = &*except(keyed, bad);
        let places = &Vec::from_iter(positions(known, used));
        self.owners.extend(used.iter().filter_map(|row| owners[*row as usize]));
        self.keys.extend(places.iter().filter_map(|at| keys[*at]));
        self.fields.iter_mut().for_each(|field| field.keep(places));

        let mut rows = BatchAccount::new(&mut self.account, batch, self.map.person);
        rows.add(RowOutcome::Skipped, bad);
        rows.add(RowOutcome::WithoutCode, &except(&except(known, keyed), bad));
        rows.add_unknown(&except(&except(all, known), bad), |id| self.roster.has_version(id));
        rows.add_used(used);
        Ok(())
    }
}

impl<'a> DetailTable<'a> {
    /// `holds` is what the table of events holds.
    pub fn read(
        map: &'a DetailsMap,
        holds: &str,
        roster: &Roster,
        request: Request,
    ) -> Checked<(Self, Account)> {
        let mut account = Account::new(
            map.source.title(),
            &format!("details of {holds}"),
            false,
            request.min_cell,
        );
        account.is_of_details = true;
        account.may_be_empty = true;
        let mapped = map.fields.values().map(|(field, _)| field);
        let whole_dates = mapped.clone().filter(|field| field.must_be_whole());
        let mut readers =
            table::open(&map.source, request.location)?.scan(request.progress, || {
                DetailReader {
                    map,
                    roster,
                    owners: Vec::new(),
                    keys: Vec::new(),
                    fields: (mapped.clone().map(FieldReader::new))
                        .chain(whole_dates.clone().map(FieldReader::filling_partial_dates))
                        .collect(),
                    account: account.clone(),
                }
            })?;
        readers.iter().for_each(|reader| account.merge(&reader.account));
        account.filled_dates = Some(
            readers.iter().flat_map(|reader| filled_dates(&map.fields, &reader.fields)).collect(),
        );

        let all = mapped.chain(whole_dates).enumerate();
        let mut columns =
            Vec::from_iter(all.map(|(at, field)| joined_column(&mut readers, at, field)));
        let mut filled = columns.split_off(map.fields.len()).into_iter();
        let fields =
            map.fields.iter().zip(columns).map(|((name, (field, _)), values)| DetailField {
                values,
                filled: field.must_be_whole().then(|| filled.next()).flatten(),
                takes_greatest: map.greatest.contains(name),
            });
        let (offsets, keyed_rows) = by_person(&readers, roster.people.count());
        Ok((DetailTable { map, offsets, keyed_rows, fields: fields.collect() }, account))
    }

    /// An empty part of the column of each field.
    pub fn new_parts(&self) -> Vec<ColumnPart> {
        self.fields.iter().map(|field| ColumnPart::for_values_of(&field.values)).collect()
    }

    pub fn keys_of_events(&self, batch: &Batch, rows: &[u32]) -> Vec<Option<RowKey>> {
        keys_in(batch, self.map.event_key, rows)
    }

    /// Adds to the parts the values of some events, each of which is a person and a key.
    pub fn add_values(
        &self,
        events: impl Iterator<Item = (u32, Option<RowKey>)>,
        parts: &mut [ColumnPart],
    ) {
        let rows = Vec::from_iter(
            events.map(|(person, key)| key.map_or(&[][..], |key| self.rows_of(person, key))),
        );
        for (field, part) in self.fields.iter().zip(parts) {
            part.extend_from(&field.values, rows.iter().map(|rows| field.chosen(rows)));
        }
    }

    #[inline]
    fn rows_of(&self, person: u32, key: RowKey) -> &[(RowKey, u32)] {
        let person = person as usize;
        let rows =
            &self.keyed_rows[self.offsets[person] as usize..self.offsets[person + 1] as usize];
        let from = &rows[rows.partition_point(|(other, _)| *other < key)..];
        &from[..from.iter().take_while(|(other, _)| *other == key).count()]
    }
}

impl DetailField {
    /// The one of an event's rows that gives its value.
    #[inline]
    fn chosen(&self, rows: &[(RowKey, u32)]) -> Option<usize> {
        let mut rows = rows.iter().map(|(_, row)| *row as usize);
        if rows.len() < 2 {
            return rows.next();
        }
        let order = self.filled.as_ref().unwrap_or(&self.values);
        rows.filter(|row| order.is_known(*row)).min_by(|one, other| {
            let by_value = order.compare(*one, *other);
            let by_value = if self.takes_greatest { by_value.reverse() } else { by_value };
            by_value.then_with(|| self.values.compare(*other, *one))
        })
    }
}

fn joined_column(readers: &mut [DetailReader], position: usize, field: &FieldMap) -> Column {
    let parts = readers
        .iter_mut()
        .map(|reader| (std::mem::take(&mut reader.fields[position].kept), reader.owners.len()));
    ColumnPart::join(&field.shape(), parts.collect(), None)
}

/// A counting sort by person, and then a sort of each person's few rows.
fn by_person(readers: &[DetailReader], people: usize) -> (Vec<u32>, Vec<(RowKey, u32)>) {
    let rows = readers.iter().flat_map(|reader| reader.owners.iter().zip(&reader.keys));
    let offsets = starts(people, rows.clone().map(|(owner, _)| *owner as usize));
    let mut next = offsets.clone();
    let mut keyed_rows = vec![([0; 2], 0); offsets[people] as usize];
    rows.zip(0..).for_each(|((owner, key), row)| {
        keyed_rows[next[*owner as usize] as usize] = (*key, row);
        next[*owner as usize] += 1;
    });
    let middle = people / 2;
    let (first, second) = keyed_rows.split_at_mut(offsets[middle] as usize);
    [(first, &offsets[..=middle]), (second, &offsets[middle..])].into_par_iter().for_each(
        |(rows, offsets)| {
            for [start, end] in offsets.array_windows() {
                rows[(start - offsets[0]) as usize..(end - offsets[0]) as usize].sort_unstable();
            }
        },
    );
    (offsets, keyed_rows)
}
