//! Reads `[people]`.

mod order;
mod repeats;
mod roster;
mod spans;

use order::by_values;
use rayon::prelude::*;
pub(super) use roster::Roster;
pub(super) use spans::{read_deaths, read_periods};

use super::Request;
use super::cell::{Dated, Fault, Id, Precision, Read, Remarks, Row};
use super::columns::{Column, ColumnPart};
use super::fields::Field;
use super::ledger::{Account, Outcome, person_key};
use super::mapping::{Mapping, PeopleMap};
use super::store::Period;
use super::table::{Table, Worker};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;

const BLOCK: usize = 1 << 12;

struct Person {
    id: Option<Id<'static>>,
    birth: Option<Dated>,
    death: Option<Dated>,
    /// Its case, and the day of this version.
    version: Option<Box<(Id<'static>, Option<Day>)>>,
    remarks: Remarks,
    period: Option<Period>,
    links: Vec<Option<Id<'static>>>,
    is_unjoined: bool,
    place: (usize, u64),
}

struct PeopleReader<'a> {
    map: &'a PeopleMap,
    data_end: Option<Day>,
    /// In blocks, which are never copied to make room.
    people: Vec<Vec<Person>>,
    columns: Vec<ColumnPart>,
    account: Account,
}

impl Worker for PeopleReader<'_> {
    fn row(&mut self, row: &Row) -> Read<()> {
        let map = self.map;
        let required = |slot| {
            row.id(slot)?.ok_or(Fault::bad(
                slot,
                "the person has no id",
                "give the row an id, or remove it",
            ))
        };
        let version = |versions: &super::mapping::VersionsMap| -> Read<_> {
            let day = versions.date.read(row)?.map(|date| date.day);
            Ok(row.id(versions.case)?.map(|case| Box::new((case.into_owned(), day))))
        };
        let fields =
            map.fields.values().map(|(field, _)| field.read(row)).collect::<Read<Vec<_>>>()?;
        let person = Person {
            id: map.id.map(required).transpose()?.map(Id::into_owned),
            birth: map.birth.as_ref().map_or(Ok(None), |birth| birth.read_birth(row))?,
            death: map.death.as_ref().map_or(Ok(None), |death| death.read(row))?,
            period: map
                .observed
                .as_ref()
                .map_or(Ok(None), |period| period.read(row, self.data_end))?,
            links: map
                .links
                .values()
                .map(|slot| Ok(row.id(*slot)?.map(Id::into_owned)))
                .collect::<Read<_>>()?,
            version: map.versions.as_ref().map_or(Ok(None), version)?,
            remarks: row.remarks.get(),
            is_unjoined: row.is_unjoined,
            place: row.place,
        };
        let is_blank = |field: &Field| {
            matches!(field, Field::Number(None) | Field::Date(None) | Field::Category(None))
        };
        // A person's rows mostly stand together, so few of those that tell nothing are kept.
        if map.merges_rows
            && self.people.iter().flatten().next_back().is_some_and(|last| last.id == person.id)
            && person.birth.or(person.death).is_none()
            && fields.iter().all(is_blank)
        {
            self.account.add(Outcome::NotNeeded, || person.key());
            return Ok(());
        }
        self.columns.iter_mut().zip(&fields).for_each(|(column, field)| column.push(field));
        match self.people.last_mut().filter(|block| block.len() < BLOCK) {
            Some(block) => block.push(person),
            None => self.people.push_mut(Vec::with_capacity(BLOCK)).push(person),
        }
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.account.add(Outcome::Skipped, || {
            self.map.id.map_or(mix(row.place.1), |slot| person_key(row, slot))
        });
    }
}

pub(super) fn read(
    map: &PeopleMap,
    mapping: &Mapping,
    request: Request,
    ledger: &mut Vec<Account>,
) -> Result<Roster, Diagnostic> {
    let table = Table::open(&map.source, request.location)?;
    let mut account = Account::new(map.source.title(), "people", false, request.min_cell);
    let mut readers = table.scan(request.progress, || PeopleReader {
        map,
        data_end: mapping.data_end,
        people: Vec::new(),
        columns: map.fields.keys().map(|_| ColumnPart::default()).collect(),
        account: account.clone(),
    })?;
    readers.iter().for_each(|reader| account.merge(&reader.account));
    let join = |(position, (field, _)): (usize, &(super::mapping::FieldMap, _))| {
        let parts = readers.iter_mut().map(|reader| {
            (
                std::mem::take(&mut reader.columns[position]),
                reader.people.iter().map(Vec::len).sum(),
            )
        });
        ColumnPart::join(&field.shape(), parts.collect())
    };
    let columns: Vec<Column> = map.fields.values().enumerate().map(join).collect();
    let mut rows =
        Vec::from_iter(readers.iter_mut().flat_map(|reader| &mut reader.people).flatten());

    let is_current = map
        .versions
        .as_ref()
        .map(|own| repeats::are_current(&rows, own, request.location))
        .transpose()?;
    let (mut sorted, superseded): (Vec<u32>, Vec<u32>) = (0..rows.len() as u32)
        .partition(|row| is_current.as_ref().is_none_or(|all| all[*row as usize]));
    order::sort(&mut sorted, &rows, &columns);
    let is_same = |one: &u32, other: &u32| {
        map.id.is_some() && rows[*one as usize].id == rows[*other as usize].id
    };
    let groups = Vec::from_iter(sorted.chunk_by(is_same));
    let (order, columns) = match map.merges_rows {
        true => repeats::merged(&groups, &mut rows, columns, &mut account),
        false => {
            let order = single_rows(&groups, &rows, &columns, (map, &table), &mut account)?;
            let columns = columns.into_par_iter().map(|column| column.gathered(&order)).collect();
            (order, columns)
        }
    };

    let person = |row: &u32| &*rows[*row as usize];
    let (mut numbers, mut texts) = (Vec::with_capacity(order.len()), Vec::new());
    for (row, rank) in order.iter().zip(0..) {
        match person(row).id.clone().unwrap_or(Id::Whole(rank)) {
            Id::Whole(number) => numbers.push(number),
            Id::Text(text) => texts.push(text.into_owned()),
        }
    }
    let mut roster = Roster::of_ids(&numbers, texts);
    for row in &superseded {
        account.add(Outcome::Superseded, || person(row).key());
        roster.superseded.extend(person(row).id.clone());
    }
    (roster.people.birth, roster.people.death) = order.iter().map(|row| person(row).life()).unzip();
    let partial = |(position, row): (u32, &u32)| {
        Some((position, person(row).birth.filter(|birth| birth.precision != Precision::Day)?))
    };
    roster.partial_births = (0..).zip(&order).filter_map(partial).collect();
    roster.people.columns = map.fields.keys().cloned().zip(columns).collect();
    roster.set_periods(
        order
            .iter()
            .zip(0..)
            .filter_map(|(row, position)| Some((position, person(row).period?)))
            .collect(),
    );
    for (at, name) in map.links.keys().enumerate() {
        let target = |(row, own): (&u32, u32)| {
            roster.find(person(row).links[at].as_ref()?).filter(|other| *other != own)
        };
        let targets = order.iter().zip(0..).map(target).collect();
        roster.people.links.insert(name.clone(), targets);
    }
    for (position, (row, key)) in order.iter().zip(&roster.people.keys).enumerate() {
        let mut links = person(row).links.iter().zip(roster.people.links.values());
        if links.any(|(written, found)| written.is_some() && found[position].is_none()) {
            account.add(Outcome::Unlinked, || *key);
        }
        person(row).outcomes(map).for_each(|outcome| account.add(outcome, || *key));
        account.add_remarks(person(row).remarks, || *key);
    }
    account.is_dated = map.observed.is_some();
    account.is_filtered_out = !map.merges_rows
        && map.death.as_ref().is_some_and(|death| !death.filter.is_empty())
        && roster.people.death.iter().all(Option::is_none);
    ledger.push(account);
    Ok(roster)
}

/// Each person's one row, from the sorted rows of each id.
fn single_rows(
    groups: &[&[u32]],
    rows: &[&mut Person],
    columns: &[Column],
    (map, table): (&PeopleMap, &Table),
    account: &mut Account,
) -> Result<Vec<u32>, Diagnostic> {
    let mut order = Vec::with_capacity(groups.len());
    for same in groups {
        if same.len() > 1 && !map.source.format.skips_bad_rows {
            return Err(repeated_person(
                same.iter().map(|row| rows[*row as usize].place).collect(),
                table,
            ));
        }
        // Where the rows disagree, keeping the first would make results depend on their order.
        let kept = usize::from(
            same.len() == 1 || by_values(rows, columns, same[0], same[same.len() - 1]).is_eq(),
        );
        order.extend(&same[..kept]);
        same[kept..]
            .iter()
            .for_each(|row| account.add(Outcome::Skipped, || rows[*row as usize].key()));
    }
    Ok(order)
}

impl Person {
    fn key(&self) -> u64 {
        self.id.as_ref().map_or(0, Id::key)
    }

    fn life(&self) -> (Option<Day>, Option<Day>) {
        match (self.birth, self.death) {
            (Some(birth), Some(death)) => Some(birth.until(death)).unzip(),
            (birth, death) => (birth.map(|own| own.day), death.map(|own| own.day)),
        }
    }

    fn outcomes(&self, map: &PeopleMap) -> impl Iterator<Item = Outcome> {
        let (precision, (birth, death)) = (self.birth.map(|birth| birth.precision), self.life());
        let flags = [
            (Outcome::Used, true),
            (Outcome::BornInYear, precision == Some(Precision::Year)),
            (Outcome::BornInMonth, precision == Some(Precision::Month)),
            (Outcome::DiedBeforeBirth, death.is_some() && death < birth),
            (Outcome::Undated, map.observed.is_some() && self.period.is_none()),
            (Outcome::Unjoined, self.is_unjoined),
        ];
        flags.into_iter().filter_map(|(outcome, applies)| applies.then_some(outcome))
    }
}

fn repeated_person(mut places: Vec<(usize, u64)>, table: &Table) -> Diagnostic {
    places.sort_unstable();
    let (first, second) = (places[0], places[1]);
    Diagnostic::error("this row repeats a person")
        .in_file(table.file_name(second.0), Some(second.1))
        .note(format!("the same id is at {}:{}", table.file_name(first.0), first.1))
        .help(
            "`[people]` has one row a person; several periods of one person go in `[observation]`",
        )
}
